"""An SBUS receiver: 100,000 baud, inverted, 8 bits, even parity and 2 stop bits.

A frame is 0x0F, sixteen channels of 11 bits with the lowest bit first, a byte of flags and an end.
"""

from time import ticks_diff  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

from bitwing_core.control.layout import CHANNELS, FRESH, FRESH_RADIO, TIME

if TYPE_CHECKING:
    from array import array

_FRAME_BYTES = 25
_START = 0x0F
_LOST_OR_FAILSAFE = 0x0C
# Frames have no checksum, but a silence of 3 ms or more lies between them.
_SILENCE_US = 2000


class SBUS:
    """`channels` are the receiver's numbers, from 1, for roll, pitch, yaw, throttle and arm."""

    def __init__(self, uart: Any, channels: "tuple[int, ...]" = (1, 2, 4, 3, 5)) -> None:
        if len(channels) != 5 or not all(1 <= channel <= 16 for channel in channels):
            raise ValueError("SBUS needs five channel numbers, from 1 to 16")
        self._uart, self._first_bits = uart, [11 * channel - 3 for channel in channels]
        self._arrived, self._frame = bytearray(64), bytearray(_FRAME_BYTES)
        self._length = self._heard_at = 0

    def read(self, block: "array[int]") -> None:
        waiting = min(self._uart.any(), len(self._arrived))
        if not waiting:
            if ticks_diff(block[TIME], self._heard_at) >= _SILENCE_US:
                self._length = 0
            return
        self._heard_at, frame, length = block[TIME], self._frame, self._length
        for at in range(self._uart.readinto(self._arrived, waiting) or 0):
            frame[length] = self._arrived[at]
            length += frame[0] == _START
            if length == _FRAME_BYTES:
                length = 0
                self._decode(block)
        self._length = length

    def _decode(self, block: "array[int]") -> None:
        frame = self._frame
        # SBUS ends a frame with 0x00, and SBUS2 with 0x04, 0x14, 0x24 or 0x34.
        if (frame[24] and frame[24] & 0xCF != 0x04) or frame[23] & (0xF0 | _LOST_OR_FAILSAFE):
            return
        for n in range(5):
            at, shift = self._first_bits[n] >> 3, self._first_bits[n] & 7
            block[CHANNELS + n] = (
                frame[at] | frame[at + 1] << 8 | frame[at + 2] << 16
            ) >> shift & 0x7FF
        block[FRESH] |= FRESH_RADIO
