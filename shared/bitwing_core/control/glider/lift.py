"""Two measures of a wing's lift that need no pitot, and do not depend on its mass.

In a glide, the force on a wing leans forward as its angle of attack grows, so the accelerometer is
a vane. And a stable aircraft settles at the lift that its elevator trims it for.
"""

from typing import Annotated, NamedTuple

from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.inverses import Inverses
from bitwing_core.control.glider.records import (
    LEAST_SPEED,
    MOST_LIFT,
    MOST_SPEED,
    STEP,
    Motor,
    Polar,
    Surfaces,
    Trim,
)
from bitwing_core.control.imu import MAX_FORCE_G, Imu
from bitwing_core.control.inverse import nearer
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.table import lookup
from bitwing_core.fixed.vector import Vector

FORCE_BANDWIDTH_RAD_S = 40
MAX_FLIGHT_RATE_RAD_S = 4
# The vane needs this much load, and no more than this much flap or thrust.
LEAST_LOAD_G, MOST_FLAP, MOST_VANE_THRUST_G = 0.3, 0.05, 0.005
LEAST_REACH, MOST_REACH = 0.6, 2.5
MOST_ROUGHNESS = 0.1
# A stalled wing has lost lift, so the elevator's measure counts once it is this far above the rest.
ELEVATOR_ALLOWANCE = 0.4

Smoothed = Annotated[float, Real(-MAX_FORCE_G, MAX_FORCE_G, step=2e-5)]


class Airspeed(State):
    """The first is true, and zero on the ground. The second is as a pitot would show it.

    `gust` is the part of that which the air's own motion has made, and `roughness` its mean size.
    """

    airspeed_m_s: Annotated[float, Real(0, 1500, step=3e-4, within=0.2)]
    indicated_speed: Annotated[float, Real(LEAST_SPEED, MOST_SPEED, step=1e-6)] = 1
    gust: Annotated[float, Real(-1, 1, step=1e-6)]
    roughness: Annotated[float, Real(0, MOST_ROUGHNESS, step=1e-7)]


class Forces(State):
    """The specific force, smoothed. `trimmed_lift` is what the elevator would give by the file."""

    forward_g: Smoothed
    upward_g: Smoothed = 1
    trimmed_lift: Annotated[float, Real(-MOST_LIFT, MOST_LIFT, step=2e-5)] = 1


class Elevator(State):
    """`reach` is learnt: the lift that the elevator gives, over what the file says.

    `doubt` is the share of the lift that is held back until then.
    """

    reach: Annotated[float, Real(LEAST_REACH, MOST_REACH, step=1e-7)] = 1
    doubt: Annotated[float, Real(0, 0.5, step=1e-7)]


class Lifts(NamedTuple):
    """The speed is that of the tick before. Without `has_vane`, `vane` is the elevator's."""

    has_vane: bool
    vane: float
    elevator: float
    load_g: float
    per_speed: float
    per_pressure: float
    rates_rad_s: Vector

    def cautious(self, lift: float) -> float:
        """This measure of the lift, unless the elevator shows that the wing has stalled."""
        return max(lift, self.elevator - ELEVATOR_ALLOWANCE)


def sense_lift(
    forces: Forces,
    inverses: Inverses,
    imu: Imu,
    airspeed: Airspeed,
    elevator: Elevator,
    surfaces: Surfaces,
    motor: Motor,
    clock: Clock,
    polar: Polar,
    trim: Trim,
) -> Lifts:
    """Smooths the specific force, in g, and finds the lift both ways."""
    lag = clock.lag(FORCE_BANDWIDTH_RAD_S)
    forces.forward_g += coarse(imu.specific_force_g.x - forces.forward_g, STEP) * lag
    forces.upward_g -= coarse(imu.specific_force_g.z + forces.upward_g, STEP) * lag
    load_g = coarse(forces.upward_g, STEP)
    rates_rad_s = coarse(imu.rate_rad_s, STEP).clamped(MAX_FLIGHT_RATE_RAD_S)
    inverses.per_load = nearer(inverses.per_load, max(load_g, LEAST_LOAD_G))
    inverses.per_speed = nearer(inverses.per_speed, airspeed.indicated_speed)
    per_speed = min(inverses.per_speed, 1 / LEAST_SPEED)
    per_pressure = coarse(per_speed**2, STEP)

    thrust_g = coarse(motor.thrust_g, STEP)
    turning = coarse(rates_rad_s.y * per_speed, STEP)
    thrust = coarse(thrust_g * per_pressure, STEP)
    spare = surfaces.demand.y - coarse(trim.others(turning, surfaces.flap, thrust), STEP)
    trimmed = coarse(clamp(spare / trim.per_lift, -MOST_LIFT, MOST_LIFT), 2 * STEP)
    lag = clock.lag(trim.bandwidth_rad_s)
    forces.trimmed_lift += coarse(trimmed - forces.trimmed_lift, STEP) * lag
    by_elevator = coarse(forces.trimmed_lift, STEP) * coarse(elevator.reach, STEP)
    by_elevator = coarse(clamp(by_elevator, -MOST_LIFT, MOST_LIFT), STEP)

    by_vane = by_elevator
    is_clean = surfaces.flap <= MOST_FLAP and not motor.throttle and thrust_g <= MOST_VANE_THRUST_G
    has_vane = is_clean and load_g >= LEAST_LOAD_G
    if has_vane:
        lean = coarse(
            coarse(clamp(forces.forward_g, -2, 2), STEP / 4) * inverses.per_load, STEP / 4
        )
        by_vane = coarse(lookup(polar.lifts.table, lean), STEP)
    return Lifts(has_vane, by_vane, by_elevator, load_g, per_speed, per_pressure, rates_rad_s)
