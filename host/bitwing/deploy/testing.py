"""A board as a user's own test sees it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from textwrap import dedent
from typing import Any

from bitwing.airframe.reader import load_airframe
from bitwing.compiler.own import load_kernels
from bitwing.deploy.install import ensure_code
from bitwing.deploy.package import package_files
from bitwing.link.board import Board, open_board
from bitwing.vehicles.flyable import bake_for_board, parts_of
from bitwing_core.baked import BakedAirframe


class BoardUnderTest:
    """What pytest's `board` fixture gives: a flashed board, real or virtual.

    `airframe` is the desktop's copy of the baked airframe that the board holds.
    """

    def __init__(self, board: Board, airframe: BakedAirframe) -> None:
        self.connection = board
        self.name = board.name
        self.airframe = airframe

    def reset(self) -> None:
        """Soft-resets the board, which forgets what `exec` has set."""
        self.connection.repl.interrupt(soft_reset=True)

    def exec(self, code: str, timeout_s: float = 10, **variables: object) -> None:
        """Run statements, with each keyword set as a variable. A noisy link may run them twice."""
        self.connection.repl.run(dedent(code), timeout_s, **variables)

    def eval(self, expression: str, timeout_s: float = 10, **variables: object) -> Any:
        """The value of an expression, which must be numbers, text, or lists or dicts of them."""
        return self.connection.repl.run(f"result = ({expression}\n)", timeout_s, **variables)


@contextmanager
def board_under_test(name: str, airframe: str, kernels: Sequence[Path]) -> Iterator[BoardUnderTest]:
    """A virtual board is given the files. A real one must have been flashed with the same."""
    modules = [load_kernels(path) for path in kernels]
    baked = bake_for_board(load_airframe(airframe), modules)
    with open_board(name) as board:
        ensure_code(board, package_files(board.architecture, baked, modules))
        yield BoardUnderTest(board, parts_of(baked))
