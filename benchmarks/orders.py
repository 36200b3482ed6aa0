"""Table 1 of Abu El-Yazeed et al. (2004), on LibriSpeech readers: `python -m benchmarks.orders CORPUS`."""

import argparse
import time
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from edgekit import audio, channels, dataset
from edgekit.dsp.frontend import Settings
from edgekit.learn import prediction
from edgekit.learn.mixture import FLOOR, Mixture
from edgekit.learn.order import search_orders
from edgekit.learn.vectors import Floats
from edgekit.training.api import train

PAPER = Settings(rate=11025, frame=256, hop=128, low_hz=300, high_hz=3300, filters=30, cepstra=25)
PREDICTOR_ORDER = 24  # the paper gives neither this nor the number of filters
PUBLISHED = {  # clean %, telephone %, mean order
    ("full", "gof"): (95.00, 77.89, 6.66),
    ("full", "mdl"): (95.79, 74.21, 4.15),
    ("full", "aic"): (94.21, 71.58, 6.06),
    ("diagonal", "gof"): (87.37, 72.11, 9.12),
    ("diagonal", "mdl"): (87.37, 70.53, 9.78),
    ("diagonal", "aic"): (87.11, 71.58, 9.96),
}


def cepstra(samples: NDArray[np.int16], whole_band: bool) -> Floats:
    """Prediction cepstra of the frames with at least a hundredth of the largest energy."""
    frames = sliding_window_view(samples.astype(np.float64), PAPER.frame)[:: PAPER.hop]
    energies = frames.var(axis=1)
    loud = frames[energies >= 0.01 * energies.max()]
    return prediction.mel_cepstra(loud, PREDICTOR_ORDER, PAPER, whole_band=whole_band)


def identified(mixtures: list[Mixture], clips: list[Floats], truth: list[int]) -> NDArray[np.bool_]:
    """For each clip, whether its own speaker's mixture gives it the highest likelihood."""
    frames, starts = np.concatenate(clips), np.cumsum([0, *map(len, clips[:-1])])
    scores = [np.add.reduceat(mixture.log_likelihood(frames), starts) for mixture in mixtures]
    return np.argmax(scores, axis=0) == truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--floor", type=float, default=FLOOR, help="a component's least share of a variance")
    parser.add_argument("--speakers", type=int, help="use only the first so many")
    parser.add_argument("--whole-band", action="store_true", help="predict beyond the telephone band too")
    arguments = parser.parse_args()
    features = partial(cepstra, whole_band=arguments.whole_band)

    enrol, test = (dataset.scan(arguments.corpus / "readers" / part) for part in ("enrol", "test"))
    labels = list(enrol)[: arguments.speakers]
    training = [np.concatenate([features(audio.read(p, PAPER.rate)) for p in enrol[name]]) for name in labels]
    truth = [number for number, name in enumerate(labels) for _ in test[name]]
    clips = [audio.read(path, PAPER.rate) for name in labels for path in test[name]]
    clean = [features(clip) for clip in clips]
    telephone = [features(channels.apply("telephone", clip, PAPER.rate)) for clip in clips]
    print(f"{len(labels)} speakers of {np.mean([len(x) for x in training]):.0f} frames; ", end="")
    print(f"{len(clips)} tests of {np.mean([len(x) for x in clean]):.0f} frames\n")

    print("| Covariance | Criterion | Clean % | Paper | Telephone % | Paper | Order | Paper | At the bound |")
    print("| --- " * 9 + "|")
    for covariance in ("full", "diagonal"):
        searches = [search_orders(x, covariance, floor=arguments.floor, tolerance=5e-7) for x in training]
        for criterion in ("gof", "mdl", "aic"):
            chosen = [search.best(criterion) for search in searches]
            ours = [100 * identified(chosen, tests, truth).mean() for tests in (clean, telephone)]
            ours.append(np.mean([mixture.order for mixture in chosen]))
            pairs = zip(ours, PUBLISHED[covariance, criterion], strict=True)
            bound = np.mean([m is search.mixtures[-1] for m, search in zip(chosen, searches, strict=True)])
            cells = " | ".join(f"{mine:.1f} | {theirs:.1f}" for mine, theirs in pairs)
            print(f"| {covariance} | {criterion.upper()} | {cells} | {bound:.0%} |", flush=True)
    model = train({name: enrol[name] for name in labels}, "telephone")
    heard = [audio.read(path, model.front_end.rate) for name in labels for path in test[name]]
    phoned = [channels.apply("telephone", clip, model.front_end.rate) for clip in heard]
    best = np.array([[model.identify(clip).raw_scores.argmax() for clip in part] for part in (heard, phoned)])
    print("| `telephone` recipe | | {:.1f} | | {:.1f} | | | | |".format(*100 * (best == truth).mean(axis=1)))
    print(f"\n{time.process_time():.0f} s of one core")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
