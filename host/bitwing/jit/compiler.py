"""Hands every function that a call can reach to Numba, unchanged, and caches the result."""

import inspect
import operator
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba import types
from numba.core.typing.templates import AbstractTemplate, AttributeTemplate, infer_getattr
from numba.extending import lower_builtin, overload

import bitwing.jit.array  # noqa: F401 (registers the type)
from bitwing.errors import InputError
from bitwing.jit.number import FIX
from bitwing.jit.reach import Reach
from bitwing.jit.wide import Big
from bitwing.numba_cache import compile_cached
from bitwing_core.exact.fix128 import Fix128, from_raw

_registered: set[object] = {from_raw}
_compiled: dict[str, Any] = {}


def _for_numba(value: Any) -> Any:
    if type(value) is int and value.bit_length() > 62:
        return Big(value)
    if type(value) is tuple and all(type(item) is int for item in value):
        wide = any(item.bit_length() > 62 for item in value)
        return tuple(map(Big, value)) if wide else value
    return value


def _clone(function: Any) -> FunctionType:
    """The same code, seeing Numba's forms of its big constants."""
    scope = {name: _for_numba(value) for name, value in function.__globals__.items()}
    return FunctionType(
        function.__code__, scope, function.__name__, function.__defaults__, function.__closure__
    )


def _register(function: Any) -> None:
    """Make the function callable from compiled code, by itself or as a method."""
    overload(function, strict=False, jit_options={"forceinline": True})(
        lambda *kinds, **named: _clone(function)
    )

    @lower_builtin((_Methods, function), types.VarArg(types.Any))
    def call_method(context: Any, builder: Any, sig: Any, values: Any) -> Any:
        callee = context.typing_context.resolve_value_type(function)
        sig = callee.get_call_type(context.typing_context, sig.args, {})
        call = context.get_function(callee, sig)
        context.add_linking_libs(getattr(call, "libs", ()))
        return call(builder, values)


class _Methods(AttributeTemplate):  # type: ignore[misc]
    """Finds a method on the Python class of a named tuple or `Fix128`."""

    def generic_resolve(self, owner: Any, name: str) -> Any:
        method = getattr(Fix128 if owner == FIX else owner.instance_class, name, None)
        if not inspect.isfunction(method) or method not in _registered:
            return None

        class Call(AbstractTemplate):  # type: ignore[misc]
            key = (_Methods, method)

            def generic(self, kinds: Any, named: Any) -> Any:
                callee = self.context.resolve_value_type(method)
                return callee.get_call_type(self.context, (owner, *kinds), named).as_method()

        return types.BoundFunction(Call, owner)


for _owner in (types.BaseNamedTuple, type(FIX)):
    infer_getattr(type("Methods", (_Methods,), {"key": _owner}))
overload(operator.pow, strict=False)(
    lambda base, exponent: _clone(Fix128.__pow__) if base == FIX else None
)


def compile_function(function: Any, arguments: tuple[Any, ...], reach: Reach, folder: Path) -> Any:
    """Its machine code for arguments of these types, cached in `folder`."""
    if reach.fingerprint in _compiled:
        return _compiled[reach.fingerprint][0]
    for found in reach.functions.keys() - _registered:
        _register(found)
        _registered.add(found)

    try:
        dispatcher = compile_cached(
            folder, lambda: numba.njit(cache=True, nogil=True)(_clone(function)), arguments
        )
    except (numba.NumbaError, ValueError) as error:
        raise InputError(
            f"Numba cannot compile a model; the engine 'python' can run it.\n{error}"
        ) from None
    # The entry point skips working out the arguments' types, but lives only with its dispatcher.
    entry = dispatcher.get_overload(dispatcher.signatures[0])
    _compiled[reach.fingerprint] = entry, dispatcher
    return entry
