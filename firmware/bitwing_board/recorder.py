"""Keeps a flight in RAM, streams it to a UART, and saves it to flash once the aircraft is down."""

import os
from gc import collect, mem_free  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

from bitwing_board import HEADING_FILE, installed
from bitwing_core.control.layout import PERIOD, RING_KIB
from bitwing_core.ring import Ring, needed_baud, page_bytes, wants_heading

if TYPE_CHECKING:
    from array import array

    from bitwing_board.protocols import LogPort

FOLDER = "logs"
# Left free for saving, for the REPL and for your own code.
SPARE_RAM_BYTES = 24 * 1024
LEAST_PAGES = 3
# For the buffers of a file that is being written.
_FILE_BYTES = 4096
_CHUNK_BYTES = 512
# With nothing to stream, it looks again after so many ticks.
_IDLE_TICKS = 24
# Reading more of a file than this would make a pass long.
_HEADING_BURST_BYTES = 180
# A page's array object, its place in the list, and the rounding of its words to whole blocks.
_PAGE_OVERHEAD = 40

current: "Recorder | None" = None


def unsaved() -> bool:
    """Whether the ring holds a flight that is not yet in flash."""
    return current is not None and current.first_unsaved < current.ring.begun


class Recorder:
    """`code` is the tick's module.

    `uart` needs a transmit buffer. It is given no more than `baud` can carry, so it never waits.
    """

    def __init__(
        self, code: Any, block: "array[int]", uart: "LogPort | None" = None, baud: int = 0
    ) -> None:
        global current
        least_baud = needed_baud(code.PAGE_WORDS, code.LEAST_TICKS, block[PERIOD])
        if uart and baud < least_baud:
            raise ValueError(f"the log needs at least {least_baud} baud, not {baud}")
        self._write = uart.write if uart else None
        # The heading stays in flash, where reading does not stall the processor as writing does.
        self._heading = open(installed(HEADING_FILE), "rb")  # noqa: SIM115
        self._heading_bytes = self._heading.seek(0, 2)
        self._least_ticks: int = code.LEAST_TICKS
        self._bytes_a_tick = max(baud // 10 * block[PERIOD] // 1_000_000, 1)
        # Twice what a tick adds, so that the stream catches up and a tick is never long.
        burst = getattr(uart, "burst_bytes", 8 * code.PAGE_WORDS // code.LEAST_TICKS)
        self._burst = burst - burst % self._bytes_a_tick or burst
        self._buffer = bytearray(min(self._burst, _HEADING_BURST_BYTES))
        # What is being streamed: a page, or in `_buffer` a part of the heading before it.
        self._piece: array[int] | bytearray = self._buffer
        self._page = self._offset = self._end = self._heading_sent = self.first_unsaved = 0
        collect()
        self.ring = Ring(code, block, LEAST_PAGES)
        self._grow(code.ARRAY_WORDS, block[RING_KIB] * 256 // code.ARRAY_WORDS)
        collect()
        current = self

    def _grow(self, page_words: int, most_pages: int) -> None:
        """Free RAM may be all in scraps, so the one piece that saving needs is held meanwhile."""
        pages = self.ring.pages
        try:
            held = bytearray(_FILE_BYTES)
            room = (mem_free() + len(held) - SPARE_RAM_BYTES) // (4 * page_words + _PAGE_OVERHEAD)
            for _ in range(min(most_pages - len(pages), room)):
                pages.append(pages[0][:])
        except MemoryError:
            pass

    def seconds(self) -> float:
        """Of flight that the ring is sure to hold."""
        return (len(self.ring.pages) - 2) * self._least_ticks * self.ring.block[PERIOD] / 1e6

    def stream(self) -> int:
        """Hands the UART a little of what is finished, and returns the ticks that this will take.

        It uses no heap.
        """
        if not self._write or (self._offset == self._end and not self._next_piece()):
            return _IDLE_TICKS
        count = self._end - self._offset
        sent = self._write(self._piece, self._offset, count if count < self._burst else self._burst)
        self._offset += sent or 0
        return -(-(sent or 1) // self._bytes_a_tick)

    def _next_piece(self) -> bool:
        ring = self.ring
        if self._page >= ring.finished():
            return False
        if self._page < ring.oldest() and not self._heading_sent:
            self._page = ring.finished() - 1
        page = ring.page(self._page)
        self._offset = 0
        if self._heading_sent < self._heading_bytes and (self._heading_sent or wants_heading(page)):
            self._heading.seek(self._heading_sent)
            self._piece = self._buffer
            self._end = self._heading.readinto(self._buffer)
            self._heading_sent += self._end
        else:
            self._piece = page
            self._end = page_bytes(page)
            self._heading_sent = 0
            self._page += 1
        return True

    def pieces(self) -> "list[tuple[array[int] | None, int]]":
        """The unsaved pages as a log, each with its length in bytes. None is the heading."""
        ring = self.ring
        pieces: list[tuple[array[int] | None, int]] = []
        for number in range(max(self.first_unsaved, ring.oldest()), ring.begun):
            page = ring.page(number)
            if wants_heading(page) or not pieces:
                pieces.append((None, self._heading_bytes))
            pieces.append((page, page_bytes(page)))
        return pieces

    def chunk(self, page: "array[int] | None", size: int, start: int) -> bytes:
        """Of a piece, from this byte on. A small heap has no room for a whole piece."""
        length = min(size - start, _CHUNK_BYTES)
        if page is None:
            self._heading.seek(start)
            return self._heading.read(length)
        return bytes(memoryview(page)[start // 4 : (start + length) // 4])

    def mark_saved(self) -> None:
        """Lets the ring's pages be lost, since the flash or the desktop has them."""
        self.first_unsaved = self.ring.begun

    def save(self) -> "str | None":
        """Writes a new file and returns its path. If it does not fit, the flight stays in RAM."""
        path = None
        try:
            if FOLDER not in os.listdir():
                os.mkdir(FOLDER)
            digits = ["".join(c for c in name if c.isdigit()) for name in os.listdir(FOLDER)]
            name = (
                f"{FOLDER}/flight-{max([0] + [int(text) for text in digits if text]) + 1:04d}.bwlog"
            )
            with open(name, "wb") as file:
                path = name
                for page, size in self.pieces():
                    for start in range(0, size, _CHUNK_BYTES):
                        chunk = self.chunk(page, size, start)
                        # A full FAT filesystem takes less than it is given, and raises nothing.
                        if file.write(chunk) != len(chunk):
                            raise OSError(28)
            if hasattr(os, "sync"):
                os.sync()
        except (OSError, MemoryError):
            if path:
                try:  # noqa: SIM105 (MicroPython has no contextlib)
                    os.remove(path)
                except OSError:
                    pass
            return None
        self.mark_saved()
        return path
