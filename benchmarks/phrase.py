"""The `phrase` recipe on spoken digits: `python -m benchmarks.phrase CORPUS`.

A label is one speaker's one digit. Its first takes are enrolled and the rest are tests. A wrong word is a test
against a model without that digit, and a wrong speaker is a test against a model without that speaker.
"""

import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import edgekit
from edgekit import audio, channels


def measure(folder, takes, noisy=False, padded=False):
    """Rates over the files named DIGIT_SPEAKER_TAKE.wav in `folder`, with `takes` of each label enrolled."""
    files = defaultdict(list)
    for path in sorted(Path(folder).glob("*/*.wav"), key=lambda path: int(path.stem.split("_")[2])):
        files[path.stem.rpartition("_")[0]].append(path)
    model = edgekit.train({label: paths[:takes] for label, paths in files.items()}, "phrase")
    without = {
        part: replace(model, templates={k: t for k, t in model.templates.items() if part not in k.split("_")})
        for label in files
        for part in label.split("_")
    }
    rows = []
    for label, paths in files.items():
        for path in paths[takes:]:
            samples = audio.read(path, 8000)
            if padded:  # a second of a quiet room before and after, as a microphone would give
                room = np.random.default_rng(0).normal(0, samples.std() / 50, len(samples) + 16000)
                samples = audio.to_int16((np.pad(samples, 8000) + room) / 32768)
            frames = model.analyse(channels.apply("noise", samples, 8000) if noisy else samples).frames
            result, wrong = model.decide(frames), [without[part].decide(frames) for part in label.split("_")]
            rows.append(
                [result.closest == label, result.label == label, *(bool(each.label) for each in wrong)]
            )
    return dict(
        zip(("closest", "named", "wrong words", "wrong speakers"), np.mean(rows, axis=0), strict=True)
    )


if __name__ == "__main__":
    digits = Path(sys.argv[1], "digits")
    for title, rates in {
        "digits 0-4, five takes": measure(digits / "enrol", 5),
        "the same, in a second of room noise each side": measure(digits / "enrol", 5, padded=True),
        "the same, in white noise at 15 dB": measure(digits / "enrol", 5, noisy=True),
        "digits 5-9, three takes": measure(digits / "test", 3),
    }.items():
        print(f"{title:48}", "  ".join(f"{name} {rate:.1%}" for name, rate in rates.items()))
