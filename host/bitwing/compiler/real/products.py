"""Products in 32 bits: one multiply where the tolerance allows, and otherwise two or three."""

import math

from bitwing.compiler.program import Value
from bitwing.compiler.real.bounded import BoundedPath
from bitwing.compiler.real.fixed import Fixed, exactly, is_constant, rescaled
from bitwing.compiler.source import WORD_MAX

# However loose the tolerance, a variable and a constant keep this many of their bits.
_LEAST_BITS, _LEAST_CONSTANT_BITS = 13, 15
# A product that must be shifted to fit is given this many bits, so that a few can be added.
_ROOMY = 1 << 29


def _size(path: BoundedPath, x: Fixed) -> int:
    size: int = path.span(x.word).size
    return size


def _width(size: int) -> int:
    """The least n for which the size is at most 2^n."""
    return max(size - 1, 0).bit_length()


def _after(size: int, drop: int) -> int:
    return -(-size >> drop)


def _dropped(path: BoundedPath, x: Fixed, drop: int) -> Fixed:
    return Fixed(rescaled(path, x, x.bits - drop), x.bits - drop)


def _spare_bits(path: BoundedPath, x: Fixed, other: Fixed, tolerance: float) -> int:
    """How many of its low bits are worth less than the tolerance, in its product with the other."""
    worth = math.ldexp(_size(path, other), -x.bits - other.bits)
    spare = math.frexp(min(tolerance / worth, 1e100))[1] - 1
    least = _LEAST_CONSTANT_BITS if is_constant(x) else _LEAST_BITS
    return max(min(spare + is_constant(x), _width(_size(path, x)) - least), 0)


def multiply(path: BoundedPath, a: Fixed, b: Fixed, tolerance: float) -> Fixed:
    """Their product, in the fewest multiplies that keep the tolerance."""
    if not _size(path, a) or not _size(path, b):
        return Fixed(0, 0)
    if is_constant(a):
        a, b = b, a
    if is_constant(b):
        b = _dropped(path, b, max(_spare_bits(path, b, a, tolerance), _width(_size(path, b)) - 30))
        b = exactly(math.ldexp(path.span(b.word).low, -b.bits))
        if is_constant(a):
            return exactly(
                math.ldexp(path.span(a.word).low * path.span(b.word).low, -a.bits - b.bits)
            )
    elif _size(path, b) > _size(path, a):
        a, b = b, a
    spare_a = _spare_bits(path, a, b, tolerance)
    spare_b = 0 if is_constant(b) else _spare_bits(path, b, a, tolerance)
    if drops := _drops_for_one(_size(path, a), _size(path, b), spare_a, spare_b, a == b):
        a, b = _dropped(path, a, drops[0]), _dropped(path, b, drops[1])
        return Fixed(path.compute("*", a.word, b.word), a.bits + b.bits)
    return _wide(path, a, b, spare_a, spare_b)


def _drops_for_one(
    size_a: int, size_b: int, spare_a: int, spare_b: int, same: bool
) -> tuple[int, int] | None:
    """The bits to drop from each, in the fewest shifts, so that one multiply will do."""

    def product(drop_a: int, drop_b: int) -> int:
        return _after(size_a, drop_a) * _after(size_b, drop_b)

    one_sided = [] if same else [(spare_a, 0), (0, spare_b)]
    for drop_a, drop_b in [(0, 0), *one_sided, (spare_a, spare_b)]:
        if product(drop_a, drop_b) < WORD_MAX - 8:
            # A shift costs the same whatever its length, so it keeps what there is room for.
            while drop_a or drop_b:
                fewer = max(drop_a - 1, 0), max(drop_b - 1, 0)
                if product(*fewer) > _ROOMY:
                    break
                drop_a, drop_b = fewer
            return drop_a, drop_b
    return None


def _wide(path: BoundedPath, a: Fixed, b: Fixed, spare_a: int, spare_b: int) -> Fixed:
    """Two multiplies do if one factor, split in two, has at most 61 bits less twice the other's."""
    splits = [(a, b, spare_a, spare_b), (b, a, spare_b, spare_a)]
    # A constant is split for nothing.
    for long, short, spare_long, spare_short in splits[::-1] if is_constant(b) else splits:
        long_bits, short_bits = _width(_size(path, long)), _width(_size(path, short))
        drop_short = spare_short if long_bits + 2 * short_bits > 61 else 0
        drop_long = max(long_bits + 2 * (short_bits - drop_short) - 61, 0)
        if drop_long <= spare_long:
            return _twice(path, _dropped(path, long, drop_long), _dropped(path, short, drop_short))
    return _thrice(path, a, b)


def _split(path: BoundedPath, word: Value, bits: int) -> tuple[Value, Value]:
    return path.compute(">>", word, bits), path.compute("&", word, (1 << bits) - 1)


def _twice(path: BoundedPath, long: Fixed, short: Fixed) -> Fixed:
    split = max(_width(_size(path, long)) + _width(_size(path, short)) - 30, 0)
    high, low = _split(path, long.word, split)
    tail = path.compute(">>", path.compute("*", low, short.word), split)
    word = path.compute("+", path.compute("*", high, short.word), tail)
    return Fixed(word, long.bits + short.bits - split)


def _thrice(path: BoundedPath, a: Fixed, b: Fixed) -> Fixed:
    """The product of the two low parts is left out."""
    split_a, split_b = (max(_width(_size(path, each)) - 15, 0) for each in (a, b))
    high_a, low_a = _split(path, a.word, split_a)
    high_b, low_b = _split(path, b.word, split_b)
    tail_a = path.compute(">>", path.compute("*", low_a, high_b), split_a)
    tail_b = path.compute(">>", path.compute("*", low_b, high_a), split_b)
    word = path.compute("+", path.compute("+", path.compute("*", high_a, high_b), tail_a), tail_b)
    return Fixed(word, a.bits + b.bits - split_a - split_b)
