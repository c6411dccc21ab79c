"""A chip on the SPI of a Pico or a Pico 2, in half the time of `SpiDevice`."""

from array import array
from typing import TYPE_CHECKING, Any

import micropython
from machine import Pin

from bitwing_board import chip_name
from bitwing_core.devices.transfers import DONE, SPI_READING

if TYPE_CHECKING:
    from viper_types import ptr8, ptr32

# On each chip: the first controller's registers, the distance to the second's, and the registers
# that lower and raise a pin.
_CHIPS = {
    "RP2040": (0x4003C000, 0x4000, 0xD0000018, 0xD0000014),
    "RP2350": (0x40080000, 0x8000, 0xD0000020, 0xD0000018),
}
# The controller's registers, in words, and a bit of its status.
_DATA = 2
_STATUS = 3
_HAS_RECEIVED = 4
# The places among its own words.
_CONTROLLER = 0
_LOWER = 1
_RAISE = 2
_SELECT = 3
_length: Any = len


@micropython.viper
def _transfer(own: "ptr32", first: int, later: int, buffer: "ptr8", count: int) -> int:
    """It keeps one byte ahead, so the clock never pauses. The chip cannot hold it up."""
    controller = ptr32(own[_CONTROLLER])
    ptr32(own[_LOWER])[0] = own[_SELECT]
    controller[_DATA] = first
    for at in range(count + 1):
        if at < count:
            controller[_DATA] = later
        while not controller[_STATUS] & _HAS_RECEIVED:
            pass
        # The byte that came with the register's number is overwritten by the next.
        buffer[at - 1 if at else 0] = controller[_DATA]
    ptr32(own[_RAISE])[0] = own[_SELECT]
    return DONE


class PicoSpiDevice:
    """One chip on a Pico's SPI, driven through the controller's registers.

    `number` is that of a `machine.SPI` which has been set up, and `select` the chip's pin.
    """

    def __init__(self, number: int, select: int) -> None:
        first, apart, lower, raise_ = _CHIPS[chip_name()]
        Pin(select, Pin.OUT, value=1)
        self._own = array("I", (first + number * apart, lower, raise_, 1 << select))
        self._spare = bytearray(1)

    def write(self, register: int, value: int) -> int:
        return _transfer(self._own, register, value, self._spare, 1)

    @micropython.viper
    def read(self, register: int, buffer: object) -> int:
        return int(_transfer(self._own, register | SPI_READING, 0, buffer, _length(buffer)))
