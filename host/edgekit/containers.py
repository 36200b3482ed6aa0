"""Opening audio files with libsndfile, and noticing when it has not given all of one."""

import io
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import soundfile

from edgekit.errors import InputError

MAX_HOURS = 24
_CONVERT = "convert it: ffmpeg -i INPUT OUTPUT.flac"
_HEAD = 4096  # bytes
_OGG_PAGE = 65307  # bytes at most
_STREAMED = 0x7F000000  # a header that claims this many bytes was written before the length was known


class Stream(soundfile.SoundFile):  # type: ignore[misc]
    """Reads strictly forwards. soundfile otherwise seeks after each read, which makes MP3 click."""

    def __init__(self, source: Any, **options: Any) -> None:
        super().__init__(source, **options)
        self.bytes_read = getattr(source, "tell", lambda: math.inf)

    def seekable(self) -> bool:
        return False

    @property
    def stated_frames(self) -> int:
        """0 if the header does not say."""
        return int(self.frames) if self.frames < 1 << 62 else 0


@contextmanager
def open_audio(path: Path) -> Iterator[Stream]:
    """Whatever goes wrong, also while reading, becomes an InputError that names the file."""
    headerless = InputError(f"{path} has no header to give its rate; convert it to WAV")
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file; only `edgekit listen -` reads a pipe")
        if path.suffix.lower() == ".raw":
            raise headerless
        with path.open("rb") as raw, Stream(_source(path, raw)) as file:
            if file.format == "RAW":  # libsndfile has guessed from the extension
                raise headerless
            if file.stated_frames > MAX_HOURS * 3600 * file.samplerate:
                raise InputError(f"{path} is longer than {MAX_HOURS} hours; split it")
            yield file
    except soundfile.LibsndfileError as error:
        cause = error.error_string.rstrip(".")
        raise InputError(
            f"{path} is truncated, damaged or not audio ({cause}); if it plays, {_CONVERT}"
        ) from error
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error


def check_whole(path: Path, file: Stream, decoded: int) -> None:
    """Raise unless the `decoded` frames were all of the file. libsndfile at most notes that in its log."""
    size, log = path.stat().st_size, file.extra_info
    if file.format == "MP3":
        # Without a tag, its length is a guess from its first frame, and reading stops there.
        is_tagged = re.search(b"Xing|Info|VBRI", _peek(path, 0, 1 << 20))
        is_short = decoded < 0.98 * file.stated_frames - 2304 if is_tagged else file.bytes_read() < 0.9 * size
    elif file.format == "OGG":
        tail = _peek(path, max(0, size - _OGG_PAGE), _OGG_PAGE)
        if tail.rpartition(b"OggS\0")[2][9:13] != _peek(
            path, 14, 4
        ):  # the last page's stream, and the first's
            raise InputError(f"{path} is several Ogg streams in a row, or truncated; {_CONVERT}")
        is_short = "Junk after the last page" in log and "lacks an end-of-stream" in log
    else:
        sizes = re.findall(r"(?:data|SSND|Data Size|Riff size|riff) *: (\d+) \(should be (\d+)\)", log)
        is_short = any(int(found) + 1 < int(claimed) < _STREAMED for claimed, found in sizes)
        is_short = is_short or decoded < file.stated_frames or (decoded == 0 and size > _HEAD)
    if is_short:
        raise InputError(
            f"{path} is truncated after {decoded / file.samplerate:.1f} s, or misstates its length; "
            f"copy it again, or {_CONVERT}"
        )


def _source(path: Path, raw: BinaryIO) -> BinaryIO | Path | bytes:
    """What to give libsndfile: as a rule the file's name, by which it reads fastest."""
    head = _peek(path, 0, _HEAD)
    if not head:
        raise InputError(f"{path} is empty")
    if head[4:8] == b"ftyp":
        raise InputError(f"{path} is M4A or MP4, which edgekit cannot read; {_CONVERT}")
    if head.startswith((b"ID3", b"\xff")):
        return raw  # which shows afterwards how much of an MP3 was read
    data, riff_size = head.find(b"data"), int.from_bytes(head[4:8], "little")
    if head.startswith(b"RIFF") and riff_size <= data and head[data + 4 : data + 8] == bytes(4):
        patched = io.BytesIO(raw.read())  # its recorder left the length at zero; say to read to the end
        patched.getbuffer()[data + 4 : data + 8] = b"\xff" * 4
        return patched
    return path if os.name == "nt" else os.fsencode(path)


def _peek(path: Path, offset: int, count: int) -> bytes:
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(count)
