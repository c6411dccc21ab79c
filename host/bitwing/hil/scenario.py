"""A scenario: the weather, the true aircraft, what the pilot does, what fails, and what passes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PlainValidator, StrictBool, model_validator

from bitwing.airframe.fields import Given, KeyProblem, Section, each_within, one_of, within
from bitwing.airframe.radio import FlightMode
from bitwing.airframe.reader import read_toml
from bitwing.errors import InputError
from bitwing.hil.bounds import Bound, bound_within
from bitwing.hil.navigation_signals import NAVIGATION_SIGNALS
from bitwing.hil.truth import TruthSection
from bitwing.physics.vector import ORIGIN, Vector
from bitwing.units import PI
from bitwing.vehicles.kinds import KINDS, a_kind
from bitwing.vehicles.rig import BLOCKED, DEAD, FROZEN, WORKING
from bitwing_core.control.outputs import MAX_OUTPUTS
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

FOLDER = Path(__file__).with_name("scenarios")
MAX_SECONDS = 36_000
SIGNALS = (
    *("roll_deg", "pitch_deg", "tilt_deg", "tilt_error_deg", "yaw_rate_deg_s"),
    *("height_m", "height_change_m", "climb_m_s", "airspeed_m_s", "distance_m", "touchdown_m_s"),
    *("mode", "throttle", "motors_on", "run_on_s", "unpowered_height_m"),
    *("phase", "battery_low", "north_m", "east_m", "heading_deg", "ground_speed_m_s"),
    *NAVIGATION_SIGNALS,
)
# Each of the other signals and keys, and the kind of vehicle that has it.
OWN_SIGNALS = {signal: name for name, kind in KINDS.items() for signal in kind.signals}
_OWN_KEYS = {key for kind in KINDS.values() for key in kind.scenario_keys}
_STARTS = dict.fromkeys(start for kind in KINDS.values() for start in kind.starts)
_HAND_M = Fix128("1.7")
_MOST_LATITUDE = PI * 8995 / 18_000
_LIMITS = "least", "most", "rms"
_WIRE_KEYS = "lost_bytes", "stuck_bus", "brown_out", "hang"
WHOLE_BOARD = "board"


def _health(**words: int) -> PlainValidator:
    """True, false or one of these words."""

    def validate(given: Given) -> int:
        if isinstance(given.value, bool):
            return WORKING if given.value else DEAD
        if str(given.value).lower() in words:
            return words[str(given.value).lower()]
        quoted = " or ".join(f'"{word}"' for word in words)
        raise KeyProblem(f"{given.key} is {given.value!r}; it must be true, false or {quoted}")

    return PlainValidator(validate)


Seconds = Annotated[Fix128, within("0", str(MAX_SECONDS))]
Stick = Annotated[Fix128, within("-1", "1")]
Health = Annotated[int, _health(frozen=FROZEN)]
Moment = Annotated[Bound, bound_within("0", str(MAX_SECONDS))]
Limit = Annotated[Bound | None, bound_within("-1e9", "1e9")]


class Event(Section):
    """What it leaves out stays as it was. A motor that has failed stays failed.

    A brown-out or a hang happens once.
    """

    at_s: Seconds
    roll: Stick = ZERO
    pitch: Stick = ZERO
    yaw: Stick = ZERO
    throttle: Annotated[Fix128, within("0", "1")] = ZERO
    arm: StrictBool = True
    mode: FlightMode = ""
    radio: StrictBool = True
    imu: Health = WORKING
    barometer: Health = WORKING
    battery: Health = WORKING
    pitot: Annotated[int, _health(frozen=FROZEN, blocked=BLOCKED)] = WORKING
    gps: Health = WORKING
    compass: Health = WORKING
    gps_jump_m: Annotated[tuple[Fix128, ...], each_within("-5000", "5000", 2)] = ZERO, ZERO
    compass_turn_rad: Annotated[Fix128, within(-2 * PI, 2 * PI)] = ZERO
    motor_fails: Annotated[int, Field(strict=True, ge=1, le=MAX_OUTPUTS)] = 0
    lost_bytes: Annotated[Fix128, within("0", "1")] = ZERO
    stuck_bus: StrictBool = False
    brown_out: Annotated[
        str, one_of("imu", "barometer", "pitot", "compass", "gps", WHOLE_BOARD)
    ] = ""
    hang: StrictBool = False


class Expectation(Section):
    """If it is `relative`, its limits are on the change since `from_s`."""

    signal: Annotated[str, one_of(*SIGNALS, *OWN_SIGNALS)]
    from_s: Moment = Bound(0)
    until_s: Moment = Bound(MAX_SECONDS)
    least: Limit = None
    most: Limit = None
    rms: Limit = None
    relative: StrictBool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (
            not self.model_fields_set.intersection(_LIMITS)
            or (self.least and self.most and self.least.surely_above(self.most))
            or self.from_s.surely_above(self.until_s)
            or self.from_s == self.until_s
        ):
            raise ValueError(
                "needs `rms`, or `least` or `most` in that order, and from_s before until_s"
            )
        return self

    def limits(self, measures: Mapping[str, float]) -> list[float | None]:
        """Its least, most and greatest RMS, for an aircraft with these measures."""
        bounds = (getattr(self, name) for name in _LIMITS)
        return [each and each.value(measures) for each in bounds]


class Scenario(Section):
    """A scenario's file: the weather, the true aircraft, the events and what must hold."""

    format: Literal[1]
    vehicle: Annotated[str, one_of(*KINDS)]
    seconds: Seconds = Fix128(10)
    start: Annotated[str, one_of(*_STARTS)] = "air"
    throw_s: Seconds = Fix128(2)
    height_m: Annotated[Fix128, within("0", "10000")] = Fix128(500)
    slope_rad: Annotated[Fix128, within(-PI / 4, PI / 4)] = ZERO
    friction: Annotated[Fix128, within("0.05", "5")] = Fix128("0.6")
    charge: Annotated[Fix128, within("0", "1")] = ONE
    wind_m_s: Annotated[Vector, each_within("-50", "50")] = ORIGIN
    gust_m_s: Annotated[Fix128, within("0", "30")] = ZERO
    latitude_rad: Annotated[Fix128, within(-_MOST_LATITUDE, _MOST_LATITUDE)] = Fix128(PI / 4)
    longitude_rad: Annotated[Fix128, within(-PI, PI)] = ZERO
    truth: TruthSection = Field(default_factory=TruthSection)
    event: list[Event] = Field(default_factory=list, max_length=10_000)
    expect: list[Expectation] = Field(min_length=1, max_length=100)

    @property
    def start_height_m(self) -> Fix128 | None:
        """Above the ground, or None on it."""
        if self.start == "ground":
            return None
        is_stated = self.start == "air" or "height_m" in self.model_fields_set
        return self.height_m if is_stated else _HAND_M

    @property
    def wire_faults(self) -> list[str]:
        """The keys of those that it has. They need a flight through the pins."""
        return [key for key in _WIRE_KEYS if any(getattr(event, key) for event in self.event)]

    @model_validator(mode="after")
    def _check(self) -> Self:
        kind = KINDS[self.vehicle]
        if self.start not in kind.starts:
            raise ValueError(f"has start = {self.start!r}; it must be {' or '.join(kind.starts)}")
        for each in self.expect:
            if each.signal not in (*SIGNALS, *kind.signals):
                raise ValueError(
                    f"expects {each.signal}, which only {a_kind(OWN_SIGNALS[each.signal])} has"
                )
        tables: list[Section] = [self, self.truth, *self.event]
        for table in tables:
            for key in sorted(table.model_fields_set & _OWN_KEYS - set(kind.scenario_keys)):
                if getattr(table, key) != type(table).model_fields[key].default:
                    raise ValueError(f"sets {key}, which no {self.vehicle} can follow")
        if self.start == "ground" and "height_m" in self.model_fields_set and self.height_m:
            raise ValueError("starts on the ground, and so takes no height_m")
        return self


def load_scenario(name: str) -> Scenario:
    """From a file or, if there is none of that name, a bundled one. Raises `InputError`."""
    bundled = {path.stem: path for path in sorted(FOLDER.rglob("*.toml"))}
    if not Path(name).is_file() and name.lower() not in bundled:
        raise InputError(f"the scenario {name} is neither a file nor one of {', '.join(bundled)}")
    return read_toml(Path(name) if Path(name).is_file() else bundled[name.lower()], Scenario)
