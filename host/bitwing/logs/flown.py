"""What a log's heading says of the tick that flew, whatever the log's version."""

from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from bitwing.compiler.program import Program
from bitwing.output import Floats
from bitwing_core.control.outputs import PULSE_NAMES

MAX_TEXT_LENGTH = 1000
# No setting that a summary or a plot uses is as large as this.
MAX_SETTING = 1e9


class Signal(NamedTuple):
    """A word of the block, which is its value times `words_per_unit`."""

    name: str
    place: int
    words_per_unit: float


class Kept(NamedTuple):
    """A word of a checkpoint, and the range for which the tick is proved."""

    place: int
    low: int
    high: int


class Flag(NamedTuple):
    """A bit of a word, where later ticks have a field of this name."""

    name: str
    place: int
    mask: int


@dataclass(frozen=True, eq=False)
class Flown:
    """`program` is None if the log does not hold it, and `settings` likewise.

    `restore(block, page, cursor)` sets the inputs from the record at `cursor[0]`, moves that on,
    and returns the record's check. A page's checksum starts from `seal`.

    A log of version 1 has no settings, but its `constants` give a few, in the same form.
    `zero_us` is the board's clock at a scenario's time zero, if `hil` has noted it.
    """

    version: int
    airframe: str
    vehicle: str
    tick_name: str
    outputs: int
    block: "array[int]"
    state: tuple[Signal, ...]
    inputs: tuple[Signal, ...]
    kept: tuple[Kept, ...]
    seal: int
    restore: Program
    program: Program | None
    settings: dict[str, Any] | None = None
    flags: tuple[Flag, ...] = ()
    # What its airframe's file expects of it, as yet unchecked.
    expected: object = None
    constants: dict[str, Any] | None = None
    full_battery_v: float | None = None
    zero_us: int | None = None

    def setting(self, *path: str | int) -> float:
        """Such as `setting("Timing", "period_us")`. KeyError if it is no modest number."""
        found: Any = self.settings or self.constants
        with suppress(LookupError, TypeError):
            for key in path:
                found = found[key]
            if abs(found) < MAX_SETTING:
                return float(found)
        raise KeyError(path)

    @property
    def is_proved(self) -> bool:
        """A tick of version 1 is not, since it takes its constants from the log."""
        return self.version > 1

    @property
    def title(self) -> str:
        """The airframe's name, with nothing in it that a terminal would obey."""
        return "".join(letter if letter.isprintable() else "?" for letter in self.airframe)

    @cached_property
    def width(self) -> int:
        """How many of the block's first words hold all its signals."""
        return 1 + max([each.place for each in self.kept] + [each.place for each in self.inputs])

    @property
    def signals(self) -> list[Signal]:
        """Those that a replay gives for each tick: its inputs and, with the program, its state."""
        unused = PULSE_NAMES[self.outputs :]
        state = [each for each in self.state if self.program and each.name not in unused]
        return [*state, *self.inputs]

    @property
    def columns(self) -> tuple[object, ...]:
        """Alike for flights that can share an export."""
        return self.vehicle, self.outputs, self.state, self.inputs


class Columns:
    """Some of a block's words, in their own units."""

    def __init__(self, signals: Sequence[Any], prefix: str = "") -> None:
        self.names = [prefix + each.name for each in signals]
        self._places = np.array([each.place for each in signals], np.intp)
        self.scales = np.array([each.words_per_unit for each in signals], float)

    def words_of(self, rows: Any) -> Any:
        """Their words, with a row for each of these blocks."""
        return rows.take(self._places, axis=1)

    def of(self, rows: Any) -> Floats:
        """Their values, with a row for each of these blocks."""
        values: Floats = self.words_of(rows) / self.scales
        return values


class BadHeading(ValueError):
    """A heading is whole, but what it says cannot be used."""
