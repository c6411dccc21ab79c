"""What guidance asks of a multirotor's control laws. A thrust is a part of the reference thrust."""

from typing import Annotated

from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector
from bitwing_core.fixed.words import Between

RATE, ANGLE, HEIGHT, LAND = range(4)
PILOTED_MODES = {"rate": RATE, "angle": ANGLE, "height": HEIGHT}
IDLE_THRUST = 328 / 2**14  # 2%, as a number that a thrust's word holds exactly.
MAX_THRUST = 1.44
THRUST_STEP = 1e-4
MAX_STICK_RATE_RAD_S = 21

StickRate = Annotated[float, Real(-MAX_STICK_RATE_RAD_S, MAX_STICK_RATE_RAD_S, step=1e-3)]


class Setpoint(State):
    """In RATE mode the three rates count, about the body's axes, and otherwise `wanted_down`.

    The yaw rate is then about the vertical.
    """

    flight_mode: Annotated[int, Between(RATE, LAND)] = ANGLE
    wanted_down: Annotated[Vector, Real(-1, 1, step=3e-4, within=0.002)] = Vector(0, 0, 1)
    wanted_roll_rate_rad_s: StickRate
    wanted_pitch_rate_rad_s: StickRate
    wanted_yaw_rate_rad_s: Annotated[float, Real(-3.2, 3.2, step=3e-4)]
    collective: Annotated[float, Real(0, 3, step=THRUST_STEP, within=0.005)]


class Lift(State):
    """As collectives: what holds the weight, what the rotors gave, and the most of late."""

    hover_thrust: Annotated[float, Real(0.01, MAX_THRUST, step=1e-7)] = 0.5
    given_thrust: Annotated[float, Real(0, MAX_THRUST, step=THRUST_STEP)]
    recent_thrust: Annotated[float, Real(0, MAX_THRUST, step=THRUST_STEP / 8)]

    @property
    def hover(self) -> float:
        """`hover_thrust`, as finely as a collective needs it."""
        return coarse(self.hover_thrust, THRUST_STEP)
