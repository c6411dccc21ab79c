"""Writes the same formulas as one `@micropython.native` function on floats: the baseline for speed.

It is what a skilled user would write: helpers inlined, constants folded, state in one list, and
no check of any declared range.
"""

import math
import re
from collections.abc import Sequence
from typing import Any

from bitwing.compiler.conditions import as_condition, join_conditions
from bitwing.compiler.program import If, Let, Program, Return, Statement, Store, Variable
from bitwing.compiler.real.algebra import Formula, is_real
from bitwing.compiler.schedule import hoist_copies, nest, prune
from bitwing.compiler.slots import allocate
from bitwing.compiler.source import KernelError
from bitwing_core.fixed.formats import Format
from bitwing_core.fixed.state import Slot

_MAX_DEPTH = 40
# These only scale or check, which floats do not need.
_UNCHANGED = ("take", "fit", "coarse", "real")
_FORMS = {
    "copy": "{}",
    "neg": "(-{})",
    "abs": "abs({})",
    "round": "round({})",
    "sqrt": "sqrt({})",
    "floor": "floor({})",
    "sine": f"sin({{}} * {math.tau})",
    "cosine": f"cos({{}} * {math.tau})",
    "angle": f"(atan2({{}}, {{}}) / {math.tau})",
}
# In these, {0} works an operand out, and {again[0]} is its value afterwards.
_REUSING_FORMS = {
    "min": "({again[1]} if {0} > {1} else {again[0]})",
    "max": "({again[1]} if {0} < {1} else {again[0]})",
    "clamp": "({1} if {0} < {1} else {2} if {again[0]} > {2} else {again[0]})",
    "length": "sqrt({0} * {again[0]} + {1} * {again[1]} + {2} * {again[2]})",
}


def float_module(formulas: Program, name: str, block: Sequence[int], kept: Sequence[Slot]) -> str:
    """Its function takes floats for words, and the block only if it needs more than `kept`."""
    state = [0] * (max((slot.place for slot in kept), default=0) + 1)
    for slot in kept:
        state[slot.place] = slot.format.value(block[slot.place])
    writer = _Writer(_without_scales(formulas), {slot.place: slot for slot in kept})
    body = writer.block(writer.program.body) or ["    pass"]
    parameters = [f"v{n}" for n in range(len(formulas.parameters))]
    if not any("v0[" in line for line in body):
        del parameters[0]
    # A local is quicker to find than a global.
    called = sorted(set(re.findall(r"(\w+)\(", "".join(body))))
    parameters += ["s=STATE", *(f"{each}={each}" for each in called)]
    heading = ["from math import *", f"STATE = {state}", "@micropython.native"]
    return "\n".join([*heading, f"def {name}({', '.join(parameters)}):", *body, ""])


def _without_scales(formulas: Program) -> Program:
    """A copy."""
    same: dict[Any, Any] = {}

    def copied(body: list[Statement]) -> list[Statement]:
        made: list[Statement] = []
        for each in body:
            operands = tuple(
                same.get(value, value) if isinstance(value, Variable) else value
                for value in each.operands
            )
            match each:
                case Formula(target, operation) if operation in _UNCHANGED:
                    same[target] = operands[0]
                case Formula(target, operation, format=format):
                    made.append(Formula(target, operation, operands, format=format))
                case If(_, then, otherwise):
                    made.append(If(operands, copied(then), copied(otherwise)))
                case Store() | Return():
                    made.append(type(each)(operands))
                case Let(target, "copy"):
                    made.append(Let(target, "copy", operands))
                case _:
                    raise KernelError(
                        f"{formulas.place}: a hand-scaled helper has no form in floats"
                    )
        return made

    return Program(formulas.name, "", formulas.parameters, prune(copied(formulas.body), set()))


class _Writer:
    def __init__(self, program: Program, kept: dict[int, Slot]) -> None:
        self.program, self.kept = program, kept
        join_conditions(program.body)
        self.nested = nest(program.body, _MAX_DEPTH)
        hoist_copies(program.body, self.nested)
        self.slots = allocate(program, self.nested)
        self.temporaries = 0

    def block(self, body: list[Statement]) -> list[str]:
        return [f"    {line}" for statement in body for line in self.statement(statement)]

    def statement(self, statement: Statement) -> list[str]:
        self.temporaries = 0
        operands: Any = statement.operands
        match statement:
            case If(_, then, otherwise):
                test = self.test(operands[0])
                holds, fails = self.block(then), self.block(otherwise)
                if not holds:
                    return [f"if not {test}:", *fails] if fails else []
                return [f"if {test}:", *holds, *(["else:", *fails] if fails else [])]
            case Return():
                return [f"return {self.text(operands[0])}"]
            case Store((_, place, value)) if place in self.kept:
                return [f"s[{place}] = {self.text(value)}"]
            case Store((_, place, value)):
                text = self.text(value)
                return [f"v0[{place}] = int({text})" if is_real(value) else f"v0[{place}] = {text}"]
        assert isinstance(statement, Let)
        target, text = self.text(statement.target), self.expression(statement)
        return [] if target == text else [f"{target} = {text}"]

    def test(self, value: Any) -> str:
        match self.nested.get(value):
            case Let(_, "==", (inner, 0)) if not is_real(inner):
                return f"(not {self.test(inner)})"
            case Let(_, "!=", (inner, 0)):
                return self.text(inner)
        return self.text(value)

    def text(self, value: Any, real: bool = False) -> str:
        if not isinstance(value, Variable):
            return f"({float(value) if real else value!r})"
        return (
            self.expression(self.nested[value]) if value in self.nested else f"v{self.slots[value]}"
        )

    def expression(self, let: Let) -> str:
        operation: str = let.operation
        operands: Any = let.operands
        if operation == "load":
            return self.load(let)
        if operation == "choice":
            return self.choice(*operands)
        if operation == "entry":
            return f"{operands[1:]}[{self.text(operands[0])}]"
        if folded := self.folded(let):
            return folded
        real = any(map(is_real, (let.target, *operands)))
        texts = [self.text(each, real) for each in operands]
        if operation not in _REUSING_FORMS:
            return _FORMS.get(operation, f"({{}} {operation} {{}})").format(*texts)
        again = list(texts)
        for n, operand in enumerate(operands):
            if operand in self.nested:
                self.temporaries += 1
                again[n] = f"t{self.temporaries}"
                texts[n] = f"({again[n]} := {texts[n]})"
        return _REUSING_FORMS[operation].format(*texts, again=again)

    def choice(self, test: Any, *sides: Any) -> str:
        then, otherwise = (self.test(x) if isinstance(x, Variable) else bool(x) for x in sides)
        return as_condition(
            lambda holds: self.test(test) if holds else f"not {self.test(test)}", then, otherwise
        )

    def folded(self, let: Let) -> str | None:
        """Floats need no operation for a product's sign, or to scale an input and then again."""
        inner: Any = self.nested.get(let.operands[0])  # type: ignore[arg-type]
        shape: tuple[Any, ...] = let.operation, inner, *let.operands[1:]
        match shape:
            case "neg", Let(_, "*", (value, float() | int() as factor)):
                return f"({self.text(value)} * ({-float(factor)!r}))"
            case "*", Formula(operation="load", format=Format(bits=bits)), float(factor):
                if inner.operands[1] not in self.kept:
                    return f"(v0[{inner.operands[1]}] * ({factor * 2.0**-bits!r}))"
        return None

    def load(self, let: Let) -> str:
        assert isinstance(let, Formula)
        assert let.format
        place = let.operands[1]
        if place in self.kept:
            return f"s[{place}]"
        return f"(v0[{place}] * {2.0**-let.format.bits})" if let.format.bits else f"v0[{place}]"
