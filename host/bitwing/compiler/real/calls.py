"""The notation's functions, and those of Python and `math` that it knows, on variables."""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

from bitwing.compiler.paths import Refusal
from bitwing.compiler.program import Variable
from bitwing.compiler.real.algebra import Number, RealPath, is_real, number
from bitwing.compiler.real.sequences import Once, items_of
from bitwing.compiler.real.spans import Span
from bitwing_core.fixed import functions

_MOST_POWER = 16


def _arguments(given: tuple[Any, ...]) -> tuple[Any, ...]:
    return items_of(given[0]) if len(given) == 1 else given


def _extreme(operation: str, path: RealPath, *given: Any, **named: Any) -> Number:
    if named:
        raise Refusal(f"{operation} takes no `{next(iter(named))}` here; compare with `if`")
    neutral = math.inf if operation == "min" else -math.inf
    return reduce(partial(path.compute, operation), [x for x in _arguments(given) if x != neutral])


def _clamp(path: RealPath, value: Number, low: Number, high: Number) -> Number:
    if low == -math.inf or high == math.inf:
        return _extreme("min", path, _extreme("max", path, value, low), high)
    value, low, high = map(number, (value, low, high))
    span = path.span(value)
    if isinstance(low, Variable) or isinstance(high, Variable):
        return path.compute("min", path.compute("max", value, low), high)
    if low > high:
        raise Refusal(f"clamp takes its low end first, and {low:g} is above {high:g}")
    if span.low >= low or span.high <= high:
        return path.compute("min", path.compute("max", value, low), high)
    return path.compute("clamp", value, low, high)


def _whole(part: Any) -> tuple[Any, ...]:
    return items_of(part) if hasattr(part, "__len__") else (part,)


def _length(path: RealPath, *components: Any) -> Number:
    items = [each for part in components for each in _whole(part)]
    while len(items) > 3:
        items[:3] = [_length(path, *items[:3])]
    return path.compute("length", *items, *[0.0] * (3 - len(items)))


def _sin_cos(path: RealPath, angle_rad: Number) -> tuple[Number, Number]:
    turns = path.compute("/", angle_rad, math.tau)
    return path.compute("sine", turns), path.compute("cosine", turns)


def _atan2(path: RealPath, y: Number, x: Number) -> Number:
    return path.compute("*", path.compute("angle", y, x), math.tau)


def _tan(path: RealPath, angle_rad: Number) -> Number:
    sine, cosine = _sin_cos(path, angle_rad)
    if not path.span(cosine).least_size:
        span = path.span(angle_rad)
        raise Refusal(f"tan may be given {span}, and so a right angle; clamp it short of that")
    return path.compute("/", sine, cosine)


def _asin(path: RealPath, sine: Number) -> Number:
    if not Span(-1, 1).holds(span := path.span(sine)):
        raise Refusal(f"this sine or cosine may be {span}; write clamp(x, -1, 1)")
    square = path.compute("*", path.compute("-", 1, sine), path.compute("+", 1, sine))
    return _atan2(path, sine, path.compute("sqrt", square))


def _copysign(path: RealPath, size: Number, sign: Number) -> Number:
    """A word has no negative zero."""
    doubled = path.compute("*", path.compute("<", sign, 0), 2)
    return path.compute("*", path.compute("abs", size), path.compute("-", 1, doubled))


def _distance(path: RealPath, a: Any, b: Any) -> Number:
    return _length(path, *(path.compute("-", *pair) for pair in _zip(path, a, b, strict=True)))


def _coarse(path: RealPath, value: Any, step: float) -> Any:
    if isinstance(step, Variable) or not number(step) > 0:
        raise Refusal("the step of coarse must be a constant above zero")
    if isinstance(value, tuple):
        return tuple.__new__(type(value), [_coarse(path, each, step) for each in value])
    return path.compute("coarse", value, step) if is_real(value) else value


def _ratio(path: RealPath, value: Number) -> tuple[Number, Number]:
    """What was divided by what, so that `int(15.0 / 5)` is 3 however a fifth is rounded."""
    made_by: tuple[Any, ...] = getattr(value, "made_by", ())
    match () if path.cursor.lines[-1].is_notation else made_by:
        case "/", dividend, divisor if path.span(divisor).low > 0:
            return dividend, divisor
        case "*", dividend, float(factor) if factor < 1 and 1 / round(1 / factor) == factor:
            return dividend, round(1 / factor)
        case "neg", inner:
            dividend, divisor = _ratio(path, inner)
            return path.compute("neg", dividend), divisor
    return value, 1


def _floor_of(path: RealPath, dividend: Number, divisor: Number) -> Number:
    whole = dividend if divisor == 1 else path.compute("//", dividend, divisor)
    return path.compute("floor", whole) if is_real(whole) else number(whole)


def _floor(path: RealPath, value: Number) -> Number:
    return _floor_of(path, *_ratio(path, value))


def _ceil(path: RealPath, value: Number) -> Number:
    return path.compute("neg", _floor(path, path.compute("neg", value)))


def _int(path: RealPath, value: Number) -> Number:
    """Towards zero."""
    if not is_real(value):
        return number(value)
    dividend, divisor = _ratio(path, value)
    above = _floor_of(path, path.compute("max", dividend, 0), divisor)
    below = _floor_of(path, path.compute("max", path.compute("neg", dividend), 0), divisor)
    return path.compute("-", above, below)


def _round(path: RealPath, number: Number, ndigits: Number = None) -> Number:
    if ndigits is not None:
        raise Refusal("round takes no digits here; write round(x * 10) / 10, or declare a step")
    return path.compute("round", number) if is_real(number) else number


def _bool(path: RealPath, value: Any) -> Number:
    truth = path.truth(value)
    return truth if Span(0, 1).holds(path.span(truth)) else path.compute("!=", truth, 0)


def _total(operation: str, empty: int, path: RealPath, items: Any) -> Number:
    return reduce(partial(path.compute, operation), items_of(items), empty)


def _logical(operation: str, path: RealPath, items: Any) -> Number:
    truths = [_bool(path, each) for each in items_of(items)]
    return reduce(partial(path.compute, operation), truths or [int(operation == "&")])


def power(path: RealPath, base: Number, exponent: Number) -> Number:
    """To a constant whole or half power."""
    if isinstance(exponent, Variable) or 2 * exponent % 1 or abs(exponent) > _MOST_POWER:
        raise Refusal(
            f"a power must be a constant whole or half number, up to {_MOST_POWER}; "
            "put any other in a Table"
        )
    if exponent < 0:
        return path.compute("/", 1, power(path, base, -exponent))
    if exponent % 1:
        return path.compute("*", power(path, base, exponent // 1), path.compute("sqrt", base))
    if exponent < 2:
        return base if exponent else 1
    half = power(path, base, exponent // 2)
    return path.compute("*", path.compute("*", half, half), base if exponent % 2 else 1)


def _single(operation: str) -> Callable[[RealPath, Number], Number]:
    return lambda path, value: path.compute(operation, value)


def _zip(_: RealPath, *sequences: Any, strict: bool = False) -> tuple[Any, ...]:
    return Once(zip(*map(items_of, sequences), strict=strict))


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
    math.tan: _tan,
    math.asin: _asin,
    math.acos: lambda path, cosine: path.compute("-", math.pi / 2, _asin(path, cosine)),
    math.atan: lambda path, slope: _atan2(path, slope, 1.0),
    math.floor: _floor,
    math.ceil: _ceil,
    math.trunc: _int,
    math.fabs: _single("abs"),
    math.copysign: _copysign,
    math.dist: _distance,
    math.fsum: partial(_total, "+", 0),
    math.prod: partial(_total, "*", 1),
    math.pow: power,
    pow: power,
    divmod: lambda path, a, b: (path.compute("//", a, b), path.compute("%", a, b)),
    abs: _single("abs"),
    min: partial(_extreme, "min"),
    max: partial(_extreme, "max"),
    any: partial(_logical, "|"),
    all: partial(_logical, "&"),
    float: _single("real"),
    int: _int,
    round: _round,
    bool: _bool,
    zip: _zip,
    enumerate: lambda _, items, start=0: Once(enumerate(items_of(items), start)),
    reversed: lambda _, items: Once(items_of(items)[::-1]),
    tuple: lambda _, items=(): tuple(items_of(items)),
    list: lambda _, items=(): tuple(items_of(items)),
}
