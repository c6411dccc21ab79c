"""What the radio receivers share."""

from typing import TYPE_CHECKING, Any

from bitwing_core.baked import new_block
from bitwing_core.control.layout import CHANNEL_MAP_BITS
from bitwing_core.devices.framing import CHUNK_BYTES, COUNT, FRAMING_WORDS, TAKEN
from bitwing_core.devices.sticks import OWN_MAP, is_stale

if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable


class Receiver:
    """The airframe file maps the channels, unless `channels` is given.

    Those are the receiver's numbers, from 1, for roll, pitch, yaw, throttle, arm and, if it has a
    switch, the flight mode.
    """

    def __init__(self, uart: Any, channels: "tuple[int, ...]", words: int) -> None:
        if len(channels) not in (0, 5, 6) or not all(1 <= channel <= 16 for channel in channels):
            raise ValueError("a receiver needs five or six channel numbers, from 1 to 16")
        self._uart, self._own, self._is_stale = uart, new_block(words), is_stale
        self._own[OWN_MAP] = sum(each << CHANNEL_MAP_BITS * n for n, each in enumerate(channels))


class FramedReceiver(Receiver):
    """One whose frames have a checksum. `find_frames` is its kernel."""

    def __init__(
        self, uart: Any, channels: "tuple[int, ...]", find_frames: "Callable[..., object]"
    ) -> None:
        super().__init__(uart, channels, FRAMING_WORDS)
        self._chunk, self._find_frames = new_block(CHUNK_BYTES // 4), find_frames

    def read(self, block: "array[int]") -> None:
        """Sets CHANNELS, in the receiver's counts, from the newest frame that has come."""
        own = self._own
        waiting = self._uart.any()
        stale = is_stale(own, block, waiting)
        while waiting:
            # Only the newest chunk is searched. A UART waits if it is asked for more than it has.
            count = self._uart.readinto(self._chunk, (waiting - 1) % CHUNK_BYTES + 1)
            if not count:
                return
            waiting -= count
            if not (waiting or stale):
                own[COUNT] = count
                own[TAKEN] = 0
                self._find_frames(self._chunk, own, block)
