"""Infineon's DPS310 barometer on I2C."""

from typing import TYPE_CHECKING, Any

from bitwing_board.drivers.chip import Chip, on_i2c
from bitwing_core.control.layout import PRESSURE
from bitwing_core.devices.barometers import BAROMETER_WORDS, SAMPLE_BYTES, TRIM_AT, dps310_sample
from bitwing_core.devices.transfers import EXPECT, FETCH, WAIT, WRITE

if TYPE_CHECKING:
    from array import array

_PSR_B2 = 0x00
_MEAS_CFG = 0x08
# 32 samples a second, oversampled by 16.
_RATE = 0x54
_INTERVAL_US = 30_000


class DPS310(Chip):
    """The DPS310 barometer, on I2C.

    `i2c` is a `PicoI2c` or a `machine.I2C`.
    """

    def __init__(self, i2c: Any, address: int = 0x77) -> None:
        own = bytearray(4 * BAROMETER_WORDS)
        trim = memoryview(own)[TRIM_AT:]
        set_up = (
            (EXPECT, 0x0D, 0xFF, (0x10,)),
            (WRITE, 0x0C, 0, 0x09),  # A reset.
            (WAIT, 45_000, 0, 0),
            (EXPECT, _MEAS_CFG, 0xC0, (0xC0,)),  # The sensor and its coefficients are ready.
            (FETCH, 0x10, trim[:9], 0),  # Longer reads fail.
            (FETCH, 0x19, trim[9:18], 0),
            (WRITE, 0x0E, 0, 0xA5),  # These five mend the chips that read a wrong temperature.
            (WRITE, 0x0F, 0, 0x96),
            (WRITE, 0x62, 0, 0x02),
            (WRITE, 0x0E, 0, 0),
            (WRITE, 0x0F, 0, 0),
            (WRITE, 0x06, 0, _RATE),
            (EXPECT, 0x28, 0, (0,)),
            (WRITE, 0x07, 0x80, _RATE),  # With the thermometer that the coefficients are for.
            (WRITE, 0x09, 0, 0x0C),  # The shifts that oversampling by 16 needs.
            (WRITE, _MEAS_CFG, 0, 0x07),  # Without pause.
            (WAIT, 70_000, 0, 0),
        )
        checks = ((EXPECT, _MEAS_CFG, 0x07, (0x07,)),)
        device = on_i2c(i2c, address)
        super().__init__(
            device, set_up, checks, _PSR_B2, own, SAMPLE_BYTES, dps310_sample, _INTERVAL_US
        )

    def lose(self, block: "array[int]") -> None:
        block[PRESSURE] = 0
