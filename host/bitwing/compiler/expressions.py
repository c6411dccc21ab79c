"""Writes values and conditions as viper, in the forms that take the fewest instructions.

Viper works an expression out from the left, in an accumulator. It spills the left operand while it
works out the right, unless the right is a constant or a register.
"""

import struct

from bitwing.compiler.conditions import as_condition
from bitwing.compiler.paths import COMMUTATIVE, MIRRORED, OPPOSITES
from bitwing.compiler.program import Let, Value, Variable
from bitwing.compiler.schedule import Nested, is_compound, reads
from bitwing.compiler.simplify import wrapped
from bitwing.compiler.slots import REGISTERS
from bitwing.compiler.source import WORD_MIN


def _literal(value: int) -> str:
    if -(1 << 30) < value < 1 << 30:
        return str(value) if value >= 0 else f"({value})"
    # A larger literal would be an object. The cast keeps the parser from folding this into one.
    shifted = f"(int({value >> 2}) << 2)"
    return f"({shifted} | {value & 3})" if value & 3 else shifted


class Expressions:
    """`moved` is the block, if its pointer moves. It is then at word `base`."""

    def __init__(
        self,
        parameters: list[Variable],
        nested: Nested,
        slots: dict[Variable, int],
        moved: Variable | None,
    ) -> None:
        self.nested, self.slots, self.moved = nested, slots, moved
        # A local keeps its type, but casts are free, so any slot can hold anything.
        self.pointer_slots = {n for n, given in enumerate(parameters) if given.pointer}
        self.base = 0
        # A new local has the start of a block that moves.
        self.start = f"v{max(slots.values(), default=0) + 1}"
        # What the statement before has left in the accumulator.
        self.latest: Variable | None = None

    def slot(self, value: Value) -> int | None:
        """The local that holds it, if one does."""
        if isinstance(value, int) or value is self.moved or value in self.nested:
            return None
        return self.slots[value]

    def word(self, value: Value) -> str:
        """As an int."""
        if isinstance(value, int):
            return _literal(value)
        if value in self.nested:
            return self.result(self.nested[value])
        if value is self.moved:
            return self.start
        slot = self.slots[value]
        return f"int(v{slot})" if slot in self.pointer_slots else f"v{slot}"

    def element(self, words: Value, index: Value) -> str:
        """One word of an array, to read or to assign to."""
        if words is self.moved and isinstance(index, int) and index >= self.base:
            return f"v0[{index - self.base}]"
        slot = self.slot(words)
        array = f"v{slot}" if slot in self.pointer_slots else f"ptr32({self.word(words)})"
        return f"{array}[{self.word(index)}]"

    def result(self, let: Let) -> str:
        """What the operation gives, as an int."""
        left, right = let.operands[0], let.operands[-1]
        match let.operation:
            case "copy":
                return self.word(left)
            case "neg":
                return f"(-{self.word(left)})"
            case "outside":
                return f"int{self._outside(*let.operands, comparison='>')}"
            case "choice":
                return f"(1 if {self._choice(*let.operands)} else 0)"
            case "table":
                return f"int(ptr32({struct.pack(f'<{len(let.operands)}i', *let.operands)!r}))"
            case "wrap" if isinstance(right, int) and right > 0 and right.bit_count() == 1:
                return self._binary("<<", left, right.bit_length() - 1)
            case "wrap":
                return self._binary("*", left, right)
            case "load":
                return self.element(left, right)
            case "view" if isinstance(right, int):
                return self._binary("+", left, right * 4)
            case "view":
                return f"(({self.word(right)} << 2) + {self.word(left)})"
        text = self._binary(let.operation, left, right)
        return f"int{text}" if let.operation in MIRRORED else text

    def condition(self, value: Value, holds: bool = True) -> str:
        """True if the value is not zero or, without `holds`, if it is. It makes no needless bool.

        On a Cortex-M0+ a comparison is quicker when it is true, so it is written to be true where
        the branch is skipped.
        """
        negation = "" if holds else "not "
        match self.nested.get(value) if isinstance(value, Variable) else None:
            case Let(_, "==" | "!=" as comparison, (left, 0)):
                return self.condition(left, holds == (comparison == "!="))
            case Let(_, "==" | "!=" as comparison, (left, right)):
                negation = "" if holds == (comparison == "!=") else "not "
                return negation + self._binary("^", left, right)
            case Let(_, "<" | ">=" as comparison, (left, 0)):
                negation = "" if holds == (comparison == "<") else "not "
                return negation + self._binary(">>", left, 31)
            case Let(_, "outside", operands):
                return ("not " if holds else "") + self._outside(*operands, comparison="<=")
            case Let(_, "choice", operands):
                return negation + self._choice(*operands)
            case Let(_, comparison, (left, right)) if comparison in MIRRORED:
                skipping = OPPOSITES[comparison] if holds else comparison
                return "not " + self._binary(skipping, left, right)
        return negation + self.word(value)

    def _choice(self, test: Value, *sides: Value) -> str:
        then, otherwise = (
            bool(each) if isinstance(each, int) else self.condition(each) for each in sides
        )
        return as_condition(lambda holds: self.condition(test, holds), then, otherwise)

    def _outside(self, value: Value, low: Value, high: Value, *, comparison: str) -> str:
        """Both differences may wrap: as unsigned words they are still right."""
        if isinstance(low, int) and isinstance(high, int):
            span = _literal(wrapped(high - low))
        else:
            span = self.word(high) if low == 0 else self._binary("-", high, low)
        offset = self.word(value) if low == 0 else self._binary("-", value, low)
        return f"(uint({offset}) {comparison} uint({span}))"

    def _binary(self, operation: str, left: Value, right: Value) -> str:
        # A negative constant takes more instructions to load than a positive one.
        if operation in ("+", "-") and isinstance(right, int) and WORD_MIN < right < 0:
            operation, right = "-" if operation == "+" else "+", -right
        if operation in COMMUTATIVE | MIRRORED.keys() and self._effort(right) > self._effort(left):
            left, right, operation = right, left, MIRRORED.get(operation, operation)
        return f"({self.word(left)} {operation} {self.word(right)})"

    def _effort(self, value: Value) -> int:
        """The operand with the greater goes on the left."""
        if isinstance(value, int):
            return 0
        if is_compound(value, self.nested):
            return 5 if self.latest in reads(self.nested[value], self.nested) else 4
        if value is self.latest:
            return 3
        return 1 if self.slot(value) in range(REGISTERS) else 2
