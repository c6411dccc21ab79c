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
from bitwing.verify.operation import Case, FlightOperation, Quantity
from bitwing.verify.plan import Job, Subject
from bitwing.verify.ticks import TickOperation
from bitwing_core.flight import HEADER_WORDS

EXAMPLES_KEPT = 3


class Mismatch(NamedTuple):
    subject: Subject
    case: Case
    board: bytes
    desktop: bytes
    number: int


@dataclass
class Tally:
    """One operation's results over all airframes and parts."""

    bound: float | None
    output: Quantity
    cases: int = 0
    mismatches: int = 0
    worst_error: float | None = None
    examples: list[Mismatch] = field(default_factory=list)

    @property
    def too_far(self) -> bool:
        return self.bound is not None and (self.worst_error or 0) > self.bound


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
    """Raises if a kernel overflows, before any of it reaches a board."""
    for job in jobs:
        for case in job.cases:
            job.subject.operation.answer(case)
        job.subject.operation.hold_extremes()


def run_jobs(board: Board, jobs: list[Job]) -> Outcome:
    outcome, session = Outcome(), Session(board.repl)
    total = sum(job.size for job in jobs)
    with progress(f"Comparing {total:,} cases on {board.name}", total) as advance:
        for airframe, own_jobs in groupby(jobs, lambda job: job.subject.airframe):
            first, *others = own_jobs
            operation, in_ram = first.subject.operation, {}
            if isinstance(operation, TickOperation):
                session.close()
                in_ram = tick_for_ram(board, airframe.control().name, operation.tick)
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
    bound = (
        operation.bound if isinstance(operation, FlightOperation) and operation.reference else None
    )
    tally = outcome.tallies.setdefault(operation.name, Tally(bound, operation.outputs[0]))
    session.select(operation.selection())
    operation.restart()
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
            error = operation.error(case, expected)
            if error is not None:
                tally.worst_error = max(tally.worst_error or 0, error)
            if done % 100 == 0:
                advance(100)
    except BoardException as error:
        if "heap is locked" in str(error):
            raise CheckError(f"{operation.name} uses the heap: {error}") from None
        raise
    advance(job.size % 100)
    tally.cases += job.size
    return None
