"""Tells lift-off, landing and a crash from what a multirotor feels."""

from typing import Annotated, NamedTuple

from bitwing_core.control.attitude import Attitude
from bitwing_core.control.clock import Clock
from bitwing_core.control.height import Barometer, Height, Rising
from bitwing_core.control.modes import CRASHED, LAND, RATE, STOPPED
from bitwing_core.control.multirotor.motion import Motion
from bitwing_core.control.multirotor.setpoint import Lift, Setpoint, Weight
from bitwing_core.control.phase import Flight
from bitwing_core.fixed.functions import coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.vector import dot
from bitwing_core.fixed.words import Between

# As shares of the hover thrust. Above the first it may fly, and below the second it cannot.
FLYING_SHARE, RESTING_SHARE = 0.45, 0.4
# It is held up by at least this, and not by the drag of a fall as fast as this.
RESTING_G, FALLING_M_S = 0.75, 4
# With the throttle closed, air that meets its top as fast as this may press as the ground would.
RUSHING_M_S = 10
# After so long at rest: the demands are held back, it has landed, and it disarms.
GROUNDED_US, LANDED_US, DISARMING_US = 200_000, 800_000, 3_000_000
# These speeds show that it has left the ground. The downwash can feign a slow sink.
LIFTING_M_S, DROPPING_M_S, DRIFTING_M_S = 0.3, 0.8, 0.6
# An impact stops a fall as fast as this, with this much more than the rotors could have given.
IMPACT_M_S, IMPACT_G, THRUST_ALLOWANCE = 3, 3, 1.7
# The drag of a dive is no impact. So much is allowed for it.
DIVING_G_PER_M_S = 1 / 32
# Squares of the chord between the tilt and that which is asked for: 2 degrees, and 46.
FOLLOWING, UPSET = 0.0012, 0.61
UPSET_US = 1_000_000
# After a blind landing's first blow, so many 32nds of each tick count as upset: 2.9 s in all.
BLIND_UPSET_32NDS = 11


class Contact(State):
    """Each time grows while its evidence lasts, and shrinks faster while it does not.

    `has_struck_blind` is set from the first blow of a landing with no barometer.
    """

    rest_us: Annotated[int, Between(0, DISARMING_US)]
    upset_us: Annotated[int, Between(0, UPSET_US)]
    has_struck_blind: bool

    @property
    def is_resting(self) -> bool:
        """Whether it has stood for long enough that its demands are held back."""
        return self.rest_us >= GROUNDED_US


class Evidence(NamedTuple):
    """What this tick shows of lift-off, landing and a crash, for the supervisor."""

    may_fly: bool
    moves: bool
    has_landed: bool
    has_stayed: bool
    has_crashed: bool


def _falls(height: Height, barometer: Barometer, rising: Rising) -> bool:
    """An impact clips the accelerometer, so the barometer is asked if there is one."""
    if rising.has_barometer:
        return barometer.barometer_climb_m_s < -FALLING_M_S
    # Drag on its back holds it up. If that force seems not to, the attitude and climb are lost.
    return height.climb_m_s < -FALLING_M_S and height.support_g + height.load_g > -0.3


def _lies(height: Height) -> bool:
    """Whether something presses on its back, or holds it up with no help from the rotors."""
    return height.load_g < -0.5 or (height.load_g < 0.25 and height.support_g > RESTING_G)


def feel_contact(
    contact: Contact,
    flight: Flight,
    setpoint: Setpoint,
    lift: Lift,
    attitude: Attitude,
    motion: Motion,
    height: Height,
    barometer: Barometer,
    rising: Rising,
    clock: Clock,
    weight: Weight,
) -> Evidence:
    """It rests when it has little thrust, and yet does not fall."""
    hover = lift.hover(weight)
    climb_m_s = height.climb_m_s
    step_us = clock.step_us
    falls = _falls(height, barometer, rising)
    rushes = motion.velocity_m_s.z < -RUSHING_M_S
    is_running = flight.phase not in (STOPPED, CRASHED)
    rests = setpoint.collective < RESTING_SHARE * hover and height.support_g > RESTING_G
    rest_us = contact.rest_us + (step_us if rests and not (falls or rushes) else -4 * step_us)
    contact.rest_us = _held(rest_us, DISARMING_US) if is_running else 0

    away = coarse(setpoint.wanted_down - attitude.down, 1e-3)
    error = coarse(dot(away, away), 1e-4)
    upset_us = -3 * step_us
    is_astray = setpoint.flight_mode != RATE and error > UPSET
    if is_astray or (_lies(height) and not falls):
        # While it falls there is room to recover, and drag may take seconds to slow it.
        upset_us = step_us // 4 if falls or rushes else step_us
    if contact.has_struck_blind:
        # A tumble can outrun the gyro. With its attitude lost, it would skate on for ever.
        upset_us = max(upset_us, step_us * BLIND_UPSET_32NDS // 32)
    contact.upset_us = _held(contact.upset_us + upset_us, UPSET_US) if is_running else 0

    dragged_g = -climb_m_s * DIVING_G_PER_M_S
    blow_g = coarse(max(height.support_g, abs(height.load_g)) - dragged_g, 0.01) - IMPACT_G
    is_struck = blow_g * hover > THRUST_ALLOWANCE * lift.recent_thrust
    if is_struck and climb_m_s < 0:
        # The accelerometer has clipped, and missed some of the blow.
        height.climb_m_s = 0
    drift_m_s = max(abs(motion.velocity_m_s.x), abs(motion.velocity_m_s.y))
    is_blind = is_running and setpoint.flight_mode == LAND and not rising.has_barometer
    is_slow = drift_m_s < RUSHING_M_S and not rushes
    contact.has_struck_blind = is_blind and (contact.has_struck_blind or (is_struck and is_slow))
    # One that slides down a slope drifts too, but cannot take the tilt that is asked for.
    flies_off = drift_m_s > DRIFTING_M_S and error < FOLLOWING
    moves = flies_off or not -DROPPING_M_S < climb_m_s < LIFTING_M_S
    is_dropped = climb_m_s < -DROPPING_M_S and height.support_g < RESTING_G
    return Evidence(
        may_fly=setpoint.collective > FLYING_SHARE * hover or is_dropped,
        moves=moves,
        has_landed=contact.rest_us >= LANDED_US,
        has_stayed=contact.rest_us == DISARMING_US,
        has_crashed=(is_struck and climb_m_s < -IMPACT_M_S) or contact.upset_us == UPSET_US,
    )


def _held(time_us: int, most_us: int) -> int:
    return min(max(time_us, 0), most_us)
