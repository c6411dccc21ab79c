"""Where an aircraft is in its flight. The supervisor sets it, and the other stages follow it."""

from typing import Annotated

from bitwing_core.control.modes import CRASHED, STOPPED
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Between

# The bits of `failsafe`: why it is coming down by itself.
RADIO_LOST, BATTERY_SPENT = 1, 2


class Flight(State):
    """A multirotor is AIRBORNE as soon as it may be, and `aloft` once it is seen to move.

    So no doubt stops a motor in the air, and nothing is learnt or wound up on the ground.
    """

    phase: Annotated[int, Between(STOPPED, CRASHED)]
    aloft: bool
    failsafe: Annotated[int, Between(0, RADIO_LOST | BATTERY_SPENT)]
