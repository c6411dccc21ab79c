"""Runs a kernel on several cases at once, one in each lane of the processor's vector registers.

Every lane takes both sides of a branch, and a mask picks what counts. A long side is skipped when
no lane takes it. LLVM's own vectoriser leaves a loop with table lookups scalar.
"""

from collections import ChainMap, Counter
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from typing import Any

from llvmlite import ir

from bitwing.compiler.expand import expanded
from bitwing.compiler.llvm import ARITHMETIC, SIZE, WORD, MachineCode, prototype_of
from bitwing.compiler.program import If, Let, Program, Return, Statement, Store, Value, walk
from bitwing.compiler.schedule import prune
from bitwing.compiler.source import WORD_MIN
from bitwing.compiler.vectors import ALL, LANES, NONE, ROW_WORDS, WORDS, Vector, Vectors, words
from bitwing_core.fixed.words import HEADER_WORDS, KIND, STATUS

# A block needs this many spare words after it, which lanes that do not count may read.
SPARE_WORDS = 256
# A side of so many statements is worth a test of whether any lane takes it.
_LONG_SIDE = 12
# The result that stands in the place of a block's KIND.
_RETURNED = 0
# Beside its variables and results, a lane holds: whether it has yet to return, and whether it is at
# fault; and a bit for each result that it has set, and for each that it read before that.
_ALIVE, _FAULTS, _WRITTEN, _READ_FIRST = "alive", "faults", "written", "read first"


Changes = dict[object, Vector]


class _InTurn(Exception):
    """The cases must run in turn: one may affect the next, or they read a table of their own."""


def _reads(body: list[Statement]) -> Counter[object]:
    return Counter(each for statement in walk(body) for each in statement.operands)


def _row(load: Statement) -> object:
    view, index = load.operands
    return (view, index // ROW_WORDS) if isinstance(index, int) else load


def _is_worth_skipping(side: list[Statement]) -> bool:
    """Whether it is long, or sets a flag in the status, which few cases do."""
    stores = (each for each in side if isinstance(each, Store))
    sets_flag = any(each.operands[1] == STATUS for each in stores)
    return sets_flag or sum(1 for _ in walk(side)) >= _LONG_SIDE


class _Lanes:
    """`held` has each variable, and each result by its place. A view is its offset in the block.

    Each side of a branch is run as if every lane took it, and what it changes is then merged.
    """

    def __init__(
        self, vectors: Vectors, body: list[Statement], block: Any, length: Any, trusted: bool
    ) -> None:
        self.v = vectors
        self.b = vectors.b
        self.block = block
        self.length = vectors.spread(length)
        # Our own kernels, and proved ones, skip most checks.
        self.trusted = trusted
        self.held: ChainMap[object, Vector] = ChainMap()
        self.held |= {_ALIVE: ALL, _FAULTS: NONE, _WRITTEN: 0, _READ_FIRST: 0, _RETURNED: 0}
        self.held |= {place: self.preset(place) for place in range(STATUS, HEADER_WORDS)}
        self.results: set[int] = set()
        self.reads = _reads(body)
        loads = (each for each in walk(body) if isinstance(each, Let) and each.operation == "load")
        self.loads_by_row = Counter(map(_row, loads))
        # The indices that are read from each view, in the lanes that were then alive.
        self.lookups: dict[tuple[Vector, Vector], list[int]] = {}
        # For each word that is a comparison's, the mask of the lanes in which it holds.
        self.masks: dict[Vector, Vector] = {}

    def preset(self, index: int) -> Vector:
        return self.v.spread(self.b.load(self.b.gep(self.block, [WORD(index)])))

    def known(self, value: Value) -> Vector:
        return value if isinstance(value, int) else self.held[value]

    def note(self, key: str, bits: Vector) -> None:
        self.held[key] = self.v.either(self.held[key], self.v.both(bits, self.held[_ALIVE]))

    def give(self, place: int, value: Vector) -> None:
        self.results.add(place)
        self.held[place] = self.v.pick(self.held[_ALIVE], value, self.held[place])

    def run(self, body: list[Statement], mask: Vector) -> None:
        """What it leaves in the lanes outside the mask will be thrown away."""
        outer_lookups = self.lookups
        self.lookups = {}
        for statement in body:
            operands = list(map(self.known, statement.operands))
            match statement:
                case If():
                    self.branch(statement, operands[0], mask)
                case Return():
                    self.give(_RETURNED, operands[0])
                    self.held[_ALIVE] = NONE
                case Store():
                    self.store(*operands)
                case Let(target, "load"):
                    has_neighbours = self.loads_by_row[_row(statement)] > 2
                    self.held[target] = self.load(operands[0], operands[1], has_neighbours)
                case Let(target, operation):
                    self.held[target] = self.work(operation, operands)
        self.check_lookups()
        self.lookups = outer_lookups

    def branch(self, statement: If, test: Vector, mask: Vector) -> None:
        v = self.v
        taken = self.masks.get(test) or v.where("!=", test, 0)
        sides = [(statement.then, taken), (statement.otherwise, v.inverse(taken))]
        # The later side does the merging, which is then skipped with it.
        first, second = sorted(sides, key=lambda pair: _is_worth_skipping(pair[0]))
        earlier_faults = self.held[_FAULTS]
        self.held[_FAULTS] = NONE
        changes = self.side(*first, mask, None)
        self.held |= self.side(*second, mask, changes)
        self.held[_FAULTS] = v.either(earlier_faults, self.held[_FAULTS])

    def side(
        self, body: list[Statement], taken: Vector, mask: Vector, others: Changes | None
    ) -> Changes:
        """What the side changes, merged with what the other side does, if that has been run."""
        v = self.v
        reads = _reads(body)
        given = [taken, *(self.held.get(each) for each in reads if not isinstance(each, int))]
        # A side that is the same for all cases will be hoisted.
        is_skipped = _is_worth_skipping(body) and any(map(v.varies, given))
        counted = v.both(mask, taken)
        with v.only_if_any(counted) if is_skipped else nullcontext() as way_round:
            self.held = self.held.new_child()
            self.run(body, counted)
            changes = self.held.maps[0]
            self.held = self.held.parents
            changes = {
                key: value
                for key, value in changes.items()
                if key in self.held or self.reads[key] > reads[key]
            }
            if others is not None:
                is_for_all = is_skipped and not v.varies(taken)
                changes = self.merged(ALL if is_for_all else taken, changes, others)
        if way_round is None:
            return changes
        without = self.held.new_child(others)
        return {key: v.joined(way_round, without.get(key), each) for key, each in changes.items()}

    def merged(self, mask: Vector, ones: Changes, others: Changes) -> Changes:
        """The first changes in the mask's lanes, and the second elsewhere."""
        changes = others | ones
        for key in changes:
            one, other = (side.get(key, self.held.get(key)) for side in (ones, others))
            if one is not None and other is not None:
                changes[key] = self.v.pick(mask, one, other)
        return changes

    def work(self, operation: str, operands: list[Vector]) -> Vector:
        v = self.v
        match operation, *operands:
            case "table", *_:
                raise _InTurn
            case "copy", x:
                return x
            case "view", int(start), int(offset):
                return start + offset
            case "neg", x:
                return self.work("-", [0, x])
        for differs in self.differences(operation, *operands):
            self.note(_FAULTS, differs)
        x, y = operands[:2]
        if operation in ("//", "%"):
            quotient = v.quotient(x, v.either(y, v.where("==", y, 0)))
            return quotient if operation == "//" else v.compute("-", x, v.compute("*", quotient, y))
        if operation == "view" or operation in ARITHMETIC:
            return v.compute("+" if operation == "view" else operation, x, y)
        holds = v.outside(*operands) if operation == "outside" else v.where(operation, x, y)
        word = v.both(holds, 1)
        self.masks[word] = holds
        return word

    def differences(self, operation: str, x: Vector, y: Vector, z: Vector = 0) -> Iterator[Vector]:
        """Masks of the lanes in which viper would not give what CPython does."""
        v = self.v
        if operation in ("//", "%"):
            yield v.where("==", y, 0)
        if self.trusted:
            return
        if operation == "//":
            # MicroPython first moves a numerator of the other sign away from zero.
            nearer_zero = v.compute("-", y, v.either(v.compute(">>", y, 31), 1))
            yield v.overflows("-", x, nearer_zero)
            yield v.both(v.where("==", x, WORD_MIN), v.where("==", y, -1))
        if operation == "outside":
            yield v.where(">", y, z)
        if operation == "view":
            yield v.where("<", y, 0)
        if operation in ("<<", ">>"):
            yield v.outside(y, 0, 31)
        if operation in ("+", "-", "*", "<<"):
            yield v.overflows(operation, x, y)

    def store(self, start: Vector, index: Vector, value: Vector) -> None:
        is_fixed = isinstance(start, int) and isinstance(index, int)
        if not is_fixed or not KIND < (place := start + index) < HEADER_WORDS:
            raise _InTurn
        self.give(place, value)
        if place != STATUS:
            self.note(_WRITTEN, 1 << place)

    def load(self, start: Vector, index: Vector, has_neighbours: bool) -> Vector:
        v = self.v
        b = self.b
        if isinstance(start, int) and isinstance(index, int):
            start, index = 0, start + index
            if KIND < index < HEADER_WORDS:
                if index != STATUS:
                    self.note(_READ_FIRST, v.both(v.inverse(self.held[_WRITTEN]), 1 << index))
                return self.held[index]
            if 0 <= index < SPARE_WORDS:
                self.note(_FAULTS, v.where(">=", index, self.length))
                return self.preset(index)
        if not (isinstance(index, int) and 0 <= index < SPARE_WORDS - ROW_WORDS):
            start, index = v.compute("+", start, index), 0
        # Lookups from one view share one check of their range.
        start = words(start)
        self.lookups.setdefault((start, self.held[_ALIVE]), []).append(index)
        offsets = b.select(b.icmp_unsigned("<", start, self.length), start, self.length)
        if not v.varies(offsets):
            first = b.add(b.extract_element(offsets, WORD(0)), WORD(index))
            return v.spread(b.load(b.gep(self.block, [first])))
        return v.gather(self.block, offsets, index, has_neighbours)

    def check_results(self) -> None:
        """A result word that a case reads first, or does not set, holds the last case's value."""
        v = self.v
        stale = v.either(self.held[_READ_FIRST], v.inverse(self.held[_WRITTEN]))
        results = sum(1 << place for place in self.results if place > STATUS)
        self.held[_FAULTS] = v.either(self.held[_FAULTS], v.both(stale, results))

    def check_lookups(self) -> None:
        """Each must be within the block, and after its header."""
        v = self.v
        for (start, alive), indices in self.lookups.items():
            first = max(HEADER_WORDS - min(indices), 0)
            room = v.compute("-", self.length, first + max(indices))
            room = v.both(room, v.where(">", room, 0))
            outside = v.where(">=", v.compute("-", start, first), room, is_signed=False)
            self.held[_FAULTS] = v.either(self.held[_FAULTS], v.both(outside, alive))


def _module(kernel: Program, shared: tuple[bool, ...], trusted: bool) -> Any:
    program = expanded(kernel)
    module = ir.Module()
    pointer = WORD.as_pointer()
    types = [pointer, WORD, pointer, SIZE, SIZE, SIZE] + [pointer] * len(program.parameters[1:])
    function = ir.Function(module, ir.FunctionType(WORD, types), "run")
    block, length, out, stride, start, stop, *inputs = function.args
    for argument in (block, out):
        argument.add_attribute("noalias")
    entry, loop = map(function.append_basic_block, ("entry", "loop"))
    b = ir.IRBuilder(entry)
    b.branch(loop)
    b.position_at_end(loop)
    next_case = b.phi(SIZE)
    faults = b.phi(WORDS)
    # The last vector overlaps the one before it.
    last = b.sub(stop, SIZE(LANES))
    case = b.select(b.icmp_signed("<", next_case, last), next_case, last)

    v = Vectors(b, entry)
    body = prune(program.body, set())
    lanes = _Lanes(v, body, block, length, trusted)
    lanes.held[program.parameters[0]] = 0
    for parameter, array, is_one in zip(program.parameters[1:], inputs, shared, strict=True):
        value = v.spread(b.load(array)) if is_one else b.load(v.address(array, case), align=4)
        lanes.held[parameter] = value
    lanes.run(body, ALL)
    lanes.check_results()
    for place in sorted(lanes.results):
        address = v.address(out, b.add(b.mul(stride, SIZE(place)), case))
        b.store(words(lanes.held[place]), address, align=4)
    following = b.add(next_case, SIZE(LANES))
    any_fault = v.either(faults, lanes.held[_FAULTS])
    for phi, first, later in ((next_case, start, following), (faults, WORDS(0), words(any_fault))):
        phi.add_incoming(first, entry)
        phi.add_incoming(later, b.block)
    v.hoist()
    done = function.append_basic_block("done")
    b.cbranch(b.icmp_signed("<", following, stop), loop, done)
    b.position_at_end(done)
    b.ret(b.zext(v.any(any_fault), WORD))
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
        module = _module(kernel, shared, trusted)
    except _InTurn:
        return None
    prototype = prototype_of(module.get_global("run"))
    loop: Callable[..., int] = MachineCode(module, optimise=False).function("run", prototype)
    return loop
