"""The commands that check a board's results and speed."""

from pathlib import Path
from typing import Annotated

import typer

from bitwing.cli.common import (
    AsJson,
    KernelFiles,
    OptionalAirframe,
    OptionalBoard,
    Seed,
    board_or_default,
    finish,
)
from bitwing.errors import CheckError, InputError

MAX_CASES = 10**9


def verify(
    airframe: OptionalAirframe = None,
    board: OptionalBoard = None,
    cases: Annotated[
        int, typer.Option(min=1, max=MAX_CASES, help="Cases in all. The edges always run.")
    ] = 20_000,
    seed: Seed = 0,
    inputs: Annotated[Path | None, typer.Option(help="Run the cases in this CSV file.")] = None,
    case: Annotated[str | None, typer.Option(help="Run one case: NAME=VALUE,...")] = None,
    operation: Annotated[
        list[str] | None, typer.Option(help="Only this operation, or the tier flight or exact.")
    ] = None,
    part: Annotated[str | None, typer.Option(help="Only this rotor or surface.")] = None,
    kernel: KernelFiles = None,
    as_json: AsJson = False,
) -> None:
    """Check that a board computes the same bits as the desktop."""
    from bitwing.airframe.reader import BUNDLED
    from bitwing.compiler.own import load_kernels
    from bitwing.console import messages
    from bitwing.deploy.install import board_with_code, has_exact_tier
    from bitwing.vehicles.bake import own_tick
    from bitwing.verify import own_cases, own_kernels, plan, report, run, ticks

    if inputs and case:
        raise InputError("give --inputs or --case, not both")
    labels = BUNDLED if airframe is None else [airframe]
    modules = [load_kernels(path) for path in kernel or ()]
    if modules:
        subjects = own_kernels.own_subjects(labels, modules)
        subjects += ticks.tick_subjects([airframe or "quad"], modules) if own_tick(modules) else []
    else:
        subjects = plan.subjects(labels)
        subjects += [] if inputs or case is not None else ticks.tick_subjects(labels)
    subjects = plan.select(subjects, operation or [], part)
    given = []
    if inputs:
        given = [f"--inputs={inputs}"]
        jobs = own_cases.jobs_from_file(subjects, inputs)
    elif case is not None:
        given = [f"--case={case}"]
        jobs = own_cases.jobs_from_text(subjects, case)
    else:
        for subject in subjects:
            subject.operation.hold_extremes()
        jobs = plan.seeded_jobs(subjects, cases, seed)
    with board_with_code(board_or_default(board), modules) as opened:
        if not has_exact_tier(opened):
            jobs = [job for job in jobs if not job.subject.operation.name.startswith("exact_")]
            lack = f"{opened.name} had no room for the exact tier"
            if not jobs:
                raise CheckError(f"{lack}. Free some of its flash, and flash it again.")
            messages.print(f"{lack}, so only the flight tier is checked.")
        outcome = run.run_jobs(opened, jobs)
    facts = report.summary(
        outcome,
        ["--board", opened.name, f"--seed={seed}", *(f"--kernel={path}" for path in kernel or ())],
        given,
    ) | {"board": opened.name, "seed": seed}
    finish(as_json, facts, report.text(outcome, facts), outcome.passed)


def bench(
    board: OptionalBoard = None,
    row: Annotated[list[str] | None, typer.Option(help="Only this row.")] = None,
    seed: Seed = 0,
    kernel: KernelFiles = None,
    as_json: AsJson = False,
) -> None:
    """Time each kernel against floats. --board also takes desktop, or all for every table."""
    from bitwing.bench import report, run
    from bitwing.profiles import virtual_profiles

    if board == "all" and (row or kernel):
        raise InputError("--row and --kernel need one board, not all")
    rows = []
    for name in [*virtual_profiles(), "desktop"] if board == "all" else [board_or_default(board)]:
        if name == "desktop":
            from bitwing.bench import on_desktop

            rows += on_desktop.measure(row or [])
        else:
            rows += run.measure(name, row or [], seed, kernel or [])
    finish(as_json, {"rows": [each.facts() for each in rows]}, report.text(rows))


COMMANDS = verify, bench
