import pytest

from bitwing.bench.on_board import load_baseline
from bitwing.bench.rows import rows
from bitwing.link.board import open_board
from bitwing_core.exact.fix128 import Fix128


def test_a_row_has_both_sides_and_their_heap(bitwing):
    (row,) = bitwing("bench", "--board", "virtual:m4f", "--row", "thrust", "--json").json["rows"]
    assert (row["name"], row["board"], row["unit"]) == ("thrust", "virtual:m4f", "instructions")
    assert row["speedup"] == row["baseline"] / row["ours"]
    # Three float products, each boxed in a 16-byte block.
    assert (row["heap_bytes"], row["baseline_heap_bytes"]) == (0, 48)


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
