import pytest

from edgekit import dataset
from edgekit.errors import InputError


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def found(folder):
    return {
        label: [p.relative_to(folder).as_posix() for p in paths]
        for label, paths in dataset.scan(folder).items()
    }


def test_clutter_is_passed_over_and_depth_is_not(tmp_path):
    make(tmp_path, ".DS_Store", "notes.txt", "__MACOSX/a/x.wav", "Mary Ann/._x.wav", "Mary Ann/X.WAV")
    make(tmp_path, "19/198/19-198-0.flac", "19/198/19-198.trans.txt", "19/phone.m4a")
    assert found(tmp_path) == {"19": ["19/198/19-198-0.flac", "19/phone.m4a"], "Mary Ann": ["Mary Ann/X.WAV"]}


def test_a_flat_folder_has_a_label_per_file(tmp_path):
    make(tmp_path, "alice.wav", "bob.mp3", "bob/more.wav")
    assert found(tmp_path) == {"alice": ["alice.wav"], "bob": ["bob/more.wav", "bob.mp3"]}


def test_both_spellings_of_an_accent_are_one_label(tmp_path):
    make(tmp_path, "Jose\u0301/a.wav", "Jos\u00e9/b.wav")
    assert {label: len(paths) for label, paths in found(tmp_path).items()} == {"Jos\u00e9": 2}


def test_links_are_followed_once(tmp_path):
    make(tmp_path, "elsewhere/a.wav", "data/bob/b.wav")
    (tmp_path / "data/alice").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "data/bob/loop").symlink_to(tmp_path / "data/bob")
    assert found(tmp_path / "data") == {"alice": ["alice/a.wav"], "bob": ["bob/b.wav"]}


def test_nothing_is_dropped_in_silence(tmp_path):
    make(tmp_path, "alice/a.wav", "bob/readme.txt")
    with pytest.raises(InputError, match="bob holds no recordings"):
        dataset.scan(tmp_path)
    (tmp_path / "bob/b.wav").symlink_to(tmp_path / "gone.wav")
    with pytest.raises(InputError, match=r"b\.wav is a link to something that is missing"):
        dataset.scan(tmp_path)
