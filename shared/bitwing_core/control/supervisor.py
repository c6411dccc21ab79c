"""What every vehicle's supervisor needs: the events, the rules of arming, and its table."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from bitwing_core import refusals as why
from bitwing_core.control.attitude import Attitude
from bitwing_core.control.imu import GyroBias, Imu
from bitwing_core.control.inputs import FRESH_RADIO, RadioSample, Timer
from bitwing_core.control.radio import LOW_THROTTLE, Radio, RadioSettings
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Between

IMU_TIMEOUT_US = 200_000
# The arm switch is on beyond this part of its channel's travel from the centre.
SWITCH_TRAVEL = 0.5

# From which states, with a bit for each, when, and to which.
Transition = tuple[int, bool, int]
Refusals = Annotated[int, Between(0, why.EVERY_REFUSAL)]


class Arming(State):
    """`refusals` include those that `refused` the last try, until the switch goes off."""

    switch_was_off: bool
    refused: Refusals
    refusals: Refusals


class Events(NamedTuple):
    """What any vehicle's transitions depend on."""

    switched_off: bool
    switched_on: bool
    imu_lost: bool
    radio_lost: bool
    refusals: int


def bits_of(reasons: Sequence[tuple[bool, int]]) -> int:
    """Those of the reasons that apply."""
    bits = 0
    for applies, bit in reasons:
        if applies:
            bits |= bit
    return bits


def watch(
    arming: Arming,
    sample: RadioSample,
    timer: Timer,
    radio: Radio,
    imu: Imu,
    gyro: GyroBias,
    attitude: Attitude,
    settings: RadioSettings,
) -> Events:
    """Only the moment of switching asks to arm, so a refusal cannot turn into a surprise later."""
    imu_lost = imu.imu_age_us > IMU_TIMEOUT_US
    radio_lost = radio.radio_age_us > settings.timeout_us
    switched_off = switched_on = False
    if timer.fresh & FRESH_RADIO:
        switched_off = not settings.arm.is_beyond(sample.arm_channel, SWITCH_TRAVEL)
        switched_on = arming.switch_was_off and not switched_off
        arming.switch_was_off = switched_off
    elif radio_lost:
        # A receiver that comes back with the switch on must not arm.
        arming.switch_was_off = False
    reasons = (
        (radio_lost, why.NO_RADIO),
        (radio.throttle_stick >= LOW_THROTTLE, why.THROTTLE_HIGH),
        (imu_lost, why.NO_IMU),
        (not gyro.calibrated, why.NOT_CALIBRATED),
        (not attitude.levelled, why.NO_GRAVITY),
    )
    return Events(switched_off, switched_on, imu_lost, radio_lost, bits_of(reasons))


def may_arm(arming: Arming, events: Events, own_refusals: int) -> bool:
    """For a vehicle that is disarmed. It notes every reason why not."""
    refusals = events.refusals | own_refusals
    if events.switched_on:
        arming.refused = refusals
    elif arming.switch_was_off:
        arming.refused = 0
    elif not events.radio_lost:
        refusals |= why.SWITCH_LEFT_ON
    arming.refusals = refusals | arming.refused
    return events.switched_on and not refusals


def next_state(state: int, table: Sequence[Transition]) -> int:
    """By the first transition that applies. If none does, the state stays."""
    following = state
    for states, applies, to in reversed(table):
        if applies and states & (1 << state):
            following = to
    return following
