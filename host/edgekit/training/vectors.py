"""Training a codebook or a mapping on the user's own vectors."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from edgekit.errors import InputError
from edgekit.learn.codebook import Codebook, Growth, kmeans, lbg
from edgekit.learn.distance import Distance, Kind
from edgekit.learn.mapping import Mapping, fit_affine, fit_pairs
from edgekit.learn.vectors import Floats, deviations


@dataclass(frozen=True)
class Trainer:
    """The options of `edgekit codebook train`, whose help explains each."""

    method: Literal["lbg", "kmeans"] = "lbg"
    growth: Growth | None = None
    held_out: float = 0.0
    snap: bool = False
    distance: Kind = "squared"
    limit: float | None = None
    weights: tuple[float, ...] = ()
    standardise: bool = False
    mapping: Literal["affine", "pairs"] | None = None
    output_weight: float = 0.0
    seed: int = 0

    def fit(self, inputs: Floats, outputs: Floats | None, size: int) -> Codebook | Mapping:
        """A codebook of `inputs`, or with `outputs` a mapping to them."""
        options: dict[str, Any] = {"distance": self._distance(inputs), "held_out": self.held_out}
        if self.growth:
            if self.method == "kmeans":
                raise InputError("k-means does not grow; leave out --growth or use --method lbg")
            options["growth"] = self.growth
        cluster = kmeans if self.method == "kmeans" else lbg
        if outputs is not None:
            fit = fit_pairs if self.mapping == "pairs" else fit_affine
            options |= {"cluster": cluster, "output_weight": self.output_weight, "snap": self.snap}
            return fit(inputs, outputs, size, self.seed, **options)
        if self.mapping or self.output_weight:
            raise InputError("a mapping needs outputs; give --outputs or --output-columns")
        codebook = cluster(inputs, size, self.seed, **options)
        return codebook.snapped(inputs) if self.snap else codebook

    def _distance(self, inputs: Floats) -> Distance:
        plain = Distance(self.distance, np.array(self.weights) if self.weights else None, self.limit)
        if not self.standardise:
            return plain
        units = deviations(inputs)
        weights = plain.weights_for(len(units)) / units ** (2 if self.distance == "squared" else 1)
        return Distance(self.distance, weights, None if self.limit is None else self.limit * units)
