"""Reads the tick's block out of the running board's RAM, as a debugger would."""

from array import array

from bitwing.virtual.pico.chip import Pico
from bitwing_core.control import layout as at

_WORD_BYTES = 4
_SEARCH_EVERY_S = 0.05


class BoardBlock:
    """`at_start` is the block as it is before the first tick."""

    def __init__(self, pico: Pico, at_start: "array[int]") -> None:
        self._pico, self._at_start = pico, at_start
        self._searched_at_s = 0.0

    @property
    def is_ticking(self) -> bool:
        """Whether the flight loop has run since the last reset."""
        return bool(self._pico.snapshot)

    def latest(self) -> "array[int]":
        """As the last whole pass left it. It must be asked often, to find a loop that starts."""
        pico = self._pico
        if self.is_ticking:
            return array("i", pico.snapshot)
        if pico.now_s - self._searched_at_s >= _SEARCH_EVERY_S:
            self._searched_at_s = pico.now_s
            self._search(pico.ram())
        return self._at_start

    def _search(self, ram: bytes) -> None:
        """Other copies of the block have its constants too, but no time."""
        constants = self._at_start[at.CONSTANTS : at.STATE].tobytes()
        found = at.CONSTANTS * _WORD_BYTES - 1
        while (found := ram.find(constants, found + 1)) >= 0:
            start = found - at.CONSTANTS * _WORD_BYTES
            time = start + at.TIME * _WORD_BYTES
            if start % _WORD_BYTES == 0 and any(ram[time : time + _WORD_BYTES]):
                self._pico.watch(range(start, start + len(self._at_start) * _WORD_BYTES), time)
                return
