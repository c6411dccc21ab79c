"""JSBSim's SGS sailplane, and a flight of bitwing's tick on it.

`TABLE` is the airframe file that a builder would write from its size, mass and lift curve. Its fin
then has three times the true effect, and its drag is a parabola where the truth is not.
"""

import math
from collections import deque

import numpy as np

from bitwing_core.control import layout as at
from other_plants import (
    DELAY_TICKS,
    FOOT_M,
    TICK_S,
    Sample,
    distance_m,
    jsbsim_model,
    sample_of,
    sense,
    sense_place,
)
from workbench import CHANNELS

# From JSBSim's table of lift.
STALL_DEG = 13
HELD_S = 2
_PA_PER_PSF = 47.88026


def _surface(area_m2, aspect_ratio, position_m, control, effectiveness, deflection_deg, **more):
    return {
        "area_m2": area_m2,
        "aspect_ratio": aspect_ratio,
        "oswald_efficiency": 0.7,
        "section_lift_slope_per_rad": 5.5,
        "zero_lift_angle_deg": 0,
        "stall_angle_deg": 18,
        "stall_transition_deg": 5,
        "zero_lift_drag_coefficient": 0.01,
        "position_m": position_m,
        "control": control,
        "control_effectiveness": effectiveness,
        "max_deflection_deg": deflection_deg,
    } | more


TABLE = {
    "format": 1,
    "name": "sgs",
    "mass": {"body": {"mass_kg": 322, "inertia_kg_m2": [1376, 911, 2255]}},
    "surface": {
        "wing": _surface(13.07, 15.1, [0.19, 3.2, -0.3], "aileron", 0.27, 17, mirrored=True)
        | {"section_lift_slope_per_rad": 4.4, "zero_lift_angle_deg": -7, "dihedral_deg": 3}
        | {"moment_coefficient": -0.09},
        "tail": _surface(1.22, 5, [-3.96, 0, 0], "elevator", 0.7, 26),
        "fin": _surface(0.97, 2, [-3.96, 0, -0.5], "rudder", 0.7, 16, dihedral_deg=90),
    },
}


def fly(aircraft, seconds, orders, gust_m_s=0):
    """`orders` are changes of stick, and of `radio` and `pitot`, by their time in seconds.

    It is held still until it has armed, and then glides from 400 m. Returns each signal.
    """
    model = jsbsim_model("SGS", TICK_S)
    model["ic/h-agl-ft"], model["ic/vt-fps"] = 400 / FOOT_M, 26 / FOOT_M
    model.run_ic()
    if gust_m_s:
        # Dryden's spectra, from MIL-F-8785C. Near the ground the RMS is a tenth of this wind.
        model["atmosphere/turb-type"] = 3
        model["atmosphere/turbulence/milspec/windspeed_at_20ft_AGL-fps"] = 10 * gust_m_s / FOOT_M
        model["atmosphere/turbulence/milspec/severity"] = 2
    noise, block = np.random.default_rng(0), aircraft.new_block()
    pilot = dict.fromkeys(CHANNELS, 0) | {"throttle": -1, "arm": -1, "mode": -1}
    pilot |= {"radio": True, "pitot": "working"}
    orders = {
        round((HELD_S + s) / TICK_S): each for s, each in ({-0.1: {"arm": 1}} | orders).items()
    }
    sent, rows, fixes = deque([[0] * 4] * DELAY_TICKS), [], []
    for tick in range(round((HELD_S + seconds) / TICK_S)):
        pilot |= orders.get(tick, {})
        _, left, elevator, rudder = sent.popleft()
        sample = Sample(np.zeros(3), np.array([0, 0, -1.0]), None, 400, 0, sample_of(model).fix)
        if tick * TICK_S >= HELD_S:
            model["fcs/aileron-cmd-norm"], model["fcs/elevator-cmd-norm"] = left, elevator
            model["fcs/rudder-cmd-norm"] = -rudder
            model.run()
            sample = sample_of(model)
            x, y, z = sample.down
            angles = np.degrees([math.atan2(y, z), -math.asin(x), model["aero/alpha-rad"]])
            speed_m_s = model["velocities/vt-fps"] * FOOT_M
            rows.append(
                [
                    tick * TICK_S - HELD_S,
                    *angles,
                    speed_m_s,
                    sample.climb_m_s,
                    distance_m(sample),
                    *block,
                ]
            )
        sense(block, tick, sample, pilot, noise, 0.005)
        sense_place(block, tick, sample, fixes, noise)
        pressure_pa = model["aero/qbar-psf"] * _PA_PER_PSF * (pilot["pitot"] == "working")
        block[at.PITOT] = round(8 * noise.normal(pressure_pa, 1))
        block[at.FRESH] |= at.FRESH_PITOT * (pilot["pitot"] != "absent")
        aircraft.tick.run(block)
        sent.append([(pulse - 1500) / 500 for pulse in block[at.PULSES : at.PULSES + 4]])
    names = "time_s", "roll_deg", "pitch_deg", "attack_deg", "speed_m_s", "climb_m_s", "distance_m"
    columns = np.transpose(rows)
    words = columns[len(names) :]
    signals = aircraft.tick.signals.items()
    own = {f"tick.{name}": words[slot.place] / slot.words_per_unit for name, slot in signals}
    return dict(zip(names, columns, strict=False)) | own | {"blocks": words.T.astype(int)}
