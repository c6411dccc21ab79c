"""Estimates a multirotor's attitude, its gyro's bias and its velocity, from one error in velocity.

Aloft, rotor drag makes the accelerometer an airspeed sensor. Otherwise the mean velocity is zero.
It has no gate, and so is linear in the accelerometer: vibration averages out.
"""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import ROUGHLY, Attitude, level, turn_down, turning
from bitwing_core.control.clock import Clock
from bitwing_core.control.height import Height
from bitwing_core.control.imu import GRAVITY_M_S2, GyroBias, Imu
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector, cross, dot
from bitwing_core.fixed.words import Between

MAX_SPEED_M_S = 60
# After lift-off, the error in velocity is the wind, which says nothing of the attitude.
SETTLING_US = 2_000_000
MAX_ALOFT_US = 8_000_000
DOUBT_PER_M = 1 / 16
# With less rotor drag than this, the error counts for less, so that noise counts for no more.
TELLING_DRAG_PER_S = 0.25
_SPEED_STEP = 4e-3


class Corrections(NamedTuple):
    """For each m/s of error: in m/s^2, in rad/s and in rad/s^2."""

    velocity: float
    attitude: float
    bias: float


def corrections(attitude_rad_s: float, bias_rad_s: float) -> Corrections:
    """Those that give two poles at the first frequency, damped by 0.7, and one at the second."""
    damping = 1.4 * attitude_rad_s
    square = attitude_rad_s * attitude_rad_s
    return Corrections(
        damping + bias_rad_s,
        (square + damping * bias_rad_s) / GRAVITY_M_S2,
        square * bias_rad_s / GRAVITY_M_S2,
    )


STILL, IN_HAND, SETTLING = corrections(2, 0), corrections(0.45, 0.025), Corrections(2, 0, 0)


class MotionSettings(NamedTuple):
    """Drag slows it by `rotor_drag_per_s` times its airspeed, and `body_drag_per_m` its square.

    The body's is for air from the side, and from the top.
    """

    in_flight: Corrections
    rotor_drag_per_s: float
    body_drag_per_m: tuple[float, float]


class Motion(State):
    """The velocity is in body axes and, aloft, through the air."""

    velocity_m_s: Annotated[
        Vector,
        Real(-MAX_SPEED_M_S, MAX_SPEED_M_S, step=2e-5),
        Columns(("forward_m_s", "right_m_s", "below_m_s")),
    ]
    aloft_us: Annotated[int, Between(0, MAX_ALOFT_US)]


def _across(velocity: Vector) -> float:
    """Roughly, the speed along the rotors' plane."""
    return coarse(max(abs(velocity.x), abs(velocity.y)), 0.05)


def _airspeed_error(
    velocity: Vector, down: Vector, imu: Imu, height: Height, settings: MotionSettings
) -> Vector:
    """Slow rotors have less drag, and then count for less. The height's filter gives the climb."""
    rotor_speed = (1 + clamp(coarse(height.load_g, 4e-3), 0, 3)) / 2
    per_s = max(settings.rotor_drag_per_s, TELLING_DRAG_PER_S)
    rotors = rotor_speed * (settings.rotor_drag_per_s / per_s)
    side, top = (each / per_s for each in settings.body_drag_per_m)
    # Near enough to the body's drag in any direction, with no root.
    drag = coarse(rotors + side * _across(velocity) + top / 2 * coarse(abs(velocity.z), 0.05), 2e-3)
    per_g = GRAVITY_M_S2 / per_s
    force = imu.specific_force_g
    sink = coarse(dot(velocity, down) + height.climb_m_s, 4 * _SPEED_STEP)
    return -Vector(
        force.x * per_g + drag * velocity.x, force.y * per_g + drag * velocity.y, sink * down.z
    )


def estimate_motion(
    attitude: Attitude,
    motion: Motion,
    gyro: GyroBias,
    imu: Imu,
    height: Height,
    flight: Flight,
    clock: Clock,
    settings: MotionSettings,
) -> None:
    """Turns `down` and the velocity, in m/s, with the gyro, and corrects them and its bias."""
    if not attitude.levelled:
        level(attitude, -imu.specific_force_g)
    if motion.aloft_us and not flight.aloft:
        motion.velocity_m_s = Vector(0, 0, 0)
    motion.aloft_us = min(motion.aloft_us + clock.step_us, MAX_ALOFT_US) if flight.aloft else 0

    down, velocity = coarse(attitude.down, ROUGHLY), coarse(motion.velocity_m_s, _SPEED_STEP)
    if flight.aloft:
        error = _airspeed_error(velocity, down, imu, height, settings)
        gains = settings.in_flight if motion.aloft_us > SETTLING_US else SETTLING
        # The drag is least sure at speed. More of the error then goes to the velocity.
        doubt = coarse(min(_across(velocity), 16) * DOUBT_PER_M, 4e-3)
        gains = gains._replace(velocity=gains.velocity + doubt)
    else:
        error = -velocity
        gains = STILL if gyro.is_still else IN_HAND
    error = coarse(error.clamped(250), 4 * _SPEED_STEP)
    tilt_error = coarse(cross(error, down), 4 * _SPEED_STEP)

    gyro.bias_rad_s -= tilt_error * coarse(gains.bias * clock.step_s, 1e-8)
    rate = imu.rate_rad_s + coarse(coarse(gains.attitude, 1e-4) * tilt_error, ROUGHLY / 2)
    turn = turn_down(attitude, rate, clock)
    acceleration_g = (
        imu.specific_force_g + down + coarse(gains.velocity / GRAVITY_M_S2, 1e-3) * error
    )
    gained = coarse(acceleration_g, 5e-4) * coarse(GRAVITY_M_S2 * clock.exact_step_s, 2e-5)
    motion.velocity_m_s += gained + turning(velocity, turn, _SPEED_STEP)
