"""The control tick as an operation. Its state carries on, so its cases are a made-up flight."""

import random
import struct
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from types import ModuleType

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.checked import checked
from bitwing.compiler.source import WORD_MAX, WORD_MIN, Function
from bitwing.console import messages
from bitwing.control.bake import NoTickError, bake_flyable, own_tick
from bitwing.link.session import Selection
from bitwing.verify.operation import Case, Operation, Quantity
from bitwing.verify.plan import Subject
from bitwing_core.baked import Part
from bitwing_core.control import layout as at
from bitwing_core.control.recording import CHECKSUM
from bitwing_core.flight import STATUS
from bitwing_core.ring import Ring

_INPUT_RANGES = [
    *[(-32768, 32767)] * 6,
    *[(0, 4095)] * 5,
    (0, 65535),
    (-32768, 32767),
    (0, (1 << 21) - 1),
    (-32768, 32767),
]
_EPISODE_TICKS = 120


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
        return Selection(self.part.name, "tick", self.part.name, at.INPUT_WORDS, 0)

    def encode(self, case: Case) -> bytes:
        return struct.pack(f"<{at.INPUT_WORDS}i", *case)

    def answer(self, case: Case) -> bytes:
        self.block[at.INPUTS : at.CONSTANTS] = array("i", case)
        checked(self.tick)(self.block)
        self._ring.add()
        return bytes(self.block[STATUS : at.INPUTS]) + struct.pack(
            "<i", self._ring.pages[0][CHECKSUM]
        )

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
        block = self.part.block
        half_span = at.ONE * at.ONE // block[at.CHANNEL_GAIN] // 2
        low, high = (block[at.CHANNEL_CENTRE] // 2 + sign * half_span for sign in (-1, 1))
        down = block[at.ACCEL_SENSOR + at.SENSOR_MATRIX + 6 :][:3]
        size = sum(entry * entry for entry in down) >> block[at.ACCEL_SENSOR + at.SENSOR_SHIFT]
        level = [
            bias - entry * at.ONE // size
            for bias, entry in zip(block[at.ACCEL_SENSOR :], down, strict=False)
        ]
        battery = (
            (15 << 30) // (block[at.VEHICLE + 2] or 1) if self.part.kind == "multirotor" else 0
        )
        rest = [
            *block[at.GYRO_SENSOR :][:3],
            *level,
            *[(low + high) // 2] * 3,
            low,
            low,
            battery,
            0,
            1_600_000,
            1500,
        ]
        clock, values, wildness = chooser.getrandbits(30), rest, 0.0
        for number in range(count):
            stage, fresh = number % _EPISODE_TICKS, 7
            if stage < 32:
                values, wildness = (
                    [*rest[:10], high if stage == 31 else low, *rest[11:]],
                    chooser.random() ** 3,
                )
                clock += 120_000
            else:
                clock += chooser.choice(
                    [block[at.PERIOD] if stage < 90 else 30_000] * 8 + [chooser.randrange(200_000)]
                )
                fresh = chooser.choice([7, 7, chooser.getrandbits(4)]) & (
                    7 if stage < 90 else number // _EPISODE_TICKS % 8
                )
                for n, (least, most) in enumerate(_INPUT_RANGES):
                    step = chooser.gauss(
                        0, (most - least) * (0.05 if 6 <= n < 10 or n == 12 else wildness / 4)
                    )
                    values[n] = (
                        values[n] if n == 10 else min(max(values[n] + round(step), least), most)
                    )
            case = [clock & at.TIME_MASK, fresh, *values]
            if stage > 60 and chooser.random() < 0.1:
                case[chooser.randrange(len(case))] = chooser.choice(
                    [WORD_MIN, WORD_MAX, chooser.randint(WORD_MIN, WORD_MAX)]
                )
            yield tuple(case)


def tick_operation(control: Part, tick: Function) -> TickOperation:
    own = (signal for signal in at.SIGNALS if signal.vehicle in ("", control.kind))
    named = {signal.place: Quantity(signal.name, Fraction(signal.words_per_unit)) for signal in own}
    words = [named.get(index, Quantity("unused", Fraction(1))) for index in range(at.CONSTANTS)]
    outputs = (*words[STATUS : at.INPUTS], Quantity("log_checksum", Fraction(1)))
    return TickOperation(tick.__name__, control, tuple(words[at.INPUTS :]), outputs, tick)


def tick_subjects(labels: Sequence[str], modules: Sequence[ModuleType] = ()) -> Iterator[Subject]:
    for label in labels:
        try:
            baked, tick = bake_flyable(load_airframe(label), modules)
        except NoTickError as error:
            if own_tick(modules):
                raise
            messages.print(f"Leaving out the control tick. {error}")
            continue
        if tick:
            yield Subject(label, baked, tick_operation(baked.control(), tick))
