"""Whether a wing's pitot is to be believed: the lift that it implies must agree with another's."""

from typing import Annotated, NamedTuple

from bitwing_core.control.clock import NEVER_US, Age, Clock
from bitwing_core.control.glider.inverses import Inverses
from bitwing_core.control.glider.lift import LEAST_LOAD_G, Elevator, Lifts
from bitwing_core.control.glider.records import LEAST_SPEED, MOST_SPEED, STEP, Launch
from bitwing_core.control.inputs import FRESH_PITOT, PitotSample, Timer
from bitwing_core.control.inverse import nearer
from bitwing_core.control.outputs import NO_AIRSPEED, Outputs
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp, coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Between

SOUND, ABSENT, WRONG = range(3)
PITOT_TIMEOUT_US = 200_000
# A working pitot's noise never repeats a reading for this long.
FROZEN_US = 1_000_000
# It is WRONG after a sixth of this in disagreement, and SOUND again after all of it in agreement.
PROBATION_US, DISAGREEMENT_WEIGHT = 3_000_000, 6
# Two lifts agree within this, and this share of the smaller. One that has been WRONG gets less.
AGREEMENT_LIFT, AGREEMENT_SHARE, RETURNING_SHARE = 0.2, 0.27, 0.03
COMPARING_BANDWIDTH_RAD_S, MOST_EXCESS = 3, 2
LEAST_PRESSURE, MOST_TELLING_PRESSURE = LEAST_SPEED**2, 30


class PitotSettings(NamedTuple):
    """`bandwidth_rad_s` is how fast it corrects the speed."""

    zero_counts: int
    pressure_per_count: float
    bandwidth_rad_s: float


class Pitot(State):
    """Whether the pitot is believed, and the evidence against it."""

    pitot_fault: Annotated[int, Between(SOUND, WRONG)]
    pitot_age_us: Age = NEVER_US
    pitot_doubt_us: Annotated[int, Between(0, PROBATION_US)]
    last_pitot_counts: Annotated[int, Between(-32768, 32767)]
    unchanged_pitot_us: Age
    pitot_excess_lift: Annotated[float, Real(-MOST_EXCESS, MOST_EXCESS, step=2e-5)]


class Reading(NamedTuple):
    """The pressure is as it reads, right or wrong. A sound pitot may disagree for a moment."""

    pressure: float
    is_sound: bool
    is_believed: bool


def _compare(pitot: Pitot, lift: float, lifts: Lifts, share: float, clock: Clock) -> bool:
    """Whether the pitot's lift is between the other two, or near. Gusts part them only briefly."""
    nearest = min(max(lift, min(lifts.vane, lifts.elevator)), max(lifts.vane, lifts.elevator))
    change = clamp(lift - nearest, -MOST_EXCESS, MOST_EXCESS) - pitot.pitot_excess_lift
    pitot.pitot_excess_lift += coarse(change, 4 * STEP) * clock.lag(COMPARING_BANDWIDTH_RAD_S)
    allowed = AGREEMENT_LIFT + coarse(share * min(lift, nearest), 4 * STEP)
    return abs(pitot.pitot_excess_lift) < max(allowed, AGREEMENT_LIFT)


def _is_frozen(pitot: Pitot, sample: PitotSample, clock: Clock) -> bool:
    has_changed = sample.pitot_counts != pitot.last_pitot_counts
    pitot.unchanged_pitot_us = 0 if has_changed else clock.aged(pitot.unchanged_pitot_us)
    pitot.last_pitot_counts = sample.pitot_counts
    return pitot.unchanged_pitot_us >= FROZEN_US


def check_pitot(
    pitot: Pitot,
    inverses: Inverses,
    sample: PitotSample,
    timer: Timer,
    lifts: Lifts,
    elevator: Elevator,
    flight: Flight,
    launch: Launch,
    clock: Clock,
    outputs: Outputs,
    settings: PitotSettings,
) -> Reading:
    """Sets the fault. On the ground, in a throw or weightless, lift says nothing of the pitot."""
    counts = sample.pitot_counts - settings.zero_counts
    pressure = coarse(clamp(counts * settings.pressure_per_count, 0, MOST_SPEED**2), STEP)
    telling = clamp(pressure, LEAST_PRESSURE, MOST_TELLING_PRESSURE)
    inverses.per_pitot_pressure = nearer(inverses.per_pitot_pressure, telling)
    lift = coarse(coarse(lifts.load_g, 4 * STEP) * inverses.per_pitot_pressure, 4 * STEP)
    agrees = False
    if not _is_frozen(pitot, sample, clock) and pressure >= LEAST_PRESSURE:
        share = AGREEMENT_SHARE + coarse(elevator.doubt, 4 * STEP)
        if pitot.pitot_fault == WRONG:
            share = RETURNING_SHARE
        agrees = _compare(pitot, lift, lifts, share, clock)

    doubt_us = pitot.pitot_doubt_us
    if not flight.aloft:
        doubt_us = 0
    elif agrees:
        doubt_us = max(doubt_us - clock.step_us, 0)
    elif lifts.load_g >= LEAST_LOAD_G and not launch.is_thrown:
        doubt_us = min(doubt_us + DISAGREEMENT_WEIGHT * clock.step_us, PROBATION_US)
    pitot.pitot_doubt_us = doubt_us
    pitot.pitot_age_us = 0 if timer.fresh & FRESH_PITOT else clock.aged(pitot.pitot_age_us)
    if pitot.pitot_age_us > PITOT_TIMEOUT_US:
        pitot.pitot_fault = ABSENT
    elif doubt_us == PROBATION_US:
        pitot.pitot_fault = WRONG
    elif doubt_us == 0:
        pitot.pitot_fault = SOUND
    is_sound = pitot.pitot_fault == SOUND
    if not is_sound:
        outputs.status |= NO_AIRSPEED
    return Reading(pressure, is_sound, is_sound and agrees)
