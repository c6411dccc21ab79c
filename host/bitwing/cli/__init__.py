"""The `bitwing` command. Each command imports what it needs, so that help is quick."""

import json
import sys
from collections.abc import Callable, Sequence

import typer

from bitwing.cli import boards, checks, flights, measured, vehicles
from bitwing.errors import BitwingError, InputError
from bitwing_core.exact.errors import DivisionByZero, FixOverflow, ModelError

app = typer.Typer(
    help="Integer flight physics for MicroPython boards, bit for bit the same on the desktop.",
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
_COMMANDS: tuple[Callable[..., None], ...] = (
    *checks.COMMANDS,
    *boards.COMMANDS,
    *flights.COMMANDS,
    *vehicles.COMMANDS,
    *measured.COMMANDS,
)
for command in _COMMANDS:
    app.command()(command)


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    try:
        app(arguments, prog_name="bitwing")
    except (BitwingError, ModelError, FixOverflow, DivisionByZero) as error:
        print(f"bitwing: {error}", file=sys.stderr)
        if "--json" in arguments:
            print(json.dumps({"error": str(error)}))
        return getattr(error, "exit_status", InputError.exit_status)
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0
