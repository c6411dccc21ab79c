"""Writes random kernels with a trap in them, which can be set to just hold or just fail.

A trap does something to `value + offset` that is safe only within some range. A first run, with the
trap not `armed`, finds how far the value goes. The offset then puts that at the range's end.
"""

import random
from itertools import product
from typing import NamedTuple

from bitwing_core.fixed.words import ANY_WORD, SMALL_MAX

LEAST, MOST = ANY_WORD
# The block's words, after its kind and its status.
STATE = range(2, 6)
SETTING = 6
TRAPPED = 7
PROBES = range(7, 12)
SPARE = range(12, 44)
WORDS = SPARE.stop
HEAD = "from bitwing.kernels import *\n"
_COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]


class Trap(NamedTuple):
    statement: str
    low: int
    high: int


TRAPS = [
    Trap("t = {}", LEAST, MOST),
    Trap("t = -({})", LEAST + 1, MOST),
    Trap("t = ({}) * 3", -(MOST // 3), MOST // 3),
    Trap("t = ({}) << 5", LEAST >> 5, MOST >> 5),
    Trap("t = ({0}) * ({0})", -46340, 46340),
    Trap("t = a >> ({})", 0, 31),
    Trap("t = -1 << ({})", 0, 31),
    Trap("t = 1000 // ({})", 1, MOST),
    Trap("t = 1000 % ({})", LEAST + 2000, -1),
    Trap("t = ({}) // 7", 6 - MOST, MOST),
    Trap("t = ({}) // -7", LEAST + 1, MOST - 6),
    Trap("t = outside(a, {}, 50)", LEAST, 50),
    Trap("t = w[{}]", 0, WORDS - 1),
    Trap(f"view(w, {SPARE.start})[{{}}] = a", 0, len(SPARE) - 1),
    Trap("t = view(view(w, 3), {})[2]", 0, WORDS - 6),
]
RETURN_TRAP = Trap("return {}", -SMALL_MAX - 1, SMALL_MAX)


class Kernel(NamedTuple):
    """It takes the block, `a`, `b`, `offset` and `armed`."""

    name: str
    source: str
    trap: Trap
    ranges: list[tuple[int, int]]


def samples(low, high):
    """All of a short range. Of a long one, its ends and its middle, zero, and their neighbours."""
    if high - low < 14:
        return list(range(low, high + 1))
    near = (mark + step for mark in (low, high, 0, (low + high) // 2) for step in (-1, 0, 1))
    return sorted({each for each in near if low <= each <= high})


def cases(ranges):
    return list(product(*(samples(*each) for each in ranges)))


class EdgeKernels:
    def __init__(self, seed):
        self.chooser = random.Random(seed)
        self.pick = self.chooser.choice
        self.number = self.chooser.randint
        self.marks = [0]

    def range(self):
        power = self.pick([1, -1]) << self.number(3, 31)
        centre = self.pick([0, 0, 0, self.number(-20, 20), self.number(-20, 20), power])
        reach = self.pick([6, 6, 6, 6, 1 << self.number(4, 31)])
        ends = centre - self.number(0, reach), centre + self.number(0, reach)
        return tuple(min(max(end, LEAST), MOST) for end in ends)

    def constant(self):
        """Near the inputs, so that a test of it can go either way."""
        return min(max(self.pick(self.marks) + self.number(-3, 3), LEAST), MOST)

    def leaf(self):
        return self.pick([*"aabbc", f"w[{self.pick(STATE)}]"])

    def limits(self):
        low, high = sorted([self.constant(), self.constant()])
        return self.pick([f"{low}, {high}"] * 3 + ["-3 - (b & 3), 2 + (a & 1)"])

    def expression(self, depth):
        if depth == 0:
            return self.leaf()
        pick, number = self.pick, self.number
        x, y = self.expression(depth - 1), self.expression(number(0, depth - 1))
        other = pick([y, y, f"({self.constant()})"])
        # A power of two would become a shift, which is safe even where `checked` finds a fault.
        divisor = pick(["3", "-3", "5", f"(({y} & 3) + 1)", f"(({y} & 3) - 5)", y])
        forms = [
            f"({x} {pick('+-')} {other})",
            f"({other} - {x})",
            f"({x} * {pick([x, y, '3', '-5'])})",
            f"({x} {pick('&|^')} {other})",
            f"({x} {pick('&|^')} {other})",
            f"({x} {pick(['//', '%'])} {divisor})",
            f"({x} {pick(['<<', '>>'])} {pick([number(1, 3), f'({y} & 3)'])})",
            f"({pick('-~')}{x})",
            f"({x} if {self.test(0)} else {other})",
            f"({self.test(depth - 1)})",
            f"{pick(['min', 'max'])}({x}, {other})",
            f"abs({x})",
            f"limit(w, {x}, {self.limits()}, 4)",
            f"w[({x} & {pick([1, 3])}) + {STATE.start}]",
            f"view(w, ({x} & 1) + {STATE.start})[{pick(['0', '2', f'{y} & 1'])}]",
        ]
        helpers = [
            f"(root({x} & {SMALL_MAX}) >> 27)",
            f"normalise({x})[1]",
            f"(sine_cosine({x})[{number(0, 1)}] >> 26)",
            f"(norm({x}, {y}, 3) >> 1)",
            f"(angle_and_length({x}, {y})[0] >> 25)",
            f"mul_high({x}, {y})",
        ]
        return pick([*forms, pick(helpers)])

    def test(self, depth):
        pick = self.pick
        x, y = self.expression(depth), self.leaf()
        step = self.number(1, 5)
        derived = pick([f"{x} >> {step % 3 + 1}", f"{x} + {step}", f"{x} - {y}", f"{x} + {y}"])
        forms = [
            f"{x} {pick(_COMPARISONS)} {self.constant()}",
            f"{x} {pick(_COMPARISONS)} {self.constant()}",
            f"{x} {pick(_COMPARISONS)} {y}",
            f"{derived} {pick(_COMPARISONS)} {self.number(-2, 2)}",
            f"({x} | {y}) {pick(_COMPARISONS)} {self.number(-1, 6)}",
            f"outside({x}, {self.limits()})",
            f"{self.constant()} < {x} <= {y}",
            pick([x, derived]),
        ]
        return pick(["{}", "{}", "not ({})"]).format(pick(forms))

    def probe(self):
        return f"w[{self.pick(PROBES[1:])}] = {self.expression(self.pick([0, 0, 1]))}"

    def statement(self, depth):
        pick = self.pick
        value = self.expression(pick([1, 1, 2]))
        simple = [
            [f"{pick('abcc')} = {value}"],
            [f"w[{pick(STATE)}] = {value}"],
            [f"w[({self.leaf()} & {pick([1, 3])}) + {STATE.start}] = {value}"],
            [self.probe()],
            [f"if {self.test(0)}:", f" {self.probe()}", " return 0"],
            [f"v = view(w, {STATE.start} + 2) if {self.test(0)} else view(w, {STATE.start})"],
            [f"c = v[{self.number(0, 1)}]"],
            [f"v[{self.number(0, 1)}] = {value}"],
        ]
        if depth == 0 or self.number(0, 1):
            return pick(simple)
        if self.number(0, 7) == 0:
            step = pick(["c += 1", "c -= i & 1", "c = (c >> 1) + i", f"w[{pick(STATE)}] += 1"])
            leave = pick([f"c {pick('<>')} {self.constant()}", "a + 9 == i", self.test(0)])
            return [f"for i in range({pick([3, 20, 36])}):", f" if {leave}: break", f" {step}"]
        then, otherwise = self.block(depth - 1), self.block(depth - 1)
        return [f"if {self.test(pick([0, 0, 1]))}:", *then, "else:", *otherwise]

    def block(self, depth):
        lines = [line for _ in range(self.number(0, 2)) for line in self.statement(depth)]
        return [f" {line}" for line in [self.probe(), *lines]]

    def trapped(self, trap, value):
        springing = trap.statement.format(f"w[{TRAPPED}] + offset")
        lines = [f"w[{TRAPPED}] = {value}", "if armed:", f" {springing}"]
        if self.number(0, 1):
            return [f" if {self.test(0)}:", *(f"  {line}" for line in lines)]
        return [f" {line}" for line in lines]

    def kernel(self, name, lines, trap, ranges):
        heading = f"def {name}(w: Words, a: int, b: int, offset: int, armed: int) -> int:"
        return Kernel(name, "\n".join([heading, *lines, " return 0\n"]), trap, ranges)

    def of_one_call(self, name):
        """It sets each word before reading it."""
        ranges = [self.range(), self.range()]
        self.marks = [0, *ranges[0], *ranges[1]]
        trap = self.pick([*TRAPS, RETURN_TRAP])
        firsts = ["a", "b", self.constant(), self.constant()]
        self.chooser.shuffle(firsts)
        lines = [f" w[{at}] = {value}" for at, value in zip(STATE, firsts, strict=True)]
        lines += [" c = a", f" v = view(w, {STATE.start} + 1)", *self.block(2)]
        lines += [*self.trapped(trap, self.expression(self.number(0, 2))), f" {self.probe()}"]
        return self.kernel(name, lines, trap, ranges)

    def update(self, word, other):
        pick, top = self.pick, self.number(2, 9)
        change = pick(["a", "1", "-1", other, f"w[{SETTING}]"])
        forms = [
            f"{word} = limit(w, {word} + {change}, {-self.number(0, 9)}, {top}, 4)",
            f"{word} = {pick(['min', 'max'])}({word} + {change}, {top})",
            f"{word} = ({word} + {change}) {pick('%&')} {top}",
            f"{word} = ({word} >> 1) + {change}",
            f"{word} = {word} + 1 if {word} {pick(['<', '<=', '!='])} {top} else {change}",
            f"if {word} > {-top}: {word} -= 1",
            f"if w[{SETTING}] > 1: {word} = {change}",
            f"w[(a & 1) + {STATE.start}] = {change}",
            f"{word} = {pick([change, f'{word} * 2 + 1'])}",
        ]
        return pick(forms)

    def of_many_calls(self, name):
        """It carries two words from call to call, and reads a setting that it never writes."""
        ranges = [(-self.number(0, 1), self.number(0, 1)), (0, 0)]
        self.marks = [0, 4]
        trap = self.pick(TRAPS)
        first, second = (f"w[{at}]" for at in STATE[:2])
        value = self.pick([first, second, f"{first} - {second}", f"{second} + w[{SETTING}]"])
        steps = [
            [f" {self.update(first, second)}"],
            [f" {self.update(second, first)}"],
            self.trapped(trap, value),
        ]
        self.chooser.shuffle(steps)
        return self.kernel(
            name, [" c = a", *(line for step in steps for line in step)], trap, ranges
        )

    def offsets(self, trap, values):
        """One that takes these values to an end of the trap's range, and one that is a step too far."""
        pairs = [
            (trap.high - max(values), trap.high - max(values) + 1),
            (trap.low - min(values), trap.low - min(values) - 1),
        ]
        fitting = [pair for pair in pairs if min(pair) >= LEAST and max(pair) <= MOST]
        return self.pick(fitting) if fitting else ()
