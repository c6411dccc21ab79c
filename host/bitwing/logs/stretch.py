"""Some ticks in a row, whose signals are read by name and worked out only when asked for."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitwing.logs.engine import Trace
from bitwing.logs.flown import Flown, Signal
from bitwing.output import Floats
from bitwing_core.control.modes import AIRBORNE
from bitwing_core.control.outputs import ARMED, DISARMED
from bitwing_core.fixed.state import Slot

Integers = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]
# It raises KeyError if the log lacks a signal or a setting that it needs.
Formula = Callable[["Stretch"], Floats]


class Catalogue:
    """The signals of one tick: those that it records, those of a variant, and those derived.

    Of several formulas for a name, the first that the log allows is used.
    """

    def __init__(
        self,
        flown: Flown,
        changed: Sequence[Slot],
        formulas: Sequence[tuple[str, Formula]],
    ) -> None:
        self.flown = flown
        self.recorded = {each.name: each for each in flown.signals}
        self.changed = {f"changed_{each.name}": each for each in changed}
        self.derived: dict[str, Formula] = {}
        rows = np.zeros((1, max([flown.width, *(each.place + 1 for each in changed)])), np.int32)
        times = Times(np.zeros(1), np.zeros(1, np.int64), False)
        probe = Stretch(self, times, lambda _: rows[:, 0], rows)
        for name, formula in formulas:
            if name not in self and probe.attempt(formula) is not None:
                self.derived[name] = formula

    def __contains__(self, name: str) -> bool:
        return name in self.recorded or name in self.changed or name in self.derived

    @property
    def names(self) -> list[str]:
        """Of all its signals."""
        return [*self.recorded, *self.changed, *self.derived]


class Times(NamedTuple):
    """`steps_us` are from the tick before, and zero where that is not in the log."""

    time_s: Floats
    steps_us: Integers
    follows: bool


class Stretch:
    """`stretch[name]` is a signal in its own unit. It `follows` the last if no tick is between.

    `column` gives the recorded word at a place for each tick.
    A stretch can be read only while it is being added, but the arrays that it gives may be kept.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        times: Times,
        column: Callable[[int], Integers],
        changed: Trace | None,
    ) -> None:
        self.catalogue = catalogue
        self.flown = catalogue.flown
        self.time_s, self.steps_us, self.follows = times
        self._column = column
        self._changed = changed
        self._values: dict[str, Floats] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._values:
            self._values[name] = self._worked_out(name)
        return self._values[name]

    def _worked_out(self, name: str) -> Floats:
        if name in self.catalogue.derived:
            return self.catalogue.derived[name](self)
        if name in self.catalogue.recorded:
            return _in_units(self.words(name), self.catalogue.recorded[name])
        signal = self.catalogue.changed[name]
        assert self._changed is not None
        return _in_units(self._changed[:, signal.place], signal)

    def columns(self, names: Sequence[str]) -> Floats:
        """A column for each."""
        return np.array([self[name] for name in names]).T

    def attempt(self, formula: Formula) -> Floats | None:
        """None if the log lacks what it needs."""
        try:
            return formula(self)
        except KeyError:
            return None

    def words(self, name: str, missing: int | None = None) -> Integers:
        """A count, a state or some bits. If the log lacks it, each is `missing`, or KeyError."""
        if name not in self.catalogue.recorded and missing is not None:
            return np.full(len(self.time_s), missing, np.int32)
        return self._column(self.catalogue.recorded[name].place)

    def flag(self, name: str, missing: bool = False) -> Mask:
        """A field that is true or false, which a log of version 1 keeps as a bit."""
        for each in self.flown.flags:
            if each.name == name and self.flown.program:
                return (self._column(each.place) & each.mask).astype(bool)
        return self.words(name, missing).astype(bool)

    def has_status(self, bits: int) -> Mask:
        """Where any of these flags is set."""
        return (self.words("status", 0) & bits).astype(bool)

    @cached_property
    def is_armed(self) -> Mask:
        """A tick that cannot tell is armed."""
        return np.not_equal(self.words("mode", ARMED), DISARMED)

    @cached_property
    def is_flying(self) -> Mask:
        """Armed and in the air, from time zero on. A tick that cannot tell is in the air."""
        is_flying: Mask = self.is_armed & (self.words("phase", AIRBORNE) == AIRBORNE)
        return is_flying & (self.time_s >= 0)


def _in_units(words: Integers, signal: Signal | Slot) -> Floats:
    values = words.astype(float)
    if math.frexp(signal.words_per_unit)[0] == 0.5:
        values *= 1 / signal.words_per_unit  # For a power of two, this is as exact and is quicker.
    else:
        values /= signal.words_per_unit
    return values


def count_of(mask: Mask) -> int:
    """Of the ticks at which it holds."""
    return int(np.count_nonzero(mask))


def runs(mask: Mask) -> list[slice]:
    """Each unbroken run in which it holds."""
    if len(mask) and mask.all():
        return [slice(0, len(mask))]
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(map(slice, edges[::2], edges[1::2]))
