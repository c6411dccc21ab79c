"""Every rotor at full throttle in still air, on a full battery that sags."""

from typing import NamedTuple

from bitwing.airframe.rotors import RotorSection
from bitwing.airframe.schema import Airframe
from bitwing.models.drive import ShaftLoad
from bitwing.models.rotor import RotorModel
from bitwing.physics.body import STANDARD_GRAVITY_M_S2
from bitwing.physics.search import find_root
from bitwing.simulation.figure import Figure
from bitwing.simulation.hover import mounted, voltages
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

# An aeroplane's tick does not hold its rotors to max_speed_rpm, but none goes this far past it.
_MOST_OVERSPEED = 8


class Straining(NamedTuple):
    """One rotor. `motor_v` is below the battery's voltage only where something holds it back."""

    load: ShaftLoad
    motor_v: Fix128
    power_w: Fix128

    @property
    def current_a(self) -> Fix128:
        """Through its motor."""
        return self.power_w / self.motor_v if self.motor_v else ZERO


class FullThrottle(NamedTuple):
    """`rotors` has one of each kind, by its table's name."""

    supply_v: Fix128
    current_a: Fix128
    rotors: dict[str, Straining]


def _straining(
    section: RotorSection, rotor: RotorModel, density: Fix128, supply_v: Fix128, top: Fix128
) -> Straining:
    def load_at(rev_per_s: Fix128) -> ShaftLoad:
        return ShaftLoad(*rotor.thrust_and_torque(ZERO, density, rev_per_s), rev_per_s)

    def spare_v(rev_per_s: Fix128) -> Fix128:
        return supply_v - max(voltages(section, load_at(rev_per_s)))

    if spare_v(ZERO) <= 0:
        return Straining(load_at(ZERO), supply_v, ZERO)
    load = load_at(find_root(spare_v, ZERO, top) or top)
    return Straining(load, voltages(section, load)[0], section.power_w(load, density))


def full_throttle(airframe: Airframe, density: Fix128) -> FullThrottle:
    """A multirotor's tick holds each rotor to max_speed_rpm. Raises `InputError` as `mounted`."""
    mounted(airframe)
    assert airframe.battery
    battery = airframe.battery.model
    overspeed = 1 if airframe.is_multirotor else _MOST_OVERSPEED

    def on(supply_v: Fix128) -> FullThrottle:
        rotors, power_w = {}, ZERO
        for name, section in airframe.rotor.items():
            own = airframe.rotors[name]
            top = section.max_speed_rev_per_s * overspeed
            rotors[name] = _straining(section, own[0].model, density, supply_v, top)
            power_w += len(own) * rotors[name].power_w
        return FullThrottle(supply_v, power_w / supply_v, rotors)

    def spare_v(supply_v: Fix128) -> Fix128:
        return battery.full_v - battery.resistance_ohm * on(supply_v).current_a - supply_v

    least_v = battery.full_v >> 6
    return on(find_root(spare_v, least_v, battery.full_v) or least_v)


def full_throttle_figures(airframe: Airframe, density: Fix128) -> list[Figure]:
    """Of a multirotor's thrust, only the part that lifts counts."""
    full = full_throttle(airframe, density)
    thrust_n = ZERO
    for name, rotor in full.rotors.items():
        mounts = airframe.rotor[name].mounts
        shares = [max(each.lift_share, ZERO) if airframe.is_multirotor else ONE for each in mounts]
        thrust_n += rotor.load.thrust_n * sum(shares or [ONE], ZERO)
    weights = thrust_n / airframe.mass_properties.mass_kg / STANDARD_GRAVITY_M_S2
    rpm = max(rotor.load.rev_per_s for rotor in full.rotors.values()) * 60
    motor_a = max(rotor.current_a for rotor in full.rotors.values())
    return [
        Figure("max_thrust_n", "greatest thrust, standing still", thrust_n, "N"),
        Figure("thrust_to_weight", "thrust to weight", weights, ""),
        Figure("max_rpm", "speed at full throttle", rpm, "rpm"),
        Figure("max_motor_current_a", "greatest current, each motor", motor_a, "A"),
        Figure("max_current_a", "greatest current, battery", full.current_a, "A"),
        Figure("sagged_battery_v", "full battery at that current", full.supply_v, "V"),
    ]
