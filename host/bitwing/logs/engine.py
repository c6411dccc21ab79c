"""Recomputes one page of a log: on CPython if the log is short, and else as machine code."""

from array import array
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitwing.compiler.lower import lower, lowered
from bitwing.compiler.plain import PlainLoop, WrappingLoop
from bitwing.compiler.program import Program
from bitwing.logs.flown import Flown
from bitwing.logs.scanner import MAX_PAGE_WORDS, Page
from bitwing_core.baked import new_block
from bitwing_core.control.recording import CHECKPOINT, COUNT_MASK, FLAGS, sealed, state_check
from bitwing_core.fixed.words import Words, outside, view

if TYPE_CHECKING:
    from bitwing.compiler.native import NativeLoop

Trace = NDArray[np.int32]
# The words in which a page's work is asked for and answered. CURSOR is first, for `restore`.
_CURSOR, _CHECKSUM, _DIFFERS, _TRACING, _UNPROVED, _MISMATCHES, _FIRST, _WORK_WORDS = range(8)


@lru_cache(maxsize=16)
def loop_of(program: Program, long: bool, proved: bool = True) -> "PlainLoop | NativeLoop":
    """Of a program that takes arrays, and then the number of the call."""
    if not long:
        return PlainLoop(program) if proved else WrappingLoop(program)
    from bitwing.compiler.native import NativeLoop  # LLVM is slow to load.

    return NativeLoop(program)


def _seal(page: Words, work: Words, n: int) -> None:
    work[_CHECKSUM] = sealed(work[_CHECKSUM], page[FLAGS + n])


def _resume(block: Words, page: Words, work: Words, kept: Words, n: int) -> None:
    """Takes one word of the checkpoint. `kept` has each one's place and range."""
    place, word = kept[3 * n], page[CHECKPOINT + n]
    work[_DIFFERS] |= word ^ block[place]
    work[_UNPROVED] |= outside(word, kept[3 * n + 1], kept[3 * n + 2])
    block[place] = word


def _step(block: Words, page: Words, work: Words, trace: Words, n: int, form: Any) -> None:
    """Runs one record. A page's first is written as if every input had been zero."""
    if n == 0:
        for place in form.inputs:
            block[place] = 0
    expected = form.restore(block, page, work)
    if form.has_tick:
        form.tick(block)
        if state_check(block, form.kept) != expected:
            if not work[_MISMATCHES]:
                work[_FIRST] = n
            # A checkpoint that differs has been counted as the first tick.
            work[_MISMATCHES] = 1 if n == 0 else work[_MISMATCHES] + 1
    if work[_TRACING]:
        row = view(trace, n * form.width)
        for place in range(form.width):
            row[place] = block[place]


class _Form(NamedTuple):
    kept: tuple[int, ...]
    inputs: tuple[int, ...]
    width: int
    restore: Program
    has_tick: bool
    tick: Program | None


@lru_cache(maxsize=16)
def _stepper(form: _Form) -> Program:
    return lower(_step, form=form)


class Engine:
    """For the pages that follow one heading."""

    def __init__(self, flown: Flown, long: bool) -> None:
        self.flown, self._long = flown, long
        self._page = array("i", bytes(4 * MAX_PAGE_WORDS))
        self._page_bytes = memoryview(self._page).cast("B")
        self._trace = array("i", bytes(4 * COUNT_MASK * flown.width))
        self._work = new_block(_WORK_WORDS)
        self._block = flown.block[:]
        self._places = np.array([each.place for each in flown.kept])
        kept = array("i", chain.from_iterable(flown.kept))
        self._resume = loop_of(lowered(_resume), long).on(self._block, self._page, self._work, kept)
        self._seal = loop_of(lowered(_seal), long).on(self._page, self._work)
        # How many rows of the trace the last page filled, or None if it could not be run.
        self._rows: int | None = None

    @cached_property
    def _step(self) -> Callable[[int], int]:
        """Compiled for the first whole page, so a heading with none costs little."""
        flown = self.flown
        inputs = tuple(each.place for each in flown.inputs)
        has_tick = flown.program is not None
        kept = tuple(each.place for each in flown.kept)
        form = _Form(kept, inputs, flown.width, flown.restore, has_tick, flown.program)
        loop = loop_of(_stepper(form), self._long, flown.is_proved)
        return loop.on(self._block, self._page, self._work, self._trace)

    def take(self, page: Page, content: memoryview) -> bool:
        """Whether it is a whole page of this tick. `run` works on the page taken last."""
        if page.version != self.flown.version or page.words < CHECKPOINT + len(self.flown.kept):
            return False
        self._page_bytes[: len(content)] = content
        self._work[_CHECKSUM] = self.flown.seal
        self._seal(page.words - FLAGS)
        return self._work[_CHECKSUM] == page.checksum

    def run(self, page: Page, follows: bool, tracing: bool) -> tuple[int, int]:
        """The number of mismatches, and the place of the first in the page.

        If it `follows` the page before, its checkpoint must be the state that that left.
        """
        work, count = self._work, len(self.flown.kept)
        follows = follows and self.flown.program is not None and self._rows is not None
        work[_DIFFERS] = work[_UNPROVED] = work[_FIRST] = 0
        self._resume(count)
        work[_CURSOR], work[_TRACING] = CHECKPOINT + count, tracing
        work[_MISMATCHES] = follows and work[_DIFFERS] != 0
        if work[_UNPROVED] or self._step(page.ticks) < page.ticks or work[_CURSOR] != page.words:
            # Only a page or constants that no board wrote can do this.
            self._rows = None
            return max(page.ticks, 1), 0
        self._rows = page.ticks
        return work[_MISMATCHES], work[_FIRST]

    def checkpoint(self) -> Trace:
        """The recorded state before the page's first tick, each word at its place in a block."""
        row = np.zeros(self.flown.width, np.int32)
        row[self._places] = np.frombuffer(self._page, np.int32, len(self._places), 4 * CHECKPOINT)
        return row

    def trace(self) -> Trace | None:
        """The block's first words after each tick of the last page. None if it could not be run."""
        if self._rows is None:
            return None
        width = self.flown.width
        return np.frombuffer(self._trace, np.int32, self._rows * width).reshape(-1, width).copy()
