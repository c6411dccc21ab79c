"""Replays a log from its checkpoints, confirming each tick and noting each gap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from bitwing.compiler.fingerprint import fingerprint
from bitwing.compiler.source import Function
from bitwing.errors import InputError
from bitwing.logs import engine as jobs
from bitwing.logs.engine import Engine
from bitwing.logs.scanner import Page, scan
from bitwing.package import TICKS
from bitwing_core.baked import BakedAirframe, Part
from bitwing_core.control import layout as at
from bitwing_core.control.recording import CLOSES, OPENS
from bitwing_core.ring import TICK_MASK

# CPython replays a log this long in about the time that Numba takes to load.
LONG_BYTES = 400_000
# A heading is repeated at the end of each flight, and no ring is near this large.
HEADING_SEARCH_BYTES = 1 << 28
GAPS_LISTED = 100

# Takes the first tick's number, the words after each tick, and those with other settings.
Sink = Callable[[int, Any, Any], None]


class Gap(NamedTuple):
    """The ticks from `start` to just before `end` are missing. None is the log's start or end."""

    start: int | None
    end: int | None


@dataclass
class Findings:
    ticks: int = 0
    mismatches: int = 0
    first_mismatch: int | None = None
    gaps: int = 0
    gap_list: list[Gap] = field(default_factory=list)
    damaged_bytes: int = 0
    changed_ticks: int = 0
    largest_change_us: int = 0

    def add_gap(self, start: int | None, end: int | None) -> None:
        self.gaps += 1
        self.gap_list += [Gap(start, end)][: GAPS_LISTED - len(self.gap_list)]


def _arithmetic(control: Part) -> tuple[int, ...]:
    return tuple(control.block[at.ARITHMETIC : at.ARITHMETIC_HIGH + 1])


class Log:
    """`tick` is the known tick with the log's arithmetic, or None for a log from other code."""

    def __init__(self, file: BinaryIO, name: str, own_ticks: Sequence[Function] = ()) -> None:
        self._file, self._name = file, name
        self.size = file.seek(0, 2)
        file.seek(0)
        for found in scan(file, name, lambda _: False):
            if isinstance(found, BakedAirframe) or file.tell() > HEADING_SEARCH_BYTES:
                break
        else:
            found = 0
        if not isinstance(found, BakedAirframe):
            raise InputError(f"{name} is not a bitwing log, or is cut off within its heading")
        self.airframe, self.control = found, found.control()
        named = [TICKS[self.control.name]] if self.control.name in TICKS else []
        self.tick = next(
            (t for t in (*own_ticks, *named) if fingerprint(t) == _arithmetic(self.control)), None
        )
        self._engine = Engine(self.tick, self.size > LONG_BYTES)

    def replay(
        self,
        sink: Sink | None = None,
        other: Part | None = None,
        advance: Callable[[int], None] | None = None,
    ) -> Findings:
        """With `other`, the same inputs also run through those settings."""
        engine, findings, tracing = self._engine, Findings(), bool(sink or other)
        block = engine.words(self.control.block if self.tick else bytes(4 * at.CONSTANTS))
        other_block = engine.words(other.block) if other else None
        # The number of the next tick, while a flight is open.
        expected: int | None = None
        opened, reported = False, 0
        self._file.seek(0)
        for page in scan(self._file, self._name, engine.take):
            if not isinstance(page, Page):
                if isinstance(page, int):
                    findings.damaged_bytes += page
                elif self.tick:
                    block[at.CONSTANTS :] = self._constants(page, len(block))
                continue
            count, flags, first, _ = page
            follows, opened = first == expected and not flags & OPENS, True
            if not follows and (expected is not None or not flags & OPENS):
                findings.add_gap(expected, None if flags & OPENS else first)
            expected = None if flags & CLOSES else first + count & TICK_MASK

            known = self.tick and page.state_words == at.STATE_WORDS
            mismatches, place = engine.run(
                jobs.READ if not known else jobs.CARRY_ON if follows else jobs.RESUME,
                block,
                tracing,
            )
            findings.ticks += count
            if mismatches:
                findings.first_mismatch = (
                    findings.first_mismatch if findings.mismatches else first + place
                )
                findings.mismatches += mismatches
            if tracing:
                trace, other_trace = engine.trace(count), None
                if other:
                    engine.run(jobs.DRIFT if follows else jobs.RESUME, other_block, True)
                    other_trace = engine.trace(count)
                    change = np.abs(other_trace - trace)[:, at.PULSES : at.PULSES + at.MAX_OUTPUTS]
                    findings.changed_ticks += int(change.any(axis=1).sum())
                    findings.largest_change_us = max(
                        findings.largest_change_us, int(change.max(initial=0))
                    )
                if sink and count:
                    sink(first, trace, other_trace)
            if advance and first & 0xFFC0 == 0:
                advance(self._file.tell() - reported)
                reported = self._file.tell()
        if expected is not None or not opened:
            findings.add_gap(expected, None)
        return findings

    def _constants(self, airframe: BakedAirframe, words: int) -> Any:
        """A later flight in the same file may have other settings, but not another tick."""
        control = airframe.control()
        if _arithmetic(control) != _arithmetic(self.control) or len(control.block) != words:
            raise InputError(
                f"{self._name} holds flights of more than one aircraft or tick; split it"
            )
        return control.block[at.CONSTANTS :]


def open_log(path: Path) -> BinaryIO:
    try:
        return path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
