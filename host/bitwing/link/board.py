"""Opens the board that `--board` names, and finds out what it is."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from bitwing.errors import BoardError, CheckError
from bitwing.link.repl import Repl
from bitwing.link.transport import Transport
from bitwing.profiles import VIRTUAL_PREFIX, profile

MPY_VERSION = (6, 3)
# By the number in `sys.implementation._mpy`. Thumb firmware loads any build at or below its own.
_ARCHITECTURES = {
    4: "armv6m",
    **dict.fromkeys((5, 6, 7, 8), "armv7m"),
    10: "xtensawin",
    11: "rv32imc",
}

_IDENTIFY = """\
import struct, sys
i = sys.implementation
result = (getattr(i, '_mpy', 0), tuple(i.version[:3]), getattr(i, '_machine', sys.platform),
 struct.calcsize('P') * 8, sys.path)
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


@contextmanager
def open_board(name: str) -> Iterator[Board]:
    """The board at its raw REPL, freshly soft-reset."""
    with ExitStack() as stack:
        port = name
        if name.startswith(VIRTUAL_PREFIX):
            from bitwing.virtual.board import virtual_board  # Needs POSIX.

            port = stack.enter_context(virtual_board(profile(name)))
        repl = Repl(stack.enter_context(closing(Transport(port))))
        repl.interrupt(soft_reset=True)
        mpy, release, machine, word_bits, search_path = repl.run(_IDENTIFY)
        version = ".".join(map(str, release))
        if word_bits != 32:
            raise CheckError(f"{name} has {word_bits}-bit words. Use a 32-bit microcontroller.")
        if (mpy & 0xFF, mpy >> 8 & 3) != MPY_VERSION:
            raise BoardError(f"{name} runs MicroPython {version}; install one from 1.23 to 1.29")
        if mpy >> 10 & 15 not in _ARCHITECTURES:
            raise BoardError(f"{name}'s MicroPython {version} cannot load native code")
        yield Board(name, repl, _ARCHITECTURES[mpy >> 10 & 15], machine, search_path)
