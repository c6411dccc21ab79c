"""Puts our files on a board, and checks that those on it are ours.

While files change, a gate makes every import of bitwing fail. So a power cut leaves the old
install, the new one, or one that refuses to run until it is flashed again.
"""

import shlex
import shutil
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import NamedTuple, TypeVar

from bitwing.cache import cached, digest
from bitwing.compiler.real.tick import Tick
from bitwing.console import progress
from bitwing.deploy.package import (
    AIRFRAME_PATH,
    HEADING_PATH,
    OWN_FOLDER,
    PACKAGES,
    SETUP_PATH,
    TICK_PATH,
    WIRING_PATH,
    code_files,
    own_files,
    tick_file,
)
from bitwing.deploy.room import Flash, flash_of, kib, why_full
from bitwing.deploy.wiring import DRIVER_FOLDER
from bitwing.errors import BoardError, CheckError, InputError
from bitwing.link.board import Board, open_board
from bitwing.link.files import file_hash, hashes, remove_file, set_aside, write_file
from bitwing.link.repl import BoardException, BoardRestarted
from bitwing.profiles import VIRTUAL_PREFIX, profile
from bitwing_board import TICK_MODULE

# MicroPython takes a .py before a .mpy, and everything of ours imports this package first.
GATE = "bitwing_core/__init__.py"
GATE_CODE = b"raise ImportError('bitwing is only partly installed: run bitwing flash again')\n"
ATTEMPTS = 5
# No flight needs these, so they give way on a flash that is too full. The drivers go next.
EXACT_TIER = ("bitwing_core/exact/", "bitwing_board/exact.mpy")
# A flash as small as a pyboard's has room only for the drivers of examples/portable_main.py.
_SMALL_FLASH_BYTES = 256 * 1024
_BASIC_DRIVERS = ("chip", "i2c", "mpu6050", "pins", "receiver", "sbus", "watchdog")
_TICK_HASH = """\
with open(path, 'rb') as stream:
 stream.seek(max(stream.seek(0, 2) - 16, 0))
 result = stream.read()
"""

Files = Mapping[str, bytes]
Content = TypeVar("Content")


class Changes(NamedTuple):
    """Paths on the board."""

    written: list[str]
    removed: list[str]
    set_aside: list[str]
    left_out: list[str]


def library(board: Board) -> str:
    """The folder that packages go in: /lib on most boards, /flash/lib on a pyboard or Teensy."""
    folders = (path for path in board.search_path if not path.startswith(("/rom", "/sd")))
    return next((path for path in folders if path.endswith("/lib")), "/lib")


def _survey(board: Board) -> tuple[dict[str, str], list[str]]:
    """The hash of each file in our packages by its name there, and whatever would shadow them."""
    path, home = board.search_path, f"{library(board)}/"
    earlier = path[: path.index(library(board))] if library(board) in path else []
    folders = [folder and f"{folder.rstrip('/')}/" for folder in earlier if folder != ".frozen"]
    rivals = [
        folder + name + end
        for folder in folders
        for name in PACKAGES
        for end in ("", ".py", ".mpy")
    ]
    found = hashes(board.repl, [*rivals, *(home + name for name in PACKAGES)])
    ours = {path.removeprefix(home): found[path] for path in found if path.startswith(home)}
    shadows = [
        rival for rival in rivals if any(f"{path}/".startswith(f"{rival}/") for path in found)
    ]
    shadows += [home + name for name in ours if name.endswith(".py") and name != GATE]
    return {
        name: ours[name]
        for name in ours
        if name.endswith(".mpy") or name in (AIRFRAME_PATH, HEADING_PATH, SETUP_PATH, GATE)
    }, shadows


def install(board: Board, files: Files) -> Changes:
    """Write what differs. The board's other files are not touched."""
    changes = Changes([], [], [], [])
    flash = flash_of(board.repl, library(board))
    _check_size(board, flash, files)
    if flash.total_bytes < _SMALL_FLASH_BYTES:
        files = _with_drivers(files, [f"{DRIVER_FOLDER}{name}.mpy" for name in _BASIC_DRIVERS])
    giving_way = [EXACT_TIER, (DRIVER_FOLDER,)]
    exact_bytes = sum(len(files[name]) for name in files if name.startswith(EXACT_TIER))
    if flash.free_bytes < exact_bytes and not has_exact_tier(board):
        files = _leaving_out(files, giving_way.pop(0), changes)
    for _ in range(ATTEMPTS):
        try:
            if _update(board, files, changes):
                return changes
        except BoardRestarted:
            board.repl.interrupt(soft_reset=True)
        except BoardException as error:
            if "ENOSPC" not in str(error) and not str(error).endswith(": 28"):
                raise
            board.repl.run("try: file.close()\nexcept (OSError, NameError): pass")
            if not giving_way:
                cause = why_full(board.repl, library(board))
                raise BoardError(f"the flash of {board.name} is full. {cause}") from None
            files = _leaving_out(files, giving_way.pop(0), changes)
    raise BoardError(f"the files on {board.name} do not read back as they were written")


def _check_size(board: Board, flash: Flash, files: Files) -> None:
    """What could never fit is refused while the board still has its old install."""
    least_bytes = flash.bytes_for(_without(files, (*EXACT_TIER, DRIVER_FOLDER)).values())
    if least_bytes > flash.total_bytes:
        raise InputError(
            f"this airframe needs {kib(least_bytes)} of flash, and {board.name} has "
            f"{kib(flash.total_bytes)} in all. Use a board with more, or a smaller tick, "
            "such as one without navigation"
        )


def _leaving_out(files: Files, starts: tuple[str, ...], changes: Changes) -> dict[str, bytes]:
    changes.left_out.extend(name for name in files if name.startswith(starts))
    return _without(files, starts)


def _without(files: Mapping[str, Content], starts: tuple[str, ...]) -> dict[str, Content]:
    return {name: files[name] for name in files if not name.startswith(starts)}


def _with_drivers(files: Files, kept: Collection[str]) -> dict[str, bytes]:
    return {name: files[name] for name in files if name in kept or DRIVER_FOLDER not in name}


def has_exact_tier(board: Board) -> bool:
    """Whether `Fix128` is installed, which a full flash leaves out."""
    return bool(hashes(board.repl, [f"{library(board)}/{EXACT_TIER[-1]}"]))


def _update(board: Board, files: Files, changes: Changes) -> bool:
    """Whether the board already held the files. If not, this is one try at putting them there."""
    home, repl = library(board), board.repl
    found, shadows = _survey(board)
    stale = [name for name in files if found.get(name) != file_hash(files[name])]
    extra = [name for name in found if name not in files and name not in (GATE, AIRFRAME_PATH)]
    # Users' kernels have ours inlined, so they can stay only while ours do.
    if GATE not in found and not set(stale) & set(
        _without(code_files(board.architecture), EXACT_TIER)
    ):
        extra = [name for name in extra if not name.startswith(OWN_FOLDER)]
    if not stale and not extra and not shadows:
        if GATE in found:
            remove_file(repl, f"{home}/{GATE}")
        return True

    if found.get(GATE) != file_hash(GATE_CODE):
        write_file(repl, f"{home}/{GATE}", GATE_CODE)
    for path in shadows:
        set_aside(repl, path)
        changes.set_aside.append(path)
    for name in extra:
        remove_file(repl, f"{home}/{name}")
        changes.removed.append(f"{home}/{name}")
    with progress(f"Writing {len(stale)} files to {board.name}", len(stale)) as advance:
        for name in stale:
            write_file(repl, f"{home}/{name}", files[name])
            changes.written[:] = dict.fromkeys([*changes.written, f"{home}/{name}"])
            advance(1)
    written = hashes(repl, [f"{home}/{name}" for name in stale])
    if written == {f"{home}/{name}": file_hash(files[name]) for name in stale}:
        remove_file(repl, f"{home}/{GATE}")
    return False


def ensure_code(board: Board, extra: Files | None = None) -> None:
    """Check that the board holds this release's code and `extra`. A board of ours is given them."""
    files = code_files(board.architecture) | dict(extra or {})
    if board.is_ours:
        install(board, files)
        return
    found, shadows = _survey(board)
    files = _with_drivers(files, found)
    if found == _without(found, EXACT_TIER):
        files = _without(files, EXACT_TIER)
    expected = {name: file_hash(content) for name, content in files.items()}
    if TICK_PATH in found and AIRFRAME_PATH in found:
        path = f"{library(board)}/{AIRFRAME_PATH}"
        expected.setdefault(TICK_PATH, board.repl.run(_TICK_HASH, path=path).decode("latin-1"))
    unchecked = OWN_FOLDER, AIRFRAME_PATH, HEADING_PATH, SETUP_PATH, WIRING_PATH
    names = {*expected, *(name for name in found if not name.startswith(unchecked))}
    differing = sorted(name for name in names if found.get(name) != expected.get(name))
    if not found:
        fault = "bitwing is not installed"
    elif GATE in found:
        fault = "bitwing is only partly installed"
    elif shadows:
        fault = f"{', '.join(shadows)} would be imported instead of bitwing's own code"
    elif differing:
        more = f" and {len(differing) - 3} more" if len(differing) > 3 else ""
        fault = f"the hash of {', '.join(differing[:3])}{more} differs from the desktop's"
    else:
        return
    raise CheckError(
        f"on {board.name}, {fault}. Run: bitwing flash AIRFRAME --board {shlex.quote(board.name)}"
    )


@contextmanager
def board_with_code(name: str, modules: Sequence[ModuleType] = ()) -> Iterator[Board]:
    """Opens it, and ensures our code and the user's. A virtual one starts from a kept install."""
    with TemporaryDirectory() as folder:
        virtual = name.startswith(VIRTUAL_PREFIX)
        image = Path(shutil.copy(installed_image(name), folder)) if virtual else None
        with open_board(name, image=image) as board:
            ensure_code(board, own_files(board.architecture, modules))
            yield board


def installed_image(name: str) -> Path:
    """The flash of a virtual board that holds our code. It is kept, so copy it before use."""

    def make(scratch: Path) -> Path:
        with open_board(name, image=scratch / "flash") as board:
            ensure_code(board)
        return scratch / "flash"

    chosen = profile(name)
    code = code_files(chosen.architecture)
    return cached(f"flash-{digest([repr(chosen).encode(), *code.values()])}", make)


def tick_for_ram(board: Board, tick: Tick) -> dict[str, bytes]:
    """The tick as a module for the board's RAM, or nothing if the same is installed."""
    compiled = tick_file(tick, board.architecture)
    path = f"{library(board)}/{TICK_PATH}"
    return (
        {} if hashes(board.repl, [path]) == {path: file_hash(compiled)} else {TICK_MODULE: compiled}
    )
