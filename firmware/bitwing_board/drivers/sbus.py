"""An SBUS receiver: 100,000 baud, inverted, 8 bits, even parity and 2 stop bits.

A frame is 0x0F, sixteen channels of 11 bits with the lowest bit first, a byte of flags and an end.
It has no checksum, a UART passes on bytes whose parity is wrong, and channels can hold 0x0F.
So frames are found by their shape, and the silence between them only helps.
"""

from struct import pack_into
from time import ticks_diff  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

from bitwing_board.drivers.debounce import Debounce
from bitwing_core.control.layout import (
    CHANNEL_MAP,
    CHANNEL_MAP_BITS,
    CHANNELS,
    FRESH,
    FRESH_RADIO,
    TIME,
)

if TYPE_CHECKING:
    from array import array

_FRAME_BYTES = 25
_HEADER = b"\x0f"
_FLAGS = 23
_UNUSED_FLAGS = 0xF0
_LOST_OR_FAILSAFE = 0x0C
# SBUS; the four of SBUS2; FASSTest with 12 channels.
_ENDS = (0x00, 0x04, 0x14, 0x24, 0x34, 0x08)
# Their places among CHANNELS.
_THROTTLE = 3
_ARM = 4
_MODE = 5
_NUMBER_MASK = (1 << CHANNEL_MAP_BITS) - 1

# No frame pauses for this long.
_SILENCE_US = 2000
# Shorter than the least `radio_timeout_s`, so the debounce starts afresh whenever the tick does.
_BREAK_US = 100_000
# After a stall this long, or with this much waiting, the UART's bytes are old and may have a hole.
_STALL_US = 50_000
_BACKLOG_BYTES = 160
# Four sticks and a switch change at most this much from one frame to the next.
_MOST_CHANGED_BYTES = 8
# Polls can keep falling on one byte this often only if the two rates are within 0.06%.
_PAUSES_TO_TRUST = 20


def _ends_frame(data: bytearray, flags_at: int) -> bool:
    return not data[flags_at] & _UNUSED_FLAGS and data[flags_at + 1] in _ENDS


def _other_start(frame: bytearray) -> int:
    """Where one frame seems to end and the next to start within these bytes, or zero."""
    at = frame.find(_HEADER, 3)
    while at > 0 and not _ends_frame(frame, at - 2):
        at = frame.find(_HEADER, at + 1)
    return max(at, 0)


class SBUS:
    """The airframe file maps the channels, unless `channels` is given.

    Those are the receiver's numbers, from 1, for roll, pitch, yaw, throttle, arm and, if it has a
    switch, the flight mode.
    """

    def __init__(self, uart: Any, channels: "tuple[int, ...]" = ()) -> None:
        if len(channels) not in (0, 5, 6) or not all(1 <= channel <= 16 for channel in channels):
            raise ValueError("SBUS needs five or six channel numbers, from 1 to 16")
        self._uart = uart
        self._map = sum(number << CHANNEL_MAP_BITS * n for n, number in enumerate(channels))
        self._debounce = Debounce()
        self._frame = bytearray(_FRAME_BYTES)
        # Made now, since a slice uses the heap.
        self._tails = [memoryview(self._frame)[at:] for at in range(_FRAME_BYTES)]
        self._length = 0
        self._last_frame = bytearray(b"\xff" * _FRAME_BYTES)
        self._last_other_start = self._pauses = 0
        self._polled_at: int | None = None
        self._late = False
        self._byte_at = self._frame_at = 0

    def read(self, block: "array[int]") -> None:
        """Sets CHANNELS, in the receiver's counts, from the newest frame that has come."""
        now = block[TIME]
        waiting = self._uart.any()
        stale = self._is_stale(now, waiting)
        if not 0 <= ticks_diff(now, self._frame_at) <= _BREAK_US:
            self._debounce.forget()
            self._frame_at = now
        if not waiting:
            if ticks_diff(now, self._byte_at) >= _SILENCE_US:
                self._length = 0
            return
        self._byte_at = now
        while waiting:
            wanted = min(waiting, _FRAME_BYTES - self._length)
            count = self._uart.readinto(self._tails[self._length], wanted)
            if not count:
                return
            waiting -= count
            self._length = 0 if stale else self._length + count
            if self._length and self._frame[0] != _HEADER[0]:
                self._skip_to_header()
            elif self._length == _FRAME_BYTES:
                if _ends_frame(self._frame, _FLAGS) and self._in_step(paused=not waiting):
                    self._length = 0
                    self._decode(block)
                else:
                    self._skip_to_header()

    def _is_stale(self, now: int, waiting: int) -> bool:
        """Whether to drop what waits. A loop that is always late must still hear the pilot."""
        was_late = self._late
        pause_us = 0 if self._polled_at is None else ticks_diff(now, self._polled_at)
        self._polled_at = now
        self._late = waiting > _BACKLOG_BYTES or not 0 <= pause_us < _STALL_US
        return self._late and not was_late

    def _skip_to_header(self) -> None:
        frame = self._frame
        start = frame.find(_HEADER, 1, self._length)
        self._length = self._length - start if start > 0 else 0
        for at in range(self._length):
            frame[at] = frame[start + at]

    def _in_step(self, paused: bool) -> bool:
        """Whether these bytes are one frame, and not the tail of one and the head of the next.

        A few positions of the sticks give both readings the shape of a frame, for as long as they
        are held. The right one is then like the last frame or, failing that, is the one after
        which the line keeps pausing.
        """
        other_start = _other_start(self._frame)
        if not other_start:
            # Damage can hide the other start once, so this may not yet be a frame to compare with.
            remember = not self._last_other_start
            self._last_other_start = self._pauses = 0
        elif self._is_like_last(other_start):
            remember = True
            self._last_other_start = other_start
            self._pauses = 0
        elif paused:
            # A majority vote, in which a reading is known by where its other start lies.
            if not self._pauses:
                self._last_other_start = other_start
            self._pauses += 1 if other_start == self._last_other_start else -1
            if self._pauses < _PAUSES_TO_TRUST:
                return False
            remember = True
            self._pauses = 0
        else:
            return False
        if remember:
            pack_into("25s", self._last_frame, 0, self._frame)  # A copy that needs no slice.
        return True

    def _is_like_last(self, other_start: int) -> bool:
        changed = self._changed_bytes(0)
        return changed <= _MOST_CHANGED_BYTES and changed < self._changed_bytes(other_start)

    def _changed_bytes(self, start: int) -> int:
        """How many differ from the last frame's, if a frame starts here."""
        changed = 0
        for at in range(_FRAME_BYTES):
            if self._frame[(start + at) % _FRAME_BYTES] != self._last_frame[at]:
                changed += 1
        return changed

    def _channel(self, numbers: int, n: int) -> int:
        """One that is not mapped reads zero."""
        number = numbers >> CHANNEL_MAP_BITS * n & _NUMBER_MASK
        if not number:
            return 0
        frame = self._frame
        first_bit = 11 * number - 3
        at = first_bit >> 3
        return (frame[at] | frame[at + 1] << 8 | frame[at + 2] << 16) >> (first_bit & 7) & 0x7FF

    def _decode(self, block: "array[int]") -> None:
        if self._frame[_FLAGS] & _LOST_OR_FAILSAFE:
            return
        self._frame_at = block[TIME]
        debounce = self._debounce
        numbers = self._map or block[CHANNEL_MAP]
        if debounce.take(self._channel(numbers, _ARM), self._channel(numbers, _THROTTLE)):
            for axis in range(3):
                block[CHANNELS + axis] = self._channel(numbers, axis)
            block[CHANNELS + _THROTTLE] = debounce.throttle
            block[CHANNELS + _ARM] = debounce.arm
            block[CHANNELS + _MODE] = debounce.steady_mode(self._channel(numbers, _MODE))
            block[FRESH] |= FRESH_RADIO
