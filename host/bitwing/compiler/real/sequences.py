"""Tuples, lists and generators, all of which the compiler holds as tuples."""

from typing import Any

from bitwing.compiler.paths import Refusal, merge, word
from bitwing.compiler.program import Variable
from bitwing.compiler.real.algebra import RealPath, is_real, number
from bitwing.compiler.real.spans import Span, around

MOST_ITEMS = 4096
TOO_LONG = f"a sequence has at most {MOST_ITEMS:,} items"
ONLY_ONCE = "a generator or a zip runs only once; put it in a list, as in [... for ...]"
_MOST_NESTED_ITEMS = 4 * MOST_ITEMS


class Once(tuple[Any, ...]):
    """What a generator or a `zip` gives. On floats, a second loop over it would find it empty."""

    is_spent = False


def items_of(value: Any) -> tuple[Any, ...]:
    """Of a tuple, a range or any other constant that can be looped over."""
    if isinstance(value, Variable | str) or not hasattr(value, "__len__"):
        raise Refusal("expected a vector, a tuple or a fixed range")
    if len(value[: MOST_ITEMS + 1] if isinstance(value, range) else value) > MOST_ITEMS:
        raise Refusal(TOO_LONG)
    if isinstance(value, Once):
        if value.is_spent:
            raise Refusal(ONLY_ONCE)
        value.is_spent = True
        return tuple(value)
    return value if isinstance(value, tuple) else tuple(value)


def total_items(value: tuple[Any, ...]) -> int:
    """At every depth. It refuses a tuple that a loop has doubled out of hand."""
    found = list(value)
    for item in found:
        if len(found) > _MOST_NESTED_ITEMS:
            raise Refusal(TOO_LONG)
        if isinstance(item, tuple):
            found.extend(item)
    return len(found)


def entry(path: RealPath, items: tuple[Any, ...], index: Variable) -> Any:
    """The item that a variable picks."""
    span = path.span(index)
    if index.real:
        raise Refusal(f"this index is a real number, {span}; make it an int with int() or round()")
    if not Span(0, len(items) - 1).holds(span):
        raise Refusal(
            f"this index may be {span}, and there are {len(items)} items; "
            f"clamp it to 0 to {len(items) - 1}"
        )
    if any(isinstance(each, Variable) or hasattr(each, "__len__") for each in items):
        return _by_halves(path, items, index, *span)
    values = list(map(number, items))
    kind = float if any(map(is_real, values)) else int
    if kind is int:
        values = list(map(word, values))
    picked = Span(*map(kind, around(*values[span.low : span.high + 1])))
    return path.formula("entry", (index, *values), picked)


def _by_halves(path: RealPath, items: tuple[Any, ...], index: Variable, low: int, high: int) -> Any:
    """No table holds these, so it takes a test for each halving."""
    if low == high:
        return items_of(items[low]) if hasattr(items[low], "__len__") else items[low]
    middle = (low + high) // 2
    lower, upper = path.fork(path.compute("<=", index, middle))
    return merge(
        [
            (lower, _by_halves(lower, items, index, low, middle)),
            (upper, _by_halves(upper, items, index, middle + 1, high)),
        ]
    )
