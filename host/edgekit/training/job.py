"""One run of training, as a method sees it.

A method is a module of this package, named by the recipe, with two functions:

    train(job: Job) -> Recognizer
    enrol(model: Model, label: str, takes: list[Frames], seed: int) -> Recognizer

`enrol` gives the model with one label's template added or replaced, and every other template as it was.
If the scorer's own tables are made from the templates, `regroup(model: Model, seed: int) -> Model` makes them again.
"""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from edgekit.audio import Recording
from edgekit.dataset import Dataset
from edgekit.dsp.frontend import FrontEnd
from edgekit.errors import InputError
from edgekit.progress import QUIET, Progress
from edgekit.recipe import Recipe
from edgekit.reference.analysis import Stage, analyse
from edgekit.reference.gate import Gate
from edgekit.reference.scorer import Frames

Takes = dict[str, list[Frames]]
"""Label → the gated frames of each of its recordings."""


@dataclass
class Job:
    recipe: Recipe
    data: Dataset
    seed: int = 0
    strangers: Dataset = field(default_factory=dict)  # the user's recordings of people to reject
    background: Dataset = field(default_factory=dict)  # from --background
    progress: Progress = QUIET

    notes: dict[str, dict[str, Any]] = field(default_factory=dict)
    """A method may leave JSON here per label, for `info` and the report."""

    takes: Takes = field(default_factory=dict)
    """The labels' frames under the final front end, once `read_labels` has run."""

    recordings: dict[Path, Recording] = field(default_factory=dict)
    """Every file read, with what was learned of it."""

    @property
    def frames_per_second(self) -> float:
        return self.recipe.front_end.rate / self.recipe.front_end.hop

    @property
    def gate(self) -> Gate:
        return Gate.design(self.recipe.gate, self.frames_per_second)

    def seconds(self, takes: list[Frames]) -> float:
        return sum(map(len, takes)) / self.frames_per_second

    def read(self, data: Dataset, front_end: FrontEnd, stage: Stage | None = None) -> Takes:
        """The gated frames of every recording in `data`. See `analyse` for `stage`."""
        paths = [path for paths in data.values() for path in paths]
        gate = self.gate

        def frames(path: Path) -> Frames:
            self.recordings[path] = Recording(path, front_end.rate, self.recipe.front_end.high_hz)
            return analyse(front_end, gate, self.recordings[path], stage).frames

        found = iter(self.progress.map("Reading recordings", frames, paths) if paths else [])
        return {label: [next(found) for _ in paths] for label, paths in data.items()}

    def read_labels(self, front_end: FrontEnd, stage: Stage | None = None) -> Takes:
        """`read` for the labels to be enrolled, refusing any with too little speech."""
        self.takes = self.read(self.data, front_end, stage)
        seconds = {label: self.seconds(takes) for label, takes in self.takes.items()}
        least = self.recipe.min_seconds
        short = [
            f"{label} has {amount:.1f} s" for label, amount in seconds.items() if amount < least or not amount
        ]
        if short:
            raise InputError(
                f"too little speech: {', '.join(short)}; record at least {least:g} s of each label"
            )
        return self.takes
