"""The settings with which a wing circles, comes home and soars, from its polar."""

from typing import Any

from bitwing.physics.body import STANDARD_GRAVITY_M_S2
from bitwing.vehicles.glider_polar import Glides
from bitwing.vehicles.rounding import rounded, short
from bitwing_core.control.glider.bank import RollGains
from bitwing_core.control.glider.circling import Circle
from bitwing_core.control.glider.records import Curve
from bitwing_core.control.glider.route import TOP_SPEED, RouteSettings
from bitwing_core.control.glider.soaring import SoaringSettings
from bitwing_core.exact.fix128 import ONE, Fix128

_RETURN_HEIGHT_M = Fix128(50)
# Its loiter is wide enough to fly downwind in this wind, on this share of its greatest turn.
_WIND_M_S, _TURN_SHARE = Fix128(7), Fix128("0.75")
# A tighter circle in a thermal only sinks faster.
_LEAST_THERMAL_RADIUS_M, _THERMAL_TURN_SHARE = Fix128(12), Fix128("0.85")
# With its margin from the stall, it circles at about this speed.
_CIRCLING_SPEED = Fix128("1.12")
# The track's loop is so much slower than the bank's, and the distance's than the track's.
_TRACK_SHARE, _MOST_TRACK_GAIN_PER_S, _DISTANCE_SHARE = Fix128("0.45"), ONE, Fix128("0.3")
# It plans its way home at this speed, and for so much more sink than the polar's.
_HOMEWARD_SPEED, _SINK_ALLOWANCE = Fix128("1.3"), Fix128("1.5")
# The speed to fly is tabulated for air that climbs at these, in m/s.
_LIFTS_M_S = range(-3, 2)
_SPEEDS = [Fix128(n) / 20 for n in range(18, int(20 * TOP_SPEED) + 1)]


def route_records(glides: Glides, gains: RollGains) -> list[Any]:
    """For one with these glides and these gains."""
    control, navigator = glides.airframe.control, glides.airframe.control.navigator
    speed_m_s = glides.reference.speed_m_s
    sine, cosine = control.max_tilt_rad.sin_cos()
    turn_m_s2 = STANDARD_GRAVITY_M_S2 * sine / cosine
    gain_per_s = min(max(Fix128(gains.bank_per_s) * _TRACK_SHARE, ONE / 16), _MOST_TRACK_GAIN_PER_S)

    def circle(radius_m: Fix128, ground_m_s: Fix128) -> Circle:
        radius_m = Fix128(rounded(min(radius_m, Fix128(1000)), 0))
        approach_m = ground_m_s / gain_per_s / _DISTANCE_SHARE
        return Circle(rounded(radius_m), short(1 / radius_m), short(1 / approach_m))

    downwind_m_s = speed_m_s + _WIND_M_S
    loiter_m = navigator.loiter_radius_m or downwind_m_s**2 / turn_m_s2 / _TURN_SHARE
    circling_m_s = _CIRCLING_SPEED * speed_m_s
    thermal_m = max(circling_m_s**2 / turn_m_s2 / _THERMAL_TURN_SHARE, _LEAST_THERMAL_RADIUS_M)
    slope = circling_m_s**2 / thermal_m / STANDARD_GRAVITY_M_S2
    sink_m_s = glides.sink_m_s(_CIRCLING_SPEED, (1 + slope**2).sqrt())
    height_m = navigator.return_height_m
    return [
        RouteSettings(
            return_height_m=rounded(_RETURN_HEIGHT_M if height_m is None else height_m, 4),
            track_gain_per_s=rounded(gain_per_s, 6),
            loiter=circle(loiter_m, speed_m_s + _WIND_M_S / 2),
            thermal=circle(thermal_m, speed_m_s),
        ),
        SoaringSettings(
            floor_m=rounded(navigator.floor_m, 4),
            ceiling_m=rounded(navigator.ceiling_m, 4),
            range_m=rounded(navigator.range_m, 4),
            useful_m_s=rounded(sink_m_s + navigator.least_climb_m_s),
            circling_sink_m_s=rounded(sink_m_s),
            circling_m_s=rounded(circling_m_s, 4),
            circling_rad_s=rounded(circling_m_s / thermal_m, 10),
            homeward_m_s=rounded(_HOMEWARD_SPEED * speed_m_s, 4),
            homeward_slope=rounded(_SINK_ALLOWANCE * glides.drag_g(_HOMEWARD_SPEED)),
            speeds=_speeds_to_fly(glides, navigator.least_climb_m_s),
        ),
    ]


def _speeds_to_fly(glides: Glides, climb_m_s: Fix128) -> Curve:
    """MacCready's: the least time to cross air that climbs so, and to regain the height at this."""
    sinks = [(speed, glides.sink_m_s(speed) + climb_m_s) for speed in _SPEEDS]
    best = (min(sinks, key=lambda each: (each[1] - lift) / each[0]) for lift in _LIFTS_M_S)
    return Curve(_LIFTS_M_S[0], _LIFTS_M_S[-1], tuple(rounded(speed) for speed, _ in best))
