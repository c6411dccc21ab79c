"""Loads kernels in real numbers from text, and runs them in each of their forms."""

import math
import textwrap
from types import SimpleNamespace

from bitwing.compiler.own import load_kernels
from bitwing.compiler.plain import plain
from bitwing.compiler.real.floats import float_module
from bitwing.compiler.real.kernel import compile_kernel
from bitwing_core.fixed.formats import flattened, rebuilt
from bitwing_core.fixed.state import numbers_of, record_at

HEAD = """\
import math
from typing import Annotated, NamedTuple
from bitwing.kernels import *
Ten = Annotated[float, Real(-10, 10)]
"""


def written(folder, source, head=HEAD):
    path = folder / "law.py"
    path.write_text(head + textwrap.dedent(source))
    return path


def loaded(folder, source, head=HEAD):
    return load_kernels(written(folder, source, head))


def random_words(compiled, chooser):
    """A word for each input, whose value is within its declared range."""
    return [random_word(slot.format, chooser) for slot in compiled.inputs]


def random_word(format, chooser):
    anywhere = chooser.randint(*format.words)
    special = [*format.words, 0, anywhere >> chooser.randrange(30)]
    return within_range(format, chooser.choice([*special, *[anywhere] * 4]))


def within_range(format, word):
    """The word for an end of a range is the nearest, which may be just outside it."""
    low = math.ceil(math.ldexp(format.low, format.bits))
    return min(max(word, low), math.floor(math.ldexp(format.high, format.bits)))


class Forms:
    """One kernel. Each form gives its fields and results by name, after one call from `block`."""

    def __init__(self, kernel):
        self.compiled = compiled = compile_kernel(kernel)
        self.block = compiled.block[:]
        self.slots = compiled.state + compiled.results
        self._plain = plain(compiled.program)
        kept = [slot for slot in self.slots if slot.place]
        self._baseline = {"micropython": SimpleNamespace(native=lambda function: function)}
        exec(float_module(compiled.formulas, "baseline", compiled.block, kept), self._baseline)

    def values(self, words):
        return [slot.format.value(w) for slot, w in zip(self.compiled.inputs, words, strict=True)]

    def arguments(self, words):
        values = iter(self.values(words))
        shapes = self.compiled.signature.inputs
        return {name: rebuilt(shape, values) for name, shape in shapes.items()}

    def on_words(self, words):
        """Unlike the others, it moves `block` on."""
        returned = self._plain(self.block, *words)
        return {
            slot.name: slot.format.value(self.block[slot.place] if slot.place else returned)
            for slot in self.slots
        }

    def next_words(self, chooser):
        """Random inputs. It also puts the state where floats can start from the same values."""
        for slot in self.compiled.state:
            self.block[slot.place] = within_range(slot.format, self.block[slot.place])
        return random_words(self.compiled, chooser)

    def on_floats(self, words):
        signature, starts = self.compiled.signature, self.compiled.starts
        kinds = signature.states
        states = {name: record_at(kinds[name], self.block, starts[name]) for name in kinds}
        result = self.compiled.source(**states, **self.arguments(words))
        numbers = [each for state in states.values() for each in numbers_of(state)]
        numbers += flattened(signature.result, result) if signature.result else []
        return {slot.name: number for slot, number in zip(self.slots, numbers, strict=True)}

    def on_baseline(self, words):
        """The baseline checks no range, so that is done here."""
        state = self._baseline["STATE"]
        for slot in self.compiled.state:
            state[slot.place] = slot.format.value(self.block[slot.place])
        returned = self._baseline["baseline"](*self.values(words))
        return {
            slot.name: slot.format.held(state[slot.place] if slot.place else returned)
            for slot in self.slots
        }
