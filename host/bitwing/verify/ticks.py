"""The control tick as an operation. Its state carries on, so its cases are a made-up flight."""

import random
import struct
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from types import ModuleType

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.checked import KernelFault, checked
from bitwing.compiler.effects import tick_may_not_write
from bitwing.compiler.source import Function, is_ours, place_of
from bitwing.console import messages
from bitwing.link.session import Selection
from bitwing.vehicles.bake import NoTickError, bake_flyable, no_tick, own_tick
from bitwing.verify.holding import hold_tick
from bitwing.verify.made_up_flight import held_flights, made_up_flight
from bitwing.verify.operation import Case, Operation, Quantity
from bitwing.verify.plan import Subject
from bitwing_core.baked import CONTROL_PART, Part
from bitwing_core.control import layout as at
from bitwing_core.control.recording import CHECKSUM
from bitwing_core.control.sensors import screen_inputs
from bitwing_core.fixed.words import KIND, STATUS
from bitwing_core.ring import Ring


@dataclass
class TickOperation(Operation):
    tick: Function

    def __post_init__(self) -> None:
        self.restart()

    def restart(self) -> None:
        assert self.part
        self.block = array("i", self.part.block)
        self._ring = Ring(self.block, 1)
        self._ring.open()

    def selection(self) -> Selection:
        assert self.part
        return Selection(self.part.name, "tick", CONTROL_PART, at.INPUT_WORDS, 0)

    def encode(self, case: Case) -> bytes:
        return struct.pack(f"<{at.INPUT_WORDS}i", *case)

    def answer(self, case: Case) -> bytes:
        self.block[at.INPUTS : at.CONSTANTS] = array("i", case)
        (checked(self.tick) if is_ours(self.tick) else self._run_own)(self.block)
        self._ring.add()
        return bytes(self.block[STATUS : at.INPUTS]) + struct.pack(
            "<i", self._ring.pages[0][CHECKSUM]
        )

    def _run_own(self, block: "array[int]") -> None:
        """The compiler refuses a stray store only where it knows the index."""
        given = block[:]
        screened = block[:]
        screen_inputs(screened)
        checked(self.tick)(block)
        if block[KIND] == given[KIND] and block[at.INPUTS :] == screened[at.INPUTS :]:
            return
        for place in (KIND, *range(at.INPUTS, len(block))):
            if block[place] not in (given[place], screened[place]):
                raise KernelFault(f"{place_of(self.tick)}: {tick_may_not_write(place)}")

    def hold_extremes(self) -> None:
        assert self.part
        if is_ours(self.tick):
            return
        for cases in held_flights(self.part):
            self.restart()
            for case in cases:
                self.answer(case)
            try:
                hold_tick(self.tick, self.block)
            except KernelFault as fault:
                held = zip(self.inputs[1:], cases[-1][1:], strict=True)
                inputs = ", ".join(f"{quantity.name}={word}" for quantity, word in held)
                raise fault.during(f"in flight, with these inputs held: {inputs}") from None

    def describe(self, answer: bytes) -> str:
        return self.show(self.outputs, array("i", answer))

    def differences(self, board: bytes, desktop: bytes) -> tuple[str, str]:
        """Only the words that differ."""
        sides = array("i", board), array("i", desktop)
        differing = [
            n for n, (ours, theirs) in enumerate(zip(*sides, strict=False)) if ours != theirs
        ][:8]
        ours, theirs = (
            self.show([self.outputs[n] for n in differing], [side[n] for n in differing])
            for side in sides
        )
        return ours, theirs

    def sequence(self, count: int, chooser: random.Random) -> Iterator[Case]:
        """Episodes that calibrate, arm, wander, and then meet gaps, dropouts and wild words."""
        assert self.part
        return made_up_flight(self.part, count, chooser)


def tick_operation(control: Part, tick: Function) -> TickOperation:
    own = at.signals_of(control.kind)
    named = {signal.place: Quantity(signal.name, Fraction(signal.words_per_unit)) for signal in own}
    words = [named.get(index, Quantity("unused", Fraction(1))) for index in range(at.CONSTANTS)]
    outputs = (*words[STATUS : at.INPUTS], Quantity("log_checksum", Fraction(1)))
    return TickOperation(tick.__name__, control, tuple(words[at.INPUTS :]), outputs, tick)


def tick_subjects(labels: Sequence[str], modules: Sequence[ModuleType] = ()) -> Iterator[Subject]:
    for label in labels:
        try:
            airframe = load_airframe(label)
            baked, tick = bake_flyable(airframe, modules)
            if tick is None:
                raise no_tick(airframe)
        except NoTickError as error:
            if own_tick(modules):
                raise
            messages.print(f"Leaving out the control tick. {error}")
            continue
        yield Subject(label, baked, tick_operation(baked.control(), tick))
