"""The firmware built for the workstation, under the address and undefined-behaviour sanitisers."""

import fcntl
import os
import select
import struct
import subprocess
import tempfile
import termios
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

from conftest import need
from edgekit.device.hil import verify
from edgekit.image import sources, toolchain
from edgekit.image.boards import DRIVERS, Board
from edgekit.wire.session import Session
from edgekit_codegen import render

NATIVE = Path(__file__).parent / "native"
FLAGS = ["-std=c99", "-O1", "-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-Werror"]
FLAGS += [
    *toolchain.WARNINGS,
    *(f"-I{folder}" for folder in (".", *sources.LIBRARY, sources.FIRMWARE / "app")),
]


@cache
def _runtime():
    """The runtime's objects, compiled once. The folder lasts as long as this process."""
    folder = tempfile.TemporaryDirectory()
    subprocess.run([need("gcc"), *FLAGS, "-c", *sources.library_files("*.c")], cwd=folder.name, check=True)
    return folder, sorted(Path(folder.name).glob("*.o"))


def compile_program(folder, texts, *arguments):
    """Write `texts` (name → C) to `folder`, and link them and `arguments` with the runtime."""
    for name, text in texts.items():
        Path(folder, name).write_text(text)
    own = [name for name in texts if name.endswith(".c")]
    subprocess.run(
        [need("gcc"), *FLAGS, *own, *arguments, *_runtime()[1], "-o", "program"], cwd=folder, check=True
    )
    return Path(folder, "program")


def compile_application(folder, model, learner_slots=0):
    """The boards' application, serving the link on its standard input and output."""
    board = replace(Board.load("virtual-m0"), name="native")
    config = render("board_config.h", board=board, learner_slots=learner_slots)
    config = config.replace(f"0x{board.store.address:08X}u", "native_store\nextern uint32_t native_store[];")
    texts = sources.model_files(model) | {"board_config.h": config}
    return compile_program(
        folder, texts, sources.FIRMWARE / "app/main.c", NATIVE / "board.c", DRIVERS / "ram_flash.c"
    )


class PipePort:
    """As much of a pyserial port as the link uses."""

    name, baudrate, timeout = "the native build", 115200, 0

    def __init__(self, process):
        self.input, self.output = process.stdin.fileno(), process.stdout.fileno()

    def write(self, data):
        os.write(self.input, data)

    def read(self, size):
        return os.read(self.output, size) if select.select([self.output], [], [], self.timeout)[0] else b""

    @property
    def in_waiting(self):
        return struct.unpack("i", fcntl.ioctl(self.output, termios.FIONREAD, bytes(4)))[0]


@contextmanager
def native_session(model, learner_slots=0):
    with tempfile.TemporaryDirectory() as folder:
        program = compile_application(folder, model, learner_slots)
        with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            yield Session(PipePort(process))
        assert process.returncode == 0


def verify_on_host(model, utterances, check="identify"):
    """Assert that the C equals the reference on these files or int16 arrays, and return the report."""
    with native_session(model, learner_slots=6 if check == "learn" else 0) as session:
        report = verify(session, model, utterances, check)
    assert not report.mismatches, "\n".join(map(str, report.mismatches))
    return report
