"""`Fix128` as a Numba type: one 128-bit integer, with the same rounding and the same errors."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant
from numba.core.typing.templates import signature
from numba.extending import (
    NativeValue,
    box,
    intrinsic,
    lower_cast,
    models,
    overload,
    overload_attribute,
    overload_method,
    register_model,
    typeof_impl,
    unbox,
)

from bitwing.jit.division import quotient, square_root
from bitwing.jit.wide import (
    COMPARISONS,
    WIDE128,
    absolute,
    comparison,
    define,
    resize,
    unsigned256,
    whole_part,
    wide128,
)
from bitwing_core.exact import errors
from bitwing_core.exact.fix128 import OVERFLOW_MESSAGE, Fix128, from_raw

I64, I128 = ir.IntType(64), ir.IntType(128)
_ORDINARY = (types.Integer, types.Float, types.Boolean)


class FixType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("Fix128")


FIX = FixType()
register_model(FixType)(lambda manager, kind: models.PrimitiveModel(manager, kind, I128))
typeof_impl.register(Fix128)(lambda value, context: FIX)
lower_constant(FixType)(lambda context, builder, kind, value: I128(value.raw))


def _halves(value: Fix128) -> tuple[int, int]:
    return value.raw >> 64, value.raw & (1 << 64) - 1


def _joined(high: int, low: int) -> Fix128:
    return from_raw(high << 64 | low)


def unbox_through(helper: Callable[[Any], tuple[int, int]], value: Any, c: Any) -> tuple[Any, Any]:
    """The two 64-bit words that a Python function makes of an object."""
    function = c.pyapi.unserialize(c.pyapi.serialize_object(helper))
    pair = c.pyapi.call_function_objargs(function, [value])
    first = c.pyapi.long_as_longlong(c.pyapi.tuple_getitem(pair, 0))
    second = c.pyapi.long_as_ulonglong(c.pyapi.tuple_getitem(pair, 1))
    c.pyapi.decref(pair)
    c.pyapi.decref(function)
    return first, second


@unbox(FixType)
def _unbox(kind: Any, value: Any, c: Any) -> Any:
    high, low = (c.builder.zext(half, I128) for half in unbox_through(_halves, value, c))
    return NativeValue(c.builder.or_(c.builder.shl(high, I128(64)), low))


@box(FixType)
def _box(kind: Any, value: Any, c: Any) -> Any:
    function = c.pyapi.unserialize(c.pyapi.serialize_object(_joined))
    high = c.pyapi.long_from_longlong(c.builder.trunc(c.builder.lshr(value, I128(64)), I64))
    low = c.pyapi.long_from_ulonglong(c.builder.trunc(value, I64))
    result = c.pyapi.call_function_objargs(function, [high, low])
    for reference in (function, high, low):
        c.pyapi.decref(reference)
    return result


def _refuse_overflow(context: Any, builder: Any, overflowed: Any) -> None:
    with cgutils.if_unlikely(builder, overflowed):
        context.call_conv.return_user_exc(builder, errors.FixOverflow, (OVERFLOW_MESSAGE,))


def _checked(method: str) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        pair = getattr(builder, method)(*[I128(0), *values][-2:])
        _refuse_overflow(context, builder, builder.extract_value(pair, 1))
        return builder.extract_value(pair, 0)

    return lower


def _product_function(module: Any) -> Any:
    """Gives the product and whether it overflowed, defined once in each module."""
    result = ir.LiteralStructType([I128, ir.IntType(1)])
    function = cgutils.get_or_insert_function(
        module, ir.FunctionType(result, [I128, I128]), "bitwing_product"
    )
    if function.is_declaration:
        function.linkage = "linkonce_odr"
        function.attributes.add("noinline")
        function.attributes.add("readnone")
        function.attributes.add("nounwind")
        builder = ir.IRBuilder(function.append_basic_block())
        highs = [builder.ashr(factor, I128(64)) for factor in function.args]
        lows = [builder.and_(factor, I128((1 << 64) - 1)) for factor in function.args]
        # Each partial product fits in 128 bits, and their sum in 192.
        parts = [
            builder.shl(resize(builder, builder.mul(*highs), 192), ir.IntType(192)(64)),
            resize(builder, builder.mul(highs[0], lows[1]), 192),
            resize(builder, builder.mul(lows[0], highs[1]), 192),
            resize(builder, builder.lshr(builder.mul(*lows), I128(64)), 192),
        ]
        total = builder.add(builder.add(*parts[:2]), builder.add(*parts[2:]))
        product = builder.trunc(total, I128)
        overflowed = builder.icmp_signed("!=", resize(builder, product, 192), total)
        builder.ret(cgutils.make_anonymous_struct(builder, [product, overflowed]))
    return function


def _multiply(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    pair = builder.call(_product_function(builder.module), values)
    _refuse_overflow(context, builder, builder.extract_value(pair, 1))
    return builder.extract_value(pair, 0)


def _divide_numbers(a: Any, b: Any) -> Any:
    if b.raw == 0:
        raise errors.DivisionByZero("division by zero")
    dividend, divisor = unsigned256(abs(a.raw)), unsigned256(abs(b.raw))
    if dividend >> 64 < divisor:
        size = quotient(dividend << 64, divisor)
        result = -size if (a.raw < 0) != (b.raw < 0) else size
        if result >> 127 == result >> 128:
            return from_raw(wide128(result))
    raise errors.FixOverflow(OVERFLOW_MESSAGE)


def _divide(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    return context.compile_internal(builder, _divide_numbers, sig, values)


def _absolute(context: Any, builder: Any, sig: Any, values: Any) -> Any:
    _refuse_overflow(context, builder, builder.icmp_signed("==", values[0], I128(-1 << 127)))
    return absolute(builder, values[0])


def _extreme(symbol: str) -> Callable[..., Any]:
    return lambda c, builder, s, values: builder.select(
        builder.icmp_signed(symbol, *values), *values
    )


def _binary(result: Any) -> Callable[..., Any]:
    def typer(*kinds: Any) -> Any:
        numbers = all(isinstance(kind, (FixType, *_ORDINARY)) for kind in kinds)
        return signature(result, *[FIX] * len(kinds)) if numbers else None

    return typer


_ARITHMETIC = {
    "add": _checked("sadd_with_overflow"),
    "sub": _checked("ssub_with_overflow"),
    "mul": _multiply,
    "truediv": _divide,
}
for _name, _lowering in _ARITHMETIC.items():
    for _form in (_name, f"i{_name}"):
        define(getattr(operator, _form), FixType, 2, _binary(FIX), _lowering)
for _operator, _symbol in COMPARISONS.items():
    define(_operator, FixType, 2, _binary(types.boolean), comparison(_symbol))
define(operator.neg, FixType, 1, _binary(FIX), _checked("ssub_with_overflow"))
define(abs, FixType, 1, _binary(FIX), _absolute)
define(min, FixType, 2, _binary(FIX), _extreme("<"))
define(max, FixType, 2, _binary(FIX), _extreme(">"))


@lower_cast(types.Boolean, FixType)
@lower_cast(types.Integer, FixType)
def _from_integer(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    return builder.shl(resize(builder, value, 128, getattr(source, "signed", False)), I128(64))


def _float_number(value: float) -> Any:
    if not math.isfinite(value):
        raise errors.InvalidNumber("not a finite number")
    if not -(2.0**63) <= value < 2.0**63:
        raise errors.FixOverflow(OVERFLOW_MESSAGE)
    size = wide128(whole_part(abs(value) * 2.0**64))
    return from_raw(-size if value < 0 else size)


@lower_cast(types.Float, FixType)
def _from_float(context: Any, builder: Any, source: Any, target: Any, value: Any) -> Any:
    double = context.cast(builder, value, source, types.float64)
    return context.compile_internal(builder, _float_number, FIX(types.float64), [double])


@intrinsic
def _as_number(context: Any, value: Any) -> Any:
    return FIX(FIX), lambda c, builder, s, values: values[0]


@intrinsic
def _number_of(context: Any, raw: Any) -> Any:
    return FIX(WIDE128), lambda c, builder, s, values: values[0]


@intrinsic
def _raw_of(context: Any, number: Any) -> Any:
    return WIDE128(FIX), lambda c, builder, s, values: values[0]


@overload(Fix128, prefer_literal=True, strict=False)
def _construct(value: Any) -> Any:
    if isinstance(value, types.StringLiteral):
        constant = Fix128(value.literal_value)
        return lambda value: constant
    return (lambda value: _as_number(value)) if isinstance(value, (FixType, *_ORDINARY)) else None


def _for_numbers(implementation: Callable[..., Any]) -> Callable[..., Any]:
    return lambda *kinds: implementation if isinstance(kinds[0], FixType) else None


overload(from_raw)(lambda raw: lambda raw: _number_of(raw))
overload_attribute(FixType, "raw")(lambda number: lambda number: _raw_of(number))
overload(bool, strict=False)(_for_numbers(lambda number: number.raw != 0))
overload(int, strict=False)(
    _for_numbers(lambda x: int(x.raw >> 64) + (x.raw < 0 and x != x.floor()))
)
overload(operator.rshift, strict=False)(
    _for_numbers(lambda number, bits: from_raw(number.raw >> min(bits, 127)))
)


@overload_method(FixType, "sqrt")
def _sqrt(number: Any) -> Any:
    def sqrt(number: Any) -> Any:
        if number.raw < 0:
            raise errors.NegativeSquareRoot("a negative number has no square root")
        return from_raw(square_root(unsigned256(number.raw) << 64))

    return sqrt
