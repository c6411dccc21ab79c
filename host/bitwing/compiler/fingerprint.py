"""A hash of a kernel's arithmetic. Comments, names, layout and the compiler do not change it."""

import ast
import hashlib
import inspect
import struct
from collections.abc import Iterator
from functools import cache
from typing import Any

from bitwing.compiler.source import Function, definition


@cache
def fingerprint(function: Function) -> tuple[int, ...]:
    """Two words."""
    node = definition(function)
    stored = (
        n.id for n in ast.walk(node) if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    )
    names = list(dict.fromkeys([*(arg.arg for arg in node.args.args), *stored]))
    tokens = [len(node.args.args), _constant(function.__defaults__)]
    for statement in node.body:
        tokens += _tokens(statement, names, function.__globals__)
    return struct.unpack_from("<2i", hashlib.sha256(repr(tokens).encode()).digest())


def _constant(value: Any) -> object:
    if inspect.isfunction(value):
        return fingerprint(value)
    if isinstance(value, tuple):
        return tuple(map(_constant, value))
    return getattr(value, "_fields", getattr(value, "__name__", value))


def _tokens(node: Any, names: list[str], scope: dict[str, Any]) -> Iterator[Any]:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
        return
    first, *attributes = (
        ast.unparse(node).split(".") if isinstance(node, ast.Name | ast.Attribute) else [""]
    )
    if first in scope and first not in names:
        value = scope[first]
        for attribute in attributes:
            value = getattr(value, attribute)
        yield _constant(value)
    elif first and not attributes:
        yield f"local {names.index(first)}" if first in names else first
    elif isinstance(node, ast.Constant):
        yield node.value
    elif isinstance(node, ast.AST):
        yield type(node).__name__
        for field, child in ast.iter_fields(node):
            if field not in ("ctx", "annotation", "type_comment"):
                yield from _tokens(child, names, scope)
    elif isinstance(node, list):
        for child in node:
            yield from _tokens(child, names, scope)
        yield "end"
    else:
        yield node
