"""Gaussian mixtures with diagonal or full covariances, trained by expectation maximisation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from edgekit.errors import InputError
from edgekit.learn.codebook import Codebook, lbg
from edgekit.learn.vectors import Floats, Indices, as_vectors, blocks, deviations

Covariance = Literal["diagonal", "full"]

FLOOR = 1e-3
TOLERANCE = 1e-4
MOST_STEPS = 200
OVERSHOOT = 1.8  # steps this much longer than EM's own about halve their number
MOST_KEPT_MOMENTS = 1 << 24  # 128 MB; beyond it they are computed again at every step
LEAST_COUNT = 1e-10  # keeps a component that has lost every vector finite


@dataclass(frozen=True, eq=False)
class Mixture:
    """Weights (order,), means (order, dims) and covariances (order, dims) or (order, dims, dims).

    `history` holds the mixture after each step of training, and a lower bound on its mean log-likelihood.
    """

    weights: Floats
    means: Floats
    covariances: Floats
    history: tuple[tuple["Mixture", float], ...] = ()

    @property
    def order(self) -> int:
        """The number of components."""
        return len(self.weights)

    @property
    def is_full(self) -> bool:
        """Whether the covariances are whole matrices."""
        return self.covariances.ndim == 3

    @property
    def free_parameters(self) -> int:
        """The count that MDL and AIC charge for."""
        dims = self.means.shape[1]
        return self.order * (1 + dims + (dims * (dims + 1) // 2 if self.is_full else dims)) - 1

    def whiteners(self) -> Floats:
        """Return lower triangles W, shape (order, dims, dims): W (x - mean) has unit covariance."""
        if self.is_full:
            return np.tril(np.linalg.inv(np.linalg.cholesky(self.covariances)))
        return np.eye(self.means.shape[1]) / np.sqrt(self.covariances)[:, None]

    def log_peaks(self) -> Floats:
        """Return the natural log of each weighted component's density at its mean."""
        if self.is_full:
            log_volumes = np.linalg.slogdet(2 * np.pi * self.covariances)[1]
        else:
            log_volumes = np.log(2 * np.pi * self.covariances).sum(axis=1)
        return np.asarray(np.log(self.weights) - log_volumes / 2)

    def mahalanobis(self, vectors: ArrayLike) -> Floats:
        """Return the squared Mahalanobis distances, shape (order, count)."""
        rows = as_vectors(vectors, self.means.shape[1])
        whiteners, distances = self.whiteners(), np.empty((self.order, len(rows)))
        for block in blocks(len(rows), self.means.size):
            z = whiteners @ (np.ascontiguousarray(rows[block].T) - self.means[:, :, None])
            np.einsum("kij,kij->kj", z, z, out=distances[:, block])
        return distances

    def log_likelihood(self, vectors: ArrayLike) -> Floats:
        """Return the natural log of the density at each vector."""
        return normalise(self.log_peaks()[:, None] - self.mahalanobis(vectors) / 2)


def fit_mixture(
    vectors: ArrayLike,
    order: int,
    covariance: Covariance = "diagonal",
    seed: int = 0,
    *,
    start: Codebook | None = None,
    floor: float = FLOOR,
    tolerance: float = TOLERANCE,
) -> Mixture:
    """Fit `order` Gaussians to `vectors`, shape (count, dims), from the cells of `start` or of LBG.

    No component's variance falls under the share `floor` of the vectors' own, in any direction, so none
    collapses. Training stops when the mean log-likelihood gains under `tolerance` nats in a step.
    """
    rows = as_vectors(vectors)
    if covariance not in ("diagonal", "full"):
        raise InputError(f"there is no covariance {covariance!r}; use 'diagonal' or 'full'")
    if not 1e-9 <= floor <= 1:
        raise InputError(f"the variance floor is {floor}; give a share from 1e-9 to 1")
    if not 1 <= order <= len(rows) // 2:
        raise InputError(
            f"cannot fit {order} components to {len(rows)} vectors; "
            "give at least one component, and two vectors for each"
        )
    start = start or lbg(rows, order, seed, tolerance=2e-3)
    if len(start.centres) != order:
        raise InputError(f"the start has {len(start.centres)} entries; give one with {order}")

    moments = _Moments(rows, covariance == "full", floor, tolerance)
    mixture = moments.maximise(moments.of_cells(start.nearest(rows)[0], order))
    probe = best = moments.coefficients(mixture)
    history = [(moments.in_original_units(mixture), -np.inf)]
    for _ in range(MOST_STEPS):
        sums, entropy = moments.expect(probe)
        mixture = moments.maximise(sums)
        coefficients = moments.coefficients(mixture)
        bound = moments.likelihood_bound(coefficients, sums, entropy)
        gain = bound - history[-1][1]
        if gain < 0 and probe is not best:  # overshot: take a plain step instead
            probe = best
            continue
        history.append((moments.in_original_units(mixture), bound))
        if gain < tolerance:
            break
        probe, best = probe + OVERSHOOT * (coefficients - probe), coefficients
    return replace(history[-1][0], history=tuple(history))


def normalise(logs: Floats) -> Floats:
    """Turn log densities (order, count) into posteriors in place; return the log of their sums."""
    peaks = logs.max(axis=0)
    logs -= peaks
    np.exp(np.maximum(logs, -40, out=logs), out=logs)  # denormal numbers are slow
    totals = logs.sum(axis=0)
    logs /= totals
    return np.asarray(peaks + np.log(totals))


def _floored(matrices: Floats, floor: float) -> Floats:
    """Raise every eigenvalue to `floor`. A factorisation shows far sooner when none needs it."""
    try:
        np.linalg.cholesky(matrices - floor * np.eye(matrices.shape[1]))
    except np.linalg.LinAlgError:
        values, axes = np.linalg.eigh(matrices)
        return axes * np.maximum(values, floor)[:, None] @ axes.mT
    return matrices


class _Moments:
    """Standardised vectors as columns (1, x, products of x's elements).

    A Gaussian's log density is linear in such a column, and its estimate needs only their weighted sum,
    so each half of a step is one matrix product.
    """

    def __init__(self, vectors: Floats, full: bool, floor: float, tolerance: float) -> None:
        self._count, self._dims = vectors.shape
        self._full, self._floor, self._origin = full, floor, vectors.mean(axis=0)
        self._unit = deviations(vectors)
        standard = (vectors - self._origin) / self._unit
        # Single precision serves while its rounding is small beside the floor and the tolerance.
        coarse = tolerance >= 1e-5 and 5e-7 * np.einsum("ij,ij->i", standard, standard).max() < floor
        self._elements: Floats = np.ascontiguousarray(standard.T, np.float32 if coarse else np.float64)
        self._pairs = np.triu_indices(self._dims) if full else np.diag_indices(self._dims)
        width = 1 + self._dims + len(self._pairs[0])
        self._blocks = blocks(self._count, width // 3)
        self._kept: list[tuple[slice, Floats]] = []
        if self._count * width <= MOST_KEPT_MOMENTS:
            self._kept = list(self)

    def __iter__(self) -> Iterator[tuple[slice, Floats]]:
        return iter(self._kept or ((block, self._expand(block)) for block in self._blocks))

    def _expand(self, block: slice) -> Floats:
        x = self._elements[:, block]
        products = [x[i] * x[i:] for i in range(self._dims)] if self._full else [x * x]
        return np.concatenate([np.ones_like(x[:1]), x, *products])

    def of_cells(self, index: Indices, order: int) -> Floats:
        """Return the sum of the moments in each cell."""
        cells = np.arange(order)[:, None]
        return np.sum([(index[block] == cells) @ phi.T for block, phi in self], axis=0, dtype=np.float64)

    def coefficients(self, mixture: Mixture) -> Floats:
        """Return the rows that turn moments into each weighted component's log density."""
        if self._full:
            precisions = np.linalg.inv(mixture.covariances)
            linear = np.einsum("kij,kj->ki", precisions, mixture.means)
            i, j = self._pairs
            quadratic = precisions[:, i, j] * np.where(i == j, -0.5, -1.0)
        else:
            linear, quadratic = mixture.means / mixture.covariances, -0.5 / mixture.covariances
        constant = mixture.log_peaks() - (linear * mixture.means).sum(axis=1) / 2
        return np.concatenate([constant[:, None], linear, quadratic], axis=1)

    def expect(self, coefficients: Floats) -> tuple[Floats, float]:
        """Return each component's share of the moments, and the summed entropy of the sharing."""
        sums, total = np.zeros_like(coefficients), 0.0
        rows = coefficients.astype(self._elements.dtype)
        for _, phi in self:
            posteriors = rows @ phi
            total += normalise(posteriors).sum(dtype=np.float64)
            sums += posteriors @ phi.T
        return sums, float(total - (rows * sums).sum())

    def likelihood_bound(self, coefficients: Floats, sums: Floats, entropy: float) -> float:
        """Return Jensen's lower bound on the mean log-likelihood, which is tight at convergence."""
        return float(((coefficients * sums).sum() + entropy) / self._count - np.log(self._unit).sum())

    def maximise(self, sums: Floats) -> Mixture:
        """Return the mixture that best explains each component's share of the moments."""
        counts = sums[:, :1] + LEAST_COUNT
        means, products = sums[:, 1 : 1 + self._dims] / counts, sums[:, 1 + self._dims :] / counts
        i, j = self._pairs
        covariances = products - means[:, i] * means[:, j]
        if self._full:
            matrices = np.empty((len(sums), self._dims, self._dims))
            matrices[:, i, j] = matrices[:, j, i] = covariances
            covariances = _floored(matrices, self._floor)
        else:
            covariances = np.maximum(covariances, self._floor)
        return Mixture(counts[:, 0] / counts.sum(), means, covariances)

    def in_original_units(self, mixture: Mixture) -> Mixture:
        """Undo the standardisation."""
        squares = np.outer(self._unit, self._unit) if self._full else self._unit**2
        means = mixture.means * self._unit + self._origin
        return Mixture(mixture.weights, means, mixture.covariances * squares)
