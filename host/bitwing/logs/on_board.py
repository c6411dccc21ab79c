"""The logs that a board holds, in flash or still in RAM."""

from base64 import b64decode
from collections.abc import Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any, NamedTuple

from bitwing.console import progress, table_text
from bitwing.errors import BoardError, InputError
from bitwing.link.board import Board, open_board
from bitwing.link.files import file_hash, hashes, read_file, remove_file
from bitwing.link.repl import Repl
from bitwing.report import Report
from bitwing.userfiles import replacing
from bitwing_core.control.layout import OUTPUT_COUNT

RING = "ring.bwlog"

_LIST = """\
import os, sys
recorder = sys.modules.get('bitwing_board.recorder')
pieces = recorder.current.pieces() if recorder and recorder.unsaved() else []
try:
 result = [(name, os.stat('logs/' + name)[6]) for name in sorted(os.listdir('logs'))
  if name.endswith('.bwlog')]
except OSError:
 result = []
result = result, [size for _, size in pieces]
"""
_RING_SECONDS = """\
from bitwing_board import load_airframe, loop
for name in modules:
 __import__(name)
class Outputs:
 count = load_airframe(tick=True).control().block[OUTPUT_COUNT]
 write = None
result = loop.FlightLoop([], Outputs, None).recorder.seconds()
"""
_READ_CHUNK = "result = B.b2a_base64(recorder.current.chunk(*pieces[index], start))"


class StoredLog(NamedTuple):
    """A log on a board. Its `size` is in bytes."""

    name: str
    size: int
    # The sizes of the pieces, for the log that is still in RAM.
    pieces: list[int]


def stored_logs(repl: Repl) -> list[StoredLog]:
    """Those in the board's files, and then any in its ring."""
    files, pieces = repl.run(_LIST)
    logs = [StoredLog(name, size, []) for name, size in files]
    if pieces:
        logs.append(StoredLog(RING, sum(pieces), pieces))
    return logs


def _piece(repl: Repl, index: int, size: int) -> bytes:
    content = b""
    while len(content) < size:
        content += b64decode(repl.run(_READ_CHUNK, index=index, start=len(content)))
    return content


def download(repl: Repl, log: StoredLog, folder: Path) -> Path:
    """It never replaces another file: a log whose name is taken gets a number."""
    if log.pieces:
        content = b"".join(_piece(repl, index, size) for index, size in enumerate(log.pieces))
    else:
        content = read_file(repl, f"logs/{log.name}")
        if hashes(repl, [f"logs/{log.name}"]) != {f"logs/{log.name}": file_hash(content)}:
            raise BoardError(f"{log.name} changed while it was being read")
    stem = "".join(c if c.isalnum() or c in "-_" else "_" for c in log.name.removesuffix(".bwlog"))
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    paths = (folder / f"{each}.bwlog" for each in stems)
    path = next(
        path
        for path in paths
        if not path.exists() or (path.is_file() and path.read_bytes() == content)
    )
    with replacing(path, make_folders=True, is_log=True) as file:
        file.write(content)
    if log.pieces:
        repl.run("recorder.current.mark_saved()")
    return path


def delete(repl: Repl, log: StoredLog) -> None:
    """Removes a file, or lets the ring be written over."""
    if log.pieces:
        repl.run("recorder.current.mark_saved()")
    else:
        remove_file(repl, f"logs/{log.name}")


def ring_seconds(board: Board, modules: Sequence[str]) -> float:
    """How much flight fits in the RAM that the loop and these modules leave. No pin is touched."""
    board.repl.interrupt(soft_reset=True)
    seconds: float = board.repl.run(
        _RING_SECONDS, 5, OUTPUT_COUNT=OUTPUT_COUNT, modules=list(modules)
    )
    board.repl.interrupt(soft_reset=True)
    return seconds


def fetch_logs(board: str, names: Sequence[str], folder: Path | None, deleting: bool) -> Report:
    """`bitwing logs`: lists these or all, copies them to the folder, and then deletes them."""
    if deleting and not (folder or names):
        raise InputError("--delete needs --download, or the names of the logs to delete")
    rows: list[dict[str, Any]] = []
    with open_board(board, reset=False) as opened:
        stored = {log.name: log for log in stored_logs(opened.repl)}
        for name in names:
            if name not in stored:
                raise InputError(
                    f"{board} has no log {name!r}, only: {', '.join(stored) or 'none'}"
                )
        with progress(f"Reading the logs of {board}", len(names or stored)) as advance:
            for log in (stored[name] for name in names or stored):
                saved = folder and str(download(opened.repl, log, folder))
                if deleting:
                    delete(opened.repl, log)
                facts = {"name": log.name, "bytes": log.size, "in_ram": bool(log.pieces)}
                rows.append(facts | {"saved_to": saved, "deleted": deleting})
                advance(1)
    table = table_text(["log", "bytes", "", "", ""], list(map(_cells, rows)))
    return Report({"logs": rows}, table if rows else "The board holds no logs.")


def _cells(row: dict[str, Any]) -> list[str]:
    place = "in RAM" if row["in_ram"] else ""
    fate = "deleted" if row["deleted"] else ""
    return [row["name"], f"{row['bytes']:,}", place, row["saved_to"] or "", fate]
