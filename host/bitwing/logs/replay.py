"""Replays a log from its checkpoints, confirming each tick and noting each gap."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import BinaryIO, NamedTuple

from bitwing.deploy import heading
from bitwing.errors import InputError
from bitwing.logs.changes import Changes
from bitwing.logs.columns import SPARE_ROWS, ColumnCopier
from bitwing.logs.engine import Engine, Trace
from bitwing.logs.flown import Flown
from bitwing.logs.scanner import Page, later_version, scan
from bitwing.logs.variants import Trial, Variant
from bitwing_core.control.recording import CLOSES, OPENS
from bitwing_core.ring import TICK_MASK

# CPython replays a log this long in twice the time that cached machine code takes to load,
# and half the time that it takes to compile.
LONG_BYTES = 150_000
# A heading is repeated at the end of each flight, and no ring is near this large.
HEADING_SEARCH_BYTES = 1 << 28
# Each must be proved and compiled, which takes up to a second.
MAX_CHANGES_OF_TICK = 100
GAPS_LISTED = 100
# Pages that follow one another are passed on together, once they have so many ticks or words.
# NumPy's work on so many outweighs its calls, and a signal still fits the cache.
STRETCH_TICKS = 49_152
_MOST_STRETCH_WORDS = 1 << 23


class Ticks(NamedTuple):
    """Some pages, with a row of the block's words for each tick. `changed` is the variant's.

    `pages` has the row at which each page begins, and `checkpoint` is the first page's. Where the
    log lacks its tick, a row's state is its page's checkpoint.
    The page that closes a flight has a checkpoint, but no rows, and comes alone.
    It `follows` the last that was passed on if no tick is missing between them.
    The rows of `recorded` are used again, so a sink must copy any that it keeps.
    """

    first: int
    recorded: Trace
    changed: Trace | None
    pages: list[int]
    checkpoint: Trace
    flown: Flown
    opens: bool
    closes: bool
    follows: bool
    column_at: Callable[[int], Trace] | None = None

    def column(self, place: int) -> Trace:
        """The recorded word at this place for each tick. It may be kept, but not changed."""
        return self.column_at(place) if self.column_at else self.recorded[:, place].copy()


Sink = Callable[[Ticks], None]


class Gap(NamedTuple):
    """The ticks from `start` to just before `end` are missing. None is the log's start or end."""

    start: int | None
    end: int | None


@dataclass
class Findings:
    """What a replay found. Each place is a tick's number."""

    ticks: int = 0
    mismatches: int = 0
    first_mismatch: int | None = None
    gaps: int = 0
    gap_list: list[Gap] = field(default_factory=list)
    damaged_bytes: int = 0
    changes: Changes = field(default_factory=Changes)

    def add_gap(self, start: int | None, end: int | None) -> None:
        """Counts it, and lists it if it is among the first few."""
        self.gaps += 1
        if len(self.gap_list) < GAPS_LISTED:
            self.gap_list.append(Gap(start, end))


class Log:
    """`flown` is what its first whole heading says."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.file = file
        self.name = name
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
        self.file.seek(0)
        for found in scan(self.file, self.name, run.take, advance):
            if isinstance(found, Page):
                run.page(found)
            elif isinstance(found, Flown):
                run.heading(found)
            else:
                run.findings.damaged_bytes += found
        return run.finish()


class _Run:
    def __init__(
        self, log: Log, sink: Sink | None, variant: Variant | None, reader: Sink | None
    ) -> None:
        self.findings = Findings()
        self._log = log
        self._variant = variant
        self._sinks = [each for each in (sink, reader) if each]
        self._needs_one_form = bool(sink or variant)
        # The number of the next tick, while a flight is open.
        self._expected: int | None = None
        self._has_pages = False
        self._is_tracing = bool(self._sinks or variant)
        # The pages that have yet to be passed on, still without their rows, and their ticks.
        self._waiting: Ticks | None = None
        self._waiting_ticks = 0
        self._changes_of_tick = 0
        self._start(log.flown)

    def _start(self, flown: Flown) -> None:
        long = self._log.size > LONG_BYTES
        # A tick takes at least a word of the log.
        self._stretch_ticks = min(
            STRETCH_TICKS, _MOST_STRETCH_WORDS // flown.width, self._log.size // 4
        )
        self._engine = Engine(flown, long, self._stretch_ticks + SPARE_ROWS)
        self._columns = ColumnCopier(self._engine.trace)
        self._trial = self._variant and Trial(self._variant, flown, long, self.findings.changes)
        self._is_new = True

    def take(self, page: Page, content: memoryview) -> bool:
        return self._engine.take(page, content)

    def heading(self, flown: Flown) -> None:
        """A later flight in the same file may have other settings or code, and so other signals."""
        if flown is self._engine.flown:
            return
        self._pass_on()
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
        findings = self.findings
        expected = self._expected
        _, ticks, flags, first, _, _ = page
        opens = flags & OPENS
        follows = first == expected and not opens and not self._is_new
        if not follows and (expected is not None or not opens):
            findings.add_gap(expected, None if opens else first)
        self._expected = None if flags & CLOSES else first + ticks & TICK_MASK
        self._has_pages = True
        self._is_new = False

        follows = follows and self._engine.has_run
        waiting = self._waiting
        count = self._waiting_ticks
        if waiting and not (follows and ticks and first == waiting.first + count):
            self._pass_on()
        mismatches, place = self._engine.run(page, follows, self._waiting_ticks)
        findings.ticks += ticks
        if mismatches and not findings.mismatches:
            findings.first_mismatch = first + place
        findings.mismatches += mismatches
        if self._is_tracing and self._engine.has_run:
            self._gather(page, follows)

    def _gather(self, page: Page, follows: bool) -> None:
        if self._waiting:
            self._waiting.pages.append(self._waiting_ticks)
        else:
            self._waiting = Ticks(
                first=page.first_tick,
                recorded=self._engine.trace,
                changed=None,
                pages=[0],
                checkpoint=self._engine.checkpoint(),
                flown=self._engine.flown,
                opens=bool(page.flags & OPENS),
                closes=False,
                follows=follows,
            )
        self._columns.add(self._waiting_ticks, page.ticks)
        self._waiting_ticks += page.ticks
        closes = bool(page.flags & CLOSES)
        if closes or not 0 < self._waiting_ticks < self._stretch_ticks:
            self._pass_on(closes)

    def _pass_on(self, closes: bool = False) -> None:
        if not self._waiting:
            return
        count = self._waiting_ticks
        ticks = self._waiting._replace(
            recorded=self._engine.trace[:count],
            closes=closes,
            column_at=partial(self._columns.column, count),
        )
        self._waiting = None
        self._waiting_ticks = 0
        if self._trial:
            changed = self._trial.run(
                ticks.first, ticks.follows, ticks.checkpoint, ticks.recorded, ticks.pages
            )
            ticks = ticks._replace(changed=changed)
        for sink in self._sinks:
            sink(ticks)
        self._columns.restart(is_long=count >= self._stretch_ticks and self._log.size > LONG_BYTES)

    def finish(self) -> Findings:
        self._pass_on()
        if self._expected is not None or not self._has_pages:
            self.findings.add_gap(self._expected, None)
        return self.findings
