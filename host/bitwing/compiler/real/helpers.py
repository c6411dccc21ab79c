"""Quotients, roots and angles, through the hand-scaled helpers and within their stated ranges."""

import math

from bitwing.compiler.frame import helper_program
from bitwing.compiler.paths import Refusal
from bitwing.compiler.program import Value
from bitwing.compiler.real.bounded import BoundedPath
from bitwing.compiler.real.fixed import (
    Fixed,
    exactly,
    floor,
    limited,
    most_bits,
    needed_bits,
    negated,
    real_span,
    rescaled,
)
from bitwing.compiler.real.products import multiply
from bitwing.compiler.real.spans import Span
from bitwing.compiler.source import WORD_MAX, Function
from bitwing_core.fixed.roots import (
    COMPONENT_MAX,
    ROUGH_ROOT_ERROR,
    inverse_root,
    norm,
    normalise,
    root,
    rough_root,
)
from bitwing_core.fixed.trigonometry import TURN, angle_and_length, sine_cosine
from bitwing_core.fixed.words import SMALL_MAX

_FINEST = 1e-100
_TURN_BITS = TURN.bit_length() - 1


def _call(path: BoundedPath, helper: Function, *words: Value) -> tuple[Value, ...]:
    return path.call(helper_program(helper), *words)


def _filling(path: BoundedPath, numbers: list[Fixed], largest: int) -> tuple[list[Value], int]:
    """Their words in the finest one scale that keeps them within `largest`, and its bits."""
    size = max(real_span(path, each).size for each in numbers)
    bits = most_bits(size, largest - 2) if size else 0
    return [rescaled(path, each, bits) for each in numbers], bits


def divide(path: BoundedPath, a: Fixed, b: Fixed, divisor: Span, tolerance: float) -> Fixed:
    """`divisor` is the range of b as a real number, which leaves out zero."""
    if divisor.high < 0:
        a, b = negated(path, a), negated(path, b)
    if isinstance(b.word, int):
        return multiply(path, a, _inverse(b, divisor), tolerance)
    if path.span(b.word).size > SMALL_MAX:
        b = Fixed(rescaled(path, b, b.bits - 1), b.bits - 1)
    least = math.floor(math.ldexp(divisor.least_size, b.bits))
    if least == 0:
        raise Refusal(
            f"this divisor may be {divisor}, and is held only to {2.0**-b.bits:.3g}; "
            "keep it further from zero, or give what it is made from a finer step"
        )
    # Rounding may have left its word's range wider, and so perhaps holding zero.
    if path.span(b.word).low < (least + 1) // 2:
        b = Fixed(limited(path, b.word, least, WORD_MAX), b.bits)
    return _in_one(path, a, b, tolerance) or _by_reciprocal(path, a, b, tolerance)


def _inverse(constant: Fixed, divisor: Span) -> Fixed:
    assert isinstance(constant.word, int)
    return exactly(1 / (math.ldexp(constant.word, -constant.bits) or divisor.least_size))


def _in_one(path: BoundedPath, a: Fixed, b: Fixed, tolerance: float) -> Fixed | None:
    """The processor's own division, if its quotient is long enough."""
    words, size = path.span(b.word), real_span(path, a).size
    quotient = size / real_span(path, b).low
    for drop in range(words.low.bit_length()):
        if drop and quotient / (words.low >> drop) > tolerance:
            break
        # Viper adds the divisor to a negative numerator first.
        bits = most_bits(size, WORD_MAX - 8 - (words.high >> drop)) if size else 0
        if bits - b.bits + drop >= needed_bits(tolerance):
            whole = path.compute("//", rescaled(path, a, bits), path.compute(">>", b.word, drop))
            return Fixed(whole, bits - b.bits + drop)
    return None


def _by_reciprocal(path: BoundedPath, a: Fixed, b: Fixed, tolerance: float) -> Fixed:
    """To 23 bits of the quotient itself, however wide the divisor's range."""
    most_shift = normalise(path.span(b.word).low)[1]
    normal, shift = _call(path, normalise, b.word)
    inverse = Fixed(_call(path, inverse_root, normal)[0], 29)
    reciprocal = multiply(path, inverse, inverse, 2.0**-26)
    # As if the divisor had needed the longest shift. The quotient is then shifted back by the rest.
    reciprocal = Fixed(reciprocal.word, reciprocal.bits + 30 - b.bits - most_shift)
    largest = multiply(path, a, reciprocal, tolerance)
    (word,), bits = _filling(path, [largest], SMALL_MAX)
    rest = limited(path, path.compute("-", most_shift, shift), 0, 31)
    return Fixed(path.compute(">>", word, rest), bits)


def divide_whole(path: BoundedPath, operation: str, a: Fixed, b: Fixed, divisor: Span) -> Fixed:
    """`operation` is // or %. It is exact if a word has room for `a` in steps of b's last bit."""
    # Viper adds the divisor to a negative numerator first.
    room = most_bits(real_span(path, a).size + real_span(path, b).size, SMALL_MAX)
    if b.bits <= room and path.span(b.word).least_size:
        bits = min(max(a.bits, b.bits), room)
        whole = path.compute(operation, rescaled(path, a, bits), rescaled(path, b, bits))
        return Fixed(whole, bits if operation == "%" else 0)
    ratio = divide(path, a, b, divisor, _FINEST)
    if operation == "//":
        return Fixed(floor(path, ratio), 0)
    return multiply(path, fraction(path, ratio), b, _FINEST)


def square_root(path: BoundedPath, x: Fixed, tolerance: float) -> Fixed:
    """Its root. A negative number is taken as zero."""
    x = Fixed(limited(path, x.word, 0, WORD_MAX), x.bits)
    size = real_span(path, x).size
    if not size:
        return Fixed(0, 0)
    bits = most_bits(size, SMALL_MAX - 2) // 2 * 2
    word = rescaled(path, x, bits)
    if math.ldexp(ROUGH_ROOT_ERROR, -bits // 2) <= tolerance:
        return Fixed(_call(path, rough_root, word)[0], bits // 2)
    return Fixed(_call(path, root, word)[0], bits // 2 + 15)


def length(path: BoundedPath, components: list[Fixed]) -> Fixed:
    """The Euclidean length of a vector."""
    words, bits = _filling(path, components, COMPONENT_MAX)
    return Fixed(_call(path, norm, *words)[0], bits)


def fraction(path: BoundedPath, x: Fixed) -> Fixed:
    """What is left when its floor is taken off."""
    bits = min(x.bits, 30)
    if bits <= 0:
        return Fixed(0, 0)
    word = rescaled(path, x, bits)
    mask = (1 << bits) - 1
    return Fixed(word & mask if isinstance(word, int) else path.compute("&", word, mask), bits)


def sine_and_cosine(path: BoundedPath, turns: Fixed) -> tuple[Fixed, Fixed]:
    """Of an angle in whole turns."""
    if most_bits(real_span(path, turns).size) < _TURN_BITS:
        turns = fraction(path, turns)
    sine, cosine = _call(path, sine_cosine, rescaled(path, turns, _TURN_BITS))
    return Fixed(sine, 28), Fixed(cosine, 28)


def angle(path: BoundedPath, y: Fixed, x: Fixed) -> Fixed:
    """In turns."""
    words, _ = _filling(path, [y, x], SMALL_MAX)
    return Fixed(_call(path, angle_and_length, *words)[0], _TURN_BITS)
