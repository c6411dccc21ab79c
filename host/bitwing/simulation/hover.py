"""How a multirotor holds still: each rotor's thrust, speed and voltage, and how long it lasts."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from bitwing.airframe.rotors import RotorSection
from bitwing.airframe.scaling import fraction
from bitwing.airframe.schema import Airframe
from bitwing.errors import InputError
from bitwing.models.battery import Battery
from bitwing.models.drive import ShaftLoad
from bitwing.models.rotor import RotorModel
from bitwing.physics import linear
from bitwing.physics.arrays import FixArray
from bitwing.simulation.integrator import MODELS
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

UNBALANCED = (
    "the centre of mass is outside the rotors, or their spins do not balance: "
    "one would have to pull down; check each position_m and spin"
)
# The smallest share of their own effect that the four axes may keep when the others are held.
_INDEPENDENCE = Fraction(1, 10_000)


class Hover(NamedTuple):
    """One entry for each rotor.

    `voltages_v` are across the motors. `commanded_v` are throttle times the battery's voltage,
    which differ from those only by a stand fit.
    """

    thrusts_n: list[Fix128]
    speeds_rev_per_s: list[Fix128]
    torques_nm: list[Fix128]
    voltages_v: list[Fix128]
    power_w: Fix128
    commanded_v: list[Fix128]

    @property
    def needed_v(self) -> Fix128:
        """The least that the battery must give."""
        return max(*self.voltages_v, *self.commanded_v)


class HoverPilot(NamedTuple):
    """Opens the throttles as the battery runs down. It does not steer."""

    battery: Battery
    voltages_v: FixArray
    power_w: Fix128

    def steer(self, state: FixArray, commands: FixArray) -> None:
        supply_v = self.battery.voltage_at_power(state[MODELS], self.power_w)
        per_volt = ONE / max(supply_v, ONE >> 4)
        for n in range(len(self.voltages_v)):
            commands[n] = min(self.voltages_v[n] * per_volt, ONE)


def still_air_speed(rotor: RotorModel, thrust_n: Fix128, density: Fix128) -> Fix128:
    """In revolutions a second. The coefficients change little with speed, so this soon settles."""
    speed = Fix128(100)
    for _ in range(24 if thrust_n else 0):
        reached = rotor.thrust_and_torque(ZERO, density, speed)[0]
        if reached <= 0:
            raise NoTrim("a rotor gives no thrust in still air")
        speed, before = speed * (thrust_n / reached).sqrt(), speed
        if abs(speed - before) < speed >> 44:
            break
    return speed if thrust_n else ZERO


def allocation(rotors: Sequence[RotorModel], torque_per_thrust_m: Sequence[Fix128]) -> linear.Rows:
    """For each rotor, its thrust per unit of lift and of roll, pitch and yaw torque."""
    loads = [
        rotor.on_body(ONE, ratio) for rotor, ratio in zip(rotors, torque_per_thrust_m, strict=True)
    ]
    effects = [[fraction(v) for v in (-load.force_n.z, *load.torque_nm)] for load in loads]
    gram = linear.product(linear.transposed(effects), effects)
    if (
        linear.determinant(gram)
        <= _INDEPENDENCE * gram[0][0] * gram[1][1] * gram[2][2] * gram[3][3]
    ):
        raise NoTrim(
            "the rotors cannot control lift, roll, pitch and yaw separately; "
            "check each position_m and the torque_coefficient, "
            "and that neighbours spin in opposite senses"
        )
    return linear.product(effects, linear.inverse(gram))


def mounted(airframe: Airframe) -> list[tuple[RotorSection, RotorModel]]:
    """Each rotor, with its table. Raises `InputError` unless each can be driven."""
    for name, section in airframe.rotor.items():
        if section.drive is None or airframe.battery is None:
            raise InputError(
                f"to fly, {airframe.name} needs [rotor.{name}.motor] and [battery]; "
                "a stand's fit may take the motor's place"
            )
    return [(airframe.rotor[k], each.model) for k, own in airframe.rotors.items() for each in own]


def hover(airframe: Airframe, weight_n: Fix128, density: Fix128) -> Hover:
    """The steady hover at this weight, with no torque about any axis. `density` is in kg/m^3."""
    rotors = [rotor for _, rotor in mounted(airframe)]
    thrusts = [weight_n / len(rotors)] * len(rotors)
    for _ in range(4):
        torques = at_thrusts(airframe, thrusts, density).torques_nm
        shares = allocation(rotors, [q / t for q, t in zip(torques, thrusts, strict=True)])
        thrusts = [weight_n * share[0] for share in shares]
    return at_thrusts(airframe, thrusts, density)


def voltages(section: RotorSection, load: ShaftLoad) -> tuple[Fix128, Fix128]:
    """Across the motor, and as the tick commands it. With no motor, the stand's fit gives both."""
    drive = section.drive
    assert drive
    commanded_v = drive.voltage_v(load.rev_per_s, load.thrust_n)
    if section.motor is None:
        return commanded_v, commanded_v
    motor_v = section.motor.model.steady_voltage(load.torque_nm, load.speed_rad_s)
    return motor_v, commanded_v if section.stand else motor_v


def at_thrusts(airframe: Airframe, thrusts: list[Fix128], density: Fix128) -> Hover:
    """Each rotor's speed, torque and voltage at its thrust in N, which must be above zero."""
    if min(thrusts) <= 0:
        raise NoTrim(UNBALANCED)
    speeds = []
    torques = []
    motors_v = []
    commands_v = []
    power_w = ZERO
    for (section, rotor), thrust_n in zip(mounted(airframe), thrusts, strict=True):
        speed = still_air_speed(rotor, thrust_n, density)
        load = ShaftLoad(thrust_n, rotor.thrust_and_torque(ZERO, density, speed)[1], speed)
        motor_v, commanded_v = voltages(section, load)
        speeds.append(speed)
        torques.append(load.torque_nm)
        motors_v.append(motor_v)
        commands_v.append(commanded_v)
        power_w += section.power_w(load, density)
    return Hover(thrusts, speeds, torques, motors_v, power_w, commands_v)


def throttle(battery: Battery, point: Hover, charge: Fix128) -> Fix128 | None:
    """The largest that the hover needs, or None if the battery cannot hold it."""
    supply_v = battery.supply_v(charge, point.power_w, point.needed_v)
    return None if supply_v is None else max(point.commanded_v) / supply_v
