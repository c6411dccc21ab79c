"""A stand's fits give the true figures from a faulty log, or else an error that says why."""

import math
import random

import pytest

from bitwing.airframe.reader import load_airframe
from bitwing.errors import InputError
from stand_logs import (
    GREATEST_N,
    OPTICAL,
    PULSE,
    SPEED,
    THRUST,
    THRUST_COEFFICIENT,
    TORQUE,
    TORQUE_COEFFICIENT,
    TORQUE_PER_THRUST_M,
    VOLTAGE,
    sweep,
    true_volts,
    write_log,
)
from support import reference_file

AIRFRAME = """format = 1
name = "on the stand"
[rotor.main]
diameter_in = 10
thrust_coefficient = 0.1
torque_coefficient = 0.006
max_speed_rpm = 12000
stand.file = "log.csv"
"""


@pytest.fixture
def stand(bitwing, tmp_path):
    def run(columns, *options):
        log = write_log(tmp_path, columns)
        return bitwing("stand", log, "--diameter-in", 10, "--json", *options)

    return run


def airframe_drive(folder):
    (folder / "craft.toml").write_text(AIRFRAME)
    return [float(each) for each in load_airframe(folder / "craft.toml").rotor["main"].stand.fit]


def assert_true_drive(drive, within):
    idle, a, b = drive
    for thrust in (3, 6, 10):
        volts = idle + a * math.sqrt(thrust) + b * thrust
        assert volts == pytest.approx(true_volts(thrust), rel=within)


def assert_true_figures(found, within):
    assert found["thrust_coefficient"] == pytest.approx(THRUST_COEFFICIENT, rel=within)
    assert found["torque_coefficient"] == pytest.approx(TORQUE_COEFFICIENT, rel=within)
    assert_true_drive(found["drive"].values(), within)


def notes(result):
    return "\n".join(result.json["notes"])


def coefficient(thrust_n, rpm):
    return thrust_n / (1.225 * (rpm / 60) ** 2 * 0.254**4)


def test_one_wild_speed_is_left_out_by_its_line(stand):
    steps = [0, 0, 0, 1, 2, 3, 4, 5, 5, 6, 7, 8, 9]
    columns = {THRUST: [n * n / 10 for n in steps], SPEED: [1000 * n for n in steps]}
    columns[SPEED][8] = 65000
    result = stand(columns)
    assert result.json["thrust_coefficient"] == pytest.approx(coefficient(0.1, 1000))
    assert "Line 10 is left out: far off the fit of thrust against speed" in notes(result)


def test_a_long_idle_below_zero_does_not_turn_the_thrust_round(stand):
    steps = [0] * 120 + list(range(1, 10))
    result = stand({THRUST: [n * n / 10 - 0.3 for n in steps], SPEED: [1000 * n for n in steps]})
    assert result.json["thrust_coefficient"] == pytest.approx(coefficient(0.1, 1000))
    assert result.json["max_thrust_n"] == pytest.approx(8.1)
    assert "A tare of -0.3 N, read at rest" in notes(result)


def test_one_blip_does_not_bring_a_dead_sensor_to_life(stand):
    result = stand(
        {
            "Thrust (g)": [100, 400, 900, 1600],
            SPEED: [3000, 6000, 9000, 12000],
            OPTICAL: [0, 0, 12, 0],
        }
    )
    assert result.json["thrust_coefficient"] == pytest.approx(coefficient(0.980665, 3000))
    assert f"{OPTICAL!r} is left out" in notes(result)


@pytest.mark.parametrize("heading", [PULSE, THRUST, TORQUE, VOLTAGE, SPEED])
@pytest.mark.parametrize("gain", [0, 0.5, 2, 1000, 1e12, -3])
@pytest.mark.parametrize("row", [5, 11])
def test_a_glitch_in_any_column_changes_nothing(stand, tmp_path, heading, gain, row):
    columns = sweep(random.Random(0))
    columns[heading][row] *= gain
    assert_true_figures(stand(columns).json, within=1e-4)
    assert airframe_drive(tmp_path) == pytest.approx([0.5, 2, 0.3], rel=1e-4)


@pytest.mark.parametrize("seed", range(20))
def test_noise_a_tare_and_glitches_in_a_sixth_of_the_rows_together(stand, seed):
    chooser = random.Random(seed)
    idle = chooser.choice([0, 5, 200])
    columns = sweep(chooser, repeats=5, idle=idle, noise=0.003)
    sign = chooser.choice([-1, 1])
    tare = chooser.choice([-0.4, -0.08, 0, 0.08, 0.4]) * GREATEST_N
    columns[THRUST] = [sign * each + tare for each in columns[THRUST]]
    for row in chooser.sample(range(idle, idle + 60), 10):
        column = columns[chooser.choice(list(columns))]
        column[row] = chooser.choice([0, 65535, column[row] * 10, column[row] / 2])
    found = stand(columns).json
    assert_true_figures(found, within=0.015)
    assert found["max_thrust_n"] == pytest.approx(GREATEST_N, rel=0.03)


@pytest.mark.parametrize("tare_n", [-30, -0.5, 0.2, 30])
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("idle", "origin"), [(0, "extrapolated"), (100, "read at rest")])
def test_a_tare_is_taken_off_a_load_cell_that_faces_either_way(
    stand, tmp_path, tare_n, sign, idle, origin
):
    columns = sweep(random.Random(0), idle=idle)
    columns[THRUST] = [sign * each + tare_n for each in columns[THRUST]]
    columns[TORQUE] = [-sign * each + tare_n * TORQUE_PER_THRUST_M for each in columns[TORQUE]]
    result = stand(columns)
    assert_true_figures(result.json, within=1e-4)
    assert f"A tare of {tare_n} N, {origin}" in notes(result)
    assert ("reads backwards" in notes(result)) == (sign < 0)
    assert airframe_drive(tmp_path) == pytest.approx([0.5, 2, 0.3], rel=1e-4)


@pytest.mark.parametrize("tare_n", [-2, 2])
def test_with_no_speed_a_tare_needs_rows_at_rest(stand, tare_n):
    columns = sweep(random.Random(0), idle=2)
    del columns[SPEED]
    columns[THRUST] = [tare_n - each for each in columns[THRUST]]
    assert_true_drive(stand(columns).json["drive"].values(), within=1e-4)
    result = stand({heading: column[2:] for heading, column in columns.items()})
    assert result.status == 2
    assert "the load cell has a tare" in result.err


def test_a_throttle_that_drops_out_is_not_rest(stand):
    columns = sweep(random.Random(0), repeats=3)
    del columns[SPEED]
    columns[PULSE][1] = 0
    assert_true_drive(stand(columns).json["drive"].values(), within=1e-4)


def test_a_coefficient_that_grows_with_speed_is_not_taken_for_a_tare(stand):
    speeds = range(2000, 9001, 500)
    result = stand({SPEED: speeds, THRUST: [1e-7 * n * n * (0.85 + n / 60_000) for n in speeds]})
    assert result.json["max_thrust_n"] == pytest.approx(8.1)
    assert "tare" not in notes(result)


@pytest.mark.parametrize("held", [0, 5, 11])
def test_a_long_hold_does_not_outvote_the_sweep(stand, held):
    chooser = random.Random(held)
    columns = sweep(chooser)
    for column in columns.values():
        column += [column[held]] * 1000
    columns[THRUST] = [each + 1 + chooser.gauss(0, 0.02) for each in columns[THRUST]]
    assert_true_figures(stand(columns).json, within=0.01)


def test_a_glitch_that_lands_on_another_step_does_not_hide_that_step(stand):
    columns = sweep(random.Random(0), steps=4)
    for column in columns.values():
        column += [column[-1]] * 500
    columns[THRUST] = [3.6 - each for each in columns[THRUST]]
    columns[SPEED][0] = columns[SPEED][2]
    assert_true_figures(stand(columns).json, within=1e-4)


def test_a_log_of_one_speed_still_gives_the_coefficient(stand):
    chooser = random.Random(0)
    speeds = [chooser.gauss(6000, 10) for _ in range(50)]
    speeds[7:10] = [12, 30_000, 65_535]
    result = stand({SPEED: speeds, THRUST: [chooser.gauss(4, 0.02) for _ in speeds]})
    assert result.json["thrust_coefficient"] == pytest.approx(coefficient(4, 6000), rel=0.005)


FAULTS = {
    "zero": lambda column, _: [0] * len(column),
    "empty": lambda column, _: [""] * len(column),
    "blipping": lambda column, _: [max(column) / 3 if n == 17 else 0 for n in range(len(column))],
    "stuck": lambda column, _: [max(column) / 2] * len(column),
    "noise": lambda column, chooser: [chooser.uniform(min(column), max(column)) for _ in column],
}


def faulty(heading, fault):
    chooser = random.Random(1)
    columns = sweep(chooser, repeats=3)
    if heading == OPTICAL:
        columns[OPTICAL] = list(columns[SPEED])
    columns[heading] = FAULTS[fault](columns[heading], chooser)
    return columns


@pytest.mark.parametrize("fault", FAULTS)
def test_a_faulty_sensor_of_speed_gives_way_to_the_other(stand, fault):
    assert_true_figures(stand(faulty(OPTICAL, fault)).json, within=1e-4)


@pytest.mark.parametrize("fault", ["zero", "empty", "blipping"])
@pytest.mark.parametrize(
    ("heading", "lost", "kept"),
    [
        (SPEED, "thrust_coefficient", "drive"),
        (TORQUE, "torque_coefficient", "drive"),
        (VOLTAGE, "drive", "torque_coefficient"),
        (PULSE, "drive", "torque_coefficient"),
    ],
)
def test_a_dead_column_costs_only_its_own_fit(stand, fault, heading, lost, kept):
    found = stand(faulty(heading, fault)).json
    assert found.get(lost) is None
    if kept == "drive":
        assert_true_drive(found[kept].values(), within=1e-4)
    else:
        assert found[kept] == pytest.approx(TORQUE_COEFFICIENT)


def test_a_stuck_torque_cell_is_dead(stand):
    result = stand(faulty(TORQUE, "stuck"))
    assert "torque_coefficient" not in result.json
    assert f"{TORQUE!r} is left out" in notes(result)


@pytest.mark.parametrize(
    ("heading", "fault", "reason"),
    [
        (SPEED, "stuck", f"{SPEED!r} is stuck"),
        (SPEED, "noise", f"against {SPEED!r} is poor"),
        (THRUST, "stuck", f"{THRUST!r} is stuck"),
        (THRUST, "blipping", f"{THRUST!r} is stuck"),
        (THRUST, "noise", f"the fit of {THRUST!r}"),
        (TORQUE, "noise", f"the fit of {TORQUE!r}"),
        (PULSE, "noise", f"against {PULSE!r} times {VOLTAGE!r} is poor"),
    ],
)
def test_a_fit_that_stays_poor_is_an_error(stand, heading, fault, reason):
    result = stand(faulty(heading, fault))
    assert result.status == 2
    assert reason in result.err


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("other", [SPEED, PULSE])
def test_pure_noise_never_fits(stand, seed, other):
    chooser = random.Random(seed)
    columns = sweep(chooser, steps=chooser.choice([12, 30, 300]), idle=chooser.choice([0, 5]))
    mean = chooser.choice([0, 5])
    noise = [chooser.gauss(mean, 1) for _ in columns[THRUST]]
    assert stand({THRUST: noise, other: columns[other]}).status == 2


def test_thrust_that_does_not_go_as_the_square_of_speed_is_an_error(stand):
    speeds = range(1000, 10_001, 500)
    result = stand({SPEED: [0] * 5 + list(speeds), THRUST: [0] * 5 + [n / 1000 for n in speeds]})
    assert result.status == 2
    assert "is poor" in result.err


@pytest.mark.parametrize(("heading", "fault"), [(THRUST, "noise"), (PULSE, "noise")])
def test_an_airframe_refuses_a_poor_drive(tmp_path, heading, fault):
    write_log(tmp_path, faulty(heading, fault))
    with pytest.raises(InputError, match=r"is poor|has a tare"):
        airframe_drive(tmp_path)


def test_an_airframe_needs_no_speed_and_says_what_it_left_out(tmp_path, capsys):
    columns = faulty(SPEED, "noise")
    columns[THRUST][20] = 500
    write_log(tmp_path, columns)
    assert airframe_drive(tmp_path) == pytest.approx([0.5, 2, 0.3], rel=1e-4)
    assert "Line 22 is left out" in capsys.readouterr().err


@pytest.mark.parametrize("fault", FAULTS)
def test_one_faulty_tachometer_of_four_leaves_four_rotors(stand, fault):
    chooser = random.Random(0)
    one = sweep(chooser, repeats=3)
    columns = {f"rpm{n}": one[SPEED] for n in (1, 2, 4)}
    columns["rpm3"] = FAULTS[fault](one[SPEED], chooser)
    found = stand(columns | {THRUST: [4 * each for each in one[THRUST]]}).json
    assert found["rotors"] == 4
    assert found["thrust_coefficient"] == pytest.approx(THRUST_COEFFICIENT)


def test_two_speeds_of_four_are_two_rotors_unless_the_user_knows_better(stand):
    one = sweep(random.Random(0))
    columns = {"rpm1": one[SPEED], "rpm2": one[SPEED], "rpm3": [0] * 12, "rpm4": [0] * 12}
    columns[THRUST] = [2 * each for each in one[THRUST]]
    result = stand(columns)
    assert result.json["thrust_coefficient"] == pytest.approx(THRUST_COEFFICIENT)
    assert "2 are taken to pull; see --rotors" in notes(result)
    found = stand(columns, "--rotors", 4).json
    assert found["thrust_coefficient"] == pytest.approx(THRUST_COEFFICIENT / 2)


def test_sensors_of_speed_that_disagree_are_reported(stand):
    columns = sweep(random.Random(0))
    columns[OPTICAL] = columns[SPEED]
    columns[SPEED] = [rpm * 7 / 6 for rpm in columns[OPTICAL]]
    result = stand(columns)
    assert result.json["thrust_coefficient"] == pytest.approx(THRUST_COEFFICIENT)
    assert "reads 1.17 times" in notes(result)


def test_torque_may_be_logged_in_other_rows_than_thrust(stand):
    columns = sweep(random.Random(0), repeats=2)
    columns[THRUST][::2] = [""] * 12
    columns[TORQUE][1::2] = [""] * 12
    found = stand(columns).json
    assert found["rows"] == 12
    assert_true_figures(found, within=1e-4)


@pytest.mark.parametrize(
    ("name", "rpm", "thrust_n"),
    [
        # A steady row from near the top of each log.
        ("rcbenchmark_7inch_Log_2019-11-05_171350.csv", 15072, 11.16),
        ("tmotor28_data.csv", 3223, 61.972),
        ("crazyflie_cf21_stock2.csv", 18300, 0.0718),
    ],
)
def test_real_logs_fit_their_own_readings_with_no_false_tare(bitwing, name, rpm, thrust_n):
    result = bitwing("stand", reference_file(f"props/stand/{name}"), "--json")
    assert result.json["thrust_n_per_rpm2"] * rpm**2 == pytest.approx(thrust_n, rel=0.04)
    assert "off the thrust" not in notes(result)
