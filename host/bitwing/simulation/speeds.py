"""An aircraft's speed polar, its speeds to fly, and what it can do under power."""

from collections.abc import Callable
from typing import NamedTuple

from bitwing.physics.search import find_peak
from bitwing.simulation.cruise import Aeroplane, Cruise
from bitwing.simulation.glide import Glide, Glider
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, Fix128

_POLAR_SPEEDS = tuple(map(Fix128, ("1.1", "1.25", "1.5", "1.75", "2", "2.5", "3")))
# Under power it keeps this far above the slowest glide, as a pilot would.
_STALL_RESERVE = Fix128("1.1")
_FASTER = Fix128("1.25")
_MOST_STEPS = 16
_HALVINGS = 12


class SpeedToFly(NamedTuple):
    """`setting_m_s` is the climb expected in the next thermal, plus the air's sink on the way."""

    setting_m_s: Fix128
    glide: Glide


def speed_polar(glider: Glider) -> list[Glide]:
    """Glides from the slowest to three times its speed, as far as the elevator can hold them."""
    slowest = glider.slowest()
    faster = (glider.at_speed(slowest.speed_m_s * ratio) for ratio in _POLAR_SPEEDS)
    return [slowest, *filter(None, faster)]


def speed_to_fly(glider: Glider, setting_m_s: Fix128) -> SpeedToFly:
    """MacCready's: the glide that covers most ground for its own sink plus `setting_m_s`."""

    def merit(glide: Glide) -> Fix128:
        return glide.speed_m_s * glide.descent_rad.sin_cos()[1] / (glide.sink_m_s + setting_m_s)

    return SpeedToFly(setting_m_s, glider.best_by(merit))


def top_speed_m_s(aeroplane: Aeroplane, level_m_s: Fix128) -> Fix128:
    """The fastest level flight that trims, given a speed at which it can hold its height."""

    def holds_height(speed_m_s: Fix128) -> bool:
        return _climb_m_s(aeroplane, speed_m_s) >= 0

    held_m_s = level_m_s
    for _ in range(_MOST_STEPS):
        if not holds_height(held_m_s * _FASTER):
            break
        held_m_s *= _FASTER
    return _last(holds_height, held_m_s, held_m_s * _FASTER)


def best_climb(aeroplane: Aeroplane, top_m_s: Fix128) -> Cruise:
    """At full throttle, between a tenth above the slowest glide and `top_m_s`."""
    least_m_s = min(aeroplane.glider.slowest().speed_m_s * _STALL_RESERVE, top_m_s)
    speed_m_s = find_peak(lambda speed: _climb_m_s(aeroplane, speed), least_m_s, top_m_s)
    return aeroplane.at(speed_m_s, ONE)


def cruise_speed_m_s(glider: Glider) -> Fix128:
    """The best glide's, which gives about the greatest range, but clear of the stall."""
    return max(glider.best().speed_m_s, glider.slowest().speed_m_s * _STALL_RESERVE)


def _climb_m_s(aeroplane: Aeroplane, speed_m_s: Fix128) -> Fix128:
    """At full throttle. A speed that does not trim counts as a vertical dive."""
    try:
        return aeroplane.at(speed_m_s, ONE).climb_m_s
    except NoTrim:
        return -speed_m_s


def _last(holds: Callable[[Fix128], bool], low: Fix128, high: Fix128) -> Fix128:
    for _ in range(_HALVINGS):
        middle = (low + high) >> 1
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low
