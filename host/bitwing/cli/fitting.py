"""The command that corrects an airframe's file from a flight."""

from pathlib import Path
from typing import Annotated

import typer

from bitwing.cli.common import AsJson, finish


def fit(
    log: Annotated[Path, typer.Argument(help="A log from a board or from `hil`.")],
    airframe: Annotated[
        str | None, typer.Option(help="Correct this file. Default: the one that flew.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find the real aircraft from a flight's log, and print the lines that correct its file."""
    from bitwing.fit import command

    finish(as_json, *command.fit(log, airframe=airframe))


COMMANDS = (fit,)
