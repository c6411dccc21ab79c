"""A kernel with its helpers inlined and its loops unrolled: one operation a statement."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from bitwing.compiler.source import Line


@dataclass(eq=False)
class Variable:
    """A word, or the address of words. Once it has been read, it does not change."""

    pointer: bool = False
    made_by: tuple[object, ...] = ()


Value = int | Variable


@dataclass(eq=False)
class Let:
    """`operation` is a Python operator, or one of neg, outside, wrap, copy, load and view."""

    target: Variable
    operation: str
    operands: tuple[Value, ...]


@dataclass(eq=False)
class Store:
    """The operands are the words, the index and the value. `lines` lead from the kernel to it."""

    operands: tuple[Value, ...]
    lines: tuple[Line, ...]


@dataclass(eq=False)
class Return:
    operands: tuple[Value, ...]


@dataclass(eq=False)
class If:
    operands: tuple[Value, ...]
    then: "list[Statement]" = field(default_factory=list)
    otherwise: "list[Statement]" = field(default_factory=list)


Statement = Let | Store | Return | If


class Program(NamedTuple):
    name: str
    place: str
    parameters: list[Variable]
    body: list[Statement]


def walk(body: list[Statement]) -> Iterator[Statement]:
    for statement in body:
        yield statement
        if isinstance(statement, If):
            yield from walk(statement.then)
            yield from walk(statement.otherwise)


def fixed_place(words: Value, index: Value) -> int | None:
    """The word's place in the array that the kernel was given, or None if that is computed."""
    if not isinstance(index, int) or not isinstance(words, Variable):
        return None
    match words.made_by:
        case ("view", Variable() as whole, int(start)):
            return fixed_place(whole, start + index)
        case ():
            return index
    return None
