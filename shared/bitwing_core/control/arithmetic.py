"""The small arithmetic of the control laws. Unless a comment says otherwise, numbers are in Q12."""

from bitwing_core.control.layout import STEP
from bitwing_core.fixed.words import Words, nearer_end, outside, wrapping_product

Triple = tuple[int, int, int]
_HASH_FACTOR = 0x2C1B3C6D


def times(a: int, b: int) -> int:
    """For a product below 128."""
    return a * b >> 12


def scaled(value: int, share: int) -> int:
    """A long value times a share in Q15, of at most two."""
    return (value >> 15) * share + ((value & 0x7FFF) * share >> 15)


def clamp(value: int, low: int, high: int) -> int:
    return nearer_end(value, low, high) if outside(value, low, high) else value


def triple(block: Words, at: int, shift: int = 0) -> Triple:
    return block[at] >> shift, block[at + 1] >> shift, block[at + 2] >> shift


def cross(a: Triple, b: Triple) -> Triple:
    """The fraction bits add up."""
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


def step_seconds(block: Words) -> int:
    """The time since the last tick, in Q18."""
    return block[STEP] * 8590 >> 15


def share_of_step(block: Words, per_second: int) -> int:
    """How far, in Q15, a first-order lag of this whole number of rad/s moves in this step."""
    return min(step_seconds(block) * per_second >> 3, 1 << 15)


def follow(block: Words, at: int, target: int, share: int) -> int:
    """Move a word towards its target. Returns how far it was from it."""
    behind = target - block[at]
    block[at] += scaled(behind, share)
    return behind


def integrate(block: Words, at: int, rate: int, most: int) -> None:
    """Add a rate of at most eight a second to a word in Q26, which stays within +-`most`."""
    block[at] = clamp(block[at] + (rate * step_seconds(block) >> 4), -most, most)


def absorb(digest: int, word: int) -> int:
    """One step of a hash. A change in any one word always changes the result."""
    return wrapping_product(digest ^ word, _HASH_FACTOR)
