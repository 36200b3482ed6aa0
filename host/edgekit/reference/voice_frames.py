"""The voice scorer's work per frame: level the channel, find the cell, judge whether it is speech.

The twin of `voice_frames.c`, which gives each constant's unit and bound.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgekit.dsp import fixed
from edgekit.dsp.matrix import Matrix
from edgekit.dsp.search import Codebook
from edgekit.errors import InputError
from edgekit.reference.scorer import Frames
from edgekit.tables import Tables
from edgekit_codegen import Struct

CELLS = 64
DIMS = 32
CELL_FRAMES = 4096
MEAN_STEP = 8  # feature units per unit of a cell's mean
ODDS_ONE = 64  # the detector's log odds are Q6

_BLOCK = 8
_LEVELLING = 154
_SHAPES = 12
_BANDS = np.repeat(np.eye(DIMS // 8, dtype=np.float32), 8, axis=0)
_CUES = 2 * _SHAPES + 3 * DIMS // 8 + 3
_MAX_HIDDEN = 32
_ODDS_LIMIT = 256
_DOUBT = -768
_PIECE = 4096  # frames observed at once, so that they stay in the cache

Integers = NDArray[np.signedinteger[Any]]


@dataclass
class Trend:
    """Per column, a sum over the current block of 8 frames, and one over earlier blocks that halves with each."""

    block: Integers
    past: Integers
    phase: int = 0

    @classmethod
    def start(cls, columns: int) -> "Trend":
        return cls(np.zeros(columns, np.int16), np.zeros(columns, np.int16))

    def follow(self, values: Integers) -> Integers:
        """Take `values` (frames, columns), and return `past` as each frame found it."""
        start, end = self.phase, self.phase + len(values)
        padded = np.zeros((_BLOCK * (end // _BLOCK + 1), len(self.past)), np.int16)
        padded[start:end] = values
        padded[0] += self.block
        blocks = padded.reshape(-1, _BLOCK, len(self.past)).sum(axis=1, dtype=np.int16)
        pasts = [self.past]
        for block in blocks[:-1]:
            pasts.append((pasts[-1] >> 1) + block)
        self.block, self.past, self.phase = blocks[-1], pasts[-1], end % _BLOCK
        return np.repeat(pasts, _BLOCK, axis=0)[start:end]

    def follow_sums(self, values: Integers) -> Integers:
        """Take `values` (frames,), and return `past + block` with each frame in it."""
        start = self.phase
        padded = np.concatenate(
            [np.zeros(start, np.int64), values, np.zeros(-(start + len(values)) % _BLOCK, int)]
        )
        padded[0] += self.block[0]
        blocks = padded.reshape(-1, _BLOCK).cumsum(axis=1).ravel()[start : start + len(values)]
        return self.follow(values[:, None])[:, 0] + blocks


@dataclass
class Context:
    """The last quarter of a second of the stream."""

    features: Trend = field(default_factory=lambda: Trend.start(DIMS))
    odds: Trend = field(default_factory=lambda: Trend.start(1))
    last: Integers = field(default_factory=lambda: np.zeros((1, DIMS), np.int16))
    last_level: int | None = None


class Records(Frames):
    """Frames reduced to all that scoring needs: a cell each in place of a level, and residuals for features."""

    @property
    def cells(self) -> Integers:
        """(frames,); CELLS where a frame is not speech."""
        return self.levels

    @property
    def residuals(self) -> Integers:
        """(frames, DIMS), within ±7."""
        return self.features

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Records":
        return Records(self.residuals[rows], self.cells[rows])


@dataclass
class Statistics:
    """Per cell, how many records fell in it and the sum of their residuals."""

    heard: int = 0
    counts: Integers = field(default_factory=lambda: np.zeros(CELLS, np.int64))
    sums: Integers = field(default_factory=lambda: np.zeros((CELLS, DIMS), np.int64))

    @property
    def frames(self) -> int:
        """Records that were speech, and found room in their cell."""
        return int(self.counts.sum())

    def add(self, records: Records) -> "Statistics":
        """Add the records, and return these statistics."""
        self.heard += len(records)
        for start in range(0, len(records), _PIECE):
            piece = records[start : start + _PIECE]
            members = np.arange(CELLS)[:, None] == piece.cells
            if self.counts.max() + len(piece) > CELL_FRAMES:
                members &= self.counts[:, None] + members.cumsum(axis=1) <= CELL_FRAMES
            self.counts += np.count_nonzero(members, axis=1)
            self.sums += (members.astype(np.float32) @ piece.residuals).astype(np.int64)  # exact: under 2^24
        return self


def widen(features: Integers) -> Integers:
    """Features with zeros up to DIMS, as the firmware's buffers have."""
    return (
        features if features.shape[1] == DIMS else np.pad(features, ((0, 0), (0, DIMS - features.shape[1])))
    )


def level(x: Integers, past: Integers) -> Integers:
    """Features without the share of their recent mean that is put down to the channel."""
    return _feature(x - (past.astype(np.int32) * _LEVELLING >> 12))


@dataclass(frozen=True, eq=False)
class VoiceObserver(Tables):
    """The background model's cells and its speech detector."""

    cells: Codebook
    means: NDArray[np.int8]  # (CELLS, DIMS)
    hidden: Matrix
    odds: Matrix

    def __post_init__(self) -> None:
        if not (
            len(self.cells.words) == CELLS
            and self.cells.words.shape[1] <= DIMS
            and self.means.shape == (CELLS, DIMS)
            and self.hidden.weights.shape[1] == _CUES
            and len(self.hidden.weights) <= _MAX_HIDDEN
            and self.odds.weights.shape == (1, len(self.hidden.weights))
            and min(self.hidden.input_limit, self.odds.input_limit) >= fixed.FEATURE_LIMIT
        ):
            raise InputError("the background model's tables do not belong together")

    def observe(self, frames: Frames, context: Context | None = None) -> Records:
        """The records of a stream's next gated frames. Moves `context` on; without one, the stream starts here."""
        context = context or Context()
        residuals, cells = np.empty((len(frames), DIMS), np.int16), np.empty(len(frames), np.int32)
        for start in range(0, len(frames), _PIECE):
            piece = slice(start, start + _PIECE)
            index, residuals[piece], cues = locate(self.cells, self.means, frames[piece], context)
            cells[piece] = np.where(context.odds.follow_sums(self.detect(cues)) < _DOUBT, CELLS, index)
        return Records(residuals, cells)

    def detect(self, cues: Integers) -> Integers:
        """Each frame's log odds of being speech."""
        return fixed.saturate(self.odds.project(np.maximum(self.hidden.project(cues), 0))[:, 0], _ODDS_LIMIT)

    def struct(self) -> Struct:
        tables = {"cells": self.cells, "hidden": self.hidden, "odds": self.odds}
        return Struct("ek_voice_observer", {"means": self.means} | {k: t.struct() for k, t in tables.items()})


def locate(
    cells: Codebook, means: Integers, frames: Frames, context: Context
) -> tuple[Integers, Integers, Integers]:
    """Of at least one frame: each one's cell, its residuals, and the 39 cues that the detector sees."""
    x = widen(frames.features)
    past = context.features.follow(x)
    levelled = level(x, past)
    index, distance = cells.nearest(levelled[:, : cells.words.shape[1]])
    residuals = fixed.saturate(fixed.round_shift(levelled - MEAN_STEP * means.astype(np.int16)[index], 5), 7)

    mean = past >> 4
    steps, swings = x - np.concatenate([context.last, x[:-1]]), x - mean
    rise = np.diff(
        frames.levels, prepend=frames.levels[0] if context.last_level is None else context.last_level
    )
    sizes = [
        (np.abs(part).astype(np.float32) @ _BANDS).astype(np.int16) >> 2 for part in (steps, swings, mean)
    ]
    remoteness = fixed.log2(distance + 1) - 17 * fixed.LOG_ONE
    cues = np.column_stack([swings[:, :_SHAPES], mean[:, :_SHAPES], *sizes, rise, np.abs(rise), remoteness])
    context.last, context.last_level = x[-1:], int(frames.levels[-1])
    return index, residuals, _feature(cues)


def _feature(x: Integers) -> Integers:
    return fixed.saturate(x, fixed.FEATURE_LIMIT).astype(np.int16)
