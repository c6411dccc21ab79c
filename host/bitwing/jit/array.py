"""`FixArray` as a Numba type: a pointer and a length, with bounds checks."""

import ctypes
import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant
from numba.extending import (
    NativeValue,
    intrinsic,
    make_attribute_wrapper,
    models,
    overload,
    overload_method,
    register_model,
    typeof_impl,
    unbox,
)

from bitwing.jit.number import FIX, I64, I128, unbox_through
from bitwing.physics.arrays import FixArray


class ArrayType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__("FixArray")


ARRAY = ArrayType()
_MEMBERS = [("items", types.CPointer(FIX)), ("length", types.int64)]
register_model(ArrayType)(lambda manager, kind: models.StructModel(manager, kind, _MEMBERS))
make_attribute_wrapper(ArrayType, "length", "length")
typeof_impl.register(FixArray)(lambda value, context: ARRAY)


def _struct(context: Any, builder: Any, items: Any, length: Any) -> Any:
    array = cgutils.create_struct_proxy(ARRAY)(context, builder)
    array.items, array.length = items, length
    return array._getvalue()


def _length_and_address(array: FixArray) -> tuple[int, int]:
    return len(array), len(array) and ctypes.addressof(ctypes.c_char.from_buffer(array.memory))


@unbox(ArrayType)
def _unbox(kind: Any, value: Any, c: Any) -> Any:
    length, address = unbox_through(_length_and_address, value, c)
    return NativeValue(
        _struct(c.context, c.builder, c.builder.inttoptr(address, I128.as_pointer()), length)
    )


@lower_constant(ArrayType)
def _constant(context: Any, builder: Any, kind: Any, array: FixArray) -> Any:
    items = cgutils.create_constant_array(I128, [value.raw for value in array])
    table = cgutils.global_constant(builder, builder.module.get_unique_name("table"), items)
    return _struct(context, builder, builder.bitcast(table, I128.as_pointer()), I64(len(array)))


def _window(context: Any, builder: Any, array: Any, start: Any, length: Any) -> Any:
    whole = cgutils.create_struct_proxy(ARRAY)(context, builder, array)
    outside = builder.or_(
        builder.icmp_unsigned(">", start, whole.length),
        builder.icmp_unsigned(">", length, builder.sub(whole.length, start)),
    )
    with cgutils.if_unlikely(builder, outside):
        context.call_conv.return_user_exc(builder, IndexError, ("FixArray index out of range",))
    return builder.gep(whole.items, [start])


@intrinsic
def _read(context: Any, array: Any, index: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        return builder.load(_window(context, builder, values[0], values[1], I64(1)), align=8)

    return FIX(ARRAY, types.int64), lower


@intrinsic
def _write(context: Any, array: Any, index: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        builder.store(values[2], _window(context, builder, values[0], values[1], I64(1)), align=8)
        return context.get_dummy_value()

    return types.none(ARRAY, types.int64, FIX), lower


@intrinsic
def _part(context: Any, array: Any, start: Any, length: Any) -> Any:
    def lower(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        return _struct(context, builder, _window(context, builder, *values), values[2])

    return ARRAY(ARRAY, types.int64, types.int64), lower


def _for_arrays(implementation: Any) -> Any:
    return lambda *kinds: implementation if isinstance(kinds[0], ArrayType) else None


overload(len, strict=False)(_for_arrays(lambda array: array.length))
overload(operator.getitem, strict=False)(_for_arrays(lambda array, index: _read(array, index)))
overload(operator.setitem, strict=False)(
    _for_arrays(lambda array, index, value: _write(array, index, value))
)
overload_method(ArrayType, "part")(
    lambda array, start, length: lambda array, start, length: _part(array, start, length)
)


@overload(operator.getitem, strict=False)
def _item_of_nothing(items: Any, index: Any) -> Any:
    """Lets `fill` compile for a model with no state. Its loop never gets here."""
    if (
        isinstance(items, types.BaseTuple)
        and not items.types
        and not isinstance(index, types.SliceType)
    ):
        return lambda items, index: 0
    return None
