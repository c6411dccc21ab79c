"""Drops unused work, and nests each result that is used once into the expression that uses it."""

from collections import Counter
from collections.abc import Iterator
from typing import TypeGuard

from bitwing.compiler.program import (
    Call,
    If,
    Let,
    Statement,
    Store,
    Value,
    Variable,
    branches,
    targets,
    walk,
)

Nested = dict[Variable, Let]


def prune(body: list[Statement], needed: set[object]) -> list[Statement]:
    """Without what no store, result or `needed` value depends on. It adds to `needed`."""
    kept = []
    for statement in reversed(body):
        if isinstance(statement, If):
            statement.then = prune(statement.then, needed)
            statement.otherwise = prune(statement.otherwise, needed)
            if not statement.then and not statement.otherwise:
                continue
        only_gives = isinstance(statement, Let | Call) and targets(statement)
        if not only_gives or not needed.isdisjoint(targets(statement)):
            needed.update(statement.operands)
            kept.append(statement)
    return kept[::-1]


def nest(body: list[Statement], max_depth: int) -> Nested:
    """Move single-use results out of `body`. Viper keeps them in registers within an expression.

    A chain of more than `max_depth` operations is cut into statements.
    """
    statements = list(walk(body))
    uses = Counter(operand for statement in statements for operand in statement.operands)
    needed_at: dict[object, int] = {}
    depths: dict[object, int] = {}
    nested = {}
    for position, statement in reversed(list(enumerate(statements))):
        runs_at = position
        depth = 0
        if isinstance(statement, Let) and statement.operation != "copy":
            later = needed_at[statement.target]
            between = statements[position:later] if statement.operation == "load" else []
            fits = uses[statement.target] == 1 and depths[statement.target] < max_depth
            if fits and not any(spoils(s, statement) for s in between):
                nested[statement.target] = statement
                runs_at = later
                depth = depths[statement.target]
        depths.update(dict.fromkeys(statement.operands, depth + 1))
        needed_at.update(dict.fromkeys(statement.operands, runs_at))
    _remove(body, nested)
    return nested


def spoils(statement: Statement, load: Let) -> bool:
    """Whether the statement may change the word that `load` reads. Two arrays may be the same."""
    if not isinstance(statement, Store):
        return False
    (words, index, _), (loaded_words, loaded_index) = statement.operands, load.operands
    fixed = isinstance(index, int) and isinstance(loaded_index, int)
    return not (words is loaded_words and fixed and index != loaded_index)


def _remove(body: list[Statement], nested: Nested) -> None:
    body[:] = [s for s in body if not (isinstance(s, Let) and s.target in nested)]
    for branch in branches(body):
        _remove(branch, nested)


def reads(statement: Statement, nested: Nested) -> list[Variable]:
    """The variables that the statement reads, through its nested expressions."""
    found = []
    for operand in statement.operands:
        if isinstance(operand, Variable):
            found += reads(nested[operand], nested) if operand in nested else [operand]
    return found


def parts(statement: Statement, nested: Nested) -> Iterator[Let]:
    """The operations that the statement carries out: its own, and those nested in it."""
    if isinstance(statement, Let):
        yield statement
    for operand in statement.operands:
        if isinstance(operand, Variable) and operand in nested:
            yield from parts(nested[operand], nested)


def is_compound(value: Value, nested: Nested) -> TypeGuard[Variable]:
    """Whether viper works it out in its accumulator. A local or an array's word is only loaded."""
    if not isinstance(value, Variable) or value not in nested:
        return False
    let = nested[value]
    return let.operation != "load" or any(is_compound(each, nested) for each in let.operands)


def hoist_copies(body: list[Statement], nested: Nested) -> None:
    """A branch that only copies goes in front of the test, which saves a jump over it."""
    for statement in list(body):
        if isinstance(statement, If):
            for branch in (statement.otherwise, statement.then):
                hoist_copies(branch, nested)
            for branch in (statement.otherwise, statement.then):
                copies = (
                    isinstance(s, Let) and s.operation == "copy" and s.operands[0] not in nested
                    for s in branch
                )
                if len(branch) == 1 and all(copies) and statement.then and statement.otherwise:
                    body.insert(body.index(statement), branch.pop())
