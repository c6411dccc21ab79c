"""A UART of a Pico or a Pico 2, whose bytes DMA moves. `machine.UART` takes 5 us for each."""

from array import array
from typing import TYPE_CHECKING, Any

import micropython
from machine import mem32
from rp2 import DMA

from bitwing_board import chip_name

if TYPE_CHECKING:
    from viper_types import ptr8, ptr32

# On each chip: the first UART's data register, the distance to the second's, and the first's DREQ.
_UARTS = {"RP2040": (0x40034000, 0x4000, 20), "RP2350": (0x40070000, 0x8000, 28)}
# From the data register: where to clear bits of the mask of interrupts, and those for receiving.
_CLEAR_MASK = 0x3038
_RECEIVE_INTERRUPTS = 0x50
# A DMA channel's registers, in words.
_READ_ADDRESS = 0
_WRITE_ADDRESS = 1
_COUNT = 2
_COUNT_AND_START = 7
_MOST_COUNT = 0xFFFFFFF
_BURST_BYTES = 512
_RING_BITS = 9
_RING_MASK = 511
# The places among a receiver's own words.
_CHANNEL = 0
_RING = 1
_TAKEN = 2
_IS_RUNNING = 3


def uart_of(number: int) -> tuple[int, int]:
    """Its data register, and its DREQ for sending. That for receiving is the next."""
    first, apart, request = _UARTS[chip_name()]
    return first + number * apart, request + 2 * number


def _channel(request: int, receives: bool) -> Any:
    """A DMA channel that this DREQ paces."""
    dma = DMA()
    # MicroPython does not stop a channel that it takes back.
    dma.active(0)
    # In MicroPython 1.25, the defaults for the ring and the chain are wrong on an RP2350.
    dma.ctrl = dma.pack_ctrl(
        size=0,
        inc_read=not receives,
        inc_write=receives,
        treq_sel=request,
        ring_size=_RING_BITS if receives else 0,
        ring_sel=receives,
        chain_to=dma.channel,
    )
    return dma


@micropython.viper
def _address(buffer: "ptr8") -> int:
    return int(buffer)


@micropython.viper
def _send(channel: "ptr32", burst: "ptr32", source: "ptr32", start: int, count: int) -> int:
    if count > _BURST_BYTES:
        count = _BURST_BYTES
    first = start >> 2
    for at in range((start + count + 3 >> 2) - first):
        burst[at] = source[first + at]
    channel[_READ_ADDRESS] = int(burst) + (start & 3)
    channel[_COUNT_AND_START] = count
    return count


class PacedLog:
    """For a serial logger: DMA writes each byte to the register `data`, at this DREQ."""

    burst_bytes = _BURST_BYTES

    def __init__(self, data: int, request: int) -> None:
        self._dma = _channel(request, False)
        self._dma.write = data
        self._is_busy = self._dma.active
        self._registers = self._dma.registers
        self._burst = bytearray(_BURST_BYTES + 4)

    def write(self, buffer: Any, start: int, count: int) -> int:
        """Takes up to `burst_bytes`, or nothing while the last are going out."""
        return 0 if self._is_busy() else _send(self._registers, self._burst, buffer, start, count)


class PicoLog(PacedLog):
    """Sends the log from a Pico's UART, by DMA.

    `number` is that of a `machine.UART` which has been set up.
    """

    def __init__(self, number: int) -> None:
        super().__init__(*uart_of(number))


class PicoListener:
    """For a receiver, in place of the `machine.UART` of this number, which can then only write.

    It keeps the last 511 bytes.
    """

    def __init__(self, number: int) -> None:
        data, request = uart_of(number)
        self._dma = _channel(request + 1, True)
        mem32[data + _CLEAR_MASK] = _RECEIVE_INTERRUPTS
        # DMA wraps only within a ring that starts at a multiple of its size.
        self._room = bytearray(2 * _RING_MASK + 1)
        ring = _address(self._room) + _RING_MASK & ~_RING_MASK
        self._own = array("i", (_address(self._dma.registers), ring, 0, 0))
        self._dma.read = data

    @micropython.viper
    def any(self) -> int:
        own = ptr32(self._own)
        channel = ptr32(own[_CHANNEL])
        if not (own[_IS_RUNNING] and channel[_COUNT]):
            channel[_WRITE_ADDRESS] = own[_RING] + own[_TAKEN]
            channel[_COUNT_AND_START] = _MOST_COUNT
            own[_IS_RUNNING] = 1
        waiting: int = channel[_WRITE_ADDRESS] - own[_TAKEN] & _RING_MASK
        return waiting

    @micropython.viper
    def readinto(self, buffer: "ptr8", count: int) -> int:
        """`count` must be no more than `any` gave, and than the buffer holds."""
        own = ptr32(self._own)
        ring = ptr8(own[_RING])
        taken = own[_TAKEN]
        for at in range(count):
            buffer[at] = ring[taken + at & _RING_MASK]
        own[_TAKEN] = taken + count & _RING_MASK
        return count

    def hush(self) -> None:
        """Until the next `any`. DMA must not write to a heap that a soft reset has cleared."""
        self._dma.active(0)
        self._own[_IS_RUNNING] = 0
