"""Runs a kernel on several cases at once, one in each lane of the processor's vector registers.

Every lane takes both sides of each branch, and a mask picks what counts. LLVM's own
vectoriser leaves a loop with table lookups scalar.
"""

from collections.abc import Callable, Iterator
from typing import Any

from llvmlite import ir

from bitwing.compiler.expand import expanded
from bitwing.compiler.llvm import entry_point
from bitwing.compiler.program import If, Let, Program, Return, Statement, Store, Value, Variable
from bitwing.compiler.schedule import prune
from bitwing.compiler.source import WORD_MIN
from bitwing_core.fixed.words import HEADER_WORDS, KIND, STATUS

LANES = 8
# A block needs this many spare words after it, which lanes that do not count may read.
SPARE_WORDS = 256

_WORD, _SIZE = ir.IntType(32), ir.IntType(64)
_WORDS, _REALS = (ir.VectorType(each, LANES) for each in (_WORD, ir.DoubleType()))
_LONGS = ir.VectorType(_SIZE, LANES)
_ALL, _NONE = _WORDS(-1), _WORDS(0)
_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "&": "and_", "|": "or_", "^": "xor"}
_ARITHMETIC |= {"wrap": "mul", "<<": "shl", ">>": "ashr"}


class _InTurn(Exception):
    """The cases must run in turn: one may affect the next, or they read a table of their own."""


class _Lanes:
    """A view is its offset in the block: a plain int while all lanes share it."""

    def __init__(self, builder: Any, block: Any, length: Any, trusted: bool) -> None:
        self.b, self.block = builder, block
        self.length = self.spread(length)
        self.values: dict[Variable, Any] = {}
        # Our own kernels, and proved ones, skip most checks.
        self.trusted = trusted
        # Row 0 is the returned word.
        self.header = [_WORDS(0), *map(self.preset, range(STATUS, HEADER_WORDS))]
        # By result word: the lanes that have set it, and those that read it before that.
        self.written: dict[int, Any] = {}
        self.read_first: dict[int, Any] = {}
        self.lookups: dict[tuple[Any, Any], list[int]] = {}
        self.alive, self.faults = _ALL, _NONE

    def spread(self, word: Any) -> Any:
        first = self.b.insert_element(_WORDS(None), word, _WORD(0))
        return self.b.shuffle_vector(first, first, _WORDS(0))

    def preset(self, index: int) -> Any:
        return self.spread(self.b.load(self.b.gep(self.block, [_WORD(index)])))

    def where(self, comparison: str, x: Any, y: Any) -> Any:
        """A mask is whole words. LLVM's vectors of single bits need repacking."""
        return self.b.sext(self.b.icmp_signed(comparison, self.words(x), self.words(y)), _WORDS)

    def pick(self, mask: Any, new: Any, old: Any) -> Any:
        b = self.b
        return b.or_(b.and_(mask, self.words(new)), b.and_(b.not_(mask), self.words(old)))

    def known(self, value: Value) -> Any:
        return value if isinstance(value, int) else self.values[value]

    def words(self, value: Any) -> Any:
        return _WORDS(value) if isinstance(value, int) else value

    def run(self, body: list[Statement], mask: Any) -> None:
        b, alive, counts = self.b, None, None
        for statement in body:
            operands = list(map(self.known, statement.operands))
            if alive is not self.alive:
                alive, counts = self.alive, b.and_(mask, self.alive)
            match statement:
                case If(_, then, otherwise):
                    taken = self.where("!=", operands[0], 0)
                    self.run(then, b.and_(mask, taken))
                    self.run(otherwise, b.and_(mask, b.not_(taken)))
                case Return():
                    self.header[0] = self.pick(counts, operands[0], self.header[0])
                    self.alive = b.and_(self.alive, b.not_(mask))
                case Store():
                    start, index, value = operands
                    fixed = isinstance(start, int) and isinstance(index, int)
                    if not fixed or not KIND < (at := start + index) < HEADER_WORDS:
                        raise _InTurn
                    self.header[at] = self.pick(counts, value, self.header[at])
                    self.written[at] = b.or_(self.written.get(at, _NONE), counts)
                case Let(target, operation, _):
                    value = self.work(operation, operands, counts)
                    if target in self.values:
                        value = self.pick(mask, value, self.values[target])
                    self.values[target] = value

    def fault(self, where: Any, counts: Any) -> None:
        self.faults = self.b.or_(self.faults, self.b.and_(where, counts))

    def work(self, operation: str, operands: list[Any], counts: Any) -> Any:
        b = self.b
        if operation == "copy":
            return operands[0]
        if operation == "table":
            raise _InTurn
        if operation == "load":
            return self.load(operands[0], operands[1], counts)
        if operation == "view" and all(isinstance(each, int) for each in operands):
            return sum(operands)
        x, *others = map(self.words, operands)
        if operation == "neg":
            return self.work("-", [0, x], counts)
        y = others[0]
        for differs in self.differences(operation, x, *others):
            self.fault(differs, counts)
        if operation == "outside":
            return b.zext(b.icmp_unsigned(">", b.sub(x, y), b.sub(others[1], y)), _WORDS)
        if operation in ("//", "%"):
            # A double holds the quotient of two words closely enough to round it down exactly.
            zero = self.where("==", y, 0)
            self.fault(zero, counts)
            real = b.fdiv(b.sitofp(x, _REALS), b.sitofp(b.or_(y, zero), _REALS))
            whole = b.fptosi(real, _LONGS)
            too_high = b.fcmp_ordered(">", b.sitofp(whole, _REALS), real)
            quotient = b.add(b.trunc(whole, _WORDS), b.sext(too_high, _WORDS))
            return quotient if operation == "//" else b.sub(x, b.mul(quotient, y))
        if operation in ("<<", ">>"):
            y = b.and_(y, _WORDS(31))
        if method := _ARITHMETIC.get("+" if operation == "view" else operation):
            return getattr(b, method)(x, y)
        return b.zext(b.icmp_signed(operation, x, y), _WORDS)

    def differences(self, operation: str, x: Any, y: Any, z: Any = None) -> Iterator[Any]:
        """Masks of the lanes in which viper would not give what CPython does."""
        b = self.b
        if operation == "//":
            # MicroPython first moves a numerator of the other sign away from zero.
            nearer_zero = b.sub(y, b.or_(b.ashr(y, _WORDS(31)), _WORDS(1)))
            moved = b.sub(b.sext(x, _LONGS), b.sext(nearer_zero, _LONGS))
            yield b.and_(self.where("<", b.xor(x, y), 0), self.too_long(moved))
            yield b.and_(self.where("==", x, WORD_MIN), self.where("==", y, -1))
        if self.trusted:
            return
        if operation == "outside":
            yield self.where(">", y, z)
        if operation == "view":
            yield self.where("<", y, 0)
        if operation in ("<<", ">>"):
            yield self.where("!=", b.ashr(y, _WORDS(5)), 0)
        if operation in ("+", "-", "*", "<<"):
            y = b.and_(y, _WORDS(31)) if operation == "<<" else y
            work = getattr(b, _ARITHMETIC[operation])
            yield self.too_long(work(b.sext(x, _LONGS), b.sext(y, _LONGS)))

    def too_long(self, value: Any) -> Any:
        b = self.b
        return b.sext(b.icmp_signed("!=", b.sext(b.trunc(value, _WORDS), _LONGS), value), _WORDS)

    def load(self, start: Any, index: Any, counts: Any) -> Any:
        b = self.b
        if isinstance(start, int) and isinstance(index, int):
            start, index = 0, start + index
            if KIND < index < HEADER_WORDS:
                early = b.and_(counts, b.not_(self.written.get(index, _NONE)))
                self.read_first[index] = b.or_(self.read_first.get(index, _NONE), early)
                return self.header[index]
            if 0 <= index < SPARE_WORDS:
                self.fault(self.where(">=", index, self.length), counts)
                return self.preset(index)
        if not (isinstance(index, int) and 0 <= index < SPARE_WORDS - LANES):
            start, index = b.add(self.words(start), self.words(index)), 0
        # Lookups from one view share one check of their range, and one read of their neighbours.
        start = self.words(start)
        self.lookups.setdefault((start, counts), []).append(index)
        offsets = b.select(b.icmp_unsigned("<", start, self.length), start, self.length)
        rows = []
        for lane in map(_WORD, range(LANES)):
            view = b.gep(self.block, [b.zext(b.extract_element(offsets, lane), _SIZE)])
            rows.append(b.load(_lanes_at(b, view, _WORD(index - index % LANES)), align=4))
        for bit in range(LANES.bit_length() - 1):
            picks = _WORDS([2 * lane + (index >> bit & 1) for lane in range(LANES)])
            rows = [b.shuffle_vector(*rows[n : n + 2], picks) for n in range(0, len(rows), 2)]
        return rows[0]

    def check_results(self) -> None:
        """A result word that a case reads first, or does not set, holds the last case's value."""
        for index, written in self.written.items():
            if index != STATUS:
                self.fault(
                    self.b.or_(self.read_first.get(index, _NONE), self.b.not_(written)), _ALL
                )

    def check_lookups(self) -> None:
        b = self.b
        for (start, counts), indices in self.lookups.items():
            first = _WORDS(max(HEADER_WORDS - min(indices), 0))
            end = b.sub(self.length, _WORDS(max(indices)))
            outside = b.or_(self.where("<", start, first), self.where(">=", start, end))
            self.fault(outside, counts)


def _lanes_at(builder: Any, words: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(words, [index]), _WORDS.as_pointer())


def _hoist(loop: Any, entry: Any) -> None:
    """Moves out what is the same for all cases. LLVM's own passes would also narrow the masks."""
    varying: dict[Any, None] = {}
    for each in loop.instructions:
        if each.opname in ("phi", "store") or any(operand in varying for operand in each.operands):
            varying[each] = None
        else:
            entry.instructions.insert(-1, each)
    loop.instructions[:] = varying


def _module(kernel: Program, shared: tuple[bool, ...], trusted: bool) -> Any:
    program, module, pointer = expanded(kernel), ir.Module(), _WORD.as_pointer()
    types = [pointer, _WORD, pointer, _SIZE, _SIZE, _SIZE] + [pointer] * len(program.parameters[1:])
    function = ir.Function(module, ir.FunctionType(_WORD, types), "run")
    block, length, out, stride, start, stop, *inputs = function.args
    for argument in (block, out):
        argument.add_attribute("noalias")
    entry, loop, done = map(function.append_basic_block, ("entry", "loop", "done"))
    b = ir.IRBuilder(entry)
    b.branch(loop)
    b.position_at_end(loop)
    next_case, faults = b.phi(_SIZE), b.phi(_WORDS)
    # The last vector overlaps the one before it.
    last = b.sub(stop, _SIZE(LANES))
    case = b.select(b.icmp_signed("<", next_case, last), next_case, last)

    lanes = _Lanes(b, block, length, trusted)
    lanes.values[program.parameters[0]] = 0
    for parameter, words, one in zip(program.parameters[1:], inputs, shared, strict=True):
        lanes.values[parameter] = (
            lanes.spread(b.load(words)) if one else b.load(_lanes_at(b, words, case), align=4)
        )
    lanes.run(prune(program.body, set()), _ALL)
    lanes.check_results()
    lanes.check_lookups()
    for row, words in enumerate(lanes.header):
        if row in lanes.written or (row == 0 and not isinstance(words, ir.Constant)):
            b.store(words, _lanes_at(b, out, b.add(b.mul(stride, _SIZE(row)), case)), align=4)
    following, any_fault = b.add(next_case, _SIZE(LANES)), b.or_(faults, lanes.faults)
    for phi, first, later in ((next_case, start, following), (faults, _NONE, any_fault)):
        phi.add_incoming(first, entry)
        phi.add_incoming(later, loop)
    b.cbranch(b.icmp_signed("<", following, stop), loop, done)
    _hoist(loop, entry)
    b.position_at_end(done)
    every = ir.IntType(32 * LANES)
    b.ret(b.zext(b.icmp_signed("!=", b.bitcast(any_fault, every), every(0)), _WORD))
    return module


def vector_loop(
    kernel: Program, shared: tuple[bool, ...], trusted: bool
) -> Callable[..., int] | None:
    """None for a kernel that writes anywhere but in the header of its block.

    A `shared` input is one word for all cases, and what follows from it is worked out once.
    The loop takes `(block, length, out, stride, start, stop, *inputs)`, with addresses for arrays,
    and LANES cases or more. It fills the rows of `out` that the kernel sets. It returns non-zero
    if a case was at fault, or depends on the one before.
    """
    try:
        loop: Callable[..., int] = entry_point(
            _module(kernel, shared, trusted), "run", optimise=False
        )
    except _InTurn:
        return None
    return loop
