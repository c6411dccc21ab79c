"""A glider's modes, and what each asks of the control laws."""

from typing import Annotated, NamedTuple

from bitwing_core.control.outputs import ARMED, DISARMED, FAILSAFE, MANUAL, Outputs
from bitwing_core.control.radio import Radio, Stick
from bitwing_core.control.supervisor import Arming, Events, may_arm, next_state
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.state import State

# With no radio, it circles at this part of its greatest bank.
FAILSAFE_ROLL = 0.4
# Sets of modes, with a bit for each.
STOPPED = 1 << DISARMED
FLYING = 1 << ARMED | 1 << FAILSAFE | 1 << MANUAL


class GuidanceSettings(NamedTuple):
    max_bank_sine: float


class Setpoint(State):
    """The last three go straight to the surfaces: the rudder always, and the others `by_hand`."""

    by_hand: bool = True
    wanted_bank_sine: Stick
    wanted_speed_ratio: Annotated[float, Real(0.5, 1.5, step=2e-4)] = 1
    direct_aileron: Stick
    direct_elevator: Stick
    direct_rudder: Stick


def supervise(outputs: Outputs, arming: Arming, events: Events) -> None:
    """Sets the mode."""
    arms = outputs.mode == DISARMED and may_arm(arming, events, 0)
    transitions = (
        (FLYING, events.switched_off, DISARMED),
        (STOPPED, arms, ARMED),
        (FLYING, events.imu_lost, MANUAL),
        (FLYING, events.radio_lost, FAILSAFE),
        (FLYING, True, ARMED),
    )
    outputs.mode = next_state(outputs.mode, transitions)


def guide(
    setpoint: Setpoint, radio: Radio, events: Events, outputs: Outputs, settings: GuidanceSettings
) -> None:
    """Disarmed, or with no IMU, the surfaces follow the sticks. With no radio, it circles."""
    roll, pitch, yaw = radio.roll_stick, radio.pitch_stick, radio.yaw_stick
    if events.radio_lost:
        roll = FAILSAFE_ROLL if outputs.mode == FAILSAFE else 0
        pitch = yaw = 0
    setpoint.by_hand = outputs.mode in (DISARMED, MANUAL)
    setpoint.wanted_bank_sine = roll * settings.max_bank_sine
    setpoint.wanted_speed_ratio = 1 + pitch / 2
    setpoint.direct_aileron = roll
    setpoint.direct_elevator = -pitch
    setpoint.direct_rudder = yaw
