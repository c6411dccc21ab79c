"""Builds one run's true aircraft, weather and sensors."""

from array import array
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.hil.loop import MEMORY_SIZE, ORDER_WORDS, Loop
from bitwing.hil.navigation_sensors import compass, gps
from bitwing.hil.pilot import first_throttle
from bitwing.hil.scenario import Scenario
from bitwing.hil.sensors import Barometer, imu
from bitwing.hil.truth import Drawn, true_airframe
from bitwing.physics.arrays import FixArray
from bitwing.physics.atmosphere import Atmosphere
from bitwing.physics.delay import delay
from bitwing.physics.slope import slope
from bitwing.physics.wind import Wind, wind
from bitwing.simulation.simulation import Simulation
from bitwing.simulation.vehicle import POWER, WARMING, force_models
from bitwing.vehicles.kinds import a_kind, vehicle_of
from bitwing.vehicles.rig import Rig, Start
from bitwing.vehicles.vehicle import Vehicle
from bitwing_core.control import layout as at
from bitwing_core.exact.errors import StepTooLong
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

LEAST_RATE_HZ = 500
MOST_RATE_HZ = 100_000
_STIFFNESS_CAUSES = {
    POWER: "the motor's inertia_kg_m2, which must include its propeller's",
    WARMING: "each heat_capacity_j_k and thermal_resistance_k_w",
}
# Numba's ints are signed, and a seed's low 64 bits are all that count.
_SEED_SPAN = 1 << 64


class World(NamedTuple):
    """`vehicle` is the true one."""

    vehicle: Vehicle
    drawn: Drawn
    weather: Wind
    simulation: Simulation
    loop: Loop


def world_of(baked: Vehicle, scenario: Scenario, seed: int, block: "array[int]") -> World:
    """For the tick that has this block. The delay is half in the IMU and half in the outputs."""
    seed = (seed + _SEED_SPAN // 2) % _SEED_SPAN - _SEED_SPAN // 2
    drawn = scenario.truth.drawn(seed)
    vehicle = _true_vehicle(baked, scenario, drawn)
    airframe = vehicle.airframe
    ground = slope(scenario.slope_rad)
    start = Start(
        kind=scenario.start,
        throw_s=scenario.throw_s,
        throttle=first_throttle(scenario, baked),
        slope=ground,
        friction=scenario.friction,
        height_m=scenario.start_height_m,
        charge=scenario.charge,
        vibration_g=drawn.vibration_g,
        seed=seed,
    )
    weather = _weather(scenario, drawn, seed)
    air = Atmosphere(airframe.ground_altitude_m, wind=weather)
    tick_hz = Fix128(10**6) / block[at.PERIOD]

    def rigged(least_hz: dict[str, Fix128]) -> tuple[int, Simulation, Rig]:
        steps = _steps_per_tick(airframe.name, least_hz, tick_hz)
        return steps, *vehicle.rigged(start, air, tick_hz * steps, 1 / tick_hz)

    stiff_hz = {
        name: 1 / model.longest_step_s()
        for name, model in force_models(airframe).items()
        if hasattr(model, "longest_step_s")
    }
    steps, simulation, rig = rigged(stiff_hz)
    # Only a running simulation knows these. They grow with speed, and so get a margin.
    damped = {name: 2 * hz for name, hz in simulation.least_rates_hz().items()}
    if any(hz > simulation.rate_hz for hz in damped.values()):
        steps, simulation, rig = rigged(damped)

    delayed_steps = drawn.delay_ms * simulation.rate_hz / 2000
    sensors = airframe.control.sensors
    loop = Loop(
        system=simulation.system,
        steps_per_tick=steps,
        slope=ground,
        rig=rig,
        imu=imu(sensors, drawn.gyro_drift_rad_s, seed),
        barometer=Barometer(seed, FixArray.zeros(1)),
        navigates=baked.navigates,
        gps=gps(
            scenario.latitude_rad,
            scenario.longitude_rad,
            airframe.ground_altitude_m,
            drawn.gps_delay_ms,
            drawn.gps_wander_m,
            seed,
        ),
        compass=compass(sensors, scenario.latitude_rad, drawn.compass_error_rad, seed),
        outputs=delay(vehicle.output_count, delayed_steps),
        inertial=delay(6, delayed_steps),
        pulses_us=FixArray.zeros(vehicle.output_count),
        memory=FixArray.zeros(MEMORY_SIZE),
        orders=array("i", [0] * ORDER_WORDS),
        block=block,
    )
    return World(vehicle, drawn, weather, simulation, loop)


def _weather(scenario: Scenario, drawn: Drawn, seed: int) -> Wind:
    """Its thermal drifts with its wind."""
    north, east, down = scenario.wind_m_s
    sine, cosine = drawn.wind_turn_rad.sin_cos() if drawn.wind_turn_rad else (ZERO, ONE)
    steady_m_s = north * cosine - east * sine, east * cosine + north * sine, down
    return wind(
        steady_m_s,
        gust_m_s=scenario.gust_m_s,
        seed=seed,
        thermal_m_s=drawn.thermal_m_s,
        thermal_centre_m=(drawn.thermal_north_m, drawn.thermal_east_m, ZERO),
        thermal_radius_m=drawn.thermal_radius_m,
        thermal_drift_m_s=steady_m_s,
    )


def _true_vehicle(baked: Vehicle, scenario: Scenario, drawn: Drawn) -> Vehicle:
    named = vehicle_of(scenario.truth.airframe or baked.airframe)
    if (named.kind, named.output_count) != (baked.kind, baked.output_count):
        raise InputError(
            f"[truth] names {named.airframe.name}, {a_kind(named.kind)} with {named.output_count} "
            f"outputs; {baked.airframe.name} is {a_kind(baked.kind)} with {baked.output_count}"
        )
    return type(named)(true_airframe(named.airframe, drawn))


def _steps_per_tick(name: str, least_hz: dict[str, Fix128], tick_hz: Fix128) -> int:
    """Enough for the stiffest of these models."""
    stiffest = max(least_hz, key=least_hz.__getitem__)
    if least_hz[stiffest] > MOST_RATE_HZ:
        cause = _STIFFNESS_CAUSES.get(stiffest, f"the inertia or heat capacity in [{stiffest}]")
        raise StepTooLong(
            f"{name} is too stiff to simulate: it needs {least_hz[stiffest]:.3g} "
            f"steps a second, and the most is {MOST_RATE_HZ:,}. Check {cause}"
        )
    rate_hz = max(Fix128(LEAST_RATE_HZ), least_hz[stiffest])
    return int(rate_hz / tick_hz - Fix128("0.001")) + 1
