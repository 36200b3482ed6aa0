"""From a frame of samples to its power spectrum, in 16 bits. The twin of `frontend.c` and `spectrum.c`.

A frame is scaled so that its pre-emphasised samples, taken as one vector, are shorter than 2^15. No pass of
the FFT lengthens that vector, so nothing overflows, and nothing is scaled down for a peak that never comes.
Arrays here have frames on their last axis.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgekit.dsp import fixed

Ints = NDArray[np.int32]

_HEADROOM = 0.98  # the rest is for rounding errors


@dataclass(frozen=True, eq=False)
class Plan:
    """The constants of one frame length. A complex table is (2, ...): real parts, then imaginary."""

    points: int  # complex points of the FFT: half the frame, rounded up to a power of two
    window: Ints  # (2 × points,), Q15; zero beyond the frame
    radix4: tuple[Ints, ...]  # the twiddles of each pass after the first
    radix2: Ints | None  # (2, points / 2): half of w, Q15, if a pass of radix 2 ends the FFT
    split: Ints  # (2, points / 2): −i·w for bins 1 to points / 2, Q15
    log_gain: int  # log2 in Q8 of the computed power over the true one, for a frame that is not scaled


def hamming(frame: int) -> NDArray[np.float64]:
    """The periodic Hamming window."""
    return 0.54 - 0.46 * np.cos(2 * np.pi * np.arange(frame) / frame)


def fft_size(frame: int) -> int:
    return 1 << (frame - 1).bit_length()


@cache
def plan(frame: int) -> Plan:
    points = fft_size(frame) // 2
    window = np.pad(hamming(frame), (0, 2 * points - frame))
    # By Cauchy and Schwarz, a value is at most the frame's length times that of the weights that lead to it.
    first_pass = (window**2).reshape(4, -1, 2).max(axis=2).sum(axis=0).max()
    harmonics = np.abs(np.fft.fft(window**2))
    last_pass = 2 * (harmonics[0] + harmonics[2::2].max()) / points
    gain = _HEADROOM / np.sqrt(max(first_pass, last_pass, 1))

    spans = [span for span in (4, 16, 64) if 4 * span <= points]
    radix4 = tuple(radix4_twiddles(span) for span in spans)
    radix2 = _halved(np.arange(points // 2) / points) if 4 * spans[-1] < points else None
    split = _turned(np.arange(1, points // 2 + 1) / (2 * points) + 0.25, 2**15)
    log_gain = round(2 * fixed.LOG_ONE * (np.log2(gain) - len(spans) - (radix2 is not None)))
    return Plan(points, np.rint(window * gain * 2**15).astype(np.int32), radix4, radix2, split, log_gain)


def radix4_twiddles(span: int) -> Ints:
    """Half of w, w² and w³ in Q15, for the butterflies that join four DFTs of `span` points: (2, 3, span)."""
    return _halved(np.outer([1, 2, 3], np.arange(span)) / (4 * span))


def _turned(turns: NDArray[Any], length: int) -> Ints:
    return np.rint(length * np.array([np.cos(2 * np.pi * turns), -np.sin(2 * np.pi * turns)])).astype(
        np.int32
    )


def _halved(turns: NDArray[Any]) -> Ints:
    return np.minimum(_turned(turns, 2**14), 2**14 - 1)  # twice this must fit 16 bits too


def measure(frames: NDArray[np.int16]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The rounded mean of each row of `frames`, and the sum of squares about that mean."""
    x, length = frames.astype(np.float64), frames.shape[1]  # exact: sums stay under 2^42
    total = (x @ np.ones(length)).astype(np.int64)
    mean = (total + length // 2) // length
    return mean, np.vecdot(x, x).astype(np.int64) - mean * (2 * total - length * mean)


def power_spectrum(frames: NDArray[np.int16], preemphasis: int) -> tuple[Ints, Ints]:
    """Power (points, count) of `frames` (count, frame), bin 0 left out, and the exponent that scaled each."""
    constants = plan(frames.shape[1])
    mean, exponent = _choose_exponent(frames, preemphasis)
    z = _window(np.ascontiguousarray(frames.T), mean, exponent, preemphasis, constants)
    z = _butterflies(*z.reshape(4, 1, -1, 2, len(frames)).transpose(0, 3, 1, 2, 4))
    for twiddles in constants.radix4:
        a, *others = np.split(z, 4, axis=2)
        z = _butterflies(a >> 1, *(_rotate(x, twiddles[:, i, :, None, None]) for i, x in enumerate(others)))
    if constants.radix2 is not None:
        even, odd = z[:, :, 0] >> 1, _rotate(z[:, :, 1], constants.radix2[:, :, None])
        z = np.concatenate([even + odd, even - odd], axis=1)
    return _split(z.reshape(2, constants.points, -1), constants.split), exponent


def _choose_exponent(frames: NDArray[np.int16], preemphasis: int) -> tuple[NDArray[np.int64], Ints]:
    """With u the frame less its mean, Σ (u[n] − a·u[n−1])² ≤ a·Σ steps² + (1−a)²·Σ u² + (1−a)·u[last]²."""
    mean, energy = measure(frames)
    steps = np.subtract(frames[:, 1:], frames[:, :-1], dtype=np.float64)
    leak = 2**14 - preemphasis
    slow = (leak * energy >> 14) + (frames[:, -1] - mean) ** 2
    bound = (preemphasis * np.vecdot(steps, steps).astype(np.int64) + leak * slow >> 14) + 2
    bound += bound >> 5  # room for rounding
    return mean, (29 - (fixed.log2(bound) >> 8)) >> 1


def _window(
    x: NDArray[np.int16], mean: NDArray[np.int64], exponent: Ints, preemphasis: int, constants: Plan
) -> Ints:
    """Remove DC, pre-emphasise and scale, all in one sum; then apply the window."""
    shift = 14 - exponent
    spare = np.maximum(shift - 15, 0)  # so that the scaled coefficient is whole in Q15
    a = preemphasis >> spare << spare
    half = 1 << shift >> 1
    dc = ((2**14 - a) * mean.astype(np.int32) + half) >> shift << shift
    samples = x.astype(np.int32)
    y = np.zeros((2 * constants.points, x.shape[1]), np.int32)
    y[0] = samples[0] * -a
    np.multiply(samples[:-1], -a, out=y[1 : len(x)])
    samples <<= 14
    y[: len(x)] += samples
    y += half - dc
    y >>= shift
    y *= constants.window[:, None]
    y += 1 << 14
    y >>= 15
    return y


def _rotate(z: Ints, twiddles: Ints) -> Ints:
    """The complex product with Q15 twiddles, rounded."""
    product, cross = z * twiddles[0], z * twiddles[1]
    product[0] -= cross[1]
    product[1] += cross[0]
    product += 1 << 14
    product >>= 15
    return product


def _butterflies(a: Ints, b: Ints, c: Ints, d: Ints) -> Ints:
    """Four-point DFTs: four of (2, span, groups, count) → (2, 4 × span, groups, count)."""
    out = np.empty((2, 4, *a.shape[1:]), np.int32)
    even, odd = a + c, b + d
    np.add(even, odd, out=out[:, 0])
    np.subtract(even, odd, out=out[:, 2])
    np.subtract(a, c, out=even)
    np.subtract(b, d, out=odd)
    np.add(even[0], odd[1], out=out[0, 1])
    np.subtract(even[1], odd[0], out=out[1, 1])
    np.subtract(even[0], odd[1], out=out[0, 3])
    np.add(even[1], odd[0], out=out[1, 3])
    return out.reshape(2, -1, *a.shape[2:])


def _split(z: Ints, twiddles: Ints) -> Ints:
    """The real signal's power, from the FFT of its even samples plus i times its odd ones."""
    half = z.shape[1] // 2
    low, high = z[:, 1 : half + 1], z[:, : half - 1 : -1]
    even, odd = low + high, low - high
    even[1], odd[1] = odd[1], even[1].copy()  # `high` is conjugated
    even >>= 1
    odd >>= 1
    odd = _rotate(odd, twiddles[:, :, None])
    power = np.zeros(z.shape[1:], np.int32)
    for bins, x in (power[1 : half + 1], even + odd), (power[: half - 1 : -1], even - odd):
        x *= x
        np.add(x[0], x[1], out=bins)
    return power
