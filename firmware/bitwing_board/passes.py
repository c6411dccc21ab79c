"""How long the passes of the flight loop take."""

from typing import TYPE_CHECKING

import micropython

from bitwing_core.baked import new_block

if TYPE_CHECKING:
    from viper_types import ptr32

_BINS = 250


@micropython.viper
def _clear(counts: "ptr32") -> None:
    for n in range(_BINS):
        counts[n] = 0


class Passes:
    """It counts only between `start` and `stop`, and uses no heap until `summary`."""

    def __init__(self, period_us: int) -> None:
        self._bin_us = -(-period_us // _BINS)
        self._counts = new_block(_BINS)
        self._is_counting = False
        self._overruns = self._worst_us = 0

    def start(self) -> None:
        _clear(self._counts)
        self._overruns = self._worst_us = 0
        self._is_counting = True

    def stop(self) -> None:
        self._is_counting = False

    def add(self, spent_us: int, is_late: bool) -> None:
        if self._is_counting:
            self._counts[min(max(spent_us, 0) // self._bin_us, _BINS - 1)] += 1
            if spent_us > self._worst_us:
                self._worst_us = spent_us
            if is_late:
                self._overruns += 1

    def summary(self) -> tuple[int, int, int, int]:
        """The passes, the overruns, and the median (rounded up) and the worst in us."""
        passes = sum(self._counts)
        below = bins = 0
        while 2 * below < passes:
            below += self._counts[bins]
            bins += 1
        return passes, self._overruns, min(bins * self._bin_us, self._worst_us), self._worst_us
