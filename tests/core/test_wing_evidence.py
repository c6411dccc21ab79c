"""What a wing takes for a gyro's bias, and for a throw."""

import math

import pytest

from bitwing_core.control import layout as at
from workbench import HIGH, LOW, Bench

TURN_DEG_S = 4


def started_up(sink_m_s):
    """In a turn so slow and steady that it could be a bias."""
    bench = Bench("two-metre")
    bench.block[at.GYRO + 2], bench.block[at.TEMPERATURE] = -round(16.4 * TURN_DEG_S), 1500
    for tick in range(500):
        # A metre is 12 Pa, and a count a sixteenth of one. A barometer never repeats itself.
        bench.block[at.PRESSURE] = round(16 * (100_000 + 12 * sink_m_s * tick / 50)) + tick % 2
        bench.run(0.02, fresh=3, arm=LOW if tick < 499 else HIGH)
    return bench


def test_at_rest_it_is_a_bias():
    bench = started_up(0)
    assert bench.signals["yaw_bias_rad_s"] == pytest.approx(math.radians(TURN_DEG_S), abs=0.002)
    assert bench.block[at.MODE] == at.ARMED


@pytest.mark.parametrize("sink_m_s", [0.35, -1])
def test_sinking_or_climbing_it_is_not_and_the_wing_stays_with_its_pilot(sink_m_s):
    bench = started_up(sink_m_s)
    assert bench.signals["yaw_bias_rad_s"] == 0
    assert (bench.block[at.MODE], "not_calibrated" in bench.refusals) == (at.DISARMED, True)


@pytest.mark.parametrize(("load_g", "is_thrown"), [(1, True), (8, False)])
def test_a_forward_force_is_a_throw_unless_it_is_a_wings_lift_in_a_hard_pull(load_g, is_thrown):
    bench = Bench("dlg").airborne()
    bench.block[at.ACCEL], bench.block[at.ACCEL + 2] = round(1.3 * 2048), load_g * 2048
    bench.run(0.3)
    assert bench.signals["is_thrown"] == is_thrown
