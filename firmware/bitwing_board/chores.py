"""The flight loop's work that can wait: the log's stream, the reporters and the console."""

from typing import TYPE_CHECKING

import micropython

from bitwing_core.baked import new_block
from bitwing_core.control.layout import PERIOD

if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable

    from viper_types import ptr32

# The reports take turns, this far apart.
_REPORT_US = 10_000
_LEAST_REPORT_TICKS = 4
# A chore is put off for a few ticks if the pass has less than this to spare.
# With each tick that it waits it asks for less, so that it is seldom forced into a busy pass.
_ROOM_US = 500
_LESS_ROOM_US = 20
_MOST_TICKS_PUT_OFF = 6
# The places in `waits`.
_STREAM = 0
_REPORT = 1


@micropython.viper
def is_chore_due(waits: "ptr32") -> bool:
    """Counts one tick."""
    waits[_STREAM] -= 1
    waits[_REPORT] -= 1
    return waits[_STREAM] <= 0 or waits[_REPORT] <= 0  # type: ignore[no-any-return]


class Chores:
    """`stream` returns the ticks until it is next due. `waits` has the ticks that are left."""

    def __init__(self, block: "array[int]", stream: "Callable[[], int]") -> None:
        self.reports: list[Callable[[array[int]], None]] = []
        self.waits = new_block(2)
        self._block = block
        self._stream = stream
        self._report_ticks = max(_REPORT_US // block[PERIOD], _LEAST_REPORT_TICKS)
        self._turn = 0

    def do_one(self, spare_us: int) -> None:
        """The one that has waited longer."""
        waits = self.waits
        wait = waits[_STREAM] if waits[_STREAM] < waits[_REPORT] else waits[_REPORT]
        if spare_us < _ROOM_US + wait * _LESS_ROOM_US and wait > -_MOST_TICKS_PUT_OFF:
            return
        if wait < waits[_REPORT]:
            waits[_STREAM] = self._stream()
        else:
            waits[_REPORT] = self._report_ticks
            self._turn = (self._turn or len(self.reports)) - 1
            self.reports[self._turn](self._block)
