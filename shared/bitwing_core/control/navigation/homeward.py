"""How far it is from home, and the wind against its way there."""

from typing import Annotated

from bitwing_core.control.inverse import Inverse, nearer
from bitwing_core.control.navigation.gps import MAX_RANGE_M
from bitwing_core.control.navigation.pace import Pace
from bitwing_core.control.navigation.plane import UNIT_STEP
from bitwing_core.control.navigation.position import MAX_WIND_M_S, Position, Wind
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import coarse
from bitwing_core.fixed.state import State

# The inverse reaches from 40 m to 8 km. Nearer, the wind counts for less, and further for more.
_USUAL_M = 256

Speed = Annotated[float, Real(-2 * MAX_WIND_M_S, 2 * MAX_WIND_M_S, step=0.02)]


class Homeward(State):
    """The distance home, in metres, and the wind on the way there, in m/s."""

    home_distance_m: Annotated[float, Real(0, 1.5 * MAX_RANGE_M, step=0.25)]
    headwind_m_s: Speed
    crosswind_m_s: Speed
    per_home_distance: Inverse = 1

    @property
    def against_m_s(self) -> float:
        """What the wind takes off its speed towards home. It errs high for a light crosswind."""
        return self.headwind_m_s + abs(self.crosswind_m_s) / 2


def look_homeward(state: Homeward, position: Position, wind: Wind, pace: Pace) -> None:
    """In metres and m/s."""
    if not pace.is_due:
        return
    position_m = coarse(position.position_m, 0.25)
    wind_m_s = coarse(wind.wind_m_s, 0.02)
    state.home_distance_m = distance_m = coarse(position_m.length, 0.25)
    state.per_home_distance = nearer(state.per_home_distance, min(distance_m / _USUAL_M, 64))
    outward = coarse(position_m * (state.per_home_distance / _USUAL_M), 4 * UNIT_STEP).clamped(1)
    state.headwind_m_s = wind_m_s.along(outward)
    state.crosswind_m_s = wind_m_s.across(outward)
