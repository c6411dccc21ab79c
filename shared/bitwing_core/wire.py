"""Frames on the serial link: kind, sequence number, payload and CRC-32, escaped, then a newline.

No frame holds Ctrl-C or Ctrl-D, so Ctrl-C always works and frames can travel inside the raw REPL.
"""

import struct
from binascii import crc32
from typing import NamedTuple

PROTOCOL = 1
# The smallest receive buffer among the boards, less its spare bytes. It drops what does not fit.
WINDOW_BYTES = 256
WINDOW_FRAMES = 4

# Requests. A reply has the kind and the sequence number of its request.
HELLO = 0x48
UPLOAD = 0x55
LOAD = 0x4C
SELECT = 0x53
RUN = 0x52
CHECKSUM = 0x43
QUIT = 0x51
# Replies only.
AGAIN = 0x41
FAILED = 0x46

# After a kernel's inputs, whether it finds its block as the last case left it. By default not.
CARRY_ON = b"+"
START_AFRESH = b"0"

# What an armed flight loop answers to Ctrl-C, which it does not obey.
ARMED_NOTICE = b"bitwing is armed"

END = b"\n"
_ESCAPES = ((b"\x1b", b"\x1b["), (END, b"\x1bJ"), (b"\x03", b"\x1bC"), (b"\x04", b"\x1bD"))


class Frame(NamedTuple):
    kind: int
    sequence: int
    payload: bytes


def encode(kind: int, sequence: int, payload: bytes) -> bytes:
    """A frame's bytes on the line: with its CRC-32, escaped, and ended."""
    data = bytes((kind, sequence)) + payload
    data += struct.pack("<I", crc32(data))
    for byte, escape in _ESCAPES:
        data = data.replace(byte, escape)
    return data + END


def decode(line: bytes) -> "Frame | None":
    """The frame in a line that ends with END, or None if it is damaged."""
    data = line[:-1]
    for byte, escape in reversed(_ESCAPES):
        data = data.replace(escape, byte)
    if len(data) < 6 or struct.pack("<I", crc32(data[:-4])) != data[-4:]:
        return None
    return Frame(data[0], data[1], data[2:-4])
