"""The commands that find boards and put bitwing on them."""

import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Annotated

import typer

from bitwing.cli.common import (
    AirframeArgument,
    AsJson,
    KernelFiles,
    RequiredBoard,
    finish,
)
from bitwing.errors import BoardError, InputError
from bitwing.profiles import DEFAULT_BOARD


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
    main: Annotated[
        bool, typer.Option("--main", help="Also write the main.py that flies its [board].")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Install bitwing and an airframe on a board, then verify it briefly."""
    from bitwing import flash as command

    finish(as_json, *command.flash(airframe, board, kernels=kernel or (), main=main))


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
    from bitwing.deploy import build as command

    finish(as_json, *command.build(airframe, out, kernel or (), viper))


def emulate(
    board: Annotated[
        str, typer.Option(help="virtual:m0, virtual:m4f, virtual:rv32 or virtual:pico.")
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
