"""A real number as a word and its fraction bits; changes of scale, sums, comparisons and limits."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from bitwing.compiler.paths import MIRRORED, merge
from bitwing.compiler.program import Value
from bitwing.compiler.real.bounded import BoundedPath
from bitwing.compiler.real.spans import Span, span_of
from bitwing.compiler.source import WORD_MAX
from bitwing_core.fixed.formats import bits_for

# A word stays this far within 32 bits, which leaves room for roundings.
_LARGEST_WORD = WORD_MAX - 8


class Fixed(NamedTuple):
    """word / 2^bits. A constant's word is exact, and so may be longer than 32 bits."""

    word: Value
    bits: int


def exactly(value: float) -> Fixed:
    """A constant, with no more fraction bits than it needs."""
    numerator, denominator = value.as_integer_ratio()
    zeros = (numerator & -numerator).bit_length() - 1 if numerator else 0
    return Fixed(numerator >> zeros, denominator.bit_length() - 1 - zeros)


def is_constant(x: Fixed) -> bool:
    """Whether the compiler knows its word."""
    return isinstance(x.word, int)


def real_span(path: BoundedPath, x: Fixed) -> Span:
    """The range of the number that it stands for, on this path."""
    return Span(*(math.ldexp(end, -x.bits) for end in path.span(x.word)))


def most_bits(size: float, largest_word: int = _LARGEST_WORD) -> int:
    """The most fraction bits with which a number of this size fits."""
    return math.frexp(largest_word / size)[1] - 1 if size else 1000


def needed_bits(tolerance: float) -> int:
    """The fraction bits whose step is within the tolerance, which may be infinite."""
    return bits_for(min(tolerance, 1e100))


def rescaled(path: BoundedPath, x: Fixed, bits: int, tolerance: float = math.inf) -> Value:
    """Its word with these fraction bits. It rounds down, or to nearest if the tolerance asks."""
    drop = x.bits - bits
    if isinstance(x.word, int):
        return x.word << -drop if drop <= 0 else ((x.word >> (drop - 1)) + 1) >> 1
    if drop <= 0:
        # A test may have shown it to be zero, which fits any scale however long the shift.
        return path.compute("<<", x.word, -drop) if path.span(x.word).size else 0
    if math.ldexp(1, -bits) <= tolerance:
        return path.compute(">>", x.word, min(drop, 31))
    if drop < 31 and path.span(x.word).high + (1 << (drop - 1)) <= WORD_MAX:
        return path.compute(">>", path.compute("+", x.word, 1 << (drop - 1)), drop)
    halves = path.compute(">>", x.word, min(drop - 1, 31))
    return path.compute(">>", path.compute("+", halves, 1), 1)


def common_bits(numbers: Sequence[Fixed], size: float, tolerance: float) -> int:
    """A scale for them all that fits `size`, keeps the tolerance, and takes the fewest shifts."""
    needed = needed_bits(tolerance)
    variables = [each.bits for each in numbers if not is_constant(each)]
    constants = [min(each.bits, needed) for each in numbers if is_constant(each) and each.word]
    if variables and min(variables) >= needed - 1:
        bits = min(variables)
    else:
        bits = max(variables + constants, default=0)
    return min(bits, most_bits(size))


def aligned(
    path: BoundedPath, numbers: Sequence[Fixed], tolerance: float, size: float = 0
) -> tuple[list[Value], int]:
    """Their words in one scale, which also has room for `size`, and its fraction bits."""
    if not size and not any(is_constant(each) or each.bits != numbers[0].bits for each in numbers):
        return [each.word for each in numbers], numbers[0].bits
    size = max(size, *(real_span(path, each).size for each in numbers))
    bits = common_bits(numbers, size, tolerance)
    return [rescaled(path, each, bits, tolerance) for each in numbers], bits


def add(path: BoundedPath, operation: str, a: Fixed, b: Fixed, tolerance: float) -> Fixed:
    """`operation` is + or -."""
    size = span_of(operation, [real_span(path, a), real_span(path, b)], False).size
    words, bits = aligned(path, [a, b], tolerance, size)
    return Fixed(path.compute(operation, *words), bits)


def compare(path: BoundedPath, comparison: str, a: Fixed, b: Fixed) -> Value:
    """Against a constant, it is exact."""
    if is_constant(a) and not is_constant(b):
        return compare(path, MIRRORED[comparison], b, a)
    if not isinstance(b.word, int):
        return path.compute(comparison, *aligned(path, [a, b], 1e-100)[0])
    drop = b.bits - a.bits
    threshold = b.word >> drop if drop > 0 else b.word << -drop
    if drop > 0 and threshold << drop != b.word:
        if comparison in ("==", "!="):
            return int(comparison == "!=")
        comparison = "<=" if comparison[0] == "<" else ">"
    decided = span_of(comparison, [path.span(a.word), Span(threshold, threshold)], False)
    if decided.low == decided.high:
        return int(decided.low)
    return path.compute(comparison, a.word, threshold)


def exceeds(path: BoundedPath, x: Fixed, limit: float, or_equals: bool) -> Value:
    """Whether its magnitude is above a positive constant, in one comparison."""
    scaled = math.ldexp(limit, x.bits)
    most = math.ceil(scaled) - 1 if or_equals else math.floor(scaled)
    if path.span(x.word).size <= most or is_constant(x):
        return int(path.span(x.word).size > most)
    return path.compute("outside", x.word, -most, most)


def chosen(
    path: BoundedPath, test: Value, then: Callable[[BoundedPath], Value], otherwise: Value
) -> Value:
    """What `then` makes if the test holds, and else the other word."""
    if isinstance(test, int):
        return then(path) if test else otherwise
    holds, fails = path.fork(test)
    merged: Value = merge([(holds, then(holds)), (fails, otherwise)])
    return merged


def limited(
    path: BoundedPath,
    word: Value,
    low: int,
    high: int,
    flag: Callable[[BoundedPath], None] = lambda _: None,
) -> Value:
    """The word, held between two constants. `flag` emits what is to happen if it was not."""
    span = path.span(word)
    if Span(low, high).holds(span):
        return word
    if span.high < low or span.low > high:
        flag(path)
        return low if span.high < low else high
    low, high = max(low, span.low), min(high, span.high)
    both = span.low < low and span.high > high
    if both:
        test = path.compute("outside", word, low, high)
    else:
        test = path.compute("<", word, low) if span.low < low else path.compute(">", word, high)

    def end(beyond: BoundedPath) -> Value:
        flag(beyond)
        return (
            beyond.compute("nearer", word, low, high) if both else low if span.low < low else high
        )

    return chosen(path, test, end, word)


def clamp(path: BoundedPath, x: Fixed, low: float, high: float, tolerance: float) -> Fixed:
    """The ends round inwards, so that the result is never beyond them. Either may be infinite."""
    span = real_span(path, x)
    ends = [exactly(end) for end in (low, high) if math.isfinite(end)]
    size = max(span.size, *(abs(end) for end in (low, high) if math.isfinite(end)))
    wanted = max(x.bits, *(min(each.bits, needed_bits(tolerance)) for each in ends))
    bits = min(wanted, max(most_bits(size), x.bits))
    least = math.ceil(math.ldexp(max(low, min(span.low, high)), bits))
    most = math.floor(math.ldexp(min(high, max(span.high, low)), bits))
    return Fixed(limited(path, rescaled(path, x, bits), min(least, most), most), bits)


def extreme(path: BoundedPath, operation: str, a: Fixed, b: Fixed, tolerance: float) -> Fixed:
    """`operation` is min or max."""
    if is_constant(a) or is_constant(b):
        x, end = (a, real_span(path, b).low) if is_constant(b) else (b, real_span(path, a).low)
        low, high = (-math.inf, end) if operation == "min" else (end, math.inf)
        return clamp(path, x, low, high, tolerance)
    (first, second), bits = aligned(path, [a, b], tolerance)
    test = path.compute("<" if operation == "min" else ">", second, first)
    return Fixed(chosen(path, test, lambda _: second, first), bits)


def floor(path: BoundedPath, x: Fixed) -> Value:
    """The greatest int that is not above it."""
    return math.floor(real_span(path, x).low) if is_constant(x) else rescaled(path, x, 0)


def nearest(path: BoundedPath, x: Fixed) -> Value:
    """As Python rounds: a half goes to the even side."""
    if is_constant(x):
        return round(float(real_span(path, x).low))
    if x.bits <= 0:
        return rescaled(path, x, 0)
    bits = min(x.bits, 30)
    word = rescaled(path, x, bits)
    whole, rest = path.compute(">>", word, bits), path.compute("&", word, (1 << bits) - 1)
    rest = path.compute("+", rest, path.compute("&", whole, 1))
    return path.compute("+", whole, path.compute(">", rest, 1 << (bits - 1)))


def negated(path: BoundedPath, x: Fixed) -> Fixed:
    """Its negative, in the same scale."""
    return Fixed(-x.word if isinstance(x.word, int) else path.compute("neg", x.word), x.bits)


def magnitude(path: BoundedPath, x: Fixed) -> Fixed:
    """Its absolute value, in the same scale."""
    if isinstance(x.word, int):
        return Fixed(abs(x.word), x.bits)
    negative = path.compute("<", x.word, 0)
    return Fixed(chosen(path, negative, lambda side: side.compute("neg", x.word), x.word), x.bits)
