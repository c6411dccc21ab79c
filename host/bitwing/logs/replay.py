"""Replays a log from its checkpoints, confirming each tick and noting each gap."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from bitwing.compiler.checked import KernelFault
from bitwing.compiler.fingerprint import fingerprint
from bitwing.compiler.source import Function
from bitwing.deploy.package import TICKS
from bitwing.errors import InputError
from bitwing.logs import engine as jobs
from bitwing.logs.changes import Changes, Variant
from bitwing.logs.engine import Engine
from bitwing.logs.scanner import Page, scan
from bitwing_core.baked import BakedAirframe, Part
from bitwing_core.control import layout as at
from bitwing_core.control.recording import CLOSES, OPENS
from bitwing_core.ring import TICK_MASK

# CPython replays a log this long in about the time that Numba takes to load.
LONG_BYTES = 400_000
# A heading is repeated at the end of each flight, and no ring is near this large.
HEADING_SEARCH_BYTES = 1 << 28
GAPS_LISTED = 100

# Takes the first tick's number, the words after each tick, and those of the variant.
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
    changes: Changes = field(default_factory=Changes)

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
        self.tick = next((tick for tick in (*own_ticks, *named) if self.flew(tick)), None)
        self._engine = Engine(self.tick, self.size > LONG_BYTES)

    def flew(self, tick: Function) -> bool:
        """Whether this tick has the arithmetic of the one that recorded the log."""
        return fingerprint(tick) == _arithmetic(self.control)

    def replay(
        self,
        sink: Sink | None = None,
        variant: Variant | None = None,
        advance: Callable[[int], None] | None = None,
    ) -> Findings:
        """With `variant`, the same inputs also run through that code or those settings."""
        engine = self._engine
        findings = Findings()
        block = engine.words(self.control.block if self.tick else bytes(4 * at.CONSTANTS))
        changed = variant and _Changed(variant, self, engine, findings.changes)
        # The number of the next tick, while a flight is open.
        expected: int | None = None
        opened = False
        reported = 0

        def take(page: memoryview) -> bool:
            if changed and changed.engine is not engine:
                changed.engine.take(page)
            return engine.take(page)

        self._file.seek(0)
        for page in scan(self._file, self._name, take):
            if isinstance(page, int):
                findings.damaged_bytes += page
                continue
            if isinstance(page, BakedAirframe):
                if self.tick:
                    block[at.CONSTANTS :] = self._constants(page)
                if changed and changed.has_logs_settings:
                    changed.block[at.CONSTANTS :] = self._constants(page)
                continue
            count, flags, first, state_words = page
            follows = first == expected and not flags & OPENS
            opened = True
            if not follows and (expected is not None or not flags & OPENS):
                findings.add_gap(expected, None if flags & OPENS else first)
            expected = None if flags & CLOSES else first + count & TICK_MASK

            job = jobs.CARRY_ON if follows else jobs.RESUME
            if not self.tick or state_words != at.STATE_WORDS:
                job = jobs.READ
            tracing = bool(sink or changed)
            mismatches, place = _run(engine, job, block, tracing, page)
            findings.ticks += count
            if mismatches and not findings.mismatches:
                findings.first_mismatch = first + place
            findings.mismatches += mismatches
            if tracing:
                trace = engine.trace(count)
                other_trace = changed and changed.run(page, follows, trace if self.tick else None)
                if sink and count:
                    sink(first, trace, other_trace)
            if advance and first & 0xFFC0 == 0:
                advance(self._file.tell() - reported)
                reported = self._file.tell()
        if expected is not None or not opened:
            findings.add_gap(expected, None)
        return findings

    def _constants(self, airframe: BakedAirframe) -> Any:
        """A later flight in the same file may have other settings, but not another tick."""
        control = airframe.control()
        same_size = len(control.block) == len(self.control.block)
        if _arithmetic(control) != _arithmetic(self.control) or not same_size:
            raise InputError(
                f"{self._name} holds flights of more than one aircraft or tick; split it"
            )
        return control.block[at.CONSTANTS :]


def _run(engine: Engine, job: int, block: Any, tracing: bool, page: Page) -> tuple[int, int]:
    try:
        return engine.run(job, block, tracing)
    except KernelFault as fault:
        last = page.first_tick + page.ticks - 1
        raise fault.during(
            f"on the log's inputs, in ticks {page.first_tick:,} to {last:,}"
        ) from None


class _Changed:
    """A variant on its way through a log. It keeps its own state, but for after a gap."""

    def __init__(self, variant: Variant, log: Log, logs_engine: Engine, changes: Changes) -> None:
        is_logs_tick = variant.tick is log.tick
        self.engine = logs_engine if is_logs_tick else Engine(variant.tick, log.size > LONG_BYTES)
        self.block = self.engine.words((variant.settings or log.control).block)
        self.has_logs_settings = variant.settings is None
        self._changes = changes

    def run(self, page: Page, follows: bool, recorded: Any) -> Any:
        """The page's trace. `recorded` is that of the log's own tick, or None if it is unknown."""
        if page.state_words != at.STATE_WORDS or len(self.block) < at.VEHICLE:
            raise InputError("the log's tick has its words in other places than this release's")
        if recorded is None and follows:
            state = np.array([self.block[: at.INPUTS]])
            self._changes.compare(page.first_tick - 1, self.engine.checkpoint()[None], state)
        job = jobs.DRIFT if follows else jobs.RESUME
        failed_checks, place = _run(self.engine, job, self.block, True, page)
        trace = self.engine.trace(page.ticks)
        if recorded is not None:
            self._changes.compare(page.first_tick, recorded, trace)
        self._changes.add_differing(failed_checks, page.first_tick + place)
        return trace
