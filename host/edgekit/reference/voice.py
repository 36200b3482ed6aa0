"""The voice scorer's directions, templates and scores. The twin of `voice.c`, which gives units and bounds.

A direction is the cells' summed residuals, each over the root of its count. A score is the cosine of two
directions, less what the other labels share, in standard deviations of a stranger's.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from edgekit.dsp import fixed
from edgekit.errors import InputError
from edgekit.reference.scorer import Frames, Judge, Scorer, Verdict
from edgekit.reference.voice_frames import (
    CELL_FRAMES,
    CELLS,
    DIMS,
    Context,
    Integers,
    Records,
    Statistics,
    VoiceObserver,
)
from edgekit_codegen import Struct

NUISANCES = 6
HOUSEHOLDS = 13
ONE = 1 << 14
MAX_THRESHOLD = 1 << 20

_DIRECTION_RMS = 22
_DIRECTION_LIMIT = 56
_MIN_RMS = 8
_WEIGHTS = np.rint(2**15 / np.sqrt(np.arange(1, 65))).astype(np.uint16)
_SAMPLED = np.arange(CELLS)[:, None] % 4 == np.arange(DIMS) % 4
_SURE, _STRAY, _MAX_STRAYS = 4, 6, 256
_MAX_FRAMES = CELLS * CELL_FRAMES
_LESSON_SHARE = 64
_COHORT_LIMIT = 4915
_MISMATCH_GAIN = 8
_LIKENESS_GAIN = 7
_BOOSTS = (1638, 7168)
_STATE_BYTES = 4440
_RECORD_BYTES = 20
_TEMPLATE = np.dtype(
    [
        ("energy", "<u4"),
        ("frames", "<u4"),
        ("nuisances", "<i2", NUISANCES),
        ("packed", "u1", CELLS * DIMS // 2),
    ]
)

Template = NDArray[np.uint8]


@dataclass(frozen=True, eq=False)
class Voices:
    """Directions and their summaries, a row each: the labels of a roster, or utterances."""

    elements: NDArray[np.float32]  # (count, CELLS × DIMS); whole numbers, whose dots stay under 2^24
    energies: Integers
    frames: Integers
    nuisances: Integers  # (count, NUISANCES)

    @classmethod
    def read(cls, templates: Sequence[Template]) -> "Voices":
        fields = np.frombuffer(b"".join(template.tobytes() for template in templates), _TEMPLATE)
        return cls(
            unpack(fields["packed"]).astype(np.float32),
            fields["energy"].astype(np.int64),
            np.minimum(fields["frames"], _MAX_FRAMES).astype(np.int64),
            fixed.saturate(fields["nuisances"], ONE).astype(np.int64),
        )

    @cached_property
    def inverse_lengths(self) -> Integers:
        return _inverse_root(self.energies)

    @cached_property
    def inverse_rests(self) -> Integers:
        return _inverse_root(np.maximum(ONE * ONE - (self.nuisances**2).sum(axis=1), 1 << 24))


@dataclass(frozen=True, eq=False)
class Voice(Scorer[Template]):
    """A background model and its thresholds; `ek_voice` explains each field. Uncalibrated, it names nobody."""

    name = "voice"

    observer: VoiceObserver
    nuisances: NDArray[np.uint8]  # (NUISANCES, CELLS × DIMS / 2), packed
    centring: int
    chance: int = ONE
    kinship: int = 0
    half_frames: int = 1
    thresholds: NDArray[np.int32] = field(
        default_factory=lambda: np.full(HOUSEHOLDS, MAX_THRESHOLD, np.int32)
    )
    min_frames: int = 1
    enrol_frames: int = 1

    def __post_init__(self) -> None:
        if not (
            self.nuisances.shape == (NUISANCES, CELLS * DIMS // 2)
            and self.thresholds.shape == (HOUSEHOLDS,)
            and np.abs(self.thresholds.astype(np.int64)).max() <= MAX_THRESHOLD
            and 0 <= self.centring <= 256
            and 1 << 12 <= self.chance <= ONE * ONE
            and 0 <= self.kinship <= ONE * ONE
            and 0 < self.half_frames < 1 << 16
            and 0 < self.min_frames <= self.enrol_frames <= _MAX_FRAMES
        ):
            raise InputError("the voice scorer's settings are out of range")

    def gather(self, frames: Frames) -> Statistics:
        """The statistics of one utterance, of an enrolment's takes joined, or of records already noted."""
        return Statistics().add(frames if isinstance(frames, Records) else self.observer.note(frames))

    def noter(self) -> Callable[[Frames], Frames]:
        return partial(self.observer.note, context=Context())

    def make_template(self, frames: Frames) -> Template | None:
        statistics = self.gather(frames)
        return self.template(statistics) if _is_speech(statistics, self.enrol_frames) else None

    def adapt(self, anchor: Template, frames: Frames) -> Template:
        return self.template(self.gather(frames), anchor)

    def template(self, statistics: Statistics, old: Template | None = None) -> Template:
        """A template of the statistics, or `old` moved a quarter of the way towards it."""
        frames, share, before = statistics.frames, 256, np.zeros(1, np.int64)
        if old is not None:
            label = Voices.read([old])
            frames += int(label.frames[0])
            share = _LESSON_SHARE
            before = label.elements[0].astype(np.int64)
        elements = fixed.round_shift(
            8 * before * (256 - share) + direction(statistics, self.centring) * share, 11
        )
        made = self._summarise(elements[None], [frames])
        fields = np.array([(made.energies[0], frames, made.nuisances[0], pack(elements))], _TEMPLATE)
        return fields.view(np.uint8)

    def hear(self, utterances: Sequence[Statistics]) -> Voices:
        """The directions of some utterances."""
        return self._summarise(
            np.array([direction(u, self.centring) for u in utterances]), [u.frames for u in utterances]
        )

    def score(self, statistics: Statistics, labels: Voices) -> Verdict:
        """One utterance against a roster, which is `Voices.read(templates)`."""
        scores = self.scores(self.hear([statistics]), labels)[0]
        return Verdict(scores, self.threshold(len(scores)) if self.is_speech(statistics) else None)

    def scores(self, heard: Voices, labels: Voices) -> NDArray[np.int32]:
        """(utterances, labels), in Q12."""
        count = len(labels.frames)
        cosines = compare(heard, labels)
        channel = _divide(labels.nuisances.sum(axis=0), max(count, 1))
        mismatch = ((heard.nuisances - channel) ** 2 >> 14).sum(axis=1, keepdims=True)
        likeness = np.maximum((heard.nuisances * channel >> 14).sum(axis=1, keepdims=True), 0)
        boost = np.clip(4 * ONE + _MISMATCH_GAIN * mismatch - _LIKENESS_GAIN * likeness >> 4, *_BOOSTS)
        kinship = (self.kinship >> 14) * self._reliability(heard.frames[:, None]) >> 14
        variance = self.chance + kinship * self._reliability(labels.frames)
        cohort = np.minimum(cosines, _COHORT_LIMIT)
        shared = _divide(2 * (cohort.sum(axis=1, keepdims=True) - cohort), 2 * count - 1)
        return ((cosines - shared) * boost * _inverse_root(variance) >> 26).astype(np.int32)

    def is_speech(self, statistics: Statistics) -> bool:
        """Whether there is enough speech to judge."""
        return _is_speech(statistics, self.min_frames)

    def threshold(self, labels: int) -> int:
        doublings = min(int(fixed.log2([max(labels, 1)])[0]), (HOUSEHOLDS - 1) * fixed.LOG_ONE - 1)
        whole, part = divmod(doublings, fixed.LOG_ONE)
        low, high = self.thresholds[whole : whole + 2].tolist()
        return low + ((high - low) * part >> 8)

    def bind(self, templates: Sequence[Template]) -> Judge:
        labels = Voices.read(templates)
        return lambda frames: self.score(self.gather(frames), labels)

    def check(self, template: Template, dims: int) -> None:
        shape = (self.template_bytes,)
        if not (isinstance(template, np.ndarray) and template.dtype == np.uint8 and template.shape == shape):
            raise InputError(f"a voice template must be {self.template_bytes} bytes")
        if dims > DIMS:
            raise InputError(f"the voice scorer takes up to {DIMS} features, not {dims}")

    def state_bytes(self, capacity: int) -> int:
        return _STATE_BYTES

    @property
    def template_bytes(self) -> int:
        return _TEMPLATE.itemsize

    @property
    def memo_bytes(self) -> int:
        return _RECORD_BYTES

    @property
    def basis(self) -> object:
        return self.observer, self.nuisances, self.centring

    def order(self, template: Template) -> int:
        return CELLS

    def struct(self) -> Struct:
        numbers = ("centring", "chance", "kinship", "half_frames", "thresholds", "min_frames", "enrol_frames")
        return Struct(
            "ek_voice",
            {
                "weights": _WEIGHTS,
                "observer": self.observer.struct(),
                "nuisances": np.frombuffer(self.nuisances.tobytes(), "<u4"),
                "nuisance_energies": (self._nuisances**2).sum(axis=1).astype(np.uint32),
                **{name: getattr(self, name) for name in numbers},
            },
        )

    @cached_property
    def _nuisances(self) -> NDArray[np.float32]:
        return unpack(self.nuisances).astype(np.float32)

    @cached_property
    def _inverse_nuisances(self) -> Integers:
        return _inverse_root((self._nuisances**2).sum(axis=1))

    def _summarise(self, elements: Integers, frames: Sequence[int]) -> Voices:
        energies, vectors = (elements * elements).sum(axis=1), elements.astype(np.float32)
        nuisances = _cosine(vectors @ self._nuisances.T, _inverse_root(energies), self._inverse_nuisances)
        return Voices(vectors, energies, np.array(frames, np.int64), nuisances)

    def _reliability(self, frames: Integers) -> Integers:
        return ONE - ONE * self.half_frames // (frames + self.half_frames)


def direction(statistics: Statistics, centring: int) -> Integers:
    """(CELLS × DIMS,), with a root mean square of about 22 over the cells that hold any frames."""
    counts = statistics.counts[:, None]
    centre = statistics.sums.sum(axis=0) * ((centring << 16) // max(statistics.frames, 1)) >> 16
    sums = statistics.sums - (counts * centre >> 8)
    halvings = (counts >= [64, 256, 1024, 4096]).sum(axis=1, keepdims=True)
    weights = _WEIGHTS[counts >> 2 * halvings].astype(np.int64) >> halvings
    x = (sums * weights >> 12)[_SAMPLED]
    cells = int(np.count_nonzero(counts)) or 1
    rms = max(int(fixed.isqrt(int(x @ x) // (DIMS // 4) // cells)), _MIN_RMS)
    gains = weights * ((_DIRECTION_RMS << 12) // rms) >> 8
    return fixed.saturate(fixed.round_shift(sums * gains, 16), _DIRECTION_LIMIT).ravel()


def compare(heard: Voices, labels: Voices) -> Integers:
    """The cosines (utterances, labels) in Q14 of directions without their nuisances."""
    whole = _cosine(heard.elements @ labels.elements.T, heard.inverse_lengths, labels.inverse_lengths)
    outside = whole * ONE - heard.nuisances @ labels.nuisances.T
    return _cosine(outside, heard.inverse_rests, labels.inverse_rests)


def pack(elements: Integers) -> NDArray[np.uint8]:
    """Two elements from −8 to 7 in each byte, low half first."""
    return (elements[..., 0::2] + 16 * elements[..., 1::2] + 0x88).astype(np.uint8)


def unpack(packed: NDArray[np.uint8]) -> Integers:
    return np.stack([packed & 15, packed >> 4], axis=-1).reshape(-1, CELLS * DIMS).astype(np.int8) - 8


def _is_speech(statistics: Statistics, least: int) -> bool:
    frames = statistics.frames
    strays = min(statistics.heard - frames, _MAX_STRAYS)
    return frames >= least and statistics.odds >= _SURE * frames + _STRAY * strays


def _inverse_root(energy: ArrayLike) -> Integers:
    return (1 << 30) // fixed.isqrt(np.maximum(energy, 1).astype(np.int64) << 8)


def _cosine(dots: NDArray[Any], rows: Integers, columns: Integers) -> Integers:
    return fixed.saturate((dots.astype(np.int64) * rows[:, None] >> 16) * columns >> 22, ONE)


def _divide(x: Integers, divisor: int) -> Integers:
    """Rounds towards zero, as C does."""
    return np.sign(x) * (np.abs(x) // divisor)
