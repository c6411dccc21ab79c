"""Why an aircraft disarmed, changed its mode or would not arm, as far as its log shows."""

from bitwing.logs.stretch import Stretch
from bitwing.logs.summary.events import SETTLING_S, Event
from bitwing.logs.summary.states import Change
from bitwing_core import refusals as why
from bitwing_core.control.modes import (
    CIRCLE,
    CRASHED,
    LAND,
    LANDED,
    LAUNCH,
    ON_GROUND,
)
from bitwing_core.control.multirotor import route
from bitwing_core.control.phase import BATTERY_SPENT, RADIO_LOST
from bitwing_core.control.radio import LOW_THROTTLE
from bitwing_core.control.supervisor import IMU_TIMEOUT_US

# A switch that has moved further than this has been thrown.
_SWITCH_COUNTS = 50
_LANDING_CAUSES = {
    route.NO_HOME: "no_home",
    route.NO_FIX: "gps_lost",
    route.NO_HEADING: "compass_fault",
    route.NO_HEIGHT: "barometer_lost",
    route.NO_CHARGE: "battery_spent",
    route.BLOWN_AWAY: "blown_away",
}


def named(bits: int, names: dict[int, str]) -> tuple[str, ...]:
    """The names of the bits that are set."""
    return tuple(name for bit, name in names.items() if bits & bit)


def refusals(ticks: Stretch) -> list[str]:
    """At the last tick. An early tick did not list them, but its state shows the commonest."""
    if "refusals" in ticks.catalogue.recorded:
        return why.refusal_names(int(ticks.words("refusals")[-1]))
    is_open = "throttle_stick" in ticks.catalogue and ticks["throttle_stick"][-1] >= LOW_THROTTLE
    reasons = (
        (is_open, why.THROTTLE_HIGH),
        (not ticks.flag("calibrated", True)[-1], why.NOT_CALIBRATED),
        (not ticks.flag("levelled", True)[-1], why.NO_GRAVITY),
    )
    return why.refusal_names(sum(bit for applies, bit in reasons if applies))


def _first(causes: dict[str, object]) -> tuple[str, ...]:
    return tuple(name for name, applies in causes.items() if applies)[:1]


def disarming_cause(tick: Change) -> tuple[str, ...]:
    """In the order of the supervisor's table."""
    before = tick.before
    radio_lost = tick.exceeds("radio_age_us", "RadioSettings", "timeout_us")
    causes: dict[str, object] = {
        "switch": tick.ticks.flag("switch_was_off")[tick.row],
        "imu_lost": tick.word("imu_age_us") > IMU_TIMEOUT_US,
        "crash": tick.now.phase == CRASHED,
        # A failsafe that begins on the ground disarms at once, so one seen there has just landed.
        "landed": before.phase == LANDED or (before.phase == ON_GROUND and before.failsafe),
        "radio_lost": radio_lost or before.failsafe & RADIO_LOST,
        "battery_spent": tick.has_charge is False or before.failsafe & BATTERY_SPENT,
    }
    return _first(causes)


def mode_causes(tick: Change, switch_counts: int, last_failsafe: Event) -> tuple[str, ...]:
    """Of a change of mode. `switch_counts` is where the switch was at the change before."""
    before = tick.before.flight_mode
    mode = tick.now.flight_mode
    if mode == LAND and tick.now.landing_causes:
        return named(tick.now.landing_causes, _LANDING_CAUSES)
    if tick.time_s - last_failsafe.time_s < SETTLING_S:
        return last_failsafe.causes
    if before < 0:
        return ()
    names = [name for name in ("roll_stick", "pitch_stick") if name in tick.ticks.catalogue]
    is_moved = any(abs(tick.ticks[name][tick.row]) > route.DEAD_BAND for name in names)
    causes: dict[str, object] = {
        "thrown": mode == LAUNCH,
        "launch_over": before == LAUNCH,
        "home_reached": mode == LAND and tick.word("leg") == route.DESCENDING,
        "gps_lost": mode == CIRCLE and tick.word("has_home"),
        "no_home": mode == CIRCLE,
        "switch": abs(tick.word("mode_channel") - switch_counts) > _SWITCH_COUNTS,
        "sticks": is_moved and not tick.now.failsafe & RADIO_LOST,
    }
    return _first(causes)
