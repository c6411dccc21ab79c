"""Wheels on a shaft, which runs free against its load or is held at a speed."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.blades import wind_power_w
from bitwing.models.elements import TOP_UP_PER_S, Disk, Elements, Hub
from bitwing.models.protocol import NO_LOAD, Load, Rates, add_loads, clamp, load_at, point_velocity
from bitwing.models.surface import orthonormal_axes
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion, motion, world_point
from bitwing.physics.medium import Medium
from bitwing.physics.quaternion import to_body, to_world
from bitwing.physics.surroundings import BodysMedium, Surroundings
from bitwing.physics.vector import ORIGIN, Vector, advanced, cross, dot, length, unit, vector
from bitwing_core.exact.errors import DegenerateAxis, InvalidModel
from bitwing_core.exact.fix128 import ONE, PI, ZERO, Fix128
from bitwing_core.exact.polar import wrap_angle

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number

# The shaft's state. The wheels' own follow, and each wheel has two commands.
_ANGLE, _SPEED, _WORK, _WHEELS = range(4)
_WORLD = motion()
# A steady load fades out at this rate near rest, so that it cannot turn the shaft backwards.
_GRIP_PER_S = 40
_CALM_M_S = Fix128("0.001")


class Wheel(NamedTuple):
    """Build one with `wheel`. The last two fields are its places in its shaft's numbers."""

    elements: Elements
    surroundings: Surroundings
    position_m: Vector
    axis: Vector
    up: Vector
    inertia_kg_m2: Fix128
    gear_ratio: Fix128
    pitch_rad: Fix128
    sluice: Fix128
    state_at: int = 0
    commands_at: int = 0

    def hub(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> Hub:
        turn = body.orientation
        rate = body.angular_velocity_rad_s
        arm = to_world(turn, self.position_m)
        world_rate = to_world(turn, rate)
        axis = to_world(turn, self.axis)
        return Hub(
            world_point(body, self.position_m),
            point_velocity(body.velocity_m_s, world_rate, arm),
            advanced(world_rate, axis, state[_SPEED] * self.gear_ratio),
            axis,
            to_world(turn, self.up),
            state[_ANGLE] * self.gear_ratio,
            commands[self.commands_at],
            commands[self.commands_at + 1],
            self.surroundings,
            medium,
            time_s,
        )

    def act(self, hub: Hub, state: FixArray, rates: FixArray) -> Load:
        size = self.elements.state_size()
        return self.elements.act(
            hub, state.part(self.state_at, size), rates.part(self.state_at, size)
        )


def wheel(
    elements: Elements,
    axis: "Numbers",
    position_m: "Numbers" = ORIGIN,
    inertia_kg_m2: "Number" = 0,
    surroundings: Surroundings | None = None,
    up: "Numbers | None" = None,
    gear_ratio: "Number" = 1,
    pitch_rad: "Number" = 0,
    sluice: "Number" = 1,
) -> Wheel:
    """It turns `gear_ratio` times as fast as its shaft, from `up` towards axis x up."""
    if vector(axis) == ORIGIN:
        raise DegenerateAxis("a wheel's axis must not be zero")
    if Fix128(inertia_kg_m2) < 0 or Fix128(gear_ratio) == 0:
        raise InvalidModel("a wheel's inertia must be zero or more, and its gear ratio not zero")
    if up is None:
        upright = length(cross(unit(vector(axis)), vector((0, 0, 1)))) < Fix128("0.001")
        up = (1, 0, 0) if upright else (0, 0, -1)
    along, top = orthonormal_axes(vector(axis), vector(up))
    inertia, ratio, pitch, opening = map(Fix128, (inertia_kg_m2, gear_ratio, pitch_rad, sluice))
    medium = surroundings or BodysMedium()
    return Wheel(elements, medium, vector(position_m), along, top, inertia, ratio, pitch, opening)


class Readout(NamedTuple):
    """`force_n` is in world axes. Only blades in a flow have the two ratios."""

    speed_rad_s: Fix128
    angle_rad: Fix128
    torque_nm: Fix128
    power_w: Fix128
    thrust_n: Fix128
    force_n: Vector
    flow_m_s: Fix128
    tip_speed_ratio: Fix128 | None
    power_coefficient: Fix128 | None
    pitch_rad: Fix128
    sluice: Fix128
    fill_kg: list[Fix128]


def _summed(
    wheels: tuple[Wheel, ...],
    body: Motion,
    medium: Medium,
    time_s: Fix128,
    state: FixArray,
    commands: FixArray,
    rates: FixArray,
) -> tuple[Load, Fix128]:
    """The fluid's load in body axes, and its torque on the shaft. It recurses for Numba's sake."""
    if len(wheels) == 0:
        return NO_LOAD, ZERO
    first = wheels[0]
    turn = body.orientation
    hub = first.hub(body, medium, time_s, state, commands)
    force, torque = first.act(hub, state, rates)
    load = load_at(first.position_m, to_body(turn, force), to_body(turn, torque))
    rest, drive = _summed(wheels[1:], body, medium, time_s, state, commands, rates)
    return add_loads(load, rest), drive + dot(torque, hub.axis) * first.gear_ratio


class Shaft(NamedTuple):
    """Build one with `shaft`. `momentum_kg_m2` is the wheels' angular momentum at unit speed."""

    wheels: tuple[Wheel, ...]
    inertia_kg_m2: Fix128
    momentum_kg_m2: Vector
    friction_nm_s: Fix128
    load_nm: Fix128
    load_nm_s2: Fix128
    speed_rad_s: Fix128
    held: bool
    on_body: bool
    rates: FixArray

    def _prefixes(self) -> list[str]:
        if len(self.wheels) == 1:
            return [""]
        return [f"wheel_{n + 1}." for n in range(len(self.wheels))]

    def initial_state(self) -> dict[str, Fix128]:
        """`work_j` is what the load has taken or, if the shaft is held, what holds it."""
        return {"angle_rad": ZERO, "speed_rad_s": self.speed_rad_s, "work_j": ZERO} | {
            f"{prefix}fill_{n + 1}_kg": ZERO
            for prefix, each in zip(self._prefixes(), self.wheels, strict=True)
            for n in range(each.elements.state_size())
        }

    def effort(self) -> int:
        return 8 * len(self.wheels)

    def initial_commands(self) -> dict[str, Fix128]:
        return {
            prefix + name: value
            for prefix, each in zip(self._prefixes(), self.wheels, strict=True)
            for name, value in (("pitch_rad", each.pitch_rad), ("sluice", each.sluice))
        }

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        frame = body if self.on_body else _WORLD
        speed = state[_SPEED]
        rates = self.rates
        total, drive = _summed(self.wheels, frame, medium, time_s, state, commands, rates)
        spare = drive - self.friction_nm_s * speed
        taken = spare
        acceleration = ZERO
        if not self.held:
            grip = clamp(speed * self.inertia_kg_m2 * _GRIP_PER_S, -self.load_nm, self.load_nm)
            taken = grip + self.load_nm_s2 * speed * abs(speed)
            acceleration = (spare - taken) / self.inertia_kg_m2
        rates[_ANGLE] = speed
        rates[_SPEED] = acceleration
        rates[_WORK] = taken * speed
        if not self.on_body:
            return NO_LOAD, rates
        # The body feels all of the fluid's torque but what speeds up or turns the wheels.
        torque = advanced(total.torque_nm, self.momentum_kg_m2, -acceleration)
        gyroscopic = cross(self.momentum_kg_m2, body.angular_velocity_rad_s)
        return Load(total.force_n, advanced(torque, gyroscopic, speed)), rates

    def damping_per_s(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> Fix128:
        """How fast a change of speed dies away, which the fluid decides."""
        has_buckets = len(state) > _WHEELS
        least = max(TOP_UP_PER_S if has_buckets else 0, _GRIP_PER_S if self.load_nm else 0)
        if self.held:
            return Fix128(least)
        trial = FixArray(state)
        nudge = abs(state[_SPEED]) / 100 + ONE / 100
        found = []
        for speed in (state[_SPEED], state[_SPEED] + nudge):
            trial[_SPEED] = speed
            found.append(self.load(body, medium, time_s, trial, commands)[1][_SPEED])
        return max((found[0] - found[1]) / nudge, Fix128(least))

    def readouts(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> list[Readout]:
        """One for each wheel. Get them with `Simulation.ask`."""
        frame = body if self.on_body else _WORLD
        found = []
        for each in self.wheels:
            hub = each.hub(frame, medium, time_s, state, commands)
            force, moment = each.act(hub, state, FixArray.zeros(len(state)))
            passing, density = hub.flow_at(ORIGIN)
            speed = state[_SPEED] * each.gear_ratio
            flow = dot(passing, hub.axis)
            torque = dot(moment, hub.axis)
            ratio = None
            coefficient = None
            if isinstance(each.elements, Disk) and abs(flow) > _CALM_M_S and density:
                radius = each.elements.law.radius_m
                ratio = abs(speed * radius / flow)
                coefficient = torque * speed / wind_power_w(radius, flow, density)
            found.append(
                Readout(
                    speed,
                    wrap_angle(hub.angle_rad - PI) + PI,
                    torque,
                    torque * speed,
                    dot(force, hub.axis),
                    force,
                    flow,
                    ratio,
                    coefficient,
                    hub.pitch_rad,
                    hub.sluice,
                    list(state.part(each.state_at, each.elements.state_size())),
                )
            )
        return found


def shaft(
    *wheels: Wheel,
    inertia_kg_m2: "Number" = 0,
    friction_nm_s: "Number" = 0,
    load_nm: "Number" = 0,
    load_nm_s2: "Number" = 0,
    speed_rad_s: "Number" = 0,
    held: bool = False,
    on_body: bool = True,
) -> Shaft:
    """Friction goes as the speed; the load is `load_nm` plus `load_nm_s2` times its square.

    Off the body, the wheels' positions and axes are the world's.
    """
    inertia, friction, load, square = map(
        Fix128, (inertia_kg_m2, friction_nm_s, load_nm, load_nm_s2)
    )
    if not wheels or min(inertia, friction, load, square) < 0:
        raise InvalidModel("a shaft needs a wheel, and no negative inertia, friction or load")
    placed = []
    momentum = ORIGIN
    state_at = _WHEELS
    for at, each in enumerate(wheels):
        placed.append(each._replace(state_at=state_at, commands_at=2 * at))
        state_at += each.elements.state_size()
        inertia += each.inertia_kg_m2 * each.gear_ratio * each.gear_ratio
        momentum = advanced(momentum, each.axis, each.inertia_kg_m2 * each.gear_ratio)
    if inertia == 0 and not held:
        raise InvalidModel("a free shaft or its wheels need an inertia_kg_m2")
    speed = Fix128(speed_rad_s)
    rates = FixArray.zeros(state_at)
    return Shaft(
        tuple(placed), inertia, momentum, friction, load, square, speed, held, on_body, rates
    )
