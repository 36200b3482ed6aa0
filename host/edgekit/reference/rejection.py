"""The threshold of scorers that compare each label with a universal model. The twin of `rejection.c`."""

import math
from dataclasses import dataclass

import numpy as np

from edgekit.errors import InputError
from edgekit.reference.scorer import SCORE_ONE, Frames
from edgekit.tables import Tables
from edgekit_codegen import Struct

HEARD_BYTES = 24  # sizeof(ek_heard)
_LIMIT = 64 * SCORE_ONE


@dataclass(frozen=True, eq=False)
class Rejection(Tables):
    """A match needs `threshold` + `caution` / √frames, in Q12.

    Under `min_frames`, or with a variance of the level under `min_swing` (Q16), a sound is not speech.
    `adjustment` is the part of `threshold` that recordings of strangers added, which enrolment keeps.
    """

    threshold: int
    caution: int
    min_frames: int
    min_swing: int
    adjustment: int

    def __post_init__(self) -> None:
        counts = (self.caution, self.min_frames, self.min_swing)
        if abs(self.threshold) > _LIMIT or self.caution > _LIMIT or min(counts) < 0:
            raise InputError("a rejection threshold is out of range")

    def threshold_for(self, frames: Frames) -> int | None:
        """The score that a match needs in at least one frame; None if they are not speech."""
        levels, count = frames.levels.astype(np.int64), len(frames)
        total = int(levels.sum())
        swing = (int(levels @ levels) - total // count * total) // count
        if count < self.min_frames or swing < self.min_swing:
            return None
        return self.threshold + self.caution // math.isqrt(count)

    def struct(self) -> Struct:
        names = ("threshold", "caution", "min_frames", "min_swing")
        return Struct("ek_rejection", {name: getattr(self, name) for name in names})
