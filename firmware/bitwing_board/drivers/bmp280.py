"""Bosch's BMP280 barometer on I2C, and the BME280."""

from typing import TYPE_CHECKING, Any

from bitwing_board.drivers.chip import Chip, on_i2c
from bitwing_core.control.layout import PRESSURE
from bitwing_core.devices.barometers import BAROMETER_WORDS, SAMPLE_BYTES, TRIM_AT, bmp280_sample
from bitwing_core.devices.transfers import EXPECT, FETCH, WAIT, WRITE

if TYPE_CHECKING:
    from array import array

_PRESS_MSB = 0xF7
# Without pause, oversampling the temperature by 2 and the pressure by 8: a sample takes 25 ms.
_MEASURING = 0x53
_INTERVAL_US = 25_000


class BMP280(Chip):
    """The BMP280 or BME280 barometer, on I2C.

    `i2c` is a `PicoI2c` or a `machine.I2C`.
    """

    def __init__(self, i2c: Any, address: int = 0x76) -> None:
        own = bytearray(4 * BAROMETER_WORDS)
        trim = memoryview(own)[TRIM_AT:]
        set_up = (
            (EXPECT, 0xD0, 0xFF, (0x58, 0x60)),
            (WRITE, 0xE0, 0, 0xB6),  # A reset, since it takes a filter only while it sleeps.
            (WAIT, 5000, 0, 0),
            (FETCH, 0x88, trim[:12], 0),
            (FETCH, 0x94, trim[12:], 0),
            (WRITE, 0xF5, 0, 0x04),  # The lightest filter, with which it gives all 20 bits.
            (WRITE, 0xF4, 0, _MEASURING),
            (WAIT, 30_000, 0, 0),
        )
        checks = ((EXPECT, 0xF4, 0xFF, (_MEASURING,)),)
        device = on_i2c(i2c, address)
        super().__init__(
            device, set_up, checks, _PRESS_MSB, own, SAMPLE_BYTES, bmp280_sample, _INTERVAL_US
        )

    def lose(self, block: "array[int]") -> None:
        block[PRESSURE] = 0
