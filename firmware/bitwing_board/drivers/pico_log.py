"""A serial logger on a Pico's or a Pico 2's UART. DMA sends the bytes."""

import sys
from typing import TYPE_CHECKING, Any

import micropython
from rp2 import DMA

if TYPE_CHECKING:
    from viper_types import ptr8

# On each chip: the first UART's data register, the distance to the second's, and the first's DREQ.
_UARTS = {"RP2040": (0x40034000, 0x4000, 20), "RP2350": (0x40070000, 0x8000, 28)}


@micropython.viper
def _copy(target: "ptr8", source: "ptr8", start: int, count: int) -> None:
    for at in range(count):
        target[at] = source[start + at]


class PicoLog:
    """`number` is that of a `machine.UART` which has been set up."""

    burst_bytes = 256

    def __init__(self, number: int) -> None:
        first, apart, request = _UARTS[sys.implementation._machine[-6:]]
        self._buffer, self._dma = bytearray(self.burst_bytes), DMA()
        # The defaults for the ring and the chain are wrong on an RP2350, in MicroPython 1.25.
        self._dma.ctrl = self._dma.pack_ctrl(
            size=0,
            inc_write=False,
            treq_sel=request + 2 * number,
            ring_size=0,
            ring_sel=False,
            chain_to=self._dma.channel,
        )
        self._dma.write = first + number * apart

    def write(self, buffer: Any, start: int, count: int) -> int:
        """Takes up to `burst_bytes`, or nothing while the last are going out."""
        dma = self._dma
        if dma.active():
            return 0
        count = min(count, self.burst_bytes)
        _copy(self._buffer, buffer, start, count)
        dma.read = self._buffer
        dma.count = count
        dma.active(1)
        return count
