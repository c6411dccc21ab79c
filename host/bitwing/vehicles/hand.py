"""A hand that holds a wing still, and then throws it."""

from typing import NamedTuple

from bitwing.models.protocol import NO_LOAD, Load, Rates
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import GRAVITY, Motion, motion
from bitwing.physics.mass import MassProperties, transform
from bitwing.physics.medium import Medium
from bitwing.physics.quaternion import from_euler, to_body
from bitwing.physics.vector import Vector, advanced, scale, subtract
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

# How fast the grip corrects the speed and the rate of turn.
_GRIP_PER_S = Fix128(150)
_PITCH_RAD = TWO_PI / 45
_TOSS_S = Fix128("0.35")
# A discus throw is one turn, at the end of an arm and half a wing.
_DISCUS_M_S, _DISCUS_RADIUS_M = Fix128(30), Fix128("1.8")


class Hand(NamedTuple):
    """Between its two times the speed rises evenly, on a path that turns left by `turn_per_m`."""

    mass: MassProperties
    throw_s: Fix128
    release_s: Fix128
    acceleration_m_s2: Fix128
    turn_per_m: Fix128

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        if time_s >= self.release_s:
            return NO_LOAD, ()
        push_m_s2 = self.acceleration_m_s2 if time_s > self.throw_s else ZERO
        speed_m_s = push_m_s2 * (time_s - self.throw_s)
        yaw_rad_s = -speed_m_s * self.turn_per_m
        slip = subtract(Vector(speed_m_s, ZERO, ZERO), to_body(body.orientation, body.velocity_m_s))
        path = Vector(push_m_s2, speed_m_s * yaw_rad_s, ZERO)
        felt = subtract(advanced(path, slip, _GRIP_PER_S), to_body(body.orientation, GRAVITY))
        twist = subtract(Vector(ZERO, ZERO, yaw_rad_s), body.angular_velocity_rad_s)
        torque = transform(self.mass.inertia_kg_m2, scale(twist, _GRIP_PER_S))
        return Load(scale(felt, self.mass.mass_kg), torque), ()


def no_hand(mass: MassProperties) -> Hand:
    """One that has let go before the flight begins."""
    return Hand(mass, ZERO, ZERO, ZERO, ZERO)


def tossing(mass: MassProperties, throw_s: Fix128, speed_m_s: Fix128) -> Hand:
    """Straight ahead, to this speed."""
    return Hand(mass, throw_s, throw_s + _TOSS_S, speed_m_s / _TOSS_S, ZERO)


def spinning(mass: MassProperties, throw_s: Fix128) -> Hand:
    """A discus launch, by the left wing's tip."""
    swing_s = 2 * TWO_PI * _DISCUS_RADIUS_M / _DISCUS_M_S
    return Hand(mass, throw_s, throw_s + swing_s, _DISCUS_M_S / swing_s, ONE / _DISCUS_RADIUS_M)


def held(height_m: Fix128) -> Motion:
    """At rest at this height, heading north with its nose a little up."""
    return motion((0, 0, -height_m), orientation=from_euler(0, _PITCH_RAD, 0))
