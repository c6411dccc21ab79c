"""Two ways to show that a helper's stated ranges hold for every input that it takes.

Both work from the helper's program, and share nothing with the prover.
"""

import math
import operator
from array import array
from functools import cache
from typing import NamedTuple

import z3

from bitwing.compiler.expand import expanded
from bitwing.compiler.lower import lower
from bitwing.compiler.native import NativeLoop
from bitwing.compiler.program import Call, If, Let, Return
from bitwing_core.fixed.words import ANY_WORD, Between, Words

LEAST, MOST = ANY_WORD
PIECE = 1 << 24
MOST_REFINEMENTS = 200
# It is the quicker on these problems.
_OLDER_SIMPLEX = 2
POWERS = [1 << bits for bits in range(32)]


class NotEstablished(Exception):
    pass


class Piece(NamedTuple):
    """For an argument within `takes`, the least and greatest of each result."""

    takes: Between
    gives: list[Between]


def _try(ends: Words, first: Words, n: int, helper, count):
    results = helper(first[0] + n)
    for at in range(count):
        result = results if count == 1 else results[at]
        if result < ends[2 * at]:
            ends[2 * at] = result
        if result > ends[2 * at + 1]:
            ends[2 * at + 1] = result


@cache
def exhausted(helper):
    """Runs a helper of one argument on all that it takes. Returns what it gave, piece by piece."""
    (takes,), gives = helper.stated
    loop = NativeLoop(lower(_try, helper=expanded(helper), count=helper.result_count), guarded=True)
    pieces = []
    for first in range(takes.low, takes.high + 1, PIECE):
        count = min(PIECE, takes.high + 1 - first)
        ends = array("i", [MOST, LEAST] * helper.result_count)
        done = loop.on(ends, array("i", [first]))(count)
        if done < count:
            raise NotEstablished(f"{helper.name}({first + done}) is at fault")
        found = list(map(Between, ends[::2], ends[1::2]))
        for seen, stated in zip(found, gives, strict=True):
            if seen.low < stated.low or seen.high > stated.high:
                raise NotEstablished(f"{helper.name} gives {seen}, and states {stated}")
        pieces.append(Piece(Between(first, first + count - 1), found))
    return pieces


# Each of these is true of integers, and linear, so the solver can treat the words as real numbers.
# What no real numbers can do, no words can. test_stated.py has the solver prove every one.


def inside(value, low, high):
    return z3.And(low <= value, value <= high)


def size(value):
    return z3.If(value < 0, -value, value)


def of_right_shift(value, bits, result):
    unit = 1 << bits
    return z3.And(
        inside(value - result * unit, 0, unit - 1),
        *(z3.If(value >= n * unit, result >= n, result <= n - 1) for n in (-1, 0, 1)),
    )


def of_or(a, b, result):
    return z3.If(
        z3.And(a >= 0, b >= 0),
        z3.And(
            result >= a,
            result >= b,
            *(z3.Implies(z3.And(a < power, b < power), result <= power - 1) for power in POWERS),
        ),
        result <= -1,
    )


def of_exclusive_or(a, b, result):
    return z3.And(z3.Implies(b == 0, result == a), z3.Implies(b == -1, result == -a - 1))


def of_product(a, b, result, mark):
    """`mark` is not negative."""
    return z3.And(
        z3.If((a < 0) == (b < 0), result >= 0, result <= 0),
        z3.If(size(b) <= mark, size(result) <= mark * size(a), size(b) >= mark + 1),
        z3.Implies(size(b) >= mark, size(result) >= mark * size(a)),
    )


def of_quotient(numerator, divisor, result, mark):
    reached = z3.If(numerator >= mark * divisor, result >= mark, result <= mark - 1)
    return z3.Implies(divisor > 0, reached)


def of_comparison(a, b):
    return z3.Or(a <= b - 1, a == b, a >= b + 1)


_LINEAR = {"+": operator.add, "-": operator.sub, "neg": operator.neg, "copy": lambda value: value}


class Relaxed:
    """Linear facts that hold of any call of a helper up to its first fault, and what it must meet.

    Making one proves the stated ranges, or raises `NotEstablished`.
    A helper that it calls is written out, unless it is among `by_exhaustion`.
    """

    def __init__(self, helper, by_exhaustion=()):
        self.name = helper.name
        self.by_exhaustion = by_exhaustion
        self.solver = z3.SimpleSolver()
        self.solver.set("arith.solver", _OLDER_SIMPLEX)
        self.quotients = []
        self.shifted = {}
        self.arguments = [z3.FreshReal() for _ in helper.parameters]
        takes, gives = helper.stated
        for argument, ends in zip(self.arguments, takes, strict=True):
            self.solver.add(inside(argument, *ends))
        self.results = self.call(helper, self.arguments, True)
        for result, ends in zip(self.results, gives, strict=True):
            self.require(True, inside(result, *ends), f"give a result outside {ends}")

    def admits(self, arguments, results):
        """Whether the facts allow this call. Facts that allowed none would prove anything."""
        pairs = zip([*self.arguments, *self.results], [*arguments, *results], strict=True)
        return self.solver.check([term == word for term, word in pairs]) == z3.sat

    def require(self, reached, condition, fault):
        """Proves the condition wherever it is reached. Later proofs may then lean on it."""
        claim = z3.Implies(reached, condition)
        for _ in range(MOST_REFINEMENTS):
            answer = self.solver.check(z3.Not(claim))
            if answer == z3.unsat:
                self.solver.add(claim)
                return
            if answer != z3.sat or not self.refine(self.solver.model()):
                break
        raise NotEstablished(f"{self.name} may {fault}")

    def refine(self, model):
        """Rules out the model, if it has a quotient wrong."""
        facts = []
        for terms in self.quotients:
            numerator, divisor, claimed = (model.eval(each, True).as_fraction() for each in terms)
            if divisor > 0 and not -1 < claimed - numerator // divisor < 1:
                ends = math.floor(claimed), numerator // divisor
                marks = {mark + step for mark in (*ends, sum(ends) // 2) for step in (0, 1)}
                facts += [of_quotient(*terms, mark) for mark in marks]
        self.solver.add(facts)
        return bool(facts)

    def call(self, helper, arguments, reached):
        if helper in self.by_exhaustion:
            return self.looked_up(helper, *arguments, reached)
        values = dict(zip(helper.parameters, arguments, strict=True))
        *body, last = helper.body
        assert isinstance(last, Return)
        self.follow(body, values, reached)
        return [values.get(each, each) for each in last.operands]

    def looked_up(self, helper, argument, reached):
        self.require(reached, inside(argument, *helper.stated.takes[0]), f"misuse {helper.name}")
        results = [z3.FreshReal() for _ in range(helper.result_count)]
        cases = [
            z3.And(
                inside(argument, piece.takes.low, piece.takes.high + 1),
                *(inside(each, *ends) for each, ends in zip(results, piece.gives, strict=True)),
            )
            for piece in exhausted(helper)
        ]
        self.solver.add(z3.Implies(reached, z3.Or(cases)))
        return results

    def follow(self, body, values, reached):
        for statement in body:
            operands = [each if type(each) is int else values[each] for each in statement.operands]
            match statement:
                case If(_, then, otherwise):
                    self.branch(operands[0] != 0, then, otherwise, values, reached)
                case Call(targets, helper):
                    values.update(zip(targets, self.call(helper, operands, reached), strict=True))
                case Let(target, operation):
                    fault = f"be at fault in `{operation}` ({', '.join(map(str, statement.lines))})"
                    values[target] = self.computed(operation, operands, reached, fault)
                case _:
                    raise NotEstablished(f"there is no rule for a {type(statement).__name__}")

    def branch(self, test, then, otherwise, values, reached):
        test = z3.simplify(z3.And(test))
        first, second = dict(values), dict(values)
        self.follow(then, first, z3.And(reached, test))
        self.follow(otherwise, second, z3.And(reached, z3.Not(test)))
        for variable in (each for each in first if each in second):
            if first[variable] is not second[variable]:
                values[variable] = z3.FreshReal()
                sides = values[variable] == first[variable], values[variable] == second[variable]
                self.solver.add(z3.If(test, *sides))

    def computed(self, operation, operands, reached, fault):
        result = z3.FreshReal()
        match operation, *operands:
            case _ if operation in _LINEAR:
                result = _LINEAR[operation](*operands)
            case ("*", a, int(b)) | ("*", int(b), a):
                result = a * b
            case "*", a, b:
                self.solver.add([of_product(a, b, result, mark) for mark in POWERS])
            case "<<", a, int(bits) if 0 <= bits < 32:
                result = a * (1 << bits)
            case ">>", a, int(bits) if 0 <= bits < 32:
                return self.right_shift(a, bits)
            case (("<<" | ">>"), a, count):
                self.require(reached, z3.Or([count == bits for bits in range(32)]), fault)
                for bits in range(32):
                    left = result == a * (1 << bits)
                    fact = left if operation == "<<" else of_right_shift(a, bits, result)
                    self.solver.add(z3.Implies(count == bits, fact))
            case "&", a, int(mask) if mask + 1 in POWERS:
                return a - self.right_shift(a, mask.bit_length()) * (mask + 1)
            case "|", a, b:
                self.solver.add(of_or(a, b, result))
                return result
            case "^", a, b:
                self.solver.add(of_exclusive_or(a, b, result))
                return result
            case "//", a, b:
                # MicroPython first moves a negative numerator away from zero.
                self.require(reached, z3.And(b >= 1, a - b + 1 >= -MOST), fault)
                marks = [0, *POWERS, *(-power for power in POWERS)]
                self.solver.add([of_quotient(a, b, result, mark) for mark in marks])
                self.quotients.append([z3.RealVal(0) + each for each in (a, b, result)])
                return result
            case (("<" | "<=" | ">" | ">=" | "==" | "!="), a, b):
                return z3.If(self.compared(operation, a, b), z3.RealVal(1), z3.RealVal(0))
            case _:
                raise NotEstablished(f"there is no rule for `{operation}`")
        if operation != "copy":
            self.require(reached, inside(result, LEAST, MOST), fault)
        return result

    def right_shift(self, value, bits):
        key = z3.RealVal(0) + value, bits
        if key not in self.shifted:
            self.shifted[key] = z3.FreshReal()
            self.solver.add(of_right_shift(value, bits, self.shifted[key]))
        return self.shifted[key]

    def compared(self, operation, a, b):
        self.solver.add(of_comparison(a, b))
        comparisons = {"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b, "==": a == b}
        return comparisons.get(operation, a != b)
