"""Writes a kernel as one viper function."""

import re
from itertools import groupby
from operator import itemgetter

from bitwing.compiler.conditions import join_conditions, only_tested
from bitwing.compiler.expand import expanded
from bitwing.compiler.expressions import Expressions
from bitwing.compiler.placing import rejoin, sink, split_spills
from bitwing.compiler.program import If, Let, Program, Return, Statement, Store, walk
from bitwing.compiler.reloading import reloading
from bitwing.compiler.schedule import hoist_copies, nest, prune
from bitwing.compiler.simplify import simplify
from bitwing.compiler.slots import REGISTERS, allocate
from bitwing.compiler.source import KernelError
from bitwing.compiler.windows import bases

# Xtensa wraps frame offsets past 256 words without an error, and expressions need some of them.
MAX_LOCALS = 200
# Writing an expression is recursive, and this is well within Python's limit.
_MAX_DEPTH = 150
_ASSIGNMENT = re.compile(r"(?P<name>v\d+) = (?P<value>.+)")
# The local that a line reads first, if an operation on it follows.
_FIRST_READ = re.compile(
    r"(if |return |\w+(\(v\d+\))?(\[\d+\])? = )(not |u?int|\(|\d+ - )*\((?P<name>v\d+)[ )]"
)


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


class _Writer:
    def __init__(self, program: Program) -> None:
        if not self.fits(expanded(program)) and not self.fits(reloading(expanded(program))):
            raise KernelError(
                f"{program.place}: more than {MAX_LOCALS} values are live at once; "
                "work on shorter tuples, and store each before the next"
            )
        parameters = self.program.parameters
        self.bases = bases(self.program, self.nested)
        moved = None if self.bases is None else parameters[0]
        self.text = Expressions(parameters, self.nested, self.slots, moved)

    def fits(self, program: Program) -> bool:
        """Gives its values their locals, and says whether there are enough."""
        self.program = program
        body = program.body = prune(program.body, set())
        tested = only_tested(body)
        join_conditions(body)
        nested = self.nested = nest(body, _MAX_DEPTH)
        simplify(body, nested, tested)
        hoist_copies(body, nested)
        split = split_spills(body, nested)
        sink(body, nested, {each for each in program.parameters[:REGISTERS] if not each.pointer})
        self.slots = allocate(program, nested)
        rejoin(body, nested, {each for each in split if self.slots[each] >= REGISTERS})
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
        lines = [f"    {self.text.start} = int(v0)"]
        for base, run in groupby(zip(self.bases, self.program.body, strict=True), itemgetter(0)):
            if base != self.text.base:
                self.text.base = base
                lines.append(f"    v0 = ptr32({self.text.start} + {4 * base})")
            lines += self.block([statement for _, statement in run])
        return lines

    def block(self, body: list[Statement]) -> list[str]:
        lines: list[str] = []
        self.text.latest = None
        for statement in body:
            if own := self.statement(statement):
                if lines and (both := _chained(lines[-1], own[0])):
                    lines.pop()
                    own[0] = both
                lines += own
                self.text.latest = statement.target if isinstance(statement, Let) else None
        return [f"    {line}" for line in lines]

    def statement(self, statement: Statement) -> list[str]:
        text, first = self.text, statement.operands[0]
        match statement:
            case If():
                return self.branch(statement)
            case Return():
                return [f"return {text.word(first)}"]
            case Store((words, index, value)):
                return [f"{text.element(words, index)} = {text.word(value)}"]
        assert isinstance(statement, Let)
        slot = self.slots[statement.target]
        if statement.operation == "copy" and text.slot(first) == slot:
            return []
        result = text.result(statement)
        return [
            f"v{slot} = ptr32({result})" if slot in text.pointer_slots else f"v{slot} = {result}"
        ]

    def branch(self, statement: If) -> list[str]:
        latest = self.text.latest
        then, otherwise = self.block(statement.then), self.block(statement.otherwise)
        self.text.latest = latest
        if not then and not otherwise:
            return []
        heading = f"if {self.text.condition(statement.operands[0], bool(then))}:"
        return [heading, *then, *(["else:"] if then and otherwise else []), *otherwise]


def _chained(line: str, following: str) -> str | None:
    """Both as one line, if the second starts from what the first assigns. That spares a load."""
    assigned, start = _ASSIGNMENT.fullmatch(line), _FIRST_READ.match(following)
    if not assigned or not start or assigned["name"] != start["name"]:
        return None
    if line.count("(") + following.count("(") > _MAX_DEPTH:
        return None
    before, after = following[: start.start("name")], following[start.end("name") :]
    return f"{before}({assigned['name']} := {assigned['value']}){after}"


class _StepWriter(_Writer):
    """For the body of a loop, which goes on while the kernel returns true."""

    def statement(self, statement: Statement) -> list[str]:
        if not isinstance(statement, Return):
            return super().statement(statement)
        (again,) = statement.operands
        if isinstance(again, int):
            return ["continue" if again else "return"]
        return [f"if {self.text.condition(again)}:", "    continue", "return"]
