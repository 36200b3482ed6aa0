"""Vector quantisers trained by k-means or LBG (Linde, Buzo and Gray, 1980)."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, get_args

import numpy as np
from numpy.typing import ArrayLike

from edgekit.errors import InputError
from edgekit.learn.cells import cells_of
from edgekit.learn.distance import SQUARED, Distance, Mask
from edgekit.learn.vectors import Floats, Indices, as_vectors

Growth = Literal["proportional", "double", "single"]

MOST_STEPS = 300
OVERSHOOT = 1.97  # a centre that moves under twice the way to its mean still lowers the distortion
SPARE = 0.15  # an entry is spare if losing it costs under this share of what losing most others does
RELOCATION_GAIN = 1e-3
GROWING_TOLERANCE = 1e-2  # the sizes on the way need only be roughly right,
GROWING_VECTORS_PER_ENTRY = 128  # and a sample is enough to get them so


class Step(NamedTuple):
    """The codebook after one step of training. Only a move has a distortion, which stopping watches."""

    action: Literal["start", "split", "relocate", "move"]
    centres: Floats
    distortion: float = np.nan


@dataclass(frozen=True, eq=False)
class Codebook:
    """Entries of shape (size, dims), the distance they are searched with, and how they came about."""

    centres: Floats
    distance: Distance = SQUARED
    history: tuple[Step, ...] = ()

    def nearest(self, vectors: ArrayLike, mask: Mask | None = None) -> tuple[Indices, Floats]:
        """Each vector's entry and its distance, judged on the elements where `mask` is true."""
        rows = as_vectors(vectors, self.centres.shape[1])
        if mask is not None:
            mask = np.broadcast_to(mask, rows.shape)
        return self.distance.nearest(rows, self.centres, mask)

    def distortion(self, vectors: ArrayLike) -> float:
        """The mean distance from `vectors` to their nearest entries."""
        return float(self.nearest(vectors)[1].mean())

    def complete(self, vectors: ArrayLike, reliable: Mask) -> Floats:
        """Keep the `reliable` elements of each vector, and fill the rest from the entry that those find."""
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
    growth: Growth = "proportional",
    held_out: float = 0.0,
    tolerance: float | None = None,
) -> Codebook:
    """Grow a codebook of `size` entries from the centroid of `vectors`, shape (count, dims).

    A round of "proportional" growth doubles the entries and shares the new ones among the cells by their
    distortion; "double" splits every cell in two; "single" splits the cell with the most distortion.
    Training ends when a step lowers the mean distortion by less than the share `tolerance`; by default,
    when it saves under a fifth of one vector's distortion, or under five parts in a million.
    With `held_out`, that share of the vectors measures the distortion and is not trained on.
    """
    if growth not in get_args(Growth):
        raise InputError(f"there is no growth rule {growth!r}; use one of {', '.join(get_args(Growth))}")
    run = _Training(vectors, size, seed, distance, held_out)
    run.use(GROWING_VECTORS_PER_ENTRY * size)
    run.start(run.cells.centroids(run.cells.vectors[:64].mean(axis=0, keepdims=True))[0])
    while len(run.centres) < size:
        count = min(len(run.centres), size - len(run.centres))
        if growth == "proportional":
            run.split_by_distortion(count)
            run.settle(0, steps=1)  # settling further traps the larger codebooks in worse optima
        else:
            run.split_worst(count if growth == "double" else 1)
            run.settle(GROWING_TOLERANCE)
    if len(run.cells.vectors) < len(run.vectors):
        run.settle(tolerance)
        run.use(len(run.vectors))
    best = run.finish(tolerance)
    while run.relocate():
        moved = run.finish(tolerance)
        if moved.history[-1].distortion >= best.history[-1].distortion * (1 - RELOCATION_GAIN):
            break
        best = moved
    return best


def kmeans(
    vectors: ArrayLike,
    size: int,
    seed: int = 0,
    *,
    distance: Distance = SQUARED,
    starts: int = 1,
    held_out: float = 0.0,
    tolerance: float | None = None,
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
                "give more vectors, or a size from 1 to their number"
            )

    def use(self, count: int) -> None:
        """Train on a sample of `count` vectors, if that saves enough to be worth preparing."""
        sample = self.vectors
        if 3 * count < len(sample):
            sample = sample[self.random.choice(len(sample), count, replace=False)]
        self.cells = cells_of(sample, self.distance)

    def start(self, centres: Floats) -> None:
        self.centres = centres
        self.history = [Step("start", centres)]

    def split_by_distortion(self, count: int) -> None:
        """Walk through the vectors cell by cell, and start an entry after each equal share of distortion."""
        walk = self.cells.in_order()
        totals = self.cells.errors(self.centres)[walk].cumsum()
        picks = walk[totals.searchsorted((np.arange(count) + 0.5) * (totals[-1] / count))]
        parents = self.centres[self.cells.index[picks]]
        self.centres = np.concatenate([self.centres, parents + 0.3 * (self.cells.vectors[picks] - parents)])
        self.history.append(Step("split", self.centres))

    def split_worst(self, count: int) -> None:
        """Add and subtract a small random vector, a tenth of a member's residual, in the worst cells."""
        errors = self.cells.errors(self.centres)
        worst = np.argsort(-np.bincount(self.cells.index, errors, len(self.centres)), kind="stable")[:count]
        draws = errors * self.random.random(len(errors))
        picks = [np.argmax(draws * (self.cells.index == cell)) for cell in worst]
        nudges = 0.1 * (self.cells.vectors[picks] - self.centres[worst])
        self.centres = np.concatenate([self.centres, self.centres[worst] + nudges])
        self.centres[worst] -= nudges
        self.history.append(Step("split", self.centres))

    def relocate(self) -> bool:
        """Move a spare entry to the worst cell, if there is one.

        Lloyd steps cannot carry an entry across the gap between clusters, so without this some clusters end
        with two entries while others share one.
        """
        if not self.distance.is_quadratic or len(self.centres) < 3:
            return False
        scaled = (self.centres - self.centres[0]) * self.distance.scales_for(self.centres.shape[1])
        norms, shares = np.vecdot(scaled, scaled), 1 / np.maximum(self.cells.counts, 1)
        costs = (norms[:, None] + norms - 2 * scaled @ scaled.T) / (shares[:, None] + shares)  # of merging
        np.fill_diagonal(costs, np.inf)
        costs = costs.min(axis=1)
        spare = costs.argmin()
        if costs[spare] >= SPARE * np.sort(costs)[len(costs) * 3 // 4]:
            return False
        errors = self.cells.errors(self.centres)
        worst = np.bincount(self.cells.index, errors).argmax()
        self.centres = self.centres.copy()
        furthest = self.cells.vectors[np.argmax(errors * (self.cells.index == worst))]
        self.centres[spare] = (self.centres[worst] + furthest) / 2
        self.history.append(Step("relocate", self.centres))
        return True

    def settle(self, tolerance: float | None, steps: int = MOST_STEPS) -> None:
        """Take Lloyd steps until the distortion stops falling."""
        if tolerance is None:
            tolerance = max(0.2 / len(self.cells.vectors), 5e-6)
        probe, least = self.centres, np.inf
        for step in range(steps):
            self.cells.assign(probe)
            if not self.cells.counts.all():
                probe = self._fill_empty_cells(probe)
            centres, distortion = self.cells.centroids(probe)
            if self.judges is not None:
                distortion = float(self.distance.nearest(self.judges, centres)[1].mean())
            if distortion < least:
                self.centres = centres
                self.history.append(Step("move", centres, distortion))
            if distortion >= least * (1 - tolerance):
                return
            least = distortion
            overshoot = self.distance.is_quadratic and step > 0
            probe = probe + OVERSHOOT * (centres - probe) if overshoot else centres

    def finish(self, tolerance: float | None) -> Codebook:
        self.settle(tolerance)
        return Codebook(self.centres, self.distance, tuple(self.history))

    def _fill_empty_cells(self, centres: Floats) -> Floats:
        """Move unused centres onto the worst-served vectors. With too few distinct ones, entries repeat."""
        centres, errors = centres.copy(), self.cells.errors(centres)
        for cell in np.flatnonzero(self.cells.counts == 0):
            centres[cell] = self.cells.vectors[errors.argmax()]
            errors = np.minimum(errors, self.distance.of(self.cells.vectors - centres[cell]))
        self.cells.assign(centres)
        return centres
