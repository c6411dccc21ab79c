"""`bitwing flash`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.own import load_kernels
from bitwing.deploy.install import Changes, install
from bitwing.deploy.package import package_files
from bitwing.link.board import open_board
from bitwing.logs.on_board import ring_seconds
from bitwing.report import Report
from bitwing.userfiles import AnyPath, one_command
from bitwing.vehicles.flyable import Aircraft, bake_for_board
from bitwing.vehicles.kinds import flight_notes
from bitwing.verify import own_kernels, plan, report, run, ticks

FLASH_CASES = 100


@one_command()
def flash(airframe: AnyPath, board: str, *, kernels: Sequence[AnyPath] = ()) -> Report:
    """Installs bitwing, an airframe and its tick on a board, and then verifies them briefly."""
    label = str(airframe)
    modules = [load_kernels(Path(path)) for path in kernels]
    subjects = plan.subjects([label], ["flight"]) + own_kernels.own_subjects([label], modules)
    loaded = load_airframe(label)
    baked = bake_for_board(loaded, modules)
    tick = baked.tick.name if isinstance(baked, Aircraft) else None
    subjects += ticks.tick_subjects([label], modules)
    jobs = plan.sampled_jobs(subjects, FLASH_CASES)
    run.check_on_desktop(jobs)
    with open_board(board) as opened:
        changes = install(opened, package_files(opened.architecture, baked, modules))
        outcome = run.run_jobs(opened, jobs)
        ring_s = ring_seconds(opened) if tick else None

    repeat = ["--board", board, *(f"--kernel={path}" for path in kernels)]
    facts: dict[str, Any] = report.summary(outcome, repeat) | {
        "files_written": len(changes.written),
        **changes._asdict(),
        "machine": opened.machine,
        "ring_seconds": ring_s,
        "tick": tick,
        "notes": flight_notes(loaded),
    }
    lines = [f"{loaded.name} is on {opened.machine}: {len(changes.written)} files written."]
    if tick:
        lines.append(
            f"Its tick is {tick}. The ring holds at least the last {ring_s:.1f} s of a flight."
        )
    lines += facts["notes"] + _change_lines(changes)
    verdict = report.text(outcome, facts).splitlines()
    lines += [*report.unproved_lines(facts), verdict[-1]] if outcome.passed else verdict
    return Report(facts, "\n".join(lines), outcome.passed)


def _change_lines(changes: Changes) -> list[str]:
    lines = [f"Removed {path}" for path in changes.removed]
    lines += [
        f"Renamed {path} to end in .shadowed: it would have hidden bitwing's code"
        for path in changes.set_aside
    ]
    if changes.left_out:
        lines.append("The flash is nearly full, so the exact tier is left out. No flight needs it.")
    return lines
