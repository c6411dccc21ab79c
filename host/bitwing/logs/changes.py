"""Where, and by how much, changed code or settings differ from a recorded flight."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bitwing.compiler.source import Function
from bitwing_core.baked import Part
from bitwing_core.control import layout as at
from bitwing_core.fixed.words import STATUS

_PULSES = slice(at.PULSES, at.PULSES + at.MAX_OUTPUTS)
_OUTPUTS = [*range(at.PULSES, at.PULSES + at.MAX_OUTPUTS), at.MODE]


class Variant(NamedTuple):
    """A tick to run on a log's inputs. With no `settings`, it has the log's own."""

    name: str
    tick: Function
    settings: Part | None


def _zeros() -> Any:
    return np.zeros(at.INPUTS, np.int64)


@dataclass
class Changes:
    """A changed tick has other pulses or another mode. A differing one fails the log's check."""

    changed_ticks: int = 0
    first_changed_tick: int | None = None
    differing_ticks: int = 0
    first_differing_tick: int | None = None
    # For each word of the state: its largest change, that tick, and the first tick with any.
    _largest: Any = field(default_factory=_zeros)
    _largest_tick: Any = field(default_factory=_zeros)
    _first_tick: Any = field(default_factory=_zeros)

    @property
    def largest_change_us(self) -> int:
        return int(self._largest[_PULSES].max())

    def compare(self, first_tick: int, recorded: Any, changed: Any) -> None:
        """Takes a row of words for each of some ticks in a row."""
        change = np.abs(changed[:, : at.INPUTS].astype(np.int64) - recorded[:, : at.INPUTS])
        change[:, :STATUS] = 0
        if not change.any():
            return
        largest = change.max(axis=0)
        new = (largest > 0) & (self._largest == 0)
        self._first_tick[new] = first_tick + (change[:, new] > 0).argmax(axis=0)
        larger = largest > self._largest
        self._largest_tick[larger] = first_tick + change[:, larger].argmax(axis=0)
        self._largest[larger] = largest[larger]

        outputs_changed = change[:, _OUTPUTS].any(axis=1)
        if outputs_changed.any() and not self.changed_ticks:
            self.first_changed_tick = first_tick + int(outputs_changed.argmax())
        self.changed_ticks += int(outputs_changed.sum())

    def add_differing(self, count: int, first_tick: int) -> None:
        if count and not self.differing_ticks:
            self.first_differing_tick = first_tick
        self.differing_ticks += count

    def signals(self, vehicle: str) -> dict[str, dict[str, float]]:
        """Each signal that changed, by name. `largest` is in the signal's own unit."""
        return {
            signal.name: {
                "first_tick": int(self._first_tick[signal.place]),
                "largest": float(self._largest[signal.place] / signal.words_per_unit),
                "largest_tick": int(self._largest_tick[signal.place]),
            }
            for signal in at.signals_of(vehicle)
            if signal.place < at.INPUTS and self._largest[signal.place]
        }
