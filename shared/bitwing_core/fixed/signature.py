"""What a kernel in real numbers takes and gives, and the decorator for both kinds of kernel."""

import inspect
from functools import wraps
from types import SimpleNamespace
from typing import Any, NamedTuple, cast, get_args, get_type_hints

from bitwing_core.fixed import words
from bitwing_core.fixed.formats import BadDeclaration, Real, Shape, saturated, shape_of
from bitwing_core.fixed.state import State, is_state, words_of
from bitwing_core.fixed.words import Function, Words


class Signature(NamedTuple):
    """Its parameters by name. `result` is None if it returns nothing."""

    states: dict[str, type[State]]
    inputs: dict[str, Shape]
    result: Shape | None


def kernel(function: Function) -> Function:
    """Marks a function that the board calls, as opposed to a helper that is inlined.

    A kernel in real numbers still runs on floats, with its inputs and result held to their ranges.
    """
    hints: dict[str, Any] = {}
    unknown = None
    for name, written in function.__annotations__.items():
        try:
            holder = SimpleNamespace(__annotations__={name: written})
            hints |= get_type_hints(holder, function.__globals__, include_extras=True)
        except NameError as error:
            unknown = error  # The compiler reads an integer kernel's annotations later.
    takes_bool = any(hint is bool for name, hint in hints.items() if name != "return")
    if not takes_bool and not any(map(_is_real, hints.values())):
        return words.kernel(function)
    if unknown:
        raise BadDeclaration(f"in an annotation, {unknown}; define it above the kernel")
    signature = _signature(function, hints)
    parameters = inspect.signature(function)

    @wraps(function)
    def on_floats(*given: Any, **named: Any) -> Any:
        arguments = parameters.bind(*given, **named).arguments
        for name, shape in signature.inputs.items():
            arguments[name] = saturated(shape, arguments[name])
        result = function(**arguments)
        return signature.result and saturated(signature.result, result)

    on_floats.__dict__["signature"] = signature
    return cast(Function, words.kernel(on_floats))


def _is_real(hint: Any) -> bool:
    if hint is float or isinstance(hint, Real) or is_state(hint):
        return True
    is_named_tuple = isinstance(hint, type) and hasattr(hint, "_fields")
    return is_named_tuple or any(map(_is_real, get_args(hint)))


def _signature(function: Any, hints: dict[str, Any]) -> Signature:
    def shape(name: str, what: str) -> Shape:
        hint = hints.get(name, float)
        try:
            if getattr(hint, "__origin__", hint) == Words:
                raise BadDeclaration("a kernel in real numbers keeps a State, and takes no Words")
            return shape_of(hint, function.__globals__, is_result=name == "return")
        except BadDeclaration as error:
            raise BadDeclaration(f"{what} of {function.__name__}: {error}") from None

    parameters = inspect.signature(function).parameters
    for name, each in parameters.items():
        if each.kind is not each.POSITIONAL_OR_KEYWORD or each.default is not each.empty:
            raise BadDeclaration(f"`{name}` must be a plain parameter, with no default")
    states = {name: hints[name] for name in parameters if is_state(hints.get(name))}
    for kind in states.values():
        _check_start(kind)
    inputs = {name: shape(name, f"`{name}`") for name in parameters if name not in states}
    returns = hints.get("return", type(None)) is not type(None)
    return Signature(states, inputs, shape("return", "the result") if returns else None)


def _check_start(kind: type[State]) -> None:
    try:
        words_of(kind())
    except (AttributeError, TypeError):
        raise BadDeclaration(
            f"{kind.__name__}() must give the state as it starts; "
            "a State needs no `__init__` and no @dataclass, only defaults"
        ) from None


def signature_of(function: object) -> Signature | None:
    """None unless it is a kernel in real numbers."""
    return getattr(function, "signature", None) if inspect.isfunction(function) else None
