"""Which of a Pico's pins can do what. A Pico 2 has the same functions on the same pins."""

from collections.abc import Callable
from typing import NamedTuple

# Those on the board's edge, by their GP numbers.
PINS = (*range(23), 26, 27, 28)
ADC_PINS = (26, 27, 28)
CHIPS = ("RP2040", "RP2350", "RP2350-RISCV")


class Function(NamedTuple):
    """A signal of a peripheral. It is on each pin that leaves `remainder` of `every`."""

    name: str
    every: int
    remainder: int
    unit_of: Callable[[int], int]

    def pins(self, unit: int | None = None) -> list[int]:
        """Those that carry it, for this one of the peripherals or for any."""
        able = (pin for pin in PINS if pin % self.every == self.remainder)
        return [pin for pin in able if unit in (None, self.unit_of(pin))]


def uart_of(pin: int) -> int:
    """The number of the UART that this GP number can be a pin of."""
    return (pin + 4) >> 3 & 1


def spi_of(pin: int) -> int:
    """The number of the SPI controller that this GP number can be a pin of."""
    return pin >> 3 & 1


def i2c_of(pin: int) -> int:
    """The number of the I2C controller that this GP number can be a pin of."""
    return pin >> 1 & 1


def pwm_slice_of(pin: int) -> int:
    """A slice has one frequency, and two outputs: its even pins and its odd ones."""
    return pin >> 1 & 7


# By their keys in `[board]`.
FUNCTIONS = {
    "tx": Function("UART", 4, 0, uart_of),
    "rx": Function("UART", 4, 1, uart_of),
    "miso": Function("SPI", 4, 0, spi_of),
    "sck": Function("SPI", 4, 2, spi_of),
    "mosi": Function("SPI", 4, 3, spi_of),
    "sda": Function("I2C", 2, 0, i2c_of),
    "scl": Function("I2C", 2, 1, i2c_of),
}
