"""The `phrase` method: each recording is one take of a label's phrase."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from edgekit.errors import InputError
from edgekit.model import Model
from edgekit.reference.phrase import Phrase, Take, Takes, Warper
from edgekit.reference.recognizer import Recognizer
from edgekit.reference.scorer import SCORE_ONE, Frames
from edgekit.training.job import Job
from edgekit.training.projection import fit_front_end

MIN_TAKES = 3
_MIN_SECONDS = 0.08
_IMPOSTORS = NormalDist(-0.32, 0.2)  # the best score of a wrong word or a wrong speaker


@dataclass(frozen=True)
class Options:
    max_seconds: float


def train(job: Job) -> Recognizer:
    max_frames = 4 * math.ceil(job.recipe.options(Options).max_seconds * job.frames_per_second / 4)
    front_end = fit_front_end(job)
    threshold = round(SCORE_ONE * _IMPOSTORS.inv_cdf(1 - job.recipe.false_accept))
    phrase = Phrase(front_end.dims, max_frames, round(_MIN_SECONDS * job.frames_per_second), 0, threshold)
    takes = {label: _takes(phrase, label, frames) for label, frames in job.takes.items()}
    spreads = {label: _spread(label_takes) for label, label_takes in takes.items()}
    phrase = replace(phrase, typical=round(np.mean(list(spreads.values()))))
    templates = {label: _template(phrase, takes[label], spreads[label]) for label in takes}
    recognizer = Recognizer(front_end, job.gate, phrase, templates)
    heard = [
        take
        for label_takes in job.read(job.strangers, front_end).values()
        for take in label_takes
        if len(take)
    ]
    if not heard:
        return recognizer
    best = [recognizer.decide(take).raw_scores.max() for take in heard]
    threshold = max(threshold, int(np.quantile(best, 1 - job.recipe.false_accept, method="higher")) + 1)
    return replace(recognizer, scorer=replace(phrase, threshold=threshold))


def enrol(model: Model, label: str, takes: list[Frames], seed: int) -> Recognizer:
    assert isinstance(model.scorer, Phrase)
    trimmed = _takes(model.scorer, label, takes)
    template = _template(model.scorer, trimmed, _spread(trimmed))
    return replace(model, templates={**model.templates, label: template})


def _takes(phrase: Phrase, label: str, recordings: list[Frames]) -> tuple[Take, ...]:
    whole = replace(phrase, max_frames=1024)
    takes = [whole.trim(frames) for frames in recordings if len(frames)]
    if any(len(take) > phrase.max_frames for take in takes):
        raise InputError(
            f"a take of {label} is too long; give one phrase per file, or raise scorer.max_seconds"
        )
    # A copy of a take would make the others seem far away.
    distinct = tuple({take.tobytes(): take for take in takes if len(take) >= phrase.min_frames}.values())
    if len(distinct) < MIN_TAKES:
        raise InputError(
            f"{label} has {len(distinct)} different takes; record at least {MIN_TAKES}, one per file"
        )
    return distinct


def _spread(takes: tuple[Take, ...]) -> float:
    """The mean distance from a take to the nearest other."""
    warper = Warper(takes, takes[0].shape[1])
    return float(np.mean([np.partition(warper.warp(take), 1)[1] for take in takes]))


def _template(phrase: Phrase, takes: tuple[Take, ...], spread: float) -> Takes:
    """A few takes say little of their own spread, so the reach goes halfway to the typical one."""
    return Takes(takes, max(1, round(math.sqrt(spread * phrase.typical))))
