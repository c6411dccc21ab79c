"""Which kind of vehicle an airframe is, and what to tell the owner of one that has no tick."""

from bitwing.airframe.notes import file_notes
from bitwing.airframe.schema import Airframe
from bitwing.errors import InputError
from bitwing.vehicles.glider import Aeroplane, Glider
from bitwing.vehicles.multirotor import Multirotor
from bitwing.vehicles.vehicle import Vehicle

KINDS: dict[str, type[Vehicle]] = {each.kind: each for each in (Multirotor, Aeroplane, Glider)}


class NoTickError(InputError):
    """The control tick cannot fly this airframe."""


def a_kind(kind: str) -> str:
    """Its name with an article, for a message."""
    return f"an {kind}" if kind[0] in "aeiou" else f"a {kind}"


def vehicle_of(airframe: Airframe) -> Vehicle:
    """Raises `NoTickError` if there is no tick for an aircraft with these parts."""
    vehicle = next((each for kind in KINDS.values() if (each := kind(airframe)).claims()), None)
    if not airframe.mass:
        reason = "it needs a table like [mass.body]"
    elif vehicle is None:
        reason = "no rotor lifts it. Up is thrust_axis = [0, 0, -1]"
    elif not (reason := vehicle.lack() or ""):
        return vehicle
    raise NoTickError(f"{airframe.name} has no control tick: {reason}.")


def flight_notes(airframe: Airframe) -> list[str]:
    """All that its owner should know before flying it: what is not driven, and the file's notes."""
    try:
        vehicle = vehicle_of(airframe)
    except NoTickError as error:
        return [str(error), *file_notes(airframe)]
    if tables := ", ".join(vehicle.undriven()):
        note = (
            f"{airframe.name} flies as {a_kind(vehicle.kind)}: its tick has no output for {tables}."
        )
        return [note, *file_notes(airframe)]
    return file_notes(airframe)
