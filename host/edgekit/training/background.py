"""The voice method's background model: what is learned once, from many speakers who will never be enrolled.

Rebuild the bundled ones from a folder of speakers and a folder of other sounds with

    python -m edgekit.training.background SPEECH SOUNDS host/edgekit/backgrounds
"""

import sys
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from importlib.resources import as_file, files
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import soxr
from numpy.typing import NDArray

from edgekit import archive, channels, dataset
from edgekit.audio import Recording
from edgekit.channels import Samples
from edgekit.dsp.frontend import FrontEnd
from edgekit.errors import InputError
from edgekit.files import write_file
from edgekit.progress import QUIET, Progress
from edgekit.recipe import Recipe
from edgekit.reference.analysis import analyse
from edgekit.reference.gate import Gate
from edgekit.reference.scorer import Frames
from edgekit.reference.voice import Voice
from edgekit.reference.voice_frames import DIMS, Context, VoiceCells, VoiceObserver
from edgekit.training.background_cells import Views, fit_cells, fit_nuisances, project
from edgekit.training.background_detector import fit_detector
from edgekit.training.background_sounds import KINDS, synthesise
from edgekit.training.background_thresholds import fit_scale, fit_thresholds

BUNDLED = ("voice", "telephone")

_MIN_SPEAKERS, _MAX_SPEAKERS = 5, 500
_MIN_SECONDS, _MAX_SECONDS = 1, 30  # of each speaker
_MIN_FRAMES = 2000  # of all of them
_ROOMS, _ROOM_SPEAKERS = 40, 64
_SYNTHETIC = [*KINDS, "hiss", "music"] * 100  # clips of 2 s

Generator = np.random.Generator
Channel = Callable[[Samples, Generator], Samples]


@dataclass(frozen=True)
class Options:
    """The recipe's `[scorer]` table; `recipes/voice.toml` explains each."""

    search: int
    levelling: float
    centring: float

    def __post_init__(self) -> None:
        if not (0 <= self.levelling <= 1 and 0 <= self.centring <= 1):
            raise InputError("scorer.levelling and scorer.centring are shares from 0 to 1")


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
    settings, options = recipe.front_end, recipe.options(Options)
    most = min(DIMS, settings.filters - 1)
    if settings.first != 1 or not 0 < options.search <= settings.cepstra <= most:
        raise InputError(f"the voice method needs first = 1, and 1 <= scorer.search <= cepstra <= {most}")
    levelling, centring = round(256 * options.levelling), round(256 * options.centring)
    studio = _Studio(recipe, progress, np.random.default_rng(seed))
    speakers = studio.read_speakers(speech)
    noises = [Recording(path, settings.rate).samples() for path in sounds]
    noises += [synthesise(kind, 2, settings.rate, studio.rng) for kind in _SYNTHETIC]

    quiet, harsh = _channels(settings.rate, noises)
    views = [studio.record("Simulating rooms and noise", speakers, channel) for channel in quiet + harsh]
    front_end, cells = fit_cells(settings, options.search, levelling, views[: len(quiet)], seed)
    views = [project(front_end, view) for view in views]

    others = [project(front_end, studio.record("Hearing other sounds", noises, c)) for c in quiet + harsh[:1]]
    varied = partial(_vary_voice, quiet + harsh)
    voices = [project(front_end, studio.record("Varying the voices", speakers, varied)) for _ in range(3)]
    layers = fit_detector(_cues(cells, views + voices), _cues(cells, others), studio.rng)
    observer = VoiceObserver(cells, *layers)

    voice = Voice(observer, fit_nuisances(observer, centring, views), centring)
    gatherings = [
        [observer.note(take) for take in project(front_end, studio.gather(speakers, dry=room % 4 == 0))]
        for room in range(_ROOMS)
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
        speakers = list(compress(found, np.multiply(frames, self.settings.hop) >= _MIN_SECONDS * rate))
        if len(speakers) < _MIN_SPEAKERS or sum(frames) < _MIN_FRAMES:
            seconds, least = np.array([sum(frames), _MIN_FRAMES]) * self.settings.hop / rate
            raise InputError(
                f"the background has {len(speakers)} speakers and {seconds:.0f} s of speech; "
                f"give at least {_MIN_SPEAKERS} speakers and {least:.0f} s"
            )
        return speakers

    def record(self, title: str, sources: Sequence[Samples], channel: Channel) -> list[Frames]:
        def frames(source: tuple[Samples, Generator]) -> Frames:
            return analyse(self.plain, self.gate, channel(*source), self.plain.log_mel).frames

        return self.progress.map(title, frames, list(zip(sources, self.rng.spawn(len(sources)), strict=True)))

    def gather(self, speakers: Sequence[Samples], dry: bool) -> list[Frames]:
        """Some of the speakers in one room, which may be noisy, or if `dry` as they were recorded."""
        room = channels.Room.draw(self.settings.rate, self.rng)
        room = replace(room, snr_db=self.rng.uniform(15, 45))
        present = self.rng.permutation(len(speakers))[:_ROOM_SPEAKERS].tolist()
        return self.record(
            "Measuring strangers", [speakers[i] for i in present], _clean if dry else room.record
        )


def _clean(x: Samples, rng: Generator) -> Samples:
    return x


def _channels(rate: int, noises: Sequence[Samples]) -> tuple[list[Channel], list[Channel]]:
    """The channels that the cells are fitted to, and harsher ones. Each call draws a new room or noise."""

    def microphone(x: Samples, rng: Generator) -> Samples:
        return channels.colour(x, rate, rng)

    def room(x: Samples, rng: Generator) -> Samples:
        return channels.Room.draw(rate, rng, max_rt60=0.6).record(x, rng)

    def muffled(x: Samples, rng: Generator) -> Samples:
        return microphone(microphone(x, rng), rng)

    def steady(x: Samples, rng: Generator) -> Samples:
        return channels.add_noise(
            x, channels.coloured_noise(len(x), rate, rng.uniform(0, 2), rng), rng.uniform(10, 22)
        )

    def line(x: Samples, rng: Generator) -> Samples:
        return channels.telephone(x, rate, rng, rng.uniform(12, 28))

    def hiss(x: Samples, rng: Generator) -> Samples:
        return channels.add_noise(x, channels.white_noise(len(x), rng), rng.uniform(10, 22))

    def busy(x: Samples, rng: Generator) -> Samples:
        return channels.add_noise(x, noises[int(rng.integers(len(noises)))], rng.uniform(8, 20))

    harsh: list[Channel] = [steady, line, busy, line] if rate < 16000 else [steady, hiss, busy, muffled]
    return [_clean, microphone, room, room], harsh


def _vary_voice(choices: Sequence[Channel], x: Samples, rng: Generator) -> Samples:
    """Played faster or slower, so that the detector also knows children and the deepest voices."""
    replayed = soxr.resample(x.astype(np.float32), rng.choice([0.85, 1.15, 1.3]), 1)
    return choices[int(rng.integers(len(choices)))](channels.to_samples(replayed), rng)


def _cues(cells: VoiceCells, views: Views) -> NDArray[np.int16]:
    return np.concatenate([cells.locate(take, Context())[2][::2] for view in views for take in view if take])


def _settings(recipe: Recipe) -> dict[str, Any]:
    return asdict(recipe.front_end) | asdict(recipe.options(Options))


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    rebuild(*map(Path, sys.argv[1:]))
