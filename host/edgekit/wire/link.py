"""Requests and replies over a pyserial port that may drop, double or damage bytes. The twin of `link.c`."""

import secrets
import struct
import time
from collections.abc import Callable
from typing import Any

import serial

from edgekit.errors import BoardError
from edgekit.wire import framing

BAUD = 115200
PATIENCE = 4.0  # seconds without an answer before giving up
_DAMAGED, _NO_SESSION, _BAD_REQUEST = 1, 2, 3
_POLL = 0.05  # seconds that one read may block
_RESEND = 0.4  # seconds of silence before asking again


class BoardReset(BoardError):
    """The board has forgotten the session; greet it and start the utterance again."""


class NoAnswer(BoardError):
    """Nothing on the port speaks the protocol."""


class Link:
    """One request at a time, sent again until its reply comes. The board carries each out only once."""

    def __init__(self, port: Any) -> None:
        self.port = port
        self.port.timeout = _POLL
        self.resends = 0
        self.patience = PATIENCE
        self._sequence = secrets.randbits(
            16
        )  # so that a reply to an earlier run is not taken for one to this
        self._received = b""

    def request(
        self,
        command: int,
        argument: int = 0,
        payload: bytes | Callable[[int], bytes] = b"",
        *,
        slow: float = 0,
    ) -> tuple[int, bytes]:
        """The reply's status and payload. A callable `payload` is told how many tries have failed, so that it
        can shrink. `slow` is how many seconds the board may need beyond the usual."""
        self._sequence = (self._sequence + 1) & 0xFFFF
        header = struct.pack("<HBB", self._sequence, command, argument)
        give_up = time.monotonic() + self.patience + slow
        failures, heard = 0, False
        try:
            while True:
                frame = framing.encode(header + (payload(failures) if callable(payload) else payload))
                self.port.write(frame)
                reply, noise = self._await(_RESEND + 20 * len(frame) / self.port.baudrate)
                if reply:
                    return reply
                failures, heard = failures + 1, heard or noise
                self.resends += 1
                if time.monotonic() > give_up:
                    raise self._no_answer(heard)
                if self.port.baudrate != BAUD and time.monotonic() > give_up - self.patience * 0.75:
                    self.port.baudrate = BAUD  # as the board does when it resets or hears nothing
        except (serial.SerialException, OSError) as error:
            raise BoardError(f"lost {self.port.name}: was the cable pulled? ({error})") from error

    def _await(self, seconds: float) -> tuple[tuple[int, bytes] | None, bool]:
        """The reply if it comes in time and whole, and whether anything else was heard."""
        deadline, heard = time.monotonic() + seconds, False
        while time.monotonic() < deadline:
            data = self.port.read(max(1, self.port.in_waiting))
            heard = heard or bool(data)
            *frames, rest = (self._received + data).split(framing.END)
            self._received = rest[-65536:]
            damaged = False
            for body in map(framing.decode, filter(None, frames)):
                sequence, status = (
                    struct.unpack_from("<Hb", body) if body and len(body) >= 4 else (0, _DAMAGED)
                )
                if status == _DAMAGED:
                    damaged = True
                elif body and sequence == self._sequence and status <= _BAD_REQUEST:
                    return self._accept(status, body[4:]), True
            if damaged:
                break
        return None, heard

    def _accept(self, status: int, payload: bytes) -> tuple[int, bytes]:
        if status == _NO_SESSION:
            raise BoardReset(
                f"the board on {self.port.name} keeps resetting; check its power and its firmware"
            )
        if status == _BAD_REQUEST:
            raise BoardError(f"the firmware on {self.port.name} did not understand a request; flash it again")
        return status, payload

    def _no_answer(self, heard: bool) -> NoAnswer:
        if heard:
            return NoAnswer(
                f"{self.port.name} sends only noise; is it running edgekit's firmware, at {BAUD} baud?"
            )
        return NoAnswer(
            f"no answer from {self.port.name} in {self.patience:g} s; "
            "check the cable, and that the board runs edgekit's firmware"
        )
