"""The records that most of a wing's stages share.

A speed, a dynamic pressure or a lift without a unit is a ratio to that of the reference glide.
So a load, in g, is a pressure times a lift.
"""

from typing import Annotated, NamedTuple

from bitwing_core.control.imu import GRAVITY_M_S2, by_axis
from bitwing_core.control.modes import ANGLE, CRUISE, SOAR
from bitwing_core.control.radio import Stick
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.state import State
from bitwing_core.fixed.table import Table
from bitwing_core.fixed.vector import Vector
from bitwing_core.fixed.words import Between

# The step to which the stages work a ratio, an angle, a rate or a deflection.
STEP = 3e-4
LEAST_SPEED, MOST_SPEED = 0.4, 10
MOST_LIFT = 4
MOST_THRUST_G = 3
Share = Annotated[float, Real(0, 1, step=STEP / 16)]


class Curve(NamedTuple):
    """Values at even steps from `first` to `last`."""

    first: float
    last: float
    values: tuple[float, ...]

    @property
    def table(self) -> Table:
        """The same, for `lookup`."""
        cells = len(self.values) - 1
        xs = [self.first + (self.last - self.first) * n / cells for n in range(cells + 1)]
        return Table(xs, self.values)


class Polar(NamedTuple):
    """The aircraft's trimmed glides, with the flaps up. The reference glide is at sea level."""

    reference_m_s: float
    stall_lift: float
    protected_lift: float
    # By lift: the wing's angle of attack, and the drag, in g, at a pressure of one.
    angles_deg: Curve
    drags_g: Curve
    # By the forward part of the specific force, over its upward part.
    lifts: Curve
    # By speed: the sine of the pitch.
    pitches: Curve
    deg_per_flap: float
    # The body's angle of attack, as a straight line.
    no_lift_rad: float
    rad_per_lift: float

    @property
    def reference_s(self) -> float:
        """The time in which one g gains the reference speed."""
        return self.reference_m_s / GRAVITY_M_S2


class Trim(NamedTuple):
    """The elevator for no lift, and what it takes to balance each of these.

    A pitch rate takes less at speed, and a thrust less at a higher pressure.
    """

    no_lift: float
    per_lift: float
    per_rad_s: float
    per_flap: float
    per_thrust_g: float
    # How fast the lift follows the elevator.
    bandwidth_rad_s: float

    def others(self, turning: float, flap: float, thrust: float) -> float:
        """For all but the lift. The rate is over the speed, and the thrust over the pressure."""
        rest = turning * self.per_rad_s + flap * self.per_flap + thrust * self.per_thrust_g
        return self.no_lift + rest


class Setpoint(State):
    """The three `direct_` go straight to the surfaces: the rudder always, and all `by_hand`."""

    flight_mode: Annotated[int, Between(ANGLE, SOAR)] = CRUISE
    by_hand: bool = True
    wanted_bank_sine: Stick
    # The speed sets the pitch, within these two sines.
    wanted_speed_ratio: Annotated[float, Real(0, 1.5, step=2e-4)] = 1
    least_pitch_sine: Stick
    most_pitch_sine: Stick
    direct_aileron: Stick
    direct_elevator: Stick
    direct_rudder: Stick


class Surfaces(State):
    """A demand of one is a full deflection."""

    demand: Annotated[Vector, Real(-1, 1, step=STEP), by_axis("{}_demand")]
    flap: Share


class Motor(State):
    """It `is_cleared` by a closed throttle. `thrust_g` is what the file expects of the throttle."""

    is_cleared: bool
    throttle: Share
    thrust_g: Annotated[float, Real(0, MOST_THRUST_G, step=STEP / 16)]


class Launch(State):
    """`thrown_m_s` is the speed that a hand has just given it. It `is_thrown` until release."""

    is_thrown: bool
    is_climbing_out: bool
    thrown_m_s: Annotated[float, Real(0, 100, step=1e-4)]
