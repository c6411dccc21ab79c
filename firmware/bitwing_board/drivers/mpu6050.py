"""The InvenSense MPU-6050 on I2C, and the MPU-6500, 9250, 9255 and ICM-20689 sold in its place."""

from typing import Any

from bitwing_board.drivers.chip import Chip, on_i2c
from bitwing_core.devices.imu import IMU_WORDS, SAMPLE_BYTES, mpu6050_sample
from bitwing_core.devices.transfers import EXPECT, WAIT, WRITE

_ACCEL_XOUT_H = 0x3B
# It has no reset, which would take 0.1 s: every register that matters is written.
_SET_UP = (
    (EXPECT, 0x75, 0xFF, (0x68, 0x70, 0x71, 0x73, 0x98)),  # WHO_AM_I
    (WRITE, 0x6B, 0, 0x01),  # PWR_MGMT_1: awake, and clocked by the gyro.
    (WRITE, 0x6C, 0, 0x00),  # PWR_MGMT_2: every axis on.
    (WRITE, 0x19, 0, 0x00),  # SMPLRT_DIV: 1,000 samples a second.
    (WRITE, 0x1A, 0, 0x02),  # CONFIG: the 98 Hz filter.
    (WRITE, 0x1B, 0, 0x18),  # GYRO_CONFIG: 2,000 degrees a second, at 16.4 counts each.
    (WRITE, 0x1C, 0, 0x18),  # ACCEL_CONFIG: 16 g, at 2,048 counts each.
    (WRITE, 0x1D, 0, 0x02),  # The look-alikes' 99 Hz filter for the accelerometer.
    (WAIT, 35_000, 0, 0),  # For the gyro to start.
)
# A look-alike that has reset is awake, at its narrowest ranges.
_CHECKS = ((EXPECT, 0x1B, 0xFF, (0x18,)), (EXPECT, 0x1C, 0xFF, (0x18,)))


class MPU6050(Chip):
    """The MPU-6050 IMU on I2C, or an MPU-6500, MPU-9250, MPU-9255 or ICM-20689.

    `i2c` is a `PicoI2c` or a `machine.I2C`.
    """

    def __init__(self, i2c: Any, address: int = 0x68) -> None:
        device = on_i2c(i2c, address)
        own = bytearray(4 * IMU_WORDS)
        super().__init__(device, _SET_UP, _CHECKS, _ACCEL_XOUT_H, own, SAMPLE_BYTES, mpu6050_sample)
