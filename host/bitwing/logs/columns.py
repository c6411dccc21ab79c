"""Each word of the block through many ticks, as an array of its own."""

from array import array
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from bitwing.compiler.lower import lower
from bitwing.compiler.program import Program
from bitwing.logs.engine import Trace, loop_of, words_in
from bitwing_core.fixed.words import Words, view

# So many words fill a line of the processor's cache.
_LINE_WORDS = 16
# A copy may run so far past the rows that have been filled.
SPARE_ROWS = _LINE_WORDS
# The words in which a copy is asked for. The place of each column follows them.
_FIRST_ROW, _LINES, _COLUMN_WORDS, _PLACES = range(4)


def _copy(rows: Words, columns: Words, work: Words, n: int, width: int) -> None:
    """Copies one line's worth of one column."""
    column = n // work[_LINES]
    row = work[_FIRST_ROW] + (n - column * work[_LINES]) * _LINE_WORDS
    source = view(rows, row * width + work[_PLACES + column])
    target = view(columns, column * work[_COLUMN_WORDS] + row)
    for each in range(_LINE_WORDS):
        target[each] = source[each * width]


@cache
def _copier(width: int) -> Program:
    return lower(_copy, width=width)


class ColumnCopier:
    """Gives the columns of a trace, which is filled a page at a time, over and over.

    Reading down a long trace is slow. So those columns that were asked for the last time are copied
    from each page as it is filled, while it is still in the processor's cache.
    """

    def __init__(self, rows: Trace) -> None:
        self._rows = rows
        self._asked: set[int] = set()
        self._columns: dict[int, NDArray[np.int32]] = {}
        self._work = array("i")
        self._copy: Callable[[int], int] | None = None

    def restart(self, is_long: bool) -> None:
        """The trace is to be filled anew. Only one that `is_long` is copied as that goes."""
        places = sorted(self._asked) if is_long else []
        self._asked.clear()
        columns = np.empty((len(places), len(self._rows)), np.int32)
        self._columns = dict(zip(places, columns, strict=True))
        self._work = array("i", [0, 0, len(self._rows), *places])
        self._copy = None
        if places:
            loop = loop_of(_copier(self._rows.shape[1]), long=True)
            self._copy = loop.on(words_in(self._rows), words_in(columns), self._work)

    def add(self, first_row: int, count: int) -> None:
        """These rows have been filled. The trace has SPARE_ROWS after them."""
        if self._copy:
            work = self._work
            work[_FIRST_ROW] = first_row
            work[_LINES] = lines = count // _LINE_WORDS + 1
            self._copy(lines * (len(work) - _PLACES))

    def column(self, count: int, place: int) -> NDArray[np.int32]:
        """The word at this place in the first so many rows. It may be kept."""
        self._asked.add(place)
        if place not in self._columns:
            self._columns[place] = self._rows[:count, place].copy()
        return self._columns[place][:count]
