"""I2C on a Pico or a Pico 2, with no waiting: a whole transfer fits in the controller's queue.

Nothing else may use the bus through `machine.I2C`. Give your own driver a `device` of this one.
"""

from time import ticks_diff, ticks_us  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

import micropython
from machine import I2C, Pin

from bitwing_board import chip_name
from bitwing_core.devices.transfers import BUSY, DONE, FAILED, NOTHING

if TYPE_CHECKING:
    from viper_types import ptr8, ptr32

# The first controller's registers on each chip, and the distance to the second's.
_BASES = {"RP2040": (0x40044000, 0x4000), "RP2350": (0x40090000, 0x8000)}
# The registers, in words, and their bits.
_TARGET = 1
_DATA = 4
_EVENTS = 13
_CLEAR_EVENTS = 16
_ENABLE = 27
_RECEIVED = 30
_READ = 0x100
_STOP = 0x200
_RESTART = 0x400
_ABORTED = 0x40
_STOPPED = 0x200

_HZ = 400_000
_STUCK_US = 3000
# A chip that was cut off in mid-byte lets go of SDA within nine clocks.
_CLOCKS_A_TURN = 3
_CLOCKING_TURNS = 3
_IDLE = 3
_NO_BYTES = bytearray()
_length = len


@micropython.viper
def _start(registers: "ptr32", address: int, register: int, value: int, count: int) -> int:
    registers[_ENABLE] = 0
    registers[_TARGET] = address
    registers[_ENABLE] = 1
    cleared: int = registers[_CLEAR_EVENTS]
    command = _READ
    if value != NOTHING:
        registers[_DATA] = register
        registers[_DATA] = value | _STOP
    elif register != NOTHING:
        registers[_DATA] = register if count else register | _STOP
        command |= _RESTART
    while count:
        count -= 1
        registers[_DATA] = command if count else command | _STOP
        command = _READ
    return cleared


@micropython.viper
def _collect(registers: "ptr32", buffer: "ptr8", count: int) -> int:
    events = registers[_EVENTS]
    if not events & _STOPPED:
        return BUSY
    if events & _ABORTED or registers[_RECEIVED] != count:
        return FAILED
    for at in range(count):
        buffer[at] = registers[_DATA]
    return DONE


class PicoI2c:
    """One of a Pico's two I2C controllers, at 400 kHz. It never waits, and frees a stuck bus."""

    def __init__(self, number: int, sda: int, scl: int) -> None:
        first, apart = _BASES[chip_name()]
        self._registers = first + number * apart
        self._number = number
        self._sda = Pin(sda)
        self._scl = Pin(scl)
        self._user: PicoI2cDevice | None = None
        self._buffer: Any = _NO_BYTES
        self._count = self._started_at = self._freeing = 0
        self._reset()

    def device(self, address: int) -> "PicoI2cDevice":
        """The chip at this address. It reads at most 15 bytes at a time."""
        return PicoI2cDevice(self, address)

    def start(self, user: "PicoI2cDevice", register: int, value: int, buffer: Any) -> None:
        """Unless another's transfer is still on the wire."""
        if self._user:
            self.settle()
        if not self._user:
            self._count = _length(buffer)
            _start(self._registers, user.address, register, value, self._count)
            self._user = user
            self._buffer = buffer
            self._started_at = ticks_us()
            user.state = BUSY

    def settle(self) -> None:
        """Gives the transfer's user its bytes and its outcome, if it has ended."""
        if self._freeing:
            state = self._free()
        else:
            state = _collect(self._registers, self._buffer, self._count)
            if state == BUSY and not 0 <= ticks_diff(ticks_us(), self._started_at) < _STUCK_US:
                self._freeing = _CLOCKING_TURNS + 1
                self._scl.init(Pin.OPEN_DRAIN, Pin.PULL_UP, value=1)
        if state != BUSY and self._user:
            self._user.state = state
            self._user = None

    def _free(self) -> int:
        """A little at a time, so that no pass is long."""
        self._freeing -= 1
        if not self._freeing:
            self._reset()
            return FAILED
        for _ in range(_CLOCKS_A_TURN):
            self._scl(0)
            self._scl(1)
        return BUSY

    def _reset(self) -> None:
        I2C(self._number, sda=self._sda, scl=self._scl, freq=_HZ)


class PicoI2cDevice:
    """One chip on a `PicoI2c`. It is a `protocols.Device`."""

    def __init__(self, bus: PicoI2c, address: int) -> None:
        self._start = bus.start
        self._settle = bus.settle
        self.address = address
        self.state = _IDLE

    def request(self, register: int, buffer: "memoryview | bytearray") -> None:
        """Starts a read, whose outcome `read` gives later."""
        if self.state == _IDLE:
            self._start(self, register, NOTHING, buffer)

    def read(self, register: int, buffer: "memoryview | bytearray", value: int = NOTHING) -> int:
        if self.state == _IDLE:
            self._start(self, register, value, buffer)
            return BUSY
        if self.state == BUSY:
            self._settle()
        state = self.state
        if state != BUSY:
            self.state = _IDLE
        return state

    def write(self, register: int, value: int) -> int:
        return self.read(register, _NO_BYTES, value)
