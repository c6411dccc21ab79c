"""Writes a log on the desktop."""

from typing import TYPE_CHECKING, BinaryIO

from bitwing.compiler.tick_module import tick_module
from bitwing.deploy.heading import described, packed
from bitwing.logs.engine import Trace
from bitwing_core.ring import Ring, page_bytes, wants_heading

if TYPE_CHECKING:
    from bitwing.vehicles.flyable import Aircraft


class LogWriter:
    """Records the block after each tick, as a board streaming to a UART would."""

    def __init__(self, file: BinaryIO, aircraft: "Aircraft") -> None:
        self._file = file
        self._heading = packed(described(aircraft))
        self._written = 0
        self._ring = Ring(tick_module(aircraft.tick), aircraft.new_block(), 2)
        self._ring.open()

    def add(self, blocks: Trace) -> None:
        """A row for each tick, from the first on."""
        for row in blocks:
            memoryview(self._ring.block)[:] = row.data
            self._ring.add()
            self._flush()

    def close(self) -> None:
        """Ends the flight, and writes its last pages. The file stays open."""
        self._ring.close()
        self._flush()

    def _flush(self) -> None:
        for number in range(self._written, self._ring.finished()):
            page = self._ring.page(number)
            if wants_heading(page):
                self._file.write(self._heading)
            self._file.write(bytes(page)[: page_bytes(page)])
        self._written = self._ring.finished()
