"""A multirotor's supervisor. It alone decides whether the motors may turn, and it boots stopped."""

from typing import NamedTuple

from bitwing_core import refusals as why
from bitwing_core.control.attitude import Attitude
from bitwing_core.control.gauge import Reserve
from bitwing_core.control.modes import AIRBORNE, CRASHED, LANDED, ON_GROUND, STOPPED
from bitwing_core.control.multirotor.contact import LANDED_US, Contact, Evidence
from bitwing_core.control.outputs import ARMED, BAD_BATTERY, DISARMED, FAILSAFE, Outputs
from bitwing_core.control.phase import BATTERY_SPENT, RADIO_LOST, Flight
from bitwing_core.control.radio import Radio
from bitwing_core.control.supervisor import Arming, Events, bits_of, may_arm, next_state

# The cosine of the steepest tilt at which it arms.
ARMING_UPRIGHTNESS = 0.9
# Sets of phases, with a bit for each.
_STANDING = 1 << ON_GROUND | 1 << LANDED
_RUNNING = _STANDING | 1 << AIRBORNE


class SupervisorSettings(NamedTuple):
    """After `cutoff_us` with no radio the motors stop, wherever it is. Zero means never."""

    cutoff_us: int


def supervise(
    flight: Flight,
    outputs: Outputs,
    arming: Arming,
    contact: Contact,
    events: Events,
    evidence: Evidence,
    reserve: Reserve,
    radio: Radio,
    attitude: Attitude,
    settings: SupervisorSettings,
) -> None:
    """Sets the phase and the mode. A spent battery stays spent until it is down."""
    arms = False
    if outputs.mode == DISARMED:
        reasons = (
            (attitude.down.z < ARMING_UPRIGHTNESS, why.TILTED),
            (bool(outputs.status & BAD_BATTERY), why.BATTERY_UNREAD),
            (reserve.is_spent, why.BATTERY_SPENT),
            (flight.phase == CRASHED, why.HAS_CRASHED),
        )
        arms = may_arm(arming, events, bits_of(reasons))
    causes = (events.radio_lost, RADIO_LOST), (reserve.is_spent, BATTERY_SPENT)
    failsafe = bits_of(causes) | flight.failsafe & BATTERY_SPENT
    is_cut_off = bool(settings.cutoff_us) and radio.radio_age_us > settings.cutoff_us
    transitions = (
        (_RUNNING | 1 << CRASHED, events.switched_off, STOPPED),
        (1 << STOPPED, arms, ON_GROUND),
        (_RUNNING, events.imu_lost or is_cut_off, STOPPED),
        (_RUNNING, evidence.has_crashed, CRASHED),
        (_STANDING, failsafe != 0, STOPPED),
        (_STANDING, evidence.may_fly, AIRBORNE),
        (1 << AIRBORNE, evidence.has_landed, LANDED if flight.aloft else ON_GROUND),
        (1 << LANDED, evidence.has_stayed, STOPPED),
    )
    phase = next_state(flight.phase, transitions)
    if phase != flight.phase:
        contact.rest_us = LANDED_US if phase == LANDED else 0
    flight.phase = phase
    flight.aloft = phase == AIRBORNE and (flight.aloft or evidence.moves)
    if _RUNNING & (1 << phase):
        flight.failsafe = failsafe
        outputs.mode = FAILSAFE if failsafe else ARMED
    else:
        flight.failsafe = 0
        outputs.mode = DISARMED
