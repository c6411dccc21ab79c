"""A serial logger on any pin of a Pico or a Pico 2, for when a GPS has the second UART."""

# `asm_pio` defines the names of the instructions.
# ruff: noqa: F821
# mypy: disable-error-code="name-defined,call-overload"

from machine import Pin
from rp2 import PIO, StateMachine, asm_pio

from bitwing_board.drivers.pico_uart import PacedLog

# The last of the second PIO's, since DShot takes them from the first on. Its queue, and its DREQ.
_MACHINE = 7
_QUEUE = 0x5030001C
_REQUEST = 11
_CYCLES_A_BIT = 4


@asm_pio(out_init=PIO.OUT_HIGH, set_init=PIO.OUT_HIGH, out_shiftdir=PIO.SHIFT_RIGHT, pull_thresh=8)  # type: ignore[untyped-decorator]
def _bytes() -> None:
    """8N1. The stop bit ends with the `pull` of the next byte."""
    pull()
    set(pins, 0).delay(3)
    label("bit")
    out(pins, 1).delay(2)
    jmp(not_osre, "bit")
    set(pins, 1).delay(2)


class PioLog(PacedLog):
    """Sends the log from any pin of a Pico, by PIO, when both UARTs are taken."""

    def __init__(self, number: int, baud: int) -> None:
        pin = Pin(number)
        hz = _CYCLES_A_BIT * baud
        StateMachine(_MACHINE, _bytes, freq=hz, set_base=pin, out_base=pin).active(1)
        super().__init__(_QUEUE, _REQUEST)
