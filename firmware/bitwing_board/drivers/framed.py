"""A radio receiver whose frames have a checksum."""

from typing import TYPE_CHECKING, Any

from bitwing_board.drivers.receiver import Receiver
from bitwing_core.baked import new_block
from bitwing_core.devices.framing import (
    BUFFER_WORDS,
    CHUNK_BYTES,
    END,
    KEPT_BYTES,
    START,
    keep_tail,
)

if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable

_LEAST_FRAME_BYTES = 26


class FramedReceiver(Receiver):
    """`find_frames` is its kernel."""

    def __init__(
        self,
        uart: Any,
        channels: "tuple[int, ...]",
        words: int,
        find_frames: "Callable[..., object]",
    ) -> None:
        super().__init__(uart, channels, words)
        self._buffer = new_block(BUFFER_WORDS)
        self._find_frames = find_frames
        self._chunk = memoryview(self._buffer)[KEPT_BYTES // 4 :]
        self._own[START] = KEPT_BYTES
        self._waited = False
        self._search_chunk = self._search

    def read(self, block: "array[int]") -> None:
        """Sets CHANNELS, in the receiver's counts, from the newest frame that has come."""
        waiting = self._any()
        stale = self._is_stale(self._own, block, waiting)
        if 0 < waiting < _LEAST_FRAME_BYTES and not (stale or self._waited):
            # A frame that is still arriving is cheaper to read whole, in the next pass.
            self._waited = True
            return
        self._waited = False
        while waiting:
            # Only the newest chunk is searched. A UART waits if it is asked for more than it has.
            count = self._read_into(self._chunk, (waiting - 1) % CHUNK_BYTES + 1)
            if not count:
                return
            waiting -= count
            if not (waiting or stale):
                self._search_chunk(block, KEPT_BYTES + count)

    def _search(self, block: "array[int]", end: int) -> None:
        own = self._own
        own[END] = end
        self._find_frames(self._buffer, own, block)
        if own[START] == end:
            own[START] = KEPT_BYTES
        else:
            keep_tail(self._buffer, own)
