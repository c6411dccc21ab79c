"""The BMP280 and the DPS310. Each finds its counts by inverting its maker's compensation."""

import math
import struct
from typing import NamedTuple

from bitwing.virtual.devices.sensor import RegisterSensor, Schedule, inverse


class Barometer(RegisterSensor):
    pressure_pa = 101_325.0
    temperature_c = 25.0


class Bmp280Trim(NamedTuple):
    """The defaults are the datasheet's example."""

    t1: int = 27504
    t2: int = 26435
    t3: int = -1000
    p1: int = 36477
    p2: int = -10685
    p3: int = 3024
    p4: int = 2855
    p5: int = 140
    p6: int = -7
    p7: int = 15500
    p8: int = -14600
    p9: int = 6000

    def temperature_c(self, counts: float) -> float:
        excess = counts / 16 - self.t1
        return (excess * self.t2 / 2**10 + excess**2 * self.t3 / 2**26) / 5120

    def pressure_pa(self, counts: float, temperature_c: float) -> float:
        u = temperature_c * 2560 - 64000
        offset = (u * u / 2**15 * self.p6 + 2 * u * self.p5) / 4 + 2**16 * self.p4
        sensitivity = (1 + (self.p3 * u * u / 2**19 + self.p2 * u) / 2**34) * self.p1
        p = 6250 * (2**20 - counts - offset / 2**12) / sensitivity
        return p + (self.p9 * p * p / 2**31 + self.p8 * p / 2**15 + self.p7) / 16


class Bmp280(Barometer):
    _TRIM, _IDENTITY, _RESET, _STATUS, _CONTROL, _CONFIG = 0x88, 0xD0, 0xE0, 0xF3, 0xF4, 0xF5
    _PRESSURE, _TEMPERATURE = 0xF7, 0xFA
    _RESET_WORD, _MEASURING, _CONTINUOUS = 0xB6, 0x08, 3
    _SKIPPED = b"\x80\0\0"
    _STANDBY_S = 0.0005, 0.0625, 0.125, 0.25, 0.5, 1, 2, 4

    def __init__(self, seed: int = 0, trim: Bmp280Trim | None = None, identity: int = 0x58) -> None:
        self._trim, self._identity = trim or Bmp280Trim(), identity
        super().__init__(seed)

    def _reset(self) -> None:
        self._registers = registers = bytearray(256)
        struct.pack_into("<HhhH8h", registers, self._TRIM, *self._trim)
        registers[self._IDENTITY] = self._identity
        registers[self._PRESSURE : self._TEMPERATURE + 3] = self._SKIPPED * 2
        self._samples = Schedule()
        self._conversion_s = 0.0
        self._filtered: dict[int, float] = {}

    def write(self, data: bytes) -> None:
        """It takes pairs of a register and a value."""
        for at in range(0, len(data), 2):
            super().write(data[at : at + 2])

    def _oversamplings(self) -> tuple[int, int]:
        """Of the temperature and the pressure. Zero skips one."""
        control = self._registers[self._CONTROL]
        return 1 << min(control >> 5, 5) >> 1, 1 << min(control >> 2 & 7, 5) >> 1

    def _store(self, register: int, value: int) -> None:
        if (register, value) == (self._RESET, self._RESET_WORD):
            self._reset()
        elif register in (self._CONTROL, self._CONFIG):
            self._registers[register] = value
            mode = self._registers[self._CONTROL] & 3
            self._conversion_s = (1.25 + 2.3125 * sum(self._oversamplings()) + 0.625) / 1000
            standby_s = self._STANDBY_S[self._registers[self._CONFIG] >> 5]
            period_s = self._conversion_s + standby_s if mode == self._CONTINUOUS else math.inf
            self._samples.start(self._now_s + self._conversion_s if mode else math.inf, period_s)

    def _sample(self) -> None:
        registers, trim = self._registers, self._trim
        count = self._samples.take(self._now_s)
        is_measuring = self._samples.next_s - self._now_s <= self._conversion_s
        registers[self._STATUS] = self._MEASURING * is_measuring
        if not self._samples.is_running:
            registers[self._CONTROL] &= ~3
        if count and not self.is_frozen:
            warmth = inverse(trim.temperature_c, self.temperature_c, 2**19)
            pressure = inverse(
                lambda counts: trim.pressure_pa(counts, self.temperature_c), self.pressure_pa, 2**19
            )
            for_warmth, for_pressure = self._oversamplings()
            self._convert(self._TEMPERATURE, warmth, for_warmth, count)
            self._convert(self._PRESSURE, pressure, for_pressure, count)

    def _convert(self, register: int, counts: float, oversampling: int, samples: int) -> None:
        """Unfiltered, one reading has 16 bits, and each doubling adds one."""
        data = self._SKIPPED
        if oversampling:
            coefficient = 1 << min(self._registers[self._CONFIG] >> 2 & 7, 4)
            kept = (1 - 1 / coefficient) ** samples
            counts += (self._filtered.get(register, counts) - counts) * kept
            self._filtered[register] = counts
            step = 1 if coefficient > 1 else 16 // oversampling
            data = (self._noisy(counts / step, 0, 2**20 // step - 1) * step << 4).to_bytes(3)
        self._registers[register : register + 3] = data


class Dps310Trim(NamedTuple):
    """The defaults are typical in size and sign."""

    c0: int = 204
    c1: int = -261
    c00: int = 80469
    c10: int = -54769
    c01: int = -2803
    c11: int = 1271
    c20: int = -10226
    c21: int = 120
    c30: int = -1223

    def packed(self) -> bytes:
        word = 0
        for value, bits in zip(self, (12, 12, 20, 20, 16, 16, 16, 16, 16), strict=True):
            word = word << bits | value % (1 << bits)
        return word.to_bytes(18)

    def pressure_pa(self, p: float, t: float) -> float:
        """From the counts of pressure and temperature, each over its scale factor."""
        cubic = self.c00 + p * (self.c10 + p * (self.c20 + p * self.c30))
        return cubic + t * (self.c01 + p * (self.c11 + p * self.c21))


class Dps310(Barometer):
    """Its trim is for the external temperature sensor, and the other one reads far out."""

    _PRESSURE, _TEMPERATURE, _PRESSURE_CONFIG, _TEMPERATURE_CONFIG = 0x00, 0x03, 0x06, 0x07
    _MODE, _CONFIG, _RESET, _IDENTITY, _TRIM, _TRIM_SOURCE = 0x08, 0x09, 0x0C, 0x0D, 0x10, 0x28
    _READY, _EXTERNAL, _CONTINUOUS, _RESET_WORD = 0xC0, 0x80, 4, 9
    _START_S = 0.04
    _WRONG_SENSOR_C = 40
    # By oversampling. Above 8, they hold only if the result is shifted.
    _SCALES = 524288, 1572864, 3670016, 7864320, 253952, 516096, 1040384, 2088960

    class _Channel(NamedTuple):
        data: int
        config: int
        mode_bit: int
        shift_bit: int
        new_bit: int

    _CHANNELS = (
        _Channel(_PRESSURE, _PRESSURE_CONFIG, mode_bit=1, shift_bit=4, new_bit=0x10),
        _Channel(_TEMPERATURE, _TEMPERATURE_CONFIG, mode_bit=2, shift_bit=8, new_bit=0x20),
    )

    def __init__(self, seed: int = 0, trim: Dps310Trim | None = None) -> None:
        self._trim = trim or Dps310Trim()
        super().__init__(seed)

    def _reset(self) -> None:
        self._registers = bytearray(256)
        self._registers[self._IDENTITY] = 0x10
        self._samples = {channel: Schedule() for channel in self._CHANNELS}
        self._start = Schedule()
        self._start.start(self._now_s + self._START_S)

    def _store(self, register: int, value: int) -> None:
        registers = self._registers
        if register == self._RESET and value & 15 == self._RESET_WORD:
            self._reset()
        elif register in (self._PRESSURE_CONFIG, self._TEMPERATURE_CONFIG, self._CONFIG):
            registers[register] = value
        elif register == self._MODE and not self._start.is_running:
            registers[register] = registers[register] & ~7 | value & 7
            for channel, samples in self._samples.items():
                config = registers[channel.config]
                conversion_s = 0.002 + 0.0016 * 2 ** (config & 7)
                period_s = max(1 / 2 ** (config >> 4 & 7), conversion_s)
                samples.start(
                    self._now_s + conversion_s if value & channel.mode_bit else math.inf,
                    period_s if value & self._CONTINUOUS else math.inf,
                )

    def _sample(self) -> None:
        registers = self._registers
        if self._start.take(self._now_s):
            registers[self._MODE] |= self._READY
            registers[self._TRIM : self._TRIM + 18] = self._trim.packed()
            registers[self._TRIM_SOURCE] = self._EXTERNAL
        for channel, samples in self._samples.items():
            if samples.take(self._now_s):
                registers[self._MODE] |= channel.new_bit
                if not samples.is_running:
                    registers[self._MODE] &= ~7
                if not self.is_frozen:
                    counts = self._noisy(self._counts(channel), -(2**31), 2**31)
                    registers[channel.data : channel.data + 3] = (counts % 2**24).to_bytes(3)

    def _counts(self, channel: _Channel) -> float:
        registers, trim = self._registers, self._trim
        doublings = registers[channel.config] & 7
        is_shifted = registers[self._CONFIG] & channel.shift_bit
        scale = self._SCALES[doublings] if is_shifted else 2**19 * ((2 << doublings) - 1)
        t = (self.temperature_c - trim.c0 / 2) / trim.c1
        if channel.data == self._PRESSURE:
            return inverse(lambda raw: trim.pressure_pa(raw / scale, t), self.pressure_pa, 0)
        is_external = registers[channel.config] & self._EXTERNAL
        return float(scale * (t if is_external else t + self._WRONG_SENSOR_C / trim.c1))

    def _was_read(self, registers: range) -> None:
        for channel in self._CHANNELS:
            if channel.data + 2 in registers:
                self._registers[self._MODE] &= ~channel.new_bit
