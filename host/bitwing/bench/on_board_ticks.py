"""Times whole ticks on a board. The same viper loop hands both sides each tick's inputs."""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from bitwing.bench.on_board import time_cases, unit_of
from bitwing.bench.report import Measurement
from bitwing.bench.ticks import Stretch, own_stretch, stretch
from bitwing.compiler.real.floats import float_module
from bitwing.deploy.package import compile_module, tick_file
from bitwing.link.board import Board
from bitwing.profiles import Emulator, virtual_profiles
from bitwing_core.control.layout import INPUTS, LATITUDE, STATE

RECORDED_ROW = "quad_tick_recorded"
# mpy-cross keeps a native function's `prelude_offset` in 16 bits. A longer one crashes the board.
_MOST_NATIVE_BYTES = 0xFFFF

# No row navigates, so none is fed a GPS or a compass.
_LOOP = f"""
@micropython.viper
def feed(block: ptr32, case: ptr32):
    for n in range({LATITUDE - INPUTS}):
        block[{INPUTS} + n] = case[n]

@micropython.native
def loop(function, block, cases, feed=feed):
    for case in cases:
        feed(block, case)
        function(block)
"""
_EMPTY = """
@micropython.viper
def tick(block: ptr32):
    pass
"""
_LOAD_BLOCK = """
from array import array
block = array('i', bytearray().join(upload))
del upload
"""
_RECORDED = """
from bitwing_core.ring import Ring
ring = Ring(ours, block, 2)
ring.open()
def function(block, tick=ours.tick, add=ring.add):
    tick(block)
    add()
"""


def _load(board: Board, flown: Stretch, name: str, compiled: bytes) -> None:
    """The code goes first, while the heap still has room for it in one piece."""
    board.repl.interrupt(soft_reset=True)
    board.repl.import_from_ram(name, compiled)
    board.repl.upload(bytes(flown.aircraft.baked.control().block))
    board.repl.run(_LOAD_BLOCK)


def load_tick_baseline(board: Board, flown: Stretch) -> bool:
    """Leaves `function` and `block` ready for the stretch's first inputs, if they would run."""
    tick = flown.aircraft.tick
    kept = [slot for slot in tick.state if slot.place >= STATE]
    source = float_module(tick.formulas, "tick", flown.aircraft.new_block(), kept)
    compiled = compile_module("baseline", source, board.architecture)
    if len(compiled) > _MOST_NATIVE_BYTES:
        return False
    _load(board, flown, "baseline", compiled)
    board.repl.run("import baseline\nfunction = baseline.tick")
    return True


def measure_tick(
    board: Board, row: str, seed: int, modules: Sequence[ModuleType] = ()
) -> Measurement:
    """The row with recording is set against the same float tick, which records nothing."""
    flown = own_stretch(seed, modules) if modules else stretch(row.removesuffix("_recorded"), seed)
    cases: list[Any] = flown.inputs
    _load(board, flown, "ours", tick_file(flown.aircraft.tick, board.architecture))
    board.repl.run("import ours\nfunction = ours.tick" + _RECORDED * (row == RECORDED_ROW))
    ours, heap = time_cases(board, cases, _LOOP, "block")
    baseline = baseline_heap = None
    if load_tick_baseline(board, flown):
        baseline, baseline_heap = time_cases(board, cases, _LOOP, "block, baseline.STATE")
    in_c = None if row == RECORDED_ROW else _limit(board, flown)
    unit = unit_of(board)
    return Measurement(row, board.name, ours, baseline, unit, heap, baseline_heap, in_c=in_c)


def _limit(board: Board, flown: Stretch) -> float | None:
    """The instructions of the tick as C, and of an empty one in the same loop. It needs Unicorn."""
    virtual = virtual_profiles().get(board.name)
    if virtual is None or not isinstance(virtual.emulator, Emulator):
        return None
    from bitwing.bench.in_c import instructions_in_c

    _load(board, flown, "empty", compile_module("empty", _EMPTY, board.architecture))
    board.repl.run("import empty\nfunction = empty.tick")
    calling, _ = time_cases(board, flown.inputs, _LOOP)
    aircraft = flown.aircraft
    start = aircraft.baked.control().block
    return calling + instructions_in_c(virtual.emulator, aircraft.tick, start, flown.inputs)
