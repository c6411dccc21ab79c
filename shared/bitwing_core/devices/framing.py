"""Finds frames that have a checksum, in bytes that may start anywhere and have holes.

A frame that fails is searched again from its second byte, so no false start can hide a true one.
"""

from collections.abc import Callable
from typing import NamedTuple

from bitwing_core.devices.octets import byte_at, little_16
from bitwing_core.devices.sticks import STICK_WORDS
from bitwing_core.fixed.words import Words, repeated

# The buffer has the last bytes of the chunk before, and then a new chunk from the UART.
KEPT_BYTES = 64
CHUNK_BYTES = 128
_BYTE_MASK = 255
# Room for any index that the proof cannot rule out.
BUFFER_WORDS = 80
# After the sticks' words: where in the buffer the search has come to, and where its bytes end;
# and the next byte to sum, and how many are left. Beyond these, the words are the protocol's.
START, END, _AT, _LEFT, _IS_SUMMED, _CHECKSUM, _MOVED, FRAMING_WORDS = range(
    STICK_WORDS, STICK_WORDS + 8
)
# Noise that is all false starts has to share these.
MOST_STEPS = 3 * CHUNK_BYTES
_HEADER_BYTES = 3


class Protocol(NamedTuple):
    """`length` takes a frame's first three bytes, and gives its size, or zero if it is none.

    `add` takes the own words, the checksum, a byte and how many follow it. It starts from zero at
    the frame's third byte, and must end at `total`. `take` gets the buffer and the frame's start.
    """

    length: Callable[[int, int, int], int]
    add: Callable[[Words, int, int, int], int]
    total: int
    take: Callable[[Words, Words, Words, int], None]


def framing_step(buffer: Words, own: Words, block: Words, protocol: Protocol) -> int:
    """Sums one byte, or looks at one place. It returns whether there is more to do."""
    left = own[_LEFT] & 63
    if left:
        at = own[_AT] & _BYTE_MASK
        own[_CHECKSUM] = protocol.add(own, own[_CHECKSUM], byte_at(buffer, at), left - 1)
        own[_AT] = at + 1
        own[_LEFT] = left - 1
        return True
    start = own[START] & _BYTE_MASK
    if own[_IS_SUMMED]:
        own[_IS_SUMMED] = False
        own[START] = start + 1
        if own[_CHECKSUM] == protocol.total:
            protocol.take(buffer, own, block, start)
            own[START] = own[_AT]
        return True
    held = (own[END] & _BYTE_MASK) - start
    if held < _HEADER_BYTES:
        return False
    length = protocol.length(
        byte_at(buffer, start), byte_at(buffer, start + 1), byte_at(buffer, start + 2)
    )
    if length:
        if length > held:
            return False
        own[_AT], own[_LEFT], own[_CHECKSUM], own[_IS_SUMMED] = start + 2, length - 2, 0, True
    else:
        own[START] = start + 1
    return True


@repeated(KEPT_BYTES // 4)
def keep_tail(buffer: Words, own: Words) -> int:
    """Moves the last bytes to just before the next chunk, for a frame that has not all come."""
    n = own[_MOVED] & KEPT_BYTES // 4 - 1
    count = (own[END] & _BYTE_MASK) - KEPT_BYTES & _BYTE_MASK
    at = count + 4 * n >> 1 << 1 & _BYTE_MASK
    low, middle, high = little_16(buffer, at), little_16(buffer, at + 2), little_16(buffer, at + 4)
    if count & 1:
        low, middle = low >> 8 | (middle & 0xFF) << 8, middle >> 8 | (high & 0xFF) << 8
    buffer[n] = low | (middle ^ 0x8000) - 0x8000 << 16
    own[_MOVED] = n + 1
    if n < KEPT_BYTES // 4 - 1:
        return True
    # A search that ran out of steps gives up what it had begun.
    own[START] = max((own[START] & _BYTE_MASK) - count, 0)
    own[_LEFT] = own[_IS_SUMMED] = 0
    return False
