"""Judges the board's own account of a flight: its log must replay, and its loop keep time."""

from contextlib import suppress
from io import BytesIO
from typing import Any

import numpy as np

from bitwing.errors import InputError
from bitwing.hil.pins.readout import Readout
from bitwing.logs.replay import Findings, Log, Ticks
from bitwing_core.control import layout as at


class _Rate:
    """Of a log's ticks, by their own times. Gaps count for nothing."""

    def __init__(self) -> None:
        self._next_tick = self._last_us = -1
        self._periods = self._total_us = 0

    def add(self, page: Ticks) -> None:
        times_us = page.recorded[:, at.TIME].tolist()
        if not times_us:
            self._next_tick = -1
            return
        earlier_us = [self._last_us] * (page.first == self._next_tick)
        periods_us = np.diff(earlier_us + times_us) & at.TIME_MASK
        self._periods += len(periods_us)
        self._total_us += int(periods_us.sum())
        self._next_tick = page.first + len(times_us)
        self._last_us = times_us[-1]

    @property
    def hz(self) -> float | None:
        return round(self._periods * 1e6 / self._total_us, 2) if self._total_us else None


class Debrief:
    """The scenario gave the board cause for `most_restarts` resets."""

    def __init__(self, readout: Readout, most_restarts: int) -> None:
        self._readout, self._most_restarts = readout, most_restarts
        self._rate, self._findings = _Rate(), Findings()
        with suppress(InputError):  # What is not a log has no ticks.
            self._findings = Log(BytesIO(readout.log), "the board's log").replay(self._rate.add)

    def faults(self) -> list[str]:
        """A reset cuts a log short, and a ring keeps only the end of a long flight."""
        readout, found = self._readout, self._findings
        must_be_whole = readout.is_streamed and not readout.restarts
        checks = {
            readout.trouble.partition(":")[0]: readout.trouble,
            "the board reset": readout.restarts > self._most_restarts,
            "the loop overran": readout.timing and readout.timing.overruns,
            "the board recorded no log": not found.ticks and not readout.restarts,
            "the board's log does not replay": found.mismatches,
            "the board's log is damaged": must_be_whole and (found.gaps or found.damaged_bytes),
        }
        return [fault for fault, has_happened in checks.items() if has_happened]

    def facts(self) -> dict[str, Any]:
        """The keys that it adds to `--json`, or changes there."""
        found, timing = self._findings, self._readout.timing
        return {
            "mismatches": found.mismatches,
            "first_mismatch": {"tick": found.first_mismatch} if found.mismatches else None,
            "logged_ticks": found.ticks,
            "gaps": found.gaps,
            "restarts": self._readout.restarts,
            "rate_hz": self._rate.hz,
            "overruns": timing and timing.overruns,
            "median_pass_us": timing and timing.median_us,
            "worst_pass_us": timing and timing.worst_us,
            "ring_seconds": timing and round(timing.ring_s, 2),
        }

    def lines(self) -> list[str]:
        """What the report says of the board's loop and its log."""
        readout, found, timing = self._readout, self._findings, self._readout.timing
        lines = [readout.trouble] if readout.trouble else []
        if readout.restarts:
            lines.append(f"Resets of the board: {readout.restarts}. They lose the loop's timing.")
        if timing and timing.passes:
            lines.append(
                f"Emulated loop: median pass {timing.median_us:,} us, "
                f"worst {timing.worst_us:,} us, {timing.overruns:,} overruns."
            )
        if self._rate.hz:
            lines.append(
                f"The board's log: {found.ticks:,} ticks at {self._rate.hz:,.1f} Hz, "
                f"{found.mismatches:,} mismatches, {found.gaps:,} gaps."
            )
        return lines
