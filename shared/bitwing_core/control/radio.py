"""From the receiver's channels to sticks."""

from typing import Annotated, NamedTuple

from bitwing_core.control.clock import NEVER_US, Age, Clock
from bitwing_core.control.inputs import FRESH_RADIO, RadioSample, Timer
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import clamp
from bitwing_core.fixed.state import State

# Below this, the throttle is closed.
LOW_THROTTLE = 0.05
Stick = Annotated[float, Real(-1, 1, step=3e-4)]


class Travel(NamedTuple):
    """One channel's. `per_count` is negative if it is reversed."""

    centre_counts: float
    per_count: float

    def stick(self, counts: int) -> float:
        """From -1 to 1."""
        return clamp((counts - self.centre_counts) * self.per_count, -1, 1)

    def is_beyond(self, counts: int, stick: float) -> bool:
        """Whether a switch is further on than this."""
        edge = self.centre_counts + stick / self.per_count
        return counts > edge if self.per_count > 0 else counts < edge


class RadioSettings(NamedTuple):
    """The travels are in the order of the channels."""

    roll: Travel
    pitch: Travel
    yaw: Travel
    throttle: Travel
    arm: Travel
    mode: Travel
    timeout_us: int


class Radio(State):
    """Right, forward and right are positive."""

    roll_stick: Stick
    pitch_stick: Stick
    yaw_stick: Stick
    throttle_stick: Annotated[float, Real(0, 1, step=3e-4)]
    radio_age_us: Age = NEVER_US


def read_sticks(
    radio: Radio, sample: RadioSample, timer: Timer, clock: Clock, settings: RadioSettings
) -> None:
    """The sticks stay where they were last heard."""
    if timer.fresh & FRESH_RADIO:
        radio.radio_age_us = 0
        radio.roll_stick = settings.roll.stick(sample.roll_channel)
        radio.pitch_stick = settings.pitch.stick(sample.pitch_channel)
        radio.yaw_stick = settings.yaw.stick(sample.yaw_channel)
        radio.throttle_stick = (settings.throttle.stick(sample.throttle_channel) + 1) / 2
    else:
        radio.radio_age_us = clock.aged(radio.radio_age_us)
