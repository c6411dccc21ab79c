"""Recomputes one page of a log. Long logs go through Numba."""

from array import array
from typing import TYPE_CHECKING, Any

import numpy as np

from bitwing.compiler import bulk
from bitwing.compiler.checked import checked
from bitwing.compiler.source import Function, is_ours
from bitwing.logs.scanner import MAX_PAGE_WORDS
from bitwing_core.control import recording
from bitwing_core.control.layout import CONSTANTS, INPUTS, STATE_WORDS
from bitwing_core.control.recording import (
    CHECKSUM,
    COUNT,
    FLAGS,
    MAGIC_WORD,
    PAGE_TICKS,
    RECORD_WORDS,
    STATE,
)
from bitwing_core.fixed.words import STATUS, Words

if TYPE_CHECKING:
    # The flattened kernels, which `bulk_source` puts beside the loop.
    from bitwing_core.control.multirotor import quad_tick as tick
    from bitwing_core.control.recording import restore_inputs, sealed, state_check

# What `_page` can be asked to do.
CHECK, CARRY_ON, RESUME, DRIFT, READ = range(5)


def _page(job: int, block: Any, page: Any, words: int, trace: Any, tracing: bool) -> Any:
    """For CHECK, whether the checksum holds. Otherwise 256 times the mismatches, plus the first.

    CARRY_ON compares the state with the checkpoint, RESUME takes it, and DRIFT ignores it.
    """
    if job == CHECK:
        checksum = MAGIC_WORD
        for at in range(FLAGS, words):
            checksum = sealed(checksum, page[at])
        return int(checksum == page[CHECKSUM])
    outcome = 0
    if job in (CARRY_ON, RESUME):
        for at in range(STATE_WORDS):
            if job == CARRY_ON and block[STATUS + at] != page[STATE + at]:
                outcome = 256
            block[STATUS + at] = page[STATE + at]
    start = words - page[COUNT] * RECORD_WORDS
    for n in range(page[COUNT]):
        expected = restore_inputs(block, page, start + n * RECORD_WORDS)
        if job != READ:
            tick(block)
            if state_check(block) != expected and not (n == 0 and outcome):
                outcome += 256 if outcome else 256 + n
        if tracing:
            for at in range(CONSTANTS):
                trace[n * CONSTANTS + at] = block[at]
    return outcome


def _no_tick(block: Words) -> None:
    pass


class Engine:
    def __init__(self, tick: Function | None, long: bool) -> None:
        helpers = {
            name: getattr(recording, name) for name in ("restore_inputs", "state_check", "sealed")
        }
        functions = bulk.bulk_source(_page, {"tick": tick or _no_tick, **helpers})
        self._tick = tick
        self._functions = functions
        self._long, self._words = long, 0
        self._page, self._trace = (
            self.words(bytes(4 * MAX_PAGE_WORDS)),
            self.words(bytes(4 * PAGE_TICKS * CONSTANTS)),
        )
        self._page_bytes = memoryview(self._page).cast("B")
        if long:
            dispatcher = bulk.compiled(
                functions, (CHECK, self._page, self._page, 0, self._trace, False)
            )
            self._run = dispatcher.get_overload(dispatcher.signatures[0])
        else:
            self._run = bulk.interpreted(functions)._page

    def words(self, source: "bytes | array[int]") -> Any:
        """A copy, in the kind of array that this engine is quickest with."""
        return np.frombuffer(bytearray(source), np.int32) if self._long else array("i", source)

    def take(self, page: memoryview) -> bool:
        """Whether the page's checksum holds. `run` works on the page taken last."""
        self._page_bytes[: len(page)], self._words = page, len(page) // 4
        return bool(self._run(CHECK, self._page, self._page, self._words, self._trace, False))

    def run(self, job: int, block: Any, tracing: bool) -> tuple[int, int]:
        """The number of mismatches, and the place of the first in the page.

        Raises `KernelFault` where a user's tick does what a board would get wrong.
        """
        before = bytes(block) if self._tick and not is_ours(self._tick) else b""
        try:
            return divmod(
                int(self._run(job, block, self._page, self._words, self._trace, tracing)), 256
            )
        except (ArithmeticError, IndexError, ValueError):
            if self._tick and before:
                explained = bulk.interpreted(self._functions, tick=checked(self._tick))._page
                page = array("i", bytes(self._page))
                explained(job, array("i", before), page, self._words, None, False)
            # For our ticks, only constants that no baking gave can do this.
            return max(int(self._page[COUNT]), 1), 0

    def checkpoint(self) -> "np.ndarray[Any, np.dtype[np.int32]]":
        """The recorded state before the page's first tick, each word at its place in a block."""
        return np.frombuffer(self._page, np.int32, INPUTS, 4 * (STATE - STATUS))

    def trace(self, count: int) -> "np.ndarray[Any, np.dtype[np.int32]]":
        """The state and inputs after each tick of the page that ran last."""
        return (
            np.frombuffer(self._trace, np.int32, count * CONSTANTS).reshape(count, CONSTANTS).copy()
        )
