"""An SBUS receiver: 100,000 baud, inverted, 8 bits, even parity and 2 stop bits.

A frame has no checksum, a UART passes on bytes whose parity is wrong, and channels can hold 0x0F.
So frames are found by their shape, and the silence between them only helps.
"""

from struct import pack_into
from time import ticks_diff  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

from bitwing_board.drivers.receiver import Receiver
from bitwing_core.control.layout import TIME
from bitwing_core.devices.sbus import FLAGS_AT, FRAME_BYTES, FRAME_WORDS, sbus_channels
from bitwing_core.devices.sticks import STICK_WORDS

if TYPE_CHECKING:
    from array import array

_HEADER = b"\x0f"
_UNUSED_FLAGS = 0xF0
# SBUS; the four of SBUS2; FASSTest with 12 channels.
_ENDS = (0x00, 0x04, 0x14, 0x24, 0x34, 0x08)

# No frame pauses for this long.
_SILENCE_US = 2000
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
    return at if at > 0 else 0


class SBUS(Receiver):
    """An SBUS receiver, on an inverted UART at 100,000 baud, with even parity and two stop bits."""

    def __init__(self, uart: Any, channels: "tuple[int, ...]" = ()) -> None:
        super().__init__(uart, channels, STICK_WORDS)
        self._frame = bytearray(4 * FRAME_WORDS)
        # Made now, since a slice uses the heap.
        self._tails = [memoryview(self._frame)[at:] for at in range(FRAME_BYTES)]
        self._length = 0
        self._last_frame = bytearray(b"\xff" * FRAME_BYTES)
        self._last_other_start = self._pauses = 0
        self._byte_at = self._waited = 0

    def read(self, block: "array[int]") -> None:
        """Sets CHANNELS, in the receiver's counts, from the newest frame that has come."""
        waiting = self._any()
        stale = self._is_stale(self._own, block, waiting)
        if waiting != self._waited:
            self._byte_at = block[TIME]
            if not stale and self._length + waiting < FRAME_BYTES:
                # A frame that is still arriving is cheaper to read whole.
                self._waited = waiting
                return
        self._waited = 0
        if waiting:
            self._take(block, waiting, stale)
        # A UART may say that it has fewer bytes than it has, so it is asked again.
        if (
            self._length
            and ticks_diff(block[TIME], self._byte_at) >= _SILENCE_US
            and not self._any()
        ):
            self._length = 0

    def _take(self, block: "array[int]", waiting: int, stale: int) -> None:
        while waiting:
            count = FRAME_BYTES - self._length
            count = self._read_into(
                self._tails[self._length], waiting if waiting < count else count
            )
            if not count:
                return
            waiting -= count
            self._length = 0 if stale else self._length + count
            if self._length and self._frame[0] != _HEADER[0]:
                self._skip_to_header()
            elif self._length == FRAME_BYTES:
                if _ends_frame(self._frame, FLAGS_AT) and self._in_step(paused=not waiting):
                    self._length = 0
                    sbus_channels(self._frame, self._own, block)  # type: ignore[arg-type]
                else:
                    self._skip_to_header()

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
        for at in range(FRAME_BYTES):
            if self._frame[(start + at) % FRAME_BYTES] != self._last_frame[at]:
                changed += 1
        return changed
