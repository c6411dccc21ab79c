"""A multirotor's modes, and what each asks of the control laws."""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.outputs import ARMED, BAD_BATTERY, DISARMED, FAILSAFE, Outputs
from bitwing_core.control.radio import LOW_THROTTLE, Radio
from bitwing_core.control.supervisor import FLYING, STOPPED, Events, next_mode
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import coarse, sqrt
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector

# The cosine of the steepest tilt at which it arms.
ARMING_UPRIGHTNESS = 0.9
# 95% of the weight. With no height sensor, less sinks too fast, and more may never come down.
FAILSAFE_THROTTLE = 0.475


class GuidanceSettings(NamedTuple):
    """`weight` is the collective that hovers. After `failsafe_us` with no radio, it stops."""

    max_tilt_sine: float
    max_yaw_rate_rad_s: float
    weight: float
    failsafe_us: int


class Setpoint(State):
    """`collective` is a part of the reference thrust. While it `idles`, nothing is controlled."""

    wanted_down: Annotated[Vector, Real(-1, 1, step=3e-4, within=0.002)] = Vector(0, 0, 1)
    wanted_yaw_rate_rad_s: Annotated[float, Real(-3.2, 3.2, step=3e-4)]
    collective: Annotated[float, Real(0, 3, step=1e-4, within=0.005)]
    idles: bool = True


def supervise(
    outputs: Outputs, events: Events, radio: Radio, attitude: Attitude, settings: GuidanceSettings
) -> None:
    """Sets the mode."""
    is_fit = attitude.down.z > ARMING_UPRIGHTNESS and not outputs.status & BAD_BATTERY
    is_down = radio.throttle_stick < LOW_THROTTLE or radio.radio_age_us > settings.failsafe_us
    transitions = (
        (FLYING, events.switched_off, DISARMED),
        (STOPPED, events.asked_to_arm and is_fit, ARMED),
        (FLYING, events.imu_lost, DISARMED),
        (FLYING, events.radio_lost and is_down, DISARMED),
        (FLYING, events.radio_lost, FAILSAFE),
        (FLYING, True, ARMED),
    )
    outputs.mode = next_mode(outputs.mode, transitions)


def guide(
    setpoint: Setpoint,
    radio: Radio,
    attitude: Attitude,
    outputs: Outputs,
    settings: GuidanceSettings,
) -> None:
    """Follows the sticks. In failsafe it levels and sinks, on no more than the pilot's thrust."""
    sticks = Vector(radio.roll_stick, radio.pitch_stick, radio.yaw_stick)
    throttle = radio.throttle_stick
    if outputs.mode == FAILSAFE:
        sticks = Vector(0, 0, 0)
        throttle = coarse(min(throttle, FAILSAFE_THROTTLE), 3e-4)
    forward = coarse(sticks.y * settings.max_tilt_sine, 3e-4)
    right = coarse(sticks.x * settings.max_tilt_sine, 3e-4)
    upright = coarse(sqrt(max(1 - forward**2 - right**2, 0)), 3e-4)
    setpoint.wanted_down = Vector(forward, right, upright)
    setpoint.wanted_yaw_rate_rad_s = sticks.z * settings.max_yaw_rate_rad_s
    setpoint.idles = outputs.mode == DISARMED or throttle < LOW_THROTTLE
    setpoint.collective = (
        0 if setpoint.idles else throttle * attitude.load_factor * (2 * settings.weight)
    )
