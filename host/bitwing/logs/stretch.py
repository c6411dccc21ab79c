"""Some ticks in a row, whose signals are read by name and worked out only when asked for."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from bitwing.logs.engine import Trace
from bitwing.logs.flown import Flown, Signal
from bitwing.output import Floats
from bitwing_core.control.modes import AIRBORNE
from bitwing_core.control.outputs import ARMED, DISARMED
from bitwing_core.fixed.state import Slot

Integers = NDArray[np.int64]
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
        probe = Stretch(self, Times(np.zeros(1), np.zeros(1, np.int64), False), rows, rows)
        for name, formula in formulas:
            if name not in self and probe.attempt(formula) is not None:
                self.derived[name] = formula

    def __contains__(self, name: str) -> bool:
        return name in self.recorded or name in self.changed or name in self.derived

    @property
    def names(self) -> list[str]:
        return [*self.recorded, *self.changed, *self.derived]


class Times(NamedTuple):
    """`steps_us` are from the tick before, and zero where that is not in the log."""

    time_s: Floats
    steps_us: Integers
    follows: bool


class Stretch:
    """`stretch[name]` is a signal in its own unit. It `follows` the last if no tick is between."""

    def __init__(
        self, catalogue: Catalogue, times: Times, recorded: Trace, changed: Trace | None
    ) -> None:
        self.catalogue, self.flown = catalogue, catalogue.flown
        self.time_s, self.steps_us, self.follows = times
        self._recorded, self._changed = recorded, changed
        self._values: dict[str, Floats] = {}
        self._words: dict[str, Integers] = {}

    def __getitem__(self, name: str) -> Floats:
        if name not in self._values:
            self._values[name] = self._worked_out(name)
        return self._values[name]

    def _worked_out(self, name: str) -> Floats:
        if name in self.catalogue.derived:
            return self.catalogue.derived[name](self)
        if name in self.catalogue.recorded:
            return _column(self._recorded, self.catalogue.recorded[name])
        signal = self.catalogue.changed[name]
        assert self._changed is not None
        return _column(self._changed, signal)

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
            return np.full(len(self.time_s), missing)
        if name not in self._words:
            place = self.catalogue.recorded[name].place
            self._words[name] = self._recorded[:, place].astype(np.int64)
        return self._words[name]

    def flag(self, name: str, missing: bool = False) -> Mask:
        """A field that is true or false, which a log of version 1 keeps as a bit."""
        for each in self.flown.flags:
            if each.name == name and self.flown.program:
                return (self._recorded[:, each.place] & each.mask).astype(bool)
        return self.words(name, missing).astype(bool)

    def has_status(self, bits: int) -> Mask:
        """Where any of these flags is set."""
        return (self.words("status", 0) & bits).astype(bool)

    @cached_property
    def is_armed(self) -> Mask:
        return np.not_equal(self.words("mode", ARMED), DISARMED)

    @cached_property
    def is_flying(self) -> Mask:
        """Armed and in the air, from time zero on. A tick that cannot tell is in the air."""
        is_flying: Mask = self.is_armed & (self.words("phase", AIRBORNE) == AIRBORNE)
        return is_flying & (self.time_s >= 0)


def _column(rows: Trace, signal: Signal | Slot) -> Floats:
    values: Floats = rows[:, signal.place] / signal.words_per_unit
    return values


def count_of(mask: Mask) -> int:
    """Of the ticks at which it holds."""
    return int(np.count_nonzero(mask))


def runs(mask: Mask) -> list[slice]:
    """Each unbroken run in which it holds."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).tolist()
    return list(map(slice, edges[::2], edges[1::2]))
