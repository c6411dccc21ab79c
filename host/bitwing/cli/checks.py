"""The commands that check a board's results, its speed and its aircraft."""

from pathlib import Path
from typing import Annotated

import typer

from bitwing.cli.common import (
    AsJson,
    KernelFiles,
    OptionalAirframe,
    OptionalBoard,
    RequiredBoard,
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


def check(
    board: RequiredBoard,
    airframe: Annotated[
        str | None,
        typer.Argument(
            metavar="AIRFRAME", help="Default: the board's, or on virtual:pico five-inch."
        ),
    ] = None,
    truth: Annotated[
        str | None, typer.Option(help="On virtual:pico, the aircraft as it was really built.")
    ] = None,
    seconds: Annotated[float, typer.Option(help="How long to watch the sensors.")] = 1,
    quick: Annotated[bool, typer.Option("--quick", help="Leave out the guided steps.")] = False,
    motors: Annotated[
        bool, typer.Option("--motors", help="Test the motors' order and direction.")
    ] = False,
    escs: Annotated[bool, typer.Option("--escs", help="Calibrate PWM speed controllers.")] = False,
    as_json: AsJson = False,
) -> None:
    """Test an aircraft on the bench, and calibrate it, before its first flight."""
    from bitwing.check import command

    report = command.check(
        board,
        airframe=airframe,
        truth=truth,
        seconds=seconds,
        quick=quick,
        motors=motors,
        escs=escs,
    )
    finish(as_json, *report)


COMMANDS = verify, bench, check
