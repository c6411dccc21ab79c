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
        pulses = (self.signals[name]["largest"] for name in PULSE_NAMES if name in self.signals)
        return round(max(pulses, default=0))

    def compare(
        self, first_tick: int, names: Sequence[str], recorded: Floats, changed: Floats
    ) -> None:
        """Takes these signals, in their own units, with a row for each of some ticks in a row."""
        change = np.abs(changed - recorded)
        differing = change.any(axis=1)
        if not differing.any():
            return
        largest, at_largest, first = (
            change.max(axis=0),
            change.argmax(axis=0),
            (change > 0).argmax(axis=0),
        )
        for column in np.flatnonzero(largest).tolist():
            signal = self.signals.setdefault(
                names[column], {"first_tick": first_tick + int(first[column]), "largest": 0}
            )
            if largest[column] > signal["largest"]:
                signal["largest"] = float(largest[column])
                signal["largest_tick"] = first_tick + int(at_largest[column])

        if not self.differing_ticks:
            self.first_differing_tick = first_tick + int(differing.argmax())
        self.differing_ticks += int(differing.sum())
        outputs_changed = change[:, [name in _OUTPUTS for name in names]].any(axis=1)
        if outputs_changed.any() and not self.changed_ticks:
            self.first_changed_tick = first_tick + int(outputs_changed.argmax())
        self.changed_ticks += int(outputs_changed.sum())
