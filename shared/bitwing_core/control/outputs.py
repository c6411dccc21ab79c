"""What a tick gives the loop: pulse widths, its mode and its flags."""

from collections.abc import Sequence
from typing import Annotated

from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import SMALL_MAX, Between, Size

MAX_OUTPUTS = 8
# The modes. MANUAL is a wing that follows the sticks, by choice or since it has lost its IMU.
DISARMED, ARMED, FAILSAFE, MANUAL = range(4)
# The bits of `status`, above those of the other kernels. From bit 16 up, they are the user's.
LONG_GAP, SPIKE, TILT_SATURATED, YAW_SATURATED, BAD_BATTERY, STALL_PROTECTED, NO_AIRSPEED = (
    1 << bit for bit in range(8, 15)
)
LOW_BATTERY = 1 << 15
PULSE_NAMES = tuple(f"pulse_{n}_us" for n in range(1, MAX_OUTPUTS + 1))


class Outputs(State):
    """`status` holds this tick's flags.

    The pulses have no `within`: gains multiply each rounding, so no bound suits every airframe.
    """

    status: Annotated[int, Between(0, SMALL_MAX)]
    pulses_us: Annotated[
        tuple[float, ...], Real(0, 3500, step=1), Size(MAX_OUTPUTS), Columns(PULSE_NAMES)
    ]
    mode: Annotated[int, Between(DISARMED, MANUAL)]

    def set_pulses(self, pulses_us: Sequence[float]) -> None:
        """Sets the first so many."""
        self.pulses_us = (*pulses_us, *self.pulses_us[len(pulses_us) :])
