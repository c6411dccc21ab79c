"""`bitwing flash`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.own import load_kernels
from bitwing.deploy.install import Changes, install
from bitwing.deploy.package import package_files
from bitwing.deploy.wiring import DRIVER_FOLDER, MAIN, has_sound_wiring
from bitwing.errors import InputError
from bitwing.link.board import Board, open_board
from bitwing.link.files import file_hash, hashes, write_file
from bitwing.logs.on_board import ring_seconds
from bitwing.pinout import CHIPS
from bitwing.report import Report
from bitwing.userfiles import AnyPath, one_command
from bitwing.vehicles.flyable import Aircraft, bake_for_board
from bitwing.vehicles.kinds import flight_notes
from bitwing.verify import own_kernels, plan, report, run, ticks

FLASH_CASES = 100
_MAIN_PATH = "/main.py"
_RENAME = "import os\nif path[1:] not in os.listdir('/'): os.rename(path + '.new', path)"
# The modules that take RAM from the ring.
_WIRED_DRIVERS = ["bitwing_board.wiring"]
_USUAL_DRIVERS = [f"bitwing_board.drivers.{name}" for name in ("mpu6050", "pins", "sbus")]


@one_command()
def flash(
    airframe: AnyPath, board: str, *, kernels: Sequence[AnyPath] = (), main: bool = False
) -> Report:
    """Installs bitwing, an airframe and its tick on a board, and then verifies them briefly.

    With `main`, it also writes the main.py that flies `[board]`, unless the board has another.
    """
    label = str(airframe)
    modules = [load_kernels(Path(path)) for path in kernels]
    subjects = plan.subjects([label], ["flight"]) + own_kernels.own_subjects([label], modules)
    loaded = load_airframe(label)
    baked = bake_for_board(loaded, modules)
    tick = baked.tick.name if isinstance(baked, Aircraft) else None
    has_wiring = has_sound_wiring(baked)
    if main and not has_wiring:
        raise InputError(f"--main needs an aircraft with a tick and a [board]; {label} is not one")
    subjects += ticks.tick_subjects([label], modules)
    jobs = plan.sampled_jobs(subjects, FLASH_CASES)
    run.check_on_desktop(jobs)
    with open_board(board) as opened:
        wired = has_wiring and opened.machine.endswith(CHIPS)
        if main:
            _check_main(opened, wired)
        changes = install(opened, package_files(opened.architecture, baked, modules, wired))
        outcome = run.run_jobs(opened, jobs)
        drivers = _WIRED_DRIVERS if wired else _USUAL_DRIVERS
        ring_s = ring_seconds(opened, () if _lacks_drivers(changes) else drivers) if tick else None
        # A board that has failed its check must not fly at its next start.
        if main and outcome.passed:
            _write_main(opened)
        has_main = bool(hashes(opened.repl, [_MAIN_PATH]))

    repeat = ["--board", board, *(f"--kernel={path}" for path in kernels)]
    facts: dict[str, Any] = report.summary(outcome, repeat) | {
        "files_written": len(changes.written),
        **changes._asdict(),
        "machine": opened.machine,
        "ring_seconds": ring_s,
        "tick": tick,
        "wired": wired,
        "notes": flight_notes(loaded),
    }
    lines = [f"{loaded.name} is on {opened.machine}: {len(changes.written)} files written."]
    if tick:
        lines.append(
            f"Its tick is {tick}. The ring holds at least the last {ring_s:.1f} s of a flight."
        )
    if has_wiring and not wired:
        lines.append(
            "[board] is for a Pico or a Pico 2, so this board needs a main.py of your own."
        )
    elif wired and not has_main:
        lines.append("It has no main.py, so it will not fly. Flash it with --main to write one.")
    elif main and outcome.passed:
        lines.append("Its main.py flies it from the next power-on. Run `bitwing check` first.")
    lines += facts["notes"] + _change_lines(changes)
    verdict = report.text(outcome, facts).splitlines()
    lines += [*report.unproved_lines(facts), verdict[-1]] if outcome.passed else verdict
    return Report(facts, "\n".join(lines), outcome.passed)


def _check_main(board: Board, wired: bool) -> None:
    if not wired:
        raise InputError(f"--main is for a Pico or a Pico 2, and {board.name} is {board.machine}")
    if set(hashes(board.repl, [_MAIN_PATH]).values()) - {file_hash(MAIN)}:
        raise InputError(
            f"{board.name} has a main.py of its own, which --main never replaces. Remove it, or "
            f"leave out --main and put these lines in it:\n{MAIN.decode().rstrip()}"
        )


def _write_main(board: Board) -> None:
    """Under another name first, so that a power cut leaves no half of it."""
    if not hashes(board.repl, [_MAIN_PATH]):
        write_file(board.repl, f"{_MAIN_PATH}.new", MAIN)
        board.repl.run(_RENAME, path=_MAIN_PATH)


def _lacks_drivers(changes: Changes) -> bool:
    return any(name.startswith(DRIVER_FOLDER) for name in changes.left_out)


def _change_lines(changes: Changes) -> list[str]:
    lines = [f"Removed {path}" for path in changes.removed]
    lines += [
        f"Renamed {path} to end in .shadowed: it would have hidden bitwing's code"
        for path in changes.set_aside
    ]
    if changes.left_out:
        lines.append("The flash is nearly full, so the exact tier is left out. No flight needs it.")
    if _lacks_drivers(changes):
        lines.append("So are bitwing's drivers: a main.py here can use only your own.")
    return lines
