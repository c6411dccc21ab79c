"""The states that a flight passes through, and the ticks at which they change."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bitwing.logs.stretch import Integers, Stretch
from bitwing_core.control.glider import pitot
from bitwing_core.control.modes import (
    ANGLE,
    BY_HAND,
    CIRCLE,
    CRUISE,
    STOPPED,
)
from bitwing_core.control.outputs import DISARMED, FAILSAFE, LOW_BATTERY, MANUAL
from bitwing_core.control.phase import BATTERY_SPENT, RADIO_LOST
from bitwing_core.control.supervisor import IMU_TIMEOUT_US

# For a tick that does not say why it is in failsafe.
_SILENT_RADIO_US = 50_000
_IMU_LOST = 4
_UNKNOWN = 8
FAILSAFES = {
    RADIO_LOST: "radio_lost",
    BATTERY_SPENT: "battery_spent",
    _IMU_LOST: "imu_lost",
    _UNKNOWN: "unknown",
}


class State(NamedTuple):
    """The words whose changes are events. The defaults are as a board boots."""

    is_armed: int = False
    flight_mode: int = -1
    failsafe: int = 0
    phase: int = STOPPED
    landing_causes: int = 0
    refused: int = 0
    battery_is_low: int = False
    pitot_is_wrong: int = False
    compass_fault: int = 0


def flight_modes(ticks: Stretch) -> Integers:
    """An early tick had one mode, besides a wing's manual. It is -1 while disarmed, or unknown."""
    if "flight_mode" in ticks.catalogue.recorded:
        modes = ticks.words("flight_mode")
    elif "wanted_bank_sine" in ticks.catalogue:
        mode = ticks.words("mode", DISARMED)
        modes = np.select([mode == MANUAL, mode == FAILSAFE], [BY_HAND, CIRCLE], CRUISE)
    else:
        modes = np.full(len(ticks.time_s), ANGLE if "wanted_down_z" in ticks.catalogue else -1)
    return modes if ticks.is_armed.all() else np.where(ticks.is_armed, modes, -1)


def failsafes(ticks: Stretch) -> Integers:
    """With the bits of FAILSAFES."""
    if "failsafe" in ticks.catalogue.recorded:
        bits = ticks.words("failsafe") & (RADIO_LOST | BATTERY_SPENT)
    else:
        cause = np.where(ticks.words("radio_age_us", 0) > _SILENT_RADIO_US, RADIO_LOST, _UNKNOWN)
        bits = np.where(ticks.words("mode", DISARMED) == FAILSAFE, cause, 0)
    bits[ticks.words("imu_age_us", 0) > IMU_TIMEOUT_US] |= _IMU_LOST
    bits[~ticks.is_armed] = 0
    return bits


def changes(ticks: Stretch) -> Iterator[tuple[int, State]]:
    """The first row, and each later one at which the state changes, with its state."""
    fields = (
        ticks.is_armed,
        flight_modes(ticks),
        failsafes(ticks),
        ticks.words("phase", STOPPED),
        ticks.words("landing_causes", 0),
        ticks.words("refused", 0),
        ticks.has_status(LOW_BATTERY) & ticks.is_armed,
        ticks.words("pitot_fault", pitot.SOUND) == pitot.WRONG,
        ticks.words("compass_fault", 0),
    )
    is_new = np.zeros(len(ticks.time_s), bool)
    is_new[0] = True
    for field in fields:
        is_new[1:] |= field[1:] != field[:-1]
    for row in np.flatnonzero(is_new).tolist():
        yield row, State(*(int(field[row]) for field in fields))


class Change(NamedTuple):
    """A tick at which something changed."""

    ticks: Stretch
    row: int
    before: State
    now: State

    @property
    def time_s(self) -> float:
        """From the flight's time zero."""
        return float(self.ticks.time_s[self.row])

    def word(self, name: str, missing: int = 0) -> int:
        """A count, a state or some bits, or `missing` if the log lacks it."""
        return int(self.ticks.words(name, missing)[self.row])

    def exceeds(self, name: str, *setting: str) -> bool | None:
        """Whether a signal is above a setting. None if the log lacks either."""
        try:
            return bool(self.ticks[name][self.row] > self.ticks.flown.setting(*setting))
        except KeyError:
            return None

    @property
    def has_charge(self) -> bool | None:
        """Whether the battery is not yet spent. None if the log cannot tell."""
        return self.exceeds("resting_ratio", "GaugeSettings", "spent_ratio")

    @property
    def holds_motor(self) -> bool:
        """Whether an aeroplane's motor waits for its throttle to be closed."""
        return self.ticks.flown.vehicle == "aeroplane" and not self.word("is_cleared", True)
