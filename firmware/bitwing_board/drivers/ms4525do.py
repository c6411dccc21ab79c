"""TE's MS4525DO differential pressure sensor on I2C, for a pitot tube. It has no registers."""

from typing import TYPE_CHECKING, Any

from bitwing_board.drivers.chip import Chip, on_i2c
from bitwing_core.devices.pitot import PITOT_WORDS, RISES_AT, SAMPLE_BYTES, ms4525do_sample
from bitwing_core.devices.transfers import NOTHING, WAIT, WRITE

if TYPE_CHECKING:
    from array import array

# One byte starts each measurement.
_MEASURE = (WRITE, 0, 0, NOTHING), (WAIT, 2000, 0, 0)
_INTERVAL_US = 10_000


class MS4525DO(Chip):
    """The MS4525DO differential pressure sensor of 1 psi, on I2C, for a pitot tube.

    `i2c` is a `PicoI2c` or a `machine.I2C`. With the usual tubing, counts fall with airspeed.
    """

    def __init__(self, i2c: Any, address: int = 0x28, reversed: bool = False) -> None:
        device = on_i2c(i2c, address)
        own = bytearray(4 * PITOT_WORDS)
        own[RISES_AT] = reversed
        super().__init__(
            device, (), _MEASURE, NOTHING, own, SAMPLE_BYTES, ms4525do_sample, _INTERVAL_US
        )

    def _rest(self, block: "array[int]") -> None:
        Chip._rest(self, block)
        self._steps_left = len(_MEASURE)
