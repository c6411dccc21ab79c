"""A wing's total-energy climb, and the netto climb: that of the air which it flies in."""

from typing import Annotated, NamedTuple

from bitwing_core.control.clock import Clock
from bitwing_core.control.glider.air_data import Flow
from bitwing_core.control.glider.lift import Airspeed, Lifts
from bitwing_core.control.glider.records import STEP, Launch, Motor, Polar
from bitwing_core.control.height import Rising
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.table import lookup

# Each reading passes two lags of this bandwidth.
VARIOMETER_BANDWIDTH_RAD_S = 2
MOST_CLIMB_M_S = 60
_CLIMB_STEP = 0.002

Climb = Annotated[float, Real(-MOST_CLIMB_M_S, MOST_CLIMB_M_S, step=1e-5, within=0.05)]


class Variometer(State):
    """With no barometer, both readings are zero. `own_sink_m_s` is the polar's."""

    quick_climb_m_s: Climb
    variometer_m_s: Climb
    own_sink_m_s: Climb
    netto_m_s: Climb


class Drag(NamedTuple):
    """By the polar, at this speed and load."""

    drag_g: float


def _follow(value_m_s: float, target_m_s: float, lag: float) -> float:
    return value_m_s + coarse(target_m_s - value_m_s, _CLIMB_STEP) * lag


def update_variometer(
    state: Variometer,
    rising: Rising,
    airspeed: Airspeed,
    lifts: Lifts,
    flow: Flow,
    motor: Motor,
    flight: Flight,
    launch: Launch,
    clock: Clock,
    polar: Polar,
) -> Drag:
    """In m/s. Speed that is gained counts as the height that it is worth, except from a hand."""
    lift = coarse(abs(lifts.load_g) * lifts.per_pressure, 4 * STEP)
    drag_g = coarse(lookup(polar.drags_g.table, lift), STEP / 8) * flow.pressure
    drag_g = min(coarse(drag_g, STEP), 4)

    gained_m, sink_m_s = rising.risen_m, 0.0
    if flight.aloft and rising.has_barometer and not launch.is_thrown:
        speed_m_s = min(coarse(airspeed.airspeed_m_s, 0.01), 100)
        gained_m += speed_m_s * flow.gained_g_s
        sink_m_s = clamp(
            speed_m_s * coarse(drag_g - motor.thrust_g, STEP), -MOST_CLIMB_M_S, MOST_CLIMB_M_S
        )
    lag = clock.lag(VARIOMETER_BANDWIDTH_RAD_S)
    quick_m_s = _follow(state.quick_climb_m_s, 0, lag) + gained_m * VARIOMETER_BANDWIDTH_RAD_S
    state.quick_climb_m_s = clamp(quick_m_s, -MOST_CLIMB_M_S, MOST_CLIMB_M_S)
    state.variometer_m_s = _follow(state.variometer_m_s, state.quick_climb_m_s, lag)
    state.own_sink_m_s = _follow(state.own_sink_m_s, sink_m_s, lag / 2)
    netto_m_s = state.variometer_m_s + state.own_sink_m_s
    state.netto_m_s = clamp(netto_m_s, -MOST_CLIMB_M_S, MOST_CLIMB_M_S)
    return Drag(drag_g)
