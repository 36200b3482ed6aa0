"""What every scorer takes and gives. The twin of `ek_scorer` in `edgekit.h`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from edgekit.tables import Tables

SCORE_ONE = 4096  # scores and thresholds are Q12
NOT_SPEECH = 2**31 - 1  # the C for a threshold of None
MAX_FRAMES = 1 << 24  # a decision weighs no more

Template = TypeVar("Template", bound=Tables | NDArray[Any])


@dataclass(frozen=True, eq=False)
class Frames:
    """Frames that passed the gate."""

    features: NDArray[np.int16]  # (frames, dims)
    levels: NDArray[np.int32]  # (frames,), log2 of the mean power, Q8

    def __len__(self) -> int:
        return len(self.levels)

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Frames":
        return Frames(self.features[rows], self.levels[rows])

    @staticmethod
    def join(parts: Sequence["Frames"]) -> "Frames":
        """The frames of at least one part, of the parts' own class."""
        return type(parts[0])(
            np.concatenate([p.features for p in parts]), np.concatenate([p.levels for p in parts])
        )


@dataclass(frozen=True, eq=False)
class Verdict:
    """A score per label, and the score that a match needs: None if what was heard is not for judging."""

    scores: NDArray[np.int32]
    threshold: int | None


Judge = Callable[[Frames], Verdict]
"""Scores one utterance of at least one frame."""


class Scorer(Tables, Generic[Template]):
    """The tables that all labels share. `struct()` gives the C scorer's `tables` argument."""

    name: ClassVar[str]
    """The C twin is `ek_<name>_scorer`, declared in `ek_<name>.h` and defined in `<name>.c`."""

    def bind(self, templates: Sequence[Template]) -> Judge:
        """Prepare to score against these labels' templates."""
        raise NotImplementedError

    def check(self, template: Template, dims: int) -> None:
        """Raise InputError unless the firmware can score `dims` features against `template`."""
        raise NotImplementedError

    def state_bytes(self, capacity: int) -> int:
        """The C scorer's RAM for up to `capacity` labels."""
        raise NotImplementedError

    @property
    def template_bytes(self) -> int:
        """If not 0, a template is that many bytes (a multiple of 4) and a device can make one: the C twin has an
        `ek_<name>_enroller`, and `make_template` and `adapt` work."""
        return 0

    @property
    def memo_bytes(self) -> int:
        """If not 0, the C twin has an `ek_<name>_memo` whose records are this long (a multiple of 4)."""
        return 0

    @property
    def basis(self) -> object:
        """The tables that give a template its meaning: all but those, such as thresholds, that may change freely."""
        return self

    def noter(self) -> Callable[[Frames], Frames]:
        """The twin of the memo's `note`, for one stream. What it returns stands in for frames anywhere."""
        return lambda frames: frames

    def make_template(self, frames: Frames) -> NDArray[np.uint8] | None:
        """The twin of the enroller's `write`; None where its `ready` is false."""
        raise NotImplementedError

    def adapt(self, anchor: NDArray[np.uint8], frames: Frames) -> NDArray[np.uint8]:
        """The twin of the enroller's `adapt`."""
        raise NotImplementedError

    def order(self, template: Template) -> int:
        """How many codewords, components, cells or takes describe a label."""
        raise NotImplementedError
