"""Numba types for 128-bit and 256-bit integers, which stand in for Python's big ones."""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core.imputils import lower_constant
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    typeof_impl,
)

Lowering = Callable[[Any, Any, Any, Any], Any]
COMPARISONS = {
    operator.lt: "<",
    operator.le: "<=",
    operator.gt: ">",
    operator.ge: ">=",
    operator.eq: "==",
    operator.ne: "!=",
}


class Wide(types.Type):  # type: ignore[misc]
    def __init__(self, bits: int) -> None:
        self.bits = bits
        super().__init__(f"Wide{bits}")

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, types.Integer) else None


@register_model(Wide)
class _WideModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Wide) -> None:
        super().__init__(manager, kind, ir.IntType(kind.bits))


WIDE128, WIDE256 = Wide(128), Wide(256)


class Big:
    """A constant too large for Numba's own integers."""

    def __init__(self, value: int) -> None:
        self.value = value


typeof_impl.register(Big)(lambda value, context: WIDE128)
lower_constant(Wide)(lambda context, builder, kind, big: ir.IntType(kind.bits)(big.value))


def resize(builder: Any, value: Any, bits: int, signed: bool = True) -> Any:
    """The LLVM integer, cut or extended to this width."""
    if value.type.width > bits:
        return builder.trunc(value, ir.IntType(bits))
    return (builder.sext if signed else builder.zext)(value, ir.IntType(bits))


@lower_cast(types.Integer, Wide)
def _widen(context: Any, builder: Any, source: Any, target: Wide, value: Any) -> Any:
    return resize(builder, value, target.bits, source.signed)


def define(
    function: Any, own: type, arity: int, typer: Callable[..., Any], lowering: Lowering
) -> None:
    """Teach Numba `function` where an argument is of type `own`. `typer` gives the signature."""

    class Template(AbstractTemplate):  # type: ignore[misc]
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            if len(arguments) == arity and any(isinstance(kind, own) for kind in arguments):
                return typer(*arguments)
            return None

    infer_global(function)(Template)
    lower_builtin(function, *[own] * arity)(lowering)


def _binary(result: Any = None) -> Callable[..., Any]:
    def typer(a: Any, b: Any) -> Any:
        wide, other = (a, b) if isinstance(a, Wide) else (b, a)
        fits = other == wide or isinstance(other, types.Integer)
        return signature(result or wide, wide, wide) if fits else None

    return typer


def _instruction(name: str) -> Lowering:
    return lambda context, builder, sig, values: getattr(builder, name)(*values)


def comparison(symbol: str) -> Lowering:
    """The lowering of a signed comparison, such as "<"."""
    return lambda context, builder, sig, values: builder.icmp_signed(symbol, *values)


def absolute(builder: Any, value: Any) -> Any:
    """The magnitude of an LLVM integer."""
    return builder.select(builder.icmp_signed("<", value, value.type(0)), builder.neg(value), value)


_INSTRUCTIONS = {
    "add": "add",
    "sub": "sub",
    "mul": "mul",
    "lshift": "shl",
    "rshift": "ashr",
    "and": "and_",
    "or": "or_",
}
for _name, _method in _INSTRUCTIONS.items():
    for _form in (f"__{_name}__", f"__i{_name}__"):
        define(getattr(operator, _form), Wide, 2, _binary(), _instruction(_method))
for _operator, _symbol in COMPARISONS.items():
    define(_operator, Wide, 2, _binary(types.boolean), comparison(_symbol))
define(operator.neg, Wide, 1, lambda a: signature(a, a), _instruction("neg"))
define(
    abs,
    Wide,
    1,
    lambda a: signature(a, a),
    lambda c, builder, s, values: absolute(builder, *values),
)
define(
    int,
    Wide,
    1,
    lambda a: signature(types.int64, a),
    lambda c, builder, s, values: resize(builder, values[0], 64),
)


@intrinsic
def wide128(context: Any, value: Any) -> Any:
    """In compiled code, the integer as a signed one of 128 bits."""
    return WIDE128(value), lambda c, builder, s, values: resize(builder, values[0], 128)


@intrinsic
def unsigned256(context: Any, value: Any) -> Any:
    """In compiled code, the integer extended with zeros to 256 bits."""
    return WIDE256(value), lambda c, builder, s, values: resize(builder, values[0], 256, False)


@intrinsic
def estimate(context: Any, value: Any) -> Any:
    """A float close to a value in [0, 2^192)."""

    def lower(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        double, (value,) = ir.DoubleType(), values
        total = double(0)
        for shift in range(0, min(value.type.width, 192), 64):
            limb = builder.uitofp(
                resize(builder, builder.lshr(value, value.type(shift)), 64), double
            )
            total = builder.fadd(total, builder.fmul(limb, double(2.0**shift)))
        return total

    return types.float64(value), lower


@intrinsic
def whole_part(context: Any, value: Any) -> Any:
    """Of a float in [0, 2^128), exactly."""

    def lower(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        double, limb, (value,) = ir.DoubleType(), ir.IntType(64), values
        high = builder.fptoui(builder.fmul(value, double(2.0**-64)), limb)
        rest = builder.fsub(value, builder.fmul(builder.uitofp(high, double), double(2.0**64)))
        top = builder.shl(resize(builder, high, 256, False), ir.IntType(256)(64))
        return builder.or_(top, resize(builder, builder.fptoui(rest, limb), 256, False))

    return WIDE256(types.float64), lower
