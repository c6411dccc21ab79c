"""Lift-off, landing and crashes that the simulator's flat ground cannot stage."""

import math

import pytest

from bitwing_core.control import layout as at
from bitwing_core.control.modes import AIRBORNE, CRASHED, ON_GROUND
from workbench import HIGH, LOW, Bench


def rolled(degrees, force_g=1):
    """In flight, and then held at this angle, or with no force falling at it."""
    bench, angle = Bench("quad").airborne(), math.radians(degrees)
    bench.signals["down_y"], bench.signals["down_z"] = math.sin(angle), math.cos(angle)
    bench.block[at.ACCEL + 1] = round(2048 * force_g * math.sin(angle))
    bench.block[at.ACCEL + 2] = round(2048 * force_g * math.cos(angle))
    return bench


def test_one_that_is_caught_at_a_steep_angle_stops_in_a_second():
    bench = rolled(60)
    assert bench.run(0.9) == at.ARMED
    assert (bench.run(0.2), bench.signals["phase"]) == (at.DISARMED, CRASHED)


def test_one_that_falls_out_of_control_has_four_seconds_to_recover():
    bench = rolled(90, force_g=0)
    bench.signals["climb_m_s"] = -5
    assert (bench.run(3.8), bench.run(0.4)) == (at.ARMED, at.DISARMED)


def test_exactly_on_its_back_it_still_rolls_upright():
    bench = rolled(180, force_g=0)
    bench.run(0.1)
    assert abs(bench.signals["roll_demand"]) > 0.1


def test_one_that_is_dropped_at_idle_is_flying_and_so_lands_if_the_radio_goes():
    bench = Bench("quad")
    bench.run(2)
    assert (bench.run(0.1, arm=HIGH), bench.signals["phase"]) == (at.ARMED, ON_GROUND)
    bench.block[at.ACCEL + 2] = 0
    assert (bench.run(0.6, fresh=at.FRESH_IMU), bench.signals["phase"]) == (at.FAILSAFE, AIRBORNE)


def test_throttle_that_never_lifted_it_is_no_flight_and_it_stays_armed():
    bench = Bench("quad").airborne()
    assert (bench.run(6, throttle=LOW), bench.signals["phase"]) == (at.ARMED, ON_GROUND)


def test_a_touchdown_that_clips_the_accelerometer_ends_the_sink_and_teaches_nothing():
    bench = Bench("quad").airborne()
    bench.signals["climb_m_s"], bench.block[at.ACCEL + 2] = -2.8, 32767
    # Hard ground stops it within these four ticks, of which the IMU reads 1.8 m/s.
    bench.run(0.016, 4000)
    assert (bench.signals["climb_m_s"], bench.signals["phase"]) == (
        pytest.approx(0, abs=0.1),
        AIRBORNE,
    )
    assert bench.signals["hover_ratio"] == pytest.approx(1, abs=0.01)
