"""A path that knows the range of each word, and narrows it at each test."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

from bitwing.compiler.paths import OPPOSITES, Path, Refusal, word
from bitwing.compiler.program import Program, Statement, Value, Variable
from bitwing.compiler.real.spans import Span, sides, span_of, union
from bitwing.compiler.source import WORD_MAX, WORD_MIN

_WORD = Span(WORD_MIN, WORD_MAX)


@dataclass
class BoundedPath(Path):
    """All paths share `spans`. What this one's tests have shown is in `narrowed`."""

    spans: dict[Variable, Span] = field(default_factory=dict)
    narrowed: dict[Variable, Span] = field(default_factory=dict)

    def span(self, value: Variable | float) -> Span:
        if not isinstance(value, Variable):
            return Span(value, value)
        return self.narrowed.get(value) or self.spans[value]

    def bounded(self, variable: Variable, span: Span) -> Variable:
        """Notes the range of a variable that no operation gives."""
        self.spans[variable] = span
        return variable

    def compute(self, operation: str, *arguments: object) -> Value:
        operands = list(map(word, arguments))
        if not any(isinstance(each, Variable) for each in operands):
            return super().compute(operation, *operands)
        spans = list(map(self.span, operands))
        _check(operation, spans)
        span = span_of(operation, spans, operands[0] is operands[-1])
        if not _WORD.holds(span):
            raise Refusal(
                f"this int may be {span}, beyond 32 bits; narrow it, or make it real with float()"
            )
        if span.low == span.high:
            return int(span.low)
        result = super().compute(operation, *operands)
        if isinstance(result, Variable):
            self.spans.setdefault(result, span)
        if span.holds(self.span(result)):
            return result
        # What folding made, or an earlier use, does not know what a test has since shown.
        return self.bounded(self.let(operation, *operands), span)

    def call(self, program: Program, *operands: Value) -> tuple[Variable, ...]:
        results = super().call(program, *operands)
        gives = program.stated.gives if program.stated else ()
        return tuple(map(self.bounded, results, (Span(*each) for each in gives)))

    def onward(self, body: list[Statement]) -> Self:
        return replace(super().onward(body), narrowed=dict(self.narrowed))

    def fork(self, test: Value) -> tuple[Self, Self]:
        then, otherwise = super().fork(test)
        then.assume(test, True)
        otherwise.assume(test, False)
        return then, otherwise

    def narrow(self, value: object, span: Span) -> None:
        if isinstance(value, Variable):
            before = self.span(value)
            low, high = max(span.low, before.low), min(span.high, before.high)
            low, high = (
                (float(low), float(high)) if value.real else (math.ceil(low), math.floor(high))
            )
            if low <= high:
                self.narrowed[value] = Span(low, high)

    def assume(self, test: Value, holds: bool) -> None:
        """Learns that the word is not zero or, if not `holds`, that it is."""
        if not isinstance(test, Variable):
            return
        self._assume_comparison("!=" if holds else "==", test, 0)
        made_by: tuple[Any, ...] = test.made_by
        match made_by:
            case (str(comparison), left, right) if comparison in OPPOSITES:
                comparison = comparison if holds else OPPOSITES[comparison]
                self._assume_comparison(comparison, left, right)
                is_word = isinstance(left, Variable) and not left.real
                if is_word and right == 0 and comparison in ("==", "!="):
                    self.assume(left, comparison == "!=")
            case ("outside", value, low, high) if not holds:
                self.narrow(value, Span(self.span(low).low, self.span(high).high))

    def _assume_comparison(self, comparison: str, left: Any, right: Any) -> None:
        spans = sides(comparison, self.span(left), self.span(right)) or ()
        for value, span in zip((left, right), spans, strict=False):
            self.narrow(value, span)

    @classmethod
    def merged(cls, ends: list[tuple[Self, Any]]) -> Variable:
        merged = super().merged(ends)
        return ends[0][0].bounded(merged, union(*(path.span(value) for path, value in ends)))


def _check(operation: str, spans: list[Span]) -> None:
    if operation in ("//", "%"):
        check_divisor(spans[1])
    if operation in ("<<", ">>") and not Span(0, 31).holds(spans[1]):
        raise Refusal(f"this shift may be by {spans[1]}; clamp it to 0 to 31")


def check_divisor(span: Span) -> None:
    """Raises `Refusal` if the span holds zero."""
    if span.least_size == 0:
        raise Refusal(
            f"this divisor may be {span}, and so zero; keep it away from zero, as in max(x, 0.01)"
        )
