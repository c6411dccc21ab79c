"""Options and output that the commands share."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from bitwing.profiles import DEFAULT_BOARD

_BOARD_HELP = (
    "A serial port, a pyserial URL, virtual:pico, virtual:m0, virtual:m4f or virtual:rv32."
)
BUNDLED_NAMES = "micro-quad, quad, five-inch, glider, two-metre, dlg or flying-wing"
_AIRFRAME_HELP = f"A TOML file, or {BUNDLED_NAMES}."

AirframeArgument = Annotated[str, typer.Argument(metavar="AIRFRAME", help=_AIRFRAME_HELP)]
OptionalAirframe = Annotated[
    str | None, typer.Argument(metavar="AIRFRAME", help=f"{_AIRFRAME_HELP} Default: all of these.")
]
RequiredBoard = Annotated[str, typer.Option("--board", help=_BOARD_HELP)]
OptionalBoard = Annotated[
    str | None, typer.Option("--board", help=f"{_BOARD_HELP} Default: {DEFAULT_BOARD}.")
]
KernelFiles = Annotated[
    list[Path] | None, typer.Option("--kernel", help="A file of your own kernels.")
]
Seed = Annotated[int, typer.Option(help="Seed of the random inputs.")]
Plot = Annotated[Path | None, typer.Option(help="Draw a plot to this .png, .svg or .pdf file.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def board_or_default(board: str | None) -> str:
    """The board that was named or, with a message that says so, the virtual one."""
    if board is None:
        print(f"No --board given: using {DEFAULT_BOARD}, and no real port.", file=sys.stderr)
    return DEFAULT_BOARD if board is None else board


def finish(as_json: bool, facts: dict[str, Any], text: str, passed: bool = True) -> None:
    """Prints a command's result, and exits with status 1 unless it passed."""
    print(json.dumps(facts) if as_json else text, flush=True)
    if not passed:
        raise typer.Exit(1)
