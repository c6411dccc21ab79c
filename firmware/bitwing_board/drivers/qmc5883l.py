"""QST's QMC5883L compass on I2C."""

from typing import TYPE_CHECKING, Any

from bitwing_board.drivers.chip import Chip, on_i2c
from bitwing_core.control.layout import COMPASS
from bitwing_core.devices.compass import (
    COMPASS_WORDS,
    OVERFLOWED,
    SAMPLE_BYTES,
    STATUS_AT,
    qmc5883l_sample,
)
from bitwing_core.devices.transfers import BUSY, DONE, EXPECT, FETCH, WAIT, WRITE

if TYPE_CHECKING:
    from array import array

_X_LSB = 0x00
_CONTROL = 0x09
# Without pause, 200 times a second, oversampled by 512. The range is 8 gauss: 30 counts a uT.
_MEASURING = 0x1D
_INTERVAL_US = 20_000
# The QMC5883P, which is sold in its place, has this in its first register.
_LOOK_ALIKE_ADDRESS = 0x2C
_LOOK_ALIKE_IDENTITY = 0x80


class QMC5883L(Chip):
    """The QMC5883L compass, on I2C.

    `i2c` is a `PicoI2c` or a `machine.I2C`.
    """

    def __init__(self, i2c: Any, address: int = 0x0D) -> None:
        own = bytearray(4 * COMPASS_WORDS)
        set_up = (
            (FETCH, _X_LSB, bytearray(6), 0),  # Until then, its identity may read wrongly.
            (EXPECT, 0x0D, 0xFF, (0xFF,)),
            (WRITE, 0x0B, 0, 0x01),  # The period of its set and reset pulses.
            (WRITE, _CONTROL, 0, _MEASURING),
            (WAIT, 10_000, 0, 0),
        )
        # Whatever reads all ones has its identity, but fails this.
        checks = ((EXPECT, _CONTROL, 0xFF, (_MEASURING,)),)
        device = on_i2c(i2c, address)
        self._look_alike = on_i2c(i2c, _LOOK_ALIKE_ADDRESS)
        self._is_asking_it = self._is_look_alike = False
        super().__init__(
            device, set_up, checks, _X_LSB, own, SAMPLE_BYTES, qmc5883l_sample, _INTERVAL_US
        )

    def lose(self, block: "array[int]") -> None:
        block[COMPASS] = block[COMPASS + 1] = block[COMPASS + 2] = 0
        if self._own[STATUS_AT] & OVERFLOWED:
            self._own[STATUS_AT] = 0
            self.fault = "overflows: a magnet is too near"

    def _set_up(self, block: "array[int]") -> None:
        if not self._is_asking_it:
            Chip._set_up(self, block)
            return
        state = self._look_alike.read(0, self._byte)
        self._is_asking_it = state == BUSY
        self._is_look_alike = state == DONE and self._byte[0] == _LOOK_ALIKE_IDENTITY

    def _fail(self, block: "array[int]") -> None:
        Chip._fail(self, block)
        self._is_asking_it = True
        if self._is_look_alike:
            self.fault = "is really a QMC5883P, which has other registers and no driver"
