"""Linear prediction: all-pole envelopes of frames, their cepstra, and mappings between them.

A predictor is a row (1, a1, ..., ap): the polynomial A(z), whose inverse is the envelope's filter.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgekit.errors import InputError
from edgekit.learn.mapping import Mapping
from edgekit.learn.vectors import Floats, as_vectors


def autocorrelations(frames: ArrayLike, order: int) -> Floats:
    """Lags 0 to `order` of each Hamming-windowed frame; `frames` is (count, samples)."""
    rows = as_vectors(frames)
    length = rows.shape[1]
    if not 1 <= order < length:
        raise InputError(f"frames of {length} samples take an order from 1 to {length - 1}, not {order}")
    rows = rows * np.hamming(length)
    lags = [np.einsum("ij,ij->i", rows[:, lag:], rows[:, : length - lag]) for lag in range(order + 1)]
    return np.stack(lags, axis=1)


def levinson(lags: Floats) -> tuple[Floats, Floats]:
    """The stable predictor of each row of autocorrelations, and the energy that it leaves unpredicted."""
    predictors = np.zeros_like(lags)
    predictors[:, 0] = 1
    errors = lags[:, 0] * (1 + 1e-9) + 1e-30  # a trace of noise keeps pure tones and silence stable
    for n in range(1, lags.shape[1]):
        reflection = -np.einsum("ij,ij->i", predictors[:, :n], lags[:, n:0:-1]) / errors
        predictors[:, : n + 1] += reflection[:, None] * predictors[:, n::-1]
        errors = errors * (1 - reflection**2)
    return predictors, errors


def envelopes(predictors: Floats, points: int) -> Floats:
    """The magnitude of 1 / A on the bins of a `points`-point real FFT."""
    return 1 / np.abs(np.fft.rfft(predictors, points))


def to_cepstra(predictors: Floats, count: int) -> Floats:
    """Cepstra 1 to `count` of 1 / A."""
    a = np.pad(predictors, ((0, 0), (0, max(0, count + 1 - predictors.shape[1]))))
    cepstra = np.zeros((len(a), count + 1))
    for n in range(1, count + 1):
        cepstra[:, n] = -a[:, n] - (cepstra[:, :n] * a[:, n:0:-1]) @ np.arange(n) / n
    return cepstra[:, 1:]


def from_cepstra(cepstra: Floats, order: int) -> Floats:
    """The predictors whose first `order` cepstra these are. They need not be stable."""
    if cepstra.shape[1] < order:
        raise InputError(f"a predictor of order {order} needs as many cepstra, not {cepstra.shape[1]}")
    predictors = np.ones((len(cepstra), order + 1))
    for n in range(1, order + 1):
        predictors[:, n] = -(cepstra[:, :n] * predictors[:, n - 1 :: -1]) @ np.arange(1, n + 1) / n
    return predictors


def is_stable(predictors: Floats) -> NDArray[np.bool_]:
    """Whether each filter 1 / A has every pole inside the unit circle, by the step-down recursion."""
    a, stable = predictors, np.ones(len(predictors), np.bool_)
    while a.shape[1] > 1:
        stable &= np.abs(a[:, -1]) < 1
        reflection = np.where(stable, a[:, -1], 0)[:, None]
        a = ((a - reflection * a[:, ::-1]) / (1 - reflection**2))[:, :-1]
    return stable


def map_to_predictors(mapping: Mapping, inputs: ArrayLike, order: int) -> Floats:
    """Stable predictors from a mapping whose outputs are cepstra.

    Where the mapped filter is unstable, the cell's own entry stands in, by way of its spectrum: the
    predictor of a positive spectrum is stable whatever the entry.
    """
    rows = as_vectors(inputs)
    predictors = from_cepstra(mapping.apply(rows), order)
    unstable = ~is_stable(predictors)
    if unstable.any():
        entries = mapping.without_slopes().apply(rows[unstable])
        points = 16 * entries.shape[1]
        power = np.exp(2 * np.fft.rfft(np.pad(entries, ((0, 0), (1, 0))), points).real)
        predictors[unstable] = levinson(np.fft.irfft(power)[:, : order + 1])[0]
    return predictors
