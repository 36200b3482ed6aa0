"""The voice method's background model: what is learned once, from many speakers who will never be enrolled.

Rebuild the bundled ones from a folder of speakers and a folder of other sounds with

    python -m edgekit.training.background SPEECH SOUNDS host/edgekit/backgrounds
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgekit import archive, channels, dataset
from edgekit.audio import Recording
from edgekit.channels import Samples
from edgekit.dsp.frontend import LOG_MEL_UNIT, FrontEnd, Settings, dct
from edgekit.dsp.search import Codebook
from edgekit.errors import InputError
from edgekit.files import write_file
from edgekit.learn.codebook import lbg
from edgekit.progress import QUIET, Progress
from edgekit.recipe import Recipe
from edgekit.reference.analysis import analyse
from edgekit.reference.gate import Gate
from edgekit.reference.scorer import Frames
from edgekit.reference.voice import HOUSEHOLDS, NUISANCES, ONE, Voice, direction, pack
from edgekit.reference.voice_frames import (
    CELLS,
    DIMS,
    MEAN_STEP,
    Context,
    Statistics,
    Trend,
    VoiceObserver,
    level,
    locate,
    widen,
)
from edgekit.training.background_detector import fit_detector
from edgekit.training.background_sounds import KINDS, synthesise
from edgekit.training.background_thresholds import fit_scale, fit_thresholds

BUNDLED = ("voice", "telephone")

_MIN_SPEAKERS, _MAX_SPEAKERS = 5, 500
_MIN_SECONDS, _MAX_SECONDS = 1, 30  # of each speaker
_MIN_FRAMES = 2000  # of all of them
_SPREAD = 112  # of each feature within a cell, so that residuals in steps of 32 stop at two deviations
_SAMPLE = 100_000  # frames that the cells are fitted to
_ROOMS, _ROOM_SPEAKERS = 32, 64

Floats = NDArray[np.floating[Any]]
Generator = np.random.Generator
Channel = Callable[[Samples, Generator], Samples]


@dataclass(frozen=True)
class Options:
    search: int


@dataclass(frozen=True, eq=False)
class Background:
    front_end: FrontEnd
    voice: Voice  # with no thresholds yet
    threshold_weights: list[float]


def bundled(recipe: Recipe) -> Background:
    """The background model that was made for this recipe's front end."""
    for name in BUNDLED:
        with as_file(files("edgekit") / "backgrounds" / f"{name}.npz") as path:
            (front_end, voice), notes = archive.read("background", path)
        if notes["settings"] == _settings(recipe):
            return Background(front_end, voice, notes["threshold_weights"])
    raise InputError(
        f"no bundled background model has the settings of the {recipe.name} recipe; "
        "give --background a folder of other speakers, 100 or more if you can"
    )


def rebuild(speech: Path, sounds: Path, folder: Path) -> None:
    """Write the bundled background models."""
    for name in BUNDLED:
        recipe = Recipe.load(name)
        made = fit(recipe, dataset.scan(speech), dataset.recordings([sounds]))
        notes = {"settings": _settings(recipe), "threshold_weights": made.threshold_weights}
        write_file(folder / f"{name}.npz", archive.pack("background", (made.front_end, made.voice), notes))


def fit(
    recipe: Recipe,
    speech: dataset.Dataset,
    sounds: Sequence[Path] = (),
    seed: int = 0,
    progress: Progress = QUIET,
) -> Background:
    """Learn a background model from speaker → recordings, and recordings without speech if there are any."""
    settings, search = recipe.front_end, recipe.options(Options).search
    if not (0 < search <= settings.cepstra <= min(DIMS, settings.filters - 1) and settings.first == 1):
        raise InputError(
            f"the voice method needs first = 1, and 1 <= scorer.search <= cepstra <= {DIMS} with more filters than that"
        )
    studio = _Studio(recipe, progress, np.random.default_rng(seed))
    speakers = studio.read_speakers(speech)
    noises = [Recording(path, settings.rate).samples() for path in sounds]
    noises += [synthesise(kind, 4, settings.rate, studio.rng) for kind in [*KINDS, "music"] * 50]

    quiet, noisy = _channels(settings.rate, noises)
    views = [studio.record("Simulating rooms and noise", speakers, channel) for channel in quiet + noisy]
    front_end, cells, means = _fit_cells(settings, search, views[: len(quiet)], seed)
    views = [_project(front_end, view) for view in views]
    others = [
        _project(front_end, studio.record("Hearing other sounds", noises, c)) for c in quiet + noisy[:1]
    ]

    def cues(takes: list[list[Frames]]) -> NDArray[np.int16]:
        return np.concatenate(
            [locate(cells, means, t, Context())[2][::3] for v in takes for t in v if len(t)]
        )

    observer = VoiceObserver(cells, means, *fit_detector(cues(views), cues(others), studio.rng))
    voice = Voice(observer, _fit_nuisances(observer, views), ONE, 0, 1, np.zeros(HOUSEHOLDS, np.int32), 1, 1)
    gatherings = [
        [observer.observe(take) for take in _project(front_end, studio.gather(speakers))]
        for _ in range(_ROOMS)
    ]
    voice = fit_scale(voice, gatherings)
    return Background(front_end, voice, fit_thresholds(voice, gatherings, studio.rng))


class _Studio:
    """Records samples through channels, as gated frames of log mel power."""

    def __init__(self, recipe: Recipe, progress: Progress, rng: Generator) -> None:
        self.settings, self.progress, self.rng = recipe.front_end, progress, rng
        self.plain = FrontEnd.design(self.settings)
        self.gate = Gate.design(recipe.gate, self.settings.rate / self.settings.hop)

    def read_speakers(self, speech: dataset.Dataset) -> list[Samples]:
        rate, longest = self.settings.rate, _MAX_SECONDS * self.settings.rate

        def read(paths: list[Path]) -> Samples:
            samples = np.zeros(0, np.int16)
            for block in (block for path in paths for block in Recording(path, rate, self.settings.high_hz)):
                samples = np.concatenate([samples, block[: longest - len(samples)]])
                if len(samples) == longest:
                    break
            return samples

        found = self.progress.map("Reading the background", read, list(speech.values())[:_MAX_SPEAKERS])
        frames = [int(analyse(self.plain, self.gate, samples).passed.sum()) for samples in found]
        speakers = [
            s
            for s, count in zip(found, frames, strict=True)
            if count * self.settings.hop >= _MIN_SECONDS * rate
        ]
        if len(speakers) < _MIN_SPEAKERS or sum(frames) < _MIN_FRAMES:
            raise InputError(
                f"the background has {len(speakers)} speakers and {sum(frames) * self.settings.hop / rate:.0f} s of "
                f"speech; give at least {_MIN_SPEAKERS} speakers and {_MIN_FRAMES * self.settings.hop / rate:.0f} s"
            )
        return speakers

    def record(self, title: str, sources: Sequence[Samples], channel: Channel) -> list[Frames]:
        def frames(source: tuple[Samples, Generator]) -> Frames:
            return analyse(self.plain, self.gate, channel(*source), self.plain.log_mel).frames

        return self.progress.map(title, frames, list(zip(sources, self.rng.spawn(len(sources)), strict=True)))

    def gather(self, speakers: Sequence[Samples]) -> list[Frames]:
        """Some of the speakers in one room, which may be noisy."""
        room = channels.Room.draw(self.settings.rate, self.rng)
        room = replace(room, snr_db=self.rng.uniform(15, 45))
        present = self.rng.permutation(len(speakers))[:_ROOM_SPEAKERS]
        return self.record("Measuring strangers", [speakers[i] for i in present], room.record)


def _channels(rate: int, noises: Sequence[Samples]) -> tuple[list[Channel], list[Channel]]:
    """The channels that the cells are fitted to, and the noisy ones. Each call draws a new room or noise."""

    def clean(x: Samples, rng: Generator) -> Samples:
        return x

    def microphone(x: Samples, rng: Generator) -> Samples:
        return channels.colour(x, rate, rng)

    def room(x: Samples, rng: Generator) -> Samples:
        return channels.Room.draw(rate, rng, max_rt60=0.6).record(x, rng)

    def steady(x: Samples, rng: Generator) -> Samples:
        return channels.add_noise(
            x, channels.coloured_noise(len(x), rate, rng.uniform(0, 2), rng), rng.uniform(10, 22)
        )

    def hiss(x: Samples, rng: Generator) -> Samples:
        if rate < 16000:
            return channels.telephone(x, rate, rng, rng.uniform(12, 28))
        return channels.add_noise(x, channels.white_noise(len(x), rng), rng.uniform(10, 22))

    def busy(x: Samples, rng: Generator) -> Samples:
        return channels.add_noise(x, noises[rng.integers(len(noises))], rng.uniform(8, 20))

    return [clean, microphone, room, room], [steady, hiss, busy]


def _fit_cells(
    settings: Settings, search: int, views: list[list[Frames]], seed: int
) -> tuple[FrontEnd, Codebook, NDArray[np.int8]]:
    """The projection, the cells and their means.

    The first features are low cepstra of equal variance, so that cells follow sounds more than voices. The rest
    are uncorrelated with them within cells, and are the directions in which speakers differ most.
    """
    basis = dct(replace(settings, cepstra=min(settings.filters - 1, 64)))
    log_mel = LOG_MEL_UNIT * np.concatenate([take.features[::7] for view in views for take in view])
    centre = log_mel.mean(axis=0)
    basis *= (160 / np.maximum((log_mel @ basis.T).std(axis=0), 0.05))[:, None]
    wide = FrontEnd.design(settings, basis, -basis @ centre)
    takes = [_levelled(take) for view in views for take in _project(wide, view)]
    x = np.concatenate(takes)
    sample = x[:: 1 + len(x) // _SAMPLE].astype(np.float32)
    book = lbg(sample[:, :search], CELLS, seed=seed)
    index = book.nearest(sample[:, :search])[0]
    means = _sums(index, sample) / np.maximum(np.bincount(index, minlength=CELLS), 1)[:, None]

    within = np.cov((sample - means[index]).T).reshape(len(basis), -1) + np.eye(len(basis))
    whiten = np.linalg.inv(np.linalg.cholesky(within))[search:]
    between = np.zeros_like(within)
    for take in takes[: len(views[0])]:  # what the two halves of a recording have in common is its speaker
        halves = []
        for half in np.array_split(take.astype(np.float32), 2):
            index = book.nearest(half[:, :search])[0]
            halves.append(
                _sums(index, half - means[index]) / np.sqrt(np.bincount(index, minlength=CELLS) + 4)[:, None]
            )
        between += halves[0].T @ halves[1] + halves[1].T @ halves[0]
    axes = np.linalg.eigh(whiten @ between @ whiten.T)[1][:, ::-1][:, : settings.cepstra - search]
    gain = _SPREAD / np.sqrt(np.diag(within)[:search].mean())
    transform = np.vstack([gain * np.eye(search, len(basis)), _SPREAD * axes.T @ whiten])
    return (
        FrontEnd.design(settings, transform @ basis, -transform @ basis @ centre),
        Codebook.quantise(gain * book.centres),
        widen(np.clip(np.rint(means @ transform.T / MEAN_STEP), -127, 127).astype(np.int8)),
    )


def _fit_nuisances(observer: VoiceObserver, views: list[list[Frames]]) -> NDArray[np.uint8]:
    """The principal axes of how one recording's direction changes with the channel, rounded to 4 bits."""
    directions = np.array(
        [[direction(Statistics().add(observer.observe(take))) for take in view] for view in views]
    )
    changes = (directions - directions.mean(axis=0)).reshape(-1, CELLS * DIMS).astype(np.float32)
    axes = np.linalg.eigh(changes.T @ changes)[1][:, ::-1].T[:NUISANCES]
    rounded = np.zeros((NUISANCES, CELLS * DIMS))
    for i, axis in enumerate(axes):
        if i:  # square to the axes as they were rounded
            axis = axis - np.linalg.lstsq(rounded[:i].T, axis, rcond=None)[0] @ rounded[:i]
        choices = [np.clip(np.rint(axis * top / np.abs(axis).max()), -8, 7) for top in range(7, 40)]
        rounded[i] = max(choices, key=lambda choice: choice @ axis / np.linalg.norm(choice))
    return pack(rounded.astype(np.int64))


def _levelled(take: Frames) -> NDArray[Any]:
    return level(take.features, Trend.start(take.features.shape[1]).follow(take.features))


def _sums(index: NDArray[np.intp], x: Floats) -> Floats:
    return (np.arange(CELLS)[:, None] == index).astype(np.float32) @ x


def _project(front_end: FrontEnd, takes: list[Frames]) -> list[Frames]:
    return [Frames(front_end.project(take.features), take.levels) for take in takes]


def _settings(recipe: Recipe) -> dict[str, Any]:
    return asdict(recipe.front_end) | asdict(recipe.options(Options))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    rebuild(*map(Path, sys.argv[1:]))
