"""Numbers in bytes that lie four to a word, the first lowest."""

from bitwing_core.fixed.words import Words


def byte_at(words: Words, at: int) -> int:
    """From 0 to 255. The words hold their bytes lowest first."""
    return words[at >> 2] >> ((at & 3) << 3) & 0xFF


def signed(value: int, bits: int) -> int:
    """The two's complement number in so many bits."""
    sign = 1 << (bits - 1)
    return (value ^ sign) - sign


def little_16(words: Words, at: int) -> int:
    """Unsigned, from an even byte."""
    return words[at >> 2] >> ((at & 2) << 3) & 0xFFFF


def big_16(words: Words, at: int) -> int:
    """Unsigned."""
    return byte_at(words, at) << 8 | byte_at(words, at + 1)


def big_24(words: Words, at: int) -> int:
    """Unsigned."""
    return big_16(words, at) << 8 | byte_at(words, at + 2)


def has_changed(own: Words, count: int, kept_at: int) -> int:
    """Whether the first so many words differ from their copy, which it then renews."""
    difference = 0
    for n in range(count):
        difference |= own[n] ^ own[kept_at + n]
        own[kept_at + n] = own[n]
    return difference != 0
