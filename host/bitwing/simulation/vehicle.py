"""An airframe as a simulation, trimmed to hover, to glide or to cruise."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bitwing.airframe.schema import Airframe
from bitwing.heat.motors import Node, Warming, warming
from bitwing.jit import Engine
from bitwing.models.ground import Ground
from bitwing.models.protocol import ForceModel
from bitwing.models.shaft import Wheel
from bitwing.physics.arrays import FixArray
from bitwing.physics.atmosphere import Atmosphere
from bitwing.physics.body import GRAVITY, STANDARD_GRAVITY_M_S2, Motion, motion
from bitwing.physics.mass import mass_part, mass_properties
from bitwing.physics.medium import Environment
from bitwing.physics.quaternion import from_euler
from bitwing.physics.surroundings import BodysMedium, SampledAir, Surroundings
from bitwing.physics.vector import ORIGIN, add, vector
from bitwing.simulation.cruise import Aeroplane
from bitwing.simulation.glide import Glide, Glider, through_air
from bitwing.simulation.hover import Hover, HoverPilot, hover, throttle
from bitwing.simulation.integrator import Pilot
from bitwing.simulation.parts import aerodynamic_models, powertrain_of
from bitwing.simulation.simulation import Simulation
from bitwing_core.exact.errors import AltitudeOutOfRange, FixOverflow, NoTrim, StepTooLong
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

if TYPE_CHECKING:
    from collections.abc import Mapping

    from bitwing_core.exact.fix128 import Number

POWER = "power"
WARMING = "warming"
HEAT = "heat"
GROUND = "ground"
# Stands in for the body of a scene that has none.
_STAND = mass_properties(mass_part(1, size_m=(1, 1, 1)))


def weight_n(airframe: Airframe) -> Fix128:
    """Under standard gravity."""
    return airframe.mass_properties.mass_kg * STANDARD_GRAVITY_M_S2


def steady_hover(airframe: Airframe, density_kg_m3: Fix128) -> Hover:
    """How it holds still in this air. Raises NoTrim if a full battery cannot hold it."""
    point = hover(airframe, weight_n(airframe), density_kg_m3)
    assert airframe.battery
    if throttle(airframe.battery.model, point, ONE) is None:
        raise NoTrim(
            f"it cannot hover here: the motors need {point.needed_v:.3g} V and "
            f"{point.power_w:.4g} W, more than the battery gives"
        )
    return point


def heat_nodes(airframe: Airframe) -> list[Node | None]:
    """The battery's and then each motor's, in the order of the powertrain's losses."""
    motors = [airframe.rotor[name].motor for name, own in airframe.rotors.items() for _ in own]
    return [section.node if section else None for section in (airframe.battery, *motors)]


def force_models(airframe: Airframe, air: Environment | None = None) -> dict[str, ForceModel]:
    """The powertrain comes first, so that its numbers lead the state and the commands.

    Wheels and plates sample `air` where they are. Without it, they get the body's own medium.
    """
    power = powertrain_of(airframe) if airframe.rotor else None
    models: dict[str, ForceModel] = {POWER: power} if power else {}
    models |= aerodynamic_models(airframe)
    models |= machine_models(airframe, air)
    if airframe.hull:
        models["hull"] = airframe.hull.model(airframe.mass_properties, airframe.water)
    elif airframe.mass:
        models[GROUND] = Ground(airframe.mass_properties)
    losses_w = power.losses_w() if power else FixArray()
    if power and any(nodes := heat_nodes(airframe)):
        models[WARMING] = warming(nodes, losses_w)
    if airframe.heat:
        models[HEAT] = airframe.heat.model(losses_w, airframe.ground_altitude_m)
    return models


@contextmanager
def naming_divergence(name: str) -> Iterator[None]:
    """For the stepping of an airframe: adds the likely cause to an error from runaway numbers."""
    try:
        yield
    except (FixOverflow, AltitudeOutOfRange) as error:
        raise StepTooLong(
            f"the simulation of {name} stopped: {error}. A load may be too great for the step: "
            "check mass_kg and inertia_kg_m2 against each part's size and position_m"
        ) from None


def shaft_key(airframe: Airframe, wheel: str) -> str:
    """A wheel with no named shaft has one of its own, under the wheel's name."""
    shaft = airframe.wheel[wheel].shaft
    return f"shaft.{shaft}" if isinstance(shaft, str) else f"wheel.{wheel}"


def machine_models(airframe: Airframe, air: Environment | None) -> dict[str, ForceModel]:
    """The force models of its shafts and plates, by their names in the state."""
    media: dict[str, Surroundings] = {
        "air": SampledAir(air) if air else BodysMedium(),
        "water": airframe.water.model,
    }
    centre_m = airframe.centre_m
    shafts = {f"shaft.{name}": section for name, section in airframe.shaft.items()}
    wheels: dict[str, list[Wheel]] = {}
    for name, section in airframe.wheel.items():
        key = shaft_key(airframe, name)
        if not isinstance(section.shaft, str):
            shafts[key] = section.shaft
        wheels.setdefault(key, []).append(section.model(media[section.fluid], centre_m))
    models = {key: shafts[key].model(own, bool(airframe.mass)) for key, own in wheels.items()}
    plates = airframe.plate.items()
    return {**models, **{f"plate.{k}": p.model(media[p.medium], centre_m) for k, p in plates}}


def trimmed_simulation(
    airframe: Airframe,
    height_m: "Number" = 500,
    environment: Environment | None = None,
    rate_hz: "Number" = 1000,
    engine: Engine = "auto",
    extra_models: "Mapping[str, ForceModel] | None" = None,
    pilot: Pilot | None = None,
    resting: Motion | None = None,
    under_power: bool = False,
    stall_share: Fix128 = ONE,
) -> Simulation:
    """A `Simulation` of the airframe in a hover, a glide or, `under_power`, level flight.

    It starts in balance with the air, heading north. Without a `pilot`, nothing steers.

    Given `resting`, it starts there instead, with nothing running. `under_power`, an aeroplane
    starts level at the speed of its best glide, and raises `NoTrim` if it cannot hold its height.
    A wing starts no further than `stall_share` of the way from no lift to the stall.
    """
    environment = environment or Atmosphere()
    position = vector((0, 0, -Fix128(height_m)))
    models = force_models(airframe, environment) | dict(extra_models or {})
    air, flow = environment.medium_at(position, ZERO)
    start = motion(position, flow if airframe.rotor or airframe.surface else ORIGIN)
    state: dict[str, Fix128] = {}
    commands: dict[str, Fix128] = {}
    if resting:
        start = resting
    elif airframe.is_multirotor:
        battery, rotors, _ = powertrain_of(airframe)
        point = steady_hover(airframe, air.density_kg_m3)
        # The simulated motors draw what their constants say, even if a stand measured otherwise.
        loads = zip(rotors, point.torques_nm, point.speeds_rev_per_s, strict=True)
        power_w = sum((r.motor.steady_power_w(q, n * TWO_PI) for r, q, n in loads), ZERO)
        pilot = pilot or HoverPilot(battery, FixArray(point.voltages_v), power_w)
        for n, speed in enumerate(point.speeds_rev_per_s, 1):
            state[f"{POWER}.speed_{n}_rad_s"] = speed * TWO_PI
    elif airframe.surface:
        glider = Glider(airframe, air)
        if under_power and airframe.is_aeroplane:
            aeroplane = Aeroplane(airframe, air, glider)
            cruise = aeroplane.level(glider.short_of(stall_share, glider.best()).speed_m_s)
            path = Glide(cruise.angle_of_attack_rad, cruise.elevator, cruise.speed_m_s, ZERO)
            aileron = aeroplane.aileron(cruise)
            for n, duty in enumerate(cruise.thrust.duties):
                state[f"{POWER}.speed_{n + 1}_rad_s"] = cruise.thrust.speeds_rad_s[n]
                commands[f"{POWER}.throttle_{n + 1}"] = duty
        else:
            path = glider.short_of(stall_share, glider.trimmed())
            aileron = ZERO
        start = motion(
            position,
            add(flow, through_air(path.descent_rad, path.speed_m_s)),
            from_euler(0, path.angle_of_attack_rad - path.descent_rad, 0),
        )
        for name, deflection in glider.deflections((aileron, path.elevator, ZERO, ZERO)).items():
            commands[f"{name}.deflection"] = deflection
    if isinstance(heated := models.get(WARMING), Warming):
        state |= {f"{WARMING}.{name}": air.temperature_k for name in heated.initial_state()}
    fixed = not airframe.mass and bool(airframe.wheel)
    mass, gravity = (_STAND, ORIGIN) if fixed else (airframe.mass_properties, GRAVITY)
    simulation = Simulation(mass, models, start, environment, rate_hz, gravity, pilot, engine)
    for numbers, values in ((simulation.state, state), (simulation.commands, commands)):
        for name, value in values.items():
            numbers[name] = value
    return simulation
