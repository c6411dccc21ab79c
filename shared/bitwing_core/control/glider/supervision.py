"""A wing's supervisor. It alone decides whether the motor may turn, and it boots stopped."""

from typing import NamedTuple

from bitwing_core import refusals as why
from bitwing_core.control.gauge import Reserve
from bitwing_core.control.glider.evidence import Evidence
from bitwing_core.control.glider.records import Motor
from bitwing_core.control.inputs import RadioSample
from bitwing_core.control.modes import AIRBORNE, BY_HAND, CRASHED, ON_GROUND, chosen
from bitwing_core.control.outputs import ARMED, BAD_BATTERY, DISARMED, FAILSAFE, MANUAL, Outputs
from bitwing_core.control.phase import BATTERY_SPENT, RADIO_LOST, Flight
from bitwing_core.control.radio import LOW_THROTTLE, Radio, RadioSettings
from bitwing_core.control.supervisor import Arming, Events, bits_of, may_arm, next_state

# After the radio has been lost for this long, the motor waits for the throttle to be closed.
LONG_LOSS_US = 3_000_000
# The armed modes, with a bit for each.
_RUNNING = 1 << ARMED | 1 << FAILSAFE | 1 << MANUAL


class SupervisorSettings(NamedTuple):
    """`modes` are those of the switch's positions, from low to high."""

    modes: tuple[int, ...]
    has_motor: bool


class Choice(NamedTuple):
    """The flight mode that the switch asks for, and the throttle's stick if the motor may run."""

    mode: int
    throttle: float


def _follow_phase(flight: Flight, events: Events, evidence: Evidence, has_motor: bool) -> None:
    """A crash lasts until the switch goes off. If it flies on, the surfaces still serve."""
    if evidence.has_struck or evidence.is_resting:
        flight.aloft = False
    elif evidence.is_flying:
        flight.aloft = True
    has_crashed = has_motor and (evidence.has_struck or flight.phase == CRASHED)
    if has_crashed and not events.switched_off:
        flight.phase = CRASHED
    else:
        flight.phase = AIRBORNE if flight.aloft else ON_GROUND


def supervise(
    flight: Flight,
    outputs: Outputs,
    arming: Arming,
    motor: Motor,
    events: Events,
    evidence: Evidence,
    reserve: Reserve,
    radio: Radio,
    sample: RadioSample,
    channels: RadioSettings,
    settings: SupervisorSettings,
) -> Choice:
    """Sets the phase and the mode. In the air, no battery keeps it from arming."""
    _follow_phase(flight, events, evidence, settings.has_motor)
    arms = False
    if outputs.mode == DISARMED:
        reasons = (
            (bool(outputs.status & BAD_BATTERY) and not flight.aloft, why.BATTERY_UNREAD),
            (reserve.is_spent and not flight.aloft, why.BATTERY_SPENT),
        )
        arms = may_arm(arming, events, bits_of(reasons))
    choice = chosen(sample.mode_channel, channels.mode, settings.modes)
    mode = ARMED if arms else outputs.mode
    transitions = (
        (_RUNNING, events.switched_off, DISARMED),
        (_RUNNING, events.radio_lost, FAILSAFE),
        (_RUNNING, events.imu_lost or choice == BY_HAND, MANUAL),
        (_RUNNING, True, ARMED),
    )
    outputs.mode = next_state(mode, transitions)

    causes = (events.radio_lost, RADIO_LOST), (reserve.is_spent, BATTERY_SPENT)
    failsafe = bits_of(causes) | flight.failsafe & BATTERY_SPENT
    flight.failsafe = 0 if outputs.mode == DISARMED else failsafe
    if outputs.mode == DISARMED or radio.radio_age_us > LONG_LOSS_US:
        motor.is_cleared = False
    elif radio.throttle_stick < LOW_THROTTLE:
        motor.is_cleared = True
    may_run = motor.is_cleared and not flight.failsafe and flight.phase != CRASHED
    is_open = settings.has_motor and may_run and radio.throttle_stick >= LOW_THROTTLE
    return Choice(choice, radio.throttle_stick if is_open else 0)
