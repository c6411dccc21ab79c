"""Turns a flag that is only tested back into the `and` or `or` that made it.

A branch on a condition takes half the instructions of one on a flag that holds the condition.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

from bitwing.compiler.program import If, Let, Statement, Value, Variable, targets, walk

# These may fault or be slow, so they stay behind the test that guards them.
_GUARDED = ("//", "%", "copy", "table", "view", "entry")
# Few conditions are longer, and MicroPython's compiler is recursive.
_MOST_STATEMENTS = 60


def only_tested(body: list[Statement]) -> set[Variable]:
    """The variables of which nothing is asked but whether they are zero."""
    valued: set[Value] = set()
    found = set()
    for statement in reversed(list(walk(body))):
        shape: Any = statement
        match shape:
            case If() | Let(_, "==" | "!=", (_, 0)):
                pass
            case Let(target, "copy" | "|") if target not in valued:
                pass
            case _:
                valued.update(statement.operands)
        if isinstance(statement, Let) and statement.target not in valued:
            found.add(statement.target)
    return found


def join_conditions(body: list[Statement]) -> None:
    """Replaces each branch that only sets such a flag with `choice`, of a test and two values.

    Any operand of a `choice` may be worked out early, so none of them may fault.
    """
    tested = only_tested(body)
    for statement in walk(body):
        if isinstance(statement, If):
            _know_test(statement, tested)
    _Joiner(body, tested).rewrite(body)


def _know_test(branch: If, tested: set[Variable]) -> None:
    """`a or b` copies its test to its flag, where the test's truth is known."""
    test = branch.operands
    for truth, side in ((1, branch.then), (0, branch.otherwise)):
        match side:
            case [Let(flag, "copy") as copy] if flag in tested and copy.operands == test:
                copy.operands = (truth,)


class _Joiner:
    def __init__(self, body: list[Statement], tested: set[Variable]) -> None:
        statements = list(walk(body))
        self.uses = Counter(each for statement in statements for each in statement.operands)
        self.tested = tested
        self.settings = Counter(each for statement in statements for each in targets(statement))
        self.branched_on: set[Value] = set()
        for statement in reversed(statements):
            match statement:
                case If((test,)):
                    self.branched_on.add(test)
                case Let(target, "==" | "!=", (test, 0)) if self.is_condition(target):
                    self.branched_on.add(test)

    def is_condition(self, value: Value) -> bool:
        return value in self.branched_on and self.uses[value] == 1

    def rewrite(self, body: list[Statement]) -> None:
        made: list[Statement] = []
        for statement in body:
            if isinstance(statement, If):
                lets = self.as_lets(statement)
                if lets and self.is_condition(lets[-1].target):
                    made += lets
                    continue
                self.rewrite(statement.then)
                self.rewrite(statement.otherwise)
            made.append(statement)
        body[:] = made

    def as_lets(self, branch: If) -> list[Let] | None:
        """The whole branch, if it makes one flag and nothing else."""
        inside = list(walk([branch]))
        last = inside[-1]
        if not isinstance(last, Let) or len(inside) > _MOST_STATEMENTS:
            return None
        flag = last.target
        settings = sum(isinstance(each, Let) and each.target is flag for each in inside)
        if flag not in self.tested or self.uses[flag] != 1 or settings != self.settings[flag]:
            return None
        lets: list[Let] = []
        return lets if self.choice(branch, flag, flag, lets) else None

    def choice(self, branch: If, flag: Variable, target: Variable, lets: list[Let]) -> bool:
        """Adds to `lets` what gives `target` the value that the branch gives the flag."""
        sides: list[Any] = [self.side(each, flag, lets) for each in (branch.then, branch.otherwise)]
        if None in sides or all(isinstance(each, Variable) for each in sides):
            return False
        lets.append(Let(target, "choice", (*branch.operands, *sides)))
        return True

    def side(self, body: list[Statement], flag: Variable, lets: list[Let]) -> Value | None:
        for statement in body[:-1]:
            found = self.as_lets(statement) if isinstance(statement, If) else self.alone(statement)
            if not found:
                return None
            lets += found
        match body[-1:]:
            case [Let(target, "copy", (value,))] if target is flag:
                return value
            case [If() as branch] if self.choice(branch, flag, inner := Variable(), lets):
                return inner
        return None

    def alone(self, statement: Statement) -> list[Let] | None:
        """The statement, if it is harmless and will be nested in the one that uses it."""
        if not isinstance(statement, Let) or self.uses[statement.target] != 1:
            return None
        if statement.operation == "load" and isinstance(statement.operands[1], Variable):
            return None
        return None if statement.operation in _GUARDED else [statement]


def as_condition(test: Callable[[bool], str], then: str | bool, otherwise: str | bool) -> str:
    """A `choice` in Python. `test` writes its test or the opposite. A constant side is a bool."""
    match then, otherwise:
        case bool(), bool():
            return str(int(then)) if then == otherwise else f"({test(then)})"
        case bool(), _:
            return f"({test(True)} or {otherwise})" if then else f"({test(False)} and {otherwise})"
    return f"({test(False)} or {then})" if otherwise else f"({test(True)} and {then})"
