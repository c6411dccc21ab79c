"""Interval arithmetic, on real numbers and on words, for choosing scales."""

import math
import operator
from typing import Any, NamedTuple

from bitwing.compiler.paths import OPPOSITES


class Span(NamedTuple):
    """The least and the greatest that a value may be: both ints, or both real."""

    low: Any
    high: Any

    @property
    def size(self) -> Any:
        """The greatest magnitude."""
        return max(-self.low, self.high)

    @property
    def least_size(self) -> Any:
        """The least magnitude."""
        return max(self.low, -self.high, 0)

    def holds(self, other: "Span") -> bool:
        return bool(self.low <= other.low and other.high <= self.high)

    def __str__(self) -> str:
        return f"{self.low:z.6g} to {self.high:z.6g}"


def around(*values: float) -> Span:
    """The least span that holds these numbers."""
    return Span(min(values), max(values))


def union(*spans: Span) -> Span:
    """The least span that holds them all."""
    return around(*(end for span in spans for end in span))


_EXTREME_AT_CORNERS: dict[str, Any] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "min": min,
    "max": max,
}
_MONOTONIC: dict[str, Any] = {
    "neg": operator.neg,
    "sqrt": math.sqrt,
    "floor": math.floor,
    "round": round,
    "real": float,
}


def span_of(operation: str, spans: list[Span], same: bool) -> Span:
    """Of the result, given operands that suit it. `same` says that they are one value."""
    a, b = spans[0], spans[-1]
    if operation == "*" and same:
        return Span(a.least_size**2, a.size**2)
    if operation in _EXTREME_AT_CORNERS:
        return around(*(_EXTREME_AT_CORNERS[operation](x, y) for x in a for y in b))
    if operation in _MONOTONIC:
        return around(*map(_MONOTONIC[operation], a))
    if operation in OPPOSITES:
        can_hold, can_fail = (sides(each, a, b) for each in (operation, OPPOSITES[operation]))
        return Span(int(not can_fail), int(bool(can_hold)))
    if operation in ("&", "|", "^"):
        return _bitwise(operation, a, b)
    match operation:
        case "%" if isinstance(a.low, float) or isinstance(b.low, float):
            return around(0.0, *b)
        case "%":
            return around(0, b.high - 1) if b.low > 0 else around(b.low + 1, 0)
        case "abs":
            return Span(a.least_size, a.size)
        case "clamp":
            return around(*(min(max(end, spans[1].low), b.high) for end in a))
        case "coarse":
            return a
        case "length":
            return Span(*(math.hypot(*ends) for ends in zip(*map(_magnitudes, spans), strict=True)))
        case "sine" | "cosine":
            return _wave(a, 0 if operation == "cosine" else 0.25)
        case "angle":
            return Span(-0.25, 0.25) if b.low >= 0 else Span(-0.5, 0.5)
        case "outside":
            return Span(0, 1)
        case "nearer":
            return union(*spans[1:])
    assert operation == "wrap"
    return Span(-(1 << 31), (1 << 31) - 1)


def _magnitudes(span: Span) -> Span:
    return Span(span.least_size, span.size)


def _bitwise(operation: str, a: Span, b: Span) -> Span:
    limit = 1 << max(a.size, b.size).bit_length()
    unsigned = [each.high for each in (a, b) if each.low >= 0]
    if operation == "&" and unsigned:
        return Span(0, min(unsigned))
    return Span(0 if len(unsigned) == 2 else -min(limit, 1 << 31), min(limit, 1 << 31) - 1)


def _wave(turns: Span, peak: float) -> Span:
    """Of a sinusoid that peaks at this part of a turn."""
    low, high = turns.low - peak, turns.high - peak
    halves = range(math.ceil(2 * low), math.floor(2 * high) + 1)[:2]
    return around(*(math.cos(math.tau * each) for each in (low, high, *(n / 2 for n in halves))))


def sides(comparison: str, a: Span, b: Span) -> tuple[Span, Span] | None:
    """Where each side may lie if the comparison holds, or None if it cannot."""
    if comparison[0] == ">":
        mirrored = sides("<" + comparison[1:], b, a)
        return mirrored and mirrored[::-1]
    whole = all(isinstance(end, int) for end in (*a, *b))
    if comparison == "!=":
        if a.low == a.high == b.low == b.high:
            return None
        if whole and b.low == b.high:
            a = Span(a.low + (a.low == b.low), a.high - (a.high == b.low))
        return a, b
    if a.low > b.high or (comparison == "<" and a.low == b.high):
        return None
    if comparison == "==":
        both = Span(max(a.low, b.low), min(a.high, b.high))
        return (both, both) if both.low <= both.high else None
    gap = int(whole and comparison == "<")
    return Span(a.low, min(a.high, b.high - gap)), Span(max(b.low, a.low + gap), b.high)
