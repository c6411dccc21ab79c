"""`bitwing hil`."""

from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.own import NO_OWN_TICK, load_kernels, own_tick
from bitwing.deploy.install import board_with_code
from bitwing.errors import InputError
from bitwing.hil.flight import Flight
from bitwing.hil.judge import verdict_table
from bitwing.hil.lockstep import Comparison, fly_on_board
from bitwing.hil.scenario import MAX_SECONDS, load_scenario
from bitwing.output import check_plot_path
from bitwing.profiles import DEFAULT_BOARD
from bitwing.report import Report
from bitwing.simulation.heat_report import carried_heat
from bitwing.units import number
from bitwing.userfiles import AnyPath, note_outputs, one_command, optional_path, replacing
from bitwing.vehicles.flyable import bake_aircraft


@one_command()
def hil(
    airframe: AnyPath,
    board: str = DEFAULT_BOARD,
    *,
    scenario: AnyPath | None = None,
    seconds: float | str | None = None,
    log: AnyPath | None = None,
    overwrite: bool = False,
    kernels: Sequence[AnyPath] = (),
    seed: int = 0,
    plot: AnyPath | None = None,
) -> Report:
    """Flies a board's control tick against the simulator. No pin is driven."""
    log, plot = optional_path(log), optional_path(plot)
    check_plot_path(plot)
    note_outputs(log, plot)
    loaded = load_airframe(str(airframe))
    modules = [load_kernels(Path(path)) for path in kernels]
    if modules and not own_tick(modules):
        raise InputError(NO_OWN_TICK)
    aircraft = bake_aircraft(loaded, modules)
    chosen = load_scenario(str(scenario or aircraft.vehicle.default_scenario))
    flight = Flight(aircraft, chosen, seed)
    length_s = (
        chosen.seconds if seconds is None else number("--seconds", str(seconds), 0, MAX_SECONDS)
    )
    ticks = flight.ticks_in(length_s)
    if log and not overwrite and log.is_file() and log.stat().st_size:
        raise InputError(f"{log} exists; name another file, or add --overwrite")
    with (
        replacing(log, is_log=True) if log else nullcontext() as file,
        board_with_code(board) as opened,
    ):
        comparison = fly_on_board(opened, flight, ticks, file, plot)
    return _report(flight, ticks, comparison)


def _report(flight: Flight, ticks: int, comparison: Comparison) -> Report:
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
    failure = "FAILED." if judged or comparison.mismatches else "FAILED: too short to judge."
    lines.append(
        f"{ticks:,} ticks, {comparison.mismatches:,} mismatches. {'Passed.' if passed else failure}"
    )
    return Report(facts, "\n".join(lines), passed)
