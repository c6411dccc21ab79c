import random

import numpy as np
import pytest

from bitwing import batch
from bitwing.bench import numpy_wing
from bitwing.bench.rows import rows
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
    for count in (0, 1, 7, 8, 9):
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
