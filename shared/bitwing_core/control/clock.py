"""The time from tick to tick, and what depends on it: ages and first-order lags."""

from typing import Annotated, NamedTuple

from bitwing_core.control.inputs import TIME_MASK, Timer
from bitwing_core.control.outputs import LONG_GAP, Outputs
from bitwing_core.fixed.functions import coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Between

MAX_STEP_US = 125_000
NEVER_US = 1 << 29
# The time since a sensor was last fresh.
Age = Annotated[int, Between(0, NEVER_US)]


class Timing(NamedTuple):
    """The time between ticks that the loop aims for."""

    period_us: int


class Clock(State):
    """The time of the last tick, and the step from the one before, in microseconds."""

    started: bool
    last_time_us: Annotated[int, Between(0, TIME_MASK)]
    step_us: Annotated[int, Between(0, MAX_STEP_US)]

    @property
    def exact_step_s(self) -> float:
        """The time since the last tick, for a rate whose integral must be right."""
        return coarse(self.step_us * 1e-6, 3e-7)

    @property
    def step_s(self) -> float:
        """The same, finely enough for a filter or a controller."""
        return coarse(self.exact_step_s, 4e-6)

    def lag(self, bandwidth_rad_s: float) -> float:
        """The part of the way to its input that a first-order lag goes in this step."""
        return min(coarse(self.step_s * bandwidth_rad_s, 4e-5), 1)

    def aged(self, age_us: int) -> int:
        """An age, one step later."""
        return min(age_us + self.step_us, NEVER_US)


def keep_time(clock: Clock, timer: Timer, outputs: Outputs, timing: Timing) -> None:
    """Finds the step, in microseconds. One of over four periods is flagged."""
    step_us = (timer.time_us - clock.last_time_us) & TIME_MASK
    if not clock.started:
        clock.started = True
        step_us = timing.period_us
    if step_us > 4 * timing.period_us:
        outputs.status |= LONG_GAP
        step_us = min(step_us, MAX_STEP_US)
    clock.step_us = step_us
    clock.last_time_us = timer.time_us
