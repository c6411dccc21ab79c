"""What a multirotor's thrust says, beside the force that it feels: its weight, and its climb."""

from typing import NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.clock import Clock
from bitwing_core.control.height import BLIND_FADE_PER_S, MAX_CLIMB_M_S, Height, Rising
from bitwing_core.control.imu import GRAVITY_M_S2
from bitwing_core.control.modes import HEIGHT, LAND
from bitwing_core.control.multirotor.collective import DEAD_BAND
from bitwing_core.control.multirotor.motion import MAX_ALOFT_US, SETTLING_US, Motion, MotionSettings
from bitwing_core.control.multirotor.setpoint import HOVER_DOUBT, MOST_RATIO, Lift, Setpoint, Weight
from bitwing_core.control.radio import Radio
from bitwing_core.fixed.functions import clamp, coarse

# How fast the hover thrust is learnt: just after lift-off, later, and with the stick off centre.
FIRST_LEARNING_PER_S, LEARNING_PER_S, SLOW_LEARNING_PER_S = 6, 1, 0.2
# With no barometer it is soon so much slower, or a bias of the IMU would be flown as a climb.
BLIND_LEARNING_SHARE = 1 / 16
# It is learnt near a hover.
LEARNING_CLIMB_M_S, LEARNING_UPRIGHTNESS = 2.5, 0.95
# A take-off may never hover, so that counts too, while its drag is under this share of the force.
TAKE_OFF_DRAG_SHARE = 1 / 16
# Near a hover, a force beyond this is more likely the ground's than the rotors'.
BUMP_G = 2
# No multirotor climbs or sinks steadily at more than this, for a spare thrust of its own weight.
M_S_PER_SPARE = 256
# Any faster, and vibration would hide the drag of a slow climb.
SPARE_BANDWIDTH_RAD_S = 1
# A stick that gives thrust loses this share for each m/s of a slow climb, which so dies away.
STICK_DAMPING_PER_M_S = 0.05
# At one voltage, a rotor loses this share of its thrust for each metre of height.
THINNING_PER_M = 1 / 12_000
_STEP = 1e-3


class HoverSettings(NamedTuple):
    """The share of its thrust that a rotor loses, for each m/s of air that meets it from above."""

    loss_per_m_s: float


def _drag_g(climb_m_s: float, drag: MotionSettings, settings: HoverSettings) -> float:
    """Of this climb, by the airframe's file."""
    body_per_m_s = drag.body_drag_per_m[1] / GRAVITY_M_S2 * abs(climb_m_s)
    per_m_s = coarse(body_per_m_s + (settings.loss_per_m_s if climb_m_s > 0 else 0), _STEP / 16)
    return coarse(per_m_s * climb_m_s, _STEP)


def _bear_out_climb(lift: Lift, height: Height, spare_ratio: float, clock: Clock) -> float:
    """With no barometer, as much of the climb as its drag shows does not fade. That is returned."""
    change = coarse(spare_ratio - lift.spare_ratio, _STEP) * clock.lag(SPARE_BANDWIDTH_RAD_S)
    lift.spare_ratio = clamp(lift.spare_ratio + change, -MOST_RATIO, MOST_RATIO)
    climb_m_s = coarse(height.climb_m_s, 0.02)
    most_m_s = coarse(lift.spare_ratio * M_S_PER_SPARE, 0.1)
    borne_m_s = clamp(most_m_s, min(climb_m_s, 0), max(climb_m_s, 0))
    kept_m_s = coarse(borne_m_s * BLIND_FADE_PER_S, _STEP) * clock.step_s
    height.climb_m_s = clamp(height.climb_m_s + kept_m_s, -MAX_CLIMB_M_S, MAX_CLIMB_M_S)
    return borne_m_s


def learn_hover_thrust(
    lift: Lift,
    setpoint: Setpoint,
    motion: Motion,
    radio: Radio,
    attitude: Attitude,
    height: Height,
    rising: Rising,
    clock: Clock,
    weight: Weight,
    drag: MotionSettings,
    settings: HoverSettings,
) -> None:
    """Sets `hover_ratio`, from the thrust given and the force felt."""
    upright = coarse(attitude.down.z, _STEP / 4)
    if not motion.aloft_us or upright < LEARNING_UPRIGHTNESS:
        return
    hover = lift.hover(weight)
    felt_g = coarse(height.support_g - height.up_bias_g, _STEP)
    spare = coarse(lift.given_thrust * upright - hover * felt_g, _STEP / 4)
    spare_ratio = coarse(spare * (1 / weight.hover_thrust), _STEP)
    ratio = coarse(lift.hover_ratio, 4 * _STEP)
    change = 0.0
    if not rising.has_barometer:
        borne_m_s = _bear_out_climb(lift, height, spare_ratio, clock)
        change = coarse(borne_m_s * ratio * THINNING_PER_M, 4e-6) * clock.step_s

    is_held = setpoint.flight_mode >= HEIGHT and rising.has_barometer
    is_first = motion.aloft_us < SETTLING_US and not is_held
    # With no barometer, the climb is too doubtful to allow for but in the first seconds.
    is_known = rising.has_barometer or motion.aloft_us < MAX_ALOFT_US
    climb_m_s = coarse(height.climb_m_s, 0.02) if is_known else 0
    drag_g = _drag_g(climb_m_s, drag, settings)
    if height.climb_m_s < LEARNING_CLIMB_M_S:
        is_telling = height.climb_m_s > -LEARNING_CLIMB_M_S and felt_g < BUMP_G
    else:
        is_telling = is_first and drag_g < TAKE_OFF_DRAG_SHARE * felt_g
    if (
        is_telling
        and setpoint.collective > hover / 2
        and (rising.has_barometer or setpoint.flight_mode != LAND)
    ):
        is_centred = is_held or 0.5 - DEAD_BAND < radio.throttle_stick < 0.5 + DEAD_BAND
        lag = clock.lag(LEARNING_PER_S) if is_centred else clock.lag(SLOW_LEARNING_PER_S)
        if is_first:
            lag = clock.lag(FIRST_LEARNING_PER_S)
        error = coarse(spare_ratio - ratio * drag_g, _STEP)
        learnt = error * (lag if is_known else lag * BLIND_LEARNING_SHARE)
        change += learnt
        damping = coarse(climb_m_s * ratio * STICK_DAMPING_PER_M_S - lift.withheld_ratio, _STEP)
        withheld = learnt if is_first and not is_centred else damping * lag
        lift.withheld_ratio = clamp(lift.withheld_ratio + withheld, -MOST_RATIO, MOST_RATIO)
    lift.hover_ratio = clamp(lift.hover_ratio + change, 1 / HOVER_DOUBT, HOVER_DOUBT)
