"""From a GPS's counts to metres from home, and whether a fix is fit to use."""

import math
from typing import Annotated

from bitwing_core.control.clock import NEVER_US, Age, Clock
from bitwing_core.control.inputs import COUNTS_PER_DEGREE, FRESH_GPS, GpsSample, Timer
from bitwing_core.control.navigation.plane import NOWHERE, Flat, by_bearing
from bitwing_core.control.outputs import DISARMED, Outputs
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Between

MAX_RANGE_M, MAX_SPEED_M_S = 30_000, 100
# A fix is used if it is this good. The first, which sets home, must be as good as the second pair.
LEAST_SATELLITES, MOST_ERROR_DM = 5, 150
HOME_SATELLITES, HOME_ERROR_DM = 6, 50
# Beyond this, north turns too fast to steer by. It is 11 km from either pole.
MOST_LATITUDE_DEG = 89.9
# After this long with no fix, it is in an outage.
OUTAGE_US = 1_200_000
# A velocity is a glitch if it is further from the last than this, and this for each second.
GLITCH_M_S, MOST_ACCELERATION_M_S2 = 2, 25
# Faster than anyone carries it.
LEAVING_M_S = 3
# A fix counts for no more time than this, so that the filters stay stable with a slow receiver.
LONGEST_STEP_S = 0.25
_HALF_TURN = 180 * COUNTS_PER_DEGREE
_RAD_PER_COUNT = math.pi / _HALF_TURN
# On a sphere of the Earth's mean radius, which is within 0.6% everywhere.
_M_PER_COUNT = 6_371_000 * _RAD_PER_COUNT
_MOST_COUNTS = round(MAX_RANGE_M / _M_PER_COUNT)

Place = Annotated[Flat, Real(-MAX_RANGE_M, MAX_RANGE_M, step=1e-4)]
Velocity = Annotated[Flat, Real(-MAX_SPEED_M_S, MAX_SPEED_M_S, step=1e-5)]


class Home(State):
    """Where it last stood disarmed. Without `has_home`, this is the first fix of the flight.

    A wind can feign flight to a wing in the hand, so it `has_left` only once it has been fast.
    """

    has_origin: bool
    has_home: bool
    has_left: bool
    home_latitude_counts: Annotated[
        int, Between(-(1 << 28), 1 << 28), Columns(("home_latitude_deg",), COUNTS_PER_DEGREE)
    ]
    home_longitude_counts: Annotated[
        int, Between(-(1 << 29), 1 << 29), Columns(("home_longitude_deg",), COUNTS_PER_DEGREE)
    ]
    east_m_per_count: Annotated[float, Real(0, 1 / 16, step=3e-8)]


class Fix(State):
    """The last that was used. It `is_new` for a tick, and `follows` one that came just before."""

    fix_is_new: bool
    fix_follows: bool
    fix_is_origin: bool
    gps_age_us: Age = NEVER_US
    fix_step_s: Annotated[float, Real(0, LONGEST_STEP_S, step=5e-4)]
    fix_m: Annotated[Place, by_bearing("fix_{}_m")]
    fix_m_s: Annotated[
        Flat, Real(-MAX_SPEED_M_S, MAX_SPEED_M_S, step=0.008), by_bearing("fix_{}_m_s")
    ]
    fix_change_m_s: Annotated[
        Flat,
        Real(-2 * MAX_SPEED_M_S, 2 * MAX_SPEED_M_S, step=0.008),
        by_bearing("fix_change_{}_m_s"),
    ]
    fix_digest: Annotated[int, Between(0, 0xFFFFFF)]


def _cosine(latitude_counts: int) -> float:
    """By the series about the pole, where it is small. It is within 0.05% of itself."""
    rest_rad = max(_HALF_TURN // 2 - abs(latitude_counts), 0) * _RAD_PER_COUNT
    square = coarse(coarse(rest_rad, 1e-4) ** 2, 1e-4)
    return rest_rad * coarse(1 - square * coarse(0.16605 - 0.00761 * square, 3e-5), 1e-4)


def _from_home_m(sample: GpsSample, home: Home) -> Flat:
    """The shorter way round, so the date line is like any other."""
    north = clamp(sample.latitude_counts - home.home_latitude_counts, -_MOST_COUNTS, _MOST_COUNTS)
    east = sample.longitude_counts - home.home_longitude_counts
    if east > _HALF_TURN:
        east -= 2 * _HALF_TURN
    elif east < -_HALF_TURN:
        east += 2 * _HALF_TURN
    return coarse(Flat(north * _M_PER_COUNT, east * home.east_m_per_count), 0.01).clamped(
        MAX_RANGE_M
    )


def _is_good(sample: GpsSample, satellites: int, error_dm: int) -> bool:
    is_mapped = abs(sample.latitude_counts) <= round(MOST_LATITUDE_DEG * COUNTS_PER_DEGREE)
    return is_mapped and sample.satellites >= satellites and sample.gps_accuracy_dm <= error_dm


def _repeats(fix: Fix, sample: GpsSample) -> bool:
    """Whether it is the last fix again. In flight, a working receiver's noise seldom does that."""
    place = sample.latitude_counts + sample.longitude_counts & 0xFF
    digest = place << 16 | (sample.gps_north_cm_s & 0xFF) << 8 | sample.gps_east_cm_s & 0xFF
    repeats = digest == fix.fix_digest
    fix.fix_digest = digest
    return repeats


def read_gps(
    fix: Fix,
    home: Home,
    sample: GpsSample,
    timer: Timer,
    flight: Flight,
    outputs: Outputs,
    clock: Clock,
) -> None:
    """Sets the fix, in metres and m/s. One that is disarmed in the air keeps its home."""
    fix.gps_age_us = age_us = clock.aged(fix.gps_age_us)
    fix.fix_is_new = False
    if not flight.aloft:
        home.has_left = False
    if not timer.fresh & FRESH_GPS:
        return
    is_frozen = _repeats(fix, sample) and flight.aloft
    is_disarmed = outputs.mode == DISARMED
    is_origin = not home.has_origin or (is_disarmed and not home.has_left)
    if is_origin:
        is_good = _is_good(sample, HOME_SATELLITES, HOME_ERROR_DM)
    else:
        is_good = _is_good(sample, LEAST_SATELLITES, MOST_ERROR_DM)
    velocity = coarse(Flat(sample.gps_north_cm_s, sample.gps_east_cm_s) * 0.01, 0.008)
    velocity = velocity.clamped(MAX_SPEED_M_S)
    change = velocity - fix.fix_m_s
    age_s = coarse(min(age_us, OUTAGE_US) * 1e-6, 5e-4)
    follows = age_us < OUTAGE_US
    is_glitch = follows and change.size > GLITCH_M_S + MOST_ACCELERATION_M_S2 * age_s
    if is_good and not is_frozen and not is_glitch:
        if is_origin:
            home.has_origin = True
            home.has_home = is_disarmed or not flight.aloft
            home.home_latitude_counts = sample.latitude_counts
            home.home_longitude_counts = sample.longitude_counts
            home.east_m_per_count = clamp(_cosine(sample.latitude_counts), 0, 1) * _M_PER_COUNT
            fix.fix_m = NOWHERE
        else:
            fix.fix_m = _from_home_m(sample, home)
        if flight.aloft and velocity.size > LEAVING_M_S:
            home.has_left = True
        fix.fix_is_new = True
        fix.fix_follows = follows
        fix.fix_is_origin = is_origin
        fix.gps_age_us = 0
        fix.fix_step_s = min(age_s, LONGEST_STEP_S)
        fix.fix_m_s = velocity
        fix.fix_change_m_s = change
