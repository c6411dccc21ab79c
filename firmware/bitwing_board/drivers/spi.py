"""A chip on any board's `machine.SPI`. Its bytes take a few microseconds, so it is not BUSY."""

from typing import Any

from bitwing_core.devices.transfers import DONE, SPI_READING


class SpiDevice:
    """One chip on any board's `machine.SPI`.

    `select` is the chip's `machine.Pin`, as an output that is high.
    """

    def __init__(self, spi: Any, select: Any) -> None:
        self._write = spi.write
        self._read = spi.readinto
        self._select = select
        self._register = bytearray(1)
        self._pair = bytearray(2)

    def read(self, register: int, buffer: "memoryview | bytearray") -> int:
        self._register[0] = register | SPI_READING
        self._select(0)
        self._write(self._register)
        self._read(buffer)
        self._select(1)
        return DONE

    def write(self, register: int, value: int) -> int:
        self._pair[0] = register
        self._pair[1] = value
        self._select(0)
        self._write(self._pair)
        self._select(1)
        return DONE
