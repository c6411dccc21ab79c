"""The settings with which a multirotor holds its position and comes home."""

from typing import Any

from bitwing.airframe.schema import Airframe
from bitwing.physics.body import STANDARD_GRAVITY_M_S2
from bitwing.vehicles.rounding import rounded
from bitwing_core.control.multirotor.endurance import EnduranceSettings
from bitwing_core.control.multirotor.laws import Gains
from bitwing_core.control.multirotor.motion import MotionSettings
from bitwing_core.control.multirotor.route import RouteSettings
from bitwing_core.control.multirotor.steering import SteeringSettings
from bitwing_core.exact.fix128 import ONE, Fix128

_RETURN_HEIGHT_M = Fix128(20)
# The velocity's loop is so much slower than the tilt's, and no faster than a GPS can follow.
_GAIN_SHARE, _MOST_GAIN_PER_S = Fix128("0.3"), Fix128("1.8")
# On its way home it counts on this share of its tilt.
_TILT_SHARE = Fix128("0.8")
_FASTEST_M_S = Fix128(60)


def route_records(airframe: Airframe, gains: Gains, drag: MotionSettings) -> list[Any]:
    """For one with these gains and this drag."""
    control, navigator = airframe.control, airframe.control.navigator
    most_m_s2 = STANDARD_GRAVITY_M_S2 * control.max_tilt_rad
    gain_per_s = min(Fix128(min(gains.angle_per_s)) * _GAIN_SHARE, _MOST_GAIN_PER_S)
    # The speed at which the rotors' drag and the body's take that share.
    rotors = Fix128(drag.rotor_drag_per_s)
    body = Fix128(drag.body_drag_per_m[0])
    push_m_s2 = _TILT_SHARE * most_m_s2
    per_s = (rotors + (rotors * rotors + 4 * body * push_m_s2).sqrt()) / 2
    height_m = navigator.return_height_m
    return [
        RouteSettings(rounded(_RETURN_HEIGHT_M if height_m is None else height_m, 4)),
        SteeringSettings(
            velocity_gain_per_s=rounded(max(gain_per_s, ONE / 8), 6),
            return_m_s=rounded(navigator.return_speed_m_s, 4),
            most_m_s2=rounded(most_m_s2, 6),
        ),
        EnduranceSettings(rounded(push_m_s2 / max(per_s, push_m_s2 / _FASTEST_M_S), 4)),
    ]
