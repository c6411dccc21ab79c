"""A frame that stands, slides and tips over on sloping ground."""

from typing import NamedTuple

from bitwing.models.protocol import NO_LOAD, Load, Rates, add_loads, load_at, point_velocity
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import STANDARD_GRAVITY_M_S2, Motion, motion
from bitwing.physics.mass import MassProperties
from bitwing.physics.medium import Medium
from bitwing.physics.quaternion import from_euler, to_body
from bitwing.physics.slope import Slope
from bitwing.physics.vector import ORIGIN, Vector, advanced, cross, dot, length, scale
from bitwing_core.exact.fix128 import ZERO, Fix128

# Of each contact, for each kilogram that it must move. A quad then sinks in by 2 mm.
_STIFFNESS_PER_S2 = 5600
_DAMPING_PER_S = 80
_LEAST_RATE_HZ = 500
_FEET = 4
_CORNERS = (1, 1), (1, -1), (-1, 1), (-1, -1)
# As shares of the longest arm. With these, it tips over beyond 42 degrees.
_FOOT_SPREAD = Fix128("0.45")
_FOOT_DEPTH = Fix128("0.5")
_ROTOR_HEIGHT = Fix128("0.1")
_ROOT_HALF = Fix128("0.5").sqrt()


class Contact(NamedTuple):
    """`mass_kg` is the least that a push here has to move, since the body also turns."""

    position_m: Vector
    mass_kg: Fix128


class Legs(NamedTuple):
    """Build one with `legs`. Each contact is a damped spring, with Coulomb's friction.

    Its state is how far friction has bent each contact, uphill and across. So it does not creep.
    """

    slope: Slope
    friction: Fix128
    contacts: tuple[Contact, ...]
    reach_m: Fix128
    rates: FixArray

    def initial_state(self) -> dict[str, Fix128]:
        numbers = range(1, len(self.contacts) + 1)
        return {f"{way}_{n}_m": ZERO for n in numbers for way in ("uphill", "across")}

    def longest_step_s(self) -> Fix128:
        return Fix128(1) / _LEAST_RATE_HZ

    def clearance_m(self, body: Motion) -> Fix128:
        """Of its lowest point, along the ground's normal. Well above the ground, a lower bound."""
        above = dot(body.position_m, self.slope.normal)
        if above > self.reach_m:
            return above - self.reach_m
        normal = to_body(body.orientation, self.slope.normal)
        lowest = ZERO
        for n in range(len(self.contacts)):
            lowest = min(lowest, dot(self.contacts[n].position_m, normal))
        return above + lowest

    def standing(self, mass_kg: Fix128) -> Motion:
        """At rest on its feet, facing uphill."""
        foot = self.contacts[0]
        weight_n = -mass_kg * STANDARD_GRAVITY_M_S2 * self.slope.normal.z
        sunk_m = weight_n / (_FEET * _STIFFNESS_PER_S2 * foot.mass_kg)
        position = scale(self.slope.normal, foot.position_m.z - sunk_m)
        return motion(position, ORIGIN, from_euler(0, self.slope.angle_rad, 0))

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        for n in range(len(state)):
            self.rates[n] = state[n] * -(_STIFFNESS_PER_S2 // _DAMPING_PER_S)
        above = dot(body.position_m, self.slope.normal)
        if above > self.reach_m:
            return NO_LOAD, self.rates
        normal = to_body(body.orientation, self.slope.normal)
        uphill = to_body(body.orientation, self.slope.uphill)
        across = cross(normal, uphill)
        velocity = to_body(body.orientation, body.velocity_m_s)
        total = NO_LOAD
        for n in range(len(self.contacts)):
            position, mass_kg = self.contacts[n]
            depth = -above - dot(position, normal)
            if depth <= ZERO:
                continue
            moving = point_velocity(velocity, body.angular_velocity_rad_s, position)
            press = max(_spring(depth, -dot(moving, normal)), ZERO)
            along = _spring(state[2 * n], dot(moving, uphill))
            beside = _spring(state[2 * n + 1], dot(moving, across))
            pull = (along * along + beside * beside).sqrt()
            if pull > self.friction * press:
                held = self.friction * press / pull
                along, beside = along * held, beside * held
            self.rates[2 * n] += along / _DAMPING_PER_S
            self.rates[2 * n + 1] += beside / _DAMPING_PER_S
            push = advanced(advanced(scale(normal, press), uphill, -along), across, -beside)
            total = add_loads(total, load_at(position, scale(push, mass_kg), ORIGIN))
        return total, self.rates


def _spring(stretch_m: Fix128, speed_m_s: Fix128) -> Fix128:
    """In N/kg."""
    return stretch_m * _STIFFNESS_PER_S2 + speed_m_s * _DAMPING_PER_S


def legs(
    mass: MassProperties, arm_m: Fix128, rotor_radius_m: Fix128, slope: Slope, friction: Fix128
) -> Legs:
    """Four feet below the centre of mass, and four rotor tips on which it can lie."""
    spread_m = arm_m * _FOOT_SPREAD
    tip_m = (arm_m + rotor_radius_m) * _ROOT_HALF
    points = [Vector(x * spread_m, y * spread_m, arm_m * _FOOT_DEPTH) for x, y in _CORNERS]
    points += [Vector(x * tip_m, y * tip_m, -arm_m * _ROTOR_HEIGHT) for x, y in _CORNERS]
    lightest = max(mass.inverse_inertia[axis][axis] for axis in range(3))
    contacts = tuple(Contact(p, 1 / (mass.inverse_mass + dot(p, p) * lightest)) for p in points)
    return Legs(
        slope, friction, contacts, max(map(length, points)), FixArray.zeros(2 * len(points))
    )
