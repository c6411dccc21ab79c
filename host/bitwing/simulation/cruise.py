"""Steady, straight flight of an aeroplane under power, on a full battery."""

from typing import NamedTuple

from bitwing.airframe.schema import Airframe
from bitwing.models.motor import DrivenRotor
from bitwing.models.protocol import NO_LOAD, Load, add_loads, clamp
from bitwing.physics.medium import Fluid
from bitwing.physics.search import find_root
from bitwing.physics.vector import ORIGIN, Vector, dot, scale
from bitwing.simulation.glide import Glider, through_air
from bitwing.simulation.parts import powertrain_of
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128, atan2

# The sine of 60 degrees. One that could climb more steeply is taken to climb at that.
_STEEPEST = Fix128(3).sqrt() / 2
_NUDGE = Fix128("1e-6")
_SETTLED = Fix128("1e-11")
_MOST_ROUNDS = 40
# The longest of Newton's steps, in radians of attack and in elevator.
_ANGLE_STEP = Fix128("0.05")
_ELEVATOR_STEP = Fix128("0.3")


class Thrust(NamedTuple):
    """The load is in body axes. `duties` are the simulation's commands for the motors."""

    load: Load
    current_a: Fix128
    speeds_rad_s: tuple[Fix128, ...]
    supply_v: Fix128
    duties: tuple[Fix128, ...]

    @property
    def power_w(self) -> Fix128:
        return self.supply_v * self.current_a


class Cruise(NamedTuple):
    """The angle of attack is the body's. `elevator` is the demand to pitch up, from -1 to 1."""

    angle_of_attack_rad: Fix128
    elevator: Fix128
    speed_m_s: Fix128
    climb_rad: Fix128
    throttle: Fix128
    thrust: Thrust

    @property
    def climb_m_s(self) -> Fix128:
        return self.speed_m_s * self.climb_rad.sin_cos()[0]


def steady_thrust(airframe: Airframe, air: Fluid, throttle: Fix128, airspeed_m_s: Fix128) -> Thrust:
    """The load and current of all rotors, settled at this throttle, from 0 to 1, and airspeed."""
    return _thrust(airframe, air, throttle, Vector(airspeed_m_s, ZERO, ZERO))


def _thrust(airframe: Airframe, air: Fluid, throttle: Fix128, velocity_m_s: Vector) -> Thrust:
    battery, rotors, _ = powertrain_of(airframe)
    controllers = [
        airframe.rotor[k].speed_controller for k, own in airframe.rotors.items() for _ in own
    ]
    density = air.density_kg_m3

    def on(supply_v: Fix128) -> Thrust:
        duties = tuple(clamp(c.duty(throttle, supply_v, density), ZERO, ONE) for c in controllers)
        total = NO_LOAD
        current_a = ZERO
        speeds = []
        for rotor, duty in zip(rotors, duties, strict=True):
            volts = supply_v * duty
            speed = _settled_rad_s(rotor, velocity_m_s, density, volts)
            total = add_loads(total, rotor.drive(velocity_m_s, ORIGIN, density, speed, volts)[0])
            current_a += duty * rotor.motor.current(volts, speed)
            speeds.append(speed)
        return Thrust(total, current_a, tuple(speeds), supply_v, duties)

    def spare_v(supply_v: Fix128) -> Fix128:
        return battery.full_v - battery.resistance_ohm * on(supply_v).current_a - supply_v

    # A windmilling rotor charges the battery, and so lifts its voltage.
    supply_v = find_root(spare_v, ZERO, battery.full_v * 2)
    if supply_v is None:
        raise NoTrim("the airflow drives its motors to more than twice the battery's voltage")
    return on(supply_v)


def _settled_rad_s(rotor: DrivenRotor, velocity: Vector, density: Fix128, volts: Fix128) -> Fix128:
    def spare_nm(speed_rad_s: Fix128) -> Fix128:
        acceleration = rotor.drive(velocity, ORIGIN, density, speed_rad_s, volts)[1]
        return acceleration * rotor.motor.inertia_kg_m2

    if volts == ZERO:
        return ZERO
    unloaded_rad_s = volts / rotor.motor.torque_constant
    for doublings in range(8):
        if (speed := find_root(spare_nm, ZERO, unloaded_rad_s * 2**doublings)) is not None:
            return speed
    raise NoTrim("a rotor runs away in the airflow; check the torque_coefficient of its sweep")


class Aeroplane:
    """The elevator trims each flight in pitch. One that cannot be held raises `NoTrim`."""

    def __init__(self, airframe: Airframe, air: Fluid, glider: Glider | None = None) -> None:
        self._airframe = airframe
        self._air = air
        self.glider = glider or Glider(airframe, air)
        if not self.glider.has_elevator:
            raise NoTrim("it needs an elevator to hold a speed under power")

    def at(self, speed_m_s: Fix128, throttle: Fix128, near: Cruise | None = None) -> Cruise:
        """The climb, or the descent, at this airspeed and this throttle, from 0 to 1.

        It is found sooner from one that is `near`.
        """
        glider = self.glider
        best = self.glider.best()
        lifting_rad = (best.angle_of_attack_rad - glider.zero_lift_rad) * (
            best.speed_m_s / speed_m_s
        ) ** 2
        angle = min(glider.zero_lift_rad + lifting_rad, glider.stall_rad - _ANGLE_STEP / 4)
        elevator = clamp(best.elevator, -ONE / 2, ONE / 2)
        if near:
            angle, elevator = near.angle_of_attack_rad, near.elevator
        for _ in range(_MOST_ROUNDS):
            thrust = _thrust(self._airframe, self._air, throttle, through_air(angle, speed_m_s))
            step = self._newton_step(speed_m_s, thrust.load, angle, elevator)
            if step is None:
                break
            if max(map(abs, step)) < _SETTLED:
                climb_rad = atan2(*self._excess(speed_m_s, thrust.load, angle, elevator)[2:])
                return Cruise(angle, elevator, speed_m_s, climb_rad, throttle, thrust)
            angle = min(angle + clamp(step[0], -_ANGLE_STEP, _ANGLE_STEP), glider.stall_rad)
            elevator += clamp(step[1], -_ELEVATOR_STEP, _ELEVATOR_STEP)
            elevator = clamp(elevator, _NUDGE - ONE, ONE)
        raise NoTrim(f"it cannot trim at {speed_m_s:.3g} m/s and {throttle * 100:.0f}% throttle")

    def level(self, speed_m_s: Fix128) -> Cruise:
        """With the throttle that holds its height at this airspeed."""
        last: Cruise | None = None

        def climb_rad(throttle: Fix128) -> Fix128:
            nonlocal last
            last = self.at(speed_m_s, throttle, last)
            return last.climb_rad

        throttle = find_root(climb_rad, ZERO, ONE)
        if throttle is None:
            sink_m_s = -self.at(speed_m_s, ONE).climb_m_s
            raise NoTrim(
                f"it cannot hold its height: at {speed_m_s:.3g} m/s and full throttle it sinks at "
                f"{sink_m_s:.2g} m/s; check the rotor, its thrust_axis, its motor and the battery"
            )
        return self.at(speed_m_s, throttle, last)

    def aileron(self, cruise: Cruise) -> Fix128:
        """The demand to roll right that meets the motors' torque, or zero if none can."""
        velocity = through_air(cruise.angle_of_attack_rad, cruise.speed_m_s)

        def roll_nm(demand: Fix128) -> Fix128:
            load = self.glider.load(velocity, ORIGIN, (demand, cruise.elevator, ZERO, ZERO))
            return load.torque_nm.x + cruise.thrust.load.torque_nm.x

        if roll_nm(ZERO) == roll_nm(_NUDGE):
            return ZERO
        return find_root(roll_nm, -ONE / 2, ONE / 2) or ZERO

    def _excess(
        self, speed_m_s: Fix128, thrust: Load, angle: Fix128, elevator: Fix128
    ) -> "_Excess":
        glider = self.glider
        path = through_air(angle, ONE)
        demands = ZERO, elevator, ZERO, ZERO
        force, torque = add_loads(glider.load(scale(path, speed_m_s), ORIGIN, demands), thrust)
        sine = clamp(dot(force, path) / glider.weight_n, -_STEEPEST, _STEEPEST)
        cosine = (ONE - sine * sine).sqrt()
        lift = (force.x * path.z - force.z * path.x) / glider.weight_n - cosine
        return _Excess(lift, torque.y / glider.weight_n / glider.chord_m, sine, cosine)

    def _newton_step(
        self, speed_m_s: Fix128, thrust: Load, angle: Fix128, elevator: Fix128
    ) -> tuple[Fix128, Fix128] | None:
        """In angle of attack and in elevator. None where the two have no separate effects."""
        here = self._excess(speed_m_s, thrust, angle, elevator)
        by_angle, by_elevator = (
            [(now - nudged) / _NUDGE for now, nudged in zip(here[:2], there[:2], strict=True)]
            for there in (
                self._excess(speed_m_s, thrust, angle - _NUDGE, elevator),
                self._excess(speed_m_s, thrust, angle, elevator - _NUDGE),
            )
        )
        determinant = by_angle[0] * by_elevator[1] - by_angle[1] * by_elevator[0]
        if abs(determinant) < _NUDGE:
            return None
        return (
            (here.pitch * by_elevator[0] - here.lift * by_elevator[1]) / determinant,
            (here.lift * by_angle[1] - here.pitch * by_angle[0]) / determinant,
        )


class _Excess(NamedTuple):
    """What is out of balance, in weights and chords, in the climb that the spare thrust gives."""

    lift: Fix128
    pitch: Fix128
    climb_sine: Fix128
    climb_cosine: Fix128
