"""A u-blox GPS, which talks NMEA once a second until it is told otherwise."""

import math
import random
import struct
from collections.abc import Iterator
from functools import reduce
from operator import xor
from typing import NamedTuple

from bitwing.virtual.devices.serial import Format
from bitwing.virtual.devices.ubx import ACK, CFG, Commands, Settings, obeyed, ubx_frame

_NAV, _PVT = 0x01, 0x07
_SECOND_NS = 1_000_000_000
_WEEK_MS = 604_800_000
_BOOT_NS = 300_000_000
_MOST_ERRORS_A_SECOND = 100
# What would take longer than this to leave is dropped, as when its buffer is full.
_MOST_QUEUED_NS = _SECOND_NS
_SENTENCES = (
    "GNRMC,120000.00,V,,,,,,,010125,,,N",
    "GNVTG,,,,,,,,,N",
    "GNGGA,120000.00,,,,,0,00,99.99,,,,,,",
    *["GNGSA,A,1,,,,,,,,,,,,,99.99,99.99,99.99"] * 2,
    *[f"GPGSV,3,{n},12,02,04,219,,05,65,240,21,07,46,063,23,08,04,059," for n in (1, 2, 3)],
    "GNGLL,,,,,120000.00,V,N",
)
_NMEA = "".join(f"${each}*{reduce(xor, each.encode()):02X}\r\n" for each in _SENTENCES).encode()


class Solution(NamedTuple):
    """The altitude is above sea level. Without `has_fix`, only the satellites mean anything."""

    latitude_deg: float = 47.397742
    longitude_deg: float = 8.545594
    altitude_m: float = 488
    north_m_s: float = 0
    east_m_s: float = 0
    accuracy_m: float = 1
    satellites: int = 12
    has_fix: bool = True


def _nav_pvt(time_of_week_ms: int, solution: Solution) -> bytes:
    north, east = solution.north_m_s, solution.east_m_s
    payload = bytearray(92)
    struct.pack_into("<I", payload, 0, time_of_week_ms)
    struct.pack_into(
        "<BBxB", payload, 20, 3 * solution.has_fix, solution.has_fix, solution.satellites
    )
    fields = {
        24: 1e7 * solution.longitude_deg,
        28: 1e7 * solution.latitude_deg,
        36: 1000 * solution.altitude_m,
        40: 1000 * solution.accuracy_m,
        48: 1000 * north,
        52: 1000 * east,
        60: 1000 * math.hypot(north, east),
        64: 1e5 * (math.degrees(math.atan2(east, north)) % 360),
    }
    for offset, value in fields.items():
        struct.pack_into("<i", payload, offset, round(value))
    return ubx_frame(_NAV, _PVT, payload)


class Ublox:
    """An M8 or an M10, which powers up at `baud`. Its line loses `lost_share` of the bytes.

    One that is not `is_present` is cut off, and keeps its settings.
    One that `is_frozen` repeats its last solution, time and all.
    """

    def __init__(self, seed: int = 0, generation: int = 10, baud: int = 38_400) -> None:
        self.solution = Solution()
        self.is_present, self.is_frozen, self.lost_share = True, False, 0.0
        self._generation, self._defaults = generation, Settings(baud)
        self._random = random.Random(f"gps {seed}")
        self._now_ns = self._line_free_ns = 0
        self._last_pvt = b""
        self.brown_out()

    @property
    def format(self) -> Format:
        return Format(self.settings.baud)

    def brown_out(self) -> None:
        """It loses its settings, and takes 0.3 s to start."""
        self.settings = self._defaults
        self._commands, self._answers = Commands(), b""
        self._epoch_ns = self._deaf_until_ns = self._now_ns + _BOOT_NS
        self._errors = self._errors_until_ns = 0

    def solve(self, solution: Solution) -> None:
        """Takes this, and moves its nearest epoch to now, so as to add no delay of its own."""
        self.solution = solution
        if self.settings.sends_pvt:
            period_ns = self.settings.period_ms * 1_000_000
            self._epoch_ns = self._now_ns + period_ns * (
                self._epoch_ns - self._now_ns > period_ns / 2
            )

    def hear(self, data: bytes) -> None:
        if not self.is_present or self._now_ns < self._deaf_until_ns:
            return
        baud = self.settings.baud
        for number, payload in self._commands.ended_by(data):
            settings = obeyed(self.settings, self._generation, number, payload)
            self.settings = settings or self.settings
            if self.settings.sends_ubx:
                self._answers += ubx_frame(ACK, bool(settings), bytes([CFG, number]))
            if self.settings.baud != baud:
                # Its answer is lost in the change, and so is whatever followed the command.
                self._commands, self._answers = Commands(), b""
                return

    def mishear(self, count: int, baud: float) -> None:
        """Over 100 framing errors in one second make it deaf for the rest of that second.

        Half of the bytes that it sees in them are taken to be errors, up to three in each of them.
        """
        self._commands = Commands()
        if self._now_ns >= self._errors_until_ns:
            self._errors, self._errors_until_ns = 0, self._now_ns + _SECOND_NS
        self._errors += math.ceil(count * min(self.settings.baud / max(2 * baud, 1), 3))
        if self._errors > _MOST_ERRORS_A_SECOND:
            self._deaf_until_ns = max(self._deaf_until_ns, self._errors_until_ns)

    def frames(self, until_ns: int) -> Iterator[tuple[int, list[int | None]]]:
        due, self._answers = [(self._now_ns, self._answers)], b""
        while self._epoch_ns < until_ns:
            due.append((self._epoch_ns, self._report()))
            self._epoch_ns += self.settings.period_ms * 1_000_000
        self._now_ns = until_ns
        for ready_ns, data in due:
            start_ns = max(ready_ns, self._line_free_ns)
            if data and self.is_present and start_ns - ready_ns < _MOST_QUEUED_NS:
                self._line_free_ns = start_ns + math.ceil(len(data) * self.format.byte_ns)
                is_lost = (self._random.random() < self.lost_share for _ in data)
                yield start_ns, [None if next(is_lost) else byte for byte in data]

    def _report(self) -> bytes:
        settings = self.settings
        if not self.is_frozen:
            self._last_pvt = _nav_pvt(self._epoch_ns // 1_000_000 % _WEEK_MS, self.solution)
        return _NMEA * settings.sends_nmea + self._last_pvt * (
            settings.sends_ubx and settings.sends_pvt
        )
