"""Training vectors sorted into the cells of a codebook: the two halves of a Lloyd step."""

import numpy as np

from edgekit.learn.distance import Distance, Search
from edgekit.learn.vectors import Floats, Indices, blocks

# Single precision tells cells apart while they keep this share of the vectors' whole distortion.
SINGLE_PRECISION_SHARE = 1e-3


class Cells:
    """Vectors, shape (count, dims), each assigned to its nearest centre. Starts as one cell."""

    def __init__(self, vectors: Floats, distance: Distance) -> None:
        self.vectors, self.distance = vectors, distance
        self.index: Indices = np.zeros(len(vectors), np.intp)
        self.counts: Indices = np.array([len(vectors)])

    def assign(self, centres: Floats) -> None:
        """Move each vector to the cell of the nearest centre."""
        self.index = Search(self.distance, self.vectors).nearest(centres)
        self.counts = np.bincount(self.index, minlength=len(centres))

    def in_order(self) -> Indices:
        """Return the vectors' positions, cell after cell."""
        return self.index.astype(np.min_scalar_type(len(self.counts))).argsort(kind="stable")  # a radix sort

    def errors(self, centres: Floats) -> Floats:
        """Return each vector's distance from the centre of its cell."""
        return self.distance.to(self.vectors, centres, self.index)

    def centroids(self, centres: Floats) -> tuple[Floats, float]:
        """Return the best centre for each cell, and the mean distortion that those leave.

        An element further than the limit from its centre costs the same wherever the centre moves
        nearby, so it does not pull. An empty cell keeps its centre.
        """
        limit = np.inf if self.distance.limit is None else self.distance.limit
        cells = np.split(self.vectors[self.in_order()], np.cumsum(self.counts)[:-1])
        moved, elements = centres.copy(), np.arange(centres.shape[1])
        for cell in np.flatnonzero(self.counts):
            members = cells[cell]
            gaps = np.abs(members - centres[cell])
            pulls = gaps <= np.maximum(limit, gaps.min(axis=0))
            counts = pulls.sum(axis=0)
            if self.distance.kind == "squared":
                moved[cell] = (members * pulls).sum(axis=0) / counts
            else:
                ranked = np.sort(np.where(pulls, members, np.inf), axis=0)
                moved[cell] = (ranked[(counts - 1) // 2, elements] + ranked[counts // 2, elements]) / 2
        return moved, float(self.errors(moved).mean())


class QuadraticCells(Cells):
    """Cells under a squared distance: running sums follow only the vectors that change cell."""

    def __init__(self, vectors: Floats, distance: Distance) -> None:
        super().__init__(vectors, distance)
        self._mean = np.ones(len(vectors)) @ vectors / len(vectors)
        self._centred = vectors - self._mean
        self._weights = distance.weights_for(vectors.shape[1])
        self._total = np.einsum("ij,ij->j", self._centred, self._centred) @ self._weights
        self._sums = np.zeros((1, vectors.shape[1]))
        self._search = Search(distance, vectors, precision=np.float32)
        self._coarse = True

    def assign(self, centres: Floats) -> None:
        """Move each vector to the cell of the nearest centre."""
        size, index = len(centres), self._search.nearest(centres)
        if size > len(self._sums):
            self._sums = np.concatenate([self._sums, np.zeros_like(centres[len(self._sums) :])])
        changed = (index != self.index).nonzero()[0]
        for block in blocks(len(changed), size):
            rows = changed[block]
            moves, columns = np.zeros((size, len(rows))), np.arange(len(rows))
            moves[index[rows], columns] = 1
            moves[self.index[rows], columns] = -1
            self._sums += moves @ self._centred.take(rows, axis=0)
        self.index, self.counts = index, np.bincount(index, minlength=size)

    def centroids(self, centres: Floats) -> tuple[Floats, float]:
        """Return each cell's mean, and the mean distortion that those leave."""
        means = self._sums / np.maximum(self.counts, 1)[:, None]
        left = self._total - np.vdot(means * self._weights, self._sums)
        if self._coarse and left < SINGLE_PRECISION_SHARE * self._total:
            self._search, self._coarse = Search(self.distance, self.vectors), False
        moved = np.where(self.counts[:, None], means + self._mean, centres)
        return moved, max(float(left), 0.0) / len(self.vectors)


def cells_of(vectors: Floats, distance: Distance) -> Cells:
    """Return the fastest cells for `distance`."""
    return (QuadraticCells if distance.is_quadratic else Cells)(vectors, distance)
