"""The commands that find boards and put bitwing on them."""

import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from bitwing.cli.common import (
    DEFAULT_BOARD,
    AirframeArgument,
    AsJson,
    KernelFiles,
    RequiredBoard,
    finish,
)
from bitwing.errors import BoardError, InputError

FLASH_CASES = 100


def boards(as_json: AsJson = False) -> None:
    """List the attached boards and the virtual ones. No port is opened."""
    from bitwing.console import table_text
    from bitwing.link.ports import usb_ports
    from bitwing.profiles import virtual_profiles

    found = [
        {
            "board": port.device,
            "usb": port.usb,
            "serial_number": port.serial_number,
            "description": " or ".join(each.description for each in port.boards) or port.product,
        }
        for port in usb_ports()
    ]
    none = (
        "" if found else "No USB serial port is attached. A board in its bootloader shows none.\n"
    )
    found += [
        {"board": name, "description": each.description}
        for name, each in virtual_profiles().items()
    ]
    keys = ["board", "description", "usb", "serial_number"]
    table = table_text(
        ["board", "", "", ""], [[each.get(key, "") for key in keys] for each in found]
    )
    finish(as_json, {"boards": found}, none + table)


def flash(
    airframe: AirframeArgument,
    board: RequiredBoard,
    kernel: KernelFiles = None,
    as_json: AsJson = False,
) -> None:
    """Install bitwing and an airframe on a board, then verify it briefly."""
    from bitwing.airframe.reader import load_airframe
    from bitwing.compiler.own import load_kernels
    from bitwing.deploy.install import install
    from bitwing.deploy.package import package_files
    from bitwing.link.board import open_board
    from bitwing.logs.on_board import ring_seconds
    from bitwing.vehicles.bake import bake_flyable
    from bitwing.vehicles.layouts import flight_notes
    from bitwing.verify import own_kernels, plan, report, run, ticks

    modules = [load_kernels(path) for path in kernel or ()]
    subjects = plan.subjects([airframe], ["flight"]) + own_kernels.own_subjects([airframe], modules)
    loaded = load_airframe(airframe)
    baked, tick = bake_flyable(loaded, modules)
    notes = flight_notes(loaded)
    jobs = plan.sampled_jobs([*subjects, *ticks.tick_subjects([airframe], modules)], FLASH_CASES)
    run.check_on_desktop(jobs)
    with open_board(board) as opened:
        changes = install(opened, package_files(opened.architecture, baked, modules))
        outcome = run.run_jobs(opened, jobs)
        ring_s = ring_seconds(opened) if tick else None
    facts: dict[str, Any] = report.summary(
        outcome, ["--board", board, *(f"--kernel={path}" for path in kernel or ())]
    )
    facts |= {
        "files_written": len(changes.written),
        **changes._asdict(),
        "machine": opened.machine,
        "ring_seconds": ring_s,
        "tick": baked.control().name if tick else None,
        "notes": notes,
    }
    lines = [f"{baked.name} is on {opened.machine}: {len(changes.written)} files written."]
    if tick:
        lines.append(
            f"Its tick is {baked.control().name}. "
            f"The ring holds the last {ring_s:.1f} s of a flight."
        )
    lines += notes
    lines += [f"Removed {path}" for path in changes.removed]
    lines += [
        f"Renamed {path} to end in .shadowed: it would have hidden bitwing's code"
        for path in changes.set_aside
    ]
    if changes.left_out:
        lines.append("The flash is nearly full, so the exact tier is left out. No flight needs it.")
    verdict = report.text(outcome, facts)
    finish(
        as_json,
        facts,
        "\n".join([*lines, verdict.splitlines()[-1] if outcome.passed else verdict]),
        outcome.passed,
    )


def build(
    airframe: AirframeArgument = "quad",
    out: Annotated[
        Path, typer.Option(help="The folder to write, with one folder an architecture.")
    ] = Path("build"),
    kernel: KernelFiles = None,
    viper: Annotated[
        bool, typer.Option("--viper", help="Print the generated viper instead.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Write the files that flash installs, as a mip package for each architecture."""
    from bitwing.airframe.reader import load_airframe
    from bitwing.compiler.own import load_kernels
    from bitwing.console import messages
    from bitwing.deploy.package import ARCHITECTURES, generated_viper, package_files, write_package
    from bitwing.vehicles.bake import bake_flyable
    from bitwing.vehicles.layouts import flight_notes

    modules = [load_kernels(path) for path in kernel or ()]
    loaded = load_airframe(airframe)
    baked = bake_flyable(loaded, modules).baked
    notes = flight_notes(loaded)
    for note in notes:
        messages.print(note)
    if viper:
        source = generated_viper(baked, modules)
        finish(as_json, {"viper": source, "notes": notes}, source)
        return
    manifests = {
        each: str(write_package(out / each, package_files(each, baked, modules)))
        for each in ARCHITECTURES
    }
    text = "Install the one for your board with `mpremote mip install`:\n" + "\n".join(
        manifests.values()
    )
    finish(as_json, {"packages": manifests, "notes": notes}, text)


def emulate(
    board: Annotated[
        str, typer.Option(help="virtual:m0, virtual:m4f or virtual:rv32.")
    ] = DEFAULT_BOARD,
    flash: Annotated[
        Path | None,
        typer.Option(help="The file that holds its flash. Default: one in your data folder."),
    ] = None,
    baud: Annotated[int, typer.Option(min=0, help="Slow the line to this rate.")] = 0,
    error_rate: Annotated[
        float, typer.Option(min=0, max=1, help="Damage this share of the bytes.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Keep a virtual board running, for mpremote and your own scripts. Ctrl-C stops it."""
    from filelock import FileLock, Timeout
    from platformdirs import user_data_path

    from bitwing.profiles import profile
    from bitwing.virtual.board import powered
    from bitwing.virtual.line import Line, through

    chosen = profile(board)
    flash = (
        flash or user_data_path("bitwing", ensure_exists=True) / f"{board.replace(':', '-')}.flash"
    )
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            stack.enter_context(FileLock(f"{flash}.lock", timeout=0))
        except Timeout:
            raise BoardError(f"another emulator is using {flash}") from None
        except OSError as error:
            raise InputError(f"cannot write {flash}: {error.strerror}") from None
        port, emulator = stack.enter_context(powered(chosen, flash))
        if baud or error_rate:
            port = stack.enter_context(through(Line(baud, error_rate), port))
        print(f"{board} is running, with its flash in {flash}. Its port is:", file=sys.stderr)
        finish(as_json, {"port": port, "flash": str(flash)}, port)
        sys.stdout.flush()
        emulator.wait()
        raise BoardError(f"{board} stopped")


COMMANDS = boards, flash, build, emulate
