"""The attitude filter. It keeps the direction of gravity in body axes, so it has no heading."""

from typing import Annotated, NamedTuple

from bitwing_core.control.clock import Clock
from bitwing_core.control.imu import GyroBias, Imu
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector, cross, dot

STILL_GAIN_PER_S = 3
MAX_TURN_RAD = 0.5
# Where a direction only multiplies a small turn or a small error, it is needed only this finely.
ROUGHLY = 1e-4


class AttitudeSettings(NamedTuple):
    """How fast the accelerometer corrects the attitude."""

    gain_per_s: float


class Gravity(NamedTuple):
    """As the accelerometer shows it, less the body's own acceleration as far as that is known."""

    measured_g: Vector


class Attitude(State):
    levelled: bool
    # A unit vector. Its range allows for one that has yet to settle to that length.
    down: Annotated[Vector, Real(-1.25, 1.25, step=1e-7, within=0.005)] = Vector(0, 0, 1)

    @property
    def load_factor(self) -> float:
        """Of level flight at this tilt: near 1 / cos(tilt) to 50 degrees, and no more beyond."""
        lost = clamp(1 - coarse(self.down.z, 3e-4), 0, 0.36)
        return coarse(1 + lost * (1 + lost * (1 + 1.5 * lost)), 3e-4)


def feel_gravity(imu: Imu) -> Gravity:
    """For a body whose own acceleration is not known."""
    return Gravity(-imu.specific_force_g)


def estimate_attitude(
    attitude: Attitude,
    imu: Imu,
    gravity: Gravity,
    gyro: GyroBias,
    clock: Clock,
    settings: AttitudeSettings,
) -> None:
    """Mahony's filter: turns `down` with the gyro, and draws it towards the measured gravity."""
    measured = gravity.measured_g
    gain = STILL_GAIN_PER_S if gyro.is_still else settings.gain_per_s
    # Far from one g, the accelerometer shows a manoeuvre more than it shows gravity.
    if not 0.6 <= coarse(dot(measured, measured), ROUGHLY) <= 1.5:
        gain = 0
    elif not attitude.levelled:
        attitude.levelled = True
        attitude.down = measured

    down = coarse(attitude.down, ROUGHLY)
    error = coarse(cross(measured, down), ROUGHLY)
    rate = imu.rate_rad_s + coarse(gain * error, ROUGHLY / 4)
    turn = (rate * clock.exact_step_s).clamped(MAX_TURN_RAD)
    midway = coarse(down + cross(down, turn) / 2, ROUGHLY)
    shortfall = coarse((1 - dot(down, down)) / 2, ROUGHLY / 2)
    attitude.down += cross(midway, turn) + down * shortfall
