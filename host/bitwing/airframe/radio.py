"""The table of an airframe file that says what each of the receiver's channels does."""

from typing import Annotated, Self

from pydantic import Field, StrictBool, model_validator

from bitwing.airframe.fields import Section, each_within, one_of, within
from bitwing.physics.vector import ORIGIN, Vector
from bitwing_core.control.modes import MODE_NAMES
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ZERO, Fix128

# In the tick's order. Receivers send aileron, elevator, throttle and rudder first.
_USUAL_NUMBERS = {"roll": 1, "pitch": 2, "yaw": 4, "throttle": 3, "arm": 5, "mode": 0}
CHANNEL_NAMES = tuple(_USUAL_NUMBERS)

# The modes that a pilot may choose, in the switch's usual order from low to high.
Positions = tuple[str, str, str]
MULTIROTOR_MODES: Positions = "angle", "height", "rate"
WING_MODES: Positions = "cruise", "angle", "manual"
FlightMode = Annotated[str, one_of(*dict.fromkeys(MULTIROTOR_MODES + WING_MODES))]


class ChannelSection(Section):
    """`trim_counts` is how far it reads above the middle of its range when it is centred."""

    channel: Annotated[Fix128, within("1", "16")] = ZERO
    reversed: StrictBool = False
    trim_counts: Annotated[Fix128, within("-200", "200")] = ZERO


class ModeSection(ChannelSection):
    """The flight mode in each position of the switch. With no switch, it is `low`.

    `flaps` are how far a wing's are lowered in each, from 0 to 1.
    """

    low: FlightMode = ""
    middle: FlightMode = ""
    high: FlightMode = ""
    flaps: Annotated[Vector, each_within("0", "1")] = ORIGIN

    def positions(self, usual: Positions) -> Positions:
        """`usual` are the vehicle's own modes. They fill the positions that the file leaves out."""
        return self.low or usual[0], self.middle or usual[1], self.high or usual[2]

    def numbered(self, usual: Positions) -> tuple[int, int, int]:
        """The same, as the tick knows them. Raises `NoTrim` for a mode that the vehicle lacks."""
        for key, name in zip(("low", "middle", "high"), self.positions(usual), strict=True):
            if name not in usual:
                raise NoTrim(
                    f"[control.radio.mode] {key} is {name}; it must be {' or '.join(usual)}"
                )
        low, middle, high = map(MODE_NAMES.index, self.positions(usual))
        return low, middle, high


class RadioSection(Section):
    roll: ChannelSection = Field(default_factory=ChannelSection)
    pitch: ChannelSection = Field(default_factory=ChannelSection)
    yaw: ChannelSection = Field(default_factory=ChannelSection)
    throttle: ChannelSection = Field(default_factory=ChannelSection)
    arm: ChannelSection = Field(default_factory=ChannelSection)
    mode: ModeSection = Field(default_factory=ModeSection)

    @property
    def channels(self) -> list[ChannelSection]:
        """In the tick's order."""
        return [getattr(self, name) for name in _USUAL_NUMBERS]

    @property
    def numbers(self) -> list[int]:
        """The receiver's, from 1, in the same order. Zero is for no channel."""
        pairs = zip(self.channels, _USUAL_NUMBERS.values(), strict=True)
        return [int(each.channel) or usual for each, usual in pairs]

    @model_validator(mode="after")
    def _check(self) -> Self:
        taken: dict[int, str] = {}
        for name, each, number in zip(_USUAL_NUMBERS, self.channels, self.numbers, strict=True):
            if each.channel != each.channel.floor():
                raise ValueError(f"needs a whole number as the channel of {name}")
            if taken.setdefault(number, name) != name:
                raise ValueError(
                    f"has both {taken[number]} and {name} on channel {number}; give each its own"
                )
        return self
