"""Reads a kernel's source, and says where it is at fault."""

import ast
import inspect
import textwrap
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from bitwing.errors import InputError
from bitwing_core.fixed.words import ANY_WORD, Between, Words

Function = Callable[..., Any]
WORD_MIN, WORD_MAX = ANY_WORD


class KernelError(InputError):
    """A kernel does something that viper would get wrong."""


class Line(NamedTuple):
    """A line of a kernel or a helper. It prints as FILE:NUMBER."""

    function: Function
    number: int

    @property
    def is_notation(self) -> bool:
        """Whether it is in a helper that bitwing provides, such as `dot` or `mul_high`."""
        return self.function.__module__.startswith("bitwing_core.fixed.")

    def __str__(self) -> str:
        return f"{self.function.__code__.co_filename}:{self.number}"


def place_of(function: Function) -> str:
    """The file and line of its definition, for a message."""
    source = inspect.unwrap(function)
    return str(Line(source, source.__code__.co_firstlineno))


def is_ours(function: Function) -> bool:
    """Whether it is part of bitwing, whose kernels take any input without overflowing."""
    return function.__module__.startswith(("bitwing.", "bitwing_core."))


def blamed(lines: Sequence[Line]) -> str:
    """The innermost of these lines, leaving out those of the helpers that the notation provides."""
    outside = [line for line in lines if not line.is_notation]
    return str((outside or lines)[-1])


def is_kernel(value: object) -> bool:
    """Whether it is a function marked `@kernel`."""
    return inspect.isfunction(value) and hasattr(value, "is_kernel")


def definition(function: Function) -> ast.FunctionDef:
    """The function's syntax tree, with the line numbers of its file."""
    try:
        lines, first = inspect.getsourcelines(function)
        node = ast.parse(textwrap.dedent("".join(lines))).body[0]
    except (OSError, SyntaxError):
        node = None
    if not isinstance(node, ast.FunctionDef) or function.__closure__:
        raise KernelError(
            f"{place_of(function)}: "
            "kernels and their helpers must be defined with `def` at the top level of a file"
        )
    return ast.increment_lineno(node, first - 1)


def _hint(function: Function, parameter: str) -> Any:
    try:
        return inspect.get_annotations(function, eval_str=True).get(parameter)
    except Exception as error:
        raise KernelError(f"{place_of(function)}: in an annotation, {error}") from None


def base_type(function: Function, parameter: str) -> Any:
    """The parameter's type, without what `Annotated` adds to it."""
    hint = _hint(function, parameter)
    return hint.__origin__ if hasattr(hint, "__metadata__") else hint


def is_pointer(function: Function, parameter: str) -> bool:
    """Whether the parameter is annotated as `Words`."""
    return bool(base_type(function, parameter) == Words)


def notes(function: Function, parameter: str) -> tuple[Any, ...]:
    """What follows the type in the parameter's `Annotated`."""
    return getattr(_hint(function, parameter), "__metadata__", ())


def declared_range(function: Function, parameter: str) -> Between | None:
    """The `Between` in the parameter's annotation, if it has one."""
    return next((note for note in notes(function, parameter) if isinstance(note, Between)), None)
