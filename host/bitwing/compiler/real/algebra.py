"""Operations on real numbers whose scales are yet to be chosen. It folds them, and finds ranges."""

import operator
from collections import Counter
from dataclasses import dataclass, field
from typing import Any, Self

from bitwing.compiler.paths import COMMUTATIVE, OPERATIONS, OPPOSITES, UNLIKE, Refusal, merge
from bitwing.compiler.program import Let, Value, Variable
from bitwing.compiler.real.bounded import BoundedPath, check_divisor
from bitwing.compiler.real.spans import Span, span_of, union
from bitwing.compiler.source import Line
from bitwing_core.fixed.formats import Format

# A variable, or a constant int or float.
Number = Any
# No quantity in SI comes near these, and their squares are still floats.
_LARGEST, _SMALLEST = 1e60, 1e-60
_LONGEST_SHIFT = 1000
_ON_CONSTANTS: dict[str, Any] = OPERATIONS | {
    "/": operator.truediv,
    "min": min,
    "max": max,
    "abs": abs,
}
# Far more than a board has room for.
MAX_VALUES = 10_000
_GIVE_INTS = {*OPPOSITES, "floor", "round"}
# These take ints as well as real numbers, and give what they are given.
_SELECTIONS = {"min", "max", "abs", "clamp"}
_ONLY_FOR_INTS = {"<<", ">>", "&", "|", "^", "outside", "nearer", "wrap"}


@dataclass(eq=False)
class Formula(Let):
    """Besides Python's operators, `operation` may be one of these:

    min, max, abs, clamp, sqrt, length, floor     as their names say
    real, round                                   an int as a real number, and the reverse
    sine, cosine, angle                           with angles in turns
    coarse                                        of a value and a step
    entry                                         of an index, and the constants that it picks from
    take, fit                                     an input, or a value to store, held to `format`

    `spans` are those of the operands, here. A `load` has a `format` too.
    """

    spans: tuple[Span, ...] = ()
    format: Format | None = None


def is_real(value: object) -> bool:
    """Whether it stands for a real number, and so needs a scale."""
    return isinstance(value, float) or (isinstance(value, Variable) and value.real)


def number(value: object) -> Number:
    """The value, if it is a number."""
    if isinstance(value, Variable):
        return value
    if not hasattr(value, "__float__") or getattr(value, "shape", None):
        is_many = hasattr(value, "__len__") and not isinstance(value, str)
        remedy = "; work on its items, as in a comprehension, or take its length()"
        raise Refusal(f"expected a number, not {type(value).__name__}{remedy if is_many else ''}")
    if not abs(value if isinstance(value, int) else float(value)) < _LARGEST:
        shown = "this constant" if isinstance(value, int) else value
        raise Refusal(f"{shown} is no number that a word could hold; use a smaller, finite one")
    if hasattr(value, "__index__"):
        return int(value.__index__())
    return float(value) if abs(float(value)) > _SMALLEST else 0.0


def _made_by(value: Number, operation: str) -> tuple[Number, ...]:
    """Its operands, if that operation on real numbers gave it."""
    made = isinstance(value, Variable) and value.real and value.made_by[:1] == (operation,)
    return value.made_by[1:] if made else ()


@dataclass
class RealPath(BoundedPath):
    """All paths share the fields below, which are for the whole kernel."""

    # For an `and` or an `or` that holds, or fails: the path that gave that, and its value there.
    origins: dict[tuple[Value, bool], tuple[Self, Value]] = field(default_factory=dict)
    # How many stores to each place of the block have been emitted.
    stores: Counter[int] = field(default_factory=Counter)
    # Each value that the source gives a name, for `build --viper`.
    named: dict[Variable, tuple[Line, str]] = field(default_factory=dict)

    def let(self, operation: str, *operands: Number) -> Variable:
        if len(self.spans) > MAX_VALUES:
            raise Refusal(f"it unrolls to more than {MAX_VALUES:,} operations; shorten its loops")
        target = Variable(made_by=(operation, *operands))
        is_known = (not isinstance(each, Variable) or each in self.spans for each in operands)
        spans = tuple(map(self.span, operands)) if all(is_known) else ()
        self.body.append(Formula(target, operation, operands, self.cursor.lines, spans))
        return target

    def formula(
        self, operation: str, operands: tuple[Number, ...], span: Span, format: Format | None = None
    ) -> Variable:
        """Emits it as it stands. It is a real number if the ends of its span are."""
        target = self.bounded(self.let(operation, *operands), span)
        target.real = isinstance(span.low, float)
        self.body[-1].format = format  # type: ignore[union-attr]
        return target

    def truth(self, value: object) -> Value:
        if not isinstance(value, Variable):
            return int(bool(value))
        if value.real:
            return self.truth(self.compute("!=", value, 0))
        span = self.span(value)
        return 1 if span.least_size else value if span.size else 0

    def compute(self, operation: str, *arguments: object) -> Number:
        operands = list(map(number, arguments))
        if not any(isinstance(each, Variable) for each in operands) and operation in _ON_CONSTANTS:
            if operation == "<<" and operands[1] > _LONGEST_SHIFT:
                raise Refusal("this constant is too large for any word to hold")
            try:
                return number(_ON_CONSTANTS[operation](*operands))
            except (ArithmeticError, TypeError, ValueError) as error:
                raise Refusal(error) from None
        on_reals = any(map(is_real, operands))
        if not on_reals and operation in OPERATIONS:
            return super().compute(operation, *operands)
        if operation in _ONLY_FOR_INTS:
            raise Refusal(f"`{operation}` is for ints; the compiler scales real numbers itself")
        if operation == "/" and (size := self._size_apart_from_zero(operands[1])):
            return self._divide_by_size(operands[0], operands[1], size)
        return self._real(operation, operands, on_reals or operation not in _SELECTIONS)

    def _real(self, operation: str, operands: list[Number], gives_real: bool) -> Number:
        if operation in COMMUTATIVE | {"min", "max"} and not isinstance(operands[0], Variable):
            operands.reverse()
        spans = list(map(self.span, operands))
        _check(operation, spans)
        kind = float if gives_real and operation not in _GIVE_INTS else int
        span = Span(*map(kind, span_of(operation, spans, operands[0] is operands[-1])))
        if span.size > _LARGEST:
            raise Refusal(f"this value may be {span}, which no word could hold; clamp its parts")
        if span.low == span.high or span.size < _SMALLEST:
            return number(span.low)
        key = operation, frozenset(operands) if operation in COMMUTATIVE else tuple(operands)
        result = self._simplified(operation, operands, spans) or self.computed.get(key)
        slack = span.size * 1e-9
        # An earlier or a simpler form may not know what a test has since shown.
        if result is None or not Span(span.low - slack, span.high + slack).holds(self.span(result)):
            result = self.computed[key] = self.formula(operation, tuple(operands), span)
        if kind is float and not is_real(result):
            return self.compute("real", result)
        return result

    def _simplified(self, operation: str, operands: list[Number], spans: list[Span]) -> Number:
        """A cheaper form, or None. Signs move outwards, to where a sum takes them for nothing."""
        a, b = operands[0], operands[-1]
        minus_a, minus_b = _made_by(a, "neg"), _made_by(b, "neg")
        constant = None if isinstance(b, Variable) else b
        match operation:
            case "+" | "-" if constant == 0:
                return a
            case "-" if a == 0:
                return self.compute("neg", b)
            case "+" | "-" if minus_b:
                return self.compute("-" if operation == "+" else "+", a, *minus_b)
            case "+" if minus_a:
                return self.compute("-", b, *minus_a)
            case "+" | "-" if constant is not None and (inner := _made_by(a, "+")):
                if not isinstance(inner[1], Variable):
                    return self.compute("+", inner[0], float(_ON_CONSTANTS[operation](inner[1], b)))
            case "neg" if minus_a:
                return minus_a[0]
            case "/" if constant:
                return self.compute("*", a, 1 / constant)
            case "*" | "/" if minus_a or minus_b:
                plain = (minus_a[0], b) if minus_a else (a, minus_b[0])
                return self.compute("neg", self.compute(operation, *plain))
            case "*" if constant is not None:
                return self._times_constant(a, constant)
            case "real" if is_real(a):
                return a
            case "abs" if spans[0].low >= 0:
                return a
            case "min" | "max" if spans[0].high <= spans[1].low or spans[1].high <= spans[0].low:
                first_is_less = spans[0].high <= spans[1].low
                return a if first_is_less == (operation == "min") else b
            case "clamp" if Span(*operands[1:]).holds(spans[0]):
                return a
        return None

    def _times_constant(self, value: Variable, factor: float) -> Number:
        if factor == 1:
            return value
        if factor < 0:
            return self.compute("neg", self.compute("*", value, -float(factor)))
        match _made_by(value, "*"):
            case (inner, float() | int() as earlier):
                return self.compute("*", inner, float(earlier * factor))
        return None

    def _size_apart_from_zero(self, value: Number) -> Variable | None:
        """Its `abs`, if only a test of that has shown that it is not zero."""
        if self.span(value).low >= 0 or self.span(value).high <= 0:
            return None
        sizes = (each for each in self.narrowed if each.made_by == ("abs", value))
        return next((each for each in sizes if self.span(each).low > 0), None)

    def _divide_by_size(self, dividend: Number, divisor: Variable, size: Variable) -> Number:
        negative, positive = self.fork(self.compute("<", divisor, 0))
        signed = merge([(negative, negative.compute("neg", dividend)), (positive, dividend)])
        return self.compute("/", signed, size)

    def assume(self, test: Value, holds: bool) -> None:
        super().assume(test, holds)
        if (test, holds) in self.origins:
            path, value = self.origins[test, holds]
            for variable, span in path.narrowed.items():
                self.narrow(variable, span)
            self.assume(value, holds)

    def narrow(self, value: object, span: Span) -> None:
        super().narrow(value, span)
        if isinstance(value, Variable) and value.made_by[:1] == ("abs",):
            self.narrow(value.made_by[1], Span(-span.high, span.high))

    @classmethod
    def merged(cls, ends: list[tuple[Self, Any]]) -> Variable:
        if not all(isinstance(value, Variable | int | float) for _, value in ends):
            raise Refusal(UNLIKE)
        merged = Variable(made_by=("copy",), real=any(is_real(value) for _, value in ends))
        spans = [path.span(number(value)) for path, value in ends]
        for (path, value), span in zip(ends, spans, strict=True):
            path.body.append(Formula(merged, "copy", (number(value),), path.cursor.lines, (span,)))
        first = ends[0][0]
        for holds in (True, False):
            able = [end for end in ends if end[0].truth_may_be(end[1], holds)]
            if len(able) == 1 and not merged.real:
                first.origins[merged, holds] = able[0]
        return first.bounded(merged, Span(*map(float if merged.real else int, union(*spans))))

    def truth_may_be(self, value: Number, holds: bool) -> bool:
        span = self.span(value)
        return bool(span.size if holds else not span.least_size)


def _check(operation: str, spans: list[Span]) -> None:
    if operation in ("/", "//", "%"):
        check_divisor(spans[1])
    if operation in ("//", "%") and spans[0].size / spans[1].least_size >= 1 << 30:
        raise Refusal(f"{spans[0]} may hold {spans[1]} too many times to count; clamp it")
    if operation == "sqrt" and spans[0].low < 0:
        raise Refusal(f"sqrt may be given {spans[0]}, and so a negative; write sqrt(max(x, 0))")
    if operation in ("floor", "round") and spans[0].size >= 1 << 30:
        raise Refusal(f"this value may be {spans[0]}, too large for an int; clamp it")
    if operation in ("sine", "cosine") and spans[0].size >= 1 << 20:
        raise Refusal(f"this angle may be {spans[0]} turns, too many to keep a fraction; clamp it")
