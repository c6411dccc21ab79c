"""Writes out a program's calls and compound operations, for the back ends that have neither."""

from collections import Counter
from collections.abc import Sequence

from bitwing.compiler.paths import OPERATIONS, Path
from bitwing.compiler.program import (
    Call,
    If,
    Let,
    Program,
    Return,
    Statement,
    Store,
    Value,
    Variable,
    targets,
    walk,
)


def expanded(program: Program, parameters: list[Variable] | None = None) -> Program:
    """A copy, which later passes may change. It has new parameters, unless it is given some."""
    parameters = parameters or [Variable(each.pointer) for each in program.parameters]
    path = Path([])
    _Copier(program, parameters).copy(program.body, path)
    return Program(program.name, program.place, parameters, path.body, program.stated)


class _Copier:
    def __init__(self, program: Program, arguments: Sequence[Value]) -> None:
        self.values: dict[Value, Value] = dict(zip(program.parameters, arguments, strict=True))
        counts = Counter(each for statement in walk(program.body) for each in targets(statement))
        self.merged = {
            each: Variable(each.pointer, ("copy",)) for each in counts if counts[each] > 1
        }
        self.values.update(self.merged.items())

    def copy(self, body: list[Statement], path: Path) -> None:
        for statement in body:
            operands = self.operands(statement)
            match statement:
                case If(_, then, otherwise) if isinstance(operands[0], int):
                    self.copy(then if operands[0] else otherwise, path)
                case If(_, then, otherwise):
                    for side, branch in zip(path.fork(operands[0]), (then, otherwise), strict=True):
                        self.copy(branch, side)
                case Return():
                    path.body.append(Return(tuple(operands)))
                case Store():
                    path.store(*operands)
                case Call(results, helper):
                    for target, value in zip(results, _inline(helper, operands, path), strict=True):
                        self.set(target, value, path)
                case Let(target, operation):
                    self.set(target, _value(operation, operands, path), path)

    def operands(self, statement: Statement) -> list[Value]:
        return [self.values.get(each, each) for each in statement.operands]

    def set(self, target: Variable, value: Value, path: Path) -> None:
        if target in self.merged:
            path.body.append(Let(self.merged[target], "copy", (value,)))
        else:
            self.values[target] = value


def _inline(helper: Program, arguments: list[Value], path: Path) -> list[Value]:
    """A helper returns in its last statement, and nowhere else."""
    copier = _Copier(helper, arguments)
    copier.copy(helper.body[:-1], path)
    return copier.operands(helper.body[-1])


def _value(operation: str, operands: list[Value], path: Path) -> Value:
    if operation == "copy":
        return operands[0]
    if operation == "nearer":
        return _nearer(path, *operands)
    if operation in OPERATIONS:
        return path.compute(operation, *operands)
    return path.let(operation, *operands)


def _nearer(path: Path, value: Value, low: Value, high: Value) -> Value:
    """The end that the value is beyond. It has no branch, which would be twice the code."""
    if not (isinstance(low, int) and isinstance(high, int) and low <= 0 <= high):
        below = path.compute("neg", path.compute("<", value, low))
    else:
        below = path.compute(">>", value, 31)  # The value is outside them, so its sign tells.
        # These take only one long constant.
        if low == -high:
            return path.compute("*", path.compute("|", below, 1), high)
        if low == 0:
            return path.compute("*", path.compute("+", below, 1), high)
    return path.compute("^", path.compute("&", below, path.compute("^", low, high)), high)
