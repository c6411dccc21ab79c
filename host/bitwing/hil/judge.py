"""Measures flights against a scenario's expectations."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from bitwing.console import table_text
from bitwing.hil.scenario import Expectation
from bitwing.output import Floats

Verdict = dict[str, Any]


class _Watch:
    """What one flight has shown of one expectation."""

    def __init__(self, expected: Expectation, measures: Mapping[str, float]) -> None:
        self._expected = expected
        self._from_s = expected.from_s.value(measures)
        self._until_s = expected.until_s.value(measures)
        self._limits = expected.limits(measures)
        self._origin: float | None = None if expected.relative else 0
        self._least, self._most = math.inf, -math.inf
        self._count, self._squares = 0, 0.0

    def add(self, time_s: Floats, signals: Mapping[str, Floats]) -> None:
        values = signals[self._expected.signal][
            (time_s >= self._from_s) & (time_s <= self._until_s)
        ]
        # An error of an estimate that a user's tick does not make is not a number.
        values = values[~np.isnan(values)]
        if len(values):
            if self._origin is None:
                self._origin = values[0]
            values = values - self._origin
            self._least = min(self._least, float(values.min()))
            self._most = max(self._most, float(values.max()))
            self._count += len(values)
            self._squares += float(np.square(values).sum())

    def verdict(self) -> Verdict:
        least, most, most_rms = self._limits
        verdict: Verdict = {
            "signal": self._expected.signal,
            "relative": self._expected.relative,
            "from_s": self._from_s,
            "allowed": [least, most],
            "allowed_rms": most_rms,
        }
        if not self._count:
            return verdict | {"seen": None, "seen_rms": None, "passed": None}
        rms = math.sqrt(self._squares / self._count)
        pairs = (least, self._least), (self._most, most), (rms, most_rms)
        passed = all(low <= high for low, high in pairs if low is not None and high is not None)
        return verdict | {"seen": [self._least, self._most], "seen_rms": rms, "passed": passed}


class Judge:
    """Of one flight. `measures` are those of the aircraft's file."""

    def __init__(self, expected: Sequence[Expectation], measures: Mapping[str, float]) -> None:
        self._watches = [_Watch(each, measures) for each in expected]

    def watch(self, time_s: Floats, signals: Mapping[str, Floats]) -> None:
        """Takes the next stretch of the flight, with its times in seconds."""
        for each in self._watches:
            each.add(time_s, signals)

    def verdicts(self) -> list[Verdict]:
        """`passed` is None for an expectation whose time the flight did not reach."""
        return [each.verdict() for each in self._watches]


def has_passed(verdicts: Sequence[Verdict]) -> bool:
    """A flight that reached none has not."""
    return {each["passed"] for each in verdicts} - {None} == {True}


def worse(one: Verdict, other: Verdict) -> Verdict:
    """All that two flights have shown of one expectation."""
    if one["seen"] is None or other["seen"] is None:
        return other if one["seen"] is None else one
    ends = one["seen"] + other["seen"]
    return one | {
        "seen": [min(ends), max(ends)],
        "seen_rms": max(one["seen_rms"], other["seen_rms"]),
        "passed": one["passed"] and other["passed"],
    }


def _text(ends: Sequence[float | None] | None, rms: float | None) -> str:
    span = " to ".join("any" if end is None else f"{end:z.3g}" for end in ends or ())
    parts = ["" if span == "any to any" else span, "" if rms is None else f"{rms:.3g} RMS"]
    return ", ".join(filter(None, parts))


def verdict_table(verdicts: Sequence[Verdict], seen: str = "seen") -> str:
    """A row for each expectation. `seen` heads the column of what the flight did."""
    words = {True: "ok", False: "FAILED", None: "not reached"}
    rows = [
        [
            f"change of {each['signal']}" if each["relative"] else each["signal"],
            f"{each['from_s']:.4g}",
            _text(each["allowed"], each["allowed_rms"]),
            _text(each["seen"], None if each["allowed_rms"] is None else each["seen_rms"]),
            words[each["passed"]],
        ]
        for each in verdicts
    ]
    return table_text(["signal", "from, s", "allowed", seen, ""], rows)
