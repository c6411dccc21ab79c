"""Big-integer helpers. MicroPython has no `math.isqrt` or `int.bit_length`."""

import math


def newton_isqrt(value: int) -> int:
    """The square root, rounded down."""
    if value == 0:
        return 0
    # Each hexadecimal digit gives the root at most two bits, and Newton's method falls from above.
    root = 1 << 2 * (len(hex(value)) - 2)
    while True:
        better = (root + value // root) >> 1
        if better >= root:
            return root
        root = better


isqrt = getattr(math, "isqrt", newton_isqrt)


def bit_length(value: int) -> int:
    """The number of bits in `value`, which lies in [0, 2^128)."""
    length = 0
    for bits in (64, 32, 16, 8, 4, 2, 1):
        if value >> bits != 0:
            value >>= bits
            length += bits
    return length + 1 if value != 0 else 0


def divide_towards_zero(numerator: int, denominator: int) -> int:
    """The quotient as C rounds it. Python's `//` rounds down."""
    quotient = abs(numerator) // abs(denominator)
    return -quotient if (numerator < 0) != (denominator < 0) else quotient


def to_bytes(value: int, size: int) -> bytes:
    """Two's complement, little-endian. MicroPython's conversions have no `signed`."""
    return (value & ((1 << 8 * size) - 1)).to_bytes(size, "little")


def from_bytes(data: "bytes | bytearray") -> int:
    """A signed, little-endian integer. MicroPython's own reads only unsigned ones."""
    value = int.from_bytes(data, "little")
    return value - (1 << 8 * len(data)) if data[-1] & 0x80 else value
