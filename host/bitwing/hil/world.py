"""The simulated aircraft as its flight controller meets it: noisy counts out, pulses in."""

from array import array
from collections.abc import Sequence

from bitwing.airframe.schema import Airframe
from bitwing.hil.scenario import Scenario
from bitwing.physics.atmosphere import Atmosphere
from bitwing.physics.body import GRAVITY, STANDARD_GRAVITY_M_S2
from bitwing.physics.medium import velocity_through
from bitwing.physics.noise import random_word
from bitwing.physics.quaternion import from_euler, to_body
from bitwing.physics.vector import scale, subtract
from bitwing.physics.wind import wind
from bitwing.simulation import integrator
from bitwing.simulation.vehicle import (
    POWER,
    WARMING,
    force_models,
    naming_divergence,
    trimmed_simulation,
)
from bitwing.vehicles.vehicle import Vehicle, counts
from bitwing_core.control import layout as at
from bitwing_core.control.clock import Timing
from bitwing_core.exact.errors import StepTooLong
from bitwing_core.exact.fix128 import Fix128

LEAST_RATE_HZ = 500
MOST_RATE_HZ = 100_000
_STIFFNESS_CAUSES = {
    POWER: "the motor's inertia_kg_m2, which must include its propeller's",
    WARMING: "each heat_capacity_j_k and thermal_resistance_k_w",
}
# The standard deviation of each sensor's noise.
_GYRO_RAD_S, _ACCEL_G, _PRESSURE_PA = map(Fix128, ("0.005", "0.02", "1"))
_GYRO_BIAS_RAD_S = Fix128("0.02")
_SPIKE_ONE_IN = 500
_DRAWS, _VEHICLES_DRAW = 16, 7


class World:
    """Until `step` is first called, the aircraft is held still in its starting attitude."""

    def __init__(self, vehicle: Vehicle, scenario: Scenario, seed: int) -> None:
        airframe = vehicle.airframe
        self._vehicle, self._sensors = vehicle, airframe.control.sensors
        self._seed, self._readings = seed, 0
        self._mounting = from_euler(*self._sensors.mounting_rad)
        self._per_rad_s = Fix128(self._sensors.gyro_counts_per_rad_s)

        air = wind(scenario.wind_m_s, gust_m_s=scenario.gust_m_s, seed=seed)
        self.air = Atmosphere(airframe.ground_altitude_m, wind=air)
        self._name = airframe.name
        least_rates_hz = {
            name: 1 / model.longest_step_s()
            for name, model in force_models(airframe).items()
            if hasattr(model, "longest_step_s")
        }
        self._start(airframe, scenario, least_rates_hz)
        # Only a running simulation knows these. They grow with speed, and so get a margin.
        damped = {name: 2 * hz for name, hz in self.simulation.least_rates_hz().items()}
        if any(hz > self.simulation.rate_hz for hz in damped.values()):
            self._start(airframe, scenario, damped)
        self._look()

    def _start(self, airframe: Airframe, scenario: Scenario, least_hz: dict[str, Fix128]) -> None:
        """Trims the aircraft, with enough steps in a tick for the stiffest of these models."""
        stiffest = max(least_hz, key=least_hz.__getitem__)
        if least_hz[stiffest] > MOST_RATE_HZ:
            cause = _STIFFNESS_CAUSES.get(stiffest, f"the inertia or heat capacity in [{stiffest}]")
            raise StepTooLong(
                f"{airframe.name} is too stiff to simulate: it needs {least_hz[stiffest]:.3g} "
                f"steps a second, and the most is {MOST_RATE_HZ:,}. Check {cause}"
            )
        tick_hz = Fix128(10**6) / self._vehicle.setting(Timing).period_us
        rate_hz = max(Fix128(LEAST_RATE_HZ), least_hz[stiffest])
        self._steps = int(rate_hz / tick_hz - Fix128("0.001")) + 1
        self.simulation = trimmed_simulation(
            airframe,
            scenario.height_m,
            self.air,
            tick_hz * self._steps,
            pilot=integrator.HandsOff(),
        )
        self._vehicle.trim(self.simulation, scenario.charge)

    def _look(self) -> None:
        self.motion = self.simulation.motion
        self.medium = self.air.medium_at(self.motion.position_m, self.simulation.state["time_s"])
        self.velocity_m_s = velocity_through(self.motion, self.medium)
        self.acceleration_m_s2 = integrator.read_vector(
            self.simulation.system.rates, integrator.VELOCITY
        )

    def prepare(self, ticks: int) -> None:
        self.simulation.prepare(ticks * self._steps)

    def _noise(self, draw: int, deviation: Fix128, reading: int | None = None) -> Fix128:
        """The sum of four random bytes is close to normal, with a deviation of 147.8."""
        bits = random_word(self._seed ^ 0x5E2503, (reading or self._readings) * _DRAWS + draw)
        return deviation * (sum(bits.to_bytes(4)) - 510) / 148

    def noise(self, deviation: Fix128) -> Fix128:
        """This tick's, for the vehicle's own sensor."""
        return self._noise(_VEHICLES_DRAW, deviation)

    def read(self, inputs: "array[int]") -> None:
        """Sets the sensors' words in a control block."""
        self._readings += 1
        sensors, (orientation, rate) = self._sensors, self.motion[2:]
        force = to_body(orientation, subtract(self.acceleration_m_s2, GRAVITY))
        rate, force = (
            to_body(self._mounting, rate),
            to_body(self._mounting, scale(force, 1 / STANDARD_GRAVITY_M_S2)),
        )
        for axis in range(3):
            sensed = (
                rate[axis]
                + self._noise(axis, _GYRO_RAD_S)
                + self._noise(axis, _GYRO_BIAS_RAD_S, -1)
            )
            inputs[at.GYRO + axis] = counts(
                sensed * self._per_rad_s + sensors.gyro_bias_counts[axis]
            )
            sensed = force[axis] + self._noise(3 + axis, _ACCEL_G)
            inputs[at.ACCEL + axis] = counts(
                sensed * sensors.accel_counts_per_g + sensors.accel_bias_counts[axis]
            )
        spike = random_word(self._seed, self._readings)
        if self.simulation.steps and self._readings % 2 and spike % (_SPIKE_ONE_IN // 2) == 0:
            inputs[at.GYRO + (spike >> 16) % 6] = 32767 if spike >> 31 else -32768

        fluid = self.medium.fluid
        inputs[at.PRESSURE] = counts(
            (fluid.pressure_pa + self._noise(6, _PRESSURE_PA)) * 16, 0, 1 << 21
        )
        inputs[at.TEMPERATURE] = counts(fluid.temperature_k * 100 - 27315)
        self._vehicle.sense(self, inputs)

    def step(self, pulses_us: Sequence[int]) -> None:
        """Flies for one tick on these pulse widths."""
        self._vehicle.actuate(self, pulses_us)
        with naming_divergence(self._name):
            for _ in self.simulation.chunks(self._steps):
                pass
            self._look()
