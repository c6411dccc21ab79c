"""The MPU-6050 with its look-alikes, on I2C, and the ICM-42688-P, on SPI. Neither one filters."""

import struct
from collections.abc import Sequence

from bitwing.virtual.devices.sensor import RegisterSensor, Schedule, Sensor, SpiSensor

# At the widest ranges, 2,000 deg/s and 16 g. Each narrower range doubles them.
_COUNTS_PER_DEG_S, _COUNTS_PER_G = 16.4, 2048


class Imu(Sensor):
    """The rate and the specific force are in the chip's own axes."""

    rate_deg_s: Sequence[float] = (0, 0, 0)
    force_g: Sequence[float] = (0, 0, 1)
    temperature_c = 25.0

    def _words(self, values: Sequence[float], counts_per_unit: float) -> bytes:
        counts = [self._noisy(value * counts_per_unit, -32767, 32767) for value in values]
        return struct.pack(f">{len(counts)}h", *counts)


class Mpu6050(Imu, RegisterSensor):
    """`identity` is 0x68, or a look-alike's 0x70, 0x71, 0x73 or 0x98."""

    _DIVIDER, _CONFIG, _GYRO_CONFIG, _ACCEL_CONFIG = 0x19, 0x1A, 0x1B, 0x1C
    _STATUS, _DATA, _DATA_END, _POWER, _IDENTITY = 0x3A, 0x3B, 0x49, 0x6B, 0x75
    _RESET, _SLEEP = 0x80, 0x40
    # The MPU-6500 and the parts built on it.
    _AWAKE_AT_RESET = 0x70, 0x71, 0x73

    def __init__(self, seed: int = 0, identity: int = 0x68) -> None:
        self._identity = identity
        self._samples = Schedule()
        super().__init__(seed)

    def _reset(self) -> None:
        self._registers = bytearray(128)
        self._registers[self._IDENTITY] = self._identity
        self._store(self._POWER, 1 if self._identity in self._AWAKE_AT_RESET else self._SLEEP)

    def _store(self, register: int, value: int) -> None:
        if register == self._POWER and value & self._RESET:
            self._reset()
        elif register != self._IDENTITY and not self._STATUS <= register < self._DATA_END:
            self._registers[register] = value
            if register in (self._POWER, self._DIVIDER, self._CONFIG):
                self._reschedule()

    def _reschedule(self) -> None:
        is_unfiltered = self._registers[self._CONFIG] & 7 in (0, 7)
        period_s = (1 + self._registers[self._DIVIDER]) / (8000 if is_unfiltered else 1000)
        self._samples.start(self._now_s + period_s, period_s)
        if self._registers[self._POWER] & self._SLEEP:
            self._samples.stop()

    def _sample(self) -> None:
        registers = self._registers
        if not self._samples.take(self._now_s):
            return
        registers[self._STATUS] |= 1
        if not self.is_frozen:
            accel_range = registers[self._ACCEL_CONFIG] >> 3 & 3
            gyro_range = registers[self._GYRO_CONFIG] >> 3 & 3
            registers[self._DATA : self._DATA_END] = (
                self._words(self.force_g, _COUNTS_PER_G * (8 >> accel_range))
                + self._words([self.temperature_c - 36.53], 340)
                + self._words(self.rate_deg_s, _COUNTS_PER_DEG_S * (8 >> gyro_range))
            )

    def _was_read(self, registers: range) -> None:
        if self._STATUS in registers:
            self._registers[self._STATUS] = 0


class Icm42688(Imu, SpiSensor):
    """After a reset it is off. A sensor that is off, or still starting, reads -32768."""

    _CONFIG, _TEMPERATURE, _ACCEL, _GYRO, _STATUS = 0x11, 0x1D, 0x1F, 0x25, 0x2D
    _POWER, _GYRO_CONFIG, _ACCEL_CONFIG, _IDENTITY, _BANK = 0x4E, 0x4F, 0x50, 0x75, 0x76
    _READ, _NEW_SAMPLE = 0x80, 0x08
    _AT_RESET = (0x2D, 0x10), (0x4C, 0x30), (0x4D, 0x91), (0x4F, 6), (0x50, 6), (0x52, 0x11)
    _INVALID = b"\x80\x00"
    # By the low four bits of a sensor's configuration.
    _RATES_HZ = (
        1e3,
        32e3,
        16e3,
        8e3,
        4e3,
        2e3,
        1e3,
        200,
        100,
        50,
        25,
        12.5,
        6.25,
        3.125,
        1.5625,
        500,
    )
    _RESET_S, _ACCEL_START_S, _GYRO_START_S = 0.001, 0.001, 0.045
    _FASTEST_HZ = 24e6

    def _reset(self) -> None:
        self._banks = [bytearray(128) for _ in range(8)]
        self._bank = 0
        self._deaf_until_s = self._now_s + self._RESET_S
        self._gyro_samples, self._accel_samples = Schedule(), Schedule()
        registers = self._banks[0]
        for register, value in (*self._AT_RESET, (self._IDENTITY, 0x47)):
            registers[register] = value
        registers[self._TEMPERATURE : self._GYRO + 6] = self._INVALID * 7

    def select(self, first: int, mode: int, clock_hz: float) -> bytes | None:
        if mode not in (0, 3) or clock_hz > self._FASTEST_HZ or self._now_s < self._deaf_until_s:
            return None
        registers = self._banks[self._bank]
        registers[self._BANK] = self._bank
        return b"\0" + registers[first - self._READ :] if first & self._READ else b""

    def deselect(self, received: bytes) -> None:
        start = received[0] & ~self._READ
        registers = range(start, min(start + len(received) - 1, 128))
        if not received[0] & self._READ:
            for register, value in zip(registers, received[1:], strict=False):
                self._store(register, value)
        elif self._bank == 0 and self._STATUS in registers:
            self._banks[0][self._STATUS] = 0

    def _store(self, register: int, value: int) -> None:
        if register == self._BANK:
            self._bank = value & 7
        elif self._bank:
            self._banks[self._bank][register] = value
        elif register == self._CONFIG and value & 1:
            self._reset()
        elif register != self._IDENTITY and not self._TEMPERATURE <= register <= self._STATUS:
            self._banks[0][register] = value
            if register in (self._POWER, self._GYRO_CONFIG, self._ACCEL_CONFIG):
                self._reschedule()

    def _reschedule(self) -> None:
        registers = self._banks[0]
        power = registers[self._POWER]
        for samples, is_on, config, start_s, data in (
            (
                self._gyro_samples,
                power & 12 == 12,
                self._GYRO_CONFIG,
                self._GYRO_START_S,
                self._GYRO,
            ),
            (self._accel_samples, power & 2, self._ACCEL_CONFIG, self._ACCEL_START_S, self._ACCEL),
        ):
            if is_on:
                first_s = samples.next_s if samples.is_running else self._now_s + start_s
                samples.start(first_s, 1 / self._RATES_HZ[registers[config] & 15])
            else:
                samples.stop()
                registers[data : data + 6] = self._INVALID * 3

    def _sample(self) -> None:
        registers = self._banks[0]
        for samples, values, scale, config, data in (
            (self._gyro_samples, self.rate_deg_s, _COUNTS_PER_DEG_S, self._GYRO_CONFIG, self._GYRO),
            (self._accel_samples, self.force_g, _COUNTS_PER_G, self._ACCEL_CONFIG, self._ACCEL),
        ):
            if not samples.take(self._now_s):
                continue
            registers[self._STATUS] |= self._NEW_SAMPLE
            if not self.is_frozen:
                registers[data : data + 6] = self._words(
                    values, scale * 2 ** (registers[config] >> 5)
                )
                warmth = self._words([self.temperature_c - 25], 132.48)
                registers[self._TEMPERATURE : self._ACCEL] = warmth
