"""The parts that `[board]` can name, and the facts about each that the desktop needs."""

from collections.abc import Mapping
from fractions import Fraction
from types import MappingProxyType
from typing import NamedTuple

from bitwing_core.devices import ubx_commands


class Part(NamedTuple):
    """`driver` is a class in the module of the same name as the part.

    `scales` are the keys of `[control.sensors]` that follow from it, as its driver sets it up.
    `worst_us` is the most that it adds to a pass on `virtual:pico`.
    """

    driver: str
    worst_us: int
    scales: Mapping[str, Fraction] = MappingProxyType({})
    # Its usual one, if it is on I2C.
    address: int = 0
    baud: int = 0


_WIDEST_RANGES = {"gyro_counts_per_deg_s": Fraction("16.4"), "accel_counts_per_g": Fraction(2048)}
_ELEVEN_BITS = {"channel_low_counts": Fraction(172), "channel_high_counts": Fraction(1811)}
_MICROSECONDS = {"channel_low_counts": Fraction(1000), "channel_high_counts": Fraction(2000)}
# From -1 to 1 psi is 80% of its 14 bits.
_ONE_PSI = {"pitot_counts_per_pa": Fraction("0.8") * 16383 / (2 * Fraction("6894.757"))}

IMUS = {
    "mpu6050": Part("MPU6050", 240, _WIDEST_RANGES, address=0x68),
    "icm42688": Part("ICM42688", 100, _WIDEST_RANGES),
}
BAROMETERS = {
    "bmp280": Part("BMP280", 170, address=0x76),
    "dps310": Part("DPS310", 160, address=0x77),
}
PITOTS = {"ms4525do": Part("MS4525DO", 170, _ONE_PSI, address=0x28)}
COMPASSES = {"qmc5883l": Part("QMC5883L", 180, address=0x0D)}
# At the range of 8 gauss that its driver sets.
COMPASS_COUNTS_PER_UT = 30
GPSES = {"ublox": Part("UBlox", 200, baud=ubx_commands.BAUD)}
RECEIVERS = {
    "crsf": Part("CRSF", 210, _ELEVEN_BITS, baud=420_000),
    "sbus": Part("SBUS", 450, _ELEVEN_BITS, baud=100_000),
    "ibus": Part("IBus", 210, _MICROSECONDS, baud=115_200),
}
PARTS = IMUS | BAROMETERS | PITOTS | COMPASSES | GPSES | RECEIVERS
# In thousands of bits a second.
DSHOT_RATES = {"dshot150": 150, "dshot300": 300, "dshot600": 600}
# A Pico's converter reads 3.3 V as 65,535.
ADC_COUNTS_PER_V = Fraction(65535) / Fraction("3.3")
