"""A chip on any board's `machine.I2C`, which waits for the wire or for its own timeout."""

from typing import Any

from micropython import heap_lock, heap_unlock

from bitwing_core.devices.transfers import DONE, FAILED, NOTHING

# In the place of a register to read.
_WRITING = 256


class I2cDevice:
    """With the heap locked, MicroPython raises a spare exception, so failures make no garbage."""

    def __init__(self, i2c: Any, address: int) -> None:
        self._i2c = i2c
        self._address = address
        self._register = bytearray(1)
        self._pair = bytearray(2)

    def read(self, register: int, buffer: "memoryview | bytearray") -> int:
        return self._locked(register, buffer)

    def write(self, register: int, value: int) -> int:
        data = self._register if value == NOTHING else self._pair
        data[-1] = value & 0xFF
        data[0] = register
        return self._locked(_WRITING, data)

    def _locked(self, register: int, buffer: "memoryview | bytearray") -> int:
        heap_lock()
        state = self._transfer(register, buffer)
        heap_unlock()
        return state

    def _transfer(self, register: int, buffer: "memoryview | bytearray") -> int:
        try:
            if register == _WRITING:
                return DONE if self._i2c.writeto(self._address, buffer) == len(buffer) else FAILED
            if register == NOTHING:
                self._i2c.readfrom_into(self._address, buffer)
            else:
                self._i2c.readfrom_mem_into(self._address, register, buffer)
        except OSError:
            return FAILED
        except BaseException:
            heap_unlock()
            raise
        return DONE
