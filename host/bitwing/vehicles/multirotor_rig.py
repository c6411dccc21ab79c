"""A multirotor in `hil`: its legs, rotor drag, vibration, speed controllers and battery sensor."""

from array import array
from functools import reduce
from typing import NamedTuple

from bitwing.airframe.schema import Airframe
from bitwing.models.drive import SpeedController
from bitwing.models.legs import Legs, legs
from bitwing.models.powertrain import Powertrain
from bitwing.models.protocol import ForceModel, clamp
from bitwing.models.vibration import Vibration, vibration
from bitwing.models.wash import Wash
from bitwing.physics.arrays import FixArray
from bitwing.physics.atmosphere import Atmosphere
from bitwing.physics.body import Motion
from bitwing.physics.vector import add, divide, length
from bitwing.simulation import integrator
from bitwing.simulation.hover import still_air_speed
from bitwing.simulation.simulation import Simulation
from bitwing.simulation.vehicle import GROUND, POWER, trimmed_simulation, weight_n
from bitwing.vehicles.rig import DEAD, WORKING, Disturbance, Health, Start, Truth, counts
from bitwing_core.control import layout as at
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

_WASH = "wash"
_BATTERY_NOISE_SHARE = Fix128("0.002")


class MultirotorRig(NamedTuple):
    """The arrays are windows on the simulation's own numbers."""

    standing_m: Fix128
    legs: Legs
    wash: Wash
    vibration: Vibration
    controller: SpeedController
    power: Powertrain
    power_state: FixArray
    throttles: FixArray
    speed_share: FixArray
    per_hover_rad_s: Fix128
    least_us: Fix128
    per_us: Fix128
    counts_per_v: Fix128

    def clearance_m(self, body: Motion) -> Fix128:
        return self.legs.clearance_m(body)

    def actuate(self, pulses_us: FixArray, failed: int, density_kg_m3: Fix128) -> None:
        supply_v = ZERO
        if self.controller.has_fit:
            supply_v = self.power.supply(self.power_state, self.throttles)[0]
        speeds = ZERO
        for n in range(len(self.throttles)):
            throttle = clamp((pulses_us[n] - self.least_us) * self.per_us, ZERO, ONE)
            duty = self.controller.duty(throttle, supply_v, density_kg_m3)
            self.throttles[n] = ZERO if failed >> n & 1 else duty
            speeds += self.power_state[n + 1]
        self.speed_share[0] = speeds * self.per_hover_rad_s / len(self.throttles)

    def disturb(self, truth: Truth) -> Disturbance:
        rate, force = self.vibration.next_sample(self.power_state.part(1, len(self.throttles)))
        return Disturbance(rate, force, self.wash.pressure_pa(truth.motion, self.speed_share[0]))

    def sense(self, truth: Truth, noise: Fix128, health: Health, block: "array[int]") -> None:
        if health.battery == WORKING:
            volts = self.power.supply(self.power_state, self.throttles)[0]
            volts *= ONE + noise * _BATTERY_NOISE_SHARE
            block[at.BATTERY] = counts(volts * self.counts_per_v, 0, 65535)
        elif health.battery == DEAD:
            block[at.BATTERY] = 0

    def observe(self, truth: Truth) -> Fix128:
        """The battery's charge."""
        return self.power_state[0]


def rigged(
    airframe: Airframe, start: Start, air: Atmosphere, rate_hz: Fix128, tick_s: Fix128
) -> tuple[Simulation, MultirotorRig]:
    """Hovering, or standing with its rotors stopped."""
    (section,) = airframe.rotor.values()
    rotors = [each.model for each in next(iter(airframe.rotors.values()))]
    mass, weight, radius_m = airframe.mass_properties, weight_n(airframe), section.diameter_m / 2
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
    simulation.state[f"{POWER}.charge"] = start.charge

    density = airframe.field_density_kg_m3
    hover_rad_s = TWO_PI * still_air_speed(rotors[0], weight / len(rotors), density)
    control = airframe.control
    power, power_state, throttles = simulation.places[POWER]
    assert isinstance(power, Powertrain)
    return simulation, MultirotorRig(
        standing_m=standing_m,
        legs=frame,
        wash=wash,
        vibration=vibration(start.vibration_g, len(rotors), hover_rad_s, tick_s, start.seed),
        controller=section.speed_controller,
        power=power,
        power_state=power_state,
        throttles=throttles,
        speed_share=simulation.places[_WASH].commands,
        per_hover_rad_s=1 / hover_rad_s,
        least_us=control.min_pulse_us,
        per_us=1 / (control.max_pulse_us - control.min_pulse_us),
        counts_per_v=control.sensors.battery_counts_per_v,
    )
