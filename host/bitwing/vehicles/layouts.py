"""Which layouts of aircraft have a control tick, and what to tell the owner of one that has not."""

from bitwing.airframe.notes import file_notes
from bitwing.airframe.schema import Airframe
from bitwing.simulation.glide import mixer
from bitwing_core.control.glider import MAX_SERVOS

MULTIROTORS = {4: "quad", 6: "hexa", 8: "octo"}


def servos(airframe: Airframe) -> dict[str, tuple[int, ...]]:
    """The surfaces that move, in the order of the outputs, with their shares of the demands."""
    return {name: mix for name, mix in mixer(airframe).items() if any(mix)}


def why_no_tick(airframe: Airframe) -> str | None:
    """The whole message, or None if there is a tick for an aircraft with these parts."""
    reason = _lack(airframe)
    return reason and f"{airframe.name} has no control tick: {reason}."


def flight_notes(airframe: Airframe) -> list[str]:
    """All that its owner should know before flying it: what is not driven, and the file's notes."""
    if reason := why_no_tick(airframe):
        return [reason, *file_notes(airframe)]
    undriven = [f"[wheel.{name}]" for name in airframe.wheel]
    undriven += [f"[plate.{name}]" for name in airframe.plate]
    if airframe.is_multirotor:
        undriven += [f"[surface.{n}]" for n, s in airframe.surface.items() if s.control != "none"]
    if not undriven:
        return file_notes(airframe)
    vehicle = "multirotor" if airframe.is_multirotor else "glider"
    tables = ", ".join(undriven)
    note = f"{airframe.name} flies as a {vehicle}: its tick has no output for {tables}."
    return [note, *file_notes(airframe)]


def _lack(airframe: Airframe) -> str | None:
    if not airframe.mass:
        return "it needs a table like [mass.body]"
    if airframe.is_multirotor:
        return _multirotor_lack(airframe)
    if airframe.is_aeroplane:
        return _aeroplane_lack(airframe)
    if airframe.rotor:
        return "no rotor lifts it. Up is thrust_axis = [0, 0, -1]"
    moving = servos(airframe)
    if not all(any(mix[axis] for mix in moving.values()) for axis in (0, 1)):
        return "it needs rotors, or surfaces with a `control` for roll and for pitch"
    if len(moving) > MAX_SERVOS:
        return f"it has {len(moving)} surfaces with a `control`, and the most is {MAX_SERVOS}"
    return None


def _aeroplane_lack(airframe: Airframe) -> str:
    tables = ", ".join(f"[rotor.{name}]" for name in airframe.rotor)
    reason = f"it is a powered aeroplane, and the glider's tick has no motor output for {tables}"
    if any(rotor.lifting_count for rotor in airframe.rotor.values()):
        reason += ". A rotor points up unless its mounts give a thrust_axis, such as [1, 0, 0]"
    return (
        f"{reason}. To fly it as a glider, with the motor off or wired straight to the receiver, "
        "leave the rotor out of the file"
    )


def _multirotor_lack(airframe: Airframe) -> str | None:
    for name, rotor in airframe.rotor.items():
        if not rotor.mounts:
            return f"[rotor.{name}] has no mounts"
        if rotor.lifting_count < len(rotor.mounts):
            return f"[rotor.{name}] has a mount whose thrust_axis does not lift"
        if rotor.drive is None:
            return f"it needs [rotor.{name}.motor] or [rotor.{name}.stand]"
    (rotor, *others) = airframe.rotor.values()
    if others or len(rotor.mounts) not in MULTIROTORS:
        return "it needs four, six or eight mounts, all of one kind of rotor"
    return None if airframe.battery else "it needs a [battery]"
