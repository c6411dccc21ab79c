"""A wing's PWM servos beside DShot motors. With PWM motors, `PulseOutputs` drives them all."""

from typing import TYPE_CHECKING

from bitwing_board.drivers.dshot import DShot
from bitwing_core.devices.dshot import FIRST_OUTPUT

if TYPE_CHECKING:
    from array import array
    from collections.abc import Sequence

    from bitwing_board.protocols import Outputs


class ServosAndDShot(DShot):
    """The tick's first outputs go to `servos`, and the rest to the motors on `pins`."""

    def __init__(
        self, servos: "Outputs", pins: "Sequence[int]", kilobits: int, least_us: int, most_us: int
    ) -> None:
        super().__init__(pins, kilobits, least_us, most_us)
        self._own[FIRST_OUTPUT] = servos.count
        self._write_servos = servos.write
        self.count += servos.count

    def write(self, block: "array[int]") -> None:
        """The motors come first, so that a fault in the servos' driver cannot keep them running."""
        DShot.write(self, block)
        self._write_servos(block)
