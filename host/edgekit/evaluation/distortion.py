"""Distortion against size: how large a codebook the data can support."""

import io
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from edgekit import files
from edgekit.errors import InputError
from edgekit.learn.codebook import Codebook
from edgekit.learn.mapping import Mapping
from edgekit.learn.vectors import Floats

Fit = Callable[[Floats, Floats | None, int], Codebook | Mapping]
"""Trains on inputs and, for a mapping, outputs, with a number of entries."""

_HELD_OUT = 0.2


class Point(NamedTuple):
    size: int
    training: float
    held_out: float


def distortion(learned: Codebook | Mapping, inputs: Floats, outputs: Floats | None) -> float:
    """A codebook's mean distance, or a mapping's mean squared error summed over its outputs."""
    if isinstance(learned, Codebook):
        return learned.distortion(inputs)
    assert outputs is not None
    return float(np.square(learned.apply(inputs) - outputs).sum(axis=1).mean())


def distortion_by_size(
    fit: Fit, inputs: Floats, outputs: Floats | None, largest: int, seed: int
) -> list[Point]:
    """Sizes 1, 2, 4, ... `largest`, trained on four fifths of the vectors and measured on both parts."""
    if len(inputs) < 10:
        raise InputError(f"{len(inputs)} vectors are too few to hold some out; give at least 10")
    held, kept = np.split(
        np.random.default_rng(seed).permutation(len(inputs)), [int(_HELD_OUT * len(inputs))]
    )
    parts = [(inputs[rows], None if outputs is None else outputs[rows]) for rows in (kept, held)]
    sizes = sorted({largest, *(2**bits for bits in range(largest.bit_length()))})
    learned = {size: fit(*parts[0], size) for size in sizes if size <= len(kept) // 2}
    return [Point(size, *(distortion(model, *part) for part in parts)) for size, model in learned.items()]


def plot(points: list[Point], kind: str) -> bytes:
    """The chart, as a file of `kind` "png" or "svg"."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 4), layout="constrained")
    axes = figure.subplots()
    sizes, training, held_out = zip(*points, strict=True)
    axes.plot(sizes, training, "o--", label="training vectors")
    axes.plot(sizes, held_out, "o-", label="held-out vectors")
    axes.set_xscale("log", base=2)
    axes.set_xticks(sizes, map(str, sizes))
    axes.set(xlabel="Entries", ylabel="Mean distortion", ylim=(0, None))
    axes.grid(alpha=0.3)
    axes.legend()
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=150, metadata={"Description": files.SIGNATURE})
    return buffer.getvalue()
