"""The InvenSense ICM-42688-P on SPI, in mode 0 or 3, at up to 24 MHz."""

from typing import TYPE_CHECKING

from bitwing_board.drivers.chip import Chip
from bitwing_core.devices.imu import IMU_WORDS, SAMPLE_BYTES, icm42688_sample
from bitwing_core.devices.transfers import EXPECT, WAIT, WRITE

if TYPE_CHECKING:
    from bitwing_board.protocols import Device

_TEMP_DATA1 = 0x1D
_BANK = 0x76
# The anti-alias filter's three settings, for 258 Hz and for 126 Hz.
_FILTERS = (6, 36, 10), (3, 9, 12)
_CHECKS = (
    (EXPECT, 0x4E, 0x0F, (0x0F,)),
    (EXPECT, 0x4F, 0xFF, (0x04,)),
    (EXPECT, 0x50, 0xFF, (0x04,)),
)


class ICM42688(Chip):
    """The ICM-42688-P IMU, on SPI.

    `device` is a `SpiDevice` or a `PicoSpiDevice`. `rate_hz` is the loop's.
    """

    def __init__(self, device: "Device", rate_hz: int) -> None:
        delta, square, shift = _FILTERS[rate_hz < 600]
        set_up = (
            (WRITE, _BANK, 0, 0),
            (EXPECT, 0x75, 0xFF, (0x47,)),  # WHO_AM_I
            (WRITE, 0x11, 0, 0x01),  # A reset, since the filters are set with the sensors off.
            (WAIT, 1500, 0, 0),
            (EXPECT, 0x4D, 0, (0,)),
            (WRITE, 0x4D, 0x3F, 0x40),  # No automatic range, which stalls the gyro.
            (WRITE, _BANK, 0, 1),
            (WRITE, 0x0C, 0, delta),
            (WRITE, 0x0D, 0, square),
            (WRITE, 0x0E, 0, shift << 4),
            (WRITE, _BANK, 0, 2),
            (WRITE, 0x03, 0, delta << 1),
            (WRITE, 0x04, 0, square),
            (WRITE, 0x05, 0, shift << 4),
            (WRITE, _BANK, 0, 0),
            (WRITE, 0x52, 0, 0xFF),  # The output filters with the least delay.
            (WRITE, 0x4E, 0, 0x0F),  # On, with low noise.
            (WAIT, 1500, 0, 0),
            (WRITE, 0x4F, 0, 0x04),  # 2,000 degrees a second, at 4 kHz.
            (WRITE, 0x50, 0, 0x04),  # 16 g, at 4 kHz.
            (WAIT, 45_000, 0, 0),  # For the gyro to start.
        )
        own = bytearray(4 * IMU_WORDS)
        super().__init__(device, set_up, _CHECKS, _TEMP_DATA1, own, SAMPLE_BYTES, icm42688_sample)
