"""Classes of speech sound, and noise environments: by a codebook each, and by the `sound` recipe.

The stretches of speech are labelled by the rules in `stretches`, not by listening.
"""

import tempfile
from itertools import groupby
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from plots import save
from recordings import RATE, parser, speakers

from edgekit import audio, dataset
from edgekit.dsp.frontend import FrontEnd, Settings
from edgekit.learn import prediction
from edgekit.learn.codebook import lbg
from edgekit.training.api import train

FRONT_END = FrontEnd.design(Settings())


def stretches(samples):
    """Label and samples of each run of five frames or more that is clearly of one class."""
    power = prediction.power_spectra(FRONT_END.frames(samples)) + 1e-9
    level = 10 * np.log10(power.sum(axis=1) / power.sum(axis=1).max())
    hiss = power[:, 256:].sum(axis=1) / power.sum(axis=1)  # the share above 4 kHz
    lags = np.fft.irfft(power)
    periodic = lags[:, 40:200].max(axis=1) / lags[:, 0] > 0.55  # at a pitch of 80 to 400 Hz
    rules = [(level > -12) & periodic & (hiss < 0.05), (level > -30) & (hiss > 0.6), level < -38]
    labels = np.select(rules, ["vowel", "sibilant", "silence"], "")
    for label, run in groupby(range(len(labels)), labels.__getitem__):
        frames = list(run)
        if label and len(frames) >= 5:
            yield (
                str(label),
                samples[frames[0] * FRONT_END.hop : frames[-1] * FRONT_END.hop + FRONT_END.frame],
            )


def write_stretches(recordings, folder):
    for number, (label, samples) in enumerate(found for one in recordings for found in stretches(one)):
        (folder / label).mkdir(parents=True, exist_ok=True)
        (folder / label / f"{number:05}.wav").write_bytes(audio.wav_bytes(samples, RATE))
    return folder


def features(path):
    samples = audio.read(path, RATE)
    return FRONT_END.features(samples, FRONT_END.levels(samples) > 0)


def compare(title, training, test, axes):
    """Print both methods' accuracy, as the mean over the labels, and draw the recipe's confusions."""
    training, test = dataset.scan(training), dataset.scan(test)
    books = [lbg(np.concatenate([features(p) for p in paths]), 16) for paths in training.values()]
    model, confusions = train(training, "sound"), np.zeros((2, len(books), len(books)))
    for truth, label in enumerate(training):
        for path in test[label]:
            if len(frames := features(path)):
                confusions[0, truth, np.argmin([book.distortion(frames) for book in books])] += 1
                confusions[1, truth, model.identify_file(path).raw_scores.argmax()] += 1
    shares = confusions / confusions.sum(axis=2, keepdims=True)
    by_codebooks, by_recipe = shares.diagonal(axis1=1, axis2=2).mean(axis=1)
    print(f"{title}, {confusions[0].sum():.0f} clips: codebooks {by_codebooks:.1%}, recipe {by_recipe:.1%}")
    axes.imshow(shares[1], cmap="Blues", vmin=0, vmax=1.5)
    for (row, column), count in np.ndenumerate(confusions[1]):
        axes.text(column, row, f"{count:.0f}" if count else "", ha="center", va="center")
    axes.set_xticks(range(len(books)), training, rotation=45, ha="right")
    axes.set_yticks(range(len(books)), training)
    axes.set(title=title, xlabel="Best score", ylabel="Truth")


arguments = parser(__doc__).parse_args()
figure = Figure(figsize=(11, 5), layout="constrained")
left, right = figure.subplots(1, 2, width_ratios=(2, 3))
with tempfile.TemporaryDirectory() as scratch:
    parts = zip(speakers(arguments), ("training", "test"), strict=True)
    compare(
        "Other speakers' sounds", *(write_stretches(part, Path(scratch, name)) for part, name in parts), left
    )
compare(
    "Other recordings of environments",
    *(arguments.corpus / "environments" / n for n in ("enrol", "test")),
    right,
)
save(figure, arguments.output / "sound_classes.png")
