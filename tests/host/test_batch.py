import random
from array import array

import numpy as np
import pytest

from bitwing import batch
from bitwing.bench import numpy_wing
from bitwing.bench.rows import rows
from bitwing.compiler import llvm
from bitwing.compiler.lanes import vector_loop
from bitwing.compiler.vectors import LANES
from bitwing.verify.cases import random_cases
from bitwing.verify.plan import subjects
from bitwing_core import flight
from bitwing_core.baked import new_block
from bitwing_core.scales import ANGLE_DEG, ANGLE_RAD, RATIO
from support import module_from


@pytest.mark.parametrize(
    "name", ["atan2", "length", "hover_power", "coefficients", "rotor_load", "wing_load"]
)
def test_arrays_give_the_bits_that_single_calls_do(name):
    operation = subjects(["quad", "glider"], [name])[0].operation
    cases = list(random_cases(operation, 2000, random.Random(1)))
    returned, words = batch.run(
        operation.kernel,
        operation.part.block if operation.part else new_block(),
        *np.array(cases).T,
    )
    for n, case in enumerate(cases):
        expected = np.frombuffer(operation.answer(case), np.int32)
        assert [returned[n], *words[1 : len(expected), n]] == list(expected)


def test_inputs_broadcast_and_convert_and_floats_are_refused():
    degrees = np.arange(-720, 720, 7.5).reshape(2, -1)
    words = batch.run(flight.sin_cos, new_block(), batch.to_words(ANGLE_DEG, degrees)).block
    assert RATIO.si(words[flight.SINE]) == pytest.approx(np.sin(np.radians(degrees)), abs=4e-6)
    with pytest.raises(TypeError, match="to_words"):
        batch.run(flight.sin_cos, new_block(), degrees)
    with pytest.raises(ValueError, match="must lie between"):
        batch.run(flight.sin_cos, new_block(), [1 << 31])


def test_long_and_short_arrays_give_the_same_words():
    angles = np.random.default_rng(0).integers(-(2**31), 2**31, 200_003)
    whole = batch.run(flight.sin_cos, new_block(), angles).block
    assert RATIO.si(whole[flight.SINE]) == pytest.approx(np.sin(ANGLE_RAD.si(angles)), abs=4e-6)
    for count in (0, 1, 2, LANES - 1, LANES, LANES + 1):
        part = batch.run(flight.sin_cos, new_block(), angles[:count]).block
        assert np.array_equal(part, whole[:, :count])


LAWS = """
    from bitwing.kernels import Words, kernel
    @kernel
    def total(block: Words, x: int) -> int:
        block[10] += x
        return block[10]
    @kernel
    def look_up(block: Words, index: int, divisor: int) -> int:
        return block[index] // divisor if index >= 10 else -1
    @kernel
    def unannotated(block: Words, x: int):
        block[10] += 1
        return x + block[10]
    @kernel
    def preset_gain(block: Words, x: int) -> int:
        return x * block[2]
    @kernel
    def total_in_header(block: Words, x: int) -> int:
        block[2] += x
        return block[2]
    @kernel
    def last_even(block: Words, x: int) -> None:
        if not x & 1:
            block[2] = x
"""


def test_a_state_carries_on_and_a_faulty_case_raises(tmp_path):
    laws, block = module_from(tmp_path, LAWS), new_block(12)
    assert list(batch.run(laws.total, block, range(1, 11)).returned[-2:]) == [45, 55]
    block[11] = -7
    assert list(batch.run(laws.look_up, block, [11, -(10**9)], [2, 0]).returned) == [-4, -1]
    with pytest.raises(IndexError):
        batch.run(laws.look_up, block, 12, 1)
    with pytest.raises(ZeroDivisionError):
        batch.run(laws.look_up, block, 11, 0)


def test_a_block_is_used_as_a_loop_of_calls_would_use_it(tmp_path):
    laws, block = module_from(tmp_path, LAWS), new_block(12)
    block[2] = 7
    assert list(batch.run(laws.unannotated, block, [1, 2, 3]).returned) == [2, 4, 6]
    gained = batch.run(laws.preset_gain, block, [1, 2, 3])
    assert (list(gained.returned), list(gained.block[2])) == ([7, 14, 21], [7, 7, 7])
    assert list(batch.run(laws.total_in_header, block, [1, 2, 3]).returned) == [8, 10, 13]
    assert list(batch.run(laws.last_even, block, [1, 2, 3, 4]).block[2]) == [7, 2, 2, 4]
    assert list(block) == [0, 0, 7] + [0] * 9


@pytest.mark.parametrize("state", ["pass", "block[10] += 1"], ids=["lanes", "in turn"])
@pytest.mark.parametrize(
    ("formula", "x", "kind", "message"),
    [
        ("x * x >> 8", 100_000, OverflowError, "10000000000 does not fit"),
        ("x * x * x * x * x >> 8", 1 << 16, OverflowError, "4294967296 does not fit"),
        ("-x >> 1", -(2**31), OverflowError, "2147483648 does not fit"),
        ("(x + 1) - (x << 1)", 2**30, OverflowError, "2147483648 does not fit"),
        ("1000 >> x", 32, OverflowError, "a shift by 32"),
        ("x // 1000", 5 - 2**31, OverflowError, "viper overflows"),
        ("outside(1, x, 5)", 6, OverflowError, "the limits 6 and 5"),
        ("block[x + 10]", -11, IndexError, "index -1 is negative"),
    ],
)
def test_where_a_board_would_differ_it_raises_with_the_line(
    tmp_path, state, formula, x, kind, message
):
    source = "from bitwing.kernels import *\n@kernel\ndef f(block: Words, x: int) -> int:\n"
    law = module_from(tmp_path, f"{source}    {state}\n    return {formula}").f
    assert list(batch.run(law, new_block(12), [1] * 9).returned) == [law(new_block(12), 1)] * 9
    with pytest.raises(kind, match=rf"py:5: {message}.*x={x}\)\n  at call 10$"):
        batch.run(law, new_block(12), [1] * 9 + [x, 1])


BRANCHES = """
    from bitwing.kernels import *
    @kernel
    def law(block: Words, x: int, mode: int) -> int:
        y = limit(block, x, -900, 900, 4)
        block[2] = 0
        if mode:
            for _ in range(8):
                y = y * 3 % 1001
        if x > 990:
            for _ in range(8):
                y = y + (x >> 3) if y < 400 else y - (x >> 3)
            block[2] = block[x - 981]
            if x == 995:
                return -1
        return y
"""


@pytest.mark.parametrize("mode", [0, 1, "each"])
def test_a_side_that_only_some_vectors_take_gives_what_single_calls_do(tmp_path, monkeypatch, mode):
    law, block = module_from(tmp_path, BRANCHES).law, new_block(20)
    block[10:] = array("i", range(70, 80))
    xs = [*range(2 * LANES), *range(880, 1001), *[995] * 2 * LANES, -901, *range(LANES)]
    modes = [x // 20 % 2 if mode == "each" else mode for x in xs]
    expected = []
    for case in zip(xs, modes, strict=True):
        copy = block[:]
        expected.append([law(copy, *case), *copy[1:3]])
    with monkeypatch.context() as patch:
        patch.delattr(batch.words, "run_in_turn")
        found = batch.run(law, block, xs, modes if mode == "each" else mode)
    assert found.block[:3].T.tolist() == expected
    with pytest.raises(IndexError, match=f"at call {len(xs) + 1}"):
        batch.run(law, block, [*xs, 1001], 1)


def test_machine_code_is_kept_and_a_damaged_or_unusable_cache_changes_no_word(
    tmp_path, monkeypatch
):
    wing = subjects(["glider"], ["coefficients"])[0].operation.part.block
    angles = np.arange(100) << 21

    def lifts(folder):
        monkeypatch.setenv("BITWING_CACHE", str(folder))
        monkeypatch.setattr(batch.words, "_vector_loop", vector_loop)
        return batch.run(flight.coefficients, wing, angles).block[flight.LIFT].tolist()

    first = lifts(tmp_path)
    (kept,) = tmp_path.rglob("*.o")
    with monkeypatch.context() as patch:
        patch.delattr(llvm, "_object_code")
        assert lifts(tmp_path) == first
    kept.write_bytes(kept.read_bytes()[:99])
    assert lifts(tmp_path) == first
    assert lifts(kept / "no folder") == first


def test_the_numpy_baseline_computes_the_same_load():
    row = next(row for row in rows() if row.name == "wing_load")
    words, floats = (
        np.array(cases).T
        for cases in row._replace(ranges=[(0, 0), (5, 30), *[(-9, 9)] * 2, *row.ranges[4:]]).cases(
            0
        )
    )
    wing = row.airframe["wing"]
    words = [0, *words[1:]]
    ours = wing.force_n.si(
        batch.run(flight.wing_load, wing.block, *words).block[flight.FORCE : flight.FORCE + 3]
    )
    assert numpy_wing.wing_load(row.constants, floats[1:7], *floats[7:])[:3] == pytest.approx(
        ours, abs=0.05
    )
