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


class RadioSettings(NamedTuple):
    """`per_count` is a stick's travel for one count."""

    centre_counts: float
    per_count: float
    timeout_us: int

    def stick(self, channel: int) -> float:
        """From -1 to 1."""
        return clamp((channel - self.centre_counts) * self.per_count, -1, 1)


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
        radio.roll_stick = settings.stick(sample.roll_channel)
        radio.pitch_stick = settings.stick(sample.pitch_channel)
        radio.yaw_stick = settings.stick(sample.yaw_channel)
        radio.throttle_stick = (settings.stick(sample.throttle_channel) + 1) / 2
    else:
        radio.radio_age_us = clock.aged(radio.radio_age_us)
