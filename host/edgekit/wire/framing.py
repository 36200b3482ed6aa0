"""Frames on the wire: a body and its CRC-32, escaped and delimited as in SLIP. The twin of `framing.c`."""

import zlib

END = b"\xc0"


def encode(body: bytes) -> bytes:
    checked = body + zlib.crc32(body).to_bytes(4, "little")
    return END + checked.replace(b"\xdb", b"\xdb\xdd").replace(END, b"\xdb\xdc") + END + END


def decode(frame: bytes) -> bytes | None:
    """The body of what came between two ENDs, or None if it is damaged."""
    checked = frame.replace(b"\xdb\xdc", END).replace(b"\xdb\xdd", b"\xdb")
    body, check = checked[:-4], checked[-4:]
    return body if body and zlib.crc32(body).to_bytes(4, "little") == check else None
