"""The front end in float64. It exists to measure the integers' error; models are trained on the integers."""

import numpy as np
from numpy.typing import NDArray

from edgekit.dsp import spectrum
from edgekit.dsp.frontend import Settings, default_projection


def log_mel(settings: Settings, frames: NDArray[np.int16]) -> NDArray[np.float64]:
    """Natural-log mel power (count, filters) of `frames` (count, frame), as `FrontEnd.frames` gives them."""
    x = frames - frames.mean(axis=1, keepdims=True)
    x -= settings.preemphasis * np.concatenate([x[:, :1], x[:, :-1]], axis=1)
    power = np.abs(np.fft.rfft(x * spectrum.hamming(settings.frame), spectrum.fft_size(settings.frame))) ** 2
    bins, corners = np.arange(power.shape[1]), settings.corner_bins
    filters = np.array([np.interp(bins, corners[i : i + 3], [0, 1, 0]) for i in range(settings.filters)])
    return np.log(np.maximum(power @ filters.T, 2.0**-28))


def features(settings: Settings, frames: NDArray[np.int16]) -> NDArray[np.float64]:
    """The default features (count, cepstra), in feature units."""
    return log_mel(settings, frames) @ default_projection(settings).T
