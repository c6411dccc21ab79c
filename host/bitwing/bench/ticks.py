"""The benchmark rows for whole ticks: a stretch of simulated flight."""

from array import array
from collections.abc import Sequence
from types import ModuleType
from typing import NamedTuple

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.source import KernelError
from bitwing.hil.flight import Flight
from bitwing.hil.scenario import load_scenario
from bitwing.vehicles.flyable import Aircraft, bake_aircraft
from bitwing_core.control import layout as at

# The airframe, the scenario, and the tick at which the stretch begins.
TICK_ROWS = {
    "quad_tick": ("quad", "hover", 480),
    "glider_tick": ("glider", "turn", 110),
    "aeroplane_tick": ("flying-wing", "cruise", 30),
}
TICKS = 100


class Stretch(NamedTuple):
    """The aircraft's block holds the state before the first of the inputs."""

    aircraft: Aircraft
    inputs: list[bytes]
    pulses: list[list[int]]


def stretch(name: str, seed: int, modules: Sequence[ModuleType] = ()) -> Stretch:
    """A quad's or a glider's stick moves part of the way through it."""
    label, scenario, start = TICK_ROWS[name]
    aircraft = bake_aircraft(load_airframe(label), modules)
    flight = Flight(aircraft, load_scenario(scenario), seed)
    rows = [row for each in flight.fly(start + TICKS + 1) for row in each.blocks]
    blocks = [array("i", row) for row in rows[start:]]
    aircraft.baked.control().block = blocks[0]
    pulses = [list(block[at.PULSES :][: block[at.OUTPUT_COUNT]]) for block in blocks[1:]]
    return Stretch(
        aircraft, [bytes(block[at.INPUTS : at.CONSTANTS]) for block in blocks[1:]], pulses
    )


def own_stretch(seed: int, modules: Sequence[ModuleType]) -> Stretch:
    """A user's tick flies the first of the rows' aircraft that has the settings that it takes."""
    refusals = []
    for name in TICK_ROWS:
        try:
            return stretch(name, seed, modules)
        except KernelError as error:
            refusals.append(error)
    raise refusals[0]
