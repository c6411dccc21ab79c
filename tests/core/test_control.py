"""The control ticks on the desktop's integers."""

import ast
import csv
import inspect
import math
import random
from array import array
from pathlib import Path
from typing import Annotated

import numpy as np
import pytest

from bitwing.compiler.real.tick import FloatTick
from bitwing.vehicles.flyable import bake_aircraft
from bitwing.vehicles.kinds import NoTickError
from bitwing.verify.ticks import tick_operation
from bitwing_core.control import attitude, glider, multirotor
from bitwing_core.control import layout as at
from bitwing_core.control.multirotor.allocation import Available, Thrusts
from bitwing_core.control.multirotor.laws import Proportional
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import Vector
from bitwing_core.flight import STATUS
from flight_logs import joined, rows_of, taken_apart
from flights import Flown, at_s, baked
from support import STORED, Signals, reference_file
from workbench import HIGH, MIDDLE, Bench, edited

COUNTS_PER_RAD_S = math.degrees(16.4)


def test_a_lost_imu_stops_a_quad_and_gives_a_glider_to_the_pilot():
    assert Bench("quad").airborne().run(0.3, fresh=2) == at.DISARMED
    bench = Bench("glider").airborne()
    assert bench.run(0.3, fresh=6, roll=HIGH) == at.MANUAL
    assert bench.pulses[:2] == [1000, 2000]


@pytest.mark.parametrize("name", ["quad", "glider"])
def test_the_timers_wrap_changes_nothing_and_a_gap_is_flown_through(name):
    plain, wrapping = Bench(name), Bench(name)
    wrapping.block[at.TIME] = at.TIME_MASK - 2_250_000
    for bench in (plain, wrapping):
        bench.airborne().run(0.2, 4000)
    assert plain.pulses == wrapping.pulses
    before = plain.pulses
    assert (plain.run(0.1, 100_000), plain.block[STATUS] & at.LONG_GAP) == (at.ARMED, at.LONG_GAP)
    assert plain.pulses == pytest.approx(before, abs=15)


def test_one_wild_sample_is_dropped_and_a_real_step_is_late_by_one():
    bench, rates = Bench("quad").airborne(), []
    for counts in (30_000, 0, 0, 9000, 9000, 9000):
        bench.block[at.GYRO] = counts
        bench.run(0.004, 4000)
        rates.append(bench.signals["roll_rate_rad_s"] * COUNTS_PER_RAD_S)
    assert rates == pytest.approx([0, 0, 0, 0, 9000, 9000], abs=2)


def test_mounting_bias_and_scale_are_data(tmp_path):
    more = "[control.sensors]\nmounting_deg = [0, 0, 90]\ngyro_counts_per_deg_s = 131\ngyro_bias_counts = [100, 0, 0]"
    bench = Bench(edited(tmp_path, "quad", more=more))
    bench.block[at.GYRO] = 100 + 13_100
    bench.run(0.02)
    assert [
        bench.signals[f"{axis}_rate_rad_s"] for axis in ("roll", "pitch", "yaw")
    ] == pytest.approx([0, math.radians(100), 0], abs=3e-4)


def tilt_deg(bench):
    x, y, z = (bench.signals[f"down_{axis}"] for axis in "xyz")
    return math.degrees(math.atan2(y, z)), math.degrees(math.atan2(-x, math.hypot(y, z)))


def test_the_attitude_stage_alone_follows_a_whole_roll():
    bench = Bench("quad").only(multirotor.estimate_motion)
    bench.signals["step_us"], bench.signals["roll_rate_rad_s"] = 4000, math.tau
    for tick in range(1, 251):
        angle = math.radians((tick - 1) * 1.44)
        bench.signals["specific_force_y_g"] = -math.sin(angle)
        bench.signals["specific_force_z_g"] = -math.cos(angle)
        bench.tick(bench.block)
        assert math.remainder(tilt_deg(bench)[0] - tick * 1.44, 360) == pytest.approx(0, abs=0.1)


def test_roll_and_pitch_stay_with_px4s_on_a_recorded_flight():
    with reference_file("imu/px4_handheld.csv").open() as file:
        rows = [list(map(float, row)) for row in list(csv.reader(file))[1:]]
    bench, errors = Bench("quad"), []
    for time_us, *readings, roll, pitch in rows:
        scales = [COUNTS_PER_RAD_S] * 3 + [2048 / 9.80665] * 3
        counts = [
            round(value * scale * sign)
            for value, scale, sign in zip(readings, scales, [1, -1, -1] * 2, strict=True)
        ]
        bench.block[at.TIME], bench.block[at.FRESH], bench.block[at.GYRO : at.GYRO + 6] = (
            int(time_us),
            1,
            array("i", counts),
        )
        bench.tick(bench.block)
        errors.append(np.subtract(tilt_deg(bench), (roll, pitch)))
    assert np.sqrt(np.mean(np.square(errors), axis=0)).max() < 0.5


def true_thrusts(bench, density, volts):
    """Of the bundled quad's rotors at these pulses, from its motors' and propellers' formulas."""
    constant, drag = 60 / (math.tau * 920), 0.008 * density * 0.254**5
    for pulse in bench.pulses:
        speed = max(
            np.roots(
                [0.11 * drag / constant, math.tau * constant, 0.055 - volts * (pulse - 1000) / 1000]
            )
        )
        yield 0.124 * density * speed**2 * 0.254**4


@pytest.mark.parametrize(
    ("pressure", "celsius", "volts"), [(101_325, 15, 16.8), (70_000, 30, 16), (95_000, -10, 14.8)]
)
def test_half_throttle_holds_the_weight_in_any_air_on_any_battery(pressure, celsius, volts):
    bench = Bench("quad")
    bench.block[at.PRESSURE], bench.block[at.TEMPERATURE] = pressure * 16, celsius * 100
    bench.block[at.BATTERY] = round(volts / 36.3 * 65535)
    bench.airborne()
    density, weight = pressure / 287.053 / (celsius + 273.15), 2 * 9.80665
    assert sum(true_thrusts(bench, density, volts)) == pytest.approx(weight, rel=0.005)
    assert bench.signals["hover_power_w"] == pytest.approx(
        weight**1.5 / math.sqrt(2 * density * math.pi * 0.254**2), rel=0.005
    )


class Rotors(State):
    thrust: Annotated[tuple[float, float, float, float], Real(0, 2, step=1e-4)]


def most_is_nine_tenths() -> Available:
    return Available(0.9)


def keep_thrusts(rotors: Rotors, thrusts: Thrusts) -> None:
    rotors.thrust = thrusts.rotors


def test_allocation_gives_up_yaw_then_collective_then_tilt():
    bench = Bench("quad").only(most_is_nine_tenths, multirotor.allocate, keep_thrusts)
    block = bench.block

    def achieved(collective, *demands):
        bench.signals["collective"] = collective
        bench.set("{}_demand", *demands)
        bench.tick(block)
        thrusts = np.array([bench.signals[f"thrust_{n}"] for n in (1, 2, 3, 4)])
        assert 0.019 < thrusts.min() <= thrusts.max() < 0.901
        return (
            np.array([[1, 1, 1, 1], [-1, 1, 1, -1], [1, -1, 1, -1], [1, 1, -1, -1]]) @ thrusts / 4
        )

    assert achieved(0.4, 0.1, 0.05, 0.1) == pytest.approx([0.4, 0.1, 0.05, 0.1], abs=1e-3)
    assert achieved(0.3, 0.1, 0, -0.9) == pytest.approx([0.3, 0.1, 0, -0.18], abs=1e-3)
    assert achieved(0.05, 0.2, 0, 0.5) == pytest.approx([0.22, 0.2, 0, 0], abs=1e-3)
    assert achieved(0.85, 0.2, 0, 0.5) == pytest.approx([0.7, 0.2, 0, 0], abs=1e-3)
    _, roll, pitch, _ = achieved(0.4, 0.8, 0.4, 0)
    assert (roll / pitch, block[STATUS]) == (pytest.approx(2, abs=0.01), at.TILT_SATURATED)


def test_the_integrals_are_alike_at_any_rate():
    integrals = []
    for step_us in (1000, 8000):
        bench = Bench("quad").airborne()
        bench.signals["aloft"] = True
        bench.run(0.4, step_us, roll=MIDDLE + 100)
        integrals.append(bench.signals["roll_integral"])
    assert integrals[0] == pytest.approx(integrals[1], rel=0.03)
    assert integrals[0] > 2**-8


def saturated_in_tilt(outputs: at.Outputs) -> Proportional:
    outputs.status |= at.TILT_SATURATED
    return Proportional(Vector(0.06, -0.06, 0.06))


def test_a_saturated_integral_may_shrink_but_not_grow():
    bench = Bench("quad").only(saturated_in_tilt, multirotor.update_integrals)
    bench.signals["step_us"], bench.signals["aloft"] = 4000, True
    bench.set("{}_integral", 0.125, 0.125, 0.125)
    bench.tick(bench.block)
    changes = [bench.signals[f"{axis}_integral"] - 0.125 for axis in ("roll", "pitch", "yaw")]
    assert list(np.sign(changes)) == [0, -1, 1]


def test_a_singular_layout_is_refused(tmp_path):
    with pytest.raises(NoTickError, match="cannot control"):
        bake_aircraft(edited(tmp_path, "quad", '"cw"', '"ccw"'))


V_TAIL = (
    'control = "elevator"',
    'control = "ruddervator"\nmirrored = true\ndihedral_deg = 40',
    "[-1.1, 0, 0]",
    "[-1.1, 0.15, -0.1]",
    "area_m2 = 0.09",
    "area_m2 = 0.15",
    'control = "rudder"',
    "",
    "area_m2 = 0.06",
    "area_m2 = 0.001",
)
ELEVONS = (
    'control = "elevator"',
    'control = "elevon"\nmirrored = true',
    "[-1.1, 0, 0]",
    "[-0.9, 0.9, 0]",
    'control = "aileron"',
    "",
)


@pytest.mark.parametrize(
    ("changes", "moves"),
    [
        ((), [[-1, 1, 0, 0], [0, 0, -1, 0], [0, 0, 0, 1]]),
        (V_TAIL, [[-1, 1, 0, 0], [0, 0, -1, -1], [0, 0, 1, -1]]),
        (ELEVONS, [[-1, 1, 0], [-1, -1, 0], [0, 0, 1]]),
    ],
)
def test_each_layout_moves_the_right_surfaces(tmp_path, changes, moves):
    """A longer pulse adds lift: down on a wing or tail, and to the left on the upright fin."""
    bench = Bench(edited(tmp_path, "glider", *changes)).only(glider.mix_servos)
    for axis, expected in enumerate(moves):
        bench.set("{}_demand", *[0.5 * (n == axis) for n in range(3)])
        bench.tick(bench.block)
        assert bench.pulses == [1500 + 250 * move for move in expected]


@pytest.mark.parametrize("layout", ["1 kHz", "100 Hz", "v-tail", "elevons"])
def test_other_layouts_and_rates_hold_a_bank(tmp_path, layout):
    airframe = {
        "1 kHz": lambda: edited(tmp_path, "quad", more="[control]\nrate_hz = 1000"),
        "100 Hz": lambda: edited(tmp_path, "quad", more="[control]\nrate_hz = 100"),
        "v-tail": lambda: edited(tmp_path, "glider", *V_TAIL),
        "elevons": lambda: edited(tmp_path, "glider", *ELEVONS),
    }[layout]()
    seconds = 3 if airframe.surface else 1
    flown = Flown(bake_aircraft(airframe), seconds, at_s(0, roll=1), compiled=False)
    assert flown["roll_deg"][-1] == pytest.approx(30, abs=6)


def test_the_stick_that_stalls_a_glider_by_hand_does_not_when_it_is_armed():
    pull = at_s(0, pitch=1), at_s(3, pitch=-1, roll=1)
    armed = Flown("glider", 6, *pull)
    by_hand = Flown("glider", 6, *pull, at_s(3, arm=False))
    assert by_hand["stall_margin_deg"].min() < -2
    assert armed["stall_margin_deg"].min() > 1
    assert armed.flag(at.STALL_PROTECTED).any()
    # The dive trades height for speed, which a total-energy variometer does not call sink.
    assert armed["climb_m_s"].min() < -4
    assert abs(armed["variometer_error_m_s"]).max() < 0.3


def test_a_glider_with_no_radio_circles_and_one_with_no_pitot_flies_on():
    flown = Flown("glider", 5, at_s(0, radio=False, pitot=False))
    assert (flown["mode"][-1], flown.flag(at.NO_AIRSPEED)[-1]) == (at.FAILSAFE, True)
    assert flown["roll_deg"][-1] == pytest.approx(11.5, abs=3)
    assert flown["speed_ratio"][-1] == pytest.approx(1, abs=0.1)


EXTREME_SENSORS = """
[control]
rate_hz = 2000
max_tilt_deg = 45
max_yaw_rate_deg_s = 180
tilt_correction_per_s = 3
rate_gain_per_s = 60
angle_gain_per_s = 15
field_altitude_m = 9000
min_pulse_us = 100
max_pulse_us = 2500
[control.sensors]
mounting_deg = [50, 35, 45]
gyro_counts_per_deg_s = 8
gyro_bias_counts = [4096, -4096, 4096]
accel_counts_per_g = 1000
pitot_counts_per_pa = 0.25
pitot_zero_counts = -32768
channel_low_counts = 1900
channel_high_counts = 2100
"""


@pytest.mark.parametrize("more", ["", EXTREME_SENSORS])
@pytest.mark.parametrize("name", ["quad", "micro-quad", "glider"])
@pytest.mark.parametrize("ticks", [2400, pytest.param(60_000, marks=pytest.mark.soak)])
def test_no_input_puts_a_pulse_out_of_range(tmp_path, name, more, ticks):
    operation, modes = tick_operation(bake_aircraft(edited(tmp_path, name, more=more))), set()
    low, high = (100, 2500) if more and name != "glider" else (1000, 2000)
    for case in operation.sequence(ticks, random.Random(3)):
        operation.answer(case)
        modes.add(operation.block[at.MODE])
        assert all(low <= pulse <= high for pulse in operation.block[at.PULSES : at.PULSES + 4])
    assert modes >= {at.DISARMED, at.ARMED, at.FAILSAFE}


@pytest.mark.parametrize(
    "slot", at.INPUT_SLOTS[2 : at.LATITUDE - at.INPUTS], ids=lambda slot: slot.name
)
def test_a_reading_too_long_for_its_field_counts_as_missing(slot):
    bench = Bench("quad")
    bits = {"gyro": 1, "accel": 1, "channel": 2, "pitot": 4}
    fresh_bit = sum(bit for word, bit in bits.items() if word in slot.name)
    low, high = slot.format.words
    for word in (low, high, low - 1, high + 1, -(2**31), 2**31 - 1):
        bench.block[slot.place] = word
        bench.run(0.02)
        expected = (word, 7) if low <= word <= high else (0, 7 - fresh_bit)
        assert (bench.block[slot.place], bench.block[at.FRESH]) == expected


@pytest.mark.parametrize("name", ["quad", "glider"])
def test_a_flight_stays_with_the_same_stages_on_floats(name):
    tick = baked(name).tick
    floats, pulses, tilts = FloatTick(tick, baked(name).new_block()), [], []
    for words in Flown(name, 4, at_s(2, roll=0.5), at_s(3.5, roll=-0.5), seed=5).blocks:
        block = array("i", words)
        floats.run(block)
        pulses.append(words[at.PULSES : at.PULSES + 4] - floats.records[at.Outputs].pulses_us[:4])
        down = [Signals(tick, block)[f"down_{axis}"] for axis in "xyz"]
        tilts.append(math.dist(down, floats.records[attitude.Attitude].down))
    # The floats fly open-loop, so their integrals sum up every rounding.
    assert np.abs(pulses).max() < 10
    assert max(tilts) < tick.signals["down_x"].format.within


def test_todays_tick_takes_a_gliders_stored_log_and_estimates_the_same_attitude(bitwing, tmp_path):
    heading, pages = taken_apart((STORED / "glider-version-1.bwlog").read_bytes())
    # From the first checkpoint at which it is calibrated, since the rule for stillness differs.
    (log := tmp_path / "log").write_bytes(joined(heading, pages[1:]))
    bitwing("replay", log, "--csv", tmp_path / "old.csv")
    options = "--airframe", STORED / "glider-format-1.toml", "--csv", tmp_path / "new.csv"
    assert bitwing("replay", log, *options, "--json").json["changed_signals"]
    old, new = (rows_of(tmp_path / f"{each}.csv") for each in ("old", "new"))
    assert [row["mode"] for row in old] == [row["mode"] for row in new]
    for name in ("roll_deg", "pitch_deg"):
        assert max(abs(float(a[name]) - float(b[name])) for a, b in zip(old, new, strict=True)) < 3


def test_no_control_law_has_a_shift():
    laws = {Path(inspect.getfile(stage)) for stage in (*multirotor.STAGES, *glider.STAGES)}
    nodes = (node for path in laws for node in ast.walk(ast.parse(path.read_text())))
    shifts = [
        node for node in nodes if isinstance(getattr(node, "op", None), ast.LShift | ast.RShift)
    ]
    # What is left makes a flag's bit, or a limit that is a power of two.
    assert {(type(node.op), ast.unparse(node.left)) for node in shifts} == {(ast.LShift, "1")}
