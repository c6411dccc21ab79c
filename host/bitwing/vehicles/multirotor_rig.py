"""A multirotor in `hil`: its legs, rotor drag, vibration, speed controllers and battery sensor."""

from array import array
from functools import reduce
from typing import NamedTuple

from bitwing.airframe.schema import Airframe
from bitwing.models.legs import Legs, legs
from bitwing.models.protocol import ForceModel
from bitwing.models.vibration import Vibration, vibration
from bitwing.models.wash import Wash
from bitwing.physics.arrays import FixArray
from bitwing.physics.atmosphere import Atmosphere
from bitwing.physics.body import Motion
from bitwing.physics.vector import add, divide, length
from bitwing.simulation import integrator
from bitwing.simulation.hover import still_air_speed
from bitwing.simulation.simulation import Simulation
from bitwing.simulation.vehicle import GROUND, trimmed_simulation, weight_n
from bitwing.vehicles.power_rig import PowerRig, power_rig
from bitwing.vehicles.rig import Disturbance, Health, Start, Truth
from bitwing_core.exact.fix128 import TWO_PI, ZERO, Fix128

_WASH = "wash"


class MultirotorRig(NamedTuple):
    """`speed_share` is a window on the simulation's command."""

    standing_m: Fix128
    legs: Legs
    wash: Wash
    vibration: Vibration
    power: PowerRig
    speed_share: FixArray
    per_hover_rad_s: Fix128

    def clearance_m(self, body: Motion) -> Fix128:
        return self.legs.clearance_m(body)

    def actuate(self, pulses_us: FixArray, failed: int, density_kg_m3: Fix128) -> None:
        self.power.drive(pulses_us, failed, density_kg_m3)
        speeds_rad_s = self.power.speeds_rad_s()
        total_rad_s = ZERO
        for n in range(len(speeds_rad_s)):
            total_rad_s += speeds_rad_s[n]
        self.speed_share[0] = total_rad_s * self.per_hover_rad_s / len(speeds_rad_s)

    def disturb(self, truth: Truth) -> Disturbance:
        rate, force = self.vibration.next_sample(self.power.speeds_rad_s())
        return Disturbance(rate, force, self.wash.pressure_pa(truth.motion, self.speed_share[0]))

    def sense(self, truth: Truth, noise: Fix128, health: Health, block: "array[int]") -> None:
        self.power.read_battery(noise, health.battery, block)

    def observe(self, truth: Truth) -> Fix128:
        """The battery's charge."""
        return self.power.state[0]


def rigged(
    airframe: Airframe, start: Start, air: Atmosphere, rate_hz: Fix128, tick_s: Fix128
) -> tuple[Simulation, MultirotorRig]:
    """Hovering, or standing with its rotors stopped."""
    (section,) = airframe.rotor.values()
    rotors = [each.model for each in next(iter(airframe.rotors.values()))]
    mass = airframe.mass_properties
    weight = weight_n(airframe)
    radius_m = section.diameter_m / 2
    arm_m = max(radius_m, *(length(each.position_m._replace(z=ZERO)) for each in rotors))
    frame = legs(mass, arm_m, radius_m, start.slope, start.friction)
    wash = Wash(
        drag_n_s_m=mass.mass_kg * section.rotor_drag_per_s,
        weight_n=weight,
        loading_pa=weight / (len(rotors) * TWO_PI / 2 * radius_m**2),
        radius_m=radius_m,
        hub_m=divide(reduce(add, (each.position_m for each in rotors)), Fix128(len(rotors))),
        slope=start.slope,
    )
    standing = frame.standing(mass.mass_kg)
    standing_m = start.slope.height_m(standing.position_m)
    height_m = standing_m + (start.height_m or ZERO)
    models: dict[str, ForceModel] = {GROUND: frame, _WASH: wash}
    resting = standing if start.height_m is None else None
    simulation = trimmed_simulation(
        airframe, height_m, air, rate_hz, "python", models, integrator.HandsOff(), resting
    )

    density = airframe.field_density_kg_m3
    hover_rad_s = TWO_PI * still_air_speed(rotors[0], weight / len(rotors), density)
    return simulation, MultirotorRig(
        standing_m=standing_m,
        legs=frame,
        wash=wash,
        vibration=vibration(start.vibration_g, len(rotors), hover_rad_s, tick_s, start.seed),
        power=power_rig(airframe, simulation, start.charge),
        speed_share=simulation.places[_WASH].commands,
        per_hover_rad_s=1 / hover_rad_s,
    )
