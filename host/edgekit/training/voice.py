"""The `voice` method: each label is summed up against a background model, just as a device would do it."""

from dataclasses import replace

import numpy as np

from edgekit.errors import InputError
from edgekit.model import Model
from edgekit.reference.recognizer import Recognizer
from edgekit.reference.scorer import Frames
from edgekit.reference.voice import Template, Voice
from edgekit.training import background
from edgekit.training.background_thresholds import thresholds
from edgekit.training.job import Job
from edgekit.training.strangers import threshold_shift

_JUDGED_SECONDS = 0.15


def train(job: Job) -> Recognizer:
    recipe = job.recipe
    if job.background:
        base = background.fit(recipe, job.background, seed=job.seed, progress=job.progress)
    else:
        base = background.bundled(recipe)
    min_frames = max(round(_JUDGED_SECONDS * job.frames_per_second), 1)
    voice = replace(
        base.voice,
        thresholds=thresholds(base.threshold_weights, recipe.false_accept),
        min_frames=min_frames,
        enrol_frames=max(round(recipe.min_seconds * job.frames_per_second), min_frames),
    )
    templates = {
        label: _template(voice, label, takes, job.frames_per_second)
        for label, takes in job.read_labels(base.front_end).items()
    }
    shift = threshold_shift(job, Recognizer(base.front_end, job.gate, voice, templates))
    voice = replace(voice, thresholds=voice.thresholds + shift)
    return Recognizer(base.front_end, job.gate, voice, templates)


def enrol(model: Model, label: str, takes: list[Frames], seed: int) -> Recognizer:
    assert isinstance(model.scorer, Voice)
    template = _template(model.scorer, label, takes, model.frames_per_second)
    return replace(model, templates={**model.templates, label: template})


def _template(voice: Voice, label: str, takes: list[Frames], frames_per_second: float) -> Template:
    frames = Frames.join(takes)
    template = voice.make_template(frames)
    if template is None:
        found, least = np.array([voice.gather(frames).frames, voice.enrol_frames]) / frames_per_second
        fault = f"only {found:.1f} s of {label} sounds" if found < least else f"most of {label} hardly sounds"
        raise InputError(
            f"too little speech: {fault} like speech; "
            f"record at least {least:.1f} s of it, or try --recipe sound for other sounds"
        )
    return template
