"""The MS4525DO differential pressure sensor, in its range of 1 psi each way."""

import struct

from bitwing.virtual.devices.sensor import I2cSensor, Schedule

_FULL_COUNTS = 16383
_COUNTS_PER_PA = 0.8 * _FULL_COUNTS / (2 * 6894.757)
_CONVERSION_S = 0.002
_NEW, _ALREADY_READ = 0, 2


class Ms4525do(I2cSensor):
    """`pressure_pa` is the pitot's over the static port's. A write starts a conversion.

    With the usual tubing its counts fall as that rises. If `is_reversed`, they rise.
    At rest, it reads `offset_counts` from the middle, in the direction of more airspeed.
    """

    pressure_pa = 0.0
    temperature_c = 25.0

    def __init__(self, seed: int = 0, is_reversed: bool = False, offset_counts: float = 12) -> None:
        self._sign = 1 if is_reversed else -1
        self._zero_counts = _FULL_COUNTS / 2 + self._sign * offset_counts
        super().__init__(seed)

    def _reset(self) -> None:
        self._conversion = Schedule()
        self._status = _ALREADY_READ
        self._pressure = self._temperature = 0

    def write(self, data: bytes) -> None:
        if not self._conversion.is_running:
            self._conversion.start(self._now_s + _CONVERSION_S)

    def offer(self) -> bytes:
        return struct.pack(">HH", self._status << 14 | self._pressure, self._temperature << 5)

    def taken(self, count: int) -> None:
        self._status = _ALREADY_READ

    def _sample(self) -> None:
        if not self._conversion.take(self._now_s):
            return
        self._status = _NEW
        if not self.is_frozen:
            counts = self._zero_counts + self._sign * self.pressure_pa * _COUNTS_PER_PA
            self._pressure = self._noisy(counts, 0, _FULL_COUNTS)
            self._temperature = self._noisy((self.temperature_c + 50) * 2047 / 200, 0, 2047)
