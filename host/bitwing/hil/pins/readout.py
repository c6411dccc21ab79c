"""Takes the loop's timing and the flight's log from the board, once the flight is over."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from bitwing.errors import BoardError
from bitwing.link.repl import FIRST_SILENCE_S, Repl
from bitwing.link.transport import Transport
from bitwing.logs.on_board import download, stored_logs
from bitwing.virtual.pico.chip import Pico
from bitwing.virtual.pico.port import served

_TIMING = """\
from bitwing_board.loop import current
result = current.timing() + (current.recorder.seconds(),)
"""
_PROMPT, _BANNER = b">>> ", b"MicroPython v"
_QUOTED_BYTES = 2000


class Timing(NamedTuple):
    """Of the passes while it was armed. `ring_s` is the flight that its ring is sure to hold."""

    passes: int
    overruns: int
    median_us: int
    worst_us: int
    ring_s: float = 0


class Readout(NamedTuple):
    """A reset loses the `timing`. `trouble` is whatever else went wrong with the board."""

    log: bytes
    is_streamed: bool
    timing: Timing | None
    restarts: int
    trouble: str = ""


def has_stopped(pico: Pico) -> bool:
    """Whether main.py has ended, and left the board at its prompt."""
    return pico.console.endswith(_PROMPT)


def console_text(pico: Pico) -> str:
    """The last of what main.py printed."""
    printed = pico.console.rpartition(_BANNER)[0] if has_stopped(pico) else pico.console
    return printed[-_QUOTED_BYTES:].decode(errors="replace").replace("\r", "").strip()


def read_out(pico: Pico, streamed: bytes) -> Readout:
    """The log is what was `streamed`, or else what the board kept. This stops main.py."""
    trouble = f"main.py stopped:\n{console_text(pico)}" if has_stopped(pico) else ""
    readout = Readout(streamed, bool(streamed), None, pico.restarts, trouble)
    if readout.restarts and streamed:
        return readout
    with served(pico) as port, closing(Transport(port)) as transport:
        repl = Repl(transport)
        try:
            repl.interrupt(give_up_s=FIRST_SILENCE_S)
        except BoardError:
            return readout._replace(trouble="the board is still armed, or has hung")
        timing = None if readout.restarts else Timing(*repl.run(_TIMING))
        return readout._replace(log=streamed or _kept_logs(repl), timing=timing)


def _kept_logs(repl: Repl) -> bytes:
    with TemporaryDirectory() as folder:
        return b"".join(download(repl, log, Path(folder)).read_bytes() for log in stored_logs(repl))
