"""Rewrites nested expressions into equal ones that take viper fewer instructions.

A board's words wrap, so the terms of a sum may be added in any order.
"""

from collections.abc import Iterator, Sequence
from itertools import islice
from operator import itemgetter
from typing import Any

from bitwing.compiler.paths import OPPOSITES
from bitwing.compiler.program import Let, Statement, Value, Variable, walk
from bitwing.compiler.schedule import Nested, is_compound
from bitwing.compiler.source import WORD_MIN

_SIGNS = {"+": (1, 1), "-": (1, -1), "neg": (-1,)}
# A longer sum keeps its shape, so that it nests no deeper.
_MOST_TERMS = 12
# A product's constant grows no further than this, above which it takes longer to load.
_MOST_FACTOR = 0xFFFF

# An operation and its operands, each of which may be another of these.
Shape = tuple[Any, ...]
# A sign, and what is added with it.
Term = tuple[int, Value]


def simplify(body: list[Statement], nested: Nested, tested: set[Variable]) -> None:
    """Of each variable in `tested`, it keeps only whether it is zero."""
    simplifier = _Simplifier(nested, tested)
    for statement in walk(body):
        simplifier.statement(statement)


def wrapped(value: int) -> int:
    """As a signed word."""
    return (value - WORD_MIN) % (1 << 32) + WORD_MIN


class _Simplifier:
    def __init__(self, nested: Nested, tested: set[Variable]) -> None:
        self.nested, self.tested = nested, tested

    def statement(self, statement: Statement, is_term: bool = False) -> None:
        self.improve(statement)
        is_sum = isinstance(statement, Let) and statement.operation in _SIGNS
        for operand in statement.operands:
            if isinstance(operand, Variable) and operand in self.nested:
                self.statement(self.nested[operand], is_sum)
        self.improve(statement)
        if isinstance(statement, Let) and is_sum and not is_term:
            self.order_sum(statement)

    def improve(self, statement: Statement) -> None:
        while isinstance(statement, Let) and (shape := self.better(statement)):
            self.reshape(statement, shape)

    def shape(self, value: Value) -> Any:
        """A nested value's operation and operands. Any other stands for itself."""
        let = self.nested.get(value) if isinstance(value, Variable) else None
        return (let.operation, *let.operands) if let else value

    def reshape(self, let: Let, shape: Shape) -> None:
        let.operation = shape[0]
        let.operands = tuple(self.added(x) if isinstance(x, tuple) else x for x in shape[1:])

    def added(self, shape: Shape) -> Variable:
        """A new nested value."""
        let = Let(Variable(), "", ())
        self.nested[let.target] = let
        self.reshape(let, shape)
        return let.target

    def better(self, let: Let) -> Shape | None:
        left, right = let.operands[0], let.operands[-1]
        is_tested = let.target in self.tested
        shape: Shape = let.operation, self.shape(left), self.shape(right)
        match shape:
            case "==", (str(comparison), a, b), 0 if comparison in OPPOSITES:
                return OPPOSITES[comparison], a, b
            case "!=", (str(comparison), a, b), 0 if comparison in OPPOSITES:
                return comparison, a, b
            case "!=", _, other if is_tested and other != 0:
                return "^", left, right
            case "<", _, 0 if is_tested:
                return ">>", left, 31
            case "|" | "&" | "^", (">>", a, int(bits)), (">>", b, same) if bits == same:
                return ">>", (let.operation, a, b), bits
            case ">>", (">>", a, int(first)), int(second):
                return ">>", a, min(first + second, 31)
            case ("<<", ("*", a, int(factor)), int(bits)) | (
                "*",
                ("<<", a, int(bits)),
                int(factor),
            ):
                return ("*", a, factor << bits) if abs(factor << bits) <= _MOST_FACTOR else None
        return None

    def terms(self, let: Let, sign: int) -> Iterator[Term]:
        for operand, own in zip(let.operands, _SIGNS[let.operation], strict=True):
            inner = self.nested.get(operand) if isinstance(operand, Variable) else None
            if inner and inner.operation in _SIGNS:
                yield from self.terms(inner, sign * own)
            else:
                yield sign * own, operand

    def order_sum(self, let: Let) -> None:
        """Compound terms go first, since one is spilled if it must wait for another."""
        terms = list(islice(self.terms(let, 1), _MOST_TERMS + 1))
        variable = [(sign, each) for sign, each in terms if isinstance(each, Variable)]
        if not variable or len(terms) > _MOST_TERMS:
            return
        constant = wrapped(sum(sign * each for sign, each in terms if isinstance(each, int)))
        compound = [term for term in variable if is_compound(term[1], self.nested)]
        simple = [term for term in variable if term not in compound]
        # Compound terms that are taken away are summed first: `a - sum` is as quick as `a + sum`.
        compound.sort(key=itemgetter(0))
        simple.sort(key=itemgetter(0), reverse=True)
        match compound:
            case [(-1, only)] if not constant and (opposite := self.opposite(only)):
                compound = [(1, opposite)]
        self.reshape(let, self.summed(compound + simple, constant))

    def opposite(self, value: Value) -> Variable | None:
        """Its negative, if that takes no more operations."""
        match self.shape(value):
            case "*", factor, int(size) if size != WORD_MIN:
                return self.added(("*", factor, -size))
        return None

    def summed(self, terms: Sequence[Term], constant: int) -> Shape:
        """Until a term is added, the total is that of what is taken away."""
        total: Any
        sign, total = terms[0]
        for own, term in terms[1:]:
            if own == sign:
                total = "+", total, term
            elif sign > 0:
                total = "-", total, term
            elif constant and not is_compound(term, self.nested):
                total = "+", ("-", constant, total), term
                sign, constant = 1, 0
            else:
                total = "-", term, total
                sign = 1
        if sign < 0:
            return ("-", constant, total) if constant else ("neg", total)
        return ("+", total, constant) if constant or len(terms) == 1 else total
