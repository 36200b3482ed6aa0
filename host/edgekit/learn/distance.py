"""The distance between vectors, and the search for the nearest of many."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from edgekit.errors import InputError
from edgekit.learn.vectors import Floats, Indices, blocks

Kind = Literal["squared", "absolute"]
Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Distance:
    """Each element's difference, limited to +-`limit`, squared or absolute, weighted and summed.

    `weights` has one number per element, and `limit` may have.
    """

    kind: Kind = "squared"
    weights: Floats | None = None
    limit: float | Floats | None = None

    def __post_init__(self) -> None:
        if self.kind not in ("squared", "absolute"):
            raise InputError(f"there is no distance {self.kind!r}; use 'squared' or 'absolute'")
        if self.limit is not None and not (np.min(self.limit) >= 0 and 0 < np.max(self.limit) < np.inf):
            raise InputError(f"the limit is {self.limit}; make it a positive number")
        if self.weights is not None and not (
            0 <= np.min(self.weights) <= np.max(self.weights) < np.inf and np.any(self.weights)
        ):
            raise InputError("weights must be finite and not negative, and one must be positive")

    @property
    def is_quadratic(self) -> bool:
        """Whether a matrix product finds the nearest entry, and a cell's mean is its centroid."""
        return self.kind == "squared" and self.limit is None

    def weights_for(self, dims: int) -> Floats:
        """Return one weight per element."""
        if self.weights is None:
            return np.ones(dims)
        if len(self.weights) != dims:
            raise InputError(f"got {len(self.weights)} weights; give one per element, {dims}")
        return np.asarray(self.weights, dtype=np.float64)

    def scales_for(self, dims: int) -> Floats:
        """Return factors for the elements that do what the weights do, so that a search needs none."""
        return self.weights_for(dims) ** (0.5 if self.kind == "squared" else 1)

    def of(self, differences: Floats, mask: Mask | None = None) -> Floats:
        """Return the distances along the last axis, where `mask` is true. Overwrites `differences`."""
        if self.limit is not None:
            differences.clip(-self.limit, self.limit, out=differences)
        (np.square if self.kind == "squared" else np.abs)(differences, out=differences)
        if mask is not None:
            differences *= mask
        return differences @ self.weights_for(differences.shape[-1])

    def to(self, vectors: Floats, centres: Floats, index: Indices, mask: Mask | None = None) -> Floats:
        """Return the distance from each vector to the centre that `index` gives it."""
        differences = centres.take(index, axis=0).astype(np.float64, copy=False)
        differences -= vectors
        return self.of(differences, mask)

    def nearest(self, vectors: Floats, centres: Floats, mask: Mask | None = None) -> tuple[Indices, Floats]:
        """Return each vector's nearest centre and its distance; `mask` has the vectors' shape."""
        index = Search(self, vectors, mask).nearest(centres)
        return index, self.to(vectors, centres, index, mask)


SQUARED = Distance()


class Search:
    """Vectors prepared once for searches of many codebooks."""

    def __init__(
        self,
        distance: Distance,
        vectors: Floats,
        mask: Mask | None = None,
        precision: DTypeLike = np.float64,
    ) -> None:
        self._distance, self._vectors, self._mask = distance, vectors, mask
        count, dims = vectors.shape
        weights = distance.weights_for(dims)
        if distance.is_quadratic:
            # Centred and scaled, so that no offset or unit costs precision in the product.
            self._origin = vectors[0]
            centred = vectors - self._origin
            self._scale = 1 / (max(centred.max(), -centred.min()) or 1.0)
            self._weights = weights / weights.max()
            self._rows = np.ones((count, dims + 1 if mask is None else 2 * dims), precision)
            centred *= -self._scale if mask is None else -self._scale * mask
            self._rows[:, :dims] = centred
            if mask is not None:
                self._rows[:, dims:] = mask

    def nearest(self, centres: Floats) -> Indices:
        """Return the index of the nearest of `centres`, shape (size, dims), for each vector."""
        index = np.empty(len(self._vectors), np.intp)
        if self._distance.is_quadratic:
            columns = self._columns(centres)
            for block in blocks(len(index), len(centres)):
                (self._rows[block] @ columns).argmin(axis=1, out=index[block])
        else:
            for block in blocks(len(index), centres.size):
                mask = None if self._mask is None else self._mask[block, None]
                distances = self._distance.of(self._vectors[block, None] - centres, mask)
                distances.argmin(axis=1, out=index[block])
        return index

    def _columns(self, centres: Floats) -> Floats:
        """|x - c|^2 / 2 = -x.c + c.c / 2, less a term that is the same for every c."""
        size, dims = centres.shape
        centred = (centres - self._origin) * self._scale
        weighted = centred * self._weights
        columns = np.empty((self._rows.shape[1], size), self._rows.dtype)
        columns[:dims] = weighted.T
        columns[dims:] = (np.vecdot(centred, weighted) if self._mask is None else (centred * weighted).T) / 2
        return columns
