"""Sends a CRSF transmitter the battery, the attitude, the climb, and the mode or a refusal."""

from struct import pack_into
from typing import TYPE_CHECKING, Any

from bitwing_core.baked import new_block
from bitwing_core.control.layout import (
    ARMED,
    BATTERY,
    DISARMED,
    LOW_BATTERY,
    MANUAL,
    MODE,
    STATUS,
    TIME,
)
from bitwing_core.devices.telemetry import (
    AT,
    CRC,
    FRAME_BYTES,
    LENGTH,
    MODE_TEXTS,
    READING,
    TELEMETRY_WORDS,
    TURN_BITS,
    bearing,
    frame_crc,
    take_reading,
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
_CM_PER_M = 100


class Telemetry:
    """Reports over CRSF, on the receiver's `uart`. With no `counts_per_v`, it sends no battery."""

    def __init__(self, uart: Any, loop: "FlightLoop", counts_per_v: int = 0) -> None:
        self._write = uart.write
        self._counts_per_v = counts_per_v
        self.frame = bytearray(FRAME_BYTES)
        self._own = new_block(TELEMETRY_WORDS)
        # The tick's fields, where it has them. Zero is the place of none.
        self._down, _ = loop.find("down_x")
        self._flight_mode, _ = loop.find("flight_mode")
        self._nose_north, _ = loop.find("nose_north")
        self._nose_east, _ = loop.find("nose_east")
        self._refusals, _ = loop.find("refusals")
        self._climb = loop.find("variometer_m_s", "climb_m_s")
        self._reasons = self._texts(["!" + name for name in refusal_names(EVERY_REFUSAL)])
        self._modes = self._texts(["ready", "armed", "!failsafe", "manual", "!low_battery"])
        self._flight_modes = self._texts(MODE_TEXTS.decode().split())
        has = True, counts_per_v, self._down, self._climb[0]
        senders = self._send_text, self._send_battery, self._send_attitude, self._send_climb
        self.senders = [senders[n] for n in range(len(senders)) if has[n]]
        self._turn = self._reason = self._reason_turn = 0

    def report(self, block: "array[int]") -> None:
        """Sends one frame. It is far shorter than the UART's buffer, so it never waits."""
        self._turn = (self._turn + 1) % len(self.senders)
        self.senders[self._turn](block)

    def send(self, kind: int, payload_bytes: int) -> None:
        """For one of the `senders`, which has put its payload in `frame` from byte 3 on."""
        self._write(self.frame, self._sealed(kind, payload_bytes))

    def bearing(self, y: int, x: int) -> int:
        """The angle from the x axis to (x, y), in 1e-4 rad."""
        return bearing(self._own, y, x)

    def length(self) -> int:
        """Of the last `bearing`'s (x, y)."""
        return self._own[LENGTH]

    def _sealed(self, kind: int, payload_bytes: int) -> int:
        """The length of the frame whose payload is in place."""
        frame = self.frame
        own = self._own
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
            self.frame[3 : 3 + len(text)] = text
            length = self._sealed(_TEXT, len(text))
            frames.append(bytes(self.frame[:length]))
        return frames

    def _send_text(self, block: "array[int]") -> None:
        self._write(self._text(block))

    def _text(self, block: "array[int]") -> bytes:
        mode = block[MODE]
        if mode == DISARMED and self._refusals and block[self._refusals]:
            return self._reasons[self._next_reason(block[self._refusals], block[TIME])]
        if mode in (ARMED, MANUAL) and block[STATUS] & LOW_BATTERY:
            return self._modes[-1]
        if mode == ARMED and self._flight_mode:
            return self._flight_modes[block[self._flight_mode] % len(self._flight_modes)]
        return self._modes[mode]

    def _next_reason(self, refusals: int, time_us: int) -> int:
        turn = time_us >> TURN_BITS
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
        pack_into(">HHI", self.frame, 3, decivolts, 0, 0)
        self.send(_BATTERY, 8)

    def _send_attitude(self, block: "array[int]") -> None:
        """Only a tick that navigates has a heading. Otherwise the yaw is zero."""
        roll = bearing(self._own, block[self._down + 1] >> 1, block[self._down + 2] >> 1)
        pitch = bearing(self._own, -(block[self._down] >> 1), self._own[LENGTH])
        pack_into(">hh", self.frame, 3, pitch, roll)
        pack_into(">h", self.frame, 7, self._nose_north and self._heading(block))
        self.send(_ATTITUDE, 6)

    def _heading(self, block: "array[int]") -> int:
        return bearing(self._own, block[self._nose_east] >> 1, block[self._nose_north] >> 1)

    def _send_climb(self, block: "array[int]") -> None:
        pack_into(">h", self.frame, 3, self._reading(block, self._climb, _CM_PER_M))
        self.send(_VARIO, 2)

    def _reading(self, block: "array[int]", signal: "tuple[int, int]", per_unit: int) -> int:
        take_reading(self._own, block[signal[0]], signal[1], per_unit)
        return self._own[READING]
