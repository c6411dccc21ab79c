"""A scenario's `[truth]`: how the aircraft differs from its file, and what else varies by run."""

from fractions import Fraction
from pathlib import Path
from typing import Annotated, NamedTuple

from pydantic import PlainValidator, ValidationInfo

from bitwing.airframe.changed import Changes, changed
from bitwing.airframe.fields import Given, KeyProblem, Range, Section
from bitwing.airframe.reader import BUNDLED, load_airframe
from bitwing.airframe.schema import Airframe
from bitwing.errors import InputError
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.noise import random_uniform
from bitwing.physics.vector import Vector, vector
from bitwing.simulation.glide import Glider
from bitwing.units import PI
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

_STREAM = 0x7207 << 32


class Spread(NamedTuple):
    """The ends between which a number is drawn for each run."""

    low: Fix128
    high: Fix128


def _spread_within(low: str | Fraction, high: str | Fraction) -> PlainValidator:
    """A number in this SI range, or a pair of them."""
    allowed = Range(Fraction(low), Fraction(high))

    def validate(given: Given) -> Spread:
        ends = given.value if isinstance(given.value, list) else [given.value] * 2
        numbers = [allowed(given._replace(value=each)) for each in ends[:3]]
        if len(numbers) != 2 or numbers[0] > numbers[1]:
            raise KeyProblem(f"{given.key} must be a number, or a pair [low, high]")
        return Spread(*numbers)

    return PlainValidator(validate)


def _airframe(given: Given, info: ValidationInfo) -> Airframe:
    """A bundled one, or a file, which counts from the scenario's folder."""
    if not isinstance(given.value, str):
        raise KeyProblem(f"{given.key} must be a file's name in quotes")
    path = Path(info.context or ".", given.value.replace("\\", "/"))
    is_bundled = given.value.lower() in BUNDLED and not path.is_file()
    return load_airframe(given.value if is_bundled else path)


def _only(number: str) -> Spread:
    return Spread(Fix128(number), Fix128(number))


Ratio = Annotated[Spread, _spread_within("0.1", "10")]
Turn = Annotated[Spread, _spread_within(-2 * PI, 2 * PI)]
Offset = Annotated[Spread, _spread_within("-10000", "10000")]
_SAME, _NONE = _only("1"), _only("0")


class Drawn(NamedTuple):
    """One run's value of each number in `TruthSection`."""

    mass_ratio: Fix128
    thrust_ratio: Fix128
    inertia_ratio: Fix128
    drag_ratio: Fix128
    delay_ms: Fix128
    vibration_g: Fix128
    gyro_drift_rad_s: Fix128
    centre_aft_chords: Fix128
    compass_error_rad: Fix128
    gps_delay_ms: Fix128
    gps_wander_m: Fix128
    wind_turn_rad: Fix128
    thermal_m_s: Fix128
    thermal_radius_m: Fix128
    thermal_north_m: Fix128
    thermal_east_m: Fix128


class TruthSection(Section):
    """The ratios apply to `airframe` or, without it, to the file that was baked."""

    airframe: Annotated[Airframe | None, PlainValidator(_airframe)] = None
    mass_ratio: Ratio = _SAME
    thrust_ratio: Ratio = _SAME
    inertia_ratio: Ratio = _SAME
    drag_ratio: Ratio = _SAME
    delay_ms: Annotated[Spread, _spread_within("0", "200")] = _NONE
    vibration_g: Annotated[Spread, _spread_within("0", "20")] = _NONE
    gyro_drift_rad_s: Annotated[Spread, _spread_within("0", PI / 9)] = _NONE
    centre_aft_chords: Annotated[Spread, _spread_within("-0.5", "0.5")] = _NONE
    compass_error_rad: Turn = _NONE
    gps_delay_ms: Annotated[Spread, _spread_within("0", "1000")] = _only("200")
    gps_wander_m: Annotated[Spread, _spread_within("0", "20")] = _only("0.5")
    wind_turn_rad: Turn = _NONE
    thermal_m_s: Annotated[Spread, _spread_within("0", "15")] = _NONE
    thermal_radius_m: Annotated[Spread, _spread_within("5", "2000")] = _only("50")
    thermal_north_m: Offset = _NONE
    thermal_east_m: Offset = _NONE

    def drawn(self, seed: int) -> Drawn:
        """Each is spread evenly between its ends."""
        spreads = enumerate(getattr(self, name) for name in Drawn._fields)
        return Drawn(
            *(low + (high - low) * random_uniform(seed, _STREAM + n) for n, (low, high) in spreads)
        )


def true_airframe(airframe: Airframe, drawn: Drawn) -> Airframe:
    """The same aircraft, with these ratios applied and its centre of mass moved."""
    if drawn.drag_ratio != ONE and any(each.polar for each in airframe.surface.values()):
        raise InputError("[truth] drag_ratio cannot change a polar; give a true `airframe` instead")
    aft_m = ZERO
    if drawn.centre_aft_chords:
        aft_m = drawn.centre_aft_chords * Glider(airframe, SEA_LEVEL_AIR).chord_m
    changes = Changes(
        mass_ratio=drawn.mass_ratio,
        thrust_ratio=drawn.thrust_ratio,
        inertia_ratio=vector([drawn.inertia_ratio] * 3),
        drag_ratio=drawn.drag_ratio,
        centre_shift_m=Vector(-aft_m, ZERO, ZERO),
    )
    return changed(airframe, changes)
