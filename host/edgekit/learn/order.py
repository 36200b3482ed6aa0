"""How many components a mixture should have (Abu El-Yazeed, El Gamal and El Ayadi, 2004)."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from edgekit.errors import InputError
from edgekit.learn.codebook import kmeans
from edgekit.learn.mixture import FLOOR, TOLERANCE, Covariance, Mixture, fit_mixture, normalise
from edgekit.learn.vectors import Floats, as_vectors

Criterion = Literal["gof", "mdl", "aic"]


@dataclass(frozen=True, eq=False)
class OrderSearch:
    """Mixtures of order 1, 2, ... and each criterion's value for each."""

    mixtures: tuple[Mixture, ...]
    criteria: dict[str, list[float]]

    def best(self, criterion: Criterion = "gof", least: int = 1) -> Mixture:
        """The mixture that `criterion` prefers: the highest GOF, or the lowest MDL or AIC.

        Orders under `least` are passed over, unless the search reached no further.
        """
        if criterion not in self.criteria:
            raise InputError(f"there is no criterion {criterion!r}; use one of {', '.join(self.criteria)}")
        first = min(max(least, 1), len(self.mixtures)) - 1
        values = self.criteria[criterion][first:]
        return self.mixtures[first + values.index(max(values) if criterion == "gof" else min(values))]


def search_orders(
    vectors: ArrayLike,
    covariance: Covariance = "diagonal",
    seed: int = 0,
    *,
    most: int = 64,
    starts: int = 20,
    floor: float = FLOOR,
    tolerance: float = TOLERANCE,
) -> OrderSearch:
    """Fit each order up to `most` that `vectors`, shape (count, dims), can support.

    Each starts from the best of `starts` k-means runs. The search ends at the first order whose smallest
    cluster has under 1 / (0.01 count + 1) of the vectors, as its weight would be uncertain by over a tenth.
    """
    rows = as_vectors(vectors)
    mixtures = [fit_mixture(rows, 1, covariance, floor=floor)]
    for order in range(2, min(most, len(rows) // 2) + 1):
        start = kmeans(rows, order, seed, starts=starts, tolerance=1e-3)
        shares = np.bincount(start.nearest(rows)[0], minlength=order) / len(rows)
        if shares.min() < 1 / (0.01 * len(rows) + 1):
            break
        mixtures.append(fit_mixture(rows, order, covariance, start=start, floor=floor, tolerance=tolerance))
    values = [criteria(mixture, rows) for mixture in mixtures]
    return OrderSearch(tuple(mixtures), {name: [value[name] for value in values] for name in values[0]})


def criteria(mixture: Mixture, vectors: Floats) -> dict[str, float]:
    """Goodness of fit, minimum description length and Akaike's criterion, on the training vectors.

    GOF is a kurtosis test: a Gaussian's squared Mahalanobis distances q have mean(q^2) = dims^2 + 2 dims.
    """
    count, dims = vectors.shape
    distances = mixture.mahalanobis(vectors)
    logs = mixture.log_peaks()[:, None] - distances / 2
    owners = logs.argmax(axis=0)
    squares = np.bincount(owners, distances[owners, np.arange(count)] ** 2, mixture.order)
    fits = squares / np.maximum(np.bincount(owners, minlength=mixture.order), 1) / (dims * dims + 2 * dims)
    log_likelihood = float(normalise(logs).sum())
    return {
        "gof": float(1 - np.abs(1 - fits).mean()),
        "mdl": -log_likelihood + mixture.free_parameters * math.log(count) / 2,
        "aic": -2 * log_likelihood + 2 * mixture.free_parameters,
    }
