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
from bitwing_core.scales import ANGLE_DEG, RATIO


@pytest.mark.parametrize("name", ["atan2", "hover_power", "rotor_load", "wing_load"])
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


def test_the_numpy_baseline_computes_the_same_load():
    row = next(row for row in rows() if row.name == "wing_load")
    words, floats = (
        np.array(cases).T
        for cases in row._replace(ranges=[(0, 0), (5, 30), *[(-9, 9)] * 2, *row.ranges[4:]]).cases(
            0
        )
    )
    wing = row.airframe["wing"]
    ours = wing.force_n.si(
        batch.run(flight.wing_load, wing.block, *words).block[flight.FORCE : flight.FORCE + 3]
    )
    assert numpy_wing.wing_load(row.constants, floats[1:7], *floats[7:])[:3] == pytest.approx(
        ours, abs=0.05
    )
