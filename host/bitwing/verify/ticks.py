"""The control tick as an operation. Its state carries on, so its cases are a made-up flight."""

import random
import struct
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from types import ModuleType

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.own import own_tick
from bitwing.compiler.real.tick import FloatTick
from bitwing.compiler.tick_module import tick_module
from bitwing.console import messages
from bitwing.link.session import Selection
from bitwing.vehicles.flyable import Aircraft, bake_aircraft
from bitwing.vehicles.kinds import NoTickError
from bitwing.verify.made_up_flight import CALM, CALM_START, made_up_flight
from bitwing.verify.operation import Case, Operation, Quantity
from bitwing.verify.plan import Subject
from bitwing.verify.real import quantities
from bitwing_board import TICK_MODULE
from bitwing_core.baked import CONTROL_PART
from bitwing_core.control import layout as at
from bitwing_core.control.outputs import PULSE_NAMES
from bitwing_core.control.recording import CHECKSUM
from bitwing_core.fixed.state import Slot, numbers_of
from bitwing_core.ring import Ring

_DIFFERENCES_SHOWN = 8
# In a calm stretch, rounding may part floats from words at a threshold, and on the way back.
_MOST_PARTINGS = 2


def set_state(block: "array[int]", answer: bytes) -> None:
    """Gives the block the outputs and the state in a tick's answer."""
    words = array("i", answer)
    outputs = at.INPUTS - at.STATUS
    block[at.STATUS : at.INPUTS] = words[:outputs]
    block[at.STATE :] = words[outputs:-1]


@dataclass
class TickOperation(Operation):
    aircraft: Aircraft
    doubt = ""

    def __post_init__(self) -> None:
        self._floats: FloatTick | None = None
        self._partings = 0
        self.restart()

    def restart(self) -> None:
        self.block = self.aircraft.new_block()
        self._ring = Ring(tick_module(self.aircraft.tick), self.block, 1)
        self._ring.open()

    def selection(self) -> Selection:
        return Selection(TICK_MODULE, "tick", CONTROL_PART, at.INPUT_WORDS, 0)

    def encode(self, case: Case) -> bytes:
        return struct.pack(f"<{at.INPUT_WORDS}i", *case[: at.INPUT_WORDS])

    def answer(self, case: Case) -> bytes:
        block = self.block
        block[at.INPUTS : at.CONSTANTS] = array("i", case[: at.INPUT_WORDS])
        self.aircraft.tick.run(block)
        self._ring.add()
        checksum = self._ring.pages[0][CHECKSUM : CHECKSUM + 1]
        return bytes(block[at.STATUS : at.INPUTS] + block[at.STATE :] + checksum)

    @cached_property
    def _judged(self) -> list[Slot]:
        state = self.aircraft.tick.state
        return [slot for slot in state if slot.format.within or slot.name in PULSE_NAMES]

    @cached_property
    def _flags(self) -> list[Slot]:
        return [slot for slot in self.aircraft.tick.state if slot.format.kind is bool]

    @property
    def bounds(self) -> dict[str, float | None]:
        return {slot.name: slot.format.within for slot in self._judged}

    def errors(self, case: Case, answer: bytes) -> dict[str, float]:
        """In calm flight alone. In wild flight, floats and words take other sides of thresholds.

        Where a flag shows that they have done so all the same, the floats start again.
        """
        if case[at.INPUT_WORDS :] not in (CALM_START, CALM):
            return {}
        tick, block = self.aircraft.tick, self.aircraft.new_block()
        block[at.INPUTS : at.CONSTANTS] = array("i", case[: at.INPUT_WORDS])
        set_state(block, answer)
        if case[at.INPUT_WORDS :] == CALM_START or self._floats is None:
            self._floats = FloatTick(tick, block)
            self._partings = 0
            return {}
        self._floats.run(block)
        floats = {
            place: number
            for kind, start in tick.starts.items()
            for place, number in enumerate(numbers_of(self._floats.records[kind]), start)
        }

        def error(slot: Slot) -> float:
            return float(abs(slot.format.value(block[slot.place]) - floats[slot.place]))

        if self._partings < _MOST_PARTINGS and any(map(error, self._flags)):
            self._floats = FloatTick(tick, block)
            self._partings += 1
            return {}
        return {slot.name: error(slot) for slot in self._judged}

    def describe(self, answer: bytes) -> str:
        return self.show(self.outputs, array("i", answer))

    def differences(self, board: bytes, desktop: bytes) -> tuple[str, str]:
        """Only the words that differ."""
        sides = array("i", board), array("i", desktop)
        pairs = enumerate(zip(*sides, strict=False))
        differing = [n for n, (ours, theirs) in pairs if ours != theirs][:_DIFFERENCES_SHOWN]
        ours, theirs = (
            self.show([self.outputs[n] for n in differing], [side[n] for n in differing])
            for side in sides
        )
        return ours, theirs

    def sequence(self, count: int, chooser: random.Random) -> Iterator[Case]:
        return made_up_flight(self.aircraft.vehicle, count, chooser)


def tick_operation(aircraft: Aircraft) -> TickOperation:
    """The aircraft's tick and its recording, compared on all of their state."""
    tick = aircraft.tick
    inputs = quantities(at.INPUT_SLOTS, range(at.INPUTS, at.CONSTANTS))
    outputs = quantities(tick.state, [slot.place for slot in tick.state])
    outputs.append(Quantity("log_checksum", Fraction(1)))
    name = tick.name.rpartition(".")[2] if tick.name.startswith("bitwing_core.") else "tick"
    return TickOperation(name, aircraft.baked.control(), tuple(inputs), tuple(outputs), aircraft)


def tick_subjects(labels: Sequence[str], modules: Sequence[ModuleType] = ()) -> Iterator[Subject]:
    """The tick of each of these airframes that has one."""
    for label in labels:
        try:
            aircraft = bake_aircraft(load_airframe(label), modules)
        except NoTickError as error:
            if own_tick(modules):
                raise
            messages.print(f"Leaving out the control tick. {error}")
            continue
        yield Subject(label, aircraft.baked, tick_operation(aircraft))
