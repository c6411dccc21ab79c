"""A field of the tick's, whatever format its compiler chose, in one that a driver can work in."""

SIGNAL_BITS = 8
_MOST = (1 << 22) - 1


def in_256ths(word: int, bits: int) -> int:
    """Of its unit, rounded down, and held within 16,384 units. The word has `bits` of fraction."""
    excess = min(max(bits, 0), 31) - SIGNAL_BITS
    held = min(max(word >> max(excess, 0), -_MOST), _MOST)
    return min(max(held << max(-excess, 0), -_MOST), _MOST)
