"""bitwing as a user's own script meets it, on real MicroPython."""

import math

import pytest

from airframe_files import NO_TICK, saved
from bitwing.link.board import open_board
from bitwing.link.repl import BoardException
from support import BOARDS, installed_port


@pytest.fixture(scope="module", params=BOARDS)
def port(request):
    with installed_port(request.param) as port:
        yield port


@pytest.fixture
def run(port):
    with open_board(port) as board:
        yield board.repl.run


def test_thrust_is_an_import_and_two_lines(run):
    thrust_n = run("""
from bitwing_board import DENSITY_KG_M3, flight, load_airframe
rotor = load_airframe()["main"]
thrust = flight.thrust(rotor.block, DENSITY_KG_M3.word(1.225), rotor.speed_rev_per_s.word(120))
result = rotor.thrust_n.si(thrust)
""")
    assert thrust_n == pytest.approx(0.124 * 1.225 * 120**2 * 0.254**4, rel=1e-5)


LOCKED = """
import micropython
from bitwing_board import flight, load_airframe
block = load_airframe()["main"].block
def spin():
    micropython.heap_lock()
    try:
        for word in range(-1073741823, 1072741823, 999983):
            flight.sin_cos(block, flight.atan2(block, word, flight.sqrt(block, word)))
            size = flight.length(block, word, word, word)
            flight.hover_power(block, flight.thrust(block, word, word), size)
            EXTRA
    finally:
        micropython.heap_unlock()
spin()
result = block[flight.STATUS]
"""


def test_kernels_run_with_the_heap_locked_where_a_float_cannot(run):
    assert run(LOCKED.replace("EXTRA", "pass")) == 1 | 2 | 4
    with pytest.raises(BoardException, match="MemoryError"):
        run(LOCKED.replace("EXTRA", "word * 0.5"))


@pytest.mark.parametrize("name", BOARDS)
def test_the_exact_tier_runs_with_its_loop_in_viper(name, tmp_path):
    # A pyboard has no room for it beside a tick.
    with installed_port(name, saved(tmp_path, NO_TICK)) as port, open_board(port) as board:
        sine, angle, error, module = board.repl.run("""
from bitwing_board.exact import Fix128, Rotor, atan2
from bitwing_core.exact import cordic
try:
    Rotor("-0.254", 0.11, 0.008)
except ValueError as caught:
    error = type(caught).__name__
result = (str(Fix128("0.5").sin_cos()[0]), str(2 * atan2(1, 0.0)), error, cordic.iterate.__name__)
""")
    assert (float(sine), float(angle)) == (math.sin(0.5), math.pi)
    assert (error, module) == ("NonPositiveDiameter", "_iterate")


@pytest.mark.parametrize(("airframe", "kib"), [("quad", 32), ("glider", 33)])
def test_the_kernels_and_an_airframe_fit_in_their_ram(airframe, kib):
    with installed_port(airframe=airframe) as port, open_board(port) as board:
        used = board.repl.run("""
import gc
gc.collect()
before = gc.mem_alloc()
import bitwing_board
bitwing_board.flight
airframe = bitwing_board.load_airframe()
gc.collect()
result = gc.mem_alloc() - before
""")
    assert 5_000 < used <= kib * 1024
