"""Boards without hardware. Each emulator appears to the rest of edgekit as a pyserial port."""
