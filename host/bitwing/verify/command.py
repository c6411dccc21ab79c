"""`bitwing verify`."""

from collections.abc import Sequence
from pathlib import Path

from bitwing.airframe.reader import BUNDLED
from bitwing.compiler.own import load_kernels, own_tick
from bitwing.console import messages
from bitwing.deploy.install import board_with_code, has_exact_tier
from bitwing.errors import CheckError, InputError
from bitwing.profiles import DEFAULT_BOARD
from bitwing.report import Report
from bitwing.userfiles import AnyPath, one_command
from bitwing.verify import own_cases, own_kernels, plan, report, run, ticks


@one_command()
def verify(
    airframe: AnyPath | None = None,
    board: str = DEFAULT_BOARD,
    *,
    kernels: Sequence[AnyPath] = (),
    cases: int = 20_000,
    seed: int = 0,
    inputs: AnyPath | None = None,
    case: str | None = None,
    operations: Sequence[str] = (),
    part: str | None = None,
) -> Report:
    """Checks that a board computes the same bits as the desktop, and that those are accurate."""
    if inputs and case:
        raise InputError("give --inputs or --case, not both")
    labels = BUNDLED if airframe is None else [str(airframe)]
    modules = [load_kernels(Path(path)) for path in kernels]
    if modules:
        subjects = own_kernels.own_subjects(labels, modules)
        if own_tick(modules) and not inputs and case is None:
            subjects += ticks.tick_subjects([str(airframe or "quad")], modules)
    else:
        subjects = plan.subjects(labels)
        # Compiling the ticks takes seconds, so it is spared if only kernels are named.
        names_kernels = operations and set(operations) <= {each.operation.name for each in subjects}
        if not (names_kernels or inputs or case is not None):
            subjects += ticks.tick_subjects(labels)
    if not subjects:
        raise InputError("--inputs and --case are for kernels; to try a tick on inputs, use replay")
    subjects = plan.select(subjects, operations, part)
    given = []
    if inputs:
        given = [f"--inputs={inputs}"]
        jobs = own_cases.jobs_from_file(subjects, Path(inputs))
    elif case is not None:
        given = [f"--case={case}"]
        jobs = own_cases.jobs_from_text(subjects, case)
    else:
        for subject in subjects:
            subject.operation.hold_extremes()
        jobs = plan.seeded_jobs(subjects, cases, seed)
    with board_with_code(board, modules) as opened:
        if not has_exact_tier(opened):
            jobs = _without_exact_tier(jobs, opened.name)
        outcome = run.run_jobs(opened, jobs)
    repeat = ["--board", opened.name, f"--seed={seed}", *(f"--kernel={path}" for path in kernels)]
    facts = report.summary(outcome, repeat, given) | {"board": opened.name, "seed": seed}
    return Report(facts, report.text(outcome, facts), outcome.passed)


def _without_exact_tier(jobs: list[plan.Job], board: str) -> list[plan.Job]:
    jobs = [job for job in jobs if not job.subject.operation.name.startswith("exact_")]
    lack = f"{board} had no room for the exact tier"
    if not jobs:
        raise CheckError(f"{lack}. Free some of its flash, and flash it again.")
    messages.print(f"{lack}, so only the flight tier is checked.")
    return jobs
