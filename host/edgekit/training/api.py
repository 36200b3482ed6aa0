"""Training a model, and changing who is in it."""

import importlib
from collections.abc import Iterable
from dataclasses import asdict, replace
from os import PathLike
from pathlib import Path
from types import ModuleType
from typing import Any

from edgekit import audio, dataset
from edgekit.errors import InputError
from edgekit.model import Model, check_label_count, clean_label
from edgekit.progress import QUIET, Progress
from edgekit.recipe import Recipe
from edgekit.reference.recognizer import Recognizer
from edgekit.training.advice import advise
from edgekit.training.job import Job

Source = str | PathLike[str]

MAX_HOURS = 100


def train(
    data: Source | dataset.Dataset | None,
    recipe: Source | Recipe = "voice",
    *,
    seed: int = 0,
    false_accept: float | None = None,
    strangers: Source | dataset.Dataset | None = None,
    background: Source | dataset.Dataset | None = None,
    progress: Progress = QUIET,
) -> Model:
    """Train on a folder with a subfolder per label, or on label → files; None makes a model with nobody in it.

    `false_accept` is the share of strangers that the threshold aims to admit, and `strangers` holds
    recordings of some. `background` trains a background model in place of the bundled one.
    The same inputs and seed give the same model.
    """
    labels = _dataset(data)
    check_label_count(len(labels))
    paths = [path for paths in labels.values() for path in paths]
    rates = _check_headers(paths)
    if not isinstance(recipe, Recipe):
        recipe = _recipe_for(recipe, paths, rates, progress)
    if false_accept is not None:
        recipe = replace(recipe, false_accept=false_accept)
    if background is not None and recipe.method != "voice":
        raise InputError(f"the {recipe.name} recipe has no background model; leave --background out")
    job = Job(recipe, labels, seed, _dataset(strangers), _dataset(background), progress)
    if both := job.strangers.keys() & labels.keys():
        raise InputError(f"{min(both)} is both a label and a stranger; remove or rename one of them")
    return _finish(job, _method(recipe).train(job), {})


def enroll(
    model: Model, label: str, files: Iterable[Source], *, seed: int = 0, progress: Progress = QUIET
) -> Model:
    """`model` with one label added or replaced, from files or folders. The other templates stay as they are."""
    label, paths = clean_label(label), dataset.recordings(files)
    _check_headers(paths)
    job = Job(Recipe.from_table(model.recipe), {label: paths}, seed, progress=progress)
    takes = job.read_labels(model.front_end)[label]
    for recording in job.recordings.values():
        model.check_band(recording)
    return _finish(job, _method(job.recipe).enrol(model, label, takes, seed), model.notes)


def forget(model: Model, label: str, *, seed: int = 0) -> Model:
    """`model` without one label, and with its threshold right for the rest, whose templates stay as they are."""
    fewer = model.without_label(label)
    regroup = getattr(_method(Recipe.from_table(model.recipe)), "regroup", None)
    return regroup(fewer, seed) if regroup and fewer.labels else fewer


def _method(recipe: Recipe) -> ModuleType:
    return importlib.import_module(f"edgekit.training.{recipe.method}")


def _dataset(source: Source | dataset.Dataset | None) -> dataset.Dataset:
    if isinstance(source, dict):
        return {clean_label(label): dataset.recordings(paths) for label, paths in source.items()}
    return {} if source is None else dataset.scan(source)


def _check_headers(paths: list[Path]) -> list[int]:
    """Name every unreadable file at once, before the long work. Returns each file's rate."""
    headers, faults = [], []
    for path in paths:
        try:
            headers.append(audio.header(path))
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    if (hours := sum(header.seconds for header in headers) / 3600) > MAX_HOURS:
        raise InputError(f"{hours:.0f} hours of audio are too many; training takes up to {MAX_HOURS}")
    return [header.rate for header in headers]


def _recipe_for(source: Source, paths: list[Path], rates: list[int], progress: Progress) -> Recipe:
    """The recipe, with the telephone front end if the recordings lack the band that it listens to."""
    recipe = Recipe.load(source)
    settings = recipe.front_end
    if not paths or settings.high_hz <= 4000:
        return recipe
    if min(rates) < 2 * settings.high_hz:
        reason = f"{paths[rates.index(min(rates))]} is sampled at {min(rates)} Hz"
    elif recipe.hears_speech and _mostly_narrowband(paths, settings.rate):
        reason = "The recordings hold nothing above 4 kHz"
    else:
        return recipe
    try:
        recipe = Recipe.load(source, narrowband=True)
    except InputError as error:
        raise InputError(f"{reason}, which is too narrow for the recipe's front end") from error
    progress.note(f"{reason}, so the model gets the telephone front end.")
    return recipe


def _mostly_narrowband(paths: list[Path], rate: int) -> bool:
    """Judges by the start of up to five files."""
    sample = [audio.Recording(path, rate) for path in paths[:: -(-len(paths) // 5)]]
    for recording in sample:
        next(iter(recording), None)
    return 2 * sum(recording.narrowband for recording in sample) > len(sample)


def _finish(job: Job, trained: Recognizer, earlier_notes: Any) -> Model:
    method_notes = trained.notes if isinstance(trained, Model) else job.notes
    notes = {
        label: {
            "seconds": round(job.seconds(takes), 2),
            "recordings": [job.recordings[path].fingerprint for path in job.data[label]],
            **method_notes.get(label, {}),
        }
        for label, takes in job.takes.items()
    }
    model = Model(
        trained.front_end,
        trained.gate,
        trained.scorer,
        trained.templates,
        asdict(job.recipe),
        earlier_notes | notes,
    )
    for text in advise(job, model):
        job.progress.note(text)
    return model
