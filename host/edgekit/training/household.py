"""Keeping strangers out with no recordings of any: what the `vq` and `gmm` methods share.

The universal model is fitted to a crowd imagined from the members' own templates, so it shares their room,
microphone and language, and can be made again when someone joins. Both methods score on one scale: the log of
how much less a label leaves unexplained than that crowd does.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from statistics import NormalDist
from typing import TypeVar

import numpy as np

from edgekit.learn.vectors import Floats
from edgekit.reference.codebooks import Codebooks
from edgekit.reference.mixtures import Mixtures
from edgekit.reference.recognizer import Recognizer
from edgekit.reference.rejection import Rejection
from edgekit.reference.scorer import SCORE_ONE, Frames
from edgekit.training.job import Job
from edgekit.training.strangers import threshold_shift

T = TypeVar("T")

_CROWD = 8000  # vectors

# A fit to strangers' best scores on LibriSpeech, clean and in one simulated room.
_DEVIATION = 0.05
_PER_DOUBLING_OF_LABELS = 0.02
_PER_DOUBLING_OF_SIZE = -0.025
_PER_HALVING_OF_DIMS = 0.02
_CAUTION = 1.2

_MIN_SECONDS = 0.15
_MIN_SWING_DB = 2.5  # the deviation of the level: speech has 5 to 9 dB, and steady noise 1 or 2
_MIN_VARIETY = 0.5  # of the members' own variance of the spectrum; rain, waves and engines have 0.1 to 0.4


def crowd(
    templates: Iterable[T], imagine: Callable[[T, int, np.random.Generator], Floats], seed: int
) -> Floats:
    """An equal share of vectors from `imagine(template, count, random)` for each template."""
    voices, random = list(templates), np.random.default_rng(seed)
    return np.concatenate([imagine(voice, max(_CROWD // len(voices), 8), random) for voice in voices])


def speech_test(job: Job) -> Rejection:
    """The part of rejection that enrolment leaves alone; `with_threshold` completes it."""
    labels = [Frames.join(takes).features for takes in job.takes.values()]
    return Rejection(
        threshold=0,
        caution=0,
        min_frames=round(_MIN_SECONDS * job.frames_per_second),
        min_swing=round((256 * _MIN_SWING_DB / (10 * math.log10(2))) ** 2),
        min_variety=round(_MIN_VARIETY * float(np.median([x.var(axis=0).sum() for x in labels]))),
        dims=labels[0].shape[1],
        adjustment=0,
    )


def with_threshold(
    rejection: Rejection, false_accept: float, sizes: Sequence[int], middle: float
) -> Rejection:
    """`rejection` with the threshold that admits about the share `false_accept` of strangers.

    `sizes` counts each label's words or components. `middle` centres the normal curve that fits the upper
    tail of strangers' scores against one label of size 1, at 24 dimensions.
    """
    coarseness = max(24 / rejection.dims, 1)
    threshold = (
        middle
        - _DEVIATION * NormalDist().inv_cdf(false_accept)
        + _PER_DOUBLING_OF_LABELS * math.log2(len(sizes))
        + _PER_DOUBLING_OF_SIZE * math.log2(min(sizes))
        + _PER_HALVING_OF_DIMS * math.log2(coarseness)
    )
    return replace(
        rejection,
        threshold=round(SCORE_ONE * threshold) + rejection.adjustment,
        caution=round(SCORE_ONE * _CAUTION * coarseness),
    )


def sharpened(job: Job, recognizer: Recognizer) -> Recognizer:
    """`recognizer` with its threshold set on the user's recordings of strangers, if there are any."""
    scorer, shift = recognizer.scorer, threshold_shift(job, recognizer)
    assert isinstance(scorer, Codebooks | Mixtures)
    moved = replace(scorer.rejection, threshold=scorer.rejection.threshold + shift, adjustment=shift)
    return replace(recognizer, scorer=replace(scorer, rejection=moved))
