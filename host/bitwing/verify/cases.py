"""Inputs for an operation: its edges, and seeded random ones."""

import itertools
import random
from collections.abc import Iterable, Iterator

from bitwing.verify.operation import Case, Operation, Quantity

EDGE_TICKS = 360


def _limits(quantity: Quantity, operation: Operation) -> tuple[int, int]:
    half = 1 << (operation.word_bits - 1)
    return (-half, half - 1) if operation.total else (quantity.low, quantity.high)


def _edges(quantity: Quantity, operation: Operation) -> list[int]:
    """Zero, the envelope's ends and the special points, with neighbours, and the word's ends."""
    least, most = _limits(quantity, operation)
    points = (0, quantity.low, quantity.high, *quantity.edges)
    near = {point + step for point in points for step in (-1, 0, 1)}
    return sorted(word for word in near | {least, most} if least <= word <= most)


def _held(words: Iterable[int], limits: list[tuple[int, int]]) -> Case:
    return tuple(min(max(word, low), high) for word, (low, high) in zip(words, limits, strict=True))


def edge_cases(operation: Operation) -> list[Case]:
    """Its inputs at their extremes or, if it has state, the start of a fixed sequence."""
    sequence = operation.sequence(EDGE_TICKS, random.Random(0))
    return list(sequence) if sequence else separate_edges(operation)


def separate_edges(operation: Operation) -> list[Case]:
    """The edges as cases that do not depend on each other."""
    edges = [_edges(quantity, operation) for quantity in operation.inputs]
    if len(edges) <= 2:
        return list(itertools.product(*edges))
    # Every combination would be too many: take each edge once, and the envelope's corners.
    chooser = random.Random(0)
    ends = [(quantity.low, quantity.high) for quantity in operation.inputs]
    cases = [(0,) * len(edges), *itertools.islice(itertools.product(*ends), 64)]
    for varied, own in enumerate(edges):
        for edge in own:
            others = [chooser.choice((*pair, 0)) for pair in ends]
            cases.append((*others[:varied], edge, *others[varied + 1 :]))
    limits = [_limits(quantity, operation) for quantity in operation.inputs]
    return [_held(case, limits) for case in cases]


def random_cases(operation: Operation, count: int, chooser: random.Random) -> Iterator[Case]:
    """So many seeded cases, which form one sequence if it has state."""
    return operation.sequence(count, chooser) or separate_cases(operation, count, chooser)


def separate_cases(operation: Operation, count: int, chooser: random.Random) -> Iterator[Case]:
    """Mostly even over the envelope; some small, some near an edge, and some any word at all."""
    bits = operation.word_bits
    least = -1 << (bits - 1)
    inputs = [(quantity, _edges(quantity, operation)) for quantity in operation.inputs]
    stray = 0.1 / max(len(inputs), 1)

    def draw(quantity: Quantity, edges: list[int], shrink: int) -> int:
        kind = chooser.random()
        if kind < stray:
            return chooser.getrandbits(bits) + least
        if kind < 2 * stray:
            offset = (chooser.getrandbits(bits) + least) >> chooser.randrange(8, bits)
            return chooser.choice(edges) + offset
        word = chooser.randint(quantity.low, quantity.high)
        if quantity.low > 0:
            return word
        return word >> (chooser.randrange(bits) if kind < 0.3 else shrink)

    limits = [_limits(quantity, operation) for quantity in operation.inputs]
    for _ in range(count):
        shrink = chooser.randrange(bits) if chooser.random() < (0.2 if bits == 32 else 0.6) else 0
        yield _held([draw(quantity, edges, shrink) for quantity, edges in inputs], limits)
