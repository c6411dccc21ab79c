import ast

import pytest

from support import ROOT

# MicroPython's own modules, and those that the build strips.
ON_BOARD = {"array", "binascii", "collections", "gc", "io", "json", "math", "micropython", "os"}
ON_BOARD |= {"select", "struct", "sys", "time", "typing", "hashlib", "machine", "rp2"}
POSIX_ONLY = {"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"}
# These reach the board only as viper.
COMPILED = ("fixed", "control", "multirotor", "glider", "devices")
EMULATOR = {"capstone", "elftools", "unicorn", "ziglang"}


def imports(folder, left_out=()):
    for path in (ROOT / folder).rglob("*.py"):
        if path.parent.name in left_out:
            continue
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((path, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from ((path, f"{node.module}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize(
    ("folder", "ours"),
    [("shared", {"bitwing_core"}), ("firmware/bitwing_board", {"bitwing_core", "bitwing_board"})],
)
def test_board_code_imports_only_what_a_board_has(folder, ours):
    typing_only = {"decimal", "fractions", "viper_types"}
    assert {
        name.split(".")[0] for _, name in imports(folder, COMPILED)
    } - ON_BOARD - typing_only == ours


def test_the_desktop_imports_no_board_code():
    names = {name for _, name in imports("host") if name.startswith("bitwing_board")}
    assert names == {f"bitwing_board.{n}" for n in ("AIRFRAME_FILE", "HEADING_FILE", "TICK_MODULE")}


def test_only_the_virtual_board_needs_posix_or_an_emulator():
    special = POSIX_ONLY | EMULATOR
    folders = {path.parent.name for path, name in imports("host") if name.split(".")[0] in special}
    assert folders == {"virtual"}
