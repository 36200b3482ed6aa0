"""`flash`, with pyOCD replaced by a probe whose chip is emulated and whose serial port is a pseudo-terminal."""

from contextlib import ExitStack
from types import SimpleNamespace
from typing import NamedTuple

import pytest
from pyocd.core import exceptions

import edgekit
from edgekit.device import flash, probes
from edgekit.emulation.start import emulate
from edgekit.wire.ports import open_session
from wires import pseudo_terminal

V2, V1 = "9904360259794e45", "9900000031324e45"


class Bench:
    """Stands in for pyOCD's Session, its target and its FlashLoader."""

    def __init__(self, chip, port):
        self.chip, self.port, self.target = chip, port, self
        self.probes, self.ports, self.part, self.locked, self.failure = [V2], [V2], 0x52833, False, None
        self.erases, self.takes_effect = [], True

    def session(self, probe, options):
        if self.failure:
            raise self.failure
        self.locked &= not options["auto_unlock"]
        return self

    def loader(self, session, chip_erase):
        self.erases.append(chip_erase)
        return self

    def add_data(self, address, data):
        self.data = data
        return self

    def read32(self, address):
        return {0x10000100: self.part}[address]

    def persist_unlock(self):
        self.erases.append("unlocked for good")

    def is_locked(self):
        return self.locked

    def reset(self):
        """The chip runs in the pseudo-terminal's thread, so that thread restarts it."""

        def restart():
            del self.chip.tick
            if self.takes_effect:
                self.chip.core.machine.mem_write(0, self.data)
                self.chip.core.machine.ctl_flush_tb()
            self.chip.power_cycle()

        self.chip.tick = restart

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    commit = __exit__


@pytest.fixture
def bench(small_model, monkeypatch):
    """A micro:bit v2 that runs the small model."""
    with ExitStack() as stack:
        chip = stack.enter_context(emulate(edgekit.build(small_model(), "microbit-v2")))
        chip.on_wire = lambda byte, _: byte  # a pseudo-terminal does not pass the baud rate on
        bench = Bench(chip, stack.enter_context(pseudo_terminal(chip))[0])
        found = lambda **_: [SimpleNamespace(unique_id=id) for id in bench.probes]  # noqa: E731
        monkeypatch.setattr(probes.ConnectHelper, "get_all_connected_probes", found)
        monkeypatch.setattr(probes, "comports", lambda: [Port(bench.port, id.upper()) for id in bench.ports])
        monkeypatch.setattr(probes, "Session", bench.session)
        monkeypatch.setattr(probes, "FlashLoader", bench.loader)
        monkeypatch.setattr(flash, "_BOOT_SECONDS", 0.5)
        yield bench


class Port(NamedTuple):
    device: str
    serial_number: str


@pytest.fixture
def stricter(voices, tmp_path):
    edgekit.train(voices / "enrol", false_accept=0.001).save(tmp_path / "stricter.ekm")
    return tmp_path / "stricter.ekm"


def test_flash_finds_the_board_keeps_its_enrolments_and_confirms(run, bench, stricter, voices):
    assert bench.port in run("boards").stdout
    run("enroll", "--port", bench.port, "dan", voices / "test/stranger/1.ogg")
    assert "with 1 labels enrolled" in run("flash", stricter, "--board", "microbit-v2").stdout
    assert bench.erases == ["sector"]
    with open_session(bench.port) as session:
        assert session.greeting.model_hash == edgekit.Model.load(stricter).hash


@pytest.mark.parametrize(
    ("state", "status", "message"),
    [
        ({"probes": [], "ports": []}, 1, "no probe is attached"),
        ({"probes": []}, 1, "udev rules"),
        ({"probes": [V2, "9905aa"]}, 2, "choose with --probe"),
        ({"probes": [V1], "ports": [V1]}, 2, "use --board microbit"),
        ({"ports": []}, 1, "give it with --port"),
        ({"part": 0x52832}, 2, "wrote nothing"),
        ({"locked": True}, 1, "--erase unlocks it"),
        ({"failure": exceptions.DebugError("No cores were discovered")}, 1, "--erase unlocks it"),
        ({"failure": exceptions.ProbeError("in use")}, 1, "close any debugger"),
    ],
)
def test_each_obstacle_gets_its_message_and_nothing_is_erased(run, bench, model_file, state, status, message):
    vars(bench).update(state)
    assert message in run("flash", model_file, "--board", "microbit-v2", status=status).stderr
    assert bench.erases == []


def test_erase_unlocks_when_asked(run, bench, model_file):
    bench.locked = True
    run("flash", model_file, "--board", "microbit-v2", "--erase")
    assert bench.erases == ["chip", "unlocked for good"]


def test_a_board_that_still_runs_the_old_model_is_a_failure(run, bench, stricter):
    bench.takes_effect = False
    assert "does not run" in run("flash", stricter, "--board", "microbit-v2", status=1).stderr


def test_the_drive_takes_the_image_unless_that_would_lose_enrolments(
    run, bench, model_file, voices, tmp_path
):
    copy = ["flash", model_file, "--board", "microbit-v2", "--drive", tmp_path]
    assert "is not a board's" in run(*copy, status=1).stderr
    (tmp_path / "DETAILS.TXT").write_text(f"Unique ID: {V1}\n")
    assert "belongs to a microbit;" in run(*copy, status=2).stderr
    (tmp_path / "DETAILS.TXT").write_text(f"Unique ID: {V2}\n")
    run("enroll", "--port", bench.port, "dan", voices / "test/stranger/1.ogg")
    assert "holds enrolments" in run(*copy, status=2).stderr
    assert not (tmp_path / "edgekit.hex").exists()
    run(*copy, "--erase")
    assert (tmp_path / "edgekit.hex").read_bytes() == edgekit.build(
        edgekit.Model.load(model_file), "microbit-v2"
    ).hex()
