"""The `board` fixture, so that the same tests run on a virtual board or a real one."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

from bitwing.errors import BitwingError

if TYPE_CHECKING:
    from bitwing.deploy.testing import BoardUnderTest


def pytest_addoption(parser: pytest.Parser) -> None:
    """Adds `--board`, and the settings that say what to install on it."""
    group = parser.getgroup("bitwing")
    group.addoption(
        "--board", default="virtual:m0", help="a serial port, a pyserial URL or a virtual board"
    )
    parser.addini("bitwing_airframe", "the airframe on the board under test", default="quad")
    parser.addini("bitwing_kernels", "files of your own kernels on it", type="paths")


@pytest.fixture(scope="session")
def bitwing_connection(pytestconfig: pytest.Config) -> Iterator["BoardUnderTest"]:
    """The board, opened and installed once for the whole session."""
    from bitwing.deploy.testing import board_under_test

    airframe = pytestconfig.getini("bitwing_airframe")
    beside = Path(pytestconfig.rootpath, airframe)
    try:
        with board_under_test(
            pytestconfig.getoption("board"),
            str(beside) if beside.is_file() else airframe,
            pytestconfig.getini("bitwing_kernels"),
        ) as opened:
            yield opened
    except BitwingError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None


@pytest.fixture
def board(bitwing_connection: "BoardUnderTest") -> "BoardUnderTest":
    """The board, soft-reset, with bitwing, the airframe and your kernels on it."""
    bitwing_connection.reset()
    return bitwing_connection
