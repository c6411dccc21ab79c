"""Builds random programs in the form of a tick, with the tables that source cannot express."""

import random
from array import array

from bitwing.compiler.frame import helper_program
from bitwing.compiler.lower import lower
from bitwing.compiler.native import NativeLoop
from bitwing.compiler.paths import Path
from bitwing.compiler.program import Program, Variable
from bitwing_core.fixed.roots import norm, normalise, root
from bitwing_core.fixed.trigonometry import angle_and_length, sine_cosine
from bitwing_core.fixed.words import ANY_WORD, Words

INPUTS = [(-9, 9), (0, 7), (-30_000, 30_000), ANY_WORD]
OUTPUTS = range(len(INPUTS), len(INPUTS) + 4)
RANGES = [*INPUTS, *[ANY_WORD] * len(OUTPUTS)]


def _call(block: Words, n: int, tick):
    tick(block)


def native(tick, guarded=True):
    return NativeLoop(lower(_call, tick=tick), guarded)


def blocks(chooser, count):
    """Most of their words are at an end of their ranges."""
    for _ in range(count):
        yield array("i", [chooser.choice([*ends, chooser.randint(*ends)]) for ends in RANGES])


class RandomTicks:
    """A tick is safe on words within RANGES, unless one of its margins has been cut by one."""

    def __init__(self, seed, risk=0.0):
        self.chooser = random.Random(seed)
        self.pick = self.chooser.choice
        self.risk = risk
        self.block = Variable(pointer=True)

    def cut(self):
        return int(self.chooser.random() < self.risk)

    def held(self, path, value, low, high):
        beyond, inside = path.fork(path.let("outside", value, low, high))
        return Path.merged([(beyond, beyond.let("nearer", value, low, high)), (inside, value)])

    def value(self, path, known):
        x, y = self.pick(known), self.pick(known)
        let, cut = path.let, self.cut()
        match self.chooser.randrange(10):
            case 0:
                halves = let(">>", x, 1), let(">>", y, 1 - cut)
                return let(self.pick("+-"), *halves)
            case 1:
                return let("*", let(">>", x, 16), let("&", y, 0xFFFF << cut))
            case 2:
                operation = self.pick(["&", "|", "^", "wrap", "<", "<=", ">", ">=", "==", "!="])
                return let(operation, x, self.pick([y, -7]))
            case 3:
                divisor = let(self.pick("+-"), let("&", y, 7), 8)
                return let(self.pick(["//", "%"]), let(">>", x, 1 - cut), divisor)
            case 4:
                return let(self.pick(["<<", ">>"]), let(">>", x, 7 - cut), let("&", y, 7))
            case 5:
                return let("neg", self.held(path, x, ANY_WORD.low + 1 - cut, 5))
            case 6 | 7:
                words = [self.chooser.randint(*self.pick(INPUTS)) for _ in range(self.pick([2, 8]))]
                early, late = self.pick([(cut, 0), (0, cut)])
                index = self.held(path, x, -early, len(words) - 1 + late)
                return let("load", path.table(tuple(words)), index)
            case 8:
                helper = self.pick([root, normalise, norm, sine_cosine, angle_and_length])
                words = [self.held(path, self.pick(known), *ends) for ends in helper.stated.takes]
                return self.pick(path.call(helper_program(helper), *words))
        return let("load", self.block, self.chooser.randrange(len(RANGES)) + cut)

    def statements(self, path, known, depth):
        """Returns the last value made."""
        known = list(known)
        for _ in range(self.chooser.randint(1, 4)):
            if depth and self.chooser.random() < 0.3:
                sides = path.fork(path.let(self.pick("<>"), self.pick(known), self.pick(known)))
                ends = [(side, self.statements(side, known, depth - 1)) for side in sides]
                known.append(Path.merged(ends))
            else:
                known.append(self.value(path, known))
            if self.chooser.random() < 0.6:
                path.store(self.block, self.pick(OUTPUTS), known[-1])
        return known[-1]

    def tick(self):
        path = Path([])
        known = [path.let("load", self.block, at) for at in range(len(INPUTS))]
        for at in OUTPUTS[:2]:
            known.append(self.statements(path, known, 2))
            path.store(self.block, at, known[-1])
        return Program("tick", "a random tick", [self.block], path.body)
