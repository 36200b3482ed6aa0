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
AXES = 2
AXIS_ONE = 128
ODDS_ONE = 32  # the detector's log odds are Q4, and count twice

_BLOCK = 8
_SHAPES = 12
_BANDS = np.repeat(np.eye(DIMS // 8, dtype=np.float32), 8, axis=0)
_CUES = 2 * _SHAPES + 3 * DIMS // 8 + 4
_MAX_HIDDEN = 32
_ODDS_LIMIT = 127
_DOUBT = -192
_PIECE = 4096  # frames observed at once, so that they stay in the cache

Integers = NDArray[np.signedinteger[Any]]


@dataclass
class Trend:
    """Per column, a sum over the current block of 8 frames, and one over earlier ones that keeps halving."""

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
    unrest: Trend = field(default_factory=lambda: Trend.start(1))
    odds: Trend = field(default_factory=lambda: Trend.start(1))
    last: Integers = field(default_factory=lambda: np.zeros((1, DIMS), np.int16))
    last_level: int = 0

    @property
    def judged(self) -> slice:
        """Which of the next frames the detector sees."""
        return slice(1 - self.features.phase % 2, None, 2)


class Records(Frames):
    """Frames reduced to all that scoring needs: for a level, the cell; for features, residuals and odds."""

    @property
    def cells(self) -> Integers:
        """(frames,); CELLS where a frame is not speech."""
        return self.levels

    def __getitem__(self, rows: slice | NDArray[Any]) -> "Records":
        return Records(self.features[rows], self.cells[rows])


@dataclass
class Statistics:
    """Per cell, the count of records and the sum of their residuals; and over all, the odds of speech."""

    heard: int = 0
    odds: int = 0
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
            sums = (members.astype(np.float32) @ piece.features).astype(np.int64)  # exact: under 2^24
            self.sums += sums[:, :DIMS]
            self.odds += int(sums[:, DIMS].sum())
        return self


def widen(features: Integers) -> Integers:
    """Features with zeros up to DIMS, as the firmware's buffers have."""
    return (
        features if features.shape[1] == DIMS else np.pad(features, ((0, 0), (0, DIMS - features.shape[1])))
    )


def level(x: Integers, past: Integers, share: int) -> Integers:
    """Features without the `share` (Q8) of their recent mean that is put down to the channel."""
    return _feature(x - (past.astype(np.int32) * share >> 12))


@dataclass(frozen=True, eq=False)
class VoiceCells(Tables):
    """The background model's cells. `axes` are where frames vary most within one, whoever is speaking."""

    keys: Codebook
    means: NDArray[np.int8]  # (CELLS, DIMS)
    axes: NDArray[np.int8]  # (CELLS, AXES, DIMS)
    levelling: int

    def __post_init__(self) -> None:
        if not (
            len(self.keys.words) == CELLS
            and self.keys.words.shape[1] <= DIMS
            and self.means.shape == (CELLS, DIMS)
            and self.axes.shape == (CELLS, AXES, DIMS)
            and 0 <= self.levelling <= 256
        ):
            raise InputError("the background model's cells are out of range")

    def locate(self, frames: Frames, context: Context) -> tuple[Integers, Integers, Integers]:
        """Each frame's cell and residuals, and the detector's cues for every second one. Needs a frame."""
        x, judged = widen(frames.features), context.judged
        past = context.features.follow(x)
        levelled = level(x, past, self.levelling)
        index, distance = self.keys.nearest(levelled[:, : self.keys.words.shape[1]])
        offsets = levelled - MEAN_STEP * self.means.astype(np.int32)[index]
        axes = self.axes.astype(np.int32)[index]
        along = np.einsum("tad,td->ta", axes, offsets) >> 7
        residuals = fixed.round_shift(AXIS_ONE * offsets - np.einsum("tad,ta->td", axes, along), 12)
        last = np.concatenate([context.last, x[:-1]])[judged]
        before = np.append(context.last_level, frames.levels[:-1])
        rise = _feature(np.where(before == 0, 0, frames.levels - before))
        unrest = context.unrest.follow_sums(np.abs(rise)) >> 3
        context.last, context.last_level = x[-1:], int(frames.levels[-1])
        cues = _cues(x[judged], last, past[judged] >> 4, rise[judged], unrest[judged], distance[judged])
        return index, fixed.saturate(residuals, 7), cues

    def struct(self) -> Struct:
        return Struct("ek_voice_cells", vars(self) | {"keys": self.keys.struct()})


@dataclass(frozen=True, eq=False)
class VoiceObserver(Tables):
    """The cells, and the two layers of the speech detector."""

    cells: VoiceCells
    hidden: Matrix
    odds: Matrix

    def __post_init__(self) -> None:
        if not (
            self.hidden.weights.shape[1] == _CUES
            and len(self.hidden.weights) <= _MAX_HIDDEN
            and self.odds.weights.shape == (1, len(self.hidden.weights))
            and min(self.hidden.input_limit, self.odds.input_limit) >= fixed.FEATURE_LIMIT
        ):
            raise InputError("the speech detector's layers do not belong together")

    def note(self, frames: Frames, context: Context | None = None) -> Records:
        """The records of a stream's next gated frames, moving `context` on; or of a whole stream."""
        context = context or Context()
        values, cells = np.zeros((len(frames), DIMS + 1), np.int16), np.empty(len(frames), np.int32)
        for start in range(0, len(frames), _PIECE):
            piece, judged = slice(start, start + _PIECE), context.judged
            index, values[piece, :DIMS], cues = self.cells.locate(frames[piece], context)
            odds = values[piece, DIMS]
            odds[judged] = self._detect(cues)
            cells[piece] = np.where(context.odds.follow_sums(odds) < _DOUBT, CELLS, index)
        return Records(values, cells)

    def _detect(self, cues: Integers) -> Integers:
        """Each frame's log odds of being speech."""
        return fixed.saturate(self.odds.project(np.maximum(self.hidden.project(cues), 0))[:, 0], _ODDS_LIMIT)

    def struct(self) -> Struct:
        tables = {"cells": self.cells, "hidden": self.hidden, "odds": self.odds}
        return Struct("ek_voice_observer", {name: table.struct() for name, table in tables.items()})


def _cues(
    x: Integers, last: Integers, mean: Integers, rise: Integers, unrest: Integers, distance: Integers
) -> Integers:
    steps, swings = x - last, x - mean
    sizes = [(np.abs(part) @ _BANDS).astype(np.int32) >> 2 for part in (steps, swings, mean)]
    remoteness = fixed.log2(distance + 1) - 17 * fixed.LOG_ONE
    return _feature(
        np.column_stack(
            [swings[:, :_SHAPES], mean[:, :_SHAPES], *sizes, rise, np.abs(rise), unrest, remoteness]
        )
    )


def _feature(x: Integers) -> Integers:
    return fixed.saturate(x, fixed.FEATURE_LIMIT).astype(np.int16)
