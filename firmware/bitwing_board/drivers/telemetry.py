"""Sends a CRSF transmitter the battery, the attitude, the climb, and the mode or a refusal."""

from struct import pack_into
from typing import TYPE_CHECKING, Any

from bitwing_core.baked import new_block
from bitwing_core.control.layout import (
    ARMED,
    BATTERY,
    DISARMED,
    LOW_BATTERY,
    MODE,
    STATUS,
    TIME,
)
from bitwing_core.devices.telemetry import (
    AT,
    CRC,
    FRAME_BYTES,
    LENGTH,
    TELEMETRY_WORDS,
    bearing,
    frame_crc,
)
from bitwing_core.refusals import EVERY_REFUSAL, refusal_names

if TYPE_CHECKING:
    from array import array

    from bitwing_board.loop import FlightLoop

_SYNC = 0xC8
_VARIO = 0x07
_BATTERY = 0x08
_ATTITUDE = 0x1E
_TEXT = 0x21
# Each refusal shows for 2^20 us, about a second.
_TURN_BITS = 20
_CLIMB_BITS = 8


class Telemetry:
    """A reporter. `uart` is the receiver's. With no `counts_per_v`, it sends no battery."""

    def __init__(self, uart: Any, loop: "FlightLoop", counts_per_v: int = 0) -> None:
        self._send, self._counts_per_v = uart.write, counts_per_v
        self._frame, self._own = bytearray(FRAME_BYTES), new_block(TELEMETRY_WORDS)
        # The tick's fields, where it has them. Zero is the place of none.
        self._down, _ = loop.find("down_x")
        self._flight_mode, _ = loop.find("flight_mode")
        self._refusals, _ = loop.find("refusals")
        self._climb, self._climb_bits = loop.find("climb_m_s", "variometer_m_s")
        self._reasons = self._texts(["!" + name for name in refusal_names(EVERY_REFUSAL)])
        self._modes = self._texts(["ready", "armed", "!failsafe", "manual", "!low_battery"])
        self._flight_modes = self._texts(["rate", "angle", "height", "land"])
        has = True, counts_per_v, self._down, self._climb and self._climb_bits >= _CLIMB_BITS
        senders = self._send_text, self._send_battery, self._send_attitude, self._send_climb
        self._senders = [senders[n] for n in range(len(senders)) if has[n]]
        self._turn = self._reason = self._reason_turn = 0

    def report(self, block: "array[int]") -> None:
        """Sends one frame. It is far shorter than the UART's buffer, so it never waits."""
        self._turn = (self._turn + 1) % len(self._senders)
        self._senders[self._turn](block)

    def _sealed(self, kind: int, payload_bytes: int) -> int:
        """The length of the frame whose payload is in place."""
        frame, own = self._frame, self._own
        frame[0] = _SYNC
        frame[1] = payload_bytes + 2
        frame[2] = kind
        own[AT] = 2
        own[CRC] = 0
        frame_crc(frame, own)
        frame[payload_bytes + 3] = own[CRC]
        return payload_bytes + 4

    def _texts(self, names: "list[str]") -> "list[bytes]":
        frames = []
        for name in names:
            text = name.upper().replace("_", " ").encode() + b"\0"
            self._frame[3 : 3 + len(text)] = text
            length = self._sealed(_TEXT, len(text))
            frames.append(bytes(self._frame[:length]))
        return frames

    def _send_text(self, block: "array[int]") -> None:
        mode = block[MODE]
        text = self._modes[mode]
        if mode == DISARMED and self._refusals and block[self._refusals]:
            text = self._reasons[self._next_reason(block[self._refusals], block[TIME])]
        elif mode == ARMED and block[STATUS] & LOW_BATTERY:
            text = self._modes[-1]
        elif mode == ARMED and self._flight_mode:
            text = self._flight_modes[block[self._flight_mode] % len(self._flight_modes)]
        self._send(text)

    def _next_reason(self, refusals: int, time_us: int) -> int:
        turn = time_us >> _TURN_BITS
        if turn != self._reason_turn or not refusals >> self._reason & 1:
            self._reason_turn = turn
            for _ in range(len(self._reasons)):
                self._reason = (self._reason + 1) % len(self._reasons)
                if refusals >> self._reason & 1:
                    break
        return self._reason

    def _send_battery(self, block: "array[int]") -> None:
        """Nothing measures the current or the charge, so they are zero."""
        decivolts = (10 * block[BATTERY] + (self._counts_per_v >> 1)) // self._counts_per_v
        pack_into(">HHI", self._frame, 3, decivolts, 0, 0)
        self._send(self._frame, self._sealed(_BATTERY, 8))

    def _send_attitude(self, block: "array[int]") -> None:
        """It has no heading, so the yaw is zero."""
        roll = bearing(self._own, block[self._down + 1] >> 1, block[self._down + 2] >> 1)
        pitch = bearing(self._own, -(block[self._down] >> 1), self._own[LENGTH])
        pack_into(">hhh", self._frame, 3, pitch, roll, 0)
        self._send(self._frame, self._sealed(_ATTITUDE, 6))

    def _send_climb(self, block: "array[int]") -> None:
        climb = block[self._climb] >> self._climb_bits - _CLIMB_BITS
        pack_into(">h", self._frame, 3, 100 * climb >> _CLIMB_BITS)
        self._send(self._frame, self._sealed(_VARIO, 2))
