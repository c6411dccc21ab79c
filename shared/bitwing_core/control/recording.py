"""Writes a log's pages: a checkpoint of the state, and then each tick's inputs and a check.

A page is MAGIC, CHECKSUM, COUNT, FLAGS, FIRST_TICK, the state, and COUNT records. The checksum is
kept up as the page grows, so a page is whole after every tick.
"""

from bitwing_core.control import layout as at
from bitwing_core.control.arithmetic import absorb
from bitwing_core.fixed.words import STATUS, Words, kernel, view

__all__ = ["checkpoint", "record"]

MAGIC, CHECKSUM, COUNT, FLAGS, FIRST_TICK, STATE = range(6)
MAGIC_WORD = int.from_bytes(b"\xb7BW\x1a", "little")
# FLAGS holds these bits, and above them the number of words in the state.
OPENS, CLOSES, FLAG_BITS = 1, 2, 8
RECORDS = STATE + at.STATE_WORDS
RECORD_WORDS = 9
PAGE_TICKS = 64
PAGE_WORDS = RECORDS + PAGE_TICKS * RECORD_WORDS


def sealed(checksum: int, word: int) -> int:
    """The shift carries high bits back down, which a product alone never does."""
    mixed = absorb(checksum, word)
    return mixed ^ (mixed >> 16 & 0xFFFF)


def state_check(block: Words) -> int:
    """Sixteen bits that depend on every output and state word."""
    digest = 1
    for n in range(at.STATE_WORDS):
        digest = absorb(digest, block[STATUS + n])
    return digest >> 16


def _pair(low: int, high: int) -> int:
    """The high half is a signed 16-bit number."""
    return low & 0xFFFF | high << 16


def _signed(half: int) -> int:
    return ((half & 0xFFFF) ^ 0x8000) - 0x8000


def _channels(a: int, b: int, byte: int) -> int:
    return a & 0xFFF | (b & 0xFFF) << 12 | _signed(byte << 8) << 16


def _packed(block: Words) -> tuple[int, ...]:
    arm = block[at.CHANNELS + 4] & 0xFFF | (block[at.FRESH] & 15) << 12
    return (
        block[at.TIME],
        block[at.PRESSURE],
        _pair(block[at.GYRO], _signed(block[at.GYRO + 1])),
        _pair(block[at.GYRO + 2], _signed(block[at.ACCEL])),
        _pair(block[at.ACCEL + 1], _signed(block[at.ACCEL + 2])),
        _channels(block[at.CHANNELS], block[at.CHANNELS + 1], arm & 0xFF),
        _channels(block[at.CHANNELS + 2], block[at.CHANNELS + 3], arm >> 8),
        _pair(block[at.BATTERY], _signed(block[at.TEMPERATURE])),
        _pair(block[at.PITOT], state_check(block)),
    )


def restore_inputs(block: Words, words: Words, start: int) -> int:
    """Sets the block's inputs from the record at `start`, and returns the record's check."""
    saved = view(words, start)
    block[at.TIME], block[at.PRESSURE] = saved[0], saved[1]
    for n in range(3):
        block[at.GYRO + 2 * n], block[at.GYRO + 2 * n + 1] = (
            _signed(saved[2 + n]),
            saved[2 + n] >> 16,
        )
    for n in range(2):
        block[at.CHANNELS + 2 * n], block[at.CHANNELS + 2 * n + 1] = (
            saved[5 + n] & 0xFFF,
            saved[5 + n] >> 12 & 0xFFF,
        )
    arm = saved[5] >> 24 & 0xFF | (saved[6] >> 24 & 0xFF) << 8
    block[at.CHANNELS + 4], block[at.FRESH] = arm & 0xFFF, arm >> 12
    block[at.BATTERY], block[at.TEMPERATURE] = saved[7] & 0xFFFF, saved[7] >> 16
    block[at.PITOT] = _signed(saved[8])
    return saved[8] >> 16


@kernel
def checkpoint(block: Words, page: Words, tick: int, flags: int) -> None:
    """Starts a page with the state that the tick numbered `tick` will begin from."""
    flags |= at.STATE_WORDS << FLAG_BITS
    page[MAGIC], page[COUNT], page[FLAGS], page[FIRST_TICK] = MAGIC_WORD, 0, flags, tick
    checksum = sealed(sealed(MAGIC_WORD, flags), tick)
    for n in range(at.STATE_WORDS):
        page[STATE + n] = word = block[STATUS + n]
        checksum = sealed(checksum, word)
    page[CHECKSUM] = checksum


@kernel
def record(block: Words, page: Words) -> int:
    """Adds the tick that has just run. Returns whether the page is full."""
    count, checksum = page[COUNT], page[CHECKSUM]
    if count < PAGE_TICKS:
        target, words = view(page, RECORDS + count * RECORD_WORDS), _packed(block)
        for n in range(RECORD_WORDS):
            target[n] = words[n]
            checksum = sealed(checksum, words[n])
        count += 1
        page[COUNT], page[CHECKSUM] = count, checksum
    return count == PAGE_TICKS
