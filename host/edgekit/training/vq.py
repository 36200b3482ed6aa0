"""The `vq` method: an LBG codebook per label, against a universal one."""

from dataclasses import dataclass, replace

import numpy as np

from edgekit.dsp.search import Codebook
from edgekit.learn.codebook import lbg
from edgekit.model import Model
from edgekit.recipe import Recipe
from edgekit.reference.codebooks import Codebooks
from edgekit.reference.recognizer import Recognizer
from edgekit.reference.scorer import Frames
from edgekit.training.job import Job
from edgekit.training.projection import fit_front_end


@dataclass(frozen=True)
class Options:
    size: int
    universal_size: int


def train(job: Job) -> Recognizer:
    options = job.recipe.options(Options)
    front_end = fit_front_end(job)
    frames = [Frames.join(takes) for takes in job.takes.values()]
    books = job.progress.map("Training codebooks", lambda f: _codebook(f, options.size, job.seed), frames)
    everyone = Frames.join(frames)
    universal = _codebook(everyone[:: 1 + len(everyone) // 20000], options.universal_size, job.seed)
    scorer = Codebooks(universal, 0, round(0.15 * job.frames_per_second))
    return Recognizer(front_end, job.gate, scorer, dict(zip(job.takes, books, strict=True)))


def enrol(model: Model, label: str, takes: list[Frames], seed: int) -> Recognizer:
    size = Recipe.from_table(model.recipe).options(Options).size
    return replace(model, templates={**model.templates, label: _codebook(Frames.join(takes), size, seed)})


def _codebook(frames: Frames, size: int, seed: int) -> Codebook:
    return Codebook.quantise(
        lbg(frames.features.astype(np.float32), min(size, len(frames)), seed=seed).centres
    )
