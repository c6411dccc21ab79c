"""The commands that fly the control tick, and that fetch and replay its logs."""

from pathlib import Path
from typing import Annotated

import typer

from bitwing.cli.common import (
    AirframeArgument,
    AsJson,
    KernelFiles,
    OptionalBoard,
    Plot,
    RequiredBoard,
    Seed,
    board_or_default,
    finish,
)


def hil(
    airframe: AirframeArgument,
    board: OptionalBoard = None,
    scenario: Annotated[
        str | None,
        typer.Option(
            help="A TOML file, or a bundled one such as hover, radio-loss, slope or glide."
        ),
    ] = None,
    seconds: Annotated[
        str | None, typer.Option(metavar="S", help="Default: the scenario's own.")
    ] = None,
    runs: Annotated[
        int, typer.Option(metavar="N", help="Fly so many seeds, with --board desktop.")
    ] = 1,
    log: Annotated[Path | None, typer.Option(help="Record the flight to this file.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let --log replace a file that exists.")
    ] = False,
    pins: Annotated[
        bool, typer.Option("--pins", help="Run main.py on virtual:pico, and fly through its pins.")
    ] = False,
    main: Annotated[
        Path | None, typer.Option(metavar="FILE", help="With --pins, a main.py of your own.")
    ] = None,
    kernel: KernelFiles = None,
    seed: Seed = 0,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Fly a board's control tick, or the desktop's, against the simulator. No real pin moves."""
    from bitwing.hil import command

    report = command.hil(
        airframe,
        board if pins else board_or_default(board),
        scenario=scenario,
        seconds=seconds,
        runs=runs,
        log=log,
        overwrite=overwrite,
        kernels=kernel or (),
        seed=seed,
        plot=plot,
        pins=pins,
        main=main,
    )
    finish(as_json, *report)


def replay(
    log: Annotated[
        Path, typer.Argument(help="A log from a board or from `hil`, or a CSV file of sensors.")
    ],
    airframe: Annotated[
        str | None, typer.Option(help="Show how the outputs change with these settings.")
    ] = None,
    kernel: KernelFiles = None,
    csv: Annotated[Path | None, typer.Option(help="Write every signal to this CSV file.")] = None,
    ulog: Annotated[Path | None, typer.Option(help="Write every signal to this ULog file.")] = None,
    plot: Plot = None,
    signals: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES", help="Plot these instead, such as 'gyro_*,roll_deg+roll_setpoint_deg'."
        ),
    ] = None,
    list_signals: Annotated[
        bool, typer.Option("--list-signals", help="Only list the names that --signals takes.")
    ] = False,
    flight: Annotated[
        int | None, typer.Option(metavar="N", help="Summarise and plot this flight of several.")
    ] = None,
    from_s: Annotated[float | None, typer.Option(metavar="S", help="Plot from this time.")] = None,
    until_s: Annotated[
        float | None, typer.Option(metavar="S", help="Plot up to this time.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Confirm each tick of a recorded flight and say what happened, or try changed code on it."""
    from bitwing.logs import command

    report = command.replay(
        log,
        airframe=airframe,
        kernels=kernel or (),
        csv=csv,
        ulog=ulog,
        plot=plot,
        signals=signals or (),
        list_signals=list_signals,
        flight=flight,
        from_s=from_s,
        until_s=until_s,
    )
    finish(as_json, *report)


def logs(
    board: RequiredBoard,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME...", help="Default: all.")
    ] = None,
    download: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="Copy them to this folder.")
    ] = None,
    delete: Annotated[
        bool, typer.Option("--delete", help="Delete them: after downloading, or by name.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List, download or delete a board's logs, including one still in RAM."""
    from bitwing.logs.on_board import fetch_logs

    finish(as_json, *fetch_logs(board, names or (), download, delete))


COMMANDS = hil, replay, logs
