"""The device's features of an audio file, for use elsewhere."""

import io
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgekit import files
from edgekit.audio import Recording
from edgekit.dsp.frontend import FrontEnd, Settings
from edgekit.model import Model
from edgekit.reference.analysis import analyse
from edgekit.reference.gate import Gate, GateSettings


def read_features(
    path: str | PathLike[str], model: Model | None = None, *, speech_only: bool = False
) -> NDArray[np.int16]:
    """(frames, dims) from a model's front end, or from the default MFCCs. `speech_only` applies the gate."""
    plain = Settings()
    front_end = model.front_end if model else FrontEnd.design(plain)
    gate = model.gate if model else Gate.design(GateSettings(), plain.rate / plain.hop)
    recording = model.recording(path) if model else Recording(Path(path), plain.rate)
    return analyse(
        front_end, gate, recording, None if speech_only else lambda x, _: front_end.features(x)
    ).features


def save_array(path: Path, array: NDArray[Any]) -> None:
    """A `.npy` file. Readers stop at the end of the array, so the signature can follow it."""
    buffer = io.BytesIO()
    np.save(buffer, array)
    files.write_file(path, buffer.getvalue() + files.SIGNATURE.encode())
