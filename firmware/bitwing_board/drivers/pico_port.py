"""A UART of a Pico or a Pico 2 that sends without waiting, and changes its baud with no heap."""

from typing import TYPE_CHECKING, Any

import micropython
from machine import mem32

from bitwing_board.drivers.pico_uart import PicoListener, uart_of

if TYPE_CHECKING:
    from viper_types import ptr8, ptr32

# The registers, in words, and their bits.
_DATA = 0
_FLAGS = 6
_WHOLE_DIVISOR = 9
_DIVISOR_64THS = 10
_LINE = 11
_CONTROL = 12
_BUSY = 0x08
_FULL = 0x20


@micropython.viper
def _fill(registers: "ptr32", message: "ptr8", start: int, count: int) -> int:
    sent = 0
    while sent < count and not registers[_FLAGS] & _FULL:
        registers[_DATA] = message[start + sent]
        sent += 1
    return sent


@micropython.viper
def _flags(registers: "ptr32") -> int:
    return registers[_FLAGS]  # type: ignore[no-any-return]


@micropython.viper
def _divide(registers: "ptr32", divisor_64ths: int) -> None:
    control = registers[_CONTROL]
    registers[_CONTROL] = 0
    registers[_WHOLE_DIVISOR] = divisor_64ths >> 6
    registers[_DIVISOR_64THS] = divisor_64ths & 63
    # The divisor takes effect only with this write.
    registers[_LINE] = registers[_LINE]
    registers[_CONTROL] = control


class PicoPort(PicoListener):
    """A Pico's UART for a GPS, whose baud can change while the loop runs.

    In place of the `machine.UART` of this number, which has been set up at this baud.
    """

    def __init__(self, number: int, baud: int) -> None:
        super().__init__(number)
        self._uart: Any = uart_of(number)[0]
        whole, rest = mem32[self._uart + 4 * _WHOLE_DIVISOR], mem32[self._uart + 4 * _DIVISOR_64THS]
        # Four times its clock's rate, which fits a small int up to 268 MHz.
        self._clock = (64 * whole + rest) * baud

    def write(self, message: Any, start: int, count: int) -> int:
        """Takes as many as its queue has room for, and returns how many."""
        return _fill(self._uart, message, start, count)

    def txdone(self) -> bool:
        """Whether the last byte has left."""
        return not _flags(self._uart) & _BUSY

    def tune(self, baud: int) -> None:
        """A byte that is on its way in or out is lost."""
        _divide(self._uart, (self._clock + (baud >> 1)) // baud)
