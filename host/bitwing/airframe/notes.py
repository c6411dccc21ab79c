"""What a user must be told where a file states a fact twice, or asks for more than can be had."""

import math
from collections.abc import Iterator, Sequence

from bitwing.airframe.drives import MOTOR_CONSTANTS
from bitwing.airframe.fields import Section
from bitwing.airframe.fitted import FittedSection
from bitwing.airframe.rotors import COEFFICIENTS, RotorSection
from bitwing.airframe.schema import Airframe
from bitwing.models.sized_propeller import size_notes


def file_notes(airframe: Airframe) -> list[str]:
    """A sentence or two for each number that is not used just as the file gives it."""
    fitted = airframe.fitted or FittedSection()
    notes = [note for item in airframe.rotor.items() for note in _rotor_notes(*item, fitted)]
    if fitted.model_fields_set:
        keys = ", ".join(key for key in FittedSection.model_fields if not fitted.left_out(key))
        notes.append(f"[fitted] corrects the rest of the file, by its {keys}.")
    for name, surface in airframe.surface.items():
        if surface.moment_coefficient is not None and surface.polar and surface.polar.moment:
            notes.append(
                f"[surface.{name}] moment_coefficient is {surface.moment_coefficient:.4g}, so its "
                f"polar's CM, of {surface.polar.moment.at_no_lift:.3f} at no lift, is not used."
            )
    ground_m = airframe.ground_altitude_m
    if airframe.air and airframe.air.stated_altitude_m not in (None, ground_m):
        notes.append(
            f"[air] altitude_m is {airframe.air.altitude_m:g}, but [control] field_altitude_m is "
            f"{ground_m:g}. The tick and the simulator both use {ground_m:g}."
        )
    control = airframe.control
    if airframe.is_multirotor and control.full_stick_yaw_rad_s < control.max_yaw_rate_rad_s:
        notes.append(
            f"At this gyro_counts_per_deg_s the gyro reads only "
            f"{math.degrees(control.sensors.gyro_range_rad_s):.0f} deg/s, so max_yaw_rate_deg_s is "
            f"held to {math.degrees(control.full_stick_yaw_rad_s):.0f}. Choose a wider range."
        )
    return notes


def estimates(airframe: Airframe) -> dict[str, float]:
    """Each number that a size has supplied, by the key that would state it."""
    tables: dict[str, tuple[Section, Sequence[str]]] = {}
    for name, rotor in airframe.rotor.items():
        if rotor.propeller:
            keys = () if rotor.data_key else COEFFICIENTS
            tables[f"rotor.{name}"] = rotor, (*keys, "max_speed_rev_per_s")
        if rotor.motor:
            tables[f"rotor.{name}.motor"] = rotor.motor, MOTOR_CONSTANTS
    if airframe.battery:
        tables["battery"] = airframe.battery, ["resistance_ohm"]
    return {
        f"{path}.{key}": float(getattr(table, key))
        for path, (table, keys) in tables.items()
        for key in table.left_out(*keys)
    }


def rotor_facts(rotor: RotorSection) -> dict[str, float]:
    """The still-air coefficients in use, and what the data gave before they were scaled."""
    facts = {key: float(getattr(rotor, key)) for key in COEFFICIENTS}
    for key, own in zip(COEFFICIENTS, rotor.data_coefficients, strict=True):
        facts[f"unscaled_{key}"] = float(own)
    return facts


def _rotor_notes(name: str, rotor: RotorSection, fitted: FittedSection) -> Iterator[str]:
    stated = rotor.thrust_coefficient / fitted.thrust_ratio, rotor.torque_coefficient
    for key, used, own in zip(COEFFICIENTS, stated, rotor.data_coefficients, strict=True):
        if rotor.data_key and f"{own:.4g}" != f"{used:.4g}":
            yield (
                f"[rotor.{name}] {key} is {used:.4g}, so the curve from its {rotor.data_key} is "
                f"scaled to that, from {own:.4g} in still air. Leave {key} out to use the curve "
                "as it is."
            )
    if rotor.stand and rotor.motor:
        gives = "heat and lag" if rotor.power else "current, heat and lag"
        yield (
            f"[rotor.{name}] takes its throttle from the stand fit. "
            f"The motor table gives only its {gives}."
        )
    if rotor.has_estimated_drive:
        yield (
            f"[rotor.{name}] has a motor that is estimated from its size. Its true thrust at full "
            "throttle may be a quarter more or less than this; measure it with `bitwing stand`."
        )
    if rotor.propeller and not rotor.data_key and rotor.left_out(*COEFFICIENTS):
        yield from (f"[rotor.{name}] propeller: {note}" for note in size_notes(rotor.propeller))
