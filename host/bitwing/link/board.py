"""Opens the board that `--board` names, and finds out what it is."""

import shlex
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from bitwing.console import messages
from bitwing.errors import BoardError, CheckError
from bitwing.link.ports import usb_id
from bitwing.link.repl import FIRST_SILENCE_S, BoardSilent, Repl
from bitwing.link.transport import Transport
from bitwing.profiles import VIRTUAL_PREFIX, candidates, firmware_steps, profile

MPY_VERSION = (6, 3)
# By the number in `sys.implementation._mpy`. Thumb firmware loads any build at or below its own.
_ARCHITECTURES = {
    4: "armv6m",
    **dict.fromkeys((5, 6, 7, 8), "armv7m"),
    10: "xtensawin",
    11: "rv32imc",
}

_IDENTIFY = """\
import os, struct, sys
i = sys.implementation
recorder = sys.modules.get('bitwing_board.recorder')
result = (getattr(i, '_mpy', 0), tuple(i.version[:3]), getattr(i, '_machine', sys.platform),
 struct.calcsize('P') * 8, sys.path, bool(recorder and recorder.unsaved()),
 'main.py' in os.listdir())
"""


class Board(NamedTuple):
    name: str
    repl: Repl
    architecture: str
    machine: str
    search_path: list[str]

    @property
    def is_ours(self) -> bool:
        """Whether we started it, and so may install on it unasked."""
        return self.name.startswith(VIRTUAL_PREFIX)

    @property
    def is_emulated(self) -> bool:
        return self.machine.startswith("bitwing virtual board")


def _stopped_notice(port: str, unsaved: bool) -> str:
    notice = (
        "This stopped main.py, so the aircraft will not arm. To restart it, cycle the power or "
        f"run: mpremote connect {shlex.quote(port)} reset"
    )
    return (
        f"{notice}\nA restart loses the log in RAM, unless it is downloaded." if unsaved else notice
    )


@contextmanager
def open_board(
    name: str, reset: bool = True, image: Path | None = None, is_kept: bool = True
) -> Iterator[Board]:
    """The board at its raw REPL, soft-reset if `reset`. A board that is armed is left alone.

    A virtual board's flash is blank, or the file `image`. If main.py is stopped on a board that
    `is_kept` after the command, the user is told.
    """
    with ExitStack() as stack:
        port = name
        if name.startswith(VIRTUAL_PREFIX):
            from bitwing.virtual.board import virtual_board  # Needs POSIX.

            port = stack.enter_context(virtual_board(profile(name), image))
        repl = Repl(stack.enter_context(closing(Transport(port))))
        try:
            repl.interrupt(give_up_s=FIRST_SILENCE_S)
        except BoardSilent as error:
            steps = firmware_steps(candidates(usb=usb_id(port)))
            raise BoardError(f"{error} If it has no MicroPython yet:\n\n{steps}") from None
        mpy, release, machine, word_bits, search_path, unsaved, has_main = repl.run(_IDENTIFY)
        if has_main and is_kept:
            stack.callback(messages.print, _stopped_notice(name, unsaved))
        if word_bits != 32:
            raise CheckError(f"{name} has {word_bits}-bit words. Use a 32-bit microcontroller.")
        architecture = _ARCHITECTURES.get(mpy >> 10 & 15)
        if (mpy & 0xFF, mpy >> 8 & 3) != MPY_VERSION or architecture is None:
            fault = (
                "cannot load native code"
                if release >= (1, 23) and not architecture
                else "is not a supported release"
            )
            raise BoardError(
                f"MicroPython {'.'.join(map(str, release))} on {name} ({machine}) {fault}. "
                f"Copy your files off it first.\n\n"
                f"{firmware_steps(candidates(machine, usb_id(port)))}"
            )
        if reset and unsaved:
            raise BoardError(
                f"{name} holds a flight log in RAM that is not saved. Download it first: "
                f"bitwing logs --board {shlex.quote(name)} --download ."
            )
        if reset:
            repl.interrupt(soft_reset=True)
            search_path = repl.run("import sys\nresult = sys.path")
        yield Board(name, repl, architecture, machine, search_path)
