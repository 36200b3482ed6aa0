"""Vector quantisers trained by k-means or LBG (Linde, Buzo and Gray, 1980)."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from edgekit.errors import InputError
from edgekit.learn.cells import cells_of
from edgekit.learn.distance import Distance, Mask
from edgekit.learn.vectors import Floats, Indices, as_vectors

Growth = Literal["double", "single"]

SQUARED = Distance()
MOST_STEPS = 300
OVERSHOOT = 1.8  # a centre that moves under twice the way to its mean still lowers the distortion
GROWING_TOLERANCE = 5e-3  # sizes on the way need only be roughly right
GROWING_VECTORS_PER_ENTRY = 128  # and a sample finds that


class Step(NamedTuple):
    """The codebook after one step of training; `distortion` is the one that stopping watches."""

    action: Literal["start", "split", "move"]
    centres: Floats
    distortion: float


@dataclass(frozen=True, eq=False)
class Codebook:
    """Entries of shape (size, dims), the distance they are searched with, and how they came about."""

    centres: Floats
    distance: Distance = SQUARED
    history: tuple[Step, ...] = ()

    def nearest(self, vectors: ArrayLike, mask: Mask | None = None) -> tuple[Indices, Floats]:
        """Return each vector's entry and distance, judged on the elements where `mask` is true."""
        rows = as_vectors(vectors, self.centres.shape[1])
        if mask is not None:
            mask = np.broadcast_to(mask, rows.shape)
        return self.distance.nearest(rows, self.centres, mask)

    def distortion(self, vectors: ArrayLike) -> float:
        """Return the mean distance from `vectors` to their nearest entries."""
        return float(self.nearest(vectors)[1].mean())

    def complete(self, vectors: ArrayLike, reliable: Mask) -> Floats:
        """Keep the `reliable` elements of each vector, and fill the rest from the entry they find."""
        known = np.where(reliable, vectors, 0.0)
        return np.where(reliable, known, self.centres[self.nearest(known, reliable)[0]])

    def snapped(self, vectors: ArrayLike) -> "Codebook":
        """Replace each entry by the nearest of `vectors`, so that every entry is a real one."""
        real = as_vectors(vectors, self.centres.shape[1])
        return replace(self, centres=real[self.distance.nearest(self.centres, real)[0]])


def lbg(
    vectors: ArrayLike,
    size: int,
    seed: int = 0,
    *,
    distance: Distance = SQUARED,
    growth: Growth = "double",
    held_out: float = 0.0,
    tolerance: float = 1e-4,
) -> Codebook:
    """Grow a codebook of `size` entries from the centroid of `vectors`, shape (count, dims).

    Each round splits the cells with the most distortion: all of them with `growth="double"`, one
    with "single". Centres then move until the mean distortion falls by less than the share
    `tolerance` in a step. With `held_out`, that share of the vectors measures it and does not train.
    """
    if growth not in ("double", "single"):
        raise InputError(f"there is no growth rule {growth!r}; use 'double' or 'single'")
    run = _Training(vectors, size, seed, distance, held_out)
    run.use(GROWING_VECTORS_PER_ENTRY * size)
    run.start(np.median(run.cells.vectors[:255], axis=0, keepdims=True))
    while len(run.centres) < size:
        run.settle(max(tolerance, GROWING_TOLERANCE))
        run.split(min(len(run.centres), size - len(run.centres)) if growth == "double" else 1)
    return run.finish(tolerance)


def kmeans(
    vectors: ArrayLike,
    size: int,
    seed: int = 0,
    *,
    distance: Distance = SQUARED,
    starts: int = 1,
    held_out: float = 0.0,
    tolerance: float = 1e-4,
) -> Codebook:
    """Move `size` distinct vectors to a local optimum, `starts` times over, and keep the best.

    The other arguments are those of `lbg`.
    """
    if starts < 1:
        raise InputError(f"k-means cannot run {starts} times; give 1 start or more")
    run = _Training(vectors, size, seed, distance, held_out)
    run.use(len(run.vectors))
    codebooks = []
    for _ in range(starts):
        # Should two picks be equal, one's cell is empty, and settling moves it to another vector.
        run.start(run.vectors[run.random.choice(len(run.vectors), size, replace=False)])
        codebooks.append(run.finish(tolerance))
    return min(codebooks, key=lambda codebook: codebook.history[-1].distortion)


class _Training:
    """The vectors, the centres so far, and the steps that both algorithms are made of."""

    def __init__(self, vectors: ArrayLike, size: int, seed: int, distance: Distance, held_out: float) -> None:
        self.vectors, self.distance = as_vectors(vectors), distance
        self.random = np.random.default_rng(seed)
        self.judges: Floats | None = None
        if not 0 <= held_out < 1:
            raise InputError(f"cannot hold out a share of {held_out}; give one from 0 to under 1")
        if held_out:
            count = max(1, round(held_out * len(self.vectors)))
            self.judges, self.vectors = np.split(self.random.permutation(self.vectors), [count])
        if not 1 <= size <= len(self.vectors):
            raise InputError(
                f"cannot make {size} entries from {len(self.vectors)} training vectors; "
                "give more vectors or a size from 1 to their number"
            )

    def use(self, count: int) -> None:
        """Train on at most `count` of the vectors."""
        sample = self.vectors
        if count < len(sample):
            sample = sample[self.random.choice(len(sample), count, replace=False)]
        self.cells = cells_of(sample, self.distance)

    def start(self, centres: Floats) -> None:
        self.centres = centres
        self.history = [Step("start", centres, np.nan)]

    def split(self, count: int) -> None:
        """Part the `count` worst cells, each along the direction in which it is widest."""
        index, size = self.cells.index, len(self.centres)
        residuals = self.cells.vectors - self.centres[index]
        weights = self.distance.weights_for(residuals.shape[1])
        worst = np.argsort(-np.bincount(index, self.distance.terms(residuals) @ weights, size))[:count]
        members = (index == worst[:, None]).astype(np.float32)
        r = (residuals / (np.abs(residuals).max() or 1)).astype(np.float32)
        w = (weights / weights.max()).astype(np.float32)
        directions = self.random.standard_normal((count, len(weights)), np.float32)
        for _ in range(3):
            directions = (((directions * w) @ r.T) * members) @ r
            directions /= np.abs(directions).max(axis=1, keepdims=True) + 1e-30
        sides = np.sign((directions * w) @ r.T) * members
        offsets = sides @ residuals / np.maximum(self.cells.counts[worst], 1)[:, None]
        self.centres = np.concatenate([self.centres, self.centres[worst] + offsets])
        self.centres[worst] -= offsets
        self.history.append(Step("split", self.centres, np.nan))

    def settle(self, tolerance: float) -> None:
        """Take Lloyd steps until the distortion stops falling."""
        probe, least = self.centres, np.inf
        for step in range(MOST_STEPS):
            self.cells.assign(probe)
            if not self.cells.counts.all():
                probe = self._fill_empty_cells(probe)
            centres, distortion = self.cells.centroids(probe)
            if self.judges is not None:
                distortion = float(self.distance.nearest(self.judges, centres)[1].mean())
            if distortion < least:
                self.centres = centres
                self.history.append(Step("move", centres, distortion))
            if distortion >= least * (1 - tolerance) or len(centres) == 1:
                return
            least = distortion
            overshoot = self.distance.is_quadratic and step > 0
            probe = probe + OVERSHOOT * (centres - probe) if overshoot else centres

    def finish(self, tolerance: float) -> Codebook:
        if len(self.cells.vectors) < len(self.vectors):
            self.settle(max(tolerance, GROWING_TOLERANCE / 5))
            self.use(len(self.vectors))
        self.settle(tolerance)
        return Codebook(self.centres, self.distance, tuple(self.history))

    def _fill_empty_cells(self, centres: Floats) -> Floats:
        """Move unused centres to the worst-served vectors. With too few distinct ones, they repeat."""
        centres, errors = centres.copy(), self.cells.errors(centres)
        for cell in np.flatnonzero(self.cells.counts == 0):
            centres[cell] = self.cells.vectors[errors.argmax()]
            errors = np.minimum(errors, self.distance.between(self.cells.vectors, centres[cell]))
        self.cells.assign(centres)
        return centres
