"""A sensor on I2C or SPI. It is set up a step at a time, and again if it resets."""

from time import ticks_diff  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

from bitwing_core.control.layout import PERIOD, TIME
from bitwing_core.devices.transfers import (
    BUSY,
    DONE,
    EXPECT,
    FAILED,
    FETCH,
    I2C_BYTE_US,
    I2C_OVERHEAD_US,
    WAIT,
    WRITE,
)

if TYPE_CHECKING:
    from array import array
    from collections.abc import Callable, Sequence

    from bitwing_board.protocols import Device

    # WRITE: a register, the bits to keep of the last byte read, and the bits to set.
    # EXPECT: a register, a mask, and the values that it may then have.
    # FETCH: a register, and the buffer to fill from it on.
    # WAIT: microseconds.
    Step = tuple[int, int, Any, Any]

# So many readings in a row with no new sample mean that the chip has reset.
_PATIENCE = 5
# A slower loop has time for one more step of the set-up in each so long of its period.
_STEP_US = 2000
# Beside the states of a transfer.
_UNEXPECTED = 4


def on_i2c(bus: Any, address: int) -> "Device":
    """The chip at this address of a `PicoI2c`, or of a `machine.I2C`."""
    if hasattr(bus, "device"):
        return bus.device(address)  # type: ignore[no-any-return]
    from bitwing_board.drivers.i2c import I2cDevice

    return I2cDevice(bus, address)


class Chip:
    """`take` is the kernel that makes inputs of the first `count` bytes of `own`.

    It is read in every tick, or else every `interval_us`.
    The `checks` follow the set-up, and any failure of the bus, as the chip may have lost power.
    `fault` says why it gives no samples, and is empty while it does.
    """

    def __init__(
        self,
        device: "Device",
        set_up: "Sequence[Step]",
        checks: "Sequence[Step]",
        register: int,
        own: bytearray,
        count: int,
        take: "Callable[[Any, Any], int]",
        interval_us: int = 0,
    ) -> None:
        self._fetch = device.read
        self._store = device.write
        self._register = register
        self._own = own
        self._take = take
        self._interval_us = interval_us
        self._sample = memoryview(own)[:count]
        self._steps = list(set_up) + list(checks)
        self._check_count = len(checks)
        self._steps_left = len(self._steps)
        self._byte = bytearray(1)
        self._stepped_at = self._missed = self._idle_ticks = 0
        self.fault = "is being set up"
        self._request: Any = None if interval_us else getattr(device, "request", None)
        self.lead_us = I2C_OVERHEAD_US + count * I2C_BYTE_US if self._request else 0

    def request(self) -> None:
        """Starts the next reading, so that it has come by the time of `read`."""
        if not self._steps_left:
            self._request(self._register, self._sample)

    def read(self, block: "array[int]") -> None:
        """Sets its inputs, if it has a new sample."""
        if self._idle_ticks > 0:
            self._idle_ticks -= 1
        elif self._steps_left:
            self._set_up(block)
        else:
            state = self._fetch(self._register, self._sample)
            if state == BUSY:
                return
            if state == DONE and self._take(self._own, block):
                self._missed = 0
                self.fault = ""
            else:
                self._miss(block, state)
            if self._interval_us:
                self._rest(block)

    def lose(self, block: "array[int]") -> None:
        """For a sensor with no bit in FRESH, which has to say in its inputs that it is missing."""

    def _rest(self, block: "array[int]") -> None:
        self._idle_ticks = self._interval_us // block[PERIOD] - 2

    def _miss(self, block: "array[int]", state: int) -> None:
        self._missed += 1
        if self._missed >= _PATIENCE:
            self._start_again(block, "gives no new sample")
        elif state == FAILED:
            self._steps_left = self._check_count

    def _start_again(self, block: "array[int]", fault: str) -> None:
        self._steps_left = len(self._steps)
        self._missed = 0
        self.fault = fault
        self.lose(block)

    def _set_up(self, block: "array[int]") -> None:
        for _ in range(2 + block[PERIOD] // _STEP_US):
            state = self._do(self._steps[-self._steps_left], block[TIME])
            if state == FAILED:
                self._fail(block)
            elif state == _UNEXPECTED:
                self._start_again(block, "is another part, or does not keep its settings")
            if state != DONE:
                return
            self._stepped_at = block[TIME]
            self._steps_left -= 1
            if not self._steps_left:
                return

    def _do(self, step: "Step", now: int) -> int:
        if step[0] == WRITE:
            return self._store(step[1], self._byte[0] & step[2] | step[3])
        if step[0] == WAIT:
            return BUSY if 0 <= ticks_diff(now, self._stepped_at) < step[1] else DONE
        state = self._fetch(step[1], step[2] if step[0] == FETCH else self._byte)
        if state == DONE and step[0] == EXPECT and self._byte[0] & step[2] not in step[3]:
            return _UNEXPECTED
        return state

    def _fail(self, block: "array[int]") -> None:
        """A check is tried again: a bus that comes back need not cost a whole set-up."""
        if self._steps_left > self._check_count:
            self._steps_left = len(self._steps)
        self.fault = "does not answer"
        self.lose(block)
