"""A program as lists and numbers, which is how a log carries it. docs/formats.md has the form."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from bitwing.compiler.expand import expanded
from bitwing.compiler.paths import OPERATIONS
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
    unset_reads,
)
from bitwing.compiler.source import WORD_MAX, WORD_MIN
from bitwing_core.fixed.words import Between, Stated

MAX_STATEMENTS = 30_000
MAX_DEPTH = 60
# What the prover may have to read: each table once, and again for each lookup in it.
MAX_TABLE_READS = 1_000_000
ESTABLISHED = Path(__file__).with_name("established.txt")
_OPERANDS = {**dict.fromkeys(OPERATIONS, 2), "neg": 1, "copy": 1, "outside": 3, "nearer": 3}


class Malformed(ValueError):
    """The data is not a program that a tick could be."""


def encoded(program: Program) -> dict[str, Any]:
    """Plain data, with no name and no line of the source."""
    numbers = {parameter: -n for n, parameter in enumerate(program.parameters)}
    helpers: dict[Program, int] = {}
    made = 0

    def operand(value: Value) -> object:
        if isinstance(value, int):
            return value
        return [numbers[value] if numbers[value] <= 0 else made + 1 - numbers[value]]

    def define(*variables: Variable) -> list[list[object]]:
        """Numbers a statement's results. One that has a number already is set from the new one."""
        nonlocal made
        fresh = [Variable() if each in numbers else each for each in variables]
        for variable in fresh:
            made += 1
            numbers[variable] = made
        pairs = zip(variables, fresh, strict=True)
        return [["set", operand(old), operand(new)] for old, new in pairs if old is not new]

    def items(statement: Statement) -> list[list[object]]:
        operands = list(map(operand, statement.operands))
        match statement:
            case If(_, then, otherwise):
                return [["if", *operands, block(then), block(otherwise)]]
            case Call(results, helper):
                number = helpers.setdefault(helper, len(helpers))
                return [["call", number, *operands], *define(*results)]
            case Let(target, "copy") if target in numbers:
                return [["set", operand(target), *operands]]
            case Let(target, operation):
                return [[operation, *operands], *define(target)]
        return [["store" if isinstance(statement, Store) else "return", *operands]]

    def block(body: list[Statement]) -> list[list[object]]:
        return [item for statement in body for item in items(statement)]

    data = {
        "pointers": [parameter.pointer for parameter in program.parameters],
        "body": block(program.body),
        "helpers": [encoded(expanded(helper)) for helper in helpers],
    }
    if program.stated:
        data["stated"] = [list(map(list, ranges)) for ranges in program.stated]
    return data


def digest_of(data: object) -> str:
    """Of some encoded program. Names, comments and layout in its source do not enter into it."""
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:32]


@cache
def established() -> set[str]:
    """The digests of the helpers, of this release and earlier ones, whose stated ranges hold."""
    lines = ESTABLISHED.read_text("utf-8").splitlines()
    return {line.split()[0] for line in lines if line and not line.startswith("#")}


def decoded(data: Any, name: str, trusted: bool = False) -> Program:
    """Unless `trusted`, it must have the form of a tick, within the limits, or is `Malformed`."""
    match data:
        case {"pointers": list(pointers), "body": list(body), "helpers": list(helpers)}:
            pass
        case _:
            raise Malformed("it lacks its parameters, statements or helpers")
    if not trusted and (pointers != [True] or "stated" in data):
        raise Malformed("a tick takes only its block")
    if not trusted:
        _check_helpers(helpers)
    parameters = [Variable(bool(pointer)) for pointer in pointers]
    decoder = _Decoder(parameters, [decoded(each, "a helper", True) for each in helpers], trusted)
    program = Program(name, name, parameters, decoder.block(body, 0))
    if "stated" in data:
        program.stated = Stated(
            *(tuple(Between(*ends) for ends in side) for side in data["stated"])
        )
    if unset_reads(program):
        raise Malformed("it reads a value before setting it")
    return program


def _check_helpers(helpers: list[Any]) -> None:
    try:
        digests = list(map(digest_of, helpers))
    except RecursionError:
        raise Malformed("it has a helper that nests too deeply") from None
    if not established().issuperset(digests):
        raise Malformed("it has a helper whose range this release has not established")
    if len(set(digests)) < len(digests):
        raise Malformed("it repeats a helper")


class _Decoder:
    def __init__(self, parameters: list[Variable], helpers: list[Program], trusted: bool) -> None:
        self.parameters = parameters
        self.helpers = helpers
        self.trusted = trusted
        self.result_counts = {helper: helper.result_count for helper in helpers}
        self.made: list[Variable] = []
        self.unread_copies: set[Variable] = set()
        self.statements = self.table_reads = 0

    def block(self, items: list[Any], depth: int) -> list[Statement]:
        self.statements += len(items)
        if self.statements > MAX_STATEMENTS or depth > MAX_DEPTH:
            raise Malformed(f"it has over {MAX_STATEMENTS:,} statements, or {MAX_DEPTH} levels")
        return [self.statement(item, depth) for item in items]

    def statement(self, item: Any, depth: int) -> Statement:
        match item:
            case ["if", test, list(then), list(otherwise)]:
                tested = self.words([test])
                return If(tested, self.block(then, depth + 1), self.block(otherwise, depth + 1))
            case ["store", words, index, value]:
                return Store((*self.element(words, index), *self.words([value])))
            case ["load", words, index]:
                return self.let("load", self.element(words, index))
            case ["table", *words] if words and all(type(each) is int for each in words):
                self.read_table(len(words))
                return self.let("table", self.words(words), pointer=True)
            case ["set", target, value]:
                operands = self.words([value])
                if self.variable(target) not in self.unread_copies:
                    raise Malformed("it changes a value that has been read")
                return Let(self.variable(target), "copy", operands)
            case ["call", int(number), *arguments] if 0 <= number < len(self.helpers):
                return self.call(self.helpers[number], self.words(arguments))
            case [str(operation), *arguments] if _OPERANDS.get(operation) == len(arguments):
                return self.let(operation, self.words(arguments))
            case ["view", words, start] if self.trusted:
                return self.let("view", self.element(words, start), pointer=True)
            case ["return", *results] if self.trusted:
                return Return(self.words(results))
        raise Malformed("it has a statement of no known form")

    def let(self, operation: str, operands: tuple[Value, ...], pointer: bool = False) -> Let:
        if operation == "copy":
            pointer = isinstance(operands[0], Variable) and operands[0].pointer
        self.made.append(Variable(pointer, (operation, *operands)))
        if operation == "copy":
            self.unread_copies.add(self.made[-1])
        return Let(self.made[-1], operation, operands)

    def call(self, helper: Program, operands: tuple[Value, ...]) -> Call:
        if len(operands) != len(helper.parameters):
            raise Malformed("it calls a helper with the wrong number of words")
        results = tuple(Variable(made_by=("call",)) for _ in range(self.result_counts[helper]))
        self.made += results
        return Call(results, helper, operands)

    def variable(self, item: Any) -> Variable:
        match item:
            case [int(back)] if -len(self.parameters) < back <= len(self.made):
                return self.parameters[-back] if back <= 0 else self.made[-back]
        raise Malformed("it names a value that does not exist")

    def words(self, items: list[Any]) -> tuple[Value, ...]:
        values: list[Value] = []
        for item in items:
            if type(item) is int and WORD_MIN <= item <= WORD_MAX:
                values.append(item)
                continue
            variable = self.variable(item)
            if variable.pointer and not self.trusted:
                raise Malformed("it uses an address as a number")
            self.unread_copies.discard(variable)
            values.append(variable)
        return tuple(values)

    def element(self, item: Any, at: Any) -> tuple[Value, Value]:
        words = self.variable(item)
        (index,) = self.words([at])
        if words.made_by[:1] == ("table",):
            self.read_table(len(words.made_by) - 1)
        elif not words.pointer or not (self.trusted or isinstance(index, int)):
            raise Malformed("it indexes a number, or its block by a computed index")
        return words, index

    def read_table(self, length: int) -> None:
        self.table_reads += length
        if self.table_reads > MAX_TABLE_READS:
            raise Malformed(f"its tables and lookups span over {MAX_TABLE_READS:,} words")
