"""Writes a kernel as one viper function, in the forms that take the fewest instructions."""

import struct

from bitwing.compiler.expand import expanded
from bitwing.compiler.paths import COMMUTATIVE
from bitwing.compiler.program import (
    If,
    Let,
    Program,
    Return,
    Statement,
    Store,
    Value,
    Variable,
    walk,
)
from bitwing.compiler.reloading import reloading
from bitwing.compiler.schedule import hoist_copies, nest, prune
from bitwing.compiler.slots import REGISTERS, allocate
from bitwing.compiler.source import WORD_MIN, KernelError
from bitwing.compiler.windows import bases

# Xtensa wraps frame offsets past 256 words without an error, and expressions need some of them.
MAX_LOCALS = 200
# Writing an expression is recursive, and this is well within Python's limit.
_MAX_DEPTH = 150
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


def viper_function(program: Program, name: str) -> str:
    """The source of one function for the board."""
    return "\n".join(_Writer(program).function(name))


def viper_loop(program: Program, name: str, count: int) -> str:
    """Runs a kernel with each number below `count` as its last parameter. The others are blocks.

    It is slower than the same loop unrolled, and far shorter.
    """
    blocks = len(program.parameters) - 1
    return _in_loop(name, blocks, count, [f"    v{blocks} = number", *_Writer(program).body()])


def viper_repeat(program: Program, name: str, most: int) -> str:
    """Runs a kernel again while it returns true, at most so many times. It takes only blocks."""
    return _in_loop(name, len(program.parameters), most, _StepWriter(program).body())


def _in_loop(name: str, blocks: int, count: int, body: list[str]) -> str:
    lines = [
        "@micropython.viper",
        f"def {name}({', '.join(f'v{n}: ptr32' for n in range(blocks))}):",
        # The registers go to the locals that are named first.
        *(f"    v{n} = 0" for n in range(blocks, REGISTERS)),
        *(f"    given{n} = v{n}" for n in range(blocks)),
        f"    for number in range({count}):",
        *(f"        v{n} = given{n}" for n in range(blocks)),
        *(f"    {line}" for line in body),
    ]
    return "\n".join(lines)


def _literal(value: int) -> str:
    if -(1 << 30) < value < 1 << 30:
        return str(value) if value >= 0 else f"({value})"
    # A larger literal would be an object. The cast keeps the parser from folding this into one.
    shifted = f"(int({value >> 2}) << 2)"
    return f"({shifted} | {value & 3})" if value & 3 else shifted


class _Writer:
    def __init__(self, program: Program) -> None:
        if not self.fits(expanded(program)) and not self.fits(reloading(expanded(program))):
            raise KernelError(
                f"{program.place}: more than {MAX_LOCALS} values are live at once; "
                "work on shorter tuples, and store each before the next"
            )
        program = self.program
        # A local keeps its type, but casts are free, so any slot can hold anything.
        self.pointer_slots = {n for n, given in enumerate(program.parameters) if given.pointer}
        # If the block's pointer moves, it is at word `base`, and a new local has the block's start.
        self.bases = bases(program, self.nested)
        self.base = 0
        self.start = f"v{max(self.slots.values(), default=0) + 1}"

    def fits(self, program: Program) -> bool:
        """Gives its values their locals, and says whether there are enough."""
        self.program = program
        program.body = prune(program.body, set())
        self.nested = nest(program.body, _MAX_DEPTH)
        hoist_copies(program.body, self.nested)
        self.slots = allocate(program, self.nested)
        return max(self.slots.values(), default=0) < MAX_LOCALS

    def function(self, name: str) -> list[str]:
        parameters = ", ".join(
            f"v{n}: {'ptr32' if given.pointer else 'int'}"
            for n, given in enumerate(self.program.parameters)
        )
        returns = any(isinstance(statement, Return) for statement in walk(self.program.body))
        heading = f"def {name}({parameters}){' -> int' if returns else ''}:"
        # The registers go to the locals that are named first.
        given = len(self.program.parameters)
        registers = [f"    v{n} = 0" for n in range(given, REGISTERS) if n in self.slots.values()]
        return ["@micropython.viper", heading, *registers, *(self.body() or ["    pass"])]

    def body(self) -> list[str]:
        if self.bases is None:
            return self.block(self.program.body)
        lines = [f"    {self.start} = int(v0)"]
        for statement, base in zip(self.program.body, self.bases, strict=True):
            if base != self.base:
                self.base = base
                lines.append(f"    v0 = ptr32({self.start} + {4 * base})")
            lines += self.block([statement])
        return lines

    def is_moved(self, value: Value) -> bool:
        return self.bases is not None and value is self.program.parameters[0]

    def element(self, words: Value, index: Value) -> str:
        if self.is_moved(words) and isinstance(index, int) and index >= self.base:
            return f"v0[{index - self.base}]"
        return f"{self.words(words)}[{self.word(index)}]"

    def block(self, body: list[Statement]) -> list[str]:
        return [f"    {line}" for statement in body for line in self.statement(statement)]

    def statement(self, statement: Statement) -> list[str]:
        first = statement.operands[0]
        match statement:
            case If():
                return self.branch(statement)
            case Return():
                return [f"return {self.word(first)}"]
            case Store((words, index, value)):
                return [f"{self.element(words, index)} = {self.word(value)}"]
        assert isinstance(statement, Let)
        slot = self.slots[statement.target]
        if statement.operation == "copy" and self.slot(first) == slot:
            return []
        text = self.expression(statement)
        return [f"v{slot} = ptr32({text})" if slot in self.pointer_slots else f"v{slot} = {text}"]

    def branch(self, statement: If) -> list[str]:
        then, otherwise = self.block(statement.then), self.block(statement.otherwise)
        test, holds = self.test(statement.operands[0])
        if not holds:
            then, otherwise = otherwise, then
        if not then:
            return [f"if not {test}:", *otherwise] if otherwise else []
        return [f"if {test}:", *then, *(["else:", *otherwise] if otherwise else [])]

    def test(self, value: Value) -> tuple[str, bool]:
        """A word to branch on, and whether non-zero means true. It spares viper making a bool."""
        match self.inner(value):
            case Let(_, "==" | "!=" as operation, (left, right)):
                difference = self.word(left) if right == 0 else self.binary("^", left, right)
                return difference, operation == "!="
            case Let(_, "<" | ">=" as operation, (left, 0)):
                return self.binary(">>", left, 31), operation == "<"
            case Let(_, "outside", operands):
                return self.outside(*operands), True
            case Let(_, operation, (left, right)) if operation in _MIRRORED:
                return self.binary(operation, left, right), True
        return self.word(value), True

    def inner(self, value: Value) -> Let | None:
        return self.nested.get(value) if isinstance(value, Variable) else None

    def slot(self, value: Value) -> int | None:
        if isinstance(value, int) or self.is_moved(value):
            return None
        return self.slots.get(value)

    def word(self, value: Value) -> str:
        if isinstance(value, int):
            return _literal(value)
        if value in self.nested:
            return self.expression(self.nested[value])
        if self.is_moved(value):
            return self.start
        slot = self.slots[value]
        return f"int(v{slot})" if slot in self.pointer_slots else f"v{slot}"

    def words(self, value: Value) -> str:
        slot = self.slot(value)
        return f"v{slot}" if slot in self.pointer_slots else f"ptr32({self.word(value)})"

    def expression(self, let: Let) -> str:
        left, right = let.operands[0], let.operands[-1]
        match let.operation:
            case "copy":
                return self.word(left)
            case "neg":
                return f"(-{self.word(left)})"
            case "outside":
                return f"int{self.outside(*let.operands)}"
            case "table":
                return f"int(ptr32({struct.pack(f'<{len(let.operands)}i', *let.operands)!r}))"
            case "wrap" if isinstance(right, int) and right > 0 and right.bit_count() == 1:
                return self.binary("<<", left, right.bit_length() - 1)
            case "wrap":
                return self.binary("*", left, right)
            case "load":
                return self.element(left, right)
            case "view" if isinstance(right, int):
                return self.binary("+", left, right * 4)
            case "view":
                return f"(({self.word(right)} << 2) + {self.word(left)})"
        text = self.binary(let.operation, left, right)
        return f"int{text}" if let.operation in _MIRRORED else text

    def outside(self, value: Value, low: Value, high: Value) -> str:
        """Both differences may wrap: as unsigned words they are still right."""
        if isinstance(low, int) and isinstance(high, int):
            span = _literal((high - low - WORD_MIN) % (1 << 32) + WORD_MIN)
        else:
            span = self.word(high) if low == 0 else self.binary("-", high, low)
        offset = self.word(value) if low == 0 else self.binary("-", value, low)
        return f"(uint({offset}) > uint({span}))"

    def binary(self, operation: str, left: Value, right: Value) -> str:
        # A negative constant takes more instructions to load than a positive one.
        if operation in ("+", "-") and isinstance(right, int) and WORD_MIN < right < 0:
            operation, right = "-" if operation == "+" else "+", -right
        # The left operand is spilled while the right is worked out, unless the right is simple.
        if self.effort(right) > self.effort(left) and operation in COMMUTATIVE | _MIRRORED.keys():
            left, right, operation = right, left, _MIRRORED.get(operation, operation)
        return f"({self.word(left)} {operation} {self.word(right)})"

    def effort(self, value: Value) -> int:
        if isinstance(value, int):
            return 0
        if value in self.nested:
            return 2 if self.nested[value].operation == "load" else 3
        return 1 if self.slots[value] < REGISTERS else 2


class _StepWriter(_Writer):
    """For the body of a loop, which goes on while the kernel returns true."""

    def statement(self, statement: Statement) -> list[str]:
        if not isinstance(statement, Return):
            return super().statement(statement)
        (again,) = statement.operands
        if isinstance(again, int):
            return ["continue" if again else "return"]
        return [f"if {self.word(again)}:", "    continue", "return"]
