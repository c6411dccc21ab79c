"""Writes random kernels, to hold the compiler's back ends against CPython."""

import random
from functools import partial

STATE_WORDS = 40
WORD = "Annotated[int, Between(-(2**31), 2**31 - 1)]"
HEAD = """\
from typing import Annotated, NamedTuple
from bitwing.kernels import *
class Pair(NamedTuple):
 x: int
 y: int
 @property
 def same(self): return self.x & 1 == self.y & 1
 def swapped(self): return Pair(y=self.x, x=self.y)
def bump(w):
 w[11] = (w[11] & 7) + 1
 return w[11] + 1
def mix(u, v, n):
 old = u[n]
 v[2] = old >> 1
 return old ^ u[n]
"""


class RandomKernels:
    """With `state`, they write anywhere in the block, through views that alias and computed indices.

    Without it, they set every result word before reading any, as vector lanes need.
    Only those that are `risky` can overflow.
    """

    def __init__(self, seed, state=True, risky=False):
        self.chooser, self.state, self.risky = random.Random(seed), state, risky

    def leaf(self):
        pick, number = self.chooser.choice, self.chooser.randrange
        constant = pick([0, 1, -1, 2, 255, 256, -(2**30), 2**30, 2**31 - 1, number(-9999, 9999)])
        looked_up = f"w[(b & 7) + {2 if self.state else 12}]"
        return pick([*"abcabc", f"({constant})", f"w[{number(2, STATE_WORDS)}]", looked_up, "p.x"])

    def expression(self, depth, helpers):
        if depth == 0:
            return self.leaf()
        pick, number = self.chooser.choice, self.chooser.randrange
        sign = partial(pick, "+-")
        x, y, z = (self.expression(pick([depth - 1, depth - 1, 0]), helpers) for _ in range(3))
        forms = [
            f"({x} {pick('&|^')} {y})",
            f"(({x} >> 1) {pick('+-')} ({y} >> 2))",
            f"(({x} >> 17) * ({y} & 65535))",
            f"(({x} >> 9) * {pick([3, 4, -8])} >> {number(4)} >> 2)",
            f"(({x} >> 8) << ({y} & 7))",
            f"({pick('-~')}({x} >> 1))",
            f"(({x} >> 2) {pick(['//', '%'])} {pick(['8', '-7', f'({y} >> 20 | 1)'])})",
            f"({x} {pick(['<', '<=', '>', '>=', '==', '!='])} {pick([y, '0'])})",
            f"({x} if {pick(['', 'not '])}{y} < {z} else {y})",
            f"({x} < {y} <= {z})",
            f"({pick(['', '-'])}({x} >> 3) {sign()} (({y} >> 12) * 5 {sign()} 77) {sign()} ({z} >> 3))",
            f"({x} >> 5 {pick('&|^')} {y} >> 5)",
            f"(a if {pick(['', 'not '])}({x} < 0 {pick(['and', 'or', '|'])} {y} != {z}) else b)",
            f"({x} {pick(['and', 'or'])} {y})",
            f"{pick(['min', 'max', 'mul_high'])}({x}, {y})",
            f"{pick(['min', 'max'])}({x}, {y}, {z})",
            f"abs({x} >> 1)",
            f"limit(w, {x}, -5000, {y} & 65535, 4)",
            f"outside({x}, -2000000000, 2000000000)",
            f"Pair({x}, {y}).{pick(['same', 'swapped().x', 'y'])}",
            f"view(w, ({x} & 7) + 12)[{y} & 15]",
        ]
        if self.state:
            forms += [f"mix(view(w, {number(3)}), view(w, {x} & 3), ({y} & 1) + 2)", "bump(w)"]
        if self.risky:
            # Constants that overflow are refused before any run, so this reads the block.
            operand = f"(c ^ {x} ^ w[12] & 1)"
            forms += [f"(a {pick(['+', '-', '*', '//'])} {operand})", "(b << (a & 63))"] * 2
        return pick(forms + [f"{name}(w, {x}, {y}, {z})" for name in helpers] * 2)

    def simple(self, helpers, leave):
        pick = self.chooser.choice
        value, name = self.expression(2, helpers), pick("abc")
        place = self.chooser.randrange(2, STATE_WORDS if self.state else 10)
        forms = [
            f"{name} {pick(['=', '^='])} {value}",
            f"a, b = b, {value}",
            f"p = Pair({name}, {value}) if c & 1 else p.swapped()",
            f"w[{place}] {pick(['=', '^='])} {value}",
            f"if {value} & 4: {leave}",
        ]
        if self.state:
            forms += [f"view(w, (a & 3) + 2)[1] = {value}", f"w[bump(w)] ^= {value}"]
            forms += [f"w[(c & 31) + 3], w[{place}] = w[{place}], {value}"]
        return pick(forms)

    def long_loop(self):
        """Its breaks are rare, so that it gets far. `n` stays a constant, and indexes a tuple."""
        pick = self.chooser.choice
        rare = f"(a ^ i) & {pick([31, 63])} == 0"
        exits = pick([[f" if {rare}: break"], [" if b & 2:", "  c ^= i", f"  if {rare}: break"]])
        store = [f" w[{pick([5, 6, '(a & 3) + 4'] if self.state else [5])}] ^= a"] * pick([0, 1])
        steps = [" a = (a >> 1) + (3, 5, 7)[n % 3] ^ b >> 1", *store, " n += 1"]
        return [
            "n = 0",
            f"for i in range({pick([17, 33, 40])}):",
            *pick([exits, []]),
            *steps,
            "c ^= i",
        ]

    def block(self, depth, helpers, leave):
        lines = []
        for _ in range(self.chooser.randrange(1, 4)):
            name, kind = self.chooser.choice("abc"), self.chooser.randrange(9) if depth else 8
            if kind < 2:
                then, otherwise = (self.block(depth - 1, helpers, leave) for _ in range(2))
                lines += [f"if {self.expression(2, helpers)} > {name}:", *then, "else:", *otherwise]
            elif kind < 4:
                lines += ["for i in range(3):", *self.block(0, helpers, "break"), f" {name} ^= i"]
            elif kind == 4 and depth == 2:
                lines += self.long_loop()
            else:
                lines.append(self.simple(helpers, leave))
        return [f" {line}" for line in lines]

    def source(self, count):
        lines = [HEAD]
        results = [] if self.state else [f" w[{n}] = a ^ {n}" for n in range(2, 10)]
        for n in range(count):
            lines += [f"def helper_{n}(w, a, b, c):", " p = Pair(b, c)"]
            lines += [*self.block(1, [], "return c"), " return a ^ p.y", "@kernel"]
            block = f"Annotated[Words, Size({STATE_WORDS})]"
            lines += [f"def law_{n}(w: {block}, a: {WORD}, b: {WORD}, c: {WORD}) -> int:"]
            lines += [" p = Pair(a, b)", *results, *self.block(2, [f"helper_{n}"], "return b >> 2")]
            lines += [" return (a ^ b ^ c ^ p.y) >> 2"]
        return "\n".join(lines)
