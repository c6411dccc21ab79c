"""The samples of InvenSense's IMUs: seven big-endian numbers, of which one is the temperature."""

from bitwing_core.control.layout import ACCEL, FRESH, FRESH_IMU, GYRO
from bitwing_core.devices.octets import big_16, has_changed, signed
from bitwing_core.fixed.words import Words, kernel

# The driver's own words are the sample, and then the one before.
SAMPLE_BYTES = 14
_SAMPLE_WORDS = 4
IMU_WORDS = 2 * _SAMPLE_WORDS
# Two numbers of -32768, as an ICM-42688 reads while it is off.
_INVALID_PAIR = 0x00800080


def _sample(own: Words, block: Words, accel_at: int, gyro_at: int) -> int:
    # A working chip's noise never repeats a sample.
    if not has_changed(own, _SAMPLE_WORDS, _SAMPLE_WORDS):
        return False
    # A chip that has reset reads zeros, and a loose wire zeros or ones.
    if own[0] | own[1] | own[2] == 0 or own[0] & own[1] & own[2] == -1:
        return False
    for axis in range(3):
        block[ACCEL + axis] = signed(big_16(own, accel_at + 2 * axis), 16)
        block[GYRO + axis] = signed(big_16(own, gyro_at + 2 * axis), 16)
    block[FRESH] |= FRESH_IMU
    return True


@kernel
def mpu6050_sample(own: Words, block: Words) -> int:
    """Sets ACCEL and GYRO, in counts. Returns whether the sample is new."""
    return _sample(own, block, 0, 8)


@kernel
def icm42688_sample(own: Words, block: Words) -> int:
    """Sets ACCEL and GYRO, in counts. Returns whether the sample is new."""
    if own[2] == _INVALID_PAIR and big_16(own, 12) == 0x8000:
        return False
    return _sample(own, block, 2, 8)
