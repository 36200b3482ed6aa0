import json
import re
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pytest

import edgekit
from conftest import ROOT
from edgekit import audio


def test_the_demo_names_the_members_and_not_the_stranger(run):
    shown = run("demo").stdout
    named = re.findall(r"test.(\w+).\d\.ogg: (\w+)", shown)
    assert named == [
        (name, name.replace("stranger", "unknown")) for name in sorted(["ada", "ben", "cleo", "stranger"] * 2)
    ]
    assert "0 mismatches" in shown


def test_help_loads_nothing_heavy():
    code = "import sys, edgekit.cli; sys.exit(bool({'numpy', 'rich', 'jinja2'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_identify_gives_a_line_per_file_and_goes_on_past_a_bad_one(run, model_file, voices, clip, tmp_path):
    (tmp_path / "mute.wav").write_bytes(audio.wav_bytes(np.zeros(16000, np.int16), 16000))
    files = [clip, tmp_path / "missing.wav", voices / "test/stranger/1.ogg", tmp_path / "mute.wav"]
    result = run("identify", model_file, *files, "--json", status=2)
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(line["outcome"], line["label"], len(line["scores"])) for line in lines] == [
        ("match", "ada", 3),
        ("unknown", None, 3),
        ("no-speech", None, 0),
    ]
    assert lines[0]["file"] == str(clip) and "missing.wav" in result.stderr


def test_the_json_fields_that_scripts_rely_on(run, model_file, voices, clip):
    def fields(*words):
        return json.loads(run(*words, "--json").stdout.splitlines()[0])

    assert (
        fields("info", model_file).items()
        >= {"labels": ["ada", "ben", "cleo"], "orders": {"ada": 64, "ben": 64, "cleo": 64}}.items()
    )
    rates = {
        "accuracy": 1,
        "eer": 0,
        "correct": 1,
        "false_inclusion": 0,
        "false_rejection": 0,
        "strangers_admitted": 0,
    }
    assert fields("evaluate", model_file, voices / "test").items() >= (rates | {"trials": 8}).items()
    assert list(fields("listen", model_file, clip)) == ["start", "end", "outcome", "label"]
    assert fields("hil", model_file, clip, "--board", "virtual-m4").keys() >= {
        "utterances",
        "frames",
        "mismatches",
    }
    cost = fields("profile", model_file, clip, "--board", "virtual-m4")
    assert cost["unit"] == "instructions" and list(cost["per_frame"]) == ["front_end", "scoring", "total"]


def test_features_are_the_models_own(run, model_file, small_model, clip, tmp_path):
    run("features", clip, "-o", tmp_path / "f.npy")
    assert np.load(tmp_path / "f.npy").shape[1] == 24
    run("features", clip, "-o", tmp_path / "f.npy", "--model", model_file)
    assert np.array_equal(
        np.load(tmp_path / "f.npy"), small_model().front_end.features(audio.read(clip, 16000))
    )


def test_forget_then_enroll_restores_the_household(run, model_file, voices):
    before = edgekit.Model.load(model_file).hash
    run("forget", model_file, "cleo")
    assert b"cleo" not in model_file.read_bytes()
    run("enroll", model_file, "cleo", voices / "enrol/cleo")
    assert edgekit.Model.load(model_file).hash == before


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("train voices/enrol -o mine.txt", "edgekit did not write it"),
        ("train voices/enrol -o x --recipe vice", "did you mean voice?"),
        ("train voices/enrol -o x --false-accept 3", "between 0 and 1"),
        ("train nowhere -o x", "not a folder"),
        ("train -o x", "--empty"),
        ("train --empty -o x --recipe vq", "needs recordings"),
        ("train voices/enrol -o mine.txt/x", "cannot write"),
        ("info mine.txt", "not an edgekit model"),
        ("forget home.ekm dan", "no label 'dan'"),
        ("enroll home.ekm dan mine.txt", "not audio"),
        ("enroll home.ekm", "LABEL"),
        ("features voices/test/ada/1.ogg -o mine.txt", "edgekit did not write it"),
        ("features voices/test/ada/1.ogg -o home.ekm", "another kind"),
        ("evaluate home.ekm voices/test --report home.ekm", "another kind"),
        ("hil home.ekm voices/test --board virtual-m0 --junit home.ekm", "another kind"),
        ("evaluate home.ekm voices/test/ada", "give the one above"),
        ("record mine.txt dan", "cannot write"),
        ("build home.ekm --board microbot -o x", "did you mean microbit?"),
        ("hil home.ekm voices/test", "give --board"),
        ("hil home.ekm voices/test --board virtual-m0 --emulator qemu", "use --emulator unicorn"),
        ("flash home.ekm --board virtual-m0", "no probe"),
        ("export home.ekm -o mine.txt", "cannot write"),
    ],
)
def test_bad_input_gets_a_message_and_loses_nothing(run, model_file, voices, monkeypatch, line, message):
    monkeypatch.chdir(model_file.parent)
    shutil.copytree(voices, "voices")
    (model_file.parent / "mine.txt").write_text("my own notes")
    before = {path: path.read_bytes() for path in model_file.parent.rglob("*") if path.is_file()}
    assert message in run(*line.split(), status=2).stderr
    assert {path: path.read_bytes() for path in model_file.parent.rglob("*") if path.is_file()} == before


def test_the_readmes_commands_run(run, voices, tmp_path, monkeypatch):
    """All but those that need a microphone or a board, which have their own tests."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(voices / "enrol", "recordings")
    shutil.copytree(voices / "test", "others")
    shutil.copy(voices / "test/ben/1.ogg", "hello.wav")
    lines = re.findall(
        r"^edgekit (?!turns|record|flash|enroll|listen \S+ +#)(.*)", (ROOT / "README.md").read_text(), re.M
    )
    assert len(lines) >= 6
    for line in lines:
        run(*shlex.split(line, comments=True))


def test_the_manuals_python_runs(voices, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(voices / "enrol", "recordings")
    shutil.copytree(voices / "test", "others")
    shutil.copy(voices / "test/ben/1.ogg", "hello.wav")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL):
        exec(block, names)
    assert names["result"].label == "ben"


def test_the_manual_names_every_command_and_option():
    from edgekit.cli import main

    manual = (ROOT / "docs/commands.md").read_text()
    words = {f"`{name}" for name in main.commands}
    words |= {
        max(p.opts, key=len) for c in main.commands.values() for p in c.params if p.opts[0].startswith("--")
    }
    assert {word for word in words if word not in manual} == set()
