"""The commands that fly the control tick, and that fetch and replay its logs."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any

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
    number,
)
from bitwing.errors import InputError
from bitwing.userfiles import note_outputs, open_input, replacing


def hil(
    airframe: AirframeArgument,
    board: OptionalBoard = None,
    scenario: Annotated[
        str | None,
        typer.Option(
            help="A TOML file; hover, gust, low-battery or radio-loss; glide, turn or stall."
        ),
    ] = None,
    seconds: Annotated[
        str | None, typer.Option(metavar="S", help="Default: the scenario's own.")
    ] = None,
    log: Annotated[Path | None, typer.Option(help="Record the flight to this file.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Let --log replace a file that exists.")
    ] = False,
    kernel: KernelFiles = None,
    seed: Seed = 0,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Fly a board's control tick against the simulator. No pin is driven."""
    from bitwing.airframe.reader import load_airframe
    from bitwing.compiler.own import NO_OWN_TICK, load_kernels
    from bitwing.deploy.install import board_with_code, tick_for_ram
    from bitwing.hil.flight import Flight
    from bitwing.hil.judge import verdict_table
    from bitwing.hil.lockstep import fly_on_board
    from bitwing.hil.scenario import MAX_SECONDS, load_scenario
    from bitwing.output import check_plot_path
    from bitwing.simulation.heat_report import carried_heat
    from bitwing.vehicles.bake import bake_flyable, no_tick, own_tick
    from bitwing.verify.ticks import tick_operation

    check_plot_path(plot)
    note_outputs(log, plot)
    loaded, modules = load_airframe(airframe), [load_kernels(path) for path in kernel or ()]
    if modules and not own_tick(modules):
        raise InputError(NO_OWN_TICK)
    baked, tick = bake_flyable(loaded, modules)
    if tick is None:
        raise no_tick(loaded)
    control = baked.control()
    chosen = load_scenario(scenario or ("glide" if control.kind == "glider" else "hover"))
    flight = Flight(loaded, control, chosen, seed)
    ticks = flight.ticks_in(
        chosen.seconds if seconds is None else number("--seconds", seconds, 0, MAX_SECONDS)
    )
    if log and not overwrite and log.is_file() and log.stat().st_size:
        raise InputError(f"{log} exists; name another file, or add --overwrite")
    with (
        replacing(log, is_log=True) if log else nullcontext() as file,
        board_with_code(board_or_default(board)) as opened,
    ):
        in_ram = tick_for_ram(opened, control.name, tick)
        comparison = fly_on_board(
            opened, in_ram, baked, tick_operation(control, tick), flight, ticks, file, plot
        )

    verdicts = flight.judge.verdicts()
    judged = [each["passed"] for each in verdicts if each["passed"] is not None]
    passed = not comparison.mismatches and bool(judged) and all(judged)
    facts = {
        "ticks": ticks,
        "mismatches": comparison.mismatches,
        "passed": passed,
        "first_mismatch": comparison.first,
        "expectations": verdicts,
    }
    lines = [verdict_table(verdicts), "", *carried_heat(facts, flight.simulation)]
    lines += [f"First mismatch, {key}: {value}" for key, value in (comparison.first or {}).items()]
    verdict = (
        "Passed."
        if passed
        else "FAILED."
        if judged or comparison.mismatches
        else "FAILED: too short to judge."
    )
    finish(
        as_json,
        facts,
        "\n".join([*lines, f"{ticks:,} ticks, {comparison.mismatches:,} mismatches. {verdict}"]),
        passed,
    )


def replay(
    log: Annotated[Path, typer.Argument(help="A log from a board or from `bitwing hil`.")],
    airframe: Annotated[
        str | None, typer.Option(help="Show how the outputs change with these settings.")
    ] = None,
    kernel: KernelFiles = None,
    csv: Annotated[Path | None, typer.Option(help="Write every signal to this CSV file.")] = None,
    ulog: Annotated[Path | None, typer.Option(help="Write every signal to this ULog file.")] = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Recompute a recorded flight and confirm each tick, or try changed code on its inputs."""
    from bitwing.compiler.own import load_kernels
    from bitwing.console import progress
    from bitwing.logs.export import exporting
    from bitwing.logs.replay import Log
    from bitwing.logs.report import replay_facts, replay_text
    from bitwing.logs.variants import choose_variant, tick_of
    from bitwing.output import check_plot_path

    check_plot_path(plot)
    note_outputs(csv, ulog, plot)
    modules = [load_kernels(path) for path in kernel or ()]
    with open_input(log) as file:
        opened = Log(file, str(log), [tick for module in modules if (tick := tick_of(module))])
        variant = choose_variant(opened, airframe, modules)
        with (
            exporting(opened, bool(variant), csv, ulog, plot) as sink,
            progress(f"Replaying {log}", opened.size) as advance,
        ):
            findings = opened.replay(sink, variant, advance)
    facts = replay_facts(opened, findings, variant)
    finish(as_json, facts, replay_text(opened, findings, variant), facts["passed"])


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
    from bitwing.console import progress, table_text
    from bitwing.link.board import open_board
    from bitwing.logs import on_board

    if delete and not (download or names):
        raise InputError("--delete needs --download, or the names of the logs to delete")
    with open_board(board, reset=False) as opened:
        stored = {log.name: log for log in on_board.stored_logs(opened.repl)}
        for name in names or ():
            if name not in stored:
                raise InputError(
                    f"{board} has no log {name!r}, only: {', '.join(stored) or 'none'}"
                )
        rows: list[dict[str, Any]] = []
        with progress(f"Reading the logs of {board}", len(names or stored)) as advance:
            for log in (stored[name] for name in names or stored):
                saved = download and str(on_board.download(opened.repl, log, download))
                if delete:
                    on_board.delete(opened.repl, log)
                rows.append(
                    {
                        "name": log.name,
                        "bytes": log.size,
                        "in_ram": bool(log.pieces),
                        "saved_to": saved,
                        "deleted": delete,
                    }
                )
                advance(1)
    notes = [
        [
            row["name"],
            f"{row['bytes']:,}",
            "in RAM" * row["in_ram"],
            row["saved_to"] or "",
            "deleted" * delete,
        ]
        for row in rows
    ]
    finish(
        as_json,
        {"logs": rows},
        table_text(["log", "bytes", "", "", ""], notes) if rows else "The board holds no logs.",
    )


COMMANDS = hil, replay, logs
