"""The `gmm` method: a Gaussian mixture per label, of the order that its speech calls for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from edgekit.dsp import fixed
from edgekit.dsp.gaussians import MIN_DEVIATION, Gaussians
from edgekit.errors import InputError
from edgekit.learn.mixture import Covariance, Mixture, fit_mixture
from edgekit.learn.order import Criterion, search_orders
from edgekit.learn.vectors import Floats
from edgekit.model import Model
from edgekit.recipe import Recipe
from edgekit.reference.mixtures import DEVIATION, FullGaussians, Mixtures, Template
from edgekit.reference.recognizer import Recognizer
from edgekit.reference.rejection import Rejection
from edgekit.reference.scorer import Frames
from edgekit.training import household
from edgekit.training.job import Job
from edgekit.training.projection import fit_front_end

_BLUR = 1.25  # the crowd's deviations over the members'
_STRANGERS = {"diagonal": -0.06, "full": -0.2}  # see household.with_threshold
_MOST_ORDER = 256
_MOST_FRAMES = 30_000  # of a label, spread over its recordings; more would only slow the search for an order


@dataclass(frozen=True)
class Options:
    """The recipe's `[scorer]` table; `recipes/gmm.toml` explains each."""

    covariance: Covariance
    order: Criterion | int
    min_order: int
    max_order: int
    starts: int
    floor: float

    def __post_init__(self) -> None:
        for key in ("order", "min_order", "max_order"):
            if isinstance(value := getattr(self, key), int) and not 1 <= value <= _MOST_ORDER:
                raise InputError(f"scorer.{key} is {value}; give 1 to {_MOST_ORDER}")


def train(job: Job) -> Recognizer:
    options = job.recipe.options(Options)
    front_end = fit_front_end(job)
    fitted = job.progress.map(
        "Training mixtures",
        lambda label: _mixture(label, job.takes[label], options, job.seed),
        list(job.takes),
    )
    templates = {}
    for label, (template, note) in zip(job.takes, fitted, strict=True):
        templates[label], job.notes[label] = template, note
    scorer = _scorer(templates, job.recipe, household.speech_test(job), job.seed)
    return household.sharpened(job, Recognizer(front_end, job.gate, scorer, templates))


def enrol(model: Model, label: str, takes: list[Frames], seed: int) -> Recognizer:
    template, note = _mixture(label, takes, Recipe.from_table(model.recipe).options(Options), seed)
    templates, notes = {**model.templates, label: template}, {**model.notes, label: note}
    return regroup(replace(model, templates=templates, notes=notes), seed)


def regroup(model: Model, seed: int) -> Model:
    recipe, old = Recipe.from_table(model.recipe), model.scorer
    assert isinstance(old, Mixtures)
    return replace(model, scorer=_scorer(model.templates, recipe, old.rejection, seed))


def quantise(mixture: Mixture) -> Template:
    """The device's form of a mixture in feature units."""
    if not mixture.is_full:
        return Gaussians.quantise(mixture.weights, mixture.means, mixture.covariances)
    widened = replace(
        mixture, covariances=mixture.covariances + MIN_DEVIATION**2 * np.eye(mixture.means.shape[1])
    )
    return FullGaussians.quantise(widened.log_peaks(), widened.means, widened.whiteners())


def imagine(template: Template, count: int, random: np.random.Generator) -> Floats:
    """Random vectors from the density that the device computes, with each component widened."""
    if isinstance(template, FullGaussians):
        units = DEVIATION * 2.0 ** np.array([[w.shift] for w in template.whiteners])
        colourers = np.linalg.inv([w.weights for w in template.whiteners] / units[:, None])
        means = -np.einsum("kij,kj->ki", colourers, [w.bias for w in template.whiteners] / units)
    else:
        # z = (8 x - mean) scale / 2^16, and z^2 / 2^shift is half a squared deviation in bits, Q8.
        unit = 2.0**13 * np.sqrt(2.0**template.shift * fixed.LOG_ONE / (2 * np.log(2)))
        means, deviations = template.means / 8, unit / template.scales
        colourers = deviations[:, None] * np.eye(means.shape[1])
    logs = template.peaks * np.log(2) / fixed.LOG_ONE + np.linalg.slogdet(colourers)[1]
    weights = np.exp(logs - logs.max())
    counts = random.multinomial(count, weights / weights.sum())
    parts = zip(means, colourers, counts, strict=True)
    return np.concatenate([m + _BLUR * random.standard_normal((n, len(m))) @ c.T for m, c, n in parts])


def _mixture(label: str, takes: list[Frames], options: Options, seed: int) -> tuple[Template, dict[str, Any]]:
    """A label's template, and its note: after a search, each criterion at orders 1, 2, ..."""
    features = Frames.join(takes).features
    features = features[:: 1 + len(features) // _MOST_FRAMES]
    least = 2 * (options.order if isinstance(options.order, int) else 1)
    if options.covariance == "full":
        least *= features.shape[1]
    if len(features) < least:
        raise InputError(f"{label} has {len(features)} frames and its mixture needs {least}; record more")
    if isinstance(options.order, int):
        return quantise(
            fit_mixture(features, options.order, options.covariance, seed, floor=options.floor)
        ), {}
    search = search_orders(
        features, options.covariance, seed, most=options.max_order, starts=options.starts, floor=options.floor
    )
    criteria = {name: [round(value, 4) for value in values] for name, values in search.criteria.items()}
    return quantise(search.best(options.order, options.min_order)), {"criteria": criteria}


def _scorer(templates: Mapping[str, Template], recipe: Recipe, rejection: Rejection, seed: int) -> Mixtures:
    covariance, sizes = recipe.options(Options).covariance, [len(t.peaks) for t in templates.values()]
    crowd = household.crowd(templates.values(), imagine, seed)
    universal = fit_mixture(crowd, 2 * max(sizes), covariance, seed, tolerance=2e-3)
    return Mixtures(
        quantise(universal),
        household.with_threshold(rejection, recipe.false_accept, sizes, _STRANGERS[covariance]),
    )
