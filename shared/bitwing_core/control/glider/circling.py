"""A wing's law for its path: it flies to a circle, and round it to the right."""

from typing import NamedTuple

from bitwing_core.control.imu import GRAVITY_M_S2
from bitwing_core.control.navigation.plane import UNIT_STEP, Bearing, Flat
from bitwing_core.fixed.functions import clamp, coarse

# It turns as hard as it may while its nose is further from its way than this cosine.
AHEAD_COSINE = 0.15
# A crab of 60 degrees needs twice the acceleration. This is that, as a straight line in the cosine.
CRAB_WEIGHT = 1.6
_STEP = 0.01


class Circle(NamedTuple):
    """`per_approach_m` is the inverse of the distance over which it turns on to the circle."""

    radius_m: float
    per_radius_m: float
    per_approach_m: float


def bank_for(
    place: Bearing, velocity_m_s: Flat, nose: Flat, circle: Circle, gain_per_s: float
) -> float:
    """The sine of the bank, for one at this place from the centre, and with this velocity.

    It steers the velocity itself, so no error of heading or wind moves the circle.
    """
    beyond_m = clamp(place.distance_m - circle.radius_m, -1000, 1000)
    inward = clamp(coarse(beyond_m * circle.per_approach_m, UNIT_STEP), -1, 1)
    around = coarse(1 - inward**2, UNIT_STEP)
    tangent = place.direction.rightward
    velocity_m_s = coarse(velocity_m_s, _STEP).clamped(60)
    way = coarse(tangent * around - place.direction * inward, UNIT_STEP)
    ahead = coarse(nose.along(way), UNIT_STEP)
    if ahead < AHEAD_COSINE:
        return -1 if nose.across(way) < 0 else 1
    around_m_s = max(coarse(velocity_m_s.along(tangent), _STEP), 0)
    turn_rad_s = coarse(around_m_s * coarse(min(place.per_m, circle.per_radius_m), 2e-5), 5e-4)
    crab = coarse(around * (1 + CRAB_WEIGHT * clamp(1 - ahead, 0, 0.6)), 2 * UNIT_STEP)
    inward_m_s2 = coarse(around_m_s * turn_rad_s, _STEP) * crab
    wanted_m_s2 = coarse(coarse(velocity_m_s.across(way), _STEP) * gain_per_s + inward_m_s2, _STEP)
    tangent_of_bank = clamp(coarse(wanted_m_s2 * (1 / GRAVITY_M_S2), UNIT_STEP), -1, 1)
    # Within 0.015 of the sine, to 45 degrees.
    return tangent_of_bank * coarse(1 - 0.3 * tangent_of_bank**2, UNIT_STEP)
