"""One way through a kernel: what has been emitted on it, and what its names hold."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from bitwing.compiler.program import If, Let, Statement, Value, Variable
from bitwing.compiler.source import WORD_MAX, WORD_MIN
from bitwing_core.fixed.words import outside, wrapping_product

OPERATIONS: dict[str, Callable[..., int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "neg": operator.neg,
    "outside": outside,
    "wrap": wrapping_product,
}
COMMUTATIVE = {"+", "*", "&", "|", "^", "==", "!="}
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "<<": 0, ">>": 0, "&": -1, "|": 0, "^": 0}


class Refusal(Exception):
    """What is wrong with the expression or statement being compiled."""


def word(value: object) -> Value:
    if isinstance(value, Variable) and not value.pointer:
        return value
    if not isinstance(value, int):
        kind = "an array of words" if isinstance(value, Variable) else type(value).__name__
        raise Refusal(f"expected an int, not {kind}")
    if not WORD_MIN <= value <= WORD_MAX:
        raise Refusal(f"{value} does not fit in 32 bits")
    return int(value)


@dataclass
class Path:
    """A name holds a word, words, a tuple of them, or a constant known to the compiler."""

    body: list[Statement]
    names: dict[str, Any] = field(default_factory=dict)
    computed: dict[tuple[object, ...], Variable] = field(default_factory=dict)

    def let(self, operation: str, *operands: Value) -> Variable:
        target = Variable(operation == "view", (operation, *operands))
        self.body.append(Let(target, operation, operands))
        return target

    def compute(self, operation: str, *arguments: object) -> Value:
        """Fold the operation, reuse its earlier result, or emit it."""
        operands = [word(argument) for argument in arguments]
        if operation in COMMUTATIVE and isinstance(operands[0], int):
            operands.reverse()
        left, right = operands[0], operands[-1]
        if isinstance(right, int):
            if operation in ("<<", ">>") and not 0 <= right < 32:
                raise Refusal(f"a shift by {right} differs between processors; use 0 to 31")
            if operation in ("//", "%") and right == 0:
                raise Refusal("division by zero")
            if all(isinstance(operand, int) for operand in operands):
                return word(OPERATIONS[operation](*operands))
            if right == _NEUTRAL.get(operation):
                return left
            if right == 0 and operation in ("*", "&"):
                return 0
            if operation in ("*", "//", "%") and right > 0 and right.bit_count() == 1:
                if operation == "%":
                    return self.compute("&", left, right - 1)
                return self.compute(
                    "<<" if operation == "*" else ">>", left, right.bit_length() - 1
                )
            # A chain of the same operation on constants folds into one.
            if isinstance(left, Variable) and left.made_by[:1] == (operation,):
                inner, constant = left.made_by[1], left.made_by[-1]
                if operation in ("^", "&", "|") and isinstance(constant, int):
                    return self.compute(operation, inner, OPERATIONS[operation](constant, right))
                if (
                    operation in ("<<", ">>")
                    and isinstance(constant, int)
                    and constant + right < 32
                ):
                    return self.compute(operation, inner, constant + right)
        key = (operation, frozenset(operands) if operation in COMMUTATIVE else tuple(operands))
        if key not in self.computed:
            self.computed[key] = self.let(operation, *operands)
        return self.computed[key]

    def fork(self, test: Value) -> tuple["Path", "Path"]:
        branch = If((test,))
        self.body.append(branch)
        return (
            Path(branch.then, dict(self.names), dict(self.computed)),
            Path(branch.otherwise, dict(self.names), dict(self.computed)),
        )

    def join(self, paths: list["Path"]) -> None:
        """Carry on after `paths`. A name that one of them lacks is gone."""
        self.names = {
            name: merge([(path, path.names[name]) for path in paths])
            for name in paths[0].names
            if all(name in path.names for path in paths)
        }


def merge(ends: list[tuple[Path, Any]]) -> Any:
    """One value that holds whichever of these the path taken has made."""
    values = [value for _, value in ends]
    first = values[0]
    if all(value is first for value in values):
        return first
    if all(isinstance(value, tuple) and len(value) == len(first) for value in values):
        items = (merge([(path, value[i]) for path, value in ends]) for i in range(len(first)))
        # Fields keep their names only if every path gives them the same ones.
        alike = all(type(value) is type(first) for value in values)
        return tuple.__new__(type(first) if alike else tuple, items)
    if all(value == first for value in values):
        return first
    pointers = {isinstance(value, Variable) and value.pointer for value in values}
    if len(pointers) > 1 or not all(isinstance(value, Value) for value in values):
        raise Refusal("the branches give different kinds of value, or one gives none")
    merged = Variable(pointers.pop(), ("copy",))
    for path, value in ends:
        path.body.append(Let(merged, "copy", (value if merged.pointer else word(value),)))
    return merged
