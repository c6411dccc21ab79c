"""`bitwing hil`."""

import shlex
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import Any, BinaryIO

from bitwing.airframe.reader import load_airframe
from bitwing.airframe.wiring import wired
from bitwing.compiler.own import NO_OWN_TICK, load_kernels, own_tick
from bitwing.console import progress
from bitwing.deploy.install import board_with_code
from bitwing.errors import InputError
from bitwing.hil.flight import Flight, ticks_in
from bitwing.hil.judge import Verdict, verdict_table, worse
from bitwing.hil.lockstep import Lockstep
from bitwing.hil.pins.debrief import Debrief
from bitwing.hil.pins.flight import fly_pins, with_wired_truth
from bitwing.hil.record import record
from bitwing.hil.runs import MAX_RUNS, Run, fly_runs, run_of
from bitwing.hil.scenario import MAX_SECONDS, load_scenario
from bitwing.output import check_plot_path
from bitwing.profiles import DEFAULT_BOARD, DESKTOP, VIRTUAL_PICO
from bitwing.report import Report
from bitwing.simulation.heat_report import carried_heat
from bitwing.units import number
from bitwing.userfiles import AnyPath, note_outputs, one_command, optional_path, replacing
from bitwing.vehicles.flyable import bake_aircraft


@one_command()
def hil(
    airframe: AnyPath,
    board: str | None = None,
    *,
    scenario: AnyPath | None = None,
    seconds: float | str | None = None,
    runs: int = 1,
    log: AnyPath | None = None,
    overwrite: bool = False,
    kernels: Sequence[AnyPath] = (),
    seed: int = 0,
    plot: AnyPath | None = None,
    pins: bool = False,
    main: AnyPath | None = None,
) -> Report:
    """Flies a board's control tick, or the desktop's, against the simulator.

    No real pin is driven. With `pins`, a virtual Pico flies through its own, on the main.py that
    `[board]` gives or on the file `main`. Otherwise the default board is virtual:m0.
    """
    log, plot = optional_path(log), optional_path(plot)
    if board is None:
        board = VIRTUAL_PICO if pins else DEFAULT_BOARD
    _check_pins(pins, board, runs, main)
    _check_runs(runs, board, log or plot)
    check_plot_path(plot)
    note_outputs(log, plot)
    loaded = load_airframe(str(airframe))
    modules = [load_kernels(Path(path)) for path in kernels]
    if modules and not own_tick(modules):
        raise InputError(NO_OWN_TICK)
    aircraft = bake_aircraft(wired(loaded, by_hand=bool(main)) if pins else loaded, modules)
    scenario = scenario or aircraft.vehicle.default_scenario
    chosen = load_scenario(str(scenario))
    if pins:
        chosen = with_wired_truth(chosen, aircraft)
    elif chosen.wire_faults:
        raise InputError(
            f"the scenario {scenario} faults the wires ({', '.join(chosen.wire_faults)}), "
            "which needs --pins"
        )
    length_s = (
        chosen.seconds if seconds is None else number("--seconds", str(seconds), 0, MAX_SECONDS)
    )
    ticks = ticks_in(length_s, aircraft)
    options = [("--scenario", scenario), *(("--kernel", path) for path in kernels)]
    options += [] if seconds is None else [("--seconds", str(seconds))]
    options += [("--main", main)] if main else []
    again = ["bitwing", "hil", str(airframe), *(str(word) for pair in options for word in pair)]
    if runs > 1:
        flown = fly_runs(aircraft, chosen, ticks, range(seed, seed + runs))
        return _report_many(flown, runs, ticks, again)

    flight = Flight(aircraft, chosen, seed)
    if log and not overwrite and log.is_file() and log.stat().st_size:
        raise InputError(f"{log} exists; name another file, or add --overwrite")
    with replacing(log, is_log=True) if log else nullcontext() as file:
        if pins:
            debrief = fly_pins(flight, chosen, ticks, modules, optional_path(main), file, plot)
            return _report_pins(flight, run_of(flight, seed), ticks, debrief, [*again, "--pins"])
        lockstep = _fly(flight, ticks, board, file, plot)
    return _report_one(flight, run_of(flight, seed), ticks, lockstep, again)


def _check_pins(pins: bool, board: str, runs: int, main: AnyPath | None) -> None:
    if main and not pins:
        raise InputError("--main needs --pins")
    if pins and board != VIRTUAL_PICO:
        raise InputError(f"--pins needs --board {VIRTUAL_PICO}; it cannot reach those of {board}")
    if pins and runs > 1:
        raise InputError("--pins flies one --seed at a time, and so takes no --runs")


def _check_runs(runs: int, board: str, output: Path | None) -> None:
    if not 1 <= runs <= MAX_RUNS:
        raise InputError(f"--runs is {runs}; it must be from 1 to {MAX_RUNS:,}")
    if runs > 1 and board != DESKTOP:
        raise InputError(f"--runs needs --board {DESKTOP}; a board flies one --seed at a time")
    if runs > 1 and output:
        raise InputError("--log and --plot are of one run; choose it with --seed")


def _fly(
    flight: Flight, ticks: int, board: str, log: BinaryIO | None, picture: Path | None
) -> Lockstep | None:
    if board == DESKTOP:
        record(flight, flight.fly(ticks), ticks, f"the {DESKTOP}", log, picture)
        return None
    with board_with_code(board) as opened:
        lockstep = Lockstep(opened, flight.aircraft)
        record(flight, flight.fly(ticks, lockstep.tick), ticks, opened.name, log, picture)
        lockstep.close()
    return lockstep


def _failure(run: Run, again: Sequence[str], board: str = DEFAULT_BOARD) -> dict[str, Any]:
    command = shlex.join([*again, "--seed", str(run.seed), "--board", board])
    return {"seed": run.seed, "faults": run.faults, "command": command}


def _failure_text(failure: dict[str, Any]) -> str:
    return f"Seed {failure['seed']} failed: {', '.join(failure['faults'])}\n  {failure['command']}"


def _facts(
    ticks: int, runs: int, verdicts: list[Verdict], failures: list[dict[str, Any]]
) -> dict[str, Any]:
    return {
        "ticks": ticks,
        "runs": runs,
        "failed_runs": len(failures),
        "mismatches": 0,
        "passed": not failures,
        "first_mismatch": None,
        "expectations": verdicts,
        "failures": failures,
    }


def _judged(
    flight: Flight, run: Run, ticks: int, failure: dict[str, Any]
) -> tuple[dict[str, Any], list[str]]:
    """The facts and the first lines of one run's report."""
    facts = _facts(ticks, 1, run.verdicts, [failure] if run.faults else [])
    facts["truth"] = {name: float(value) for name, value in flight.world.drawn._asdict().items()}
    return facts, [verdict_table(run.verdicts), "", *carried_heat(facts, flight.world.simulation)]


def _outcome(run: Run) -> str:
    return f"FAILED: {', '.join(run.faults)}." if run.faults else "Passed."


def _report_pins(
    flight: Flight, run: Run, ticks: int, debrief: Debrief, again: Sequence[str]
) -> Report:
    run.faults.extend(debrief.faults())
    facts, lines = _judged(flight, run, ticks, _failure(run, again, VIRTUAL_PICO))
    facts |= debrief.facts()
    lines += debrief.lines()
    lines.append(f"{ticks:,} ticks, through the pins of an emulated Pico. {_outcome(run)}")
    return Report(facts, "\n".join(lines), facts["passed"])


def _report_one(
    flight: Flight, run: Run, ticks: int, lockstep: Lockstep | None, again: Sequence[str]
) -> Report:
    mismatch = lockstep.first_mismatch if lockstep else None
    if mismatch:
        run.faults.append("the board differs from the desktop")
    facts, lines = _judged(flight, run, ticks, _failure(run, again))
    lines += [f"First mismatch, {key}: {value}" for key, value in (mismatch or {}).items()]
    outcome = _outcome(run)
    if lockstep:
        facts |= {"mismatches": lockstep.mismatches, "first_mismatch": mismatch}
        lines.append(f"{ticks:,} ticks, {lockstep.mismatches:,} mismatches. {outcome}")
    else:
        lines += [
            *map(_failure_text, facts["failures"]),
            f"{ticks:,} ticks, with no board. {outcome}",
        ]
    return Report(facts, "\n".join(lines), facts["passed"])


def _report_many(flown: Iterable[Run], runs: int, ticks: int, again: Sequence[str]) -> Report:
    worst: list[Verdict] = []
    failures = []
    with progress(f"Flying {runs:,} runs on the {DESKTOP}", runs) as advance:
        for run in flown:
            worst = list(map(worse, worst, run.verdicts)) or worst or run.verdicts
            if run.faults:
                failures.append(_failure(run, again))
            advance(1)
    outcome = f"{len(failures):,} FAILED." if failures else "All passed."
    lines = [verdict_table(worst, "worst"), "", *map(_failure_text, failures)]
    lines.append(f"{runs:,} runs of {ticks:,} ticks, with no board. {outcome}")
    return Report(_facts(ticks, runs, worst, failures), "\n".join(lines), not failures)
