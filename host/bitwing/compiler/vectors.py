"""Operations on vectors of words, as LLVM instructions. What is constant is worked out here."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir

from bitwing.compiler.llvm import ARITHMETIC, SIZE, WORD

# Several registers' worth, so that the processor has other work while one waits for a result.
LANES = 16
WORDS = ir.VectorType(WORD, LANES)
# Neighbouring words are gathered so many at a time.
ROW_WORDS = 8
# A mask is whole words, each one of these. LLVM's vectors of single bits need repacking.
ALL, NONE = -1, 0

_REALS, _LONGS = ir.VectorType(ir.DoubleType(), LANES), ir.VectorType(SIZE, LANES)

# An LLVM value of type WORDS, or an int that every lane holds.
Vector = Any


def words(value: Vector) -> Any:
    """As an LLVM value."""
    return WORDS(value) if isinstance(value, int) else value


class Vectors:
    """Writes the body of a loop over cases, and hoists what they all share to the `entry` block.

    LLVM's own passes would do that, but would also narrow the masks.
    """

    def __init__(self, builder: Any, entry: Any) -> None:
        self.b = builder
        self._entry = entry
        self._varying: set[Vector] = set()
        # The block that was last hoisted from, and how many instructions that left in it.
        self._hoisted = None, 0
        # Each result of `compute` that may be used again, by its operation and operands.
        self._computed: dict[tuple[str, Vector, Vector], Vector] = {}
        self._made_by: dict[Vector, tuple[str, Vector, Vector]] = {}

    def hoist(self) -> None:
        """From the block that is being written. Call it before ending that."""
        block = self.b.block
        done = self._hoisted[1] if self._hoisted[0] is block else 0
        later = block.instructions[done:]
        block.instructions[done:] = []
        for each in later:
            if each.opname in ("phi", "store") or not self._varying.isdisjoint(each.operands):
                self._varying.add(each)
                block.instructions.append(each)
            else:
                self._entry.instructions.insert(-1, each)
        self._hoisted = block, len(block.instructions)
        self.b.position_at_end(block)

    def varies(self, value: Vector) -> bool:
        """Whether it may differ between cases."""
        self.hoist()
        return value in self._varying

    @contextmanager
    def only_if_any(self, mask: Vector) -> Iterator[list[Any]]:
        """Skips what is written within it if the mask is empty. Yields what `joined` needs."""
        b = self.b
        computed = dict(self._computed)
        is_taken = self.any(mask)
        self.hoist()
        ways = [b.block]
        side = b.append_basic_block()
        after = b.append_basic_block()
        b.cbranch(is_taken, side, after)
        b.position_at_end(side)
        yield ways
        self.hoist()
        ways.append(b.block)
        b.branch(after)
        b.position_at_end(after)
        self._computed = computed

    def joined(self, ways: list[Any], if_skipped: Vector | None, if_run: Vector) -> Vector:
        """Straight after `only_if_any`, the value from the way that was taken. None is any."""
        if if_skipped == if_run or (if_skipped is None and not self.varies(if_run)):
            return if_run
        phi = self.b.phi(WORDS)
        for value, way in zip((if_skipped or 0, if_run), ways, strict=True):
            phi.add_incoming(words(value), way)
        return phi

    def spread(self, word: Any) -> Vector:
        """One word in every lane."""
        first = self.b.insert_element(WORDS(None), word, WORD(0))
        return self.b.shuffle_vector(first, first, WORDS(0))

    def address(self, array: Any, index: Any) -> Any:
        """Of the vector that starts at this word of an array."""
        return self.b.bitcast(self.b.gep(array, [index]), WORDS.as_pointer())

    def where(self, comparison: str, x: Vector, y: Vector, is_signed: bool = True) -> Vector:
        """The mask of the lanes in which it holds."""
        compare = self.b.icmp_signed if is_signed else self.b.icmp_unsigned
        return self.b.sext(compare(comparison, words(x), words(y)), WORDS)

    def outside(self, x: Vector, low: Vector, high: Vector) -> Vector:
        """The mask of the lanes that are beyond these ends."""
        above_low = self.compute("-", x, low)
        span = self.compute("-", high, low)
        return self.where(">", above_low, span, is_signed=False)

    def any(self, mask: Vector) -> Any:
        """One bit, which is set if any lane's word is not zero."""
        most = self._call(f"llvm.vector.reduce.umax.v{LANES}i32", WORD, words(mask))
        return self.b.icmp_signed("!=", most, WORD(0))

    def _call(self, intrinsic: str, returns: Any, operand: Any) -> Any:
        module = self.b.module
        signature = ir.FunctionType(returns, [operand.type])
        function = module.globals.get(intrinsic) or ir.Function(module, signature, intrinsic)
        return self.b.call(function, [operand])

    def both(self, x: Vector, y: Vector) -> Vector:
        """Bitwise and."""
        if isinstance(x, int) and isinstance(y, int):
            return x & y
        for one, other in ((x, y), (y, x)):
            if one in (ALL, NONE):
                return other if one else NONE
        return self.b.and_(words(x), words(y))

    def either(self, x: Vector, y: Vector) -> Vector:
        """Bitwise or."""
        if isinstance(x, int) and isinstance(y, int):
            return x | y
        for one, other in ((x, y), (y, x)):
            if one in (ALL, NONE):
                return ALL if one else other
        return self.b.or_(words(x), words(y))

    def inverse(self, x: Vector) -> Vector:
        """Bitwise not."""
        return ~x if isinstance(x, int) else self.b.not_(x)

    def pick(self, mask: Vector, new: Vector, old: Vector) -> Vector:
        """`new` in the mask's lanes, and `old` in the others."""
        if new == old:
            return new
        if isinstance(mask, int):
            return new if mask else old
        match self._made_by.get(new), self._made_by.get(old):
            case (one, x, y), (other, *same) if {one, other} == {"+", "-"} and same == [x, y]:
                # A sum or else a difference, as in CORDIC, is one product with a sign.
                return self.compute(other, x, self.compute("*", y, self.either(mask, 1)))
        return self.either(self.both(mask, new), self.both(self.inverse(mask), old))

    def compute(self, operation: str, x: Vector, y: Vector) -> Vector:
        """One of ARITHMETIC, which wraps. A shift takes the low five bits of its count."""
        key = operation, x, y
        if key not in self._computed:
            y = self.both(y, 31) if operation in ("<<", ">>") else y
            self._computed[key] = getattr(self.b, ARITHMETIC[operation])(words(x), words(y))
            self._made_by[self._computed[key]] = key
        return self._computed[key]

    def quotient(self, x: Vector, y: Vector) -> Vector:
        """Rounded down, for y other than zero. A double holds it closely enough to be exact."""
        b = self.b
        real = b.fdiv(b.sitofp(words(x), _REALS), b.sitofp(words(y), _REALS))
        floor = self._call(f"llvm.floor.v{LANES}f64", _REALS, real)
        return b.trunc(b.fptosi(floor, _LONGS), WORDS)

    def overflows(self, operation: str, x: Vector, y: Vector) -> Vector:
        """The mask of the lanes in which a sum, difference, product or left shift wraps."""
        b = self.b
        result = self.compute(operation, x, y)
        if operation == "<<":
            return self.where("!=", self.compute(">>", result, y), x)
        if operation == "*":
            whole = b.mul(b.sext(words(x), _LONGS), b.sext(words(y), _LONGS))
            high = b.trunc(b.ashr(whole, _LONGS(32)), WORDS)
            return self.where("!=", high, self.compute(">>", result, 31))
        unlike = self.compute("^", x, y)
        may_wrap = unlike if operation == "-" else self.inverse(unlike)
        return self.where("<", self.both(may_wrap, self.compute("^", x, result)), 0)

    def gather(self, array: Any, starts: Vector, index: int, has_neighbours: bool) -> Vector:
        """Each lane's word at `index` from its own start, which is not negative.

        Words that have neighbours are read a row at a time, which LLVM does once for them all.
        """
        b = self.b
        lanes = list(map(WORD, range(LANES)))
        first = b.gep(array, [WORD(index - index % ROW_WORDS if has_neighbours else index)])
        addresses = [
            b.gep(first, [b.zext(b.extract_element(starts, each), SIZE)]) for each in lanes
        ]
        if not has_neighbours:
            found = WORDS(None)
            for lane, address in zip(lanes, addresses, strict=True):
                found = b.insert_element(found, b.load(address), lane)
            return found
        row = ir.VectorType(WORD, ROW_WORDS).as_pointer()
        rows = [b.load(b.bitcast(address, row), align=4) for address in addresses]
        # Each round halves the rows, and keeps the odd or the even words of each pair.
        for bit in range(ROW_WORDS.bit_length() - 1):
            rows = self._paired(rows, range(index >> bit & 1, 2 * ROW_WORDS, 2))
        while len(rows) > 1:
            rows = self._paired(rows, range(2 * rows[0].type.count))
        return rows[0]

    def _paired(self, rows: list[Any], kept: range) -> list[Any]:
        picks = ir.VectorType(WORD, len(kept))(list(kept))
        return [self.b.shuffle_vector(*rows[n : n + 2], picks) for n in range(0, len(rows), 2)]
