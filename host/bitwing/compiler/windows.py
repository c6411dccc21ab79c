"""Moves a long block's pointer along, so that the words in use are those that it reaches cheaply.

A Cortex-M0+ reaches a pointer's first 32 words in one instruction, and later ones in three or four.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from bitwing.compiler.program import If, Let, Program, Statement, Store, Variable
from bitwing.compiler.schedule import Nested
from bitwing_core.fixed.words import STATUS

REACH = 32
# In instructions: to move the pointer, to reach too far, and to go by the block's start instead.
_MOVE, _FAR, _BY_START = 5, 2.5, 1
# Below this gain, it is not worth what it costs the other processors.
_LEAST_GAIN = 30
_STRIDE = 2


def bases(program: Program, nested: Nested) -> list[int] | None:
    """The word to point at for each outermost statement, or None to leave the pointer alone."""
    if not program.parameters:
        return None
    block = program.parameters[0]
    uses = [_weights(statement, block, nested) for statement in program.body]
    choices = range(0, max((max(each, default=0) for each in uses), default=0) + 1, _STRIDE)
    # For each base: the least cost that ends there, and the bases on the way, last first.
    best: dict[int, tuple[float, Any]] = {0: (0, ())}
    for weights in uses:
        cheapest, way = min(best.values(), key=lambda each: each[0])
        near = {
            base
            for place in weights
            for base in choices[max(place - REACH, 0) // _STRIDE :][:REACH]
        }
        following = {}
        for base in sorted(near | best.keys()):
            stay = best.get(base, (cheapest + _MOVE, way))
            cost, before = stay if stay[0] <= cheapest + _MOVE else (cheapest + _MOVE, way)
            following[base] = cost + _cost(weights, base), (base, before)
        least = min(cost for cost, _ in following.values())
        best = {base: each for base, each in following.items() if each[0] <= least + _MOVE}
    cost, way = min(best.values(), key=lambda each: each[0])
    if sum(_cost(weights, 0) for weights in uses) - cost < _LEAST_GAIN:
        return None
    found = []
    while way:
        base, way = way
        found.append(base)
    return found[::-1]


def _cost(weights: dict[int, float], base: int) -> float:
    def one(place: int) -> float:
        if base <= place < base + REACH:
            return 0
        return _FAR if place > base else _BY_START + (_FAR if place >= REACH else 0)

    return sum(weight * one(place) for place, weight in weights.items())


def _weights(statement: Statement, block: Variable, nested: Nested) -> dict[int, float]:
    """How often it uses each fixed place, if each branch is taken half the time."""
    weights: defaultdict[int, float] = defaultdict(float)
    for place, weight in _accesses(statement, block, nested, 1):
        weights[place] += weight
    return weights


def _accesses(
    statement: Statement, block: Variable, nested: Nested, weight: float
) -> Iterator[tuple[int, float]]:
    match statement:
        case Store((words, int(place), _)) | Let(_, "load", (words, int(place))) if words is block:
            # A flag is seldom set.
            yield place, 0 if place == STATUS and weight < 1 else weight
        case If(_, then, otherwise):
            for each in then + otherwise:
                yield from _accesses(each, block, nested, weight / 2)
    for operand in statement.operands:
        if isinstance(operand, Variable) and operand in nested:
            yield from _accesses(nested[operand], block, nested, weight)
