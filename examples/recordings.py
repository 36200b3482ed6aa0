"""What the examples share: their command line, and speakers for training and others for testing."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from edgekit import audio, dataset

RATE = 16000
Samples = NDArray[np.int16]


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("corpus", type=Path, help="the folder of recordings; see docs/contributing.md")
    result.add_argument("-o", "--output", type=Path, default=Path(), help="the folder for what is written")
    result.add_argument("--speakers", type=int, help="use only so many, for a quick look")
    return result


def speakers(arguments: argparse.Namespace) -> tuple[list[Samples], list[Samples]]:
    """One recording of each training speaker, and one of each test speaker. Nobody is in both."""
    folders = (dataset.scan(arguments.corpus / name) for name in ("background", "readers/test"))
    training, test = (
        [audio.read(paths[0], RATE) for paths in list(folder.values())[: arguments.speakers]]
        for folder in folders
    )
    return training, test


def loud(power: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which frames, given their powers, are within 30 dB of the loudest."""
    return power > power.max() / 1000
