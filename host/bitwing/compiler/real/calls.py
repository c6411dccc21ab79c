"""The notation's functions, and those of Python and `math` that it knows, on variables."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from bitwing.compiler.paths import Refusal, word
from bitwing.compiler.program import Variable
from bitwing.compiler.real.algebra import Number, RealPath, is_real, number
from bitwing.compiler.real.spans import Span, around
from bitwing_core.fixed import functions

_MOST_POWER = 16
_MOST_ITEMS = 4096


def items_of(value: Any) -> tuple[Any, ...]:
    """Of a tuple, a range or any other constant that can be looped over."""
    if isinstance(value, Variable | str) or not hasattr(value, "__len__"):
        raise Refusal("expected a vector, a tuple or a fixed range")
    if len(value) > _MOST_ITEMS:
        raise Refusal(f"a sequence has at most {_MOST_ITEMS:,} items")
    return value if isinstance(value, tuple) else tuple(value)


def _arguments(given: tuple[Any, ...]) -> tuple[Any, ...]:
    return items_of(given[0]) if len(given) == 1 else given


def _extreme(operation: str, path: RealPath, *given: Any) -> Number:
    return reduce(partial(path.compute, operation), _arguments(given))


def _clamp(path: RealPath, value: Number, low: Number, high: Number) -> Number:
    value, low, high = map(number, (value, low, high))
    span = path.span(value)
    if isinstance(low, Variable) or isinstance(high, Variable):
        return path.compute("min", path.compute("max", value, low), high)
    if low > high:
        raise Refusal(f"clamp takes its low end first, and {low:g} is above {high:g}")
    if span.low >= low or span.high <= high:
        return path.compute("min", path.compute("max", value, low), high)
    return path.compute("clamp", value, low, high)


def _length(path: RealPath, *components: Any) -> Number:
    items = [each for part in components for each in (part if isinstance(part, tuple) else [part])]
    while len(items) > 3:
        items[:3] = [_length(path, *items[:3])]
    return path.compute("length", *items, *[0.0] * (3 - len(items)))


def _sin_cos(path: RealPath, angle_rad: Number) -> tuple[Number, Number]:
    turns = path.compute("/", angle_rad, math.tau)
    return path.compute("sine", turns), path.compute("cosine", turns)


def _atan2(path: RealPath, y: Number, x: Number) -> Number:
    return path.compute("*", path.compute("angle", y, x), math.tau)


def _coarse(path: RealPath, value: Any, step: float) -> Any:
    if isinstance(step, Variable) or not number(step) > 0:
        raise Refusal("the step of coarse must be a constant above zero")
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [_coarse(path, each, step) for each in value])
    return path.compute("coarse", value, step) if is_real(value) else value


def _floor(path: RealPath, value: Number) -> Number:
    return path.compute("floor", value) if is_real(value) else number(value)


def _int(path: RealPath, value: Number) -> Number:
    """Towards zero."""
    above = _floor(path, path.compute("max", value, 0))
    below = _floor(path, path.compute("max", path.compute("neg", value), 0))
    return path.compute("-", above, below) if is_real(value) else value


def _round(path: RealPath, value: Number) -> Number:
    return _floor(path, path.compute("+", value, 0.5)) if is_real(value) else value


def _bool(path: RealPath, value: Any) -> Number:
    truth = path.truth(value)
    return truth if Span(0, 1).holds(path.span(truth)) else path.compute("!=", truth, 0)


def _sum(path: RealPath, items: Any, start: Number = 0) -> Number:
    return reduce(partial(path.compute, "+"), items_of(items), start)


def _logical(operation: str, path: RealPath, items: Any) -> Number:
    truths = [_bool(path, each) for each in items_of(items)]
    return reduce(partial(path.compute, operation), truths or [int(operation == "&")])


def power(path: RealPath, base: Number, exponent: Number) -> Number:
    """To a constant whole or half power."""
    if isinstance(exponent, Variable) or 2 * exponent % 1 or abs(exponent) > _MOST_POWER:
        raise Refusal(f"a power must be a constant whole or half number, up to {_MOST_POWER}")
    if exponent < 0:
        return path.compute("/", 1, power(path, base, -exponent))
    if exponent % 1:
        return path.compute("*", power(path, base, exponent // 1), path.compute("sqrt", base))
    if exponent < 2:
        return base if exponent else 1
    half = power(path, base, exponent // 2)
    return path.compute("*", path.compute("*", half, half), base if exponent % 2 else 1)


def entry(path: RealPath, constants: tuple[Any, ...], index: Variable) -> Number:
    """The one of these numbers that a variable picks."""
    span = path.span(index)
    if index.real or any(isinstance(each, Variable | tuple) for each in constants):
        raise Refusal("a variable index must be an int, and can pick only among constant numbers")
    if not Span(0, len(constants) - 1).holds(span):
        raise Refusal(f"this index may be {span}, and there are {len(constants)} items; clamp it")
    values = list(map(number, constants))
    kind = float if any(map(is_real, values)) else int
    if kind is int:
        values = list(map(word, values))
    picked = Span(*map(kind, around(*values[span.low : span.high + 1])))
    return path.formula("entry", (index, *values), picked)


def _single(operation: str) -> Callable[[RealPath, Number], Number]:
    return lambda path, value: path.compute(operation, value)


def _zip(_: RealPath, *sequences: Any, strict: bool = False) -> tuple[Any, ...]:
    return tuple(zip(*map(items_of, sequences), strict=strict))


# Each takes the path, and then the function's own arguments.
CALLS: dict[object, Callable[..., Any]] = {
    functions.clamp: _clamp,
    functions.sqrt: _single("sqrt"),
    functions.length: _length,
    functions.sin_cos: _sin_cos,
    functions.atan2: _atan2,
    functions.coarse: _coarse,
    math.sqrt: _single("sqrt"),
    math.hypot: _length,
    math.sin: lambda path, angle: _sin_cos(path, angle)[0],
    math.cos: lambda path, angle: _sin_cos(path, angle)[1],
    math.atan2: _atan2,
    math.radians: lambda path, angle: path.compute("*", angle, math.pi / 180),
    math.degrees: lambda path, angle: path.compute("*", angle, 180 / math.pi),
    math.floor: _floor,
    abs: _single("abs"),
    min: partial(_extreme, "min"),
    max: partial(_extreme, "max"),
    sum: _sum,
    any: partial(_logical, "|"),
    all: partial(_logical, "&"),
    float: _single("real"),
    int: _int,
    round: _round,
    bool: _bool,
    zip: _zip,
    enumerate: lambda _, items, start=0: tuple(enumerate(items_of(items), start)),
    reversed: lambda _, items: items_of(items)[::-1],
    tuple: lambda _, items=(): tuple(items_of(items)),
    list: lambda _, items=(): tuple(items_of(items)),
}
