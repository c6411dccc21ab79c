"""Tests of your own. In this folder, run `pytest`, or `pytest --board /dev/ttyACM0`."""

from bitwing_core import flight
from bitwing_core.scales import DENSITY_KG_M3


def test_the_board_gives_the_desktops_thrust(board):
    """`board.airframe` is the desktop's copy of what the board holds."""
    rotor = board.airframe["main"]
    inputs = DENSITY_KG_M3.word(1.2), rotor.speed_rev_per_s.word(90)
    board.exec("from bitwing_board import flight, load_airframe")
    on_board = board.eval("flight.thrust(load_airframe()['main'].block, *inputs)", inputs=inputs)
    assert on_board == flight.thrust(rotor.block, *inputs)


def test_a_large_gap_saturates_the_height_hold(board):
    """The pytest.ini beside this file puts height_hold.py on the board."""
    board.exec("""
        from bitwing_board import new_block
        from bitwing_board.own.height_hold import MOST, ONE, height_hold
    """)
    assert board.eval("height_hold(new_block(), 50 * ONE, 0) == MOST")
