"""The faults that a scenario puts on the wires."""

from collections import defaultdict
from collections.abc import Iterator

from bitwing.deploy.wired_pico import Parts
from bitwing.errors import InputError
from bitwing.hil.pilot import tick_of
from bitwing.hil.scenario import WHOLE_BOARD, Event, Scenario
from bitwing.vehicles.vehicle import Vehicle
from bitwing.virtual.pico.chip import Pico


class WireFaults:
    """`most_restarts` is how many of them reset the board, or ought to."""

    def __init__(self, scenario: Scenario, vehicle: Vehicle, parts: Parts) -> None:
        self._parts = parts
        self._by_tick: defaultdict[int, list[Event]] = defaultdict(list)
        self.most_restarts = 0
        for event in sorted(scenario.event, key=lambda each: each.at_s):
            for key, part in _missing_parts(event, parts):
                raise InputError(f"the scenario sets {key}, and [board] has no {part}")
            self._by_tick[tick_of(event, vehicle)].append(event)

    def apply(self, tick: int, pico: Pico) -> None:
        """Those that begin or end at this tick."""
        parts = self._parts
        for event in self._by_tick.get(tick, ()):
            if "lost_bytes" in event.model_fields_set and parts.receiver:
                parts.receiver.lost_share = float(event.lost_bytes)
            if "stuck_bus" in event.model_fields_set:
                pico.stick_bus(event.stuck_bus)
            if event.brown_out == WHOLE_BOARD:
                pico.brown_out()
            elif event.brown_out:
                getattr(parts, event.brown_out).brown_out()
            if event.hang:
                pico.hang()
            self.most_restarts += event.hang or event.brown_out == WHOLE_BOARD

    def mend_radio(self) -> None:
        """From now on, the receiver's line loses no bytes."""
        if self._parts.receiver:
            self._parts.receiver.lost_share = 0


def _missing_parts(event: Event, parts: Parts) -> Iterator[tuple[str, str]]:
    if event.lost_bytes and not parts.receiver:
        yield "lost_bytes", "receiver"
    if event.stuck_bus and not parts.harness().i2c:
        yield "stuck_bus", "sensor on I2C"
    if event.brown_out not in ("", WHOLE_BOARD) and not getattr(parts, event.brown_out):
        yield "brown_out", event.brown_out
