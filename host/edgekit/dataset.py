"""Finding labelled recordings in folders as people have them."""

import os
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from edgekit.errors import InputError
from edgekit.model import clean_label

Dataset = dict[str, list[Path]]
"""Label → its recordings, both in a fixed order."""

_READABLE = "wav wave bwf rf64 w64 flac ogg oga opus mp3 mp2 aif aiff aifc au snd caf sph"
_NEED_CONVERTING = "m4a mp4 aac wma amr 3gp webm mov"  # listed so that they are reported, not passed over
_SUFFIXES = {f".{suffix}" for suffix in f"{_READABLE} {_NEED_CONVERTING}".split()}
_CLUTTER = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}


def scan(folder: str | PathLike[str]) -> Dataset:
    """Each subfolder is a label, with its recordings at any depth; so is each recording at the top, by its stem."""
    folder = Path(folder)
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder; give one that holds a subfolder of recordings per label")
    data: Dataset = {}
    for entry in _entries(folder):
        if entry.is_dir():
            data.setdefault(clean_label(entry.name), []).extend(recordings([entry]))
        elif _is_recording(entry):
            data.setdefault(clean_label(entry.stem), []).append(entry)
    if not data:
        raise InputError(f"{folder} holds no recordings; it needs a subfolder or an audio file per label")
    return dict(sorted(data.items()))


def recordings(paths: Iterable[str | PathLike[str]]) -> list[Path]:
    """The files among `paths`, and the recordings at any depth in the folders among them."""
    found: list[Path] = []
    for path in map(Path, paths):
        inside = list(_walk(path, set())) if path.is_dir() else [path]
        if not inside:
            raise InputError(f"{path} holds no recordings; add some, or remove the folder")
        found += inside
    return found


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
    if folder.resolve() in visited:  # links may form a loop
        return
    visited.add(folder.resolve())
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _walk(entry, visited)
        elif _is_recording(entry):
            yield entry


def _entries(folder: Path) -> list[Path]:
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208 (names sort the same on every system; paths do not)
    except OSError as error:
        raise InputError(f"cannot read {folder}: {error.strerror}") from error
    entries = [folder / name for name in names if not name.startswith(".") and name not in _CLUTTER]
    for entry in entries:
        if not entry.exists():
            raise InputError(f"{entry} is a link to something that is missing; mend or remove it")
    return entries


def _is_recording(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES
