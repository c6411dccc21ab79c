"""Whether a multirotor's battery has only just enough to bring it home against the wind."""

from typing import Annotated, NamedTuple

from bitwing_core.control.battery import BatterySettings
from bitwing_core.control.gauge import Gauge, GaugeSettings, Reserve
from bitwing_core.control.height import Height
from bitwing_core.control.imu import GRAVITY_M_S2
from bitwing_core.control.inverse import Inverse, nearer
from bitwing_core.control.multirotor.collective import SLOW_BELOW_M
from bitwing_core.control.multirotor.motion import MotionSettings
from bitwing_core.control.multirotor.route import Route, RouteSettings
from bitwing_core.control.multirotor.setpoint import Lift
from bitwing_core.control.multirotor.steering import SteeringSettings
from bitwing_core.control.navigation.homeward import Homeward
from bitwing_core.control.navigation.pace import Pace
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State

# It allows this much more energy than it expects to need, and this long to stop, turn and arrive.
MARGIN, SPARE_S = 1.3, 12
# It climbs or descends at about this speed. The gauge's own reserve is for the last few metres.
VERTICAL_M_S = 1.5
# Against any wind, it hopes for this.
LEAST_PROGRESS_M_S = 1


class EnduranceSettings(NamedTuple):
    """The airspeed that it can keep up, with some tilt to spare."""

    top_m_s: float


class Endurance(State):
    """By how much the way home would lower the gauge's `resting_ratio`."""

    homeward_ratio: Annotated[float, Real(0, 1, step=1e-4)]
    s_per_m: Inverse = 1


def _load(airspeed_m_s: float, lift: Lift, drag: MotionSettings) -> float:
    """Over a hover's by the file. Ideal power goes as the thrust to the power of 1.5."""
    per_m_s = coarse(drag.rotor_drag_per_s + drag.body_drag_per_m[0] * airspeed_m_s, 1e-3)
    slope = min(coarse(per_m_s * airspeed_m_s * (1 / GRAVITY_M_S2), 2e-3), 1)
    weight = coarse(lift.hover_ratio, 2e-3)
    hover = coarse(weight * (1 + weight) / 2, 4e-3)
    return coarse(hover * coarse(1 + 0.75 * slope**2, 2e-3), 4e-3)


def reckon_endurance(
    state: Endurance,
    home: Homeward,
    height: Height,
    lift: Lift,
    pace: Pace,
    drag: MotionSettings,
    sensor: BatterySettings,
    gauge: GaugeSettings,
    route: RouteSettings,
    steering: SteeringSettings,
    settings: EnduranceSettings,
) -> None:
    """From the time that a return would take, and the power at its airspeed."""
    if not pace.is_due or not sensor.ratio_per_count:
        return
    against_m_s = coarse(home.against_m_s, 0.02)
    ground_m_s = clamp(settings.top_m_s - against_m_s, LEAST_PROGRESS_M_S, steering.return_m_s)
    height_m = clamp(coarse(height.height_m, 0.25), -2000, 2000)
    top_m = max(height_m, route.return_height_m)
    vertical_s = (top_m - height_m + max(top_m - SLOW_BELOW_M, 0)) * (1 / VERTICAL_M_S)
    state.s_per_m = nearer(state.s_per_m, ground_m_s)
    time_s = coarse(home.home_distance_m * state.s_per_m + vertical_s + SPARE_S, 0.5)
    load = _load(abs(ground_m_s + against_m_s), lift, drag)
    state.homeward_ratio = min(coarse(time_s * load, 1) * (MARGIN * gauge.drain_per_s), 1)


def keep_reserve(
    reserve: Reserve,
    state: Endurance,
    gauge: Gauge,
    route: Route,
    flight: Flight,
    settings: GaugeSettings,
) -> Reserve:
    """For one that can come home, the battery is spent once it has only enough for that."""
    is_short = gauge.resting_ratio - state.homeward_ratio < settings.spent_ratio
    is_time = is_short and flight.aloft and route.can_return
    return Reserve(reserve.is_spent or is_time)
