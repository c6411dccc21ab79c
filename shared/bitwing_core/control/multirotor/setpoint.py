"""What guidance asks of a multirotor's control laws. A thrust is a part of the reference thrust."""

from typing import Annotated, NamedTuple

from bitwing_core.control.modes import ANGLE, RATE, RETURN
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector
from bitwing_core.fixed.words import Between

IDLE_THRUST = 328 / 2**14  # 2%, as a number that a thrust's word holds exactly.
MAX_THRUST = 1.44
THRUST_STEP = 1e-4
MAX_STICK_RATE_RAD_S = 21
# The hover thrust that is learnt stays within this factor of the file's.
HOVER_DOUBT = 2.5
# Of a thrust that is withheld or spare, over the file's hover thrust.
MOST_RATIO = 2

StickRate = Annotated[float, Real(-MAX_STICK_RATE_RAD_S, MAX_STICK_RATE_RAD_S, step=1e-3)]


class Setpoint(State):
    """In RATE mode the three rates count, about the body's axes, and otherwise `wanted_down`.

    The yaw rate is then about the vertical.
    """

    flight_mode: Annotated[int, Between(RATE, RETURN)] = ANGLE
    wanted_down: Annotated[Vector, Real(-1, 1, step=3e-4, within=0.002)] = Vector(0, 0, 1)
    wanted_roll_rate_rad_s: StickRate
    wanted_pitch_rate_rad_s: StickRate
    wanted_yaw_rate_rad_s: Annotated[float, Real(-3.2, 3.2, step=3e-4)]
    collective: Annotated[float, Real(0, 3, step=THRUST_STEP, within=0.005)]


class Weight(NamedTuple):
    """The collective that holds the weight, by the airframe's file."""

    hover_thrust: float

    def times(self, ratio: float) -> float:
        """The collective that holds so many times that weight."""
        thrust = coarse(ratio, THRUST_STEP) * self.hover_thrust
        return min(coarse(thrust, THRUST_STEP), MAX_THRUST)


class Lift(State):
    """The collective that the rotors gave, and the most of late.

    `hover_ratio` is learnt: the collective that holds the weight, over the file's.
    `withheld_ratio` of that is kept from the throttle stick, to damp a slow climb, or because it
    was learnt too fast for the pilot's thumb. With no barometer, `spare_ratio` is the mean thrust
    beyond what the force that it feels would need, and so shows the drag of a climb.
    """

    hover_ratio: Annotated[float, Real(1 / HOVER_DOUBT, HOVER_DOUBT, step=1e-8)] = 1
    withheld_ratio: Annotated[float, Real(-MOST_RATIO, MOST_RATIO, step=3e-7)]
    spare_ratio: Annotated[float, Real(-MOST_RATIO, MOST_RATIO, step=1e-6)]
    given_thrust: Annotated[float, Real(0, MAX_THRUST, step=THRUST_STEP)]
    recent_thrust: Annotated[float, Real(0, MAX_THRUST, step=THRUST_STEP / 8)]

    def hover(self, weight: Weight) -> float:
        """The collective that holds the weight."""
        return weight.times(self.hover_ratio)

    def stick_hover(self, weight: Weight) -> float:
        """The collective at the middle of the throttle stick."""
        return weight.times(max(self.hover_ratio - self.withheld_ratio, 0))
