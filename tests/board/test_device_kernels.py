"""The drivers' kernels give the desktop's words on every architecture."""

from array import array

import pytest

from bitwing.compiler.modules import integer_viper
from bitwing.deploy.package import compile_module
from bitwing.link.board import open_board
from bitwing_core.devices.crsf import fill_crc_table
from device_kernels import KERNELS, cases
from support import BOARDS
from xtensa import Xtensa


def source_of(kernels):
    return "\n".join(integer_viper(kernel, kernel.__name__) for kernel in kernels)


SOURCE = source_of(KERNELS)
_CALL = """
import kernels
from array import array
given = [array("i", each) if type(each) is bytes else each for each in given]
result = getattr(kernels, name)(*given), [bytes(each) for each in given if type(each) is array]
"""


def plain(arguments):
    return [bytes(each) if isinstance(each, array) else each for each in arguments]


def differing(board, source, kernels):
    board.repl.import_from_ram("kernels", compile_module("kernels", source, board.architecture))
    found = set()
    for kernel in kernels:
        for arguments in cases(kernel, 12):
            theirs = board.repl.run(_CALL, name=kernel.__name__, given=plain(arguments))
            result = kernel(*arguments)
            if theirs != (result, [each for each in plain(arguments) if isinstance(each, bytes)]):
                found.add(kernel.__name__)
    return found


@pytest.mark.parametrize("name", BOARDS)
def test_a_board_agrees(name):
    """A pyboard's heap has room for only some at a time."""
    for some in (list(KERNELS)[::2], list(KERNELS)[1::2]):
        with open_board(name) as board:
            assert differing(board, source_of(some), some) == set()


def test_a_wrong_polynomial_is_seen():
    with open_board("virtual:m0") as board:
        assert differing(board, SOURCE.replace("213", "215"), [fill_crc_table]) == {
            "fill_crc_table"
        }


def test_xtensa_agrees():
    with Xtensa(compile_module("kernels", SOURCE, "xtensawin")) as xtensa:
        for kernel in KERNELS:
            both = xtensa.compared(kernel.__name__, kernel)
            changed = 0
            for arguments in cases(kernel, 200):
                before = plain(arguments)
                both(*arguments)
                changed += plain(arguments) != before
            assert changed > 40
