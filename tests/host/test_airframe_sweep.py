"""Every value that the schema allows flashes, shows and flies, or is refused with its cause."""

import random

import pytest

from airframe_files import GLIDER, HEXA, OCTO, QUAD, edited, saved
from airframe_sweep import AIRCRAFT, EXTRAS, Desktop, end_values, keys_of, schema_keys, walk
from bitwing.airframe.reader import load_airframe
from bitwing.vehicles.flyable import bake_aircraft
from bitwing.verify import plan
from bitwing.verify.made_up_flight import ARM_TICK, TAKE_OFF_TICK
from bitwing.verify.ticks import tick_operation
from bitwing_core.control import layout as at
from flights import Flown
from support import BOARDS, Signals

FILES = AIRCRAFT | EXTRAS
_OTHER_MODES = "cruise", "manual", "position", "return", "loiter", "soar"
# Each leaves no span of pulses or of counts, puts a reading out of range, or takes roll's channel.
# A wing's modes are impossible for a multirotor, and so are those of navigation without it.
IMPOSSIBLE_SETTINGS = [
    ("min_pulse_us", 2500),
    ("max_pulse_us", 100),
    ("channel_low_counts", 4095),
    ("channel_high_counts", 0),
    ("battery_counts_per_v", 65535),
    ("pitot_counts_per_pa", 100),
    ("pitot_zero_counts", 32767),
    ("channel", 1),
    ("trim_counts", -200),
    *((key, mode) for key in ("low", "middle", "high") for mode in _OTHER_MODES),
    ("floor_m", 5000),
    ("ceiling_m", -2000),
    ("ceiling_m", 0),
]
MULTIROTORS_MODES = [
    (key, mode) for key in ("low", "middle", "high") for mode in ("height", "rate")
]
ODD_SENSORS = {
    "mounting_deg": [90, 0, 90],
    "gyro_counts_per_deg_s": 131,
    "gyro_bias_counts": [4096, -4096, 300],
    "accel_counts_per_g": 17000,
    "accel_bias_counts": [-4096, 200, 4096],
    "battery_counts_per_v": 0,
    "pitot_counts_per_pa": 100,
    "pitot_zero_counts": -32768,
    "channel_low_counts": 3895,
    "channel_high_counts": 4095,
}


def new_keys(name):
    """Those that no earlier file has, each once."""
    earlier = list(FILES)[: list(FILES).index(name)]
    seen = {known for each in earlier for known, _ in keys_of(FILES[each])}
    found = dict(reversed(list(keys_of(FILES[name]))))
    return [key for known, key in found.items() if known not in seen]


def check_ends(desktop, folder, table, keys, each_axis=False):
    assert desktop.run(folder, table, {}) == {}
    impossible = IMPOSSIBLE_SETTINGS + (MULTIROTORS_MODES if "surface" in table else [])
    for key in keys:
        for value in end_values(key, each_axis):
            refusals = desktop.run(folder, table, {key.path: value})
            if key.path[0] == "control" and refusals:
                assert (key.path[-1], value) in impossible, (key.path, refusals)
                assert all(key.path[-1] in message for message in refusals.values())


def test_the_sweep_reaches_every_key_of_an_aircraft():
    reached = {name for table in FILES.values() for name, _ in keys_of(table)}
    assert {name for name in schema_keys() if not name.startswith("ball.")} == reached
    assert {"control.sensors.battery_counts_per_v", "rotor.motor.kv_rpm_per_v"} < reached


@pytest.mark.slow
@pytest.mark.parametrize("name", FILES)
def test_each_key_takes_both_ends_and_zero(tmp_path, name):
    check_ends(Desktop(10, simulate=name == "quad"), tmp_path, FILES[name], new_keys(name))


@pytest.mark.parametrize("end", [0, -1], ids=["least", "most"])
@pytest.mark.parametrize("name", ["glider", "hexa", "octo"])
def test_all_settings_take_an_end_at_once(tmp_path, name, end):
    settings = [key for known, key in keys_of(FILES[name]) if known.startswith("control")]
    ends = {key.path: end_values(key)[end] for key in settings}
    changes = {
        path: value
        for path, value in ends.items()
        if (path[-1], value) not in IMPOSSIBLE_SETTINGS
        and path[-1] not in ("channel", "trim_counts")
    }
    changes["control", "servo_centre_us"] = [1000] * 4
    assert Desktop().run(tmp_path, FILES[name], changes) == {}


@pytest.mark.soak
@pytest.mark.parametrize("name", FILES)
def test_each_key_of_each_file_takes_both_ends_on_each_axis(tmp_path, name):
    own = new_keys(name) if name in EXTRAS else [key for _, key in keys_of(FILES[name])]
    check_ends(Desktop(), tmp_path, FILES[name], own, each_axis=True)


@pytest.mark.slow
@pytest.mark.parametrize("name", AIRCRAFT)
def test_random_values_combine(tmp_path, name):
    desktop = Desktop(10, simulate=name != "glider")
    files = list(walk(FILES[name], desktop, tmp_path, random.Random(name), 10))
    assert max(len(changes) for changes, refusals in files if not refusals) >= 4


@pytest.mark.soak
@pytest.mark.parametrize("within", ["", "control"])
@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", [*AIRCRAFT, "stand", "wing polar"])
def test_many_random_values_combine_and_flash(bitwing, tmp_path, name, seed, within):
    chooser = random.Random(f"{name} {seed}")
    files = walk(FILES[name], Desktop(), tmp_path, chooser, 60, within)
    changes = [changes for changes, refusals in files if not refusals][-1]
    path = saved(tmp_path, FILES[name], changes)
    flashed = bitwing("flash", path, "--board", BOARDS[seed], "--json")
    if BOARDS[seed] == "virtual:m4f" and changes.get(("control", "navigation")):
        assert (flashed.status, "without navigation" in flashed.err) == (2, True), changes
        flashed = bitwing("flash", path, "--board", "virtual:m0", "--json")
    assert (flashed.status, flashed.json["mismatches"]) == (0, 0), changes


def test_with_no_battery_sensor_it_flashes_verifies_and_flies(bitwing, tmp_path):
    path = saved(tmp_path, QUAD, {"control.sensors.battery_counts_per_v": 0})
    flashed = bitwing("flash", path, "--board", "virtual:m0", "--json")
    assert (flashed.status, flashed.json["ring_seconds"] > 8.5) == (0, True)
    assert bitwing("verify", path, "--operation", "quad_tick", "--cases", 1).status == 0
    assert bitwing("hil", path, "--seconds", "0.3").status == 0


def test_an_octocopter_with_odd_settings_flashes(bitwing, tmp_path):
    control = {"rate_hz": 2000, "ring_kib": 8, "failsafe_descent_s": 300, "sensors": ODD_SENSORS}
    path = saved(tmp_path, OCTO, {"control": control})
    flashed = bitwing("flash", path, "--board", "virtual:m4f", "--json")
    assert (flashed.status, flashed.json["tick"]) == (0, "bitwing_core.control.octo_tick")
    # The least ring is three pages, of which one is sure to be whole: 7 words for each of the
    # tick's 105, at 12 a tick.
    assert flashed.json["ring_seconds"] == pytest.approx(61 / 2000)


@pytest.mark.parametrize("sensors", [{}, ODD_SENSORS], ids=["usual", "odd"])
@pytest.mark.parametrize("table", [HEXA, GLIDER], ids=["hexa", "glider"])
def test_the_made_up_flight_arms_and_flies_with_any_sensors(tmp_path, table, sensors):
    aircraft = bake_aircraft(load_airframe(saved(tmp_path, table, {"control.sensors": sensors})))
    operation = tick_operation(aircraft)
    blocks = []
    for case in operation.sequence(TAKE_OFF_TICK + 1, random.Random(0)):
        operation.answer(case)
        blocks.append(operation.block[:])
    assert [block[at.MODE] for block in blocks[ARM_TICK - 1 :]] == [at.DISARMED, at.ARMED, at.ARMED]
    flying = Signals(aircraft.tick, blocks[-1])
    assert flying["down_z"] == pytest.approx(1, abs=0.01)
    if table is GLIDER:
        # The bundled glider's best glide is at about 20 m/s.
        assert flying["airspeed_m_s"] == pytest.approx(20, abs=0.5)
    else:
        assert flying["throttle_stick"] == pytest.approx(0.5, abs=0.01)


def mean_readings(path, **settings):
    """Of the ticks in which it is held still."""
    flown = Flown(bake_aircraft(load_airframe(path)), 0.004, seed=0, compiled=False, **settings)
    return flown, flown.blocks[flown.time_s < 0].mean(axis=0)


def test_the_simulated_sensors_follow_their_settings(tmp_path):
    sensors = ODD_SENSORS | {"battery_counts_per_v": 100}
    _, mean = mean_readings(
        saved(tmp_path, QUAD, {"control.sensors": sensors, "battery.resistance_ohm": 0})
    )
    # Rolled a quarter turn, its y axis points down, and so reads -1 g.
    assert mean[at.ACCEL : at.ACCEL + 3] == pytest.approx([-4096, 200 - 17000, 4096], abs=150)
    # The world adds a bias of its own, with a deviation of 1.15 deg/s.
    assert mean[at.GYRO : at.GYRO + 3] == pytest.approx([4096, -4096, 300], abs=3 * 131)
    assert mean[at.BATTERY] == pytest.approx(100 * 4 * 4.2, rel=0.002)

    flown, mean = mean_readings(
        saved(tmp_path, GLIDER, {"control.sensors": sensors}), height_m=1000
    )
    # The standard atmosphere has 1.1117 kg/m^3 at 1,000 m.
    pascals = 1.1117 * flown["airspeed_m_s"][0] ** 2 / 2
    assert mean[at.PITOT] == pytest.approx(100 * pascals - 32768, abs=50)


def test_a_yaw_rate_beyond_the_gyros_range_is_never_asked_for(bitwing, tmp_path):
    path = saved(tmp_path, QUAD, {"control.sensors.gyro_counts_per_deg_s": 300})
    scenario = tmp_path / "yaw.toml"
    # The gyro reads 32767 / 300 = 109 deg/s, and full stick asks for 120 by default.
    scenario.write_text(
        'format = 1\nvehicle = "multirotor"\nseconds = 1.6\nevent = [{at_s = 0, yaw = 1}]\n'
        'expect = [{signal = "yaw_rate_deg_s", from_s = 1.2, least = 80, most = 109}]'
    )
    assert bitwing("hil", path, "--scenario", scenario).status == 0
    assert "max_yaw_rate_deg_s is held to 87" in bitwing("show", path).out


def test_a_top_speed_far_beyond_the_motors_changes_no_throttle(tmp_path):
    """At 16.8 V, a motor of 150 rpm/V turns at under a hundredth of the greatest max_speed_rpm."""
    slow = {"diameter_m": 0.8, "motor.kv_rpm_per_v": 150, "motor.no_load_current_a": 0}
    table = edited(QUAD, {f"rotor.main.{key}": value for key, value in slow.items()})
    drives = []
    for rpm in (9000, 300_000):
        path = saved(tmp_path, table, {"rotor.main.max_speed_rpm": rpm, "mass.body.mass_kg": 10})
        drives.append(bake_aircraft(load_airframe(path)).tick.settings)
    assert drives[0] == drives[1]


@pytest.mark.parametrize(
    ("command", "table", "changes", "message"),
    [
        (
            "build",
            GLIDER,
            {"control.servo_centre_us": [500] * 4, "control.servo_travel_us": [-501] * 4},
            "servo_travel_us",
        ),
        ("build", QUAD, {"mass.body.mass_kg": 20}, "cannot hover"),
        ("hil", QUAD, {"rotor.main.motor.inertia_kg_m2": 1e-10}, "motor's inertia_kg_m2"),
        (
            "hil",
            GLIDER,
            {
                "drag.fuselage.angular_drag_m5": [1000] * 3,
                "mass.body.inertia_kg_m2": [0.001] * 3,
                "mass.body.products_of_inertia_kg_m2": None,
            },
            "inertia_kg_m2",
        ),
    ],
)
def test_what_cannot_be_is_status_2_with_its_cause(
    bitwing, tmp_path, monkeypatch, command, table, changes, message
):
    monkeypatch.chdir(tmp_path)
    result = bitwing(command, saved(tmp_path, table, changes))
    assert (result.status, message in result.err) == (2, True), result.err


def sweep_at(rpm, last_thrust):
    return {
        "speed_rpm": rpm,
        "advance_ratio": [0, 0.5],
        "thrust_coefficient": [0.124, last_thrust],
        "torque_coefficient": [0.008, 0.004],
    }


@pytest.mark.parametrize(
    ("operation", "changes"),
    [
        ("rotor_load", {"sweep": [sweep_at(1000, 0.1), sweep_at(20_000, -0.1)]}),
        ("torque", {"torque_coefficient": 1e-19}),
    ],
    ids=["sweeps far apart", "next to no torque"],
)
def test_odd_rotors_keep_their_bounds(tmp_path, operation, changes):
    path = saved(tmp_path, QUAD, {f"rotor.main.{key}": value for key, value in changes.items()})
    (job,) = plan.seeded_jobs(plan.subjects([path], [operation]), 1500, 0)
    checked = job.subject.operation
    assert max(checked.error(case, checked.answer(case)) or 0 for case in job.cases) < checked.bound
