"""Reading recordings of any format, rate and channel count as mono 16-bit samples."""

import hashlib
import io
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from edgekit.errors import InputError

MAX_HOURS = 24
CLIPPING = 0.99  # of full scale
_BLOCK = 1 << 19  # frames decoded at once, which bounds the memory used
_HEAD = 4096  # bytes
_CONVERT = "convert it: ffmpeg -i INPUT OUTPUT.flac"
_STREAMED = 0x7F000000  # a header that claims this many bytes was written before the length was known
_CLIFF_DB = 33  # from 3 to 5 kHz, wideband speech falls by less, and speech resampled from 8 kHz by more


class _Stream(soundfile.SoundFile):  # type: ignore[misc]
    """Reads strictly forwards. soundfile otherwise seeks after each read, which makes MP3 click."""

    def __init__(self, source: Any, **options: Any) -> None:
        super().__init__(source, **options)
        self.bytes_read = getattr(source, "tell", lambda: math.inf)

    def seekable(self) -> bool:
        return False


@dataclass(frozen=True)
class Header:
    rate: int
    seconds: float


class Recording:
    """An audio file as blocks of mono int16 samples at `rate`. Once iterated, it knows what they held."""

    def __init__(self, path: Path, rate: int, high_hz: float = 0) -> None:
        """`high_hz` is the top of the band that the listener needs; a file whose rate cannot hold it is refused."""
        self.path, self.rate, self.high_hz = path, rate, high_hz
        self.seconds = 0.0
        self.clipped = 0.0  # the share of samples at full scale
        self.fingerprint = ""  # the same for the same samples, whatever the file's name or tags
        self._spectrum = np.zeros(129)

    def __iter__(self) -> Iterator[NDArray[np.int16]]:
        digest, count, clipped = hashlib.sha256(), 0, 0
        for block in self._decode():
            samples = to_int16(block)
            digest.update(samples.data)
            count += len(samples)
            clipped += int(np.count_nonzero(np.abs(block) >= CLIPPING))
            self._spectrum += _sparse_spectrum(block)
            yield samples
        self.seconds, self.clipped = count / self.rate, clipped / max(count, 1)
        self.fingerprint = digest.hexdigest()[:16]

    def samples(self) -> NDArray[np.int16]:
        return np.concatenate([np.zeros(0, np.int16), *self])

    def scan(self) -> None:
        """Read it all, for what that tells."""
        for _ in self:
            pass

    @property
    def narrowband(self) -> bool:
        """Whether the sound stops at 4 kHz, as a telephone call does at whatever rate it is saved."""
        hz = np.linspace(0, self.rate / 2, len(self._spectrum))
        below, above = self._spectrum[(hz > 2000) & (hz < 3300)], self._spectrum[(hz > 4500) & (hz < 6000)]
        return len(above) > 0 and bool(np.median(below) > 10 ** (_CLIFF_DB / 10) * above.mean())

    @property
    def lacks_its_band(self) -> bool:
        """Whether it is narrowband, and the listener needs more."""
        return self.high_hz > 4000 and self.narrowband

    def narrowband_error(self, evidence: str = "holds nothing above 4 kHz") -> InputError:
        return InputError(
            f"{self.path} {evidence}, but the front end listens up to {self.high_hz:g} Hz; "
            "use wideband recordings, or train with --recipe telephone"
        )

    def _decode(self) -> Iterator[NDArray[np.float32]]:
        with self._open() as file:
            if file.samplerate < 2 * self.high_hz or file.samplerate < self.rate / 16:
                raise self.narrowband_error(f"is sampled at {file.samplerate} Hz")
            resampler = (
                soxr.ResampleStream(file.samplerate, self.rate, 1) if file.samplerate != self.rate else None
            )
            covariance = np.zeros((file.channels, file.channels))
            decoded = 0
            while len(block := file.read(self._block(file, decoded), dtype="float32", always_2d=True)):
                if not np.isfinite(block).all():
                    raise InputError(f"{self.path} holds samples that are not numbers; export it again")
                decoded += len(block)
                mono = block[:, 0] if file.channels == 1 else _mix(block, covariance)
                yield resampler.resample_chunk(mono) if resampler else mono
            if resampler:
                yield resampler.resample_chunk(np.zeros(0, np.float32), last=True)
            self._check_whole(file, decoded)

    def _open(self) -> AbstractContextManager[soundfile.SoundFile]:
        return _open(self.path)

    def _block(self, file: soundfile.SoundFile, decoded: int) -> int:
        return min(_BLOCK, file.frames - decoded)

    def _check_whole(self, file: soundfile.SoundFile, decoded: int) -> None:
        """libsndfile reads what it can, and at most notes in its log that it expected more."""
        log, stated, size = file.extra_info, _stated_frames(file), self.path.stat().st_size
        sizes = re.findall(r"(?:data|SSND|Data Size|Riff size|riff) *: (\d+) \(should be (\d+)\)", log)
        where = f"after {decoded / file.samplerate:.1f} s"
        if file.format == "MP3":
            # Without a tag, its length is a guess from its first frame, and reading stops there.
            is_short = decoded < 0.98 * stated - 2304 or file.bytes_read() < 0.9 * size
        else:
            is_short = decoded < stated or (decoded == 0 and size > _HEAD)
        if is_short:
            raise InputError(
                f"{self.path} is truncated {where}, or misstates its length; copy it again, or {_CONVERT}"
            )
        if any(int(found) + 1 < int(claimed) < _STREAMED for claimed, found in sizes) or (
            "Junk after the last page" in log and "lacks an end-of-stream" in log
        ):
            raise InputError(f"{self.path} is truncated {where}; copy it again")


class Pipe(Recording):
    """Standard input, as it arrives and for as long as it lasts: WAV, or raw mono int16 at `raw_rate`."""

    def __init__(self, rate: int, high_hz: float = 0, raw_rate: int | None = None) -> None:
        super().__init__(Path("standard input"), rate, high_hz)
        self._raw = (
            {"samplerate": raw_rate, "channels": 1, "format": "RAW", "subtype": "PCM_16"} if raw_rate else {}
        )

    @contextmanager
    def _open(self) -> Iterator[soundfile.SoundFile]:
        try:
            with _Stream(sys.stdin.fileno(), closefd=False, **self._raw) as file:
                if file.frames == 0 and not self._raw:
                    raise InputError(
                        "the header on standard input says that it is empty; pipe raw samples, with --rate"
                    )
                yield file
        except soundfile.LibsndfileError as error:
            raise InputError(
                f"standard input is not WAV ({error.error_string}); for raw samples, give --rate"
            ) from error

    def _block(self, file: soundfile.SoundFile, decoded: int) -> int:
        return file.samplerate // 16

    def _check_whole(self, file: soundfile.SoundFile, decoded: int) -> None:
        """A stream may stop anywhere."""


def read(path: str | PathLike[str], rate: int) -> NDArray[np.int16]:
    """A whole recording as mono int16 samples at `rate`."""
    return Recording(Path(path), rate).samples()


def header(path: Path) -> Header:
    """What a file says of itself, without decoding it; 0 seconds if it does not say."""
    with _open(path) as file:
        return Header(file.samplerate, _stated_frames(file) / file.samplerate)


def wav_bytes(samples: NDArray[np.int16], rate: int) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, format="WAV")
    return buffer.getvalue()


def to_int16(samples: NDArray[np.floating[Any]]) -> NDArray[np.int16]:
    """From full scale at ±1, rounding and clipping."""
    return np.rint(np.clip(samples, -1, 32767 / 32768) * 32768).astype(np.int16)


@contextmanager
def _open(path: Path) -> Iterator[soundfile.SoundFile]:
    headerless = InputError(f"{path} has no header to give its rate; convert it to WAV")
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file; only `edgekit listen -` reads a pipe")
        if path.suffix.lower() == ".raw":
            raise headerless
        with path.open("rb") as raw, _Stream(_source(path, raw)) as file:
            if file.format == "RAW":  # libsndfile has guessed from the extension
                raise headerless
            if _stated_frames(file) > MAX_HOURS * 3600 * file.samplerate:
                raise InputError(f"{path} is longer than {MAX_HOURS} hours; split it")
            yield file
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        raise InputError(
            f"{path} is truncated, damaged or not audio ({cause}); if it plays, {_CONVERT}"
        ) from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def _source(path: Path, raw: BinaryIO) -> BinaryIO | Path | bytes:
    """What to give libsndfile: as a rule the file's name, by which it reads fastest."""
    head = raw.read(_HEAD)
    raw.seek(0)
    if not head:
        raise InputError(f"{path} is empty")
    if head[4:8] == b"ftyp":
        raise InputError(f"{path} is M4A or MP4, which edgekit cannot read; {_CONVERT}")
    if head.startswith((b"ID3", b"\xff")):
        return raw  # which shows afterwards how much of an MP3 was read
    data = head.find(b"data")
    if (
        head.startswith(b"RIFF")
        and head[data + 4 : data + 8] == bytes(4)
        and int.from_bytes(head[4:8], "little") <= data
    ):
        patched = io.BytesIO(raw.read())  # its recorder left the length at zero; say to read to the end
        patched.getbuffer()[data + 4 : data + 8] = b"\xff" * 4
        return patched
    return path if os.name == "nt" else os.fsencode(path)


def _stated_frames(file: soundfile.SoundFile) -> int:
    return int(file.frames) if file.frames < 1 << 62 else 0


def _mix(block: NDArray[np.float32], covariance: NDArray[np.float64]) -> NDArray[np.float32]:
    """Mix along the channels' principal axis so far: a plain mean would halve or cancel a silent or inverted pair."""
    centred = block - block.mean(axis=0)
    covariance += centred.T @ centred
    axis = np.linalg.eigh(covariance)[1][:, -1]
    leading = axis[np.abs(axis) > np.abs(axis).max() / 2][0]
    return block @ (axis * np.sign(leading) / np.abs(axis).sum()).astype(np.float32)


def _sparse_spectrum(block: NDArray[np.float32]) -> NDArray[np.float64]:
    """The summed power spectrum of one stretch of 256 samples in every eight."""
    stretches = block[: len(block) // 256 * 256].reshape(-1, 256)[::8]
    return (np.abs(np.fft.rfft(stretches * np.hanning(256))) ** 2).sum(axis=0)
