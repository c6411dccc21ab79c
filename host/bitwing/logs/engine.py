"""Recomputes a log's pages: on CPython if the log is short, and else as machine code."""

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
_CURSOR, _CHECKSUM, _DIFFERS, _UNPROVED, _ROW, _WORK_WORDS = range(6)
# Each step of a check waits for the last, so machine code works on several rows side by side.
_CHECKED_TOGETHER = 3
# The checksum stays in a register for so many words.
_SEALED_TOGETHER = 8


@lru_cache(maxsize=16)
def loop_of(program: Program, long: bool, proved: bool = True) -> "PlainLoop | NativeLoop":
    """Of a program that takes arrays, and then the number of the call."""
    if not long:
        return PlainLoop(program) if proved else WrappingLoop(program)
    from bitwing.compiler.native import NativeLoop  # LLVM is slow to load.

    return NativeLoop(program)


def words_in(rows: Trace) -> Any:
    """Contiguous rows as one array for a loop, without a copy."""
    return rows.reshape(-1).data


def _seal(page: Words, work: Words, n: int) -> None:
    """Adds the nth few words to the checksum, up to the cursor."""
    checksum = work[_CHECKSUM]
    first = FLAGS + n * _SEALED_TOGETHER
    for word in range(_SEALED_TOGETHER):
        if first + word < work[_CURSOR]:
            checksum = sealed(checksum, page[first + word])
    work[_CHECKSUM] = checksum


def _resume(block: Words, page: Words, work: Words, kept: Words, n: int) -> None:
    """Takes one word of the checkpoint. `kept` has each one's place and range."""
    place = kept[3 * n]
    word = page[CHECKPOINT + n]
    work[_DIFFERS] |= word ^ block[place]
    work[_UNPROVED] |= outside(word, kept[3 * n + 1], kept[3 * n + 2])
    block[place] = word


def _step(
    block: Words, page: Words, work: Words, trace: Words, checks: Words, n: int, form: Any
) -> None:
    """Runs one record. A page's first is written as if every input had been zero."""
    if n == 0:
        for place in form.inputs:
            block[place] = 0
    checks[n] = form.restore(block, page, work)
    if form.has_tick:
        form.tick(block)
    row = view(trace, (work[_ROW] + n) * form.width)
    for place in range(form.width):
        row[place] = block[place]


def _check(
    work: Words, trace: Words, checks: Words, n: int, width: int, kept: tuple[tuple[int, ...], ...]
) -> None:
    """Works out the checks of the nth few rows. `kept` has the places in each of those."""
    rows = view(trace, (work[_ROW] + n * len(kept)) * width)
    found: tuple[int, ...] = ()
    for places in kept:
        found = (*found, state_check(rows, places))
    theirs = view(checks, n * len(kept))
    for row in range(len(kept)):
        theirs[row] = found[row]


class _Form(NamedTuple):
    inputs: tuple[int, ...]
    width: int
    restore: Program
    has_tick: bool
    tick: Program | None


@lru_cache(maxsize=16)
def _stepper(form: _Form) -> Program:
    return lower(_step, form=form)


@lru_cache(maxsize=16)
def _checker(kept: tuple[int, ...], width: int, rows: int) -> Program:
    places = tuple(tuple(row * width + place for place in kept) for row in range(rows))
    return lower(_check, width=width, kept=places)


class Engine:
    """For the pages that follow one heading. It keeps the block after each tick, as a row.

    A page may begin at any of the first so many `rows` of its `trace`.
    """

    def __init__(self, flown: Flown, long: bool, rows: int) -> None:
        self.flown = flown
        self._long = long
        self._page = array("i", bytes(4 * MAX_PAGE_WORDS))
        self._page_bytes = memoryview(self._page).cast("B")
        self._work = new_block(_WORK_WORDS)
        self._block = flown.block[:]
        self._places = tuple(each.place for each in flown.kept)
        kept = array("i", chain.from_iterable(flown.kept))
        self._resume = loop_of(lowered(_resume), long).on(self._block, self._page, self._work, kept)
        self._seal = loop_of(lowered(_seal), long).on(self._page, self._work)
        self._together = _CHECKED_TOGETHER if long else 1
        most_ticks = COUNT_MASK + self._together
        self._logged_checks = new_block(most_ticks)
        self._checks = new_block(most_ticks)
        self.trace: Trace = np.empty((rows + most_ticks, flown.width), np.int32)
        # Whether the last page could be run, and so left a state to go on from.
        self.has_run = False

    @cached_property
    def _step(self) -> Callable[[int], int]:
        """Compiled for the first whole page, so a heading with none costs little."""
        flown = self.flown
        inputs = tuple(each.place for each in flown.inputs)
        form = _Form(inputs, flown.width, flown.restore, flown.program is not None, flown.program)
        loop = loop_of(_stepper(form), self._long, flown.is_proved)
        trace = words_in(self.trace)
        return loop.on(self._block, self._page, self._work, trace, self._logged_checks)

    @cached_property
    def _check(self) -> Callable[[int], int]:
        loop = loop_of(_checker(self._places, self.flown.width, self._together), self._long)
        return loop.on(self._work, words_in(self.trace), self._checks)

    def take(self, page: Page, content: memoryview) -> bool:
        """Whether it is a whole page of this tick. `run` works on the page taken last."""
        flown = self.flown
        work = self._work
        if page.version != flown.version or page.words < CHECKPOINT + len(self._places):
            return False
        self._page_bytes[: len(content)] = content
        work[_CHECKSUM] = flown.seal
        work[_CURSOR] = page.words
        self._seal(page.words // _SEALED_TOGETHER + 1)
        return work[_CHECKSUM] == page.checksum

    def run(self, page: Page, follows: bool, row: int) -> tuple[int, int]:
        """Fills the rows from `row` on. Returns how many ticks mismatch, and the first's place.

        If it `follows` a page that was run, its checkpoint must be the state that that left.
        """
        work = self._work
        count = len(self._places)
        ticks = page.ticks
        work[_DIFFERS] = work[_UNPROVED] = 0
        self._resume(count)
        work[_CURSOR] = CHECKPOINT + count
        work[_ROW] = row
        self.has_run = (
            not work[_UNPROVED] and self._step(ticks) == ticks and work[_CURSOR] == page.words
        )
        if not self.has_run:
            # Only a page or constants that no board wrote can do this.
            return max(ticks, 1), 0
        if self.flown.program is None:
            return 0, 0
        self._check(-(-ticks // self._together))
        # A checkpoint that differs counts as the first tick.
        wrong = {0} if follows and work[_DIFFERS] else set()
        if self._checks[:ticks] != self._logged_checks[:ticks]:
            wrong.update(n for n in range(ticks) if self._checks[n] != self._logged_checks[n])
        return (len(wrong), min(wrong)) if wrong else (0, 0)

    def checkpoint(self) -> Trace:
        """The recorded state before the page's first tick, each word at its place in a block."""
        row = np.zeros(self.flown.width, np.int32)
        row[list(self._places)] = self._page[CHECKPOINT : CHECKPOINT + len(self._places)]
        return row
