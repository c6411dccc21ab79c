"""A replayed flight's signals, in their own units, as CSV and ULog."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from bitwing.compiler.real.tick import Tick
from bitwing.logs.engine import Trace
from bitwing.logs.flown import Columns, Flown, Signal
from bitwing.logs.replay import Sink, Ticks
from bitwing.logs.ulog import ulog_writer
from bitwing.output import Floats, csv_writer
from bitwing_core.control.inputs import TIME_MASK
from bitwing_core.control.outputs import PULSE_NAMES
from bitwing_core.fixed.state import Slot

DOWN = "down_x", "down_y", "down_z"
_NOSE = ("nose_north", "nose_east")
_ROWS_AT_ONCE = 1024


def tilt_deg(down: Floats) -> dict[str, Floats]:
    """The roll and the pitch in degrees, for each row of the down vector in body axes."""
    x, y, z = down.T
    return {
        "roll": np.degrees(np.arctan2(y, z)),
        "pitch": np.degrees(np.arctan2(-x, np.hypot(y, z))),
    }


def nose_of(signals: Sequence[Signal | Slot]) -> Columns:
    """The two from which an export gains `heading_deg`, or none."""
    named = {each.name: each for each in signals}
    has_heading = named.keys() >= set(_NOSE) and "heading_deg" not in named
    return Columns([named[name] for name in _NOSE if has_heading])


def heading_deg(nose: Floats) -> list[Floats]:
    """The column for those, from 0 to 360, or none."""
    return [np.degrees(np.arctan2(nose[:, 1], nose[:, 0])) % 360] if nose.shape[1] else []


def angle_between_deg(ones: Floats, others: Floats) -> Floats:
    """For each pair of rows."""
    across = np.linalg.norm(np.cross(ones, others), axis=1)
    angles: Floats = np.degrees(np.arctan2(across, (ones * others).sum(axis=1)))
    return angles


def changed_fields(flown: Flown, variant: Tick | None) -> tuple[Slot, ...]:
    """Of a variant: its pulses, and the fields that only it has."""
    used, unused = PULSE_NAMES[: flown.outputs], PULSE_NAMES[flown.outputs :]
    left_out = {*(each.name for each in flown.state), *unused}.difference(used)
    return tuple(each for each in variant.state if each.name not in left_out) if variant else ()


class _Table:
    """A log without its tick gives its inputs, and its state only where it has a checkpoint.

    The `checkpoint_` columns have the state before their row's tick.
    The `closing_` columns have the state after a flight's last.
    """

    def __init__(self, flown: Flown, variant: Tick | None) -> None:
        known = flown.signals
        self._recorded = Columns(known)
        self._down = Columns([each for name in DOWN for each in known if each.name == name])
        checkpointed = () if flown.program else flown.state
        self._checkpoint = Columns(checkpointed, "checkpoint_")
        self._closing = Columns(checkpointed, "closing_")
        self._changed = Columns(changed_fields(flown, variant), "changed_")
        self._has_tilt = len(self._down.names) == len(DOWN)
        tilt = ["roll_deg", "pitch_deg"] if self._has_tilt else []
        self._nose = nose_of(known)
        heading = ["heading_deg"] if self._nose.names else []
        self.names = [
            "time_s",
            "tick",
            *self._recorded.names,
            *tilt,
            *heading,
            *self._changed.names,
        ]
        self.names += self._checkpoint.names + self._closing.names
        self._clock_place = flown.inputs[0].place
        self._last_us: int | None = None
        self._elapsed_us = 0

    def rows(self, ticks: Ticks) -> Iterator[tuple[Any, Floats]]:
        """Some at a time: their times in microseconds since the first tick, and their rows."""
        has_checkpoint = np.zeros(len(ticks.recorded), bool)
        has_checkpoint[ticks.pages] = True
        for first in range(0, len(ticks.recorded), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            recorded = ticks.recorded[some]
            times_us = self._times_us(recorded)
            parts = [
                times_us / 1e6,
                ticks.first + first + np.arange(len(recorded)),
                self._recorded.of(recorded),
            ]
            if self._has_tilt:
                parts += tilt_deg(self._down.of(recorded)).values()
            parts += heading_deg(self._nose.of(recorded))
            if ticks.changed is not None:
                parts.append(self._changed.of(ticks.changed[some]))
            checkpoints = self._checkpoint.of(recorded)
            checkpoints[~has_checkpoint[some]] = np.nan
            closings = np.full_like(checkpoints, np.nan)
            yield times_us, np.column_stack([*parts, checkpoints, closings])

    def _times_us(self, recorded: Trace) -> Any:
        clock_us = recorded[:, self._clock_place].astype(np.int64)
        last_us = clock_us[0] if self._last_us is None else self._last_us
        times_us = self._elapsed_us + np.cumsum(np.diff(clock_us, prepend=last_us) & TIME_MASK)
        self._last_us = clock_us[-1]
        self._elapsed_us = times_us[-1]
        return times_us

    def close(self, rows: Floats, closing: Ticks) -> None:
        """Puts the closing checkpoint in the last of these rows, if it follows that one's tick."""
        if self._closing.names and rows[-1, self.names.index("tick")] + 1 == closing.first:
            rows[-1:, -len(self._closing.names) :] = self._closing.of(closing.checkpoint[None])


@contextmanager
def exporting(
    flown: Flown, variant: Tick | None, csv: Path | None, ulog: Path | None
) -> Iterator[Sink | None]:
    """Yields what takes the ticks, or None if nothing is to be written."""
    if not (csv or ulog):
        yield None
        return
    table = _Table(flown, variant)
    with ExitStack() as stack:
        write_csv = stack.enter_context(csv_writer(csv, table.names))
        write_ulog = stack.enter_context(ulog_writer(ulog, flown.airframe, table.names[1:]))

        # Rows wait for the next page, which may close their flight.
        waiting: list[tuple[Any, Floats]] = []

        def flush() -> None:
            for times, rows in waiting:
                write_csv(rows)
                write_ulog(times, rows[:, 1:])
            waiting.clear()

        def sink(ticks: Ticks) -> None:
            if len(ticks.recorded):
                for some in table.rows(ticks):
                    flush()
                    waiting.append(some)
            elif waiting:
                table.close(waiting[-1][1], ticks)

        yield sink
        flush()
