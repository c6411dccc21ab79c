"""One way through a kernel: what has been emitted on it, and what its names hold."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

from bitwing.compiler.program import (
    Call,
    If,
    Let,
    Lines,
    Program,
    Statement,
    Store,
    Value,
    Variable,
)
from bitwing.compiler.source import WORD_MAX, WORD_MIN
from bitwing_core.fixed.words import nearer_end, outside, wrapping_product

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
    "nearer": nearer_end,
    "wrap": wrapping_product,
}
COMMUTATIVE = {"+", "*", "&", "|", "^", "==", "!="}
# The comparison that holds where each does not, and the one that holds with its operands swapped.
OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_NEUTRAL = {"+": 0, "-": 0, "*": 1, "<<": 0, ">>": 0, "&": -1, "|": 0, "^": 0}
UNLIKE = "the branches give different kinds of value, or one gives none; make them alike"

Result = TypeVar("Result")


class Refusal(Exception):
    """What is wrong with the expression or statement being compiled."""


def word(value: object) -> Value:
    """The value as a 32-bit operand. Raises `Refusal` if it cannot be one."""
    if isinstance(value, Variable) and not value.pointer:
        return value
    if not isinstance(value, int):
        kind = "an array of words" if isinstance(value, Variable) else type(value).__name__
        raise Refusal(f"expected an int, not {kind}")
    if not WORD_MIN <= value <= WORD_MAX:
        raise Refusal(f"{value} does not fit in 32 bits")
    return int(value)


@dataclass
class Cursor:
    """Where in the source the compiler is. All the paths of a kernel share one."""

    lines: Lines = ()


@dataclass
class Path:
    """A name holds a word, words, a tuple of them, or a constant known to the compiler."""

    body: list[Statement]
    names: dict[str, Any] = field(default_factory=dict)
    computed: dict[tuple[object, ...], Any] = field(default_factory=dict)
    cursor: Cursor = field(default_factory=Cursor)

    def let(self, operation: str, *operands: Value) -> Variable:
        target = Variable(operation in ("view", "table"), (operation, *operands))
        self.body.append(Let(target, operation, operands, self.cursor.lines))
        return target

    def store(self, words: Value, index: Value, value: Value) -> None:
        self.body.append(Store((words, index, value), self.cursor.lines))

    def table(self, words: tuple[int, ...]) -> Value:
        """The address of these constants."""
        return self._once(("table", words), lambda: self.let("table", *words))

    def call(self, program: Program, *operands: Value) -> tuple[Variable, ...]:
        """What the program returns. One that takes no words is run once for the same operands."""

        def emit() -> tuple[Variable, ...]:
            results = tuple(Variable(made_by=("call",)) for _ in range(program.result_count))
            self.body.append(Call(results, program, operands, self.cursor.lines))
            return results

        if any(parameter.pointer for parameter in program.parameters):
            return emit()
        return self._once((program, operands), emit)

    def _once(self, key: tuple[object, ...], emit: Callable[[], Result]) -> Result:
        if key not in self.computed:
            self.computed[key] = emit()
        result: Result = self.computed[key]
        return result

    def truth(self, value: object) -> Value:
        """A word to branch on."""
        return word(value)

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
        return self._once(key, lambda: self.let(operation, *operands))

    def fork(self, test: Value) -> tuple[Self, Self]:
        """The paths on which the test holds, and on which it does not."""
        branch = If((test,))
        self.body.append(branch)
        return self.onward(branch.then), self.onward(branch.otherwise)

    def onward(self, body: list[Statement]) -> Self:
        """A path that knows what this one does, and emits into `body`."""
        return replace(self, body=body, names=dict(self.names), computed=dict(self.computed))

    @classmethod
    def merged(cls, ends: list[tuple[Self, Any]]) -> Variable:
        """One variable that holds whichever of these numbers the path taken has made."""
        pointers = {isinstance(value, Variable) and value.pointer for _, value in ends}
        if len(pointers) > 1 or not all(isinstance(value, Value) for _, value in ends):
            raise Refusal(UNLIKE)
        merged = Variable(pointers.pop(), ("copy",))
        for path, value in ends:
            copied = value if merged.pointer else word(value)
            path.body.append(Let(merged, "copy", (copied,), path.cursor.lines))
        return merged

    def join(self, paths: list["Path"]) -> None:
        """Carry on after `paths`. A name that one of them lacks is gone."""
        self.names = {
            name: merge([(path, path.names[name]) for path in paths])
            for name in paths[0].names
            if all(name in path.names for path in paths)
        }


def merge(ends: list[tuple[Any, Any]]) -> Any:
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
    return ends[0][0].merged(ends)
