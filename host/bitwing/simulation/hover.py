"""How a multirotor holds still: each rotor's thrust, speed and voltage, and how long it lasts."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from bitwing.airframe.scaling import fraction
from bitwing.models.battery import Battery
from bitwing.models.motor import DrivenRotor
from bitwing.models.rotor import RotorModel
from bitwing.physics import linear
from bitwing.physics.arrays import FixArray
from bitwing.simulation.integrator import MODELS
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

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


def hover(driven: Sequence[DrivenRotor], weight_n: Fix128, density: Fix128) -> Hover:
    rotors = [each.rotor for each in driven]
    thrusts = [weight_n / len(rotors)] * len(rotors)
    for _ in range(4):
        torques = at_thrusts(driven, thrusts, density).torques_nm
        shares = allocation(rotors, [q / t for q, t in zip(torques, thrusts, strict=True)])
        thrusts = [weight_n * share[0] for share in shares]
    return at_thrusts(driven, thrusts, density)


def at_thrusts(driven: Sequence[DrivenRotor], thrusts: list[Fix128], density: Fix128) -> Hover:
    if min(thrusts) <= 0:
        raise NoTrim(UNBALANCED)
    rotors = [each.rotor for each in driven]
    speeds = [still_air_speed(r, t, density) for r, t in zip(rotors, thrusts, strict=True)]
    torques = [
        r.thrust_and_torque(ZERO, density, n)[1] for r, n in zip(rotors, speeds, strict=True)
    ]
    voltages, power = [], ZERO
    for (_, motor), torque, speed in zip(driven, torques, speeds, strict=True):
        voltages.append(motor.steady_voltage(torque, speed * TWO_PI))
        power += voltages[-1] * motor.current(voltages[-1], speed * TWO_PI)
    return Hover(thrusts, speeds, torques, voltages, power, voltages)


def throttle(battery: Battery, point: Hover, charge: Fix128) -> Fix128 | None:
    """The largest that the hover needs, or None if the battery cannot hold it."""
    supply_v = battery.supply_v(charge, point.power_w, point.needed_v)
    return None if supply_v is None else max(point.commanded_v) / supply_v
