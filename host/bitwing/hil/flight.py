"""Flies a scenario, one tick at a time."""

import math
from array import array
from collections.abc import Callable, Iterator
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.hil.judge import Judge
from bitwing.hil.scenario import Event, Scenario
from bitwing.hil.world import World
from bitwing.vehicles.flyable import Aircraft
from bitwing_core.control import layout as at
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

# The first ticks are far apart, with the aircraft held still: it calibrates, arms and throttles up.
HELD_TICKS, HELD_STEP_US, ARM_TICK, THROTTLE_TICK = 25, 80_000, 21, 23
# The clock wraps three seconds into every flight.
START_US = at.TIME_MASK - 5_000_000
RADIO_FRAME_US = 14_000

Tick = Callable[["array[int]"], None]


class Moment(NamedTuple):
    """The block after a tick, and the true signals, which are empty while it is held."""

    time_s: float
    block: "array[int]"
    signals: dict[str, float]


class Flight:
    def __init__(self, aircraft: Aircraft, scenario: Scenario, seed: int) -> None:
        vehicle = aircraft.vehicle
        if scenario.vehicle != vehicle.kind:
            raise InputError(
                f"this scenario is for a {scenario.vehicle}; "
                f"{vehicle.airframe.name} is a {vehicle.kind}"
            )
        self.aircraft, self.block = aircraft, aircraft.new_block()
        self._sensors, self._scenario = vehicle.airframe.control.sensors, scenario
        self._world = World(vehicle, scenario, seed)
        self.simulation = self._world.simulation
        self.judge = Judge(vehicle, scenario, self._world)

    @property
    def pulses(self) -> "array[int]":
        """In microseconds, after the last tick."""
        return self.block[at.PULSES : at.PULSES + self.block[at.OUTPUT_COUNT]]

    def signal(self, name: str) -> float:
        """One of the tick's own, in its unit. It is not a number if a user's tick lacks it."""
        slot = self.aircraft.tick.signals.get(name)
        return self.block[slot.place] / slot.words_per_unit if slot else math.nan

    def estimated_down(self) -> list[float]:
        return [self.signal(f"down_{axis}") for axis in "xyz"]

    def ticks_in(self, seconds: Fix128) -> int:
        return int(seconds * 10**6 / self.block[at.PERIOD] + ONE / 2)

    def fly(self, ticks: int, tick: Tick | None = None) -> Iterator[Moment]:
        """`tick` must leave its results in the block. The default is the desktop's own."""
        self._world.prepare(ticks)
        return self._moments(ticks, tick or self.aircraft.tick.run)

    def _moments(self, ticks: int, tick: Tick) -> Iterator[Moment]:
        block, clock, radio_due = self.block, START_US, 0
        events = sorted(self._scenario.event, key=lambda each: each.at_s, reverse=True)
        pilot = Event.model_construct(at_s=ZERO, arm=False)
        for number in range(ticks):
            flown_us = (number - HELD_TICKS) * block[at.PERIOD]
            if number == ARM_TICK:
                pilot = pilot.model_copy(update={"arm": True})
            if number == THROTTLE_TICK:
                pilot = pilot.model_copy(update={"throttle": self.aircraft.vehicle.cruise_throttle})
            while events and flown_us >= 0 and events[-1].at_s * 10**6 <= flown_us:
                event = events.pop()
                pilot = pilot.model_copy(
                    update={key: getattr(event, key) for key in event.model_fields_set}
                )

            clock += HELD_STEP_US if flown_us < 0 else block[at.PERIOD]
            block[at.TIME], block[at.FRESH] = (
                clock & at.TIME_MASK,
                pilot.imu * at.FRESH_IMU | pilot.pitot * at.FRESH_PITOT,
            )
            if pilot.radio and clock >= radio_due:
                radio_due = clock + RADIO_FRAME_US
                self._send(pilot)
            self._world.read(block)
            tick(block)
            signals = self.judge.watch(flown_us / 1e6, self.signal) if flown_us >= 0 else {}
            yield Moment(flown_us / 1e6, block, signals)
            if flown_us >= 0:
                self._world.step(self.pulses)

    def _send(self, pilot: Event) -> None:
        low, high = self._sensors.channel_low_counts, self._sensors.channel_high_counts
        shares = [
            *((stick + 1) / 2 for stick in (pilot.roll, pilot.pitch, pilot.yaw)),
            pilot.throttle,
            Fix128(pilot.arm),
        ]
        for n, share in enumerate(shares):
            self.block[at.CHANNELS + n] = int(low + (high - low) * share + ONE / 2)
        self.block[at.FRESH] |= at.FRESH_RADIO
