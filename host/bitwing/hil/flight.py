"""Flies a scenario, a stretch of ticks at a time."""

import ctypes
import math
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from bitwing.compiler.lower import lower
from bitwing.compiler.real.tick import Tick
from bitwing.errors import InputError
from bitwing.hil.judge import Judge
from bitwing.hil.loop import HELD_TICKS, TRUTH_WIDTH, NativeTick, advance
from bitwing.hil.navigation_signals import NAVIGATION_SIGNALS
from bitwing.hil.pilot import ARM_TICK, orders_by_tick
from bitwing.hil.scenario import Scenario
from bitwing.hil.signals import Signals
from bitwing.hil.world import world_of
from bitwing.jit import runner
from bitwing.logs.engine import Trace
from bitwing.output import Floats
from bitwing.physics.arrays import FixArray
from bitwing.simulation.simulation import WORTH_COMPILING
from bitwing.simulation.track import as_floats
from bitwing.simulation.vehicle import naming_divergence
from bitwing.vehicles.flyable import Aircraft
from bitwing.vehicles.kinds import a_kind
from bitwing_core.control import layout as at
from bitwing_core.exact.fix128 import ONE, Fix128
from bitwing_core.fixed.words import Words

# How many ticks a stretch has at most: as machine code, and when each is a call from CPython.
_NATIVE_TICKS, _CALLED_TICKS = 4000, 50
# Fewer take less time on CPython than a tick takes to become machine code.
_TICKS_WORTH_COMPILING = 1000
_REPEAT = ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_int64, ctypes.c_int64, ctypes.c_int32)
_NO_TICK = NativeTick(_REPEAT(lambda *_: 0), 0)

Ticker = Callable[["array[int]"], None]


class Stretch(NamedTuple):
    """The block after each of some ticks, and the true signals. Held ticks are before time zero."""

    time_s: Floats
    blocks: Trace
    signals: dict[str, Floats]


def _once(block: Words, n: int, tick: Any) -> None:
    tick(block)


@lru_cache(maxsize=16)
def _machine_code(tick: Tick) -> Any:
    from bitwing.compiler.native import NativeLoop  # LLVM is slow to load.

    return NativeLoop(lower(_once, tick=tick.program)).entry(_REPEAT)


class Flight:
    """One run of a scenario: the tick, the world that this seed draws, and the judge."""

    def __init__(self, aircraft: Aircraft, scenario: Scenario, seed: int) -> None:
        vehicle = aircraft.vehicle
        if scenario.vehicle not in vehicle.follows:
            raise InputError(
                f"this scenario is for {a_kind(scenario.vehicle)}; "
                f"{vehicle.airframe.name} is {a_kind(vehicle.kind)}"
            )
        for each in scenario.expect:
            if each.signal in NAVIGATION_SIGNALS:
                vehicle.require_navigation(f"the scenario expects {each.signal}")
        self.aircraft = aircraft
        self.judge = Judge(scenario.expect, vehicle.measures())
        self.world = world_of(vehicle, scenario, seed, aircraft.new_block())
        self._orders = orders_by_tick(scenario, vehicle, self.world.vehicle)
        self._signals = Signals(vehicle, self.world.weather.steady_m_s)
        # The tick's reasons, as bits, if it would not arm at the start.
        self.refusals = 0

    def signal(self, blocks: Trace, name: str) -> Floats:
        """One of the tick's own, in its unit. It is not a number if a user's tick lacks it."""
        slot = self.aircraft.tick.signals.get(name)
        return (
            blocks[:, slot.place] / slot.words_per_unit if slot else np.full(len(blocks), math.nan)
        )

    def fly(self, ticks: int, tick: Ticker | None = None, runs: int = 1) -> Iterator[Stretch]:
        """`tick` must leave its results in the block. The default is the desktop's own.

        With more `runs` like this one to come, it is sooner worth compiling.
        """
        loop, simulation = self.world.loop, self.world.simulation
        effort = runs * ticks * loop.steps_per_tick * simulation.effort
        sample = loop, _NO_TICK, 0, 0, loop.block, FixArray()
        run, is_compiled = runner(advance, "auto")(sample, effort >= WORTH_COMPILING)
        native = _NO_TICK
        if tick is None and is_compiled and runs * ticks >= _TICKS_WORTH_COMPILING:
            native = NativeTick(_machine_code(self.aircraft.tick), loop.block.buffer_info()[0])
        return self._stretches(ticks, run, native, tick or self.aircraft.tick.run)

    def _stretches(
        self, ticks: int, run: Callable[..., None], native: NativeTick, tick: Ticker
    ) -> Iterator[Stretch]:
        loop, changes = self.world.loop, [*self._orders, math.inf]
        width, first = len(loop.block), 0
        while first < ticks:
            if first in self._orders:
                loop.orders[:] = array("i", self._orders[first])
            most = _NATIVE_TICKS if native.address else _CALLED_TICKS
            count = int(min(most, ticks - first, changes[bisect_right(changes, first)] - first))
            blocks = array("i", bytes(4 * width * count))
            truths = FixArray.zeros(TRUTH_WIDTH * count)
            with naming_divergence(self.aircraft.baked.name):
                if native.address:
                    run(loop, native, first, count, blocks, truths)
                else:
                    for row in range(count):
                        truth = truths.part(row * TRUTH_WIDTH, TRUTH_WIDTH)
                        run(loop, native, first + row, 1, loop.block, truth)
                        tick(loop.block)
                        blocks[row * width : (row + 1) * width] = loop.block
                self.world.simulation.check_step()
            yield self._judged(first, np.array(blocks).reshape(count, width), truths)
            first += count

    def _judged(self, first: int, blocks: Trace, truths: FixArray) -> Stretch:
        time_s = (first - HELD_TICKS + np.arange(len(blocks))) * blocks[0, at.PERIOD] / 1e6
        true = as_floats(truths, TRUTH_WIDTH)
        signals = self._signals.of(true, lambda name: self.signal(blocks, name))
        self.judge.watch(time_s, signals)
        if first == ARM_TICK and blocks[0, at.MODE] == at.DISARMED:
            self.refusals = int(np.nan_to_num(self.signal(blocks, "refusals")[0]))
        return Stretch(time_s, blocks, signals)


def ticks_in(seconds: Fix128, aircraft: Aircraft) -> int:
    """The nearest whole number."""
    return int(seconds * 10**6 / aircraft.baked.control().block[at.PERIOD] + ONE / 2)
