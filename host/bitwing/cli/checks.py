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
    from bitwing.verify import command

    report = command.verify(
        airframe,
        board_or_default(board),
        kernels=kernel or (),
        cases=cases,
        seed=seed,
        inputs=inputs,
        case=case,
        operations=operation or (),
        part=part,
    )
    finish(as_json, *report)


def bench(
    board: OptionalBoard = None,
    row: Annotated[list[str] | None, typer.Option(help="Only this row.")] = None,
    seed: Seed = 0,
    kernel: KernelFiles = None,
    as_json: AsJson = False,
) -> None:
    """Time each kernel against floats. --board also takes desktop, or all for every table."""
    from bitwing.bench import run

    finish(as_json, *run.bench(board_or_default(board), row or (), seed, kernel or ()))


COMMANDS = verify, bench
