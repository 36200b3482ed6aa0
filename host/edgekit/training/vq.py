"""The `vq` method: an LBG codebook per label, against a universal one."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from edgekit.dsp.search import MAX_WORDS, Codebook
from edgekit.errors import InputError
from edgekit.learn.codebook import Growth, lbg
from edgekit.learn.distance import SQUARED, Distance, Kind
from edgekit.learn.vectors import Floats
from edgekit.model import Model
from edgekit.recipe import Recipe
from edgekit.reference.codebooks import Codebooks
from edgekit.reference.metric import Metric
from edgekit.reference.recognizer import Recognizer
from edgekit.reference.rejection import Rejection
from edgekit.reference.scorer import Frames
from edgekit.training import household
from edgekit.training.job import Job
from edgekit.training.projection import SPREAD, dimensions, fit_front_end

_BLUR = 1.8  # the crowd's scatter over the gaps between words
_STRANGERS = 0.075  # see household.with_threshold


@dataclass(frozen=True)
class Options:
    """The recipe's `[scorer]` table; `recipes/vq.toml` explains each."""

    size: int
    growth: Growth
    held_out: float
    snap: bool
    distance: Kind
    limit: float | None = None
    weights: list[float] | None = None

    def __post_init__(self) -> None:
        if not 2 <= self.size <= MAX_WORDS // 2:
            raise InputError(f"scorer.size is {self.size}; give 2 to {MAX_WORDS // 2}")
        if not 0 <= self.held_out <= 0.5:
            raise InputError(f"scorer.held_out is {self.held_out}; give a share from 0 to 0.5")


def train(job: Job) -> Recognizer:
    options = job.recipe.options(Options)
    distance = Distance(
        options.distance, None if options.weights is None else np.array(options.weights), options.limit
    )
    emphasis = distance.scales_for(dimensions(job.recipe))
    emphasis /= emphasis.max()
    front_end = fit_front_end(job, emphasis)
    metric = Metric.quantise(distance, SPREAD * emphasis)
    books = job.progress.map(
        "Training codebooks",
        lambda takes: _codebook(takes, options, metric, job.seed),
        list(job.takes.values()),
    )
    templates = dict(zip(job.takes, books, strict=True))
    scorer = _scorer(templates, job.recipe, metric, household.speech_test(job), job.seed)
    return household.sharpened(job, Recognizer(front_end, job.gate, scorer, templates))


def enrol(model: Model, label: str, takes: list[Frames], seed: int) -> Recognizer:
    assert isinstance(model.scorer, Codebooks)
    template = _codebook(takes, Recipe.from_table(model.recipe).options(Options), model.scorer.metric, seed)
    return regroup(replace(model, templates={**model.templates, label: template}), seed)


def regroup(model: Model, seed: int) -> Model:
    recipe, old = Recipe.from_table(model.recipe), model.scorer
    assert isinstance(old, Codebooks)
    return replace(model, scorer=_scorer(model.templates, recipe, old.metric, old.rejection, seed))


def _codebook(takes: list[Frames], options: Options, metric: Metric | None, seed: int) -> Codebook:
    features = Frames.join(takes).features
    size = int(np.clip(len(features) // 4, 1, options.size))
    distance = metric.distance if metric else SQUARED
    book = lbg(features, size, seed, distance=distance, growth=options.growth, held_out=options.held_out)
    return Codebook.quantise((book.snapped(features) if options.snap else book).centres)


def _scorer(
    templates: Mapping[str, Codebook], recipe: Recipe, metric: Metric | None, rejection: Rejection, seed: int
) -> Codebooks:
    crowd = household.crowd(templates.values(), _imagine, seed)
    sizes, distance = [len(book.words) for book in templates.values()], metric.distance if metric else SQUARED
    universal = lbg(crowd, 2 * max(sizes), seed, distance=distance, tolerance=1e-3)
    rejection = household.with_threshold(rejection, recipe.false_accept, sizes, _STRANGERS)
    return Codebooks(Codebook.quantise(universal.centres), metric, rejection)


def _imagine(book: Codebook, count: int, random: np.random.Generator) -> Floats:
    """Random vectors around the words, scattered as far as the words are from their neighbours."""
    words = book.words.astype(np.float64)
    gaps = np.array([np.sort(SQUARED.of(words - word))[:4].mean() for word in words])
    shape = words.std(axis=0) / max(np.linalg.norm(words.std(axis=0)), 1)
    picks = random.integers(len(words), size=count)
    return words[picks] + _BLUR * np.sqrt(gaps[picks, None]) * shape * random.standard_normal(
        (count, len(shape))
    )
