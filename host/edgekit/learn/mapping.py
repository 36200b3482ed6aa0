"""Mappings from input vectors to output vectors: pair codebooks, and global and piecewise affine maps."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from edgekit.errors import InputError
from edgekit.learn.codebook import Codebook, lbg
from edgekit.learn.distance import SQUARED, Distance
from edgekit.learn.vectors import LARGEST, Floats, as_vectors, deviations


@dataclass(frozen=True, eq=False)
class Mapping:
    """In cell i of `codebook`, x maps to outputs[i] + slopes[i] (x - centre i).

    `outputs` is (size, output dims). `slopes` is (size, output dims, input dims), or None for pairs.
    """

    codebook: Codebook
    outputs: Floats
    slopes: Floats | None = None

    def apply(self, inputs: ArrayLike) -> Floats:
        """The output for each of `inputs`, shape (count, input dims)."""
        rows = as_vectors(inputs)
        index = self.codebook.nearest(rows)[0]
        mapped = self.outputs[index]
        if self.slopes is not None:
            for cell in np.unique(index):
                members = index == cell
                mapped[members] += (rows[members] - self.codebook.centres[cell]) @ self.slopes[cell].T
        return mapped

    def without_slopes(self) -> "Mapping":
        """The pair codebook of the same cells."""
        return replace(self, slopes=None)


def fit_pairs(
    inputs: ArrayLike,
    outputs: ArrayLike,
    size: int,
    seed: int = 0,
    *,
    distance: Distance = SQUARED,
    output_weight: float = 0.0,
    snap: bool = False,
    cluster: Callable[..., Codebook] = lbg,
    **training: Any,
) -> Mapping:
    """Cluster each input joined to its output, for searching on the input half.

    `distance` is the inputs'; each output element weighs `output_weight` beside it. With `snap`, every entry
    is a real pair. Other keywords go to `cluster`, which is `lbg` or `kmeans`.
    """
    x, y = as_vectors(inputs), as_vectors(outputs)
    if len(x) != len(y):
        raise InputError(f"got {len(x)} inputs and {len(y)} outputs; give one output for each input")
    dims, pairs = x.shape[1], np.hstack([x, y])
    weights = np.concatenate([distance.weights_for(dims), np.full(y.shape[1], output_weight)])
    limit = distance.limit
    if limit is not None:
        limit = np.concatenate([np.broadcast_to(limit, dims), np.full(y.shape[1], LARGEST)])
    joint = cluster(pairs, size, seed, distance=Distance(distance.kind, weights, limit), **training)
    if snap:
        joint = joint.snapped(pairs)
    history = tuple(step._replace(centres=step.centres[:, :dims]) for step in joint.history)
    return Mapping(Codebook(joint.centres[:, :dims], distance, history), joint.centres[:, dims:])


def fit_affine(inputs: ArrayLike, outputs: ArrayLike, size: int = 1, seed: int = 0, **pairs: Any) -> Mapping:
    """Fit an affine map by least squares in each of `size` cells; one cell gives the global map.

    A cell with few vectors leans towards the global map. Keywords go to `fit_pairs`.
    """
    x, y = as_vectors(inputs), as_vectors(outputs)
    cells = fit_pairs(x, y, size, seed, **pairs)
    index, centres = cells.codebook.nearest(x)[0], cells.codebook.centres
    origin, unit = x.mean(axis=0), deviations(x)
    x, centres = (x - origin) / unit, (centres - origin) / unit
    overall = np.linalg.lstsq(x, y - y.mean(axis=0), rcond=1e-9)[0]
    errors = y - y.mean(axis=0) - x @ overall
    mapped, slopes = y.mean(axis=0) + centres @ overall, np.tile(overall, (size, 1, 1))
    for cell in range(size):
        members = index == cell
        design = np.column_stack([np.ones(members.sum()), x[members] - centres[cell]])
        # The ridge weighs as much as one typical vector that agrees with the global map.
        change = np.linalg.solve(design.T @ design + np.eye(design.shape[1]), design.T @ errors[members])
        mapped[cell] += change[0]
        slopes[cell] += change[1:]
    return Mapping(cells.codebook, mapped, slopes.transpose(0, 2, 1) / unit)
