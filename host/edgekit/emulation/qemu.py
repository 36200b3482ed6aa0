"""A board in QEMU, with its UART on a loopback socket."""

import math
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import serial

from edgekit.errors import BoardError, InputError
from edgekit.image.build import Image

# Runs QEMU until edgekit's end of the pipe closes, which it does however edgekit dies.
_KEEPER = """
import subprocess, sys, threading
child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
threading.Thread(target=lambda: (sys.stdin.buffer.raw.read(1), child.kill()), daemon=True).start()
try:
    child.wait()
finally:
    child.kill()
"""


def instruction_shift(tick_hz: int) -> int:
    """With `-icount shift=N` an instruction lasts 2^N ns. This N makes that one to two ticks."""
    return math.ceil(math.log2(1e9 / tick_hz))


@contextmanager
def run(image: Image, *, counting: bool = False) -> Iterator[Any]:
    """Start QEMU on an image. With `counting`, its clock advances by instructions."""
    board, program = image.board, shutil.which("qemu-system-arm")
    assert board.qemu
    if not program:
        raise InputError(
            f"{board.name} needs qemu-system-arm on PATH; install QEMU, or use a virtual-* board"
        )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "firmware.elf").write_bytes(image.elf)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = [program, "-machine", board.qemu.machine, "-kernel", "firmware.elf"]
        command += [
            "-nodefaults",
            "-display",
            "none",
            "-monitor",
            "none",
            *["-serial", "null"] * board.qemu.serial,
        ]
        # A multiplexer buffers input, which spares a switch of threads per byte. No byte equals its escape, 256.
        command += [
            "-chardev",
            f"socket,id=link,host=127.0.0.1,port={port},server=on,wait=on,nodelay=on,mux=on",
        ]
        command += ["-serial", "chardev:link", "-echr", "256"]
        if counting:
            command += ["-icount", f"shift={instruction_shift(board.ticks_per_second)},align=off,sleep=off"]
        keep = [sys.executable, "-I", "-S", "-c", _KEEPER, *command]
        with subprocess.Popen(
            keep, cwd=folder, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True
        ) as keeper:
            assert keeper.stdin and keeper.stderr
            try:
                said = ""
                while "waiting for connection" not in said:
                    line = keeper.stderr.readline()
                    if not line:
                        raise BoardError(f"QEMU did not start {board.name}: {said.strip()}")
                    said += line
                with serial.serial_for_url(f"socket://127.0.0.1:{port}") as link:
                    yield link
            finally:
                keeper.stdin.close()
                keeper.wait()
