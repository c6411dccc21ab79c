"""Decides the mode, and so alone whether motors may turn. It boots disarmed."""

from collections.abc import Sequence
from typing import NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.imu import GyroBias, Imu
from bitwing_core.control.inputs import FRESH_RADIO, RadioSample, Timer
from bitwing_core.control.outputs import ARMED, DISARMED, FAILSAFE, MANUAL
from bitwing_core.control.radio import LOW_THROTTLE, Radio, RadioSettings
from bitwing_core.fixed.state import State

IMU_TIMEOUT_US = 200_000
# The arm switch is on beyond this part of its channel's travel from the centre.
SWITCH_TRAVEL = 0.5
# Sets of modes, with a bit for each.
STOPPED = 1 << DISARMED
FLYING = 1 << ARMED | 1 << FAILSAFE | 1 << MANUAL

# From which modes, when, and to which.
Transition = tuple[int, bool, int]


class ArmSwitch(State):
    switch_was_off: bool


class Events(NamedTuple):
    """What any vehicle's transitions depend on."""

    switched_off: bool
    asked_to_arm: bool
    imu_lost: bool
    radio_lost: bool


def watch(
    switch: ArmSwitch,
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
    switched_off = asked_to_arm = False
    if timer.fresh & FRESH_RADIO:
        switched_off = not settings.arm.is_beyond(sample.arm_channel, SWITCH_TRAVEL)
        if switch.switch_was_off and not switched_off:
            ready = attitude.levelled and gyro.calibrated and not imu_lost
            asked_to_arm = ready and radio.throttle_stick < LOW_THROTTLE
        switch.switch_was_off = switched_off
    elif radio_lost:
        # A receiver that comes back with the switch on must not arm.
        switch.switch_was_off = False
    return Events(switched_off, asked_to_arm, imu_lost, radio_lost)


def next_mode(mode: int, table: Sequence[Transition]) -> int:
    """By the first transition that applies. If none does, the mode stays."""
    following = mode
    for modes, applies, to in reversed(table):
        if applies and modes & (1 << mode):
            following = to
    return following


def refusal_names(bits):
    return []
