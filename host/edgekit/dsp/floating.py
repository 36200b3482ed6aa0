"""The front end in float64. It exists to measure the integers' error; models are trained on the integers."""

import numpy as np
from numpy.typing import NDArray

from edgekit.dsp import fixed, mel, spectrum
from edgekit.dsp.frontend import LOG_MEL_UNIT, FrontEnd, Settings, default_projection

_FLOOR = 2.0**-28  # about the least power that the integers report
_BLOCK = 1024  # frames at once, which bounds the memory used


def cepstra(settings: Settings, samples: NDArray[np.int16]) -> NDArray[np.float64]:
    """What the default features stand for, with no table rounded: (frames, cepstra)."""
    bins, corners = np.arange(spectrum.fft_size(settings.frame) // 2), settings.corner_bins
    filters = np.array([np.interp(bins, corners[i : i + 3], [0, 1, 0]) for i in range(settings.filters)])
    frames = FrontEnd.design(settings).frames(samples)
    return _log_mel(frames, settings.preemphasis, filters) @ default_projection(settings).T


def features(
    front_end: FrontEnd, samples: NDArray[np.int16], keep: NDArray[np.bool_] | None = None
) -> NDArray[np.float64]:
    """`front_end.features(samples, keep)` from the same filters and projection, with no value rounded."""
    frames, matrix = front_end.frames(samples), front_end.projection
    filters = front_end.filterbank.weights / mel.WEIGHT_ONE
    log_mel = _log_mel(frames, front_end.preemphasis / 2**14, filters)[slice(None) if keep is None else keep]
    sums = log_mel / LOG_MEL_UNIT @ matrix.weights.T + matrix.bias - (1 << matrix.shift >> 1)
    return fixed.saturate(sums / 2**matrix.shift, fixed.FEATURE_LIMIT)


def _log_mel(
    frames: NDArray[np.int16], preemphasis: float, filters: NDArray[np.float64]
) -> NDArray[np.float64]:
    length = frames.shape[1]
    sums = np.empty((len(frames), len(filters)))
    for start in range(0, len(frames), _BLOCK):
        x = frames[start : start + _BLOCK].astype(np.float64)
        x -= x.mean(axis=1, keepdims=True)
        x -= preemphasis * np.concatenate([x[:, :1], x[:, :-1]], axis=1)
        bins = np.fft.rfft(x * spectrum.hamming(length), spectrum.fft_size(length))[:, : filters.shape[1]]
        sums[start : start + _BLOCK] = np.abs(bins) ** 2 @ filters.T
    return np.log(np.maximum(sums, _FLOOR))
