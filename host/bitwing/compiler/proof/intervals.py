"""The least and greatest result of each operation, and what a result says of its operands."""

import operator
from collections.abc import Callable
from typing import Any

from bitwing_core.fixed.words import ANY_WORD

Interval = tuple[int, int]
LEAST, MOST = ANY_WORD
FALSE, TRUE, EITHER = (0, 0), (1, 1), (0, 1)
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
_MONOTONIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "wrap": operator.mul,
    "//": operator.floordiv,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_BITWISE = {"&": operator.and_, "|": operator.or_, "^": operator.xor}


class Fault(Exception):
    """What an operation may do wrong."""


def hull(*intervals: Interval) -> Interval:
    """The least interval that holds them all."""
    return min(low for low, _ in intervals), max(high for _, high in intervals)


def within(inner: Interval, outer: Interval) -> bool:
    """Whether `outer` holds all of `inner`. Both include their ends."""
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def text(interval: Interval) -> str:
    """As a message shows it."""
    low, high = interval
    return f"{low:,}" if low == high else f"{low:,} to {high:,}"


def result(operation: str, operands: list[Interval], same: bool) -> Interval:
    """Raises `Fault` if the operation is not safe. `same` says that both operands are one value."""
    if operation == "neg":
        return result("-", [(0, 0), *operands], False)
    if operation == "nearer":
        return _nearer(*operands)
    if operation == "outside":
        return _outside(*operands)
    a, b = operands
    if operation in OPPOSITES:
        return _compare(operation, a, b)
    if operation in _BITWISE:
        return _bitwise(operation, a, b)
    if operation in ("<<", ">>") and not within(b, (0, 31)):
        raise Fault(f"a shift may be by {text(b)}, and processors agree only on 0 to 31")
    if operation in ("//", "%"):
        _check_division(a, b)
    if operation == "%":
        return (0, b[1] - 1) if b[0] > 0 else (b[0] + 1, 0)
    corners: list[int] = [_MONOTONIC[operation](x, y) for x in a for y in b]
    low, high = min(corners), max(corners)
    if same and operation == "*":
        low = max(low, 0)
    if within((low, high), ANY_WORD):
        return low, high
    if operation == "wrap":
        return ANY_WORD
    raise Fault(f"`{operation}` may give {text((low, high))}, which does not fit in 32 bits")


def _check_division(a: Interval, b: Interval) -> None:
    if b[0] <= 0 <= b[1]:
        raise Fault(f"a divisor may be {text(b)}, and so zero")
    # MicroPython first moves a numerator of the other sign away from zero (py/smallint.c).
    moved = a[0] - b[1] + 1 if b[0] > 0 else a[1] - b[0] - 1
    if abs(moved) > MOST or (b[0] < 0 and a[0] == LEAST):
        raise Fault(f"viper may overflow in dividing {text(a)} by {text(b)}")


def _compare(operation: str, a: Interval, b: Interval) -> Interval:
    may_hold = compared(operation, a, b) is not None
    may_fail = compared(OPPOSITES[operation], a, b) is not None
    return int(not may_fail), int(may_hold)


def _nearer(value: Interval, low: Interval, high: Interval) -> Interval:
    below = _compare("<", value, low)
    return low if below == TRUE else high if below == FALSE else hull(low, high)


def _outside(value: Interval, low: Interval, high: Interval) -> Interval:
    if low[1] > high[0]:
        raise Fault(f"the limits, {text(low)} and {text(high)}, may be the wrong way round")
    if value[1] < low[0] or value[0] > high[1]:
        return TRUE
    return FALSE if within(value, (low[1], high[0])) else EITHER


def _bitwise(operation: str, a: Interval, b: Interval) -> Interval:
    if a[0] == a[1] and b[0] == b[1]:
        exact = _BITWISE[operation](a[0], b[0])
        return exact, exact
    # Above this bit, both hold only copies of their signs.
    top = 1 << max(max(end, ~end) for end in (*a, *b)).bit_length()
    positive = [each for each in (a, b) if each[0] >= 0]
    if operation == "&":
        return (0, min(high for _, high in positive)) if positive else (-top, max(a[1], b[1]))
    if len(positive) == 2:
        return max(a[0], b[0]) if operation == "|" else 0, min(a[1] + b[1], top - 1)
    if operation == "^" and b == (-1, -1):
        return ~a[1], ~a[0]
    return min(a[0], b[0]) if operation == "|" else -top, top - 1


def compared(operation: str, a: Interval, b: Interval) -> tuple[Interval, Interval] | None:
    """What is left of each if the comparison holds, or None if it cannot."""
    if operation in (">", ">="):
        swapped = compared(operation.replace(">", "<"), b, a)
        return swapped and (swapped[1], swapped[0])
    if operation == "==":
        a = b = max(a[0], b[0]), min(a[1], b[1])
    elif operation == "!=":
        a, b = _without(a, b), _without(b, a)
    else:
        gap = int(operation == "<")
        a, b = (a[0], min(a[1], b[1] - gap)), (max(b[0], a[0] + gap), b[1])
    return (a, b) if a[0] <= a[1] and b[0] <= b[1] else None


def _without(interval: Interval, other: Interval) -> Interval:
    low, high = interval
    return low + ((low, low) == other), high - ((high, high) == other)


def causes(operation: str, outcome: Interval, operands: list[Interval]) -> list[Interval] | None:
    """Where each operand must lie for the result to be within `outcome`, or None if none will do.

    An empty list says that nothing follows.
    """
    low, high = outcome
    shape: tuple[Any, ...] = operation, *operands
    match shape:
        case _, a, b if operation in OPPOSITES and outcome != EITHER:
            sides = compared(operation if low else OPPOSITES[operation], a, b)
            return sides and list(sides)
        case "outside", _, least, most if outcome == FALSE:
            return [(least[0], most[1])]
        case "outside", value, least, most if outcome == TRUE and value[0] >= least[1]:
            return [(most[0] + 1, value[1])]
        case "outside", value, least, most if outcome == TRUE and value[1] <= most[0]:
            return [(value[0], least[1] - 1)]
        case ">>", _, (bits, most_bits) if bits == most_bits:
            return [(low << bits, ((high + 1) << bits) - 1)]
        case "+", _, b:
            return [(low - b[1], high - b[0])]
        case "-", _, b:
            return [(low + b[0], high + b[1])]
        case "|", _, _ if low >= 0:
            return [(0, high), (0, high)]
    return []
