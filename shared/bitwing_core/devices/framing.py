"""Finds frames that have a checksum, in bytes that may start anywhere and have holes.

A frame that fails is searched again from its second byte, so no false start can hide a true one.
"""

from collections.abc import Callable

from bitwing_core.devices.octets import byte_at
from bitwing_core.devices.sticks import STICK_WORDS
from bitwing_core.fixed.words import Words

# The bytes from the UART, which are the kernel's other array.
CHUNK_BYTES = 128
# After the sticks' words: how many bytes the chunk has, and how many have gone into the ring;
# where in the ring the frame starts, and how many bytes from there are held, and have been seen.
COUNT, TAKEN, _START, _HELD, _SEEN = range(STICK_WORDS, STICK_WORDS + 5)
# These two are the protocol's.
LENGTH, CHECKSUM, _RING = range(_SEEN + 1, _SEEN + 4)
_RING_MASK = 63
FRAMING_WORDS = _RING + _RING_MASK + 1
# Noise that is all false starts has to share these.
MOST_STEPS = 3 * CHUNK_BYTES
# What a protocol says of a frame, after each of its bytes.
WRONG, UNFINISHED, WHOLE = range(3)


def framing_step(
    chunk: Words,
    own: Words,
    block: Words,
    judge: Callable[[Words, int, int], int],
    take: Callable[[Words, Words], None],
) -> int:
    """Looks at one byte, and returns whether there was one. `judge` gets its place and value."""
    start, held, seen = own[_START] & _RING_MASK, own[_HELD] & _RING_MASK, own[_SEEN] & _RING_MASK
    taken = own[TAKEN]
    if seen >= held and taken >= own[COUNT]:
        return False
    if seen >= held:
        taken &= CHUNK_BYTES - 1
        own[_RING + (start + held & _RING_MASK)] = byte_at(chunk, taken)
        own[TAKEN] = taken + 1
        own[_HELD] = held = held + 1
    value = own[_RING + (start + seen & _RING_MASK)] & 0xFF
    verdict = judge(own, seen, value)
    if verdict == UNFINISHED:
        own[_SEEN] = seen + 1
        return True
    used = 1
    if verdict == WHOLE:
        take(own, block)
        used += seen
    own[_START] = start + used
    own[_HELD] = held - used
    own[_SEEN] = 0
    return True
