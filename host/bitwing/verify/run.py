"""Runs the jobs on both sides and compares the answers."""

import random
from binascii import crc32
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import groupby, tee
from typing import NamedTuple

from bitwing.airframe.bake import image_of
from bitwing.console import progress
from bitwing.deploy.install import tick_for_ram
from bitwing.errors import CheckError
from bitwing.link.board import Board
from bitwing.link.repl import BoardException
from bitwing.link.session import Session
from bitwing.verify.cases import random_cases
from bitwing.verify.operation import Case, Operation
from bitwing.verify.plan import Job, Subject
from bitwing.verify.ticks import TickOperation
from bitwing_core.flight import HEADER_WORDS

EXAMPLES_KEPT = 3
_TOO_FAR_REMEDY = "Give what it depends on a finer `step` or a narrower range."


class Mismatch(NamedTuple):
    subject: Subject
    case: Case
    board: bytes
    desktop: bytes
    number: int


class Error(NamedTuple):
    """The distance from the exact tier or from floats, and the number of its case, from one."""

    size: float
    number: int


@dataclass
class Tally:
    """One operation's results over all airframes and parts. `operation` is the first of them."""

    operation: Operation
    cases: int = 0
    mismatches: int = 0
    errors: dict[str, Error] = field(default_factory=dict)
    examples: list[Mismatch] = field(default_factory=list)
    doubt: str | None = None

    def add_errors(self, errors: dict[str, float], number: int) -> None:
        for name, size in errors.items():
            if name not in self.errors or size > self.errors[name].size:
                self.errors[name] = Error(size, number)

    @property
    def too_far(self) -> list[str]:
        """A sentence for each error that is past its bound."""
        name, bounds = self.operation.name, self.operation.bounds
        return [
            f"{name}: {field} is {size:.3g} from floats at case {number:,}, "
            f"and `within` is {bound:g}. {_TOO_FAR_REMEDY}"
            if field
            else f"{name} is past its error bound"
            for field, (size, number) in self.errors.items()
            if (bound := bounds[field]) is not None and size > bound
        ]


@dataclass
class Outcome:
    tallies: dict[str, Tally] = field(default_factory=dict)
    altered_tables: list[str] = field(default_factory=list)
    resends: int = 0
    restarts: int = 0

    @property
    def mismatches(self) -> int:
        return sum(tally.mismatches for tally in self.tallies.values()) + len(self.altered_tables)

    @property
    def passed(self) -> bool:
        return not self.mismatches and not any(tally.too_far for tally in self.tallies.values())


def check_on_desktop(jobs: list[Job]) -> None:
    """Raises if a kernel overflows or strays from floats, before any of it reaches a board."""
    for job in jobs:
        operation = job.subject.operation
        tally = Tally(operation)
        operation.begin()
        for number, case in enumerate(job.cases, 1):
            answer = operation.answer(case)
            if operation.doubt is not None:
                tally.add_errors(operation.errors(case, answer), number)
        if tally.too_far:
            raise CheckError(tally.too_far[0])
        operation.hold_extremes()


def run_jobs(board: Board, jobs: list[Job]) -> Outcome:
    """Runs each case on the board and on the desktop, and tallies mismatches and errors."""
    outcome, session = Outcome(), Session(board.repl)
    total = sum(job.size for job in jobs)
    with progress(f"Comparing {total:,} cases on {board.name}", total) as advance:
        for airframe, own_jobs in groupby(jobs, lambda job: job.subject.airframe):
            first, *others = own_jobs
            operation, in_ram = first.subject.operation, {}
            if isinstance(operation, TickOperation):
                session.close()
                in_ram = tick_for_ram(board, operation.aircraft.tick)
            session.load(image_of(airframe), in_ram)
            for job in (first, *others):
                _run_job(session, job, outcome, advance)
            # Cases can miss a flipped low bit in a table; the checksum cannot.
            for part, checksum in zip(airframe.parts, session.table_checksums(), strict=True):
                if checksum != crc32(part.block[HEADER_WORDS:]):
                    outcome.altered_tables.append(f"{airframe.name}, part {part.name}")
    session.close()
    outcome.resends, outcome.restarts = session.resends, session.restarts
    return outcome


def _run_job(session: Session, job: Job, outcome: Outcome, advance: Callable[[int], None]) -> None:
    operation = job.subject.operation
    tally = outcome.tallies.setdefault(operation.name, Tally(operation))
    tally.doubt = tally.doubt or operation.doubt
    session.select(operation.selection())
    operation.begin()
    restarts = session.restarts
    # The desktop goes first: a case that it refuses could crash the board.
    sent, kept = tee((case, operation.answer(case)) for case in job.cases)
    try:
        answers = session.run(operation.encode(case) for case, _ in sent)
        for done, (answer, (case, expected)) in enumerate(zip(answers, kept, strict=True), 1):
            if session.restarts != restarts and operation.is_sequence:
                # The board has lost the state, so both sides start a new sequence.
                left = job.size - done + 1
                cases = job.cases[done - 1 :] if isinstance(job.cases, list) else None
                rest = Job(
                    job.subject, cases or random_cases(operation, left, random.Random(done)), left
                )
                tally.cases += done - 1
                session.close()
                return _run_job(session, rest, outcome, advance)
            if answer != expected:
                tally.mismatches += 1
                if len(tally.examples) < EXAMPLES_KEPT:
                    tally.examples.append(Mismatch(job.subject, case, answer, expected, done))
            tally.add_errors(operation.errors(case, expected), done)
            if done % 100 == 0:
                advance(100)
    except BoardException as error:
        if "heap is locked" in str(error):
            raise CheckError(f"{operation.name} uses the heap: {error}") from None
        raise
    advance(job.size % 100)
    tally.cases += job.size
    return None
