"""What the radio receivers share."""

from typing import Any

from bitwing_core.baked import new_block
from bitwing_core.control.layout import CHANNEL_MAP_BITS
from bitwing_core.devices.sticks import OWN_MAP, is_stale


class Receiver:
    """The airframe file maps the channels, unless `channels` is given.

    Those are the receiver's numbers, from 1, for roll, pitch, yaw, throttle, arm and, if it has a
    switch, the flight mode.
    """

    def __init__(self, uart: Any, channels: "tuple[int, ...]", words: int) -> None:
        if len(channels) not in (0, 5, 6) or not all(1 <= channel <= 16 for channel in channels):
            raise ValueError("a receiver needs five or six channel numbers, from 1 to 16")
        self._any = uart.any
        self._read_into = uart.readinto
        self.hush = getattr(uart, "hush", None)
        self._own = new_block(words)
        self._is_stale = is_stale
        self._own[OWN_MAP] = sum(each << CHANNEL_MAP_BITS * n for n, each in enumerate(channels))
