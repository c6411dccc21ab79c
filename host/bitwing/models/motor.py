"""A direct-current motor, and a rotor that it drives."""

from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.protocol import Load, Rates, clamp
from bitwing.models.rotor import RotorModel
from bitwing.physics.arrays import FixArray
from bitwing.physics.body import Motion
from bitwing.physics.medium import Medium, velocity_through
from bitwing.physics.vector import Vector, advanced, cross
from bitwing_core.exact.errors import InvalidModel
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number

PER_TWO_PI = ONE / TWO_PI


class Motor(NamedTuple):
    """Build one with `motor`. The torque constant, in N m/A, is also the back voltage per rad/s."""

    torque_constant: Fix128
    conductance_s: Fix128
    no_load_current_a: Fix128
    inertia_kg_m2: Fix128
    inverse_inertia: Fix128

    def current(self, voltage_v: Fix128, speed_rad_s: Fix128) -> Fix128:
        """In amps, against its back EMF."""
        return (voltage_v - self.torque_constant * speed_rad_s) * self.conductance_s

    def shaft_torque(self, voltage_v: Fix128, speed_rad_s: Fix128) -> Fix128:
        """In N m, after friction."""
        # Friction fades out near rest, so that it cannot turn the shaft backwards.
        friction = self.torque_constant * speed_rad_s * self.conductance_s
        friction = clamp(friction, -self.no_load_current_a, self.no_load_current_a)
        return self.torque_constant * (self.current(voltage_v, speed_rad_s) - friction)

    def loss_w(self, voltage_v: Fix128, speed_rad_s: Fix128) -> Fix128:
        """The heat from the windings' resistance and from friction."""
        drawn_w = voltage_v * self.current(voltage_v, speed_rad_s)
        return drawn_w - self.shaft_torque(voltage_v, speed_rad_s) * speed_rad_s

    def steady_voltage(self, torque_nm: Fix128, speed_rad_s: Fix128) -> Fix128:
        """The volts that hold this torque at this speed."""
        current = torque_nm / self.torque_constant + self.no_load_current_a
        return self.torque_constant * speed_rad_s + current / self.conductance_s

    def steady_power_w(self, torque_nm: Fix128, speed_rad_s: Fix128) -> Fix128:
        """The electrical power that holds this torque at this speed."""
        volts = self.steady_voltage(torque_nm, speed_rad_s)
        return volts * self.current(volts, speed_rad_s)

    def time_constant_s(self) -> Fix128:
        """Of its speed after a step of voltage, with no aerodynamic load."""
        return self.inertia_kg_m2 / self.torque_constant / self.torque_constant / self.conductance_s


def motor(
    kv_rpm_per_v: "Number",
    resistance_ohm: "Number",
    no_load_current_a: "Number",
    inertia_kg_m2: "Number",
) -> Motor:
    """The inertia is of all that turns, the propeller included."""
    kv = Fix128(kv_rpm_per_v)
    resistance = Fix128(resistance_ohm)
    inertia = Fix128(inertia_kg_m2)
    if min(kv, resistance, inertia) <= 0 or Fix128(no_load_current_a) < 0:
        raise InvalidModel(
            "a motor's Kv, resistance and inertia must be above zero, and its current not below"
        )
    return Motor(
        60 / (kv * TWO_PI), 1 / resistance, Fix128(no_load_current_a), inertia, 1 / inertia
    )


class DrivenRotor(NamedTuple):
    """Its state is its speed, and its command the motor's voltage."""

    rotor: RotorModel
    motor: Motor

    def initial_state(self) -> dict[str, Fix128]:
        return {"speed_rad_s": ZERO}

    def initial_commands(self) -> dict[str, Fix128]:
        return {"voltage_v": ZERO}

    def drive(
        self,
        velocity_m_s: Vector,
        rate_rad_s: Vector,
        density: Fix128,
        speed_rad_s: Fix128,
        voltage_v: Fix128,
    ) -> tuple[Load, Fix128]:
        """The load, and the shaft's acceleration."""
        inflow = self.rotor.inflow(velocity_m_s, rate_rad_s)
        thrust, drag = self.rotor.thrust_and_torque(
            inflow, density, max(speed_rad_s, ZERO) * PER_TWO_PI
        )
        # The body feels the motor's torque, not the air's, and the spinning mass as a gyroscope.
        torque = self.motor.shaft_torque(voltage_v, speed_rad_s)
        load = self.rotor.on_body(thrust, torque)
        momentum = self.motor.inertia_kg_m2 * speed_rad_s
        couple = advanced(load.torque_nm, cross(self.rotor.spin_axis, rate_rad_s), momentum)
        return Load(load.force_n, couple), (torque - drag) * self.motor.inverse_inertia

    def load(
        self, body: Motion, medium: Medium, time_s: Fix128, state: FixArray, commands: FixArray
    ) -> tuple[Load, Rates]:
        velocity = velocity_through(body, medium)
        density = medium.fluid.density_kg_m3
        load, acceleration = self.drive(
            velocity, body.angular_velocity_rad_s, density, state[0], commands[0]
        )
        return load, (acceleration,)

    def longest_step_s(self) -> Fix128:
        return self.motor.time_constant_s() >> 2
