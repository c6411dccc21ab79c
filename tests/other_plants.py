"""Two quadcopters that other people modelled, and a flight of bitwing's tick on either.

Each plant's `table` is the airframe file that a builder would write from its published figures.
"""

import math
from collections import deque
from importlib import import_module
from typing import NamedTuple

import numpy as np

from bitwing_core.control import layout as at
from workbench import CHANNELS, HIGH, LOW

G, FOOT_M, TICK_S = 9.80665, 0.3048, 0.004
DELAY_TICKS = 2
# North, east and down. No file knows of its declination, of 10 degrees.
FIELD_UT = np.array([21.7, 3.8, 43])
M_PER_DEG = 111_000
_FIX_TICKS, _LATE_FIXES = 25, 2
_ONE_AXIS_UP = np.array([1, -1, -1])


class Sample(NamedTuple):
    """Vectors are forward, right and down."""

    rate_rad_s: np.ndarray
    force_g: np.ndarray
    down: np.ndarray
    height_m: float
    climb_m_s: float
    # Latitude and longitude in degrees, and the velocity north and east.
    fix: tuple = (0, 0, 0, 0)
    field_ut: np.ndarray = FIELD_UT


def _table(name, mass_kg, inertia_kg_m2, drag_area_m2, rotor, mounts):
    mounts = [{"position_m": [x, y, 0], "spin": spin} for x, y, spin in mounts]
    return {
        "format": 1,
        "name": name,
        "mass": {"body": {"mass_kg": mass_kg, "inertia_kg_m2": inertia_kg_m2}},
        "drag": {"body": {"drag_area_m2": drag_area_m2}},
        # Neither has a battery, but a steady supply. The F450's would read as a spent LiPo.
        "battery": {"cells": 4, "capacity_mah": 5000, "resistance_ohm": 0, "empty_cell_v": 3.4},
        "rotor": {"main": rotor | {"mounts": mounts}},
    }


class Hummingbird:
    """RotorPy's. Its rotors turn in proportion to the pulse, with a lag of 5 ms."""

    volts = 16
    table = _table(
        "hummingbird",
        0.5,
        [0.00365, 0.00368, 0.00703],
        [0.008, 0.008, 0.016],
        {
            "diameter_m": 0.2,
            "thrust_coefficient": 0.112,
            "torque_coefficient": 0.0137,
            "max_speed_rpm": 14_300,
            "stand": {"idle_v": 0, "volts_per_root_n": 4.52, "volts_per_n": 0},
        },
        [(0.12, -0.12, "cw"), (0.12, 0.12, "ccw"), (-0.12, 0.12, "cw"), (-0.12, -0.12, "ccw")],
    )

    def __init__(self, wind_m_s):
        figures = import_module("rotorpy.vehicles.hummingbird_params").quad_params
        self._model = import_module("rotorpy.vehicles.multirotor").Multirotor(
            figures, enable_ground=True
        )
        self._rotation = import_module("scipy.spatial.transform").Rotation
        self._state = {name: np.zeros(3) for name in ("x", "v", "w")}
        self._state |= {"q": np.array([0, 0, 0, 1.0]), "rotor_speeds": np.zeros(4)}
        self._state["wind"] = np.array([0, wind_m_s, 0.0])

    def step(self, throttles):
        before = self._state["v"]
        command = {"cmd_motor_speeds": 1500 * np.array(throttles)}
        self._state = state = self._model.step(self._state, command, TICK_S)
        to_body = self._rotation.from_quat(state["q"]).inv().apply
        force = to_body((state["v"] - before) / TICK_S / 9.81 + (0, 0, 1))
        vectors = (each * _ONE_AXIS_UP for each in (state["w"], force, to_body((0, 0, -1))))
        fix = np.r_[state["x"][:2] / M_PER_DEG, state["v"][:2]] * [1, -1, 1, -1]
        field_ut = to_body(FIELD_UT * _ONE_AXIS_UP) * _ONE_AXIS_UP
        return Sample(*vectors, state["x"][2], state["v"][2], fix, field_ut)


def jsbsim_model(name, step_s):
    jsbsim = import_module("jsbsim")
    jsbsim.set_logger(jsbsim.FGLogger())
    model = jsbsim.FGFDMExec(None)
    model.load_model(name)
    model.set_dt(step_s)
    return model


def sample_of(model, standing_m=0):
    """What a JSBSim model feels now."""
    roll, pitch = model["attitude/phi-rad"], model["attitude/theta-rad"]
    rotation = import_module("scipy.spatial.transform").Rotation
    attitude = rotation.from_euler("ZYX", [model["attitude/psi-rad"], pitch, roll])
    place = [model[f"position/{name}-deg"] for name in ("lat-geod", "long-gc")]
    return Sample(
        np.array([model[f"velocities/{axis}-rad_sec"] for axis in "pqr"]),
        np.array([model[f"forces/fb{axis}-total-lbs"] for axis in "xyz"])
        / model["inertia/weight-lbs"],
        np.array([-math.tan(pitch), math.sin(roll), math.cos(roll)]) * math.cos(pitch),
        model["position/h-agl-ft"] * FOOT_M - standing_m,
        model["velocities/h-dot-fps"] * FOOT_M,
        (*place, *(model[f"velocities/v-{axis}-fps"] * FOOT_M for axis in ("north", "east"))),
        attitude.inv().apply(FIELD_UT),
    )


class F450:
    """JSBSim's, with its own controller off. Its propellers have no drag in their plane."""

    volts = 14.63
    table = _table(
        "f450",
        1.4,
        [0.019, 0.019, 0.0252],
        [0.016, 0.016, 0.016],
        {
            "diameter_in": 9.4,
            "thrust_coefficient": 0.1288,
            "torque_coefficient": 0.0106,
            "max_speed_rpm": 14_000,
            "motor": {
                "kv_rpm_per_v": 960,
                "resistance_ohm": 0.117,
                "no_load_current_a": 0.45,
                "inertia_kg_m2": 6.05e-5,
            },
        },
        [
            (0.165, 0.165, "ccw"),
            (-0.165, -0.165, "ccw"),
            (0.165, -0.165, "cw"),
            (-0.165, 0.165, "cw"),
        ],
    )
    _STEPS = 4

    def __init__(self, wind_m_s):
        self._model = model = jsbsim_model("F450", TICK_S / self._STEPS)
        model["ic/h-agl-ft"] = 0.152 / FOOT_M
        model.run_ic()
        model["atmosphere/wind-east-fps"] = wind_m_s / FOOT_M
        for brake in ("left", "right", "center"):
            model[f"fcs/{brake}-brake-cmd-norm"] = 1

    def step(self, throttles):
        model = self._model
        for name, throttle in zip(("FR", "AL", "FL", "AR"), throttles, strict=True):
            model[f"fcs/cmd{name}_ext_nd"] = throttle
        for _ in range(self._STEPS):
            model.run()
        return sample_of(model, standing_m=0.15)


def sense(block, tick, sample, pilot, noise, shaking_g):
    """Sets the inputs that every vehicle has."""
    rate_deg_s = np.degrees(sample.rate_rad_s + noise.normal(0.01, 0.005 + shaking_g / 10, 3))
    force_g = sample.force_g + noise.normal(0, shaking_g, 3)
    counts = np.r_[16.4 * rate_deg_s * _ONE_AXIS_UP, 2048 * force_g * _ONE_AXIS_UP]
    for place, each in enumerate(counts.clip(-32768, 32767), at.GYRO):
        block[place] = round(each)
    for place, name in enumerate(CHANNELS, at.CHANNELS):
        block[place] = round(LOW + (HIGH - LOW) * (pilot[name] + 1) / 2)
    if tick % 5 == 0:
        block[at.PRESSURE] = round(16 * noise.normal(101_325 - 1.225 * G * sample.height_m, 1.5))
    block[at.TEMPERATURE] = 1500
    block[at.TIME] = 4000 * tick
    block[at.FRESH] = at.FRESH_IMU | at.FRESH_RADIO * pilot["radio"]


def sense_place(block, tick, sample, fixes, noise):
    """Sets the compass, and the GPS from `fixes`, which keeps those that are yet to arrive."""
    for place, each in enumerate(noise.normal(sample.field_ut, 0.3) * _ONE_AXIS_UP, at.COMPASS):
        block[place] = round(30 * each)
    if tick % _FIX_TICKS == 0:
        fixes.append(sample.fix)
        late = noise.normal(fixes[-_LATE_FIXES - 1 :][0], [2e-6, 2e-6, 0.07, 0.07])
        for place, each in enumerate(late * [2.5e6, 2.5e6, 100, 100], at.LATITUDE):
            block[place] = round(each)
        block[at.SATELLITES] = 10
        block[at.FRESH] |= at.FRESH_GPS


def distance_m(sample):
    """From where latitude and longitude are zero, as they are at the start."""
    return math.hypot(*sample.fix[:2]) * M_PER_DEG


def fly(plant, aircraft, seconds, orders, vibration_g=0.3):
    """`orders` are changes of stick, from -1 to 1, and of `radio`, by their time in seconds.

    It arms at two seconds. Returns each signal as an array, and the tick's `blocks`.
    """
    noise, block = np.random.default_rng(0), aircraft.new_block()
    pilot = dict.fromkeys(CHANNELS, 0) | {"throttle": -1, "arm": -1, "radio": True}
    orders = {round(time_s / TICK_S): each for time_s, each in ({2: {"arm": 1}} | orders).items()}
    sent, rows, fixes, blocks = deque([[0] * 4] * DELAY_TICKS), [], [], []
    for tick in range(round(seconds / TICK_S)):
        pilot |= orders.get(tick, {})
        throttles = sent.popleft()
        sample = plant.step(throttles)
        shaking_g = 0.005 + vibration_g * min(2 * max(throttles), 1)
        sense(block, tick, sample, pilot, noise, shaking_g)
        sense_place(block, tick, sample, fixes, noise)
        block[at.BATTERY] = round(noise.normal(plant.volts, 0.02) * 65535 / 36.3)
        aircraft.tick.run(block)
        blocks.append(block[:])
        sent.append([(pulse - 1000) / 1000 for pulse in block[at.PULSES : at.PULSES + 4]])
        x, y, z = sample.down
        angles = np.degrees([math.atan2(y, z), -math.asin(x), sample.rate_rad_s @ sample.down])
        place = sample.height_m, sample.climb_m_s, distance_m(sample)
        rows.append([tick * TICK_S, *angles, *place, max(throttles)])
    names = "time_s", "roll_deg", "pitch_deg", "yaw_deg_s", "height_m", "climb_m_s"
    names += "distance_m", "throttle"
    return dict(zip(names, np.transpose(rows), strict=True)) | {"blocks": np.array(blocks)}
