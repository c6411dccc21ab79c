import numpy as np
import pytest

from bitwing.bench import in_c
from bitwing.bench.on_board import load_baseline
from bitwing.bench.on_board_ticks import load_tick_baseline
from bitwing.bench.rows import rows
from bitwing.bench.ticks import TICK_ROWS, stretch
from bitwing.deploy.install import ensure_code
from bitwing.errors import BoardError
from bitwing.link.board import open_board
from bitwing.profiles import profile
from bitwing_core.control.layout import CONSTANTS, INPUTS, PULSES
from bitwing_core.exact.fix128 import Fix128


def test_a_row_has_both_sides_and_their_heap(bitwing):
    (row,) = bitwing("bench", "--board", "virtual:m4f", "--row", "thrust", "--json").json["rows"]
    assert (row["name"], row["board"], row["unit"]) == ("thrust", "virtual:m4f", "instructions")
    assert row["speedup"] == row["baseline"] / row["ours"]
    # Three float products, each boxed in a 16-byte block.
    assert (row["heap_bytes"], row["baseline_heap_bytes"]) == (0, 48)
    assert 0 < row["error"] < 1e-4


@pytest.mark.slow
@pytest.mark.parametrize("name", ["quad_tick_recorded", "aeroplane_tick"])
def test_the_largest_rows_fit_the_smallest_board(bitwing, name):
    options = "--board", "virtual:m4f", "--row", name, "--json"
    (row,) = bitwing("bench", *options).json["rows"]
    assert (row["heap_bytes"], row["baseline_heap_bytes"] > 0) == (0, True)
    assert row["in_c"] is None if "recorded" in name else 2000 < row["in_c"] < row["ours"]


def test_c_that_differs_from_the_desktop_is_no_limit(monkeypatch):
    flown = stretch("quad_tick", 0)
    monkeypatch.setitem(in_c._FORMS, "neg", "~{}")
    start, emulator = flown.aircraft.baked.control().block, profile("virtual:m4f").emulator
    with pytest.raises(BoardError, match="differs from the desktop on the Cortex-M4F"):
        in_c.instructions_in_c(emulator, flown.aircraft.tick, start, flown.inputs)


def test_each_baseline_computes_what_the_exact_tier_does():
    with open_board("virtual:m4f") as board:
        for row in rows():
            board.repl.interrupt(soft_reset=True)
            load_baseline(board, row)
            for case in row.cases(0)[1][:10]:
                expected = [float(value) for value in row.operation.reference(*map(Fix128, case))]
                floats = board.repl.run(
                    "r = function(*case)\nresult = baseline._RESULTS if r is None else [r]",
                    case=case,
                )
                size = max(map(abs, expected))
                assert floats[: len(expected)] == pytest.approx(expected, abs=1e-5 * size)


@pytest.mark.parametrize("name", TICK_ROWS)
def test_each_float_tick_gives_the_integer_ticks_pulses(name):
    flown = stretch(name, 0)
    step = f"""
result = []
for case in cases:
    io.BytesIO(case).readinto(memoryview(block)[{INPUTS}:{CONSTANTS}])
    function(block)
    result.append(list(block[{PULSES}:{PULSES + len(flown.pulses[0])}]))
"""
    with open_board("virtual:m0") as board:
        ensure_code(board)
        load_tick_baseline(board, flown)
        pulses = [
            row
            for at in range(0, 100, 10)
            for row in board.repl.run(step, cases=flown.inputs[at : at + 10])
        ]
    assert np.ptp(flown.pulses, axis=0).max() > 40
    assert np.abs(np.subtract(pulses, flown.pulses)).max() <= 3
