"""Scores a label by how much of the universal codebook's distortion its own saves. The twin of `codebooks.c`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from edgekit.dsp.search import Codebook
from edgekit.errors import InputError
from edgekit.reference.scorer import SCORE_ONE, Frames, Judge, Scorer, Verdict
from edgekit_codegen import Struct

_WORST_RATIO = 16


@dataclass(frozen=True, eq=False)
class Codebooks(Scorer[Codebook]):
    """Score = 1 − (the label's mean distortion / the universal codebook's): 0 is no better, 1 is perfect."""

    name = "codebooks"

    universal: Codebook
    threshold: int
    min_frames: int

    def bind(self, templates: Sequence[Codebook]) -> Judge:
        def judge(frames: Frames) -> Verdict:
            books = [self.universal, *templates]
            means = np.array([book.nearest(frames.features)[1].sum(dtype=np.int64) for book in books]) // len(
                frames
            )
            ratios = np.minimum(means[1:] * SCORE_ONE // (means[0] + 1), _WORST_RATIO * SCORE_ONE)
            scores = (SCORE_ONE - ratios).astype(np.int32)
            return Verdict(scores, self.threshold if len(frames) >= self.min_frames else None)

        return judge

    def check(self, template: Codebook, dims: int) -> None:
        if {template.words.shape[1], self.universal.words.shape[1]} != {dims}:
            raise InputError(f"a codebook does not have the front end's {dims} dimensions")

    def state_bytes(self, capacity: int) -> int:
        return 8 * (2 + capacity)

    def order(self, template: Codebook) -> int:
        return len(template.words)

    def struct(self) -> Struct:
        return Struct(
            "ek_codebooks",
            {
                "universal": self.universal.struct(),
                "threshold": self.threshold,
                "min_frames": self.min_frames,
            },
        )
