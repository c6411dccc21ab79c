"""The QMC5883L compass, and as much of the QMC5883P as tells the two apart."""

import struct
from collections.abc import Sequence

from bitwing.virtual.devices.sensor import RegisterSensor, Schedule

_DATA_END, _STATUS, _CONTROL, _RESET, _PERIOD, _IDENTITY = 6, 0x06, 0x09, 0x0A, 0x0B, 0x0D
_READY, _OVERFLOWED, _SKIPPED = 1, 2, 4
_RATES_HZ = 10, 50, 100, 200
# At 2 gauss, and at 8.
_COUNTS_PER_UT = 120, 30
_LEAST, _MOST = -32768, 32767


class Qmc5883l(RegisterSensor):
    """`field_ut` is in the chip's own axes. After a reset it stands by, and reads zeros."""

    WIDE_COUNTS_PER_UT = _COUNTS_PER_UT[1]
    field_ut: Sequence[float] = (20, 0, -44)

    def _reset(self) -> None:
        self._registers = bytearray(64)
        self._registers[_IDENTITY] = 0xFF
        self._samples = Schedule()

    def _store(self, register: int, value: int) -> None:
        if register == _RESET and value & 0x80:
            self._reset()
        elif _CONTROL <= register <= _PERIOD:
            self._registers[register] = value
        if register == _CONTROL:
            period_s = 1 / _RATES_HZ[value >> 2 & 3]
            self._samples.start(self._now_s + period_s, period_s)
            if value & 3 != 1:
                self._samples.stop()

    def _sample(self) -> None:
        registers = self._registers
        count = self._samples.take(self._now_s)
        if not count or self.is_frozen:
            return
        per_ut = _COUNTS_PER_UT[registers[_CONTROL] >> 4 & 1]
        counts = [self._noisy(each * per_ut, _LEAST, _MOST) for each in self.field_ut]
        registers[:_DATA_END] = struct.pack("<3h", *counts)
        has_skipped = count > 1 or registers[_STATUS] & _READY
        has_overflowed = _LEAST in counts or _MOST in counts
        registers[_STATUS] = _READY | _OVERFLOWED * has_overflowed | _SKIPPED * has_skipped

    def _was_read(self, registers: range) -> None:
        if registers.start < _DATA_END:
            self._registers[_STATUS] &= _OVERFLOWED


class Qmc5883p(Qmc5883l):
    """It has an address of its own, and here only its identity."""

    ADDRESS = 0x2C

    def _reset(self) -> None:
        self._registers = bytearray(b"\x80".ljust(64, b"\0"))
        self._samples = Schedule()

    def _store(self, register: int, value: int) -> None:
        """It takes no settings."""
