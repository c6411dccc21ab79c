"""How far off each real number may be, so that no one rounding moves a store by half its step."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from bitwing.compiler.paths import OPPOSITES
from bitwing.compiler.program import Statement, Variable, walk
from bitwing.compiler.real.algebra import Formula
from bitwing.compiler.real.spans import Span
from bitwing_core.fixed.formats import DEFAULT_BITS

# A word holds no more of a number than this part of its range.
_FINEST = 2.0**-32


def tolerances(body: list[Statement]) -> dict[Variable, float]:
    """Works back from the stores and tests. Where a number has several uses, the finest counts."""
    found: defaultdict[Variable, float] = defaultdict(lambda: math.inf)
    for formula in reversed(list(walk(body))):
        if isinstance(formula, Formula):
            allowed = _allowed(formula, found[formula.target])
            for operand, span, each in zip(formula.operands, formula.spans, allowed, strict=False):
                if isinstance(operand, Variable) and operand.real:
                    found[operand] = min(found[operand], max(each, span.size * _FINEST))
    return found


def fine(span: Span) -> float:
    """For a value that decides something, where no step says how finely."""
    return math.ldexp(span.size, -DEFAULT_BITS)


def _allowed(formula: Formula, tolerance: float) -> Sequence[float]:
    """For each operand, given the result's."""
    spans = formula.spans
    if formula.operation in OPPOSITES:
        return [min(fine(span) for span in spans if span.size)] * 2
    shape: tuple[Any, ...] = formula.operation, *spans
    match shape:
        case "fit", _:
            assert formula.format
            return [math.ldexp(0.5, -formula.format.bits)]
        case "coarse", _, step:
            return [step.low]
        case "floor" | "round", value:
            return [min(fine(value), 2.0**-8)]
        case "//" | "%", _, _:
            return [0, 0]
        case "*", a, b:
            return [tolerance / b.size, tolerance / a.size]
        case "/", a, b:
            return [tolerance * b.least_size, tolerance * b.least_size**2 / a.size]
        case "sqrt", value:
            return [tolerance * (2 * math.sqrt(value.low) + tolerance)]
        case "sine" | "cosine", _:
            return [tolerance / math.tau]
        case "angle", y, x:
            return [tolerance * math.tau * math.hypot(y.least_size, x.least_size)] * 2
    return [tolerance] * len(spans)
