"""The attitude, as the direction of gravity in body axes, and a wing's filter for it.

There is no heading.
"""

from typing import Annotated, NamedTuple

from bitwing_core.control.clock import Clock
from bitwing_core.control.imu import GyroBias, Imu
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector, cross, dot

STILL_GAIN_PER_S = 3
MAX_TURN_RAD = 0.5
MOST_MEASURED_G = 4
# Where a direction only multiplies a small turn or a small error, it is needed only this finely.
ROUGHLY = 1e-4


class AttitudeSettings(NamedTuple):
    """How fast the accelerometer corrects the attitude."""

    gain_per_s: float


class Gravity(NamedTuple):
    """As the accelerometer shows it, less the body's own acceleration as far as that is known.

    It `averages_out` if what is left of that acceleration is as often one way as the other.
    """

    measured_g: Vector
    averages_out: bool = False


class Attitude(State):
    """Which way is down, in body axes. It is `levelled` once gravity has been felt."""

    levelled: bool
    # A unit vector. Its range allows for one that has yet to settle to that length.
    down: Annotated[Vector, Real(-1.25, 1.25, step=1e-7, within=0.005)] = Vector(0, 0, 1)

    @property
    def load_factor(self) -> float:
        """Of level flight at this tilt: near 1 / cos(tilt) to 50 degrees, and no more beyond."""
        lost = clamp(1 - coarse(self.down.z, 3e-4), 0, 0.36)
        return coarse(1 + lost * (1 + lost * (1 + 1.5 * lost)), 3e-4)


def level(attitude: Attitude, measured_g: Vector) -> bool:
    """Whether this is near enough to one g to be gravity. The first that is sets the attitude."""
    is_gravity = 0.6 <= coarse(dot(measured_g, measured_g), ROUGHLY) <= 1.5
    if is_gravity and not attitude.levelled:
        attitude.levelled = True
        attitude.down = measured_g
    return is_gravity


def turning(vector: Vector, turn_rad: Vector, step: float) -> Vector:
    """How a vector that is fixed in the world changes as the body turns, by the midpoint rule."""
    return cross(coarse(vector + cross(vector, turn_rad) / 2, step), turn_rad)


def turn_down(attitude: Attitude, rate_rad_s: Vector, clock: Clock) -> Vector:
    """Moves `down` on by a tick, and keeps it a unit long. Returns the turn, in radians."""
    down = coarse(attitude.down, ROUGHLY)
    turn = (rate_rad_s * clock.exact_step_s).clamped(MAX_TURN_RAD)
    shortfall = coarse((1 - dot(down, down)) / 2, ROUGHLY / 2)
    attitude.down += turning(down, turn, ROUGHLY) + down * shortfall
    return turn


def estimate_attitude(
    attitude: Attitude,
    imu: Imu,
    gravity: Gravity,
    gyro: GyroBias,
    clock: Clock,
    settings: AttitudeSettings,
) -> None:
    """Mahony's filter: turns `down` with the gyro, and draws it towards the measured gravity."""
    gain = STILL_GAIN_PER_S if gyro.is_still else settings.gain_per_s
    measured_g = gravity.measured_g.clamped(MOST_MEASURED_G)
    # Far from one g, it shows a manoeuvre. But to leave out one side of a swing would be a bias.
    if not level(attitude, measured_g) and not gravity.averages_out:
        gain = 0
    error = coarse(cross(measured_g, coarse(attitude.down, ROUGHLY)), ROUGHLY)
    turn_down(attitude, imu.rate_rad_s + coarse(gain * error, ROUGHLY / 4), clock)
