"""Guess what lies above the telephone band from what lies in it, and so widen a telephone WAV."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.lib.stride_tricks import sliding_window_view
from plots import save
from recordings import RATE, loud, parser, speakers
from scipy.signal import ShortTimeFFT, windows

from edgekit import audio, channels, files
from edgekit.learn import prediction
from edgekit.learn.mapping import fit_affine, fit_pairs

FRAME, ORDER, NARROW_ORDER = 512, 18, 12
HZ = np.fft.rfftfreq(2 * FRAME, 1 / RATE)
KEPT, MISSING = (HZ >= 350) & (HZ <= 3300), HZ > 3300


def spectra(samples):
    return prediction.power_spectra(sliding_window_view(samples, FRAME)[:: FRAME // 2])


def cepstra(power, order):
    return prediction.to_cepstra(prediction.fit_predictors(power, order)[0], order)


def telephone(samples):
    return channels.telephone(samples, RATE, np.random.default_rng(0), snr_db=50)


def pairs(recordings):
    """Cepstra of the telephone band, and of the whole band, in each loud frame."""
    inputs, outputs = [], []
    for samples in recordings:
        wide = spectra(samples)
        frames = loud(wide.sum(axis=1))
        inputs.append(cepstra(spectra(telephone(samples))[frames][:, KEPT], NARROW_ORDER))
        outputs.append(cepstra(wide[frames], ORDER))
    return np.concatenate(inputs), np.concatenate(outputs)


def decibels(predictors):
    """Envelopes relative to their mean in the telephone band, whose level the input gives."""
    levels = 20 * np.log10(prediction.envelopes(predictors, 2 * FRAME))
    return levels - levels[:, KEPT].mean(axis=1, keepdims=True)


def extend(samples, mapping):
    """Keep the input, and add copies of its fine structure above it under the mapped envelope."""
    transform = ShortTimeFFT(windows.hann(FRAME, sym=False), FRAME // 4, RATE, mfft=2 * FRAME)
    spectrum = transform.stft(samples.astype(float)).T
    power = np.abs(spectrum[:, KEPT]) ** 2
    narrow = prediction.envelopes(prediction.fit_predictors(power, NARROW_ORDER)[0], 2 * (KEPT.sum() - 1))
    wide = decibels(prediction.map_to_predictors(mapping, cepstra(power, NARROW_ORDER), ORDER))
    excitation = spectrum[:, KEPT] / narrow  # a predictor's envelope has a mean of 0 dB, as `wide` has there
    copies = np.tile(excitation[:, -128:], 3)[
        :, : MISSING.sum()
    ]  # shifts of 2 kHz keep the phase across hops
    spectrum[:, MISSING] = copies * 10 ** (wide[:, MISSING] / 20)
    return channels.to_samples(transform.istft(spectrum.T, k1=len(samples)))


options = parser(__doc__)
options.add_argument(
    "--input", type=Path, help="a telephone recording to extend, in place of a test speaker's"
)
arguments = options.parse_args()
training, test = speakers(arguments)
(x, y), (test_x, test_y) = pairs(training), pairs(test)
truth = decibels(prediction.from_cepstra(test_y, ORDER))
mappings = {
    "mean envelope": fit_pairs(x, y, 1),
    "256 pairs": fit_pairs(x, y, 256, tolerance=1e-3),
    "global affine": fit_affine(x, y),
    "32 affine pieces": fit_affine(x, y, 32, tolerance=1e-3),
}

figure = Figure(figsize=(13, 4), layout="constrained")
errors, before, after = figure.subplots(1, 3)
print("Log-spectral distortion above 3.3 kHz, on other speakers:")
for name, mapping in mappings.items():
    predictors = prediction.map_to_predictors(mapping, test_x, ORDER)
    squares = (decibels(predictors) - truth)[:, MISSING] ** 2
    stable = prediction.is_stable(predictors)
    print(
        f"  {name:18}{np.sqrt(squares.mean(axis=1)).mean():5.2f} dB, {stable.sum()} of {len(stable)} stable"
    )
    errors.plot(HZ[MISSING], np.sqrt(squares.mean(axis=0)), label=name)
errors.set(xlabel="Hz", ylabel="RMS error of the envelope, dB", ylim=(0, None))
errors.legend()

narrowband = audio.read(arguments.input, RATE) if arguments.input else telephone(test[0])
wideband = extend(narrowband, mappings["32 affine pieces"])
for axes, name, samples in ((before, "telephone", narrowband), (after, "extended", wideband)):
    levels = 10 * np.log10(spectra(samples).T + 1)
    extent = (0, len(samples) / RATE, 0, RATE / 2)
    axes.imshow(levels, origin="lower", aspect="auto", extent=extent, vmin=levels.max() - 70, cmap="magma")
    axes.set(title=name, xlabel="Seconds", ylabel="Hz")
    files.write_file(
        arguments.output / f"{name}.wav", audio.wav_bytes(samples, RATE) + files.SIGNATURE.encode()
    )
save(figure, arguments.output / "bandwidth_extension.png")
