"""Turns a program of real numbers into one of words, choosing each scale and shift."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

from bitwing.compiler.paths import OPPOSITES, Refusal, merge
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
from bitwing.compiler.real import fixed, helpers
from bitwing.compiler.real.algebra import Formula, is_real
from bitwing.compiler.real.bounded import BoundedPath
from bitwing.compiler.real.fixed import Fixed, exactly, limited, real_span, rescaled
from bitwing.compiler.real.products import multiply
from bitwing.compiler.real.spans import Span, around, span_of
from bitwing.compiler.real.tolerance import fine, tolerances
from bitwing.compiler.schedule import prune
from bitwing.compiler.source import WORD_MAX, WORD_MIN, KernelError, blamed
from bitwing_core.fixed.formats import Format
from bitwing_core.fixed.words import INPUT_LIMITED, SMALL_MAX, STATUS, STORE_LIMITED

# A word whose range is this many times wider than its number's is clamped, to win back its bits.
_SLACK = 4
_FOR_INTS_TOO = {"min", "max", "abs", "clamp", "load", "take", "fit", "entry", "copy"}


class Scaler:
    """`words` is the integer program, and `scales` has the word of each real variable."""

    def __init__(self, program: Program) -> None:
        self.tolerances = tolerances(program.body)
        self.scales: dict[Variable, Fixed] = {}
        counts = Counter(each for statement in walk(program.body) for each in targets(statement))
        self._merged = {each for each in counts if counts[each] > 1}
        # A merged variable's scale is chosen when it is first read: all its values are known then.
        self._ends: defaultdict[Variable, list[tuple[BoundedPath, Fixed]]] = defaultdict(list)
        self._gaps: dict[Statement, list[Statement]] = {}

        path = BoundedPath([])
        parameters = [Variable(each.pointer) for each in program.parameters]
        for before, given in zip(program.parameters, parameters, strict=True):
            self.scales[before] = Fixed(path.bounded(given, Span(WORD_MIN, WORD_MAX)), 0)
        self._block = parameters[0]
        self._run(program.body, path)
        body = prune(self._filled(path.body), set())
        self.words = Program(program.name, program.place, parameters, body)

    def _run(self, body: list[Statement], path: BoundedPath) -> None:
        for statement in body:
            path.cursor.lines = getattr(statement, "lines", path.cursor.lines)
            try:
                self._step(statement, path)
            except Refusal as refusal:
                raise KernelError(f"{blamed(path.cursor.lines)}: {refusal}") from None

    def _step(self, statement: Statement, path: BoundedPath) -> None:
        if isinstance(statement, Let):
            self._set(statement.target, self._value(statement, path), path)
            return
        words = [self._number(each).word for each in statement.operands]
        match statement:
            case If(_, then, otherwise):
                span = path.span(words[0])
                if span.least_size or not span.size:
                    self._run(then if span.size else otherwise, path)
                    return
                for side, branch in zip(path.fork(words[0]), (then, otherwise), strict=True):
                    self._run(branch, side)
            case Store():
                path.store(*words)
            case Return():
                path.body.append(Return(tuple(words), statement.lines))
            case Call(results, helper):
                for target, word in zip(results, path.call(helper, *words), strict=True):
                    self._set(target, Fixed(word, 0), path)

    def _set(self, target: Variable, value: Fixed, path: BoundedPath) -> None:
        if target not in self._merged:
            self.scales[target] = value
            return
        marker = Return(())
        path.body.append(marker)
        self._gaps[marker] = []
        self._ends[target].append((path.onward(self._gaps[marker]), value))

    def _filled(self, body: list[Statement]) -> list[Statement]:
        for branch in (each for each in body if isinstance(each, If)):
            branch.then, branch.otherwise = (
                self._filled(branch.then),
                self._filled(branch.otherwise),
            )
        return [each for statement in body for each in self._gaps.get(statement, [statement])]

    def _number(self, value: Any) -> Fixed:
        if not isinstance(value, Variable):
            return exactly(value) if isinstance(value, float) else Fixed(value, 0)
        if value not in self.scales:
            ends, tolerance = self._ends[value], self.tolerances[value]
            size = max(real_span(*end).size for end in ends)
            bits = (
                fixed.common_bits([each for _, each in ends], size, tolerance) if value.real else 0
            )
            words = [(path, rescaled(path, each, bits, tolerance)) for path, each in ends]
            self.scales[value] = Fixed(merge(words), bits)
        return self.scales[value]

    def _operands(self, let: Let, path: BoundedPath) -> list[Fixed]:
        numbers = list(map(self._number, let.operands))
        for n, span in enumerate(let.spans if isinstance(let, Formula) else ()):
            word, bits = numbers[n]
            ends = math.floor(math.ldexp(span.low, bits)), math.ceil(math.ldexp(span.high, bits))
            if isinstance(word, Variable) and path.span(word).size > _SLACK * (
                Span(*ends).size + 1
            ):
                key = "tightened", word, ends
                if key not in path.computed:
                    path.computed[key] = limited(path, word, *ends)
                numbers[n] = Fixed(path.computed[key], bits)
        return numbers

    def _value(self, let: Let, path: BoundedPath) -> Fixed:
        if (test := self._test_of_magnitude(let, path)) is not None:
            return Fixed(test, 0)
        operation, numbers = let.operation, self._operands(let, path)
        if operation == "copy":
            return numbers[0]
        assert isinstance(let, Formula)
        on_reals = let.target.real or any(map(is_real, let.operands))
        if not on_reals and operation not in _FOR_INTS_TOO:
            return Fixed(self._on_ints(let, [each.word for each in numbers], path), 0)
        tolerance = self.tolerances[let.target] if let.target.real else 1
        if let.format:
            return Fixed(self._in_format(let, let.format, numbers, path), let.format.bits)
        return _on_reals(let, numbers, tolerance, path)

    def _test_of_magnitude(self, let: Let, path: BoundedPath) -> Value | None:
        """`abs(x) > limit` needs no `abs`."""
        shape: tuple[Any, ...] = let.operation, *let.operands
        match shape:
            case "<" | "<=" | ">" | ">=", Variable(made_by=("abs", x)), float() | int() as limit:
                if limit > 0:
                    beyond = fixed.exceeds(path, self._number(x), limit, shape[0] in (">=", "<"))
                    return beyond if shape[0][0] == ">" else path.compute("==", beyond, 0)
        return None

    def _on_ints(self, let: Formula, words: list[Value], path: BoundedPath) -> Value:
        if let.operation in ("//", "%", "<<", ">>"):
            # Only the real numbers' ranges may have shown that this is no bad divisor or shift.
            words[1] = limited(path, words[1], *let.spans[1])
        return path.compute(let.operation, *words)

    def _in_format(
        self, let: Formula, format: Format, numbers: list[Fixed], path: BoundedPath
    ) -> Value:
        if let.operation == "load":
            loaded = path.let("load", *(each.word for each in numbers))
            return path.bounded(loaded, Span(*format.words))
        if let.operation == "take":
            return limited(path, numbers[0].word, *format.words, partial(self._flag, INPUT_LIMITED))
        # A word that only rounding takes beyond the range sets no flag.
        may_exceed = not Span(format.low, format.high).holds(let.spans[0])
        flag = partial(self._flag, STORE_LIMITED if may_exceed else 0)
        return _fit(path, numbers[0], format, flag)

    def _flag(self, bit: int, path: BoundedPath) -> None:
        if bit:
            status = path.bounded(path.let("load", self._block, STATUS), Span(WORD_MIN, WORD_MAX))
            path.store(self._block, STATUS, path.compute("|", status, bit))


def _fit(path: BoundedPath, x: Fixed, format: Format, flag: Callable[[BoundedPath], None]) -> Value:
    low, high = format.words
    if fixed.most_bits(real_span(path, x).size) < format.bits:
        # It would overflow in the field's scale, so it is first brought to just beyond the range.
        up = min(format.bits - x.bits, 30)
        near = limited(path, x.word, (low - 1) >> up, (high >> up) + 1)
        x = Fixed(near, format.bits - up)
    word = rescaled(path, x, format.bits, math.ldexp(0.5, -format.bits))
    return limited(path, word, low, high, flag)


def _on_reals(let: Formula, numbers: list[Fixed], tolerance: float, path: BoundedPath) -> Fixed:
    operation, a, b = let.operation, numbers[0], numbers[-1]
    constants: Any = let.operands[1:]
    if operation in OPPOSITES:
        return Fixed(fixed.compare(path, operation, a, b), 0)
    match operation:
        case "+" | "-":
            return fixed.add(path, operation, a, b, tolerance)
        case "*":
            return multiply(path, a, b, tolerance)
        case "/":
            return helpers.divide(path, a, b, let.spans[1], tolerance)
        case "neg":
            return fixed.negated(path, a)
        case "abs":
            return fixed.magnitude(path, a)
        case "min" | "max":
            return fixed.extreme(path, operation, a, b, tolerance)
        case "clamp":
            return fixed.clamp(path, a, constants[0], constants[1], tolerance)
        case "coarse":
            bits = min(a.bits, fixed.needed_bits(constants[0]))
            return Fixed(rescaled(path, a, bits), bits)
        case "floor" | "round":
            whole = (fixed.floor if operation == "floor" else fixed.nearest)(path, a)
            # Roundings must not take an int beyond the range that the source gives it.
            return Fixed(limited(path, whole, *span_of(operation, [*let.spans], False)), 0)
        case "//" | "%":
            return helpers.divide_whole(path, operation, a, b, let.spans[1])
        case "sqrt":
            return helpers.square_root(path, a, tolerance)
        case "length":
            return helpers.length(path, numbers)
        case "sine" | "cosine":
            return helpers.sine_and_cosine(path, a)[operation == "cosine"]
        case "angle":
            return helpers.angle(path, a, b)
        case "entry":
            return _entry(path, limited(path, a.word, *let.spans[0]), constants, let, tolerance)
    assert operation == "real"
    return a


def _entry(
    path: BoundedPath, index: Value, values: tuple[float, ...], let: Formula, tolerance: float
) -> Fixed:
    """The scale is the same for most tolerances, so that several lookups share one table."""
    span, bits = around(*values), 0
    if let.target.real:
        wanted = fixed.needed_bits(min(tolerance, fine(span)))
        bits = min(wanted, max(exactly(each).bits for each in values))
        bits = min(bits, fixed.most_bits(span.size, SMALL_MAX))
    words = tuple(round(math.ldexp(each, bits)) for each in values)
    low, high = path.span(index)
    loaded = path.let("load", path.table(words), index)
    return Fixed(path.bounded(loaded, around(*words[low : high + 1])), bits)
