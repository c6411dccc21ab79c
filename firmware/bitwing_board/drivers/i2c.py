"""A chip on any board's `machine.I2C`, which waits for the wire or for its own timeout."""

from typing import Any

from micropython import heap_lock, heap_unlock

from bitwing_core.devices.transfers import DONE, FAILED, NOTHING


class I2cDevice:
    """With the heap locked, MicroPython raises a spare exception, so failures make no garbage."""

    def __init__(self, i2c: Any, address: int) -> None:
        self._i2c, self._address = i2c, address
        self._register, self._pair = bytearray(1), bytearray(2)

    def read(self, register: int, buffer: "memoryview | bytearray") -> int:
        heap_lock()
        try:
            if register == NOTHING:
                self._i2c.readfrom_into(self._address, buffer)
            else:
                self._i2c.readfrom_mem_into(self._address, register, buffer)
            return DONE
        except OSError:
            return FAILED
        finally:
            heap_unlock()

    def write(self, register: int, value: int) -> int:
        data = self._register if value == NOTHING else self._pair
        data[-1] = value & 0xFF
        data[0] = register
        heap_lock()
        try:
            return DONE if self._i2c.writeto(self._address, data) == len(data) else FAILED
        except OSError:
            return FAILED
        finally:
            heap_unlock()
