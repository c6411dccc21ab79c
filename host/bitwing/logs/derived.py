"""Signals that a tick does not keep, worked out on the desktop from those that it does.

A setpoint is NaN wherever the tick was not following it.
"""

import math
from contextlib import suppress
from functools import partial

import numpy as np

from bitwing.logs.export import DOWN, heading_deg, tilt_deg
from bitwing.logs.stretch import Formula, Mask, Stretch
from bitwing.output import Floats
from bitwing_core.control.glider.guidance import FAILSAFE_ROLL
from bitwing_core.control.glider.laws import GUST_MARGIN, SPEED_MARGIN
from bitwing_core.control.height import BAROMETER_TIMEOUT_US
from bitwing_core.control.modes import AIRBORNE, ANGLE, HEIGHT, LAND, RATE, RETURN
from bitwing_core.control.multirotor.collective import DEAD_BAND
from bitwing_core.control.outputs import ARMED, BAD_BATTERY, FAILSAFE

AXES = "roll", "pitch", "yaw"
_WANTED_DOWN = tuple(f"wanted_{name}" for name in DOWN)
_MOST_CURVE_POINTS = 1000


def _only(holds: Mask, values: Floats) -> Floats:
    return values if holds.all() else np.where(holds, values, np.nan)


def _in_degrees(name: str, ticks: Stretch) -> Floats:
    return ticks[name] * math.degrees(1)


def _tilt(axis: str, ticks: Stretch) -> Floats:
    return tilt_deg(ticks.columns(DOWN))[axis]


def _heading(ticks: Stretch) -> Floats:
    return heading_deg(ticks.columns(("nose_north", "nose_east")))[0]


def _battery_percent(ticks: Stretch) -> Floats:
    """Of the full battery's voltage, wherever its sensor is believed."""
    if ticks.flown.settings and not ticks.flown.setting("BatterySettings", "ratio_per_count"):
        raise KeyError("there is no sensor")
    is_read = (ticks.words("battery_counts") != 0) & ~ticks.has_status(BAD_BATTERY)
    return _only(is_read, 100 * ticks["battery_ratio"])


def _battery_v(ticks: Stretch) -> Floats:
    if ticks.flown.full_battery_v is None:
        raise KeyError("full_battery_v")
    return ticks["battery_percent"] * (ticks.flown.full_battery_v / 100)


# A tick of version 1 kept no setpoint. Each was a stick times a constant.


def _early_stick(name: str, constant: str, in_failsafe: float, ticks: Stretch) -> Floats:
    if ticks.flown.version != 1:
        raise KeyError(name)
    stick = np.where(ticks.words("mode") == FAILSAFE, in_failsafe, ticks[name])
    return stick * ticks.flown.setting("GuidanceSettings", constant)


def _early_upright(ticks: Stretch) -> Floats:
    square = 1 - ticks["wanted_down_x"] ** 2 - ticks["wanted_down_y"] ** 2
    return np.sqrt(np.maximum(square, 0))


def _early_speed_ratio(ticks: Stretch) -> Floats:
    if ticks.flown.version != 1 or ticks.flown.vehicle != "glider":
        raise KeyError("wanted_speed_ratio")
    return np.where(ticks.words("mode") == FAILSAFE, 1, 1 + ticks["pitch_stick"] / 2)


# A multirotor's.


def _follows_rates(ticks: Stretch) -> Mask:
    return np.equal(ticks.words("flight_mode", ANGLE), RATE)


def _tilt_setpoint(axis: str, ticks: Stretch) -> Floats:
    wanted_deg = tilt_deg(ticks.columns(_WANTED_DOWN))[axis]
    return _only(ticks.is_armed & ~_follows_rates(ticks), wanted_deg)


def _angle_gain(axis: int, ticks: Stretch) -> float:
    """Early ticks had one for every axis."""
    setting = partial(ticks.flown.setting, "Gains", "angle_per_s")
    try:
        return setting(axis) if axis < 2 else min(setting(0), setting(1))
    except KeyError:
        return setting()


def _rate_setpoint(axis: int, ticks: Stretch) -> Floats:
    """What `control_tilt` gives the rate loop."""
    following, last = (axis + 1) % 3, (axis + 2) % 3
    wanted, down = [ticks[name] for name in _WANTED_DOWN], [ticks[name] for name in DOWN]
    error = wanted[following] * down[last] - wanted[last] * down[following]
    if axis == 0 and "flight_mode" in ticks.catalogue:
        error = np.where(down[2] < 0, np.copysign(1, error), error)
    rate = _angle_gain(axis, ticks) * error + ticks["wanted_yaw_rate_rad_s"] * down[axis]
    if "flight_mode" in ticks.catalogue:
        rate = np.where(_follows_rates(ticks), ticks[f"wanted_{AXES[axis]}_rate_rad_s"], rate)
    return _only(ticks.is_armed, np.degrees(rate))


def _follows_climb(ticks: Stretch) -> Mask:
    mode = ticks.words("flight_mode")
    has_barometer = ticks.words("barometer_age_us") < BAROMETER_TIMEOUT_US
    is_automatic = (mode == LAND) | ((mode >= HEIGHT) & has_barometer)
    follows: Mask = is_automatic & (ticks.words("phase") == AIRBORNE)
    return follows


def _height_setpoint(ticks: Stretch) -> Floats:
    mode = ticks.words("flight_mode")
    is_centred = abs(ticks["throttle_stick"] - 0.5) <= DEAD_BAND
    holds = _follows_climb(ticks) & (mode != LAND) & (is_centred | (mode == RETURN))
    return _only(holds, ticks["wanted_height_m"])


def _climb_setpoint(ticks: Stretch) -> Floats:
    return _only(_follows_climb(ticks), ticks["wanted_climb_m_s"])


# A wing's.


def is_steered(ticks: Stretch) -> Mask:
    """Where a wing's laws move its surfaces, and not the sticks."""
    mode = ticks.words("mode")
    steered: Mask = ((mode == ARMED) | (mode == FAILSAFE)) & ~ticks.flag("by_hand")
    return steered


def _bank_setpoint(ticks: Stretch) -> Floats:
    return _only(is_steered(ticks), np.degrees(np.arcsin(ticks["wanted_bank_sine"].clip(-1, 1))))


def _speed_ratio(ticks: Stretch) -> Floats:
    """As `control_surfaces` has it: never below the least safe speed."""
    if "carrying_speed" not in ticks.catalogue:
        return ticks["wanted_speed_ratio"]
    least = SPEED_MARGIN * ticks["carrying_speed"] + GUST_MARGIN * ticks["roughness"]
    return np.maximum(ticks["wanted_speed_ratio"], least)


def _airspeed_setpoint(record: str, ticks: Stretch) -> Floats:
    """True, as `airspeed_m_s` is. In angle mode the stick sets the pitch, and asks for no speed."""
    true_m_s = ticks.flown.setting(record, "reference_m_s") * ticks["root_of_density_ratio_inverse"]
    is_asked = is_steered(ticks) & (ticks["wanted_speed_ratio"] > 0)
    return _only(is_asked, _speed_ratio(ticks) * true_m_s)


def _glide_pitch_sine(speed: Floats, ticks: Stretch) -> Floats:
    curve = partial(ticks.flown.setting, "Polar", "pitches")
    values = [curve("values", 0)]
    with suppress(KeyError):
        while len(values) < _MOST_CURVE_POINTS:
            values.append(curve("values", len(values)))
    return np.interp(speed, np.linspace(curve("first"), curve("last"), len(values)), values)


def _wing_pitch_setpoint(ticks: Stretch) -> Floats:
    """What `hold_airspeed` gives. In a log, its integral is `yaw_integral`."""
    speed = _speed_ratio(ticks)
    excess = (ticks["indicated_speed"] - speed).clip(-0.5, 2)
    lead = excess * ticks.flown.setting("PitchGains", "pitch_per_speed")
    sine = _glide_pitch_sine(speed, ticks) + ticks["thrust_g"] + lead + ticks["yaw_integral"]
    sine = sine.clip(ticks["least_pitch_sine"], ticks["most_pitch_sine"])
    return _only(is_steered(ticks), np.degrees(np.arcsin(sine.clip(-1, 1))))


def _while_it_holds(name: str, ticks: Stretch) -> Floats:
    return _only(ticks.words("holds_height") != 0, ticks[name])


# Each may use those before it.
FORMULAS: tuple[tuple[str, Formula], ...] = (
    *((f"{axis}_deg", partial(_tilt, axis)) for axis in AXES[:2]),
    ("heading_deg", _heading),
    *(
        (f"{stage}{axis}_rate_deg_s", partial(_in_degrees, f"{stage}{axis}_rate_rad_s"))
        for stage in ("", "filtered_", "slow_")
        for axis in AXES
    ),
    ("battery_percent", _battery_percent),
    ("battery_v", _battery_v),
    ("wanted_down_x", partial(_early_stick, "pitch_stick", "max_tilt_sine", 0)),
    ("wanted_down_y", partial(_early_stick, "roll_stick", "max_tilt_sine", 0)),
    ("wanted_down_z", _early_upright),
    ("wanted_yaw_rate_rad_s", partial(_early_stick, "yaw_stick", "max_yaw_rate_rad_s", 0)),
    ("wanted_bank_sine", partial(_early_stick, "roll_stick", "max_bank_sine", FAILSAFE_ROLL)),
    ("wanted_speed_ratio", _early_speed_ratio),
    *((f"{axis}_setpoint_deg", partial(_tilt_setpoint, axis)) for axis in AXES[:2]),
    *((f"{AXES[n]}_rate_setpoint_deg_s", partial(_rate_setpoint, n)) for n in range(3)),
    ("roll_setpoint_deg", _bank_setpoint),
    ("pitch_setpoint_deg", _wing_pitch_setpoint),
    ("airspeed_setpoint_m_s", partial(_airspeed_setpoint, "Polar")),
    ("airspeed_setpoint_m_s", partial(_airspeed_setpoint, "PitotSettings")),
    ("height_setpoint_m", partial(_while_it_holds, "held_height_m")),
    ("climb_setpoint_m_s", partial(_while_it_holds, "wanted_climb_m_s")),
    ("height_setpoint_m", _height_setpoint),
    ("climb_setpoint_m_s", _climb_setpoint),
)
