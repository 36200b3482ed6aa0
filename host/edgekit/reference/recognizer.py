"""The pipeline: front end, gate, scorer, decision. The twin of `recognizer.c`."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgekit.dsp.frontend import FrontEnd
from edgekit.reference.analysis import Analysis, Audio, analyse
from edgekit.reference.gate import Gate
from edgekit.reference.scorer import MAX_FRAMES, SCORE_ONE, Frames, Judge, Scorer


class Outcome(StrEnum):
    """In the order of `ek_outcome`."""

    NO_SPEECH = "no-speech"
    UNKNOWN = "unknown"
    MATCH = "match"


@dataclass(frozen=True, eq=False)
class Result:
    """A decision. `raw_scores` and `threshold` are the device's integers, in Q12."""

    outcome: Outcome
    label: str | None
    frames: int
    threshold: int | None
    labels: tuple[str, ...]
    raw_scores: NDArray[np.int32]

    @property
    def closest(self) -> str | None:
        """The label with the best score, whatever the threshold says."""
        return self.labels[self.raw_scores.argmax()] if self.frames and self.labels else None

    @property
    def scores(self) -> dict[str, float]:
        """Label → score, higher is closer; empty if no frame was scored."""
        return (
            dict(zip(self.labels, (self.raw_scores / SCORE_ONE).tolist(), strict=True)) if self.frames else {}
        )


@dataclass(frozen=True, eq=False)
class Recognizer:
    """Everything that the device computes with."""

    front_end: FrontEnd
    gate: Gate
    scorer: Scorer[Any]
    templates: Mapping[str, Any]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.templates)

    @property
    def frames_per_second(self) -> float:
        return self.front_end.rate / self.front_end.hop

    def state_bytes(self, capacity: int) -> int:
        """The scorer's share of the device's workspace, with room for `capacity` labels."""
        return -(-self.scorer.state_bytes(capacity) // 8) * 8

    def workspace_bytes(self, capacity: int) -> int:
        return self.state_bytes(capacity) + 4 * capacity + self.front_end.workspace_bytes

    def analyse(self, audio: Audio) -> Analysis:
        """Levels, gate decisions and features of mono int16 samples at `front_end.rate`."""
        return analyse(self.front_end, self.gate, audio)

    def decide(self, frames: Frames) -> Result:
        """Who is speaking in these frames."""
        frames = frames[:MAX_FRAMES]
        if len(frames) == 0:
            return Result(Outcome.NO_SPEECH, None, 0, None, self.labels, np.zeros(len(self.labels), np.int32))
        verdict = self._judge(frames)
        outcome, label = Outcome.UNKNOWN, None
        if verdict.threshold is None:
            outcome = Outcome.NO_SPEECH
        elif self.labels and verdict.scores.max() >= verdict.threshold:
            outcome, label = Outcome.MATCH, self.labels[verdict.scores.argmax()]
        return Result(outcome, label, len(frames), verdict.threshold, self.labels, verdict.scores)

    def identify(self, audio: Audio) -> Result:
        """Who is speaking in mono int16 samples at `front_end.rate`."""
        return self.decide(self.analyse(audio).frames)

    @cached_property
    def _judge(self) -> Judge:
        return self.scorer.bind(list(self.templates.values()))
