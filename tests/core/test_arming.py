"""When the motors may turn, and why not."""

import math

import pytest

from bitwing_core.control import layout as at
from workbench import CHANNELS, HIGH, LOW, MIDDLE, Bench, edited

STOPPED = [1000] * 4
COUNTS_PER_V, COUNTS_PER_DEG_S = 65535 / 36.3, 16.4


def test_it_arms_only_as_the_switch_goes_on_and_the_switch_disarms():
    bench = Bench("quad")
    bench.run(2)
    assert (bench.refusals, bench.pulses) == ([], STOPPED)
    assert bench.run(0.1, arm=HIGH) == at.ARMED
    assert all(1050 < pulse < 1150 for pulse in bench.pulses)
    assert (bench.run(0.02, arm=LOW), bench.pulses) == (at.DISARMED, STOPPED)


@pytest.mark.parametrize("name", ["quad", "glider"])
def test_a_switch_that_was_on_at_power_up_or_through_a_dropout_does_not_arm(name):
    bench = Bench(name)
    assert (bench.run(3, arm=HIGH), bench.refusals) == (at.DISARMED, ["switch_left_on"])
    bench.run(0.1, arm=LOW)
    assert (bench.run(0.6, fresh=5), bench.refusals) == (at.DISARMED, ["no_radio"])
    assert (bench.run(1, arm=HIGH), bench.refusals) == (at.DISARMED, ["switch_left_on"])


def tilted(degrees):
    angle = math.radians(degrees)
    return {at.ACCEL: round(2048 * math.sin(angle)), at.ACCEL + 2: round(2048 * math.cos(angle))}


def cells_at(volts):
    return {at.BATTERY: round(4 * volts * COUNTS_PER_V)}


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ({at.CHANNELS + 3: 400}, "throttle_high"),
        (tilted(30), "tilted"),
        (tilted(170), "tilted"),
        ({at.ACCEL + 2: 0}, "no_gravity"),
        ({at.BATTERY: 9000}, "bad_battery"),
        (cells_at(6.3), "bad_battery"),
        (cells_at(2.75), "low_battery"),
        ({at.GYRO: 2000}, "not_calibrated"),
        ({at.GYRO + 2: round(15 * COUNTS_PER_DEG_S)}, "not_calibrated"),
    ],
)
def test_each_refusal_is_named_and_outlasts_its_cause(words, reason):
    bench = Bench("quad")
    usual = {place: bench.block[place] for place in words}
    for place, word in words.items():
        bench.block[place] = word
    bench.run(3)
    assert bench.refusals == [reason]
    assert (bench.run(0.1, arm=HIGH), bench.pulses) == (at.DISARMED, STOPPED)
    for place, word in usual.items():
        bench.block[place] = word
    assert (bench.run(3), bench.refusals) == (at.DISARMED, ["switch_left_on", reason])
    bench.run(10, arm=LOW)
    assert bench.run(0.1, arm=HIGH) == at.ARMED


def test_it_arms_on_a_slope_of_20_degrees():
    bench = Bench("quad")
    for place, word in tilted(20).items():
        bench.block[place] = word
    bench.run(2)
    assert bench.run(0.1, arm=HIGH) == at.ARMED


@pytest.mark.parametrize("name", ["quad", "glider"])
def test_it_does_not_arm_once_its_imu_is_lost(name):
    bench = Bench(name)
    bench.run(2)
    bench.run(0.3, fresh=6)
    assert bench.refusals == ["no_imu"]
    assert bench.run(0.1, fresh=6, arm=HIGH) == at.DISARMED


@pytest.mark.parametrize("motion", ["rolled", "shaken", "rocked"])
def test_no_motion_before_arming_is_learnt_as_bias(motion):
    bench = Bench("quad")
    for tick in range(150):
        time_s, wave = tick * 0.02, math.sin(tick * 0.9)
        if motion == "rolled":
            bench.block[at.GYRO] = round(15 * COUNTS_PER_DEG_S)
            angle = math.radians(15 * (time_s - 1.5))
            bench.block[at.ACCEL + 1] = round(2048 * math.sin(angle))
            bench.block[at.ACCEL + 2] = round(2048 * math.cos(angle))
        elif motion == "shaken":
            bench.block[at.ACCEL] = round(600 * wave)
        else:
            bench.block[at.GYRO] = round(10 * COUNTS_PER_DEG_S * wave)
        bench.run(0.02)
    assert bench.run(0.02, arm=HIGH) == at.DISARMED
    assert "not_calibrated" in bench.refusals


def test_a_cheap_gyros_bias_is_learnt_at_rest_and_not_while_armed():
    bench = Bench("quad")
    bench.block[at.GYRO] = round(15 * COUNTS_PER_DEG_S)
    bench.run(5)
    assert bench.run(0.1, arm=HIGH) == at.ARMED
    assert math.degrees(bench.signals["roll_bias_rad_s"]) == pytest.approx(15, abs=0.1)
    bench.block[at.GYRO + 2] = round(4 * COUNTS_PER_DEG_S)
    bench.run(3)
    assert math.degrees(bench.signals["yaw_bias_rad_s"]) == pytest.approx(0, abs=0.1)


@pytest.mark.parametrize("name", ["quad", "glider"])
def test_the_switch_disarms_in_flight(name):
    assert Bench(name).airborne().run(0.02, arm=LOW) == at.DISARMED


def test_a_radio_lost_on_the_ground_stops_the_motors_at_once():
    bench = Bench("quad")
    bench.run(2)
    assert bench.run(0.1, arm=HIGH) == bench.run(0.48, fresh=1) == at.ARMED
    assert (bench.run(0.06, fresh=1), bench.pulses) == (at.DISARMED, STOPPED)
    assert bench.run(1) == at.DISARMED


@pytest.mark.parametrize(("name", "rotors"), [("quad", 4), ("hexa", 6), ("octo", 8)])
def test_every_rotor_starts_answers_the_sticks_from_its_own_side_and_stops(name, rotors):
    bench = Bench(name)
    bench.run(2)
    assert bench.pulses == [1000] * rotors
    mounts = bench.aircraft.vehicle.airframe.rotor["main"].mounts
    sides = {
        "roll": [-float(each.position_m.y) for each in mounts],
        "pitch": [-float(each.position_m.x) for each in mounts],
        "yaw": [1 if each.spin == "ccw" else -1 for each in mounts],
    }
    for stick, side in sides.items():
        bench = Bench(name).airborne()
        hover = bench.pulses
        assert min(hover) > 1300
        bench.run(0.04, **{stick: MIDDLE + 200})
        for now, before, arm in zip(bench.pulses, hover, side, strict=True):
            assert arm == 0 or (now - before) * arm > 0
        assert (bench.run(0.02, arm=LOW), bench.pulses) == (at.DISARMED, [1000] * rotors)


def test_reversed_and_trimmed_channels_give_the_same_flight(tmp_path):
    tables = "".join(f"[control.radio.{n}]\nreversed = true\ntrim_counts = 30\n" for n in CHANNELS)
    usual, odd = Bench("quad"), Bench(edited(tmp_path, "quad", more=tables))
    sticks = dict(zip(CHANNELS, [MIDDLE] * 3 + [LOW] * 3, strict=True))
    moves = {}, {"arm": HIGH}, {"throttle": 1100, "roll": 1300, "pitch": 700, "yaw": 1500}
    for seconds, move in zip((2, 0.1, 0.1, 0.1), (*moves, {"mode": HIGH}), strict=True):
        sticks |= move
        usual.run(seconds, **sticks)
        odd.run(seconds, **{name: LOW + HIGH + 30 - counts for name, counts in sticks.items()})
        assert odd.pulses == pytest.approx(usual.pulses, abs=1)
    assert (odd.signals["mode"], odd.signals["flight_mode"]) == (at.ARMED, 0)
    assert len(set(odd.pulses)) == 4


@pytest.mark.parametrize(
    ("more", "modes"),
    [("", [1, 1, 2, 0]), ('[control.radio.mode]\nlow = "Height"\nhigh = "angle"', [2, 2, 2, 1])],
)
def test_the_switch_picks_the_flight_mode_and_with_none_it_is_the_low_one(tmp_path, more, modes):
    bench, seen = Bench(edited(tmp_path, "quad", more=more)).airborne(), []
    for counts in (0, LOW, MIDDLE, HIGH):
        bench.run(0.02, mode=counts)
        seen.append(bench.signals["flight_mode"])
    assert seen == modes


@pytest.mark.parametrize(
    ("more", "message"),
    [
        ("[control.radio.roll]\nchannel = 3", "both roll and throttle on channel 3"),
        ("[control.radio.mode]\nchannel = 6.5", "whole number"),
        ("[control.radio.throttle]\ntrim_counts = -180", "outside 0 to 4095"),
        ('[control.radio.mode]\nlow = "acro"', "angle or height or rate"),
    ],
)
def test_a_channel_map_that_cannot_be_is_refused(bitwing, tmp_path, more, message):
    bitwing("new", path := tmp_path / "quad.toml")
    path.write_text(path.read_text() + more)
    result = bitwing("show", path)
    assert (result.status, message in result.err) == (2, True), result.err
