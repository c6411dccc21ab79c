"""Runs the benchmark rows on a board, from RAM."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from bitwing.airframe.bake import image_of
from bitwing.bench.own import own_rows
from bitwing.bench.report import Measurement, chosen_names
from bitwing.bench.rows import Row, rows
from bitwing.compiler.own import load_kernels
from bitwing.compiler.strip import strip
from bitwing.console import progress
from bitwing.link.board import Board, open_board
from bitwing.link.install import ensure_code
from bitwing.package import compile_module, own_files

# For one row on a real board, and on an emulated one that counts its instructions.
PATIENCE_S = 15, 120

# Both sides go through this loop, whose own cost is in both figures.
_LOOP = """
@micropython.native
def loop(function, block, cases, rounds):
    for _ in range(rounds):
        for [{0}] in cases:
            function({1}{0})
"""
_OURS = """
import io
from bitwing_core import baked
airframe = baked.read_image(io.BytesIO(upload))
del upload
block = airframe[part].block if part else baked.new_block(64)
function = getattr(__import__(module, None, None, [name]), name)
"""
_FLOATS = """
import baseline
block = None
function = getattr(baseline, name)
"""
_MEASURE = """
import timing
result = timing.measure(timing.loop, function, block, cases, counted)
"""


def _bench_source(name: str, constants: dict[str, object] | None = None) -> str:
    return strip((files("bitwing_board") / "bench" / f"{name}.py").read_text("utf-8"), constants)


def measure(
    board_name: str, names: Sequence[str], seed: int, kernels: Sequence[Path]
) -> list[Measurement]:
    modules = [load_kernels(path) for path in kernels]
    known = {row.name: row for row in (own_rows(modules) if modules else rows())}
    chosen = [known[name] for name in chosen_names(names, known)]
    results = []
    with open_board(board_name) as board:
        ensure_code(board, own_files(board.architecture, modules))
        with progress(f"Timing {len(chosen)} rows on {board.name}", len(chosen)) as advance:
            for row in chosen:
                results.append(_measure_row(board, row, seed))
                advance(1)
    return results


def load_baseline(board: Board, row: Row) -> None:
    """Leave the row's float function in the board's variable `function`."""
    source = _bench_source("baseline", {"TABLE": [], "MOUNTS": []} | row.constants)
    if row.own_baseline:
        source = strip(row.own_baseline, row.constants)
    board.repl.import_from_ram("baseline", compile_module("baseline", source, board.architecture))
    board.repl.run(_FLOATS, name=row.name)


def _measure_row(board: Board, row: Row, seed: int) -> Measurement:
    words, floats = row.cases(seed)
    for case in words:
        row.operation.answer(case)  # A case that overflows could crash the board.
    module, name, part, *_ = row.operation.selection()
    board.repl.interrupt(soft_reset=True)
    board.repl.upload(image_of(row.airframe))
    board.repl.run(_OURS, module=module, name=name, part=part)
    ours, heap = _time(board, words, "block, ")

    unit = "instructions" if board.is_emulated else "microseconds"
    if row.own_baseline == "":
        return Measurement(row.name, board.name, ours, None, unit, heap)

    # A reset leaves the floats an empty heap, and so the cheapest collections.
    board.repl.interrupt(soft_reset=True)
    load_baseline(board, row)
    baseline, baseline_heap = _time(board, floats, "")
    return Measurement(row.name, board.name, ours, baseline, unit, heap, baseline_heap)


def _time(
    board: Board, cases: Sequence[tuple[Any, ...]], first_argument: str
) -> tuple[float, float]:
    arguments = ", ".join(f"a{n}" for n in range(len(cases[0])))
    source = _bench_source("timing") + _LOOP.format(arguments, first_argument)
    board.repl.import_from_ram("timing", compile_module("timing", source, board.architecture))
    board.repl.run("cases=[]")
    for at in range(0, len(cases), 10):
        board.repl.run(f"cases[{at}:]={cases[at : at + 10]!r}")
    elapsed, calls, heap = board.repl.run(
        _MEASURE, PATIENCE_S[board.is_emulated], counted=board.is_emulated
    )
    return elapsed / calls, heap / len(cases)
