"""Runs the benchmark rows on a board, from RAM."""

from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from bitwing.airframe.bake import image_of
from bitwing.bench.report import Measurement
from bitwing.bench.rows import Row
from bitwing.compiler.strip import strip
from bitwing.deploy.package import compile_module
from bitwing.link.board import Board

# For one row on a real board, and on an emulated one that counts its instructions.
PATIENCE_S = 15, 120
# A longer command may find no room beside a tick on a pyboard.
_CASES_A_COMMAND = 4

# Both sides go through this loop, whose own cost is in both figures.
_LOOP = """
@micropython.native
def loop(function, block, cases):
    for [{0}] in cases:
        function({1}{0})
"""
_OURS = """
import io
from bitwing_core import baked
airframe = baked.read_image(io.BytesIO(bytearray().join(upload)))
del upload
code = __import__(module, None, None, [name])
function = getattr(code, name)
block = airframe[part].block if part else baked.new_block(64)
if hasattr(getattr(code, name + '_si', None), 'new_block'):
 block = getattr(code, name + '_si').new_block()
"""
_FLOATS = """
import baseline
block = None
function = getattr(baseline, name)
"""
_MEASURE = """
import timing
result = timing.measure(timing.loop, function, block, cases, counted, [{}])
"""


def bench_source(name: str, constants: dict[str, object] | None = None) -> str:
    """A module of bitwing_board/bench as the board gets it, with these constants written in."""
    return strip((files("bitwing_board") / "bench" / f"{name}.py").read_text("utf-8"), constants)


def unit_of(board: Board) -> str:
    """What costs are counted in: instructions if it is emulated, and otherwise microseconds."""
    return "instructions" if board.is_emulated else "microseconds"


def load_baseline(board: Board, row: Row) -> None:
    """Leave the row's float function in the board's variable `function`."""
    source = bench_source("baseline", {"TABLE": [], "MOUNTS": []} | row.constants)
    if row.own_baseline:
        source = strip(row.own_baseline, row.constants)
    board.repl.import_from_ram("baseline", compile_module("baseline", source, board.architecture))
    board.repl.run(_FLOATS, name=row.name)


def measure_row(board: Board, row: Row, seed: int) -> Measurement:
    """Times a kernel and its float baseline on the same seeded cases."""
    words, floats = row.cases(seed)
    # The desktop goes first: a case that overflows could crash the board.
    error = row.error(words)
    arguments = ", ".join(f"a{n}" for n in range(len(row.ranges)))
    module, name, part, *_ = row.operation.selection()
    board.repl.interrupt(soft_reset=True)
    board.repl.upload(image_of(row.airframe))
    board.repl.run(_OURS, module=module, name=name, part=part)
    ours, heap = time_cases(board, words, _LOOP.format(arguments, "block, "))

    unit = unit_of(board)
    if row.own_baseline == "":
        return Measurement(row.name, board.name, ours, None, unit, heap, error=error)

    # A reset leaves the floats an empty heap, and so the cheapest collections.
    board.repl.interrupt(soft_reset=True)
    load_baseline(board, row)
    baseline, baseline_heap = time_cases(board, floats, _LOOP.format(arguments, ""))
    return Measurement(row.name, board.name, ours, baseline, unit, heap, baseline_heap, error)


def time_cases(
    board: Board, cases: Sequence[Any], loop: str, states: str = ""
) -> tuple[float, float]:
    """The cost and the heap use of one call of the board's `function`, through this loop.

    `states` names the board's arrays and lists that must be timed from the values they have now.
    """
    source = bench_source("timing") + loop
    board.repl.import_from_ram("timing", compile_module("timing", source, board.architecture))
    board.repl.run("cases=[]")
    for at in range(0, len(cases), _CASES_A_COMMAND):
        board.repl.run(f"cases[{at}:]={cases[at : at + _CASES_A_COMMAND]!r}")
    elapsed, calls, heap = board.repl.run(
        _MEASURE.format(states), PATIENCE_S[board.is_emulated], counted=board.is_emulated
    )
    return elapsed / calls, heap / len(cases)
