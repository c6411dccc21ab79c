"""An airframe baked with its control tick, if it describes a whole aircraft."""

from array import array
from collections.abc import Sequence
from types import ModuleType
from typing import NamedTuple

from bitwing.airframe.bake import bake
from bitwing.airframe.schema import Airframe
from bitwing.compiler.own import Stages, own_tick
from bitwing.compiler.real.tick import Tick, compile_tick
from bitwing.errors import InputError
from bitwing.vehicles.kinds import NoTickError, vehicle_of
from bitwing.vehicles.rounding import whole
from bitwing.vehicles.vehicle import Vehicle
from bitwing_core.baked import BakedAirframe, Part
from bitwing_core.control import layout as at
from bitwing_core.control.clock import Timing
from bitwing_core.control.inputs import GpsSample
from bitwing_core.exact.errors import NoTrim
from bitwing_core.fixed.state import State


class Aircraft(NamedTuple):
    """The last of the baked parts is the tick's block."""

    baked: BakedAirframe
    vehicle: Vehicle
    tick: Tick

    def new_block(self) -> "array[int]":
        """The tick's block, as it is when the board starts."""
        return self.baked.control().block[:]


def bake_aircraft(airframe: Airframe, modules: Sequence[ModuleType] = ()) -> Aircraft:
    """The airframe's baked parts, its kind of vehicle, and its compiled and proved tick.

    A `tick` in one of `modules` stands in for ours. Raises `NoTickError` if none can fly it.
    """
    vehicle = vehicle_of(airframe)
    baked = bake(airframe)
    try:
        records = vehicle.records
    except NoTrim as error:
        raise NoTickError(f"{airframe.name}: {error}") from None
    ours = Stages(f"bitwing_core.control.{vehicle.tick_name}", airframe.name, tuple(vehicle.stages))
    settings = tuple(each for each in records if not isinstance(each, State))
    tick = compile_tick(own_tick(modules) or ours, settings)
    if vehicle.navigates and GpsSample not in tick.sensors:
        raise InputError(
            f"{airframe.name} has navigation, but your tick reads no GPS and so would not come "
            "home; build it on `navigating.STAGES`, or set [control] navigation = false"
        )
    block = tick.new_block([each for each in records if isinstance(each, State)])
    block[at.PERIOD] = vehicle.setting(Timing).period_us
    block[at.OUTPUT_COUNT] = vehicle.output_count
    block[at.RING_KIB] = whole(airframe.control.ring_kib)
    numbers = enumerate(airframe.control.radio.numbers)
    block[at.CHANNEL_MAP] = sum(number << at.CHANNEL_MAP_BITS * n for n, number in numbers)
    baked.parts.append(Part(tick.name, vehicle.kind, {}, [], block))
    return Aircraft(baked, vehicle, tick)


def bake_for_board(
    airframe: Airframe, modules: Sequence[ModuleType] = ()
) -> Aircraft | BakedAirframe:
    """An airframe of a layout that has no tick still has its parts, unless a tick is asked for."""
    try:
        vehicle_of(airframe)
    except NoTickError:
        if not own_tick(modules):
            return bake(airframe)
    return bake_aircraft(airframe, modules)


def parts_of(baked: Aircraft | BakedAirframe) -> BakedAirframe:
    """The baked parts, whether or not there is a tick with them."""
    return baked.baked if isinstance(baked, Aircraft) else baked
