"""Simulated channels: what a telephone line, a room with its microphone, or noise does to speech.

Every function takes and returns int16 samples of the same length, and keeps the recording's level.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edgekit.errors import InputError

Samples = NDArray[np.int16]
Wave = NDArray[np.floating]

NAMES = ("telephone", "room", "noise")
TELEPHONE_BAND_HZ = (300, 3300)
TELEPHONE_SNR_DB = 20
NOISE_SNR_DB = 15


def apply(name: str, samples: Samples, rate: int, seed: int = 0) -> Samples:
    """Pass one recording through the channel `name`.

    `seed` chooses the room, so recordings given one seed share a room and a microphone.
    Noise differs from one recording to the next and is the same on every run.
    """
    if name not in NAMES:
        raise InputError(f"there is no channel {name!r}; choose one of {', '.join(NAMES)}")
    if len(samples) == 0:
        return samples
    rng = np.random.default_rng([seed, len(samples), int(samples.sum(dtype=np.int64)) % 2**32])
    if name == "telephone":
        return telephone(samples, rate, rng)
    if name == "room":
        return Room.draw(rate, np.random.default_rng(seed)).record(samples, rng)
    return add_noise(samples, white_noise(len(samples), rng), NOISE_SNR_DB)


def telephone(
    samples: Samples, rate: int, rng: np.random.Generator, snr_db: float = TELEPHONE_SNR_DB
) -> Samples:
    """The channel of Abu El-Yazeed et al. (2004): 300 to 3300 Hz, then white noise."""
    low, high = TELEPHONE_BAND_HZ
    response = _response(  # the magnitude of an eighth-order Butterworth band-pass
        lambda hz: (1 + ((hz * hz - low * high) / (hz * (high - low))) ** 8) ** -0.5, rate
    )
    return add_noise(_filter(samples, response), white_noise(len(samples), rng), snr_db)


@dataclass(frozen=True, eq=False)
class Room:
    """One place in one room, heard through one microphone."""

    response: Wave
    rate: int
    snr_db: float
    noise_slope: float

    @classmethod
    def draw(cls, rate: int, rng: np.random.Generator, max_rt60: float = 0.5) -> Room:
        """A random room: RT60 from 0.15 s, direct sound -3 to 10 dB over the echoes, some noise."""
        from scipy.signal import fftconvolve

        rt60 = rng.uniform(0.15, max_rt60)
        seconds = np.arange(int(rt60 * rate)) / rate
        echoes = rng.standard_normal(len(seconds)) * 10 ** (-3 * seconds / rt60)
        echoes[seconds < rng.uniform(0.001, 0.006)] = 0
        echoes *= 10 ** (-rng.uniform(-3, 10) / 20) / np.linalg.norm(echoes)
        echoes[0] = 1
        response = fftconvolve(echoes, microphone(rate, rng))
        return cls(response, rate, snr_db=rng.uniform(25, 45), noise_slope=rng.uniform(0, 2))

    def record(self, samples: Samples, rng: np.random.Generator) -> Samples:
        noise = coloured_noise(len(samples), self.rate, self.noise_slope, rng)
        return add_noise(_filter(samples, self.response), noise, self.snr_db)


def microphone(rate: int, rng: np.random.Generator) -> Wave:
    """Impulse response of a random microphone in its housing: roll-offs, tilt and resonances."""
    low, high, tilt = rng.uniform(50, 250), rng.uniform(4500, 12000), rng.uniform(-2, 2)
    centres = rng.uniform(np.log2(200), np.log2(7000), (4, 1))
    octaves, heights = rng.uniform(0.15, 0.8, (4, 1)), rng.uniform(-7, 7, (4, 1))

    def gain(hz: Wave) -> Wave:
        peaks = heights * np.exp(-0.5 * ((np.log2(hz) - centres) / octaves) ** 2)
        decibels = peaks.sum(axis=0) + tilt * np.log2(hz / 1000)
        return 10 ** (decibels / 20) / np.sqrt((1 + (low / hz) ** 4) * (1 + (hz / high) ** 8))

    return _response(gain, rate)


def colour(samples: Samples, rate: int, rng: np.random.Generator) -> Samples:
    """A random microphone close to the mouth."""
    return _filter(samples, microphone(rate, rng))


def white_noise(count: int, rng: np.random.Generator) -> Wave:
    return rng.standard_normal(count, dtype=np.float32)


def coloured_noise(count: int, rate: int, slope: float, rng: np.random.Generator) -> Wave:
    """Noise whose power falls as frequency**-slope above 100 Hz: 0 is white, 1 pink, 2 brown."""
    period = 1 << 16  # a few seconds, repeated
    hz = np.maximum(np.fft.rfftfreq(period, 1 / rate), 100)
    loop = np.fft.irfft(np.fft.rfft(white_noise(period, rng)) * hz ** (-slope / 2))
    return np.resize(loop.astype(np.float32), count)


def add_noise(samples: Samples, noise: Wave | Samples, snr_db: float) -> Samples:
    """Mix in `noise`, repeated to length, `snr_db` below the recording's mean power."""
    speech = samples.astype(np.float32)
    added = np.resize(noise, len(samples)).astype(np.float32)
    gain = speech.std() / max(added.std(), 1e-12) * 10 ** (-snr_db / 20)
    return to_samples(speech + np.float32(gain) * added)


def to_samples(wave: Wave) -> Samples:
    """Round to 16 bits, turning the whole recording down if it would clip."""
    peak = float(np.abs(wave).max(initial=32767))
    return np.rint(wave * (32767 / peak)).astype(np.int16)


def _response(gain: Callable[[Wave], Wave], rate: int, taps: int = 1024) -> Wave:
    """The minimum-phase impulse response with this gain at each frequency in hertz."""
    hz = np.maximum(np.fft.rfftfreq(taps, 1 / rate), 1)
    cepstrum = np.fft.irfft(np.log(np.maximum(gain(hz), 1e-5)))
    cepstrum[1 : taps // 2] *= 2
    cepstrum[taps // 2 + 1 :] = 0
    return np.fft.irfft(np.exp(np.fft.rfft(cepstrum)))


def _filter(samples: Samples, response: Wave) -> Samples:
    from scipy.signal import oaconvolve

    wave = samples.astype(np.float32)
    heard = oaconvolve(wave, response.astype(np.float32))[: len(wave)]
    return to_samples(heard * (wave.std() / max(heard.std(), 1e-12)))
