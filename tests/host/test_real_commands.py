"""Kernels in real numbers on a board, in `batch.run`, and under each command."""

import math
import re
import sys

import numpy as np
import pytest

from bitwing import batch
from bitwing.compiler.expressions import Expressions
from bitwing.compiler.own import load_kernels
from bitwing.compiler.real import products, scale
from bitwing.compiler.real.fixed import Fixed
from bitwing.deploy.install import ensure_code
from bitwing.deploy.package import own_files
from bitwing.kernels import INPUT_LIMITED, WRONG_BLOCK, Vector
from bitwing.link.board import open_board
from bitwing.link.repl import BoardException
from real_support import loaded, written
from support import ROOT

HEIGHT, NOTCH = (ROOT / "examples" / name for name in ("height_filter.py", "notch.py"))
LAWS = """
    class Sum(State):
        total: Annotated[float, Real(-100, 100, step=2**-10)] = 1
        calls: Annotated[int, Between(0, 1000)]
        last: Annotated[Vector, Real(-10, 10)]

    @kernel
    def add(state: Sum, x: Annotated[float, Real(-10, 10, step=0.25)], on: bool) -> float:
        state.total += x * on
        state.calls += 1
        return state.total

    @kernel
    def keep(state: Sum, v: Annotated[Vector, Real(-10, 10)]) -> None:
        state.last = v

    @kernel
    def scaled(v: Annotated[Vector, Real(-10, 10)], n: Annotated[int, Between(0, 4)]) -> Vector:
        return v * n
"""


@pytest.fixture(scope="module")
def laws(tmp_path_factory):
    return loaded(tmp_path_factory.mktemp("laws"), LAWS)


@pytest.fixture(scope="module")
def on_board(laws):
    with open_board("virtual:m0") as board:
        ensure_code(board, own_files("armv6m", [laws]))
        start = "from bitwing_board.own.law import *\nblock = add_si.new_block()\n"
        yield lambda code: board.repl.run(start + code)


def test_the_board_converts_by_name(on_board):
    assert on_board("result = add_si(block, 2.5, True), add_si(block, on=1, x=-1)") == (3.5, 2.5)
    assert on_board("result = scaled_si(block, (1, -2, 0.5), n=3)") == (3, -6, 1.5)
    code = "add_si.write(block, total=1e9, calls=7)\nkeep_si(block, [1, 2, 3])\n"
    code += "result = [add_si.read(block, name) for name in ('total', 'calls', 'last')]"
    assert on_board(code) == [100, 7, (1, 2, 3)]


def test_the_board_and_a_batch_round_an_input_alike(on_board, laws):
    ties = [0.125, 0.375, -0.125, -0.375, 0.625, 1e30]
    found = on_board(f"result = [add_si(block, x, 1) for x in {ties}], block[1]")
    assert found == (batch.run(laws.add, ties, True).returned.tolist(), INPUT_LIMITED)


def test_the_viper_call_leaves_the_heap_alone(on_board):
    code = """\
import micropython
def locked(word):
    micropython.heap_lock()
    returned = add(block, word, 1)
    micropython.heap_unlock()
    return returned
result = add_si.si(locked(add_si.word('x', 4.25)))
"""
    assert on_board(code) == 5.25


def test_the_kernel_writes_only_its_flag_in_a_wrong_block(on_board):
    code = "from array import array\nwrong = array('i', [0] * 30)\n"
    code += "result = add(memoryview(wrong)[:2], 4, 1), list(wrong)"
    assert on_board(code) == (0, [0, WRONG_BLOCK] + [0] * 28)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("add_si(block[:-1], 1, 1)", "make one with new_block"),
        ("add_si(list(block), 1, 1)", "make one with new_block"),
        ("block[0] = 0\nadd_si.write(block, total=1)", "make one with new_block"),
        ("scaled_si(block[:3], (1, 2, 3), 1)", "make one with new_block"),
        ("add_si(block, 1)", "it takes a block, and then: x, on"),
        ("add_si(block, 1, x=1)", "it takes a block, and then: x, on"),
        ("add_si(block, float('nan'), 1)", "a value of x is not a number"),
        ("add_si.read(block, 'totl')", "there is no totl, only: calls, last, returned, total"),
        ("add_si.word('y', 1)", "there is no y, only: on, x"),
        ("add_si.read(block, 'returned')", "use si"),
        ("scaled_si.si(0)", "the results are in the block"),
        ("keep_si(block, (1, 2))", "v takes 3 numbers"),
    ],
)
def test_the_board_explains_a_wrong_call(on_board, call, message):
    with pytest.raises(BoardException, match=message):
        on_board(call)


def test_a_batch_takes_its_arguments_by_position_or_by_name(laws):
    start = laws.Sum(total=5)
    assert batch.run(laws.add, [1, 2], True).returned.tolist() == [2, 4]
    assert batch.run(laws.add, on=[0.3, 0, -1], x=2).returned.tolist() == [3, 3, 5]
    assert batch.run(laws.add, start, [1, 2], 1).state["total"].tolist() == [6, 8]
    assert batch.run(laws.add, [1, 2], 1, state=start).state["calls"].tolist() == [1, 2]
    assert start.total == 5


def test_a_batch_broadcasts_vectors(laws):
    rows = np.arange(6.0).reshape(2, 1, 3)
    found = batch.run(laws.scaled, rows, [1, 2, 4]).returned
    assert type(found) is Vector
    assert np.stack(found, -1).tolist() == (rows * [[1], [2], [4]]).tolist()
    assert batch.run(laws.scaled, Vector([1, 2], 3, 4), 2).returned.x.tolist() == [2, 4]
    kept = batch.run(laws.keep, rows)
    assert (kept.returned, kept.state["last"].z.tolist()) == (None, [[2], [5]])


def test_a_batch_may_be_empty_or_one_call(laws):
    assert batch.run(laws.add, [], True).returned.shape == (0,)
    assert batch.run(laws.scaled, np.zeros((0, 3)), 1).returned.y.shape == (0,)
    assert batch.run(laws.add, 2, True).returned == 3


@pytest.mark.parametrize(
    ("name", "given", "message"),
    [
        ("add", ([1, math.nan], 1), "a value of x is not a number"),
        ("add", (1,), "add takes: state, x, on"),
        ("add", (1, 2, 3), "add takes: state, x, on"),
        ("add", ([1, 2], [1, 0, 1]), "broadcast"),
        ("scaled", ([1, 2], 1), "v must have 3 components, not 2"),
        ("scaled", ([1, 2, 3], 1.5), "n is an int, and a value of it is not whole"),
    ],
)
def test_a_batch_explains_a_wrong_call(laws, name, given, message):
    with pytest.raises((TypeError, ValueError), match=message):
        batch.run(getattr(laws, name), *given)


def test_build_shows_each_values_format(bitwing):
    out = bitwing("build", "--viper", "--kernel", HEIGHT).out
    assert re.search(r"# input +barometer_m +-500 to 5000 +Q7 +0.0078", out)
    assert re.search(r"# word \d+ +climb_m_s +-60 to 60 +Q20", out)
    assert re.search(r"# height_filter.py:20 +error +-10 to 10 +Q\d+", out)
    assert re.search(r"# result +returned +-60 to 60 +Q\d+", out)


def test_bench_sets_a_kernel_against_its_floats(bitwing):
    rows = bitwing("bench", "--board", "virtual:m0", "--kernel", NOTCH, "--json").json["rows"]
    assert [(row["name"], row["heap_bytes"]) for row in rows] == [("notch", 0)]
    assert rows[0]["baseline_heap_bytes"] > 0


def verify(bitwing, path, *options):
    return bitwing("verify", "--board", "virtual:m0", "--cases", 400, "--kernel", path, *options)


def test_verify_passes_the_examples(bitwing):
    result = verify(bitwing, HEIGHT, "--kernel", NOTCH, "--json")
    assert (result.status, result.json["proved"]) == (0, {"follow": True, "notch": True})
    assert 0 < result.json["worst_errors"]["follow"] < 0.1
    assert 0 < result.json["worst_errors"]["notch"] < 0.005


DRIFTING = """
    class Sum(State):
        total: Annotated[float, Real(-100, 100, step=0.1, within=0.01)]

    @kernel
    def law(state: Sum, x: Ten) -> None:
        state.total += x * 0.001
"""


def test_verify_and_flash_fail_beyond_within(bitwing, tmp_path):
    path = written(tmp_path, DRIFTING)
    verified = verify(bitwing, path)
    flashed = bitwing("flash", "quad", "--board", tmp_path / "no-such-port", "--kernel", path)
    assert (verified.status, flashed.status) == (1, 1)
    for text in (verified.out, flashed.err):
        assert re.search(r"total is \S+ from floats at case", text)
        assert "finer `step`" in " ".join(text.split())


def test_verify_takes_cases_in_si(bitwing, tmp_path):
    path = written(tmp_path, DRIFTING)
    (tmp_path / "cases.csv").write_text("x\n2\n2\n-1\n")
    several = verify(bitwing, path, "--inputs", tmp_path / "cases.csv", "--json").json
    one = verify(bitwing, path, "--case", "x=7.5", "--json").json
    assert (several["cases"], several["worst_errors"]) == (3, {"law": pytest.approx(0.004)})
    assert (one["cases"], one["worst_errors"]) == (1, {"law": pytest.approx(0.0075)})


def test_an_integer_kernel_is_proved_or_only_tested(bitwing, tmp_path):
    source = """\
        @kernel
        def sure(block: Words, x: Annotated[int, Between(-9, 9)]) -> int:
            return x * x
        @kernel
        def unsure(block: Words, x: Annotated[int, Between(-9, 9)]) -> int:
            return 100 // (2 * x + 1)
    """
    path = written(tmp_path, source)
    assert verify(bitwing, path, "--json").json["proved"] == {"sure": True, "unsure": False}
    result = verify(bitwing, path)
    assert result.status == 0
    assert re.search(r"unsure is tested, not proved: \S*law.py:10", result.out)


def test_source_that_fails_on_floats_is_reported_with_its_line(bitwing, tmp_path):
    source = "@kernel\ndef law(x: Ten) -> float:\n    return sum([x] + (x, 1.0))\n"
    result = verify(bitwing, written(tmp_path, source))
    assert result.status == 2
    assert "law.py:7: it must also run on floats" in " ".join(result.err.split())


PRODUCT = """
    @kernel
    def law(x: Ten, y: Ten) -> Annotated[float, Real(-200, 200, within=0.001)]:
        return x * y - x
"""


def test_a_fault_in_the_viper_back_end_is_a_mismatch(bitwing, tmp_path, monkeypatch):
    right = Expressions._binary

    def wrong(self, operation, *operands):
        text = right(self, operation, *operands)
        return f"({text} + 64)" if operation == "*" else text

    path = written(tmp_path, PRODUCT)
    assert verify(bitwing, path).status == 0
    monkeypatch.setattr(Expressions, "_binary", wrong)
    result = verify(bitwing, path, "--json")
    assert result.status == 1
    assert result.json["mismatches"] > 0


def test_a_scale_that_overflows_is_refused_by_the_prover(tmp_path, monkeypatch, bitwing):
    def unchecked(path, a, b, tolerance):
        word = path.bounded(path.let("*", a.word, b.word), path.span(a.word))
        return Fixed(word, a.bits + b.bits)

    monkeypatch.setattr(scale, "multiply", unchecked)
    result = verify(bitwing, written(tmp_path, PRODUCT))
    assert result.status == 2
    assert re.search(r"law.py:8: .*cannot be proved safe", " ".join(result.err.split()))


def test_a_wrong_scale_is_a_difference_from_floats(bitwing, tmp_path, monkeypatch):
    def halved(*given):
        word, bits = products.multiply(*given)
        return Fixed(word, bits + 1)

    monkeypatch.setattr(scale, "multiply", halved)
    result = verify(bitwing, written(tmp_path, PRODUCT), "--json")
    assert (result.status, result.json["mismatches"]) == (1, 0)
    assert result.json["worst_errors"]["law"] == pytest.approx(50, rel=0.01)


def test_loading_leaves_no_module_behind():
    assert load_kernels(NOTCH).__name__ not in sys.modules
