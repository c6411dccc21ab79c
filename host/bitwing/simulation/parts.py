"""The force models of an airframe's rotors, surfaces and drag, joined to one another."""

from bitwing.airframe.schema import Airframe
from bitwing.errors import InputError
from bitwing.models.motor import DrivenRotor
from bitwing.models.powertrain import Powertrain, powertrain
from bitwing.models.protocol import ForceModel
from bitwing.models.surface import WAKE_NUMBERS
from bitwing.physics.arrays import FixArray
from bitwing_core.exact.fix128 import PI


def powertrain_of(airframe: Airframe) -> Powertrain:
    """Raises `InputError` unless each rotor has a motor, and there is a battery."""
    driven = []
    for name, section in airframe.rotor.items():
        if section.motor is None or airframe.battery is None:
            raise InputError(f"to fly, {airframe.name} needs [rotor.{name}.motor] and [battery]")
        driven += [DrivenRotor(rotor.model, section.motor.model) for rotor in airframe.rotors[name]]
    assert airframe.battery
    return powertrain(airframe.battery.model, *driven)


def aerodynamic_models(airframe: Airframe) -> dict[str, ForceModel]:
    """The surfaces and the drag parts, in the order in which their loads must be found.

    A wing leaves its downwash in numbers that it shares with its tail, and so comes before it.
    """
    surfaces = {name: surface.model for name, (_, surface) in airframe.surfaces.items()}
    for source in dict.fromkeys(each.downwash_from for each in airframe.surface.values()):
        if source is None:
            continue
        halves = airframe.halves_of(source)
        wakes = FixArray.zeros(WAKE_NUMBERS * len(halves))
        per_lift = 2 / (PI * airframe.surface[source].aspect_ratio * len(halves))
        for n, half in enumerate(halves):
            wake = wakes.part(WAKE_NUMBERS * n, WAKE_NUMBERS)
            surfaces[half] = surfaces[half]._replace(wake=wake, downwash_per_lift=per_lift)
        for name, (section, _) in airframe.surfaces.items():
            if section.downwash_from == source:
                surfaces[name] = surfaces.pop(name)._replace(upstream=wakes)
    models: dict[str, ForceModel] = {f"surface.{name}": each for name, each in surfaces.items()}
    drags = airframe.drag.items()
    return models | {f"drag.{name}": part.placed(airframe.centre_m) for name, part in drags}
