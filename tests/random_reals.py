"""Seeded random kernels in real numbers, each with a bound on its distance from floats.

The bound comes from the accuracy rule, and from nothing in the compiler. Each rounding may move a
store by its step. Besides, a word holds only so many bits of its range, and that `noise` is carried
through each operation by its steepest slope.
"""

import math
import random
from itertools import pairwise
from typing import NamedTuple

HEAD = "import math\nfrom typing import Annotated\nfrom bitwing.kernels import *\n"
# Parts of a value's range: what 32-bit words keep of a result, and what the helpers do.
WORD, HELPER = 2.0**-26, 2.0**-21
# The bounds to which `verify` holds the sine and the arctangent, the second in half turns.
SINE, ARCTANGENT = 2.0**-17, 2.0**-16 / math.pi
# An operation may round both of its operands, and its result.
ROUNDINGS = 3
AWKWARD = (0, 0.0, 1, -1, 1.0, 2, 0.5, -0.25, 0.1, 1 / 3, math.pi, 1 - 2**-30, 1e-9, 3e7, 1e12, -7)


class Term(NamedTuple):
    text: str
    low: float
    high: float
    noise: float = 0
    roundings: int = 0

    @property
    def size(self):
        return max(-self.low, self.high)

    @property
    def least(self):
        return max(self.low, -self.high, 0)


class Made(NamedTuple):
    """`terms` has what is stored in each field and result. A `rough` kernel may jump."""

    source: str
    terms: dict[str, Term]
    rough: bool

    def bound(self, name, step):
        return self.terms[name].noise + (self.terms[name].roundings + 1) * step


def made(text, ends, noise, *parts, kept=WORD):
    size = max(*map(abs, ends), *(each.size for each in parts if kept is None), 0)
    roundings = ROUNDINGS + sum(each.roundings for each in parts)
    noise = math.inf if math.isnan(noise) else noise
    return Term(text, min(ends), max(ends), noise + size * (kept or WORD), roundings)


def either(text, *parts):
    ends = [end for each in parts for end in (each.low, each.high)]
    return made(text, ends, max(each.noise for each in parts), *parts)


def plus(a, b):
    ends = a.low + b.low, a.high + b.high
    return made(f"({a.text} + {b.text})", ends, a.noise + b.noise, a, b, kept=None)


def minus(a, b):
    negative = b._replace(low=-b.high, high=-b.low)
    return plus(a, negative)._replace(text=f"({a.text} - {b.text})")


def times(a, b):
    ends = [x * y for x in (a.low, a.high) for y in (b.low, b.high)]
    noise = a.noise * b.size + b.noise * a.size + a.noise * b.noise
    return made(f"({a.text} * {b.text})", ends, noise, a, b)


def over(a, b):
    ends = [x / y for x in (a.low, a.high) for y in (b.low, b.high)]
    off = b.noise + b.size * WORD
    noise = (a.noise + a.size / b.least * off) / (b.least - off) if off < b.least else math.inf
    return made(f"({a.text} / {b.text})", ends, noise, a, b, kept=HELPER)


def extreme(pick, a, b):
    ends, text = (pick(a.low, b.low), pick(a.high, b.high)), f"{pick.__name__}({a.text}, {b.text})"
    return made(text, ends, max(a.noise, b.noise), a, b, kept=None)


def magnitude(a):
    return made(f"abs({a.text})", (a.least, a.size), a.noise, a)


def constant(value):
    return Term(f"({value!r})", value, value)


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.rough = self.random.random() < 0.35
        self.decades = self.random.choice([1, 2, 2, 4, 9])
        self.head, self.lines = [], []
        # Those that words hold exactly, so that a test of one goes the same way on floats.
        self.exact, self.ints, self.bools, self.vectors = [], [], [], []
        self.values = []
        self.stored = {}

    def scale(self):
        return float(f"{10 ** self.random.uniform(-self.decades, self.decades):.3g}")

    def declaration(self, around=None):
        size, pick = self.scale(), self.random.choice
        shapes = [(-1, 1), (-1, 1), (0, 1), (-1, 0), (0.01, 1), (-1, -0.3), (0.99, 1), (-0.01, 1)]
        low, high = around or (size * end for end in pick(shapes))
        step = (high - low) * pick([0.03, 1e-3, 1e-5, 1e-8])
        step = pick([None, max(step, max(-low, high) * 2**-28)])
        return f"Real({low!r}, {high!r}, step={step!r})", low, high

    def number(self):
        pick = self.random.choice
        return pick([pick(AWKWARD), self.scale(), -self.scale(), self.random.uniform(-2, 2)])

    def inside(self, term):
        ends = [term.low, term.high, 0]
        return self.random.choice([*ends, *[self.random.uniform(term.low, term.high)] * 6])

    def term(self, depth):
        if depth <= 0:
            if self.random.random() < 0.2:
                return constant(self.number())
            return self.random.choice(self.values)
        ways = [self.arithmetic] * 5 + [self.quotient, self.selection, self.selection, self.root]
        ways += [self.wave, self.angle, self.looked_up, self.of_vectors, self.conditional]
        term = self.random.choice(ways + [self.jump] * 3 * self.rough)(depth - 1)
        return term if term.size < 1e20 else self.term(0)

    def two(self, depth):
        return self.term(depth), self.term(self.random.randint(0, depth))

    def arithmetic(self, depth):
        a, b = self.two(depth)
        if self.random.random() < 0.1:
            return times(a, a)._replace(text=f"({a.text} ** 2)")
        return self.random.choice([plus, minus, times, times])(a, b)

    def divisor(self, b):
        if b.least <= b.size * 1e-4:
            floor = constant((b.size or 1) * self.random.choice([0.5, 1e-2, 1e-4]))
            b = self.random.choice([plus(magnitude(b), floor), extreme(max, b, floor)])
        return self.random.choice([b, Term(f"(-{b.text})", -b.high, -b.low, *b[3:])])

    def quotient(self, depth):
        a, b = self.two(depth)
        return over(a, self.divisor(b))

    def selection(self, depth):
        a, b = self.two(depth)
        low, high = sorted([self.inside(a), self.inside(a)])
        held = extreme(min, extreme(max, a, constant(low)), constant(high))
        held = held._replace(text=f"clamp({a.text}, {low!r}, {high!r})")
        return self.random.choice([held, magnitude(a), extreme(min, a, b), extreme(max, a, b)])

    def root(self, depth):
        a = self.term(depth)
        a = self.random.choice([magnitude(a), extreme(max, a, constant(0))])
        off = a.noise + a.size * WORD
        noise = min(math.sqrt(off), off / math.sqrt(a.low) if a.low > 0 else math.inf)
        return made(f"sqrt({a.text})", (a.low**0.5, a.high**0.5), noise, a, kept=HELPER)

    def wave(self, depth):
        a = self.term(depth)
        if a.size > 1e5:
            a = times(a, constant(100 / a.size))
        form = self.random.choice(["sin_cos({})[0]", "sin_cos({})[1]", "math.sin({})"])
        return made(form.format(a.text), (-1, 1), a.noise + a.size * WORD, a, kept=SINE)

    def angle(self, depth):
        y, x = self.two(depth)
        if not self.rough:
            x = plus(magnitude(x), constant(max(x.size, y.size, 1e-9) * 0.05))
        off = y.noise + x.noise + max(x.size, y.size) * WORD
        noise = 2 * off / (x.least - off) if off < x.least else math.inf
        return made(f"atan2({y.text}, {x.text})", (-math.pi, math.pi), noise, y, x, kept=ARCTANGENT)

    def looked_up(self, depth):
        a, count, height = self.term(depth), self.random.choice([2, 3, 5, 8, 33]), self.scale()
        width = (a.high - a.low) or 1.0
        if width < a.size * 1e-6:
            return a
        places = self.random.choice([range(count), sorted(self.random.sample(range(200), count))])
        xs = [a.low + width * (1.1 * n / places[-1] - 0.02) for n in places]
        ys = [height * self.random.uniform(-1, 1) for _ in xs]
        name = f"TABLE_{len(self.head)}"
        self.head.append(f"{name} = Table({xs}, {ys})")
        slope = 2 * height / min(b - a for a, b in pairwise(xs))
        noise = slope * (a.noise + ROUNDINGS * max(a.size, width) * WORD)
        term = made(f"lookup({name}, {a.text})", ys, noise, a, kept=HELPER)
        return term._replace(roundings=term.roundings + 5 * ROUNDINGS)

    def vector(self, depth):
        """Its text, and a term that bounds each component."""
        if self.vectors and self.random.random() < 0.6:
            return self.random.choice(self.vectors)
        parts = [self.term(depth) for _ in range(3)]
        return either(f"Vector({', '.join(each.text for each in parts)})", *parts)

    def of_vectors(self, depth):
        a, b = self.vector(depth - 1), self.vector(0)
        a = self.random.choice([a, plus(a, b), minus(a, b), times(a, self.term(0))])
        product = times(a, b)
        ends = a.least, a.size * math.sqrt(3)
        return self.random.choice(
            [
                plus(plus(product, product), product)._replace(text=f"dot({a.text}, {b.text})"),
                minus(product, product)._replace(text=f"cross({a.text}, {b.text}).y"),
                made(f"length({a.text})", ends, 2 * a.noise, a, a, a, kept=HELPER),
                either(f"max(each for each in {a.text})", a, a),
            ]
        )

    def test(self, depth=1):
        pick = self.random.choice
        a = self.arithmetic(0) if self.rough and self.random.random() < 0.5 else pick(self.exact)
        low, high = sorted([self.inside(a), self.inside(a)])
        order = pick(["<", "<=", ">", ">="])
        tests = [f"{a.text} {order} {low!r}", f"{low!r} < {a.text} <= {high!r}"]
        tests += [f"abs({a.text}) {order} {abs(high)!r}", f"{a.text} {pick(['==', '!='])} 0"]
        tests += [f"{a.text} {order} {self.term(0).text}", a.text] * self.rough
        tests += [each.text for each in self.bools]
        if depth and self.random.random() < 0.5:
            return pick(["({} and {})", "({} or {})", "(not ({}) or {})"]).format(
                self.test(depth - 1), self.test(depth - 1)
            )
        return pick(tests)

    def conditional(self, depth):
        a, b = self.two(depth)
        return either(f"({a.text} if {self.test()} else {b.text})", a, b)

    def jump(self, depth):
        a, b = self.two(depth)
        if a.size > 1e5:
            a = times(a, constant(1000 / a.size))
        whole = Term("", a.low - 1, a.high + 1)
        choices = [whole._replace(text=f"{name}({a.text})") for name in ("int", "round")]
        choices += [whole._replace(text=f"math.floor({a.text})"), Term(f"({self.test()})", -1, 1)]
        choices[-1] = Term(f"bool{choices[-1].text}", 0, 1)
        choices.append(a._replace(text=f"coarse({a.text}, {(a.size or 1) * 1e-3!r})"))
        b = self.divisor(b)
        if (ratio := over(a, b)).size < 1e5:
            choices.append(Term(f"({a.text} % {b.text})", -b.size, b.size))
            choices.append(Term(f"({a.text} // {b.text})", ratio.low - 1, ratio.high + 1))
        return self.random.choice(choices)

    def name(self, term, name=None):
        name = name or f"v{len(self.lines)}"
        self.lines.append(f"{name} = {term.text}")
        return term._replace(text=name)

    def branch(self):
        before, a, b = self.name(self.term(1)), self.term(2), self.term(1)
        self.lines += [f"if {self.test()}:", f"    {before.text} = {a.text}"]
        self.lines += [f"elif {self.test()}:", f"    {before.text} = {b.text}"]
        self.values.append(either(before.text, before, a, b))

    def loop(self):
        total, item = self.name(self.term(1)), self.name(self.term(1))
        count, name = self.random.choice([2, 3, 5, 20, 40]), total.text
        test = self.test(0) if self.rough else f"n >= {self.random.choice(self.exact).text}"
        test = self.random.choice([test, f"{name} > {self.inside(item)!r}"][: 1 + self.rough])
        self.lines += [f"for n in range({count}):", f"    if {test}:", "        break"]
        self.lines.append(f"    {name} = {name} * 0.75 + {item.text}")
        turns = [total]
        for _ in range(count):
            turns.append(plus(times(turns[-1], constant(0.75)), item))
        self.values.append(either(name, *turns)._replace(roundings=turns[-1].roundings + count))

    def parameter(self, n):
        kind, name = self.random.choice(["float"] * 5 + ["int", "bool", "Vector"]), f"p{n}"
        if n and kind == "bool":
            self.bools.append(Term(name, 0, 1))
            self.exact.append(self.bools[-1])
            return f"{name}: bool"
        if n and kind == "int":
            low, high = self.random.choice([(0, 7), (-100, 100), (1, 1000), (-9, -2)])
            self.exact.append(Term(name, low, high))
            return f"{name}: Annotated[int, Between({low}, {high})]"
        real, low, high = self.declaration()
        if kind == "Vector":
            self.vectors.append(Term(name, low, high))
            self.exact.append(Term(f"{name}.z", low, high))
            return f"{name}: Annotated[Vector, {real}]"
        self.exact.append(Term(name, low, high))
        return f"{name}: Annotated[float, {real}]"

    def kernel(self):
        pick = self.random.choice
        parameters = [self.parameter(n) for n in range(self.random.randint(1, 4))]
        fields, state = [], ["class Memory(State):"]
        for n in range(pick([0, 0, 1, 2])):
            real, low, high = self.declaration()
            state.append(f"    s{n}: Annotated[float, {real}] = {(low + high) / 2!r}")
            fields.append(self.name(Term(f"state.s{n}", low, high), f"s{n}"))
        if counts := self.rough and bool(fields):
            state.append("    count: Annotated[int, Between(0, 10)]")
        self.exact += fields
        self.values = list(self.exact)
        for _ in range(self.random.randint(0, 3)):
            pick(
                [self.branch, self.loop, *[lambda: self.values.append(self.name(self.term(2)))] * 3]
            )()
        for field in fields:
            push = self.term(2)
            gain = constant(field.size / (push.size or 1) * pick([1e-4, 0.1, 3]))
            stored = plus(times(field, constant(pick([1, 0.999, 0.5]))), times(push, gain))
            self.lines.append(f"state.{field.text} = {stored.text}")
            self.stored[field.text] = stored
        if counts:
            push, whole = self.term(1), pick(["round", "int", "math.floor", "math.ceil"])
            self.lines.append(f"state.count = {whole}(abs({push.text}) * {9.9 / (push.size or 1)})")
        results = [self.term(2) for _ in range(pick([1, 1, 2, 3]))]
        for early in results[1:]:
            self.lines += [f"if {self.test()}:", f"    return {early.text}"]
        self.lines.append(f"return {results[0].text}")
        whole = self.stored["returned"] = either("", *results)
        returns = "float"
        if whole.high - whole.low > whole.size * 1e-6 and self.random.random() < 0.7:
            share = pick([1, 1, 0.3])
            ends = whole.low, whole.low + (whole.high - whole.low) * share
            returns = f"Annotated[float, {self.declaration(ends)[0]}]"
        parameters = ["state: Memory"] * bool(fields) + parameters
        heading = ["@kernel", f"def law({', '.join(parameters)}) -> {returns}:"]
        body = [f"    {line}" for line in self.lines]
        lines = [HEAD, *self.head, *(state if fields else []), *heading, *body, ""]
        return Made("\n".join(lines), self.stored, self.rough)


def random_kernel(seed):
    return Writer(seed).kernel()
