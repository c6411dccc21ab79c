"""A spinning ball: drag, Magnus lift and the decay of its spin."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

from bitwing.models.curves import blend, bracket, check_points, interpolate
from bitwing.models.protocol import NO_LOAD, Load, Rates, clamp
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion
from bitwing.physics.mass import MassProperties, mass_part, mass_properties
from bitwing.physics.medium import Medium, velocity_through
from bitwing.physics.vector import advanced, cross, length, scale
from bitwing_core.exact.errors import InvalidModel, InvalidTable
from bitwing_core.exact.fix128 import ONE, PI, ZERO, Fix128
from bitwing_core.exact.polar import Coefficients

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number

GOLF_MASS_KG = "0.04593"
GOLF_DIAMETER_M = "0.04267"
GOLF_SPIN_DECAY = "2e-5"
# Below this speed or spin, there is no direction to speak of.
_LEAST = Fix128("0.001")

_CRISIS = FixArray([50_000, 100_000]), FixArray(["0.5", "0.2"])
# libgolf reads its curves at Reynolds numbers from a viscosity this much above the standard's.
_DIMPLED_VISCOSITY = Fix128("1.013")
_DRAG_PER_SPIN = Fix128("0.18")
_LIFT_CAP = FixArray(["0.35", "0.5"]), FixArray(["0.268", "0.32"])
_NO_LIFT_BELOW = 30_000
_HILL_GAIN = 16
_BINS = FixArray([50_000, 60_000, 65_000, 70_000])
# For each bin, the factors of 1, S, S^2 and S^3.
_CUBICS = FixArray(
    [
        *("0.0472121", "2.84795", "-23.4342", "45.4849"),
        *("0.320524", "-4.7032", "14.0613", "0"),
        *("0.266667", "-4", "13.3333", "0"),
        *("0.0496189", "0.00211396", "2.34201", "0"),
    ]
)


class BallLaw(Protocol):
    """A ball's coefficients of Magnus lift and of drag."""

    def coefficients(self, reynolds: Fix128, spin_factor: Fix128) -> Coefficients:
        """The spin factor is the surface's speed over the airspeed."""


def _binned(row: int, spin: Fix128) -> Fix128:
    terms = _CUBICS.part(4 * row, 4)
    return terms[0] + spin * (terms[1] + spin * (terms[2] + spin * terms[3]))


class Dimpled(NamedTuple):
    """A golf ball's curves, as libgolf has them. Lift jumps at a Reynolds number of 70,000."""

    unused: int = 0

    def coefficients(self, reynolds: Fix128, spin_factor: Fix128) -> Coefficients:
        drag = interpolate(_CRISIS[0], _CRISIS[1], reynolds) + _DRAG_PER_SPIN * spin_factor
        if spin_factor <= ZERO or reynolds <= _NO_LIFT_BELOW:
            return Coefficients(ZERO, drag)
        cap = interpolate(_LIFT_CAP[0], _LIFT_CAP[1], spin_factor)
        if reynolds >= _BINS[3]:
            lift = cap * spin_factor * _HILL_GAIN / (ONE + spin_factor * _HILL_GAIN)
        else:
            low, high, share = bracket(_BINS, reynolds)
            lift = blend(_binned(low, spin_factor), _binned(high, spin_factor), share)
            ramp = min((reynolds - _NO_LIFT_BELOW) / (_BINS[0] - _NO_LIFT_BELOW), ONE)
            lift = lift * ramp * ramp * (3 - ramp - ramp)
        return Coefficients(clamp(lift, ZERO, cap), drag)


class BallTable(NamedTuple):
    """Build one with `ball_table` or `constant_drag`."""

    reynolds: FixArray
    drag: FixArray
    lift_slope: FixArray

    def coefficients(self, reynolds: Fix128, spin_factor: Fix128) -> Coefficients:
        lift = interpolate(self.reynolds, self.lift_slope, reynolds) * spin_factor
        return Coefficients(lift, interpolate(self.reynolds, self.drag, reynolds))


def ball_table(reynolds: "Numbers", drag: "Numbers", lift_slope: "Numbers") -> BallTable:
    """Lift is `lift_slope` times the spin factor. Past the ends, the nearest row holds."""
    table = BallTable(FixArray(reynolds), FixArray(drag), FixArray(lift_slope))
    check_points(*map(list, table))
    if min(table.drag) < 0:
        raise InvalidTable("a ball's drag coefficient must be zero or more")
    return table


def constant_drag(drag_coefficient: "Number") -> BallTable:
    """A law with no lift, and the same drag at every Reynolds number."""
    return ball_table([0], [drag_coefficient], [0])


class Ball(NamedTuple):
    """Build one with `ball`. Its spin is the body's own rotation."""

    law: BallLaw
    mass: MassProperties
    radius_m: Fix128
    reynolds_length_m: Fix128
    area_m2: Fix128
    spin_drag_kg_m: Fix128

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        velocity = velocity_through(body, medium)
        spin = body.angular_velocity_rad_s
        speed = length(velocity)
        rate = length(spin)
        density = medium.fluid.density_kg_m3
        if speed < _LEAST or density == ZERO:
            return NO_LOAD, ()
        reynolds = density * speed * self.reynolds_length_m / medium.fluid.viscosity_pa_s
        lift, drag = self.law.coefficients(reynolds, rate * self.radius_m / speed)
        factor = density * speed * self.area_m2 >> 1
        force = scale(velocity, -factor * drag)
        if rate > _LEAST:
            force = advanced(force, cross(spin, velocity), factor * lift / rate)
        return Load(force, scale(spin, -self.spin_drag_kg_m * length(body.velocity_m_s))), ()

    def damping_per_s(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> Fix128:
        """A light ball at speed loses much of it within a step."""
        speed = max(length(velocity_through(body, medium)), _LEAST)
        force = self.load(body, medium, time_s, state, commands)[0].force_n
        return length(force) / speed * self.mass.inverse_mass * 10


def ball(
    mass_kg: "Number" = GOLF_MASS_KG,
    diameter_m: "Number" = GOLF_DIAMETER_M,
    law: BallLaw | None = None,
    spin_decay: "Number" = GOLF_SPIN_DECAY,
) -> Ball:
    """A spinning ball as a force model. By default it is a dimpled golf ball.

    Its spin falls by the share `spin_decay` for each radius that it travels.
    """
    radius = Fix128(diameter_m) / 2
    if radius <= 0 or Fix128(spin_decay) < 0:
        raise InvalidModel("a ball needs a diameter above zero, and a spin decay of zero or more")
    inertia = Fix128(mass_kg) * radius * radius * 2 / 5
    mass = mass_properties(mass_part(mass_kg, inertia_kg_m2=(inertia,) * 3))
    law = law or Dimpled()
    size = radius * 2 / (_DIMPLED_VISCOSITY if isinstance(law, Dimpled) else ONE)
    return Ball(law, mass, radius, size, PI * radius * radius, inertia / radius * spin_decay)
