"""A multirotor's flight modes, and the attitude that each asks for."""

from typing import NamedTuple

from bitwing_core.control.inputs import RadioSample
from bitwing_core.control.modes import LAND, chosen
from bitwing_core.control.multirotor.motion import Motion
from bitwing_core.control.multirotor.setpoint import Setpoint
from bitwing_core.control.phase import RADIO_LOST, Flight
from bitwing_core.control.radio import Radio, RadioSettings
from bitwing_core.fixed.functions import coarse
from bitwing_core.fixed.vector import Vector

# With no radio, it leans against its airspeed by this much, up to a limit.
BRAKING_RAD_PER_M_S, MAX_BRAKING_RAD = 0.05, 0.26
_STEP = 2e-4


class GuidanceSettings(NamedTuple):
    """`modes` are those of the switch's positions, from low to high."""

    max_tilt_rad: float
    max_rate_rad_s: float
    max_yaw_rate_rad_s: float
    modes: tuple[int, ...]


def tilt_rad(forward: float, right: float, settings: GuidanceSettings) -> tuple[float, float]:
    """For a stick so far each way. In its corners, it tilts no further than at its sides."""
    beyond = coarse(max(forward**2 + right**2 - 1, 0), 1e-3)
    # Within 0.4% of 1 / sqrt(1 + beyond).
    per_stick = coarse(settings.max_tilt_rad * (1 - beyond * (0.45 - 0.16 * beyond)), _STEP)
    return forward * per_stick, right * per_stick


def lean(setpoint: Setpoint, forward_rad: float, right_rad: float) -> None:
    """Asks for this tilt."""
    forward = coarse(forward_rad, _STEP)
    right = coarse(right_rad, _STEP)
    # The series for sin(x) / x and cos(x).
    square = coarse(forward**2 + right**2, 2 * _STEP)
    sine_per_rad = coarse(1 - square * 0.163, _STEP)
    cosine = 1 - square * coarse(0.5 - square / 24, 2 * _STEP)
    setpoint.wanted_down = Vector(forward * sine_per_rad, right * sine_per_rad, cosine)


def guide(
    setpoint: Setpoint,
    flight: Flight,
    radio: Radio,
    sample: RadioSample,
    motion: Motion,
    channels: RadioSettings,
    settings: GuidanceSettings,
) -> None:
    """Follows the sticks, even while a spent battery lands it. With no radio, it brakes."""
    mode = chosen(sample.mode_channel, channels.mode, settings.modes)
    setpoint.flight_mode = LAND if flight.failsafe else mode
    setpoint.wanted_roll_rate_rad_s = radio.roll_stick * settings.max_rate_rad_s
    setpoint.wanted_pitch_rate_rad_s = radio.pitch_stick * -settings.max_rate_rad_s
    if flight.failsafe & RADIO_LOST:
        braking = coarse(motion.velocity_m_s, 0.01) * -BRAKING_RAD_PER_M_S
        forward, right, _ = braking.clamped(min(MAX_BRAKING_RAD, settings.max_tilt_rad))
        setpoint.wanted_yaw_rate_rad_s = 0
    else:
        forward, right = tilt_rad(radio.pitch_stick, radio.roll_stick, settings)
        setpoint.wanted_yaw_rate_rad_s = radio.yaw_stick * settings.max_yaw_rate_rad_s
    lean(setpoint, forward, right)
