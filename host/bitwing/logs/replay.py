"""Replays a log from its checkpoints, confirming each tick and noting each gap."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from bitwing.deploy import heading
from bitwing.errors import InputError
from bitwing.logs.changes import Changes
from bitwing.logs.engine import Engine, Trace
from bitwing.logs.flown import Flown
from bitwing.logs.scanner import Page, later_version, scan
from bitwing.logs.variants import Trial, Variant
from bitwing_core.control.recording import CLOSES, OPENS
from bitwing_core.ring import TICK_MASK

# CPython replays a log this long in about the time that LLVM takes to load and compile.
LONG_BYTES = 300_000
# A heading is repeated at the end of each flight, and no ring is near this large.
HEADING_SEARCH_BYTES = 1 << 28
# Each must be proved and compiled, which takes up to a second.
MAX_CHANGES_OF_TICK = 100
GAPS_LISTED = 100


class Ticks(NamedTuple):
    """A page's worth, with a row of the block's words for each. `changed` is the variant's.

    The page that closes a flight has a checkpoint, but no rows.
    It `follows` the last page that was passed on if no tick is missing between them.
    """

    first: int
    recorded: Trace
    checkpoint: Trace
    changed: Trace | None
    flown: Flown
    opens: bool
    closes: bool
    follows: bool


Sink = Callable[[Ticks], None]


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


class Log:
    """`flown` is what its first whole heading says."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.file, self.name = file, name
        if not file.seekable():
            raise InputError(f"{name} is a pipe or a port; save the log to a file first")
        self.size = file.seek(0, 2)
        file.seek(0)
        searched = 0
        for found in scan(file, name, lambda *_: False):
            if isinstance(found, Flown):
                self.flown = found
                return
            searched += found if isinstance(found, int) else 0
            if searched > HEADING_SEARCH_BYTES:
                break
        file.seek(0)
        if version := later_version(file.read(heading.START.size)):
            raise InputError(
                f"{name} has log format {version}, which needs a later release of bitwing"
            )
        raise InputError(f"{name} is not a bitwing log, or is cut off within its heading")

    def replay(
        self,
        sink: Sink | None = None,
        variant: Variant | None = None,
        advance: Callable[[int], None] | None = None,
        reader: Sink | None = None,
    ) -> Findings:
        """With `variant`, the same inputs also run through that code or those settings.

        A `sink` is given only ticks with the signals of `flown`. A `reader` takes any.
        """
        run = _Run(self, sink, variant, reader)
        reported = self.file.seek(0)
        for found in scan(self.file, self.name, run.take):
            if isinstance(found, Page):
                run.page(found)
            elif isinstance(found, Flown):
                run.heading(found)
            else:
                run.findings.damaged_bytes += found
            if advance and self.file.tell() > reported:
                advance(self.file.tell() - reported)
                reported = self.file.tell()
        return run.finish()


class _Run:
    def __init__(
        self, log: Log, sink: Sink | None, variant: Variant | None, reader: Sink | None
    ) -> None:
        self.findings = Findings()
        self._log, self._variant = log, variant
        self._sinks = [each for each in (sink, reader) if each]
        self._needs_one_form = bool(sink or variant)
        # The number of the next tick, while a flight is open.
        self._expected: int | None = None
        self._has_pages = False
        # Whether the last page could be run, and so left the variant with a state to go on from.
        self._has_run = False
        self._changes_of_tick = 0
        self._start(log.flown)

    def _start(self, flown: Flown) -> None:
        long = self._log.size > LONG_BYTES
        self._engine = Engine(flown, long)
        self._trial = self._variant and Trial(self._variant, flown, long, self.findings.changes)
        self._is_new = True

    def take(self, page: Page, content: memoryview) -> bool:
        return self._engine.take(page, content)

    def heading(self, flown: Flown) -> None:
        """A later flight in the same file may have other settings or code, and so other signals."""
        if flown is self._engine.flown:
            return
        self._changes_of_tick += flown.program is not self._engine.flown.program
        first = self._log.flown
        if (flown.program is None) != (first.program is None):
            raise InputError(
                f"{self._log.name} holds flights with their ticks and flights without; split it"
            )
        if self._needs_one_form and flown.columns != first.columns:
            raise InputError(
                f"{self._log.name} holds flights with different signals; "
                "split it to export them, or to try a change"
            )
        if self._changes_of_tick > MAX_CHANGES_OF_TICK:
            raise InputError(
                f"{self._log.name} changes its tick over {MAX_CHANGES_OF_TICK} times; split it"
            )
        self._start(flown)

    def page(self, page: Page) -> None:
        findings, engine, expected = self.findings, self._engine, self._expected
        opens = page.flags & OPENS
        follows = page.first_tick == expected and not opens and not self._is_new
        if not follows and (expected is not None or not opens):
            findings.add_gap(expected, None if opens else page.first_tick)
        self._expected = None if page.flags & CLOSES else page.first_tick + page.ticks & TICK_MASK
        self._has_pages, self._is_new = True, False

        tracing = bool(self._sinks or self._trial)
        mismatches, place = engine.run(page, follows, tracing)
        findings.ticks += page.ticks
        if mismatches and not findings.mismatches:
            findings.first_mismatch = page.first_tick + place
        findings.mismatches += mismatches
        recorded = engine.trace() if tracing else None
        if recorded is not None:
            self._pass_on(page, follows and self._has_run, recorded)
        self._has_run = recorded is not None

    def _pass_on(self, page: Page, follows: bool, recorded: Trace) -> None:
        checkpoint, trial = self._engine.checkpoint(), self._trial
        changed = trial.run(page.first_tick, follows, checkpoint, recorded) if trial else None
        place = bool(page.flags & OPENS), bool(page.flags & CLOSES), follows
        ticks = Ticks(page.first_tick, recorded, checkpoint, changed, self._engine.flown, *place)
        for sink in self._sinks:
            sink(ticks)

    def finish(self) -> Findings:
        if self._expected is not None or not self._has_pages:
            self.findings.add_gap(self._expected, None)
        return self.findings
