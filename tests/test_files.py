import os
import signal
from pathlib import Path

import pytest

from edgekit import files
from edgekit.errors import InputError

OURS = files.SIGNATURE.encode()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != ".edgekit-files.json"}


def test_only_our_own_file_is_replaced(tmp_path):
    files.write_file(tmp_path / "a", OURS + b"1")
    files.write_file(tmp_path / "a", b"2")
    with pytest.raises(InputError, match="edgekit did not write it"):
        files.write_file(tmp_path / "a", OURS)
    assert contents(tmp_path) == {"a": b"2"}


def test_a_link_and_its_targets_mode_are_kept(tmp_path):
    files.write_file(tmp_path / "a", OURS)
    (tmp_path / "a").chmod(0o600)
    (tmp_path / "link").symlink_to("a")
    files.write_file(tmp_path / "link", OURS + b"new")
    assert (tmp_path / "a").read_bytes() == OURS + b"new"
    assert (tmp_path / "a").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("failure", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_midway_leaves_the_old_folder_whole(tmp_path, monkeypatch, failure):
    files.write_folder(tmp_path, "image", {"a": b"1", "b": b"1"})
    calls = iter([None, failure])

    def fsync(_):
        if error := next(calls):
            raise error

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises((InputError, KeyboardInterrupt)):
        files.write_folder(tmp_path, "image", {"a": b"2", "b": b"2"})
    assert contents(tmp_path) == {"a": b"1", "b": b"1"}


def test_ctrl_c_among_the_renames_leaves_the_new_folder_whole(tmp_path, monkeypatch):
    replace = Path.replace
    monkeypatch.setattr(Path, "replace", lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGINT)))
    with pytest.raises(KeyboardInterrupt):
        files.write_folder(tmp_path, "image", {"a": b"2", "b": b"2"})
    assert contents(tmp_path) == {"a": b"2", "b": b"2"}


def test_a_folder_keeps_the_users_files_and_edits(tmp_path):
    files.write_folder(tmp_path, "image", {"stale": b"1", "edited": b"1"})
    (tmp_path / "mine").write_bytes(b"mine")
    (tmp_path / "edited").write_bytes(b"edit")
    for name in ("mine", "edited"):
        with pytest.raises(InputError, match=name):
            files.write_folder(tmp_path, "image", {name: b"2"})
    files.write_folder(tmp_path, "image", {"new": b"2"})
    assert contents(tmp_path) == {"mine": b"mine", "edited": b"edit", "new": b"2"}


def test_one_kind_of_output_never_replaces_another(tmp_path):
    files.write_folder(tmp_path, "library", {"a": b"1"})
    with pytest.raises(InputError, match="holds edgekit's library"):
        files.write_folder(tmp_path, "image", {"b": b"2"})
    for _ in range(2):
        files.write_file(tmp_path / "m", b"PK" + OURS + b": model")
    with pytest.raises(InputError, match="another kind"):
        files.write_file(tmp_path / "m", OURS + b": report")
