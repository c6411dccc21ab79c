"""A scenario: the weather, what the pilot does, what fails, and what counts as a pass."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, model_validator

from bitwing.airframe.fields import Section, each_within, one_of, within
from bitwing.airframe.reader import read_toml
from bitwing.errors import InputError
from bitwing.physics.vector import ORIGIN, Vector
from bitwing.vehicles.kinds import KINDS
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

FOLDER = Path(__file__).with_name("scenarios")
MAX_SECONDS = 36_000
SIGNALS = (
    *("roll_deg", "pitch_deg", "tilt_deg", "tilt_error_deg", "yaw_rate_deg_s"),
    *("height_change_m", "climb_m_s", "airspeed_m_s", "mode", "throttle"),
)
# Each of the others, and the kind of vehicle that has it.
OWN_SIGNALS = {signal: name for name, kind in KINDS.items() for signal in kind.signals}

Seconds = Annotated[Fix128, within("0", str(MAX_SECONDS))]
Stick = Annotated[Fix128, within("-1", "1")]
Bound = Annotated[Fix128, within("-1e9", "1e9")]


class Event(Section):
    """What it leaves out stays as it was."""

    at_s: Seconds
    roll: Stick = ZERO
    pitch: Stick = ZERO
    yaw: Stick = ZERO
    throttle: Annotated[Fix128, within("0", "1")] = ZERO
    arm: StrictBool = True
    radio: StrictBool = True
    imu: StrictBool = True
    pitot: StrictBool = True


class Expectation(Section):
    signal: Annotated[str, one_of(*SIGNALS, *OWN_SIGNALS)]
    from_s: Seconds = ZERO
    until_s: Seconds = Fix128(MAX_SECONDS)
    least: Bound = Fix128(-(10**9))
    most: Bound = Fix128(10**9)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (
            not self.model_fields_set & {"least", "most"}
            or self.least > self.most
            or self.from_s >= self.until_s
        ):
            raise ValueError("needs `least` or `most`, in that order, and from_s before until_s")
        return self


class Scenario(Section):
    format: Literal[1]
    vehicle: Annotated[str, one_of(*KINDS)]
    seconds: Seconds = Fix128(10)
    height_m: Annotated[Fix128, within("0", "10000")] = Fix128(500)
    charge: Annotated[Fix128, within("0", "1")] = ONE
    wind_m_s: Annotated[Vector, each_within("-50", "50")] = ORIGIN
    gust_m_s: Annotated[Fix128, within("0", "30")] = ZERO
    event: list[Event] = Field(default_factory=list, max_length=10_000)
    expect: list[Expectation] = Field(min_length=1, max_length=100)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for each in self.expect:
            if each.signal not in (*SIGNALS, *KINDS[self.vehicle].signals):
                raise ValueError(
                    f"expects {each.signal}, which only a {OWN_SIGNALS[each.signal]} has"
                )
        return self


def load_scenario(name: str) -> Scenario:
    bundled = {path.stem: path for path in sorted(FOLDER.glob("*.toml"))}
    if not Path(name).is_file() and name.lower() not in bundled:
        raise InputError(f"the scenario {name} is neither a file nor one of {', '.join(bundled)}")
    return read_toml(Path(name) if Path(name).is_file() else bundled[name.lower()], Scenario)
