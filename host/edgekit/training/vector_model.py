"""A codebook or mapping for the user's own vectors, in the integers that the exported C computes with."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edgekit import archive, files
from edgekit.dsp import fixed, search
from edgekit.errors import InputError
from edgekit.learn.codebook import Codebook
from edgekit.learn.mapping import Mapping
from edgekit.learn.vectors import Floats, Indices, as_vectors
from edgekit.reference.metric import Metric
from edgekit.reference.quantiser import GAIN_BITS, LARGEST, MISSING, Integers, Quantiser, to_features

_STEPS = 2**20  # at most, from the middle of an element's range to its end
_REACH = 1500  # of the entries among the features, which leaves a margin for inputs beyond them


class Applied(NamedTuple):
    """Per vector: its entry, its distance from it, and the outputs, in the data's own units."""

    entry: Indices
    distance: Floats
    outputs: Floats


@dataclass(frozen=True, eq=False)
class VectorModel:
    """A quantiser, and what its integers mean: each is a value times 10 to the power of its `decimals`."""

    quantiser: Quantiser
    input_decimals: tuple[int, ...]
    output_decimals: tuple[int, ...]
    distance_unit: float
    input_names: tuple[str, ...] = ()
    output_names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        counts = (len(self.input_decimals), len(self.output_decimals))
        usable = all(type(d) is int and abs(d) < 100 for d in (*self.input_decimals, *self.output_decimals))
        if (
            counts != (len(self.quantiser.gains), self.quantiser.outputs)
            or not usable
            or self.distance_unit <= 0
        ):
            raise InputError("a quantiser's units do not suit its tables")

    @classmethod
    def quantise(cls, learned: Codebook | Mapping, inputs: ArrayLike) -> "VectorModel":
        """The integer form of `learned`, with units that suit the range of its training `inputs`."""
        book = learned.codebook if isinstance(learned, Mapping) else learned
        x = as_vectors(inputs, book.centres.shape[1])
        decimals = _decimals(x)
        factors = 10.0**decimals
        middle = (book.centres.max(axis=0) + book.centres.min(axis=0)) / 2
        scales = book.distance.scales_for(x.shape[1])
        reach = np.abs(np.vstack([book.centres, np.quantile(x, [0.001, 0.999], axis=0)]) - middle).max(axis=0)
        scale = _REACH / ((reach * scales).max() or scales.max())
        offsets, gains = _integers(middle * factors), _integers(2**GAIN_BITS * scale * scales / factors)
        centres = _integers(book.centres * factors)

        output_decimals, values, slopes, shift = decimals, None, None, 0
        if isinstance(learned, Mapping):
            output_decimals = _decimals(learned.apply(x))
            values = _integers(learned.outputs * 10.0**output_decimals)
            if learned.slopes is not None:
                real = learned.slopes * 10.0 ** output_decimals[:, None] / factors
                shift = int(np.clip(30 - np.frexp(np.abs(real).max())[1], 0, 62))
                slopes = _integers(real * 2.0**shift)
        words = search.Codebook(to_features(centres, offsets, gains))
        metric = Metric.quantise(book.distance, scale * scales)
        return cls(
            Quantiser(offsets, gains, words, metric, centres, values, slopes, shift),
            tuple(decimals.tolist()),
            tuple(output_decimals.tolist()),
            float(scale ** (-2 if book.distance.kind == "squared" else -1)),
        )

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "VectorModel":
        quantiser, notes = archive.read("codebook", Path(path))
        try:
            unit = notes.pop("distance_unit")
            return cls(quantiser, distance_unit=unit, **{name: tuple(row) for name, row in notes.items()})
        except archive.DAMAGE as error:
            raise archive.damaged(Path(path), error) from error

    def save(self, path: str | PathLike[str]) -> None:
        notes = {name: value for name, value in vars(self).items() if name != "quantiser"}
        files.write_file(Path(path), archive.pack("codebook", self.quantiser, notes))

    @property
    def is_mapping(self) -> bool:
        return self.quantiser.values is not None

    def to_integers(self, vectors: ArrayLike) -> Integers:
        """What the C takes for `vectors` (count, inputs), where NaN marks an unknown input."""
        unknown = np.isnan(np.asarray(vectors, np.float64))
        x = as_vectors(np.where(unknown, 0, vectors), len(self.input_decimals))
        return np.where(unknown, np.int32(MISSING), _integers(x * 10.0 ** np.array(self.input_decimals)))

    def apply(self, vectors: ArrayLike) -> Applied:
        """What the C gives for `vectors`, in the data's own units. The search passes over NaN."""
        index, distances, y = self.quantiser.quantise(self.to_integers(vectors))
        return Applied(
            index,
            distances.astype(np.float64) * self.distance_unit,
            y / 10.0 ** np.array(self.output_decimals),
        )

    def measure(self, inputs: Floats, outputs: Floats | None = None) -> dict[str, float]:
        """`distortion` is the mean distance or, given `outputs`, the mean of their summed squared errors.

        `bits` is the entropy of the entries chosen: the least that a coder would spend on each vector.
        """
        result = self.apply(inputs)
        if outputs is None and self.is_mapping:
            raise InputError("a mapping is measured against outputs; give --outputs or --output-columns")
        if outputs is not None and outputs.shape != result.outputs.shape:
            raise InputError(f"the outputs have the shape {outputs.shape}; give {result.outputs.shape}")
        errors = result.distance if outputs is None else np.square(result.outputs - outputs).sum(axis=1)
        shares = np.unique_counts(result.entry).counts / len(inputs)
        return {
            "vectors": len(inputs),
            "entries": len(self.quantiser.centres),
            "entries_used": len(shares),
            "bits": float(shares @ np.log2(1 / shares)),
            "distortion": float(errors.mean()),
        }


def check_size(entries: int, inputs: int) -> None:
    """Refuse, before training, what the integer search cannot hold."""
    if entries > search.MAX_WORDS or inputs > fixed.MAX_DIMS:
        raise InputError(
            f"a codebook holds up to {search.MAX_WORDS} entries of {fixed.MAX_DIMS} elements, "
            f"not {entries} of {inputs}; choose fewer, or use edgekit.learn from Python"
        )


def _decimals(vectors: Floats) -> Indices:
    """Per element, the most decimals that leave room in 32 bits; none for large whole numbers."""
    spans, largest = np.ptp(vectors, axis=0) / 2, np.abs(vectors).max(axis=0)
    steps = np.maximum(spans / _STEPS, largest / 2**30)
    decimals = np.floor(-np.log10(np.where(steps > 1e-60, steps, 1))).astype(np.intp)
    whole = (vectors == np.rint(vectors)).all(axis=0) & (spans >= _REACH)
    return np.where(whole, np.minimum(decimals, 0), decimals)


def _integers(values: Floats) -> Integers:
    return fixed.saturate(np.rint(values), LARGEST).astype(np.int32)
