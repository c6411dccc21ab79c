"""Navigation is slow, so it runs on some ticks only. This gathers what the IMU feels meanwhile."""

from typing import Annotated

from bitwing_core.control.clock import MAX_STEP_US, Clock
from bitwing_core.control.imu import GRAVITY_M_S2, Imu, by_axis
from bitwing_core.control.inputs import FRESH_GPS, Timer
from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.functions import coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector
from bitwing_core.fixed.words import Between

PERIOD_US = 16_000
_MOST_TURN_RAD, _MOST_GAIN_M_S = 0.5, 4


class Pace(State):
    """Since the slow stages last ran: the time, the turn, and the specific force's integral."""

    is_due: bool
    waited_us: Annotated[int, Between(0, PERIOD_US + MAX_STEP_US)]
    turn_rad: Annotated[
        Vector, Real(-_MOST_TURN_RAD, _MOST_TURN_RAD, step=2e-7), by_axis("{}_turn_rad")
    ]
    gained_m_s: Annotated[
        Vector,
        Real(-_MOST_GAIN_M_S, _MOST_GAIN_M_S, step=1e-5),
        Columns(tuple(f"gained_{axis}_m_s" for axis in "xyz")),
    ]

    @property
    def step_s(self) -> float:
        """The time since the slow stages last ran."""
        return coarse(self.waited_us * 1e-6, 2e-5)


def keep_pace(pace: Pace, imu: Imu, timer: Timer, clock: Clock) -> None:
    """The slow stages are due about 60 times a second, and with each fix."""
    turn_rad = imu.rate_rad_s * clock.exact_step_s
    gained_m_s = coarse(imu.specific_force_g, 1e-3) * coarse(
        GRAVITY_M_S2 * clock.exact_step_s, 2e-5
    )
    waited_us = clock.step_us
    if not pace.is_due:
        turn_rad += pace.turn_rad
        gained_m_s += pace.gained_m_s
        waited_us += min(pace.waited_us, PERIOD_US)
    pace.turn_rad = turn_rad.clamped(_MOST_TURN_RAD)
    pace.gained_m_s = gained_m_s.clamped(_MOST_GAIN_M_S)
    pace.waited_us = waited_us
    pace.is_due = waited_us >= PERIOD_US or bool(timer.fresh & FRESH_GPS)
