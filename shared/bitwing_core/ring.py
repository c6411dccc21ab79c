"""A ring of log pages, and the order in which they become a log.

A log is pages, with a copy of its heading before the first and before each that opens or closes
a flight.
"""

from typing import TYPE_CHECKING, Any

from bitwing_core.baked import new_block
from bitwing_core.control.recording import CLOSES, COUNT_BITS, EXTENT, FLAGS, OPENS

if TYPE_CHECKING:
    from array import array

TICK_MASK = (1 << 29) - 1


def page_bytes(page: "array[int]") -> int:
    """The length of the part of this page that has been filled."""
    return 4 * (page[EXTENT] >> COUNT_BITS)


def wants_heading(page: "array[int]") -> int:
    """Not zero if the page opens or closes a flight, and so follows a heading in a log."""
    return page[FLAGS] & (OPENS | CLOSES)


def needed_baud(page_words: int, least_ticks: int, period_us: int) -> int:
    """If every sensor changes in every tick. Ten bits a byte, and a fifth to spare for headings."""
    return 4 * page_words * 12 * (1_000_000 // period_us) // least_ticks


class Ring:
    """Pages are numbered from zero as they begin. It keeps the latest, and uses no heap.

    `code` is the tick's module, with its own `begin_page`, `checkpoint`, `record` and ARRAY_WORDS.
    """

    def __init__(self, code: Any, block: "array[int]", pages: int) -> None:
        self.block = block
        self._begin_page = code.begin_page
        self._checkpoint = code.checkpoint
        self._record = code.record
        self.pages = [new_block(code.ARRAY_WORDS) for _ in range(pages)]
        # Set now, since a new attribute would use the heap.
        self._current = self.pages[0]
        self.begun = 0
        self.ticks = 0
        self.recording = False

    def page(self, number: int) -> "array[int]":
        return self.pages[number % len(self.pages)]

    def oldest(self) -> int:
        return max(self.begun - len(self.pages), 0)

    def finished(self) -> int:
        """The pages numbered below this will not change."""
        return self.begun - self.recording

    def _begin(self, flags: int) -> None:
        self._current = self.page(self.begun)
        self._begin_page(self._current, self.ticks, flags)
        self._checkpoint(self.block, self._current)
        self.begun += 1

    def open(self) -> None:
        self.recording = True
        self._begin(OPENS)

    def add(self) -> int:
        """Call it after every tick, recording or not. It returns how many there have been."""
        self.ticks = ticks = (self.ticks + 1) & TICK_MASK
        if self.recording and self._record(self.block, self._current):
            self._begin(0)
        return ticks

    def close(self) -> None:
        self.recording = False
        self._begin(CLOSES)
