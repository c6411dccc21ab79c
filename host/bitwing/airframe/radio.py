"""The table of an airframe file that says what each of the receiver's channels does."""

from typing import Annotated, NamedTuple, Self

from pydantic import Field, PlainValidator, StrictBool, model_validator

from bitwing.airframe.fields import Choice, Given, KeyProblem, Section, each_within, within
from bitwing.physics.vector import ORIGIN, Vector
from bitwing_core.control.modes import MODE_NAMES
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ZERO, Fix128

# In the tick's order. Receivers send aileron, elevator, throttle and rudder first.
_USUAL_NUMBERS = {"roll": 1, "pitch": 2, "yaw": 4, "throttle": 3, "arm": 5, "mode": 0}
CHANNEL_NAMES = tuple(_USUAL_NUMBERS)

# The mode in each position of the switch, from low to high.
Positions = tuple[str, ...]
MAX_POSITIONS = 7
_THREE_KEYS = "low", "middle", "high"


class Modes(NamedTuple):
    """Those that a vehicle's pilot may choose, in their usual positions.

    A switch with three positions reaches the same three of either. Any of `plain` beyond its
    third has no usual position, and is flown only by a file that names it.
    """

    plain: Positions
    navigating: Positions


MULTIROTOR_MODES = Modes(
    ("angle", "height", "rate"), ("angle", "position", "height", "return", "rate")
)
WING_MODES = Modes(
    ("cruise", "angle", "manual"),
    ("cruise", "soar", "loiter", "angle", "return", "return", "manual"),
)
_MODES = (
    MULTIROTOR_MODES.plain + WING_MODES.plain + MULTIROTOR_MODES.navigating + WING_MODES.navigating
)
_ANY_MODE = Choice(tuple(dict.fromkeys(_MODES)))
FlightMode = Annotated[str, PlainValidator(_ANY_MODE)]


def _mode_list(given: Given) -> Positions:
    if not isinstance(given.value, list) or not 2 <= len(given.value) <= MAX_POSITIONS:
        raise KeyProblem(f"{given.key} must be a list of 2 to {MAX_POSITIONS} modes")
    return tuple(_ANY_MODE(given._replace(value=each)) for each in given.value)


class ChannelSection(Section):
    """`trim_counts` is how far it reads above the middle of its range when it is centred."""

    channel: Annotated[Fix128, within("1", "16")] = ZERO
    reversed: StrictBool = False
    trim_counts: Annotated[Fix128, within("-200", "200")] = ZERO


class ModeSection(ChannelSection):
    """The flight mode in each position of the switch. With no switch, it is the first.

    `flaps` are how far a wing's are lowered in each third of its travel, from 0 to 1.
    """

    low: FlightMode = ""
    middle: FlightMode = ""
    high: FlightMode = ""
    modes: Annotated[Positions, PlainValidator(_mode_list)] = ()
    flaps: Annotated[Vector, each_within("0", "1")] = ORIGIN

    def positions(self, usual: Modes, navigates: bool) -> Positions:
        """The vehicle's `usual` modes fill the positions that the file leaves out."""
        stated = self.low, self.middle, self.high
        if any(stated) or not (self.modes or navigates):
            pairs = zip(stated, usual.plain[: len(stated)], strict=True)
            return tuple(each or plain for each, plain in pairs)
        return self.modes or usual.navigating

    def numbered(self, usual: Modes, navigates: bool) -> tuple[int, ...]:
        """The same, as the tick knows them. Raises `NoTrim` for a mode that the vehicle lacks."""
        positions = self.positions(usual, navigates)
        allowed = dict.fromkeys(usual.navigating + usual.plain if navigates else usual.plain)
        for n, name in enumerate(positions):
            if name not in allowed:
                stated = f"modes has {name}" if self.modes else f"{_THREE_KEYS[n]} is {name}"
                remedy = f"it must be {' or '.join(allowed)}"
                if name in usual.navigating:
                    remedy = "that needs [control] navigation = true"
                raise NoTrim(f"[control.radio.mode] {stated}; {remedy}")
        return tuple(map(MODE_NAMES.index, positions))

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.modes and self.model_fields_set.intersection(_THREE_KEYS):
            raise ValueError("has modes, and so takes no low, middle or high")
        return self


class RadioSection(Section):
    """`[control.radio]`: the channel, direction and trim of each stick and switch."""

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
