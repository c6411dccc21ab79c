"""The simulated world of `hil`, against closed forms."""

import math
from array import array

import numpy as np
import pytest

from airframe_files import HEXA, QUAD, saved
from bitwing import Fix128
from bitwing.airframe.reader import load_airframe
from bitwing.hil.truth import true_airframe
from bitwing.models.vibration import vibration
from bitwing.physics.arrays import FixArray
from bitwing_core.control import layout as at
from flights import HOLD, LIGHT, Flown, at_s, baked, scenario_of

G, COUNTS_PER_G, COUNTS_PER_DEG_S = 9.80665, 2048, 16.4
OFF = at_s(0, arm=False)


@pytest.fixture(scope="module")
def dragless(tmp_path_factory):
    changes = {"drag.body.drag_area_m2": [0, 0, 0], "rotor.main.sweep": None}
    return baked(saved(tmp_path_factory.mktemp("dragless"), QUAD, changes))


def counts(flown, first, *times):
    """Three axes of the IMU, without its wild samples."""
    during = flown.blocks[flown.time_s >= times[0], first : first + 3]
    return during[abs(during).max(axis=1) < 32767]


def test_it_stands_on_a_slope_that_friction_can_hold_and_slides_down_one_that_it_cannot(dragless):
    held = Flown(dragless, 3, OFF, start="ground", slope_deg=20, friction=0.4)
    assert held["distance_m"].max() < 0.005
    assert held["pitch_deg", 1] == pytest.approx(20, abs=0.5)
    sliding = Flown(dragless, 3, OFF, start="ground", slope_deg=20, friction=0.2)
    slope = math.radians(20)
    speed_m_s = G * (math.sin(slope) - 0.2 * math.cos(slope)) * 3
    assert sliding["airspeed_m_s"][-1] == pytest.approx(speed_m_s, rel=0.02)
    assert sliding["height_m"].max() < 0.005


def test_it_tips_over_on_a_slope_beyond_its_feet(dragless):
    tilts = [
        Flown(dragless, 3, OFF, start="ground", slope_deg=slope, friction=5)["tilt_deg"].max()
        for slope in (35, 45)
    ]
    assert (tilts[0] < 37, tilts[1] > 80) == (True, True)


def test_touchdown_is_at_the_speed_of_the_fall_and_clips_the_accelerometer(dragless):
    flown = Flown(dragless, 4, OFF, height_m=20)
    # The rotors take a moment to stop.
    assert flown["touchdown_m_s"][-1] == pytest.approx(math.sqrt(2 * G * 20), rel=0.01)
    assert flown["touchdown_m_s", 0, 1.9].max() == 0
    assert (abs(flown.blocks[:, at.ACCEL + 2]) == 32767).sum() >= 2


@pytest.mark.parametrize("ratio", [0.7, 1.3])
def test_rotor_drag_sets_the_speed_that_a_tilt_gives(dragless, ratio):
    flown = Flown(dragless, 80, HOLD, at_s(1, roll=0.3), truth={"drag_ratio": ratio})
    tilt = math.radians(flown["tilt_deg", 30].mean())
    # Along the rotors' plane, drag balances gravity's part. It grows with the rotors' speed, which
    # is as the root of their thrust over the air's density: 1.1673 kg/m^3 at 500 m.
    speed_share = math.sqrt(math.cos(tilt) * 1.225 / 1.1673)
    along_m_s = G * math.sin(tilt) / (0.35 * ratio * speed_share)
    assert flown["airspeed_m_s", 30].mean() == pytest.approx(along_m_s / math.cos(tilt), rel=0.01)


def pulses_held(first_us):
    """A tick that gives every rotor one pulse, except the first from one second on."""
    ticks = iter(range(10**6))

    def tick(block):
        block[at.PULSES : at.PULSES + 4] = array("i", [1400] * 4)
        block[at.PULSES] = first_us if next(ticks) >= 25 + 250 else 1400

    return tick


@pytest.mark.parametrize("delay_ms", [7, 40])
def test_the_delay_is_that_from_a_pulse_to_the_gyro(delay_ms):
    def answer_s(delay_ms):
        flown = Flown("quad", 1.2, tick=pulses_held(1900), truth={"delay_ms": delay_ms})
        rate = abs(flown.blocks[:, at.GYRO] - flown.blocks[:25, at.GYRO].mean())
        rising = (flown.time_s > 1) & (rate < 6000)
        return np.interp(1500, np.maximum.accumulate(rate[rising]), flown.time_s[rising])

    assert answer_s(delay_ms) - answer_s(0) == pytest.approx(delay_ms / 1000, abs=0.0007)


def test_mass_thrust_and_inertia_scale_the_accelerations(dragless):
    def accelerations(**truth):
        flown = Flown(dragless, 1.1, tick=pulses_held(1500), truth=truth)
        return np.diff(flown["climb_m_s", 0.8, 1]).mean() * 250 + G, flown["roll_deg"][-1]

    usual = accelerations()
    changed = accelerations(mass_ratio=1.25, thrust_ratio=0.9, inertia_ratio=1.5)
    assert np.divide(changed, usual) == pytest.approx([0.9 / 1.25, 0.9 / 1.5], rel=0.02)


@pytest.mark.parametrize("name", ["micro-quad", "quad"])
def test_the_imu_reads_the_vibration_that_is_asked_for(name):
    flown = Flown(name, 10, HOLD, truth={"vibration_g": 0.6})
    assert counts(flown, at.ACCEL, 2).std(axis=0) / COUNTS_PER_G == pytest.approx(0.6, rel=0.1)


def test_a_rotors_tone_aliases():
    shaking = vibration(Fix128(1), 4, Fix128(1200), Fix128("0.004"), 0)
    speeds = FixArray([Fix128(1200), *[Fix128(0)] * 3])
    forces = [float(shaking.next_sample(speeds)[1].z) for _ in range(250)]
    peaks_hz = np.argsort(abs(np.fft.rfft(forces * np.hanning(250))))[-6:]
    # The first rotor is 1% slow. Its 189 Hz is read at 250 Hz.
    assert round(250 - 0.99 * 1200 / math.tau) in peaks_hz


def test_the_gyro_drifts_by_as_much_as_is_asked_for():
    flown = Flown("quad", 14, OFF, start="ground", truth={"gyro_drift_deg_s": 2})
    moved = counts(flown, at.GYRO, 10).mean(axis=0) - flown.blocks[:25, at.GYRO : at.ACCEL].mean(
        axis=0
    )
    assert np.linalg.norm(moved) / COUNTS_PER_DEG_S == pytest.approx(2, abs=0.15)


def test_the_barometer_is_noisy_and_reads_high_in_the_downwash():
    flown = Flown("five-inch", 8, at_s(4, throttle=0.4), start="ground", truth={"mass_ratio": 1.2})
    pressure_pa = flown.blocks[flown.time_s >= 0, at.PRESSURE] / 16
    idle_pa, blown_pa = pressure_pa[:1000], pressure_pa[1250:]
    assert (idle_pa.mean(), idle_pa.std()) == (
        pytest.approx(101_325, abs=4),
        pytest.approx(1.7, abs=0.5),
    )
    assert (flown["height_m"].max() < 0.01, 3 < blown_pa.mean() - idle_pa.mean() < 20) == (
        True,
        True,
    )


def test_a_failed_motor_drops_its_own_corner():
    # The second is at the back on the left.
    flown = Flown("quad", 0.25, at_s(0, motor_fails=2))
    assert (flown["roll_deg"][-1] < -2, flown["pitch_deg"][-1] > 2) == (True, True)


def test_a_true_airframe_flies_in_place_of_the_file(tmp_path):
    heavier = saved(tmp_path, QUAD, {"mass.body.mass_kg": 2.5})
    by_file, by_ratio = (
        Flown("quad", 1, truth=each) for each in ({"airframe": heavier}, {"mass_ratio": 1.25})
    )
    assert by_file["climb_m_s"][-1] < -0.2
    assert by_file["climb_m_s"] == pytest.approx(by_ratio["climb_m_s"], abs=1e-3)
    with pytest.raises(Exception, match="with 6 outputs"):
        Flown("quad", 1, truth={"airframe": saved(tmp_path, HEXA)})


def test_cpython_gives_the_bits_that_numba_does():
    events = at_s(0, throttle=0.9), at_s(0.3, motor_fails=1)
    settings = {"start": "ground", "slope_deg": 10, "gust_m_s": 1, "truth": LIGHT}
    fast, slow = (Flown("quad", 0.8, *events, compiled=each, **settings) for each in (True, False))
    assert (fast.blocks == slow.blocks).all()
    assert (fast["height_m"] == slow["height_m"]).all()


def test_the_truth_changes_a_wings_drag_and_moves_its_centre_of_mass():
    airframe = load_airframe("dlg")
    airframe.surfaces  # noqa: B018
    truth = scenario_of("glider", truth={"drag_ratio": 2, "centre_aft_chords": 0.03}).truth
    true = true_airframe(airframe, truth.drawn(0))
    section, surface = true.surfaces["wing"]
    assert float(surface.polar.coefficients(section.zero_lift_angle_rad).drag) == pytest.approx(
        0.028
    )
    assert float(true.centre_m.x) == pytest.approx(-0.03 * (0.205 / 11) ** 0.5)
