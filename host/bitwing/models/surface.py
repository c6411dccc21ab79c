"""The load of a wing, tail or fin on its body."""

from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from bitwing.models.camber import NO_CAMBER, Camber
from bitwing.models.protocol import Load, Rates, clamp, load_at, point_velocity
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion, RigidBody, time_step, world_point
from bitwing.physics.medium import Medium, velocity_through
from bitwing.physics.quaternion import to_body, to_world
from bitwing.physics.vector import (
    ORIGIN,
    Vector,
    add,
    advanced,
    cross,
    dot,
    length,
    scale,
    subtract,
    unit,
    vector,
)
from bitwing_core.exact import surface
from bitwing_core.exact.errors import DegenerateAxes, InvalidModel, NonPositiveArea
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128, atan2
from bitwing_core.exact.polar import Coefficients, Polar
from bitwing_core.exact.rotor import check_density

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number

# A wake is the velocity that a surface gives the air behind it, reversed, in body axes.
WAKE_NUMBERS = 3
_NO_WAKE = FixArray()
_PARALLEL = Fix128("1e-6")
_PLACEMENT = (
    "chord_axis",
    "lift_axis",
    "position_m",
    "control_effectiveness",
    "max_deflection_rad",
    "camber",
)


class Curves(Protocol):
    """Lift and drag against angle of attack."""

    def coefficients(self, angle_of_attack_rad: Fix128) -> Coefficients:
        """Of lift and drag, at any angle round the circle."""


class WingPolar(Curves, Protocol):
    """Curves that can be baked and trimmed."""

    def working_range_rad(self) -> tuple[Fix128, Fix128]:
        """The least and the greatest angle of attack before it stalls."""

    def corners_rad(self) -> list[Fix128]:
        """The angles of attack at which its curves change slope."""


def lift_slope_per_rad(polar: WingPolar) -> Fix128:
    """The mean slope over the first half of the way from no lift to the stall."""
    zero_lift, stall = polar.working_range_rad()
    half_rad = (stall - zero_lift) / 2
    return polar.coefficients(zero_lift + half_rad).lift / half_rad if half_rad else ZERO


class Flow(NamedTuple):
    """The flow across a surface. Lift and drag are given over the airspeed, in N s/m."""

    along_m_s: Fix128
    from_below_m_s: Fix128
    airspeed_m_s: Fix128
    angle_of_attack_rad: Fix128
    lift: Fix128
    drag: Fix128
    lift_coefficient: Fix128
    moment_nm: Fix128


class SurfaceModel(NamedTuple):
    """The command, from -1 to 1, is the share of `max_deflection_rad`; positive adds lift.

    `load` leaves this surface's downwash in `wake`, and flies in that of the wakes in `upstream`.
    """

    polar: Curves
    area_m2: Fix128
    chord_axis: Vector
    lift_axis: Vector
    position_m: Vector
    control_effectiveness: Fix128
    max_deflection_rad: Fix128
    has_camber: bool = False
    camber: Camber = NO_CAMBER
    downwash_per_lift: Fix128 = ZERO
    wake: FixArray = _NO_WAKE
    upstream: FixArray = _NO_WAKE

    def initial_commands(self) -> dict[str, Fix128]:
        return {"deflection": ZERO}

    def cross_flow(
        self, velocity_m_s: Vector, rate_rad_s: Vector, density: Fix128, deflection_rad: Fix128
    ) -> Flow:
        """Flow along the span makes no force."""
        check_density(density)
        local = point_velocity(velocity_m_s, rate_rad_s, self.position_m)
        along, from_below = dot(local, self.chord_axis), -dot(local, self.lift_axis)
        airspeed = (along * along + from_below * from_below).sqrt()
        if airspeed == ZERO:
            return Flow(ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO, ZERO)
        angle = atan2(from_below, along)
        camber = self.camber
        shift = (self.control_effectiveness - camber.stall_delay) * deflection_rad
        found = self.polar.coefficients(angle + shift)
        factor = (density * airspeed >> 1) * self.area_m2
        moment = ZERO
        if self.has_camber:
            arm_m = camber.chord_m * camber.moment_coefficient(found.lift, deflection_rad)
            moment = factor * airspeed * arm_m
            found = camber.flapped(found, deflection_rad)
        lift, drag = found
        return Flow(along, from_below, airspeed, angle, factor * lift, factor * drag, lift, moment)

    def force_of(self, flow: Flow, lift: Fix128, drag: Fix128) -> Vector:
        forward = scale(self.chord_axis, lift * flow.from_below_m_s - drag * flow.along_m_s)
        return advanced(forward, self.lift_axis, lift * flow.along_m_s + drag * flow.from_below_m_s)

    def couple_of(self, flow: Flow) -> Vector:
        """The pitching moment about `position_m`, in body axes."""
        if not self.has_camber:
            return ORIGIN
        return scale(cross(self.chord_axis, self.lift_axis), flow.moment_nm)

    def load_of(self, flow: Flow) -> Load:
        force = self.force_of(flow, flow.lift, flow.drag)
        return load_at(self.position_m, force, self.couple_of(flow))

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        deflection = clamp(commands[0], -ONE, ONE) * self.max_deflection_rad
        velocity = velocity_through(body, medium)
        density = medium.fluid.density_kg_m3
        upstream = self.upstream
        wake = self.wake
        for at in range(0, len(upstream), WAKE_NUMBERS):
            velocity = add(velocity, Vector(upstream[at], upstream[at + 1], upstream[at + 2]))
        flow = self.cross_flow(velocity, body.angular_velocity_rad_s, density, deflection)
        if len(wake):
            downwash_rad = self.downwash_per_lift * flow.lift_coefficient
            wake[0], wake[1], wake[2] = self.force_of(flow, downwash_rad, ZERO)
        return self.load_of(flow), ()


class SurfaceLoad(NamedTuple):
    """In world axes, with the torque about the centre of mass. Without flow there is no angle."""

    force_n: Vector
    lift_n: Vector
    drag_n: Vector
    torque_nm: Vector
    application_point_m: Vector
    angle_of_attack_rad: Fix128 | None
    airspeed_m_s: Fix128
    couple_nm: Vector


def orthonormal_axes(chord_axis: Vector, lift_axis: Vector) -> tuple[Vector, Vector]:
    """Both as unit vectors, with the lift's made square to the chord's."""
    if ORIGIN not in (chord_axis, lift_axis):
        chord, lift = unit(chord_axis), unit(lift_axis)
        normal = subtract(lift, scale(chord, dot(lift, chord)))
        if length(normal) > _PARALLEL:
            return chord, unit(normal)
    raise DegenerateAxes("chord_axis and lift_axis must be neither zero nor parallel")


class Surface:
    """A surface of any polar. `position_m` is its quarter chord, from the centre of mass.

    Deflecting its control adds `control_effectiveness` times as much to the angle of attack.
    """

    def __init__(
        self,
        area_m2: "Number",
        polar: WingPolar,
        chord_axis: "Numbers" = (1, 0, 0),
        lift_axis: "Numbers" = (0, 0, -1),
        position_m: "Numbers" = ORIGIN,
        control_effectiveness: "Number" = 1,
        max_deflection_rad: "Number" = "0.5",
        camber: Camber = NO_CAMBER,
    ) -> None:
        self.area_m2 = Fix128(area_m2)
        self.polar = polar
        if self.area_m2 <= ZERO:
            raise NonPositiveArea("area_m2 must be above zero")
        axes = orthonormal_axes(vector(chord_axis), vector(lift_axis))
        control = Fix128(control_effectiveness), Fix128(max_deflection_rad)
        if min(control) < 0:
            raise InvalidModel("control_effectiveness and max_deflection_rad must be zero or more")
        self.model = SurfaceModel(
            polar, self.area_m2, *axes, vector(position_m), *control, camber != NO_CAMBER, camber
        )

    @property
    def control_arm_m(self) -> Vector:
        """A vector along the torque about the centre of mass that lowering its control adds."""
        model = self.model
        camber = self.model.camber
        arm_m = cross(model.position_m, model.lift_axis)
        if camber.moment_per_rad == camber.moment.per_lift == ZERO:
            return arm_m
        lift = lift_slope_per_rad(self.polar) * model.control_effectiveness
        moment = camber.moment_per_rad + camber.moment.per_lift * (lift - camber.lift_per_rad)
        pitch_axis = cross(model.chord_axis, model.lift_axis)
        return advanced(scale(arm_m, lift), pitch_axis, moment * camber.chord_m)

    def load(
        self, body: RigidBody, wind_m_s: "Numbers", density: "Number", deflection_rad: "Number" = 0
    ) -> SurfaceLoad:
        """Its lift, drag and torque on this body, in world axes. The body is not changed."""
        now = body.motion
        model = self.model
        velocity = to_body(now.orientation, subtract(now.velocity_m_s, vector(wind_m_s)))
        flow = model.cross_flow(
            velocity, now.angular_velocity_rad_s, Fix128(density), Fix128(deflection_rad)
        )
        lift, drag = model.force_of(flow, flow.lift, ZERO), model.force_of(flow, ZERO, flow.drag)
        force, torque = load_at(model.position_m, add(lift, drag), model.couple_of(flow))
        force, lift, drag, torque = (
            to_world(now.orientation, v) for v in (force, lift, drag, torque)
        )
        angle = flow.angle_of_attack_rad if flow.airspeed_m_s else None
        point = world_point(now, model.position_m)
        couple = to_world(now.orientation, model.couple_of(flow))
        return SurfaceLoad(force, lift, drag, torque, point, angle, flow.airspeed_m_s, couple)

    def apply(
        self,
        body: RigidBody,
        wind_m_s: "Numbers",
        density: "Number",
        time_s: "Number",
        deflection_rad: "Number" = 0,
    ) -> SurfaceLoad:
        """Give the body the load's impulse over `time_s`. An error leaves the body as it was."""
        load = self.load(body, wind_m_s, density, deflection_rad)
        step_s = time_step(time_s)
        twist = scale(load.couple_nm, step_s)
        body.apply_impulse_at(scale(load.force_n, step_s), load.application_point_m, twist)
        return load


class LiftDragSurface(Surface, surface.LiftDragSurface):
    """A wing, tail or fin from its area, aspect ratio, lift slope, stall and drag."""

    polar: Polar

    def __init__(self, *wing: "Number", **named: Any) -> None:
        placement = {key: named.pop(key) for key in _PLACEMENT if key in named}
        surface.LiftDragSurface.__init__(self, *wing, **named)
        Surface.__init__(self, self.area_m2, self.polar, **placement)
