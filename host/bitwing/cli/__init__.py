"""The `bitwing` command. Each command imports what it needs, so that help is quick."""

import json
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Annotated

import typer

from bitwing.cli import boards, checks, fitting, flights, measured, vehicles
from bitwing.cli.process import as_process
from bitwing.errors import BitwingError, InputError
from bitwing.userfiles import one_command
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
    *fitting.COMMANDS,
    *vehicles.COMMANDS,
    *measured.COMMANDS,
)
for command in _COMMANDS:
    app.command()(command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"bitwing {version('bitwing')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the release."
        ),
    ] = False,
) -> None:
    pass


def _run(arguments: list[str]) -> int:
    try:
        with one_command():
            app(arguments, prog_name="bitwing")
    except SystemExit as stop:
        sys.stdout.flush()
        return int(stop.code or 0)
    return 0


def _report(error: Exception, as_json: bool) -> int:
    cause = str(error)
    if isinstance(error, OSError):
        cause = f"{error.filename or 'cannot write the output'}: {error.strerror or error}"
    with suppress(OSError):
        print(f"bitwing: {cause}", file=sys.stderr)
        if as_json:
            print(json.dumps({"error": cause}))
    return getattr(error, "exit_status", InputError.exit_status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs a command, and returns its exit status. With no arguments, it is the whole process."""
    if arguments is None:
        return as_process(lambda: main(sys.argv[1:]))
    try:
        return _run(list(arguments))
    except (BitwingError, ModelError, FixOverflow, DivisionByZero, OSError) as error:
        return _report(error, "--json" in arguments)
