import subprocess
import zlib
from contextlib import contextmanager

import numpy as np
import pytest

import edgekit
from edgekit import audio, dataset
from edgekit.device.enrolment import labels_on_board
from edgekit.emulation.start import emulate
from edgekit.errors import InputError
from edgekit.image import sources
from edgekit.wire.session import Session
from host_build import NATIVE, compile_program
from wires import pseudo_terminal


@pytest.fixture(scope="module")
def empty():
    return edgekit.train(None)


def stored(chip):
    store = chip.board.store
    return bytes(chip.core.machine.mem_read(store.address, store.pages * store.page_bytes))


@contextmanager
def booted(model, store=None, **options):
    """A virtual board whose store holds these bytes, as after a firmware update."""
    with emulate(edgekit.build(model, "virtual-m4", **options)) as chip:
        if store:
            chip.core.machine.mem_write(chip.board.store.address, store)
            chip.power_cycle()
        yield chip, Session(chip)


@pytest.fixture(scope="module")
def store_with_ada(empty, voices):
    with booted(empty) as (chip, session):
        edgekit.enroll_on_board(session, "ada", [voices / "enrol/ada"])
        return stored(chip)


def test_a_power_cut_leaves_the_old_set_or_the_new(empty, tmp_path):
    program = compile_program(tmp_path, sources.model_files(empty), NATIVE / "power_cuts.c")
    assert int(subprocess.run([program], stdout=subprocess.PIPE, check=True).stdout) > 500


@pytest.mark.parametrize("board", ["microbit", "microbit-v2", "nucleo-f429zi"])
def test_a_board_enrols_exactly_as_the_workstation_does(tool, empty, voices, clip, board):
    tool("qemu-system-arm")
    takes = {"José": sorted(voices.glob("test/ada/*")), "李": [voices / "test/ben/1.ogg"]}
    with edgekit.connect(empty, board) as session:
        edgekit.enroll_on_board(session, "gone", takes["李"])
        for label, files in takes.items():
            edgekit.enroll_on_board(session, label, files)
        edgekit.forget_on_board(session, "gone")
        assert edgekit.with_enrolments(session, empty).hash == edgekit.train(takes).hash
        assert edgekit.verify(session, empty, [audio.read(clip, 16000)[:20000]]).mismatches == []


def test_the_commands_enrol_pull_and_forget_without_a_trace(run, empty, voices, clip, tmp_path):
    empty.save(tmp_path / "empty.ekm")
    with emulate(edgekit.build(empty, "virtual-m4")) as chip, pseudo_terminal(chip) as (port, _):
        assert "knows: ada." in run("enroll", "--port", port, "ada", voices / "enrol/ada").stdout
        run("pull", tmp_path / "empty.ekm", "--port", port, "-o", tmp_path / "pulled.ekm")
        assert edgekit.Model.load(tmp_path / "pulled.ekm").identify_file(clip).label == "ada"
        assert "no enrolment named ben" in run("forget", "--port", port, "ben", status=2).stderr
        assert b"ada" in stored(chip)
        run("forget", "--port", port, "ada")
        assert set(stored(chip)) == {0xFF}


def test_enrolments_survive_an_update_and_replace_a_built_in_label(small_model, store_with_ada, clip):
    with booted(small_model(), store_with_ada) as (_, session):
        assert labels_on_board(session) == ["ada", "ben", "cleo"]
        assert edgekit.verify(session, small_model(), [clip]).mismatches == []
        with pytest.raises(InputError, match="erased the enrolment, but ada is built into"):
            edgekit.forget_on_board(session, "ada")


def test_another_basis_or_a_newer_format_is_reported_and_kept(small_model, empty, store_with_ada, voices):
    newer = bytearray(store_with_ada)
    newer[12] = 2
    newer[4:8] = zlib.crc32(newer[8 : 64 + empty.scorer.template_bytes]).to_bytes(4, "little")
    for model, store in [(small_model("telephone"), store_with_ada), (empty, bytes(newer))]:
        with booted(model, store) as (chip, session):
            assert (session.greeting.enrolled, session.greeting.unusable) == (0, 1)
            edgekit.enroll_on_board(session, "ada", [voices / "test/ada/1.ogg"])
            assert (session.greet().enrolled, session.greeting.unusable) == (1, 1)
            assert stored(chip)[:2048] == store[:2048]


def test_refusals_change_nothing(empty, store_with_ada, voices, tmp_path):
    (tmp_path / "short.wav").write_bytes(audio.wav_bytes(np.zeros(8000, np.int16), 16000))
    ben = dataset.recordings([voices / "test/ben"])
    with booted(empty, store_with_ada, spare=1) as (chip, session):
        for label, files, message in [
            ("ada", [tmp_path / "short.wav"], "too little speech"),
            ("ben", ben, "no room"),
            ("x" * 40, ben, "39 bytes"),
        ]:
            with pytest.raises(InputError, match=message):
                edgekit.enroll_on_board(session, label, files)
        assert stored(chip) == store_with_ada
