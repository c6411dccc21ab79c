"""What a wheel is made of: a disk of blades, paddles or buckets. They work in world axes."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

from bitwing.models.protocol import NO_LOAD, Load, add_loads, clamp, load_at, point_velocity
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import GRAVITY
from bitwing.physics.medium import Medium
from bitwing.physics.surroundings import Surroundings
from bitwing.physics.vector import ORIGIN, Vector, add, advanced, cross, dot, scale, subtract
from bitwing_core.exact.errors import InvalidModel
from bitwing_core.exact.fix128 import ONE, PI, TWO_PI, ZERO, Fix128
from bitwing_core.exact.polar import wrap_angle

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

PADDLE_POINTS = 4
MAX_ELEMENTS = 200
# The last of a bucket fills at this rate, so that a step cannot overfill it.
TOP_UP_PER_S = 50


class Hub(NamedTuple):
    """A wheel at one instant. `rate_rad_s` is its whole rotation, the body's included."""

    position_m: Vector
    velocity_m_s: Vector
    rate_rad_s: Vector
    axis: Vector
    up: Vector
    angle_rad: Fix128
    pitch_rad: Fix128
    sluice: Fix128
    surroundings: Surroundings
    medium: Medium
    time_s: Fix128

    def flow_at(self, arm_m: Vector) -> tuple[Vector, Fix128]:
        """The fluid's velocity past a point of the wheel, and its density."""
        here = self.surroundings.medium_near(self.medium, add(self.position_m, arm_m), self.time_s)
        moving = point_velocity(self.velocity_m_s, self.rate_rad_s, arm_m)
        return subtract(here.flow_m_s, moving), here.fluid.density_kg_m3

    def angle_of(self, element: int, count: int) -> Fix128:
        return self.angle_rad + TWO_PI * element / count

    def spoke(self, angle_rad: Fix128) -> Vector:
        sine, cosine = angle_rad.sin_cos()
        return advanced(scale(self.up, cosine), cross(self.axis, self.up), sine)


class Elements(Protocol):
    def state_size(self) -> int: ...

    def act(self, hub: Hub, state: FixArray, rates: FixArray) -> Load:
        """The load about the hub. It writes the rates of its own state."""


class DiskLaw(Protocol):
    @property
    def radius_m(self) -> Fix128: ...

    def thrust_and_torque(
        self, flow_m_s: Fix128, speed_rad_s: Fix128, density: Fix128, pitch_rad: Fix128
    ) -> tuple[Fix128, Fix128]: ...


class Disk(NamedTuple):
    """Blades, or their lumped form, in the flow at the hub. `hand` is -1 for their mirror image."""

    law: DiskLaw
    hand: int = 1

    def state_size(self) -> int:
        return 0

    def act(self, hub: Hub, state: FixArray, rates: FixArray) -> Load:
        flow, density = hub.flow_at(ORIGIN)
        speed = dot(hub.rate_rad_s, hub.axis) * self.hand
        thrust, torque = self.law.thrust_and_torque(
            dot(flow, hub.axis), speed, density, hub.pitch_rad
        )
        return Load(scale(hub.axis, thrust), scale(hub.axis, torque * self.hand))


class Paddles(NamedTuple):
    """Build them with `paddles`."""

    radius_m: Fix128
    paddles: int
    depth_m: Fix128
    drag_area_m2: Fix128

    def state_size(self) -> int:
        return 0

    def act(self, hub: Hub, state: FixArray, rates: FixArray) -> Load:
        total = NO_LOAD
        strip_m = self.depth_m / PADDLE_POINTS
        half_area = self.drag_area_m2 / (2 * PADDLE_POINTS)
        for paddle in range(self.paddles):
            spoke = hub.spoke(hub.angle_of(paddle, self.paddles))
            face = cross(hub.axis, spoke)
            for point in range(PADDLE_POINTS):
                arm = scale(spoke, self.radius_m - strip_m * point - (strip_m >> 1))
                flow, density = hub.flow_at(arm)
                onto = dot(flow, face)
                force = scale(face, half_area * density * onto * abs(onto))
                total = add_loads(total, load_at(arm, force, ORIGIN))
        return total


def _check(radius_m: "Number", count: int) -> None:
    if Fix128(radius_m) <= 0 or not 1 <= count <= MAX_ELEMENTS:
        raise InvalidModel(f"a wheel needs a radius, and 1 to {MAX_ELEMENTS} elements")


def paddles(
    radius_m: "Number",
    count: int,
    area_m2: "Number",
    depth_m: "Number",
    drag_coefficient: "Number" = "1.2",
) -> Paddles:
    """Flat paddles of `area_m2` each, which reach `depth_m` inwards from the rim."""
    _check(radius_m, count)
    area = Fix128(area_m2)
    drag = Fix128(drag_coefficient)
    if min(area, drag) <= 0 or not 0 < Fix128(depth_m) <= Fix128(radius_m):
        raise InvalidModel("a paddle needs an area, drag, and a depth within the wheel's radius")
    return Paddles(Fix128(radius_m), count, Fix128(depth_m), area * drag)


class Buckets(NamedTuple):
    """Build them with `buckets`. Their state is the mass of water in each."""

    radius_m: Fix128
    buckets: int
    capacity_kg: Fix128
    fill_angle_rad: Fix128
    fill_width_rad: Fix128
    fill_rate_kg_s: Fix128
    pour_angle_rad: Fix128
    pour_per_s: Fix128

    def state_size(self) -> int:
        return self.buckets

    def act(self, hub: Hub, state: FixArray, rates: FixArray) -> Load:
        total = NO_LOAD
        inflow = self.fill_rate_kg_s * clamp(hub.sluice, ZERO, ONE)
        for bucket in range(self.buckets):
            angle = wrap_angle(hub.angle_of(bucket, self.buckets) - PI) + PI
            held = state[bucket]
            if abs(wrap_angle(angle - self.fill_angle_rad)) <= self.fill_width_rad >> 1:
                rates[bucket] = min(inflow, (self.capacity_kg - held) * TOP_UP_PER_S)
            else:
                rates[bucket] = -held * self.pour_per_s if angle >= self.pour_angle_rad else ZERO
            weight = scale(GRAVITY, clamp(held, ZERO, self.capacity_kg))
            total = add_loads(
                total, load_at(scale(hub.spoke(angle), self.radius_m), weight, ORIGIN)
            )
        return total


def buckets(
    radius_m: "Number",
    count: int,
    capacity_kg: "Number",
    fill_angle_rad: "Number",
    fill_width_rad: "Number",
    fill_rate_kg_s: "Number",
    pour_angle_rad: "Number",
    pour_time_s: "Number" = "0.1",
) -> Buckets:
    """Each fills within half the width of the fill angle, and pours from the pour angle on."""
    _check(radius_m, count)
    capacity, fill, width, rate, pour = map(
        Fix128, (capacity_kg, fill_angle_rad, fill_width_rad, fill_rate_kg_s, pour_angle_rad)
    )
    if min(capacity, width, rate) <= 0 or Fix128(pour_time_s) * TOP_UP_PER_S < Fix128("0.999"):
        raise InvalidModel("buckets need a capacity, a fill width and rate, and 0.02 s to pour")
    if not 0 <= fill < fill + width / 2 <= pour <= TWO_PI:
        raise InvalidModel("buckets must pour after they have filled, and within one turn")
    return Buckets(
        Fix128(radius_m), count, capacity, fill, width, rate, pour, 1 / Fix128(pour_time_s)
    )
