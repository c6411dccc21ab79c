"""Where, and by how much, changed code or settings differ from a recorded flight."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bitwing.output import Floats
from bitwing_core.control.outputs import PULSE_NAMES

_OUTPUTS = {*PULSE_NAMES, "mode"}


@dataclass
class Changes:
    """A changed tick has other pulses or another mode. A differing one has any other signal.

    `signals` has, for each that changed, its first tick, its largest change and that one's tick.
    """

    changed_ticks: int = 0
    first_changed_tick: int | None = None
    differing_ticks: int = 0
    first_differing_tick: int | None = None
    signals: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def largest_change_us(self) -> int:
        """Of any pulse."""
        pulses = (self.signals[name]["largest"] for name in PULSE_NAMES if name in self.signals)
        return round(max(pulses, default=0))

    def add(self, first_tick: int, names: Sequence[str], sizes: Floats, pages: list[int]) -> None:
        """Takes a row for each signal, of how far it is changed at each of some ticks in a row.

        Signals are listed by the page in which they first change. `pages` has each one's start.
        """
        is_changed = sizes > 0
        differing = is_changed.any(axis=0)
        if not differing.any():
            return
        firsts = is_changed.argmax(axis=1)
        largest = sizes.max(axis=1)
        for row in np.argsort(np.searchsorted(pages, firsts, "right"), kind="stable"):
            if not largest[row]:
                continue
            new = {"first_tick": first_tick + int(firsts[row]), "largest": 0.0}
            signal = self.signals.setdefault(names[row], new)
            if largest[row] > signal["largest"]:
                signal["largest"] = float(largest[row])
                signal["largest_tick"] = first_tick + int(sizes[row].argmax())

        if not self.differing_ticks:
            self.first_differing_tick = first_tick + int(differing.argmax())
        self.differing_ticks += int(differing.sum())
        outputs_changed = is_changed[[name in _OUTPUTS for name in names]].any(axis=0)
        if outputs_changed.any() and not self.changed_ticks:
            self.first_changed_tick = first_tick + int(outputs_changed.argmax())
        self.changed_ticks += int(outputs_changed.sum())
