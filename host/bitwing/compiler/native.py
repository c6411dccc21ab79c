"""Calls a program over and over, as machine code. Whatever the program, it stays in its arrays."""

import ctypes
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import Any

from llvmlite import ir

from bitwing.compiler.llvm import ARITHMETIC, SIZE, WORD, MachineCode, prototype_of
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
from bitwing.compiler.source import WORD_MIN

_BIT = ir.IntType(1)
# Some words are their address and their number.
_WORDS = ir.LiteralStructType([WORD.as_pointer(), SIZE])


class NativeLoop:
    """The program takes arrays of words that do not overlap, and last the number of the call.

    A bad index or a zero divisor is a fault, and stops it. If `guarded`, so is anything else in
    which a board would differ from CPython. Otherwise words wrap, as a board's do.
    """

    def __init__(self, program: Program, guarded: bool = False) -> None:
        module = ir.Module()
        repeat = _repeater(_Functions(module, guarded).function(program))
        listed = _with_listed_arrays(repeat)
        self._code = MachineCode(module, optimise=True)
        self._repeat = self._code.function(listed.name, prototype_of(listed))

    def on(self, *arrays: Any) -> Callable[[int], int]:
        """A function that makes so many calls on these arrays, and counts those without a fault."""
        held = [(ctypes.c_int32 * (memoryview(a).nbytes // 4)).from_buffer(a) for a in arrays]
        numbers = [number for words in held for number in (ctypes.addressof(words), len(words))]
        listed = (ctypes.c_uint64 * len(numbers))(*numbers)
        repeat = partial(self._repeat, ctypes.addressof(listed))
        repeat.__dict__["arrays"] = held, listed  # They must live as long as it does.
        return repeat

    def entry(self, prototype: Any) -> Any:
        """As a C function. It takes each array's address and length, and then the count."""
        return self._code.function("repeat", prototype)


def _repeater(step: Any) -> Any:
    """The function that calls `step` so many times, and counts the calls before any fault."""
    signature = ir.FunctionType(WORD, [*_WORDS.elements] * (len(step.args) - 1) + [WORD])
    repeat = ir.Function(step.module, signature, "repeat")
    repeat.attributes.add("noinline")
    *given, count = repeat.args
    for address in given[::2]:
        address.add_attribute("noalias")
    entry, test, call, done = (repeat.append_basic_block() for _ in range(4))
    b = ir.IRBuilder(entry)
    words = [_words(b, *given[n : n + 2]) for n in range(0, len(given), 2)]
    b.branch(test)
    b.position_at_end(test)
    n = b.phi(WORD)
    b.cbranch(b.icmp_signed("<", n, count), call, done)
    b.position_at_end(call)
    n.add_incoming(WORD(0), entry)
    n.add_incoming(b.add(n, WORD(1)), call)
    b.cbranch(b.extract_value(b.call(step, [*words, n]), 0), done, test)
    b.position_at_end(done)
    b.ret(n)
    return repeat


def _with_listed_arrays(repeat: Any) -> Any:
    """The same, with the arrays in one list. ctypes is slow to pass many arguments."""
    function = ir.Function(
        repeat.module, ir.FunctionType(WORD, [SIZE.as_pointer(), WORD]), "listed"
    )
    listed, count = function.args
    b = ir.IRBuilder(function.append_basic_block())
    arguments = []
    for n, parameter in enumerate(repeat.args[:-1]):
        number = b.load(b.gep(listed, [WORD(n)]))
        arguments.append(number if parameter.type == SIZE else b.inttoptr(number, parameter.type))
    b.ret(b.call(repeat, [*arguments, count]))
    return function


def _words(builder: Any, address: Any, length: Any) -> Any:
    return builder.insert_value(builder.insert_value(_WORDS(None), address, 0), length, 1)


def _type(variable: Variable) -> Any:
    return _WORDS if variable.pointer else WORD


def _reaches(body: list[Statement]) -> list[int | None]:
    """For each access at a constant index, the last in that array that is then sure to be used."""
    last: dict[Value, int] = {}
    reaches: list[int | None] = []
    for statement in reversed(body):
        match statement:
            case Store((words, int(index), _)) | Let(_, "load", (words, int(index))):
                last[words] = max(last.get(words, -1), index)
                reaches.append(last[words])
            case _:
                if any(isinstance(each, Return) for each in walk([statement])):
                    last.clear()
                reaches.append(None)
    return reaches[::-1]


class _Functions:
    """One for each program. It returns whether there was a fault, and then its results."""

    def __init__(self, module: Any, guarded: bool) -> None:
        self.module = module
        self.guarded = guarded
        self._made: dict[Program, Any] = {}

    def function(self, program: Program) -> Any:
        if program not in self._made:
            returned = ir.LiteralStructType([_BIT] + [WORD] * program.result_count)
            signature = ir.FunctionType(returned, list(map(_type, program.parameters)))
            function = self._made[program] = ir.Function(self.module, signature, self.name())
            function.linkage = "internal"
            _Body(self, program, function)
        return self._made[program]

    def name(self) -> str:
        return f"part_{len(self.module.globals)}"


class _Body:
    def __init__(self, functions: _Functions, program: Program, function: Any) -> None:
        self.functions = functions
        self.guarded = functions.guarded
        self.returned = function.return_value.type
        self.b = b = ir.IRBuilder(function.append_basic_block())
        self.stopped = function.append_basic_block()
        with b.goto_block(self.stopped):
            b.ret(b.insert_value(self.returned(None), _BIT(1), 0))
        self.values: dict[Value, Any] = dict(zip(program.parameters, function.args, strict=True))
        statements = list(walk(program.body))
        counts = Counter(each for statement in statements for each in targets(statement))
        self.merged = {each: self.cell(_type(each)) for each in counts if counts[each] > 1}
        # Noted without a branch, which would be far slower to compile.
        self.overflowed = self.cell(_BIT)
        # For each array, the last index that is known to be within it.
        self.checked: dict[Value, int] = {}
        self.run(program.body)
        if not b.block.is_terminated:
            self.finish([])

    def cell(self, kind: Any) -> Any:
        cell = self.b.alloca(kind)
        self.b.store(kind(None), cell)
        return cell

    def check_length(self, words: Value, last: int) -> None:
        """One check covers many constant indices. A branch for each is far slower to compile."""
        if last > self.checked.get(words, -1) and not self.guarded and words not in self.merged:
            length = self.b.extract_value(self.value(words), 1)
            self.stop_if(self.b.icmp_signed("<=", length, SIZE(last)))
            self.checked = {**self.checked, words: last}

    def value(self, value: Value) -> Any:
        if isinstance(value, int):
            return WORD(value)
        return self.b.load(self.merged[value]) if value in self.merged else self.values[value]

    def set(self, target: Variable, value: Any) -> None:
        if target in self.merged:
            self.b.store(value, self.merged[target])
        else:
            self.values[target] = value

    def stop_if(self, fault: Any) -> None:
        onward = self.b.append_basic_block()
        self.b.cbranch(fault, self.stopped, onward)
        self.b.position_at_end(onward)

    def note(self, fault: Any) -> None:
        self.b.store(self.b.or_(self.b.load(self.overflowed), fault), self.overflowed)

    def finish(self, results: list[Any]) -> None:
        returned = self.returned(None)
        for n, result in enumerate([self.b.load(self.overflowed), *results]):
            returned = self.b.insert_value(returned, result, n)
        self.b.ret(returned)

    def run(self, body: list[Statement]) -> None:
        b = self.b
        for statement, reach in zip(body, _reaches(body), strict=True):
            if reach is not None:
                self.check_length(statement.operands[0], reach)
            operands = list(map(self.value, statement.operands))
            match statement:
                case If(_, then, otherwise):
                    checked = self.checked
                    with b.if_else(b.icmp_signed("!=", operands[0], WORD(0))) as sides:
                        for side, branch in zip(sides, (then, otherwise), strict=True):
                            with side:
                                self.run(branch)
                            self.checked = checked
                case Return():
                    return self.finish(operands)
                case Store():
                    b.store(operands[2], self.element(statement, *operands[:2]))
                case Call(results, called):
                    returned = b.call(self.functions.function(called), operands)
                    self.stop_if(b.extract_value(returned, 0))
                    for n, result in enumerate(results, 1):
                        self.set(result, b.extract_value(returned, n))
                case Let(target, "load"):
                    self.set(target, b.load(self.element(statement, *operands)))
                case Let(target, operation):
                    self.set(target, self.work(operation, operands))
        return None

    def element(self, access: Statement, words: Any, index: Any) -> Any:
        b = self.b
        array, place = access.operands[:2]
        index = b.sext(index, SIZE)
        if not (isinstance(place, int) and 0 <= place <= self.checked.get(array, -1)):
            self.stop_if(b.icmp_unsigned(">=", index, b.extract_value(words, 1)))
        return b.gep(b.extract_value(words, 0), [index])

    def work(self, operation: str, operands: list[Any]) -> Any:
        b = self.b
        match operation, *operands:
            case "table", *words:
                return self.table(words)
            case "copy", x:
                return x
            case "neg", x:
                return self.work("-", [WORD(0), x])
            case "view", words, start:
                return self.view(words, b.sext(start, SIZE))
            case "outside", x, low, high:
                if self.guarded:
                    self.note(b.icmp_signed(">", low, high))
                return b.zext(b.icmp_unsigned(">", b.sub(x, low), b.sub(high, low)), WORD)
            case "nearer", x, low, high:
                return b.select(b.icmp_signed("<", x, low), low, high)
            case "//" | "%", x, y:
                return self.divide(operation, x, y)
        x, y = operands
        if operation not in ARITHMETIC:
            return b.zext(b.icmp_signed(operation, x, y), WORD)
        if operation in ("<<", ">>"):
            if self.guarded:
                self.note(b.icmp_unsigned(">", y, WORD(31)))
            y = b.and_(y, WORD(31))
        work = getattr(b, ARITHMETIC[operation])
        if self.guarded and operation in ("+", "-", "*", "<<"):
            self.note(self.too_long(work(b.sext(x, SIZE), b.sext(y, SIZE))))
        return work(x, y)

    def too_long(self, value: Any) -> Any:
        return self.b.icmp_signed("!=", self.b.sext(self.b.trunc(value, WORD), SIZE), value)

    def table(self, words: list[Any]) -> Any:
        kind = ir.ArrayType(WORD, len(words))
        table = ir.GlobalVariable(self.functions.module, kind, self.functions.name())
        table.initializer = kind(words)
        table.linkage = "internal"
        return _words(self.b, self.b.gep(table, [WORD(0), WORD(0)]), SIZE(len(words)))

    def view(self, words: Any, start: Any) -> Any:
        b = self.b
        self.stop_if(b.icmp_signed("<", start, SIZE(0)))
        left = b.sub(b.extract_value(words, 1), start)
        length = b.select(b.icmp_signed("<", left, SIZE(0)), SIZE(0), left)
        return _words(b, b.gep(b.extract_value(words, 0), [start]), length)

    def divide(self, operation: str, x: Any, y: Any) -> Any:
        """Rounding down, as Python does."""
        b = self.b
        lowest = b.and_(b.icmp_signed("==", x, WORD(WORD_MIN)), b.icmp_signed("==", y, WORD(-1)))
        self.stop_if(b.or_(b.icmp_signed("==", y, WORD(0)), lowest))
        unlike = b.icmp_signed("<", b.xor(x, y), WORD(0))
        if self.guarded and operation == "//":
            # MicroPython first moves a numerator of the other sign away from zero.
            nearer_zero = b.sub(y, b.or_(b.ashr(y, WORD(31)), WORD(1)))
            self.note(
                b.and_(unlike, self.too_long(b.sub(b.sext(x, SIZE), b.sext(nearer_zero, SIZE))))
            )
        too_high = b.and_(unlike, b.icmp_signed("!=", b.srem(x, y), WORD(0)))
        quotient = b.add(b.sdiv(x, y), b.sext(too_high, WORD))
        return quotient if operation == "//" else b.sub(x, b.mul(quotient, y))
