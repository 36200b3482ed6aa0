"""Fill in the mel bands that noise has buried, from the codebook entry that best fits the others."""

import numpy as np
from matplotlib.figure import Figure
from plots import save
from recordings import RATE, loud, parser, speakers

from edgekit import channels
from edgekit.dsp.frontend import LOG_MEL_UNIT, FrontEnd, Settings
from edgekit.learn.codebook import lbg

FRONT_END = FrontEnd.design(Settings())
SNRS_DB = (0, 5, 10, 15, 20)
MARGIN_DB = 6  # a band this far above the noise is reliable


def envelopes(wave):
    """Mel powers in dB."""
    return FRONT_END.log_mel(channels.to_samples(wave)) * LOG_MEL_UNIT * 10 / np.log(10)


def levelled(samples):
    """One level for all, since the entries have one too."""
    return samples * (500 / samples.std())


def speech(decibels):
    return loud((10 ** (decibels / 10)).sum(axis=1))


arguments = parser(__doc__).parse_args()
training, test = speakers(arguments)
clean = [envelopes(levelled(samples)) for samples in training]
codebook = lbg(np.concatenate([frames[speech(frames)] for frames in clean]), 512, tolerance=1e-3)

figure = Figure(figsize=(11, 4), layout="constrained")
curve, example = figure.subplots(1, 2)
random, results = np.random.default_rng(0), []
print("RMS error in the bands that pink noise buries, on other speakers:")
for snr in SNRS_DB:
    squares = []
    for wave in map(levelled, test):
        noise = levelled(channels.coloured_noise(len(wave), RATE, 1, random)) * 10 ** (-snr / 20)
        truth = envelopes(wave)
        truth, noisy = truth[speech(truth)], envelopes(wave + noise)[speech(truth)]
        reliable = noisy > envelopes(noise).mean(axis=0) + MARGIN_DB
        filled = np.minimum(codebook.complete(noisy, reliable), noisy)  # speech is no louder than the mixture
        squares.append(np.square([noisy - truth, filled - truth])[:, ~reliable])
    results.append(np.sqrt(np.concatenate(squares, axis=1).mean(axis=1)))
    print(f"  {snr:2} dB SNR: left {results[-1][0]:4.1f} dB, reconstructed {results[-1][1]:4.1f} dB")
    if snr == 5:
        frame = np.abs(reliable.mean(axis=1) - 0.5).argmin()
        for label, bands in (("clean", truth), ("noisy", noisy), ("reconstructed", filled)):
            example.plot(bands[frame], label=label)
curve.plot(SNRS_DB, results, "o-", label=["left as they are", "reconstructed"])
curve.set(xlabel="SNR, dB", ylabel="RMS error in the buried bands, dB", ylim=(0, None), xticks=SNRS_DB)
example.set(xlabel="Mel band", ylabel="dB", title="A frame with half its bands buried, at 5 dB SNR")
curve.legend()
example.legend()
save(figure, arguments.output / "reconstruction.png")
