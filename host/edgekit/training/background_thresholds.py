"""What strangers score: the scale of the scores, and the threshold for any household and rate."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgekit.reference.scorer import SCORE_ONE
from edgekit.reference.voice import HOUSEHOLDS, ONE, Voice, Voices, compare
from edgekit.reference.voice_frames import Records, Statistics

Gathering = list[Records]
"""One recording of each of some speakers, all made in one room."""

_HEARD = (32, 64, 128, 256, 512)  # frames
_ENROLLED = (128, 384, 2048)
_TAIL = 0.005  # the scale is fitted where thresholds lie
_SIZES = (1, 2, 3, 5, 8, 12, 20, 32, 50)
_RATES = (0.3, 0.1, 0.05, 0.02, 0.01, 0.005)
_HOUSEHOLDS_PER_ROOM = 40

# Margins on the fitted thresholds, in standard deviations.
_LONE = 0.6  # beside a lone label, nobody shows what a language or a real room adds to every score
_CROWDED = 0.08  # per doubling of a large household; a small background holds too few voices that sound alike


def fit_scale(voice: Voice, gatherings: Sequence[Gathering]) -> Voice:
    """`voice` with the variance of strangers' cosines fitted to the lengths of enrolment and utterance."""
    from scipy.optimize import nnls

    utterances = [[voice.hear(_cut(room, length)) for room in gatherings] for length in _HEARD]
    rosters = [[Voices.read(_templates(voice, room, length)) for room in gatherings] for length in _ENROLLED]
    lengths, variances = [], []
    for heard in utterances:
        for labels in rosters:
            strangers = []
            for cosines in map(compare, heard, labels):
                pairs = cosines[~np.eye(len(cosines), dtype=bool)]
                strangers.append(pairs - pairs.mean())
            tail = np.quantile(np.concatenate(strangers), 1 - _TAIL)
            variances.append(max(tail / -NormalDist().inv_cdf(_TAIL), 64) ** 2)
            lengths.append([np.median(np.concatenate([v.frames for v in side])) for side in (heard, labels)])

    def fit(half: int) -> tuple[float, NDArray[np.float64]]:
        reliability = np.prod(np.divide(lengths, np.add(lengths, half)), axis=1)
        terms = np.c_[np.ones(len(lengths)), reliability] / np.c_[variances]
        parts, error = nnls(terms, np.ones(len(lengths)))
        return error, parts

    half = min(range(25, 1001, 25), key=lambda half: fit(half)[0])
    chance, kinship = np.clip(np.rint(fit(half)[1]), 1 << 12, ONE * ONE).astype(int).tolist()
    return replace(voice, chance=chance, kinship=kinship, half_frames=half)


def fit_thresholds(voice: Voice, gatherings: Sequence[Gathering], rng: np.random.Generator) -> list[float]:
    """The weights that `thresholds` takes, from households in each room, everyone else being a stranger."""
    sizes = [size for size in _SIZES if size < len(gatherings[0])]
    best: dict[int, list[NDArray[np.int32]]] = {size: [] for size in sizes}
    for room in gatherings:
        templates = _templates(voice, room, _ENROLLED[-1])
        heard = voice.hear([statistics for length in _HEARD[1::3] for statistics in _cut(room, length)])
        for size in sizes * _HOUSEHOLDS_PER_ROOM:
            members = rng.choice(len(room), size, replace=False)
            scores = voice.scores(heard, Voices.read([templates[i] for i in members]))
            best[size].append(scores.max(axis=1)[~np.isin(np.arange(len(scores)) % len(room), members)])
    needed = [np.quantile(np.concatenate(best[size]), 1 - np.array(_RATES)) / SCORE_ONE for size in sizes]
    terms = [_terms(size, rate) for size in sizes for rate in _RATES]
    prior = 0.05 * np.eye(len(terms[0]))  # towards Gaussian scores, for a background of a few speakers
    targets = np.concatenate([*needed, prior[0]])
    return np.linalg.lstsq(np.vstack([terms, prior]), targets, rcond=None)[0].tolist()


def thresholds(weights: ArrayLike, false_accept: float) -> NDArray[np.int32]:
    """The thresholds in Q12 for households of 1, 2, 4 … 4096."""
    sizes = 2 ** np.arange(HOUSEHOLDS)
    fitted = np.dot([_terms(size, false_accept) for size in sizes.tolist()], weights)
    return np.rint(
        SCORE_ONE * (fitted + _LONE / sizes**2 + _CROWDED * np.log2(np.maximum(sizes / 12, 1)))
    ).astype(np.int32)


def _terms(size: int, rate: float) -> list[float]:
    """The threshold for independent Gaussian scores, and terms for the room that few labels cannot reveal."""
    gaussian = -NormalDist().inv_cdf(max(-np.expm1(np.log1p(-rate) / size), 1e-300))
    return [gaussian, 1, size == 1, 1 / size, gaussian / size]


def _cut(room: Gathering, length: int) -> list[Statistics]:
    return [Statistics().add(records[:length]) for records in room]


def _templates(voice: Voice, room: Gathering, length: int) -> list[NDArray[np.uint8]]:
    return [voice.template(statistics) for statistics in _cut(room, length)]
