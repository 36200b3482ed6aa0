"""Linear prediction: all-pole envelopes of frames, their cepstra, and mappings between them.

A predictor is a row (1, a1, ..., ap): the polynomial A(z), whose inverse is the envelope's filter.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgekit.dsp import mel, spectrum
from edgekit.dsp.frontend import Settings, dct
from edgekit.errors import InputError
from edgekit.learn.mapping import Mapping
from edgekit.learn.vectors import Floats, as_vectors


def power_spectra(frames: ArrayLike) -> Floats:
    """The power of each Hamming-windowed frame, padded to twice its length: (count, samples + 1)."""
    rows = as_vectors(frames)
    return np.abs(np.fft.rfft(rows * spectrum.hamming(rows.shape[1]), 2 * rows.shape[1])) ** 2


def fit_predictors(power: Floats, order: int) -> tuple[Floats, Floats]:
    """The stable predictor of each power spectrum, and the energy that it leaves, by Levinson's recursion.

    A slice of the bins gives the predictor of that band alone, stretched over all frequencies.
    """
    if not 1 <= order < power.shape[1]:
        raise InputError(f"{power.shape[1]} bins take an order from 1 to {power.shape[1] - 1}, not {order}")
    lags = np.fft.irfft(power)[:, : order + 1]
    predictors = np.zeros_like(lags)
    predictors[:, 0] = 1
    errors = lags[:, 0] * (1 + 1e-9) + 1e-30  # a trace of noise keeps pure tones and silence stable
    for n in range(1, order + 1):
        reflection = -np.einsum("ij,ij->i", predictors[:, :n], lags[:, n:0:-1]) / errors
        predictors[:, : n + 1] += reflection[:, None] * predictors[:, n::-1]
        errors = errors * (1 - reflection**2)
    return predictors, errors


def envelopes(predictors: Floats, points: int) -> Floats:
    """The magnitude of 1 / A on the bins of a `points`-point real FFT."""
    return 1 / np.abs(np.fft.rfft(predictors, points))


def mel_cepstra(frames: ArrayLike, order: int, settings: Settings, *, whole_band: bool = False) -> Floats:
    """Cepstra of each frame's predicted magnitude, through the mel filters of `settings`: (count, cepstra).

    The predictor models only the filters' band. With `whole_band` it spends poles on whatever lies
    outside, so a channel that cuts that off changes every cepstrum.
    """
    power = power_spectra(frames)
    corners = mel.corners(settings.low_hz, settings.high_hz, settings.filters)
    bank = mel.Filterbank.design(corners * 2 * (power.shape[1] - 1) / settings.rate)
    band = slice(None) if whole_band else slice(bank.edges[0], bank.edges[-1])
    magnitudes = np.zeros_like(power)
    points = 2 * (power[:, band].shape[1] - 1)
    magnitudes[:, band] = envelopes(fit_predictors(power[:, band], order)[0], points)
    return np.log(magnitudes[:, : bank.edges[-1]] @ bank.weights.T) @ dct(settings).T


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
        predictors[unstable] = fit_predictors(power, order)[0]
    return predictors
