"""Reads a kernel's source, and says where it is at fault."""

import ast
import inspect
import textwrap
from collections.abc import Callable
from typing import Any

from bitwing.errors import InputError
from bitwing.kernels import Between

Function = Callable[..., Any]
WORD_MIN, WORD_MAX = -(1 << 31), (1 << 31) - 1


class KernelError(InputError):
    """A kernel does something that viper would get wrong."""


def is_kernel(value: object) -> bool:
    return inspect.isfunction(value) and hasattr(value, "is_kernel")


def definition(function: Function) -> ast.FunctionDef:
    """The function's syntax tree, with the line numbers of its file."""
    try:
        lines, first = inspect.getsourcelines(function)
        node = ast.parse(textwrap.dedent("".join(lines))).body[0]
    except (OSError, SyntaxError):
        node = None
    if not isinstance(node, ast.FunctionDef) or function.__closure__:
        code = function.__code__
        raise KernelError(
            f"{code.co_filename}:{code.co_firstlineno}: "
            "kernels and their helpers must be defined with `def` at the top level of a file"
        )
    return ast.increment_lineno(node, first - 1)


def is_pointer(parameter: ast.arg) -> bool:
    return parameter.annotation is not None and "Words" in ast.unparse(parameter.annotation)


def notes(function: Function, parameter: str) -> tuple[Any, ...]:
    """What follows the type in the parameter's `Annotated`."""
    return getattr(
        inspect.get_annotations(function, eval_str=True).get(parameter), "__metadata__", ()
    )


def declared_range(function: Function, parameter: str) -> Between | None:
    return next((note for note in notes(function, parameter) if isinstance(note, Between)), None)
