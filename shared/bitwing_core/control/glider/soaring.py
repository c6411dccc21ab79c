"""Finds thermals, centres them, and keeps between a floor and a ceiling and in reach of home."""

from typing import Annotated, NamedTuple

from bitwing_core.control.glider.records import Curve
from bitwing_core.control.glider.variometer import Variometer
from bitwing_core.control.height import Height
from bitwing_core.control.inverse import Inverse, nearer
from bitwing_core.control.navigation.heading import Heading
from bitwing_core.control.navigation.homeward import Homeward
from bitwing_core.control.navigation.plane import Flat
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Between

# It glides straight, circles in a thermal, makes for home, or flies fast out of lift.
SEARCHING, CENTRING, RETREATING, ESCAPING = range(4)
# The air's climb is smoothed, and its mean taken, at these shares of its circle's rate of turn.
LIFT_SHARE, MEAN_SHARE = 3, 0.2
# It begins to circle once the lift has fallen this far from its peak.
PAST_PEAK_M_S = 0.1
# It gives a thermal so many radians to prove itself, and then glides so long before the next.
TRYING_RAD, LEAVING_US = 16, 8_000_000
_LONGEST_US = 200_000_000
# The circle moves at this share of its airspeed for each m/s of better lift, up to a limit.
CENTRING_PER_M_S, MOST_CENTRING = 1.1, 0.8
# The variometer is late by about this.
VARIOMETER_LAG_S = 0.75
# It leaves a thermal this long before it would reach the ceiling.
FORESIGHT_S = 8
# What has made it retreat or escape must be past by this height, or this share of its range.
CLEAR_M, CLEAR_SHARE = 10, 0.7
# Against any wind, it hopes for this share of its speed.
LEAST_PROGRESS = 0.2
_STEP = 4e-3

Climb = Annotated[float, Real(-16, 16, step=2e-5)]


class SoaringSettings(NamedTuple):
    """`useful_m_s` is the least climb of the air that is worth a circle, which sinks by the next.

    `speeds` are by the air's climb: the speed to fly. It plans its way home at `homeward_m_s`.
    """

    floor_m: float
    ceiling_m: float
    range_m: float
    useful_m_s: float
    circling_sink_m_s: float
    circling_m_s: float
    circling_rad_s: float
    homeward_m_s: float
    homeward_slope: float
    speeds: Curve


class Soaring(State):
    """`lift_m_s` is the air's climb. `spare_m` is its height above a glide to the floor at home.

    It `is_too_high` near its ceiling, unless it needs that height to get home.
    """

    task: Annotated[int, Between(SEARCHING, ESCAPING)]
    task_us: Annotated[int, Between(0, _LONGEST_US)] = LEAVING_US
    is_too_high: bool
    lift_m_s: Climb
    mean_lift_m_s: Climb
    peak_lift_m_s: Climb
    spare_m: Annotated[float, Real(-1000, 1000, step=0.06)]
    per_progress: Inverse = 1


def feel_lift(
    state: Soaring, variometer: Variometer, step_s: float, settings: SoaringSettings
) -> None:
    """Smooths the netto climb, in m/s."""
    netto_m_s = clamp(variometer.netto_m_s, -16, 16)
    lift_m_s, mean_m_s = state.lift_m_s, state.mean_lift_m_s
    lift_m_s += coarse(netto_m_s - lift_m_s, _STEP) * coarse(
        LIFT_SHARE * settings.circling_rad_s * step_s, 4e-5
    )
    mean_m_s += coarse(netto_m_s - mean_m_s, _STEP) * coarse(
        MEAN_SHARE * settings.circling_rad_s * step_s, 4e-6
    )
    state.lift_m_s = clamp(lift_m_s, -16, 16)
    state.mean_lift_m_s = clamp(mean_m_s, -16, 16) if state.task == CENTRING else state.lift_m_s


def reckon_reach(state: Soaring, home: Homeward, height: Height, settings: SoaringSettings) -> None:
    """Sets the height that it has to spare, in metres."""
    progress = clamp(1 - home.against_m_s * (1 / settings.homeward_m_s), LEAST_PROGRESS, 1)
    state.per_progress = nearer(state.per_progress, progress)
    slope = coarse(settings.homeward_slope * state.per_progress, 2e-4)
    lost_m = coarse(home.home_distance_m * slope, 0.06)
    state.spare_m = clamp(height.height_m - settings.floor_m - lost_m, -1000, 1000)


def choose_task(
    state: Soaring,
    distance_m: float,
    may_circle: bool,
    height: Height,
    waited_us: int,
    settings: SoaringSettings,
) -> None:
    """Getting home comes first, then the ceiling, and then the climb."""
    task = state.task
    state.peak_lift_m_s = max(state.peak_lift_m_s, state.lift_m_s)
    if task != SEARCHING or state.task_us < LEAVING_US or state.lift_m_s < settings.useful_m_s:
        state.peak_lift_m_s = state.lift_m_s
    foreseen_m = height.height_m + coarse(max(state.lift_m_s, 0), 0.01) * FORESIGHT_S
    highest_m = settings.ceiling_m - (CLEAR_M if state.is_too_high else 0)
    state.is_too_high = foreseen_m > highest_m and state.spare_m >= 0
    if state.spare_m < 0 or distance_m > settings.range_m:
        task = RETREATING
    elif task == RETREATING:
        if state.spare_m > CLEAR_M and distance_m < CLEAR_SHARE * settings.range_m:
            task = SEARCHING
    elif state.is_too_high:
        task = ESCAPING
    elif task == CENTRING:
        is_tried = state.task_us >= min(
            round(1e6 * TRYING_RAD / settings.circling_rad_s), _LONGEST_US
        )
        is_spent = is_tried and state.mean_lift_m_s < settings.circling_sink_m_s
        task = SEARCHING if is_spent or not may_circle else CENTRING
    else:
        has_peaked = state.lift_m_s < state.peak_lift_m_s - PAST_PEAK_M_S
        task = CENTRING if has_peaked and may_circle else SEARCHING
    state.task_us = min(state.task_us + waited_us, _LONGEST_US) if task == state.task else 0
    state.task = task


def centring_m_s(
    state: Soaring, outward: Flat, heading: Heading, settings: SoaringSettings
) -> Flat:
    """How the circle moves through the air, for one that is now this way from its centre.

    Better lift draws it. Worse does not push it, which could chase it out of the thermal.
    """
    late_rad = min(VARIOMETER_LAG_S * settings.circling_rad_s + 1 / LIFT_SHARE, 1)
    felt_at = coarse(outward - heading.nose * late_rad, 2e-3)
    share = clamp(
        coarse(state.lift_m_s - state.mean_lift_m_s, _STEP) * CENTRING_PER_M_S, 0, MOST_CENTRING
    )
    return felt_at * coarse(share * settings.circling_m_s, _STEP)
