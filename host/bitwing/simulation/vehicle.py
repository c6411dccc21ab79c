"""An airframe as a simulation, trimmed to hover or to glide."""

from typing import TYPE_CHECKING

from bitwing.airframe.schema import Airframe
from bitwing.errors import InputError
from bitwing.jit import Engine
from bitwing.models.ground import Ground
from bitwing.models.motor import DrivenRotor
from bitwing.models.powertrain import Powertrain, powertrain
from bitwing.models.protocol import ForceModel
from bitwing.physics.arrays import FixArray
from bitwing.physics.atmosphere import Atmosphere
from bitwing.physics.body import STANDARD_GRAVITY_M_S2, motion
from bitwing.physics.medium import Environment
from bitwing.physics.quaternion import from_euler
from bitwing.physics.vector import add, vector
from bitwing.simulation.glide import Glider
from bitwing.simulation.hover import HoverPilot, hover, throttle
from bitwing.simulation.integrator import Pilot
from bitwing.simulation.simulation import Simulation
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128

if TYPE_CHECKING:
    from collections.abc import Mapping

    from bitwing_core.exact.fix128 import Number

POWER = "power"


def is_multirotor(airframe: Airframe) -> bool:
    """Whether a rotor lifts it."""
    return any(
        r.model.thrust_axis.z < -ONE / 2 for rotors in airframe.rotors.values() for r in rotors
    )


def weight_n(airframe: Airframe) -> Fix128:
    return airframe.mass_properties.mass_kg * STANDARD_GRAVITY_M_S2


def powertrain_of(airframe: Airframe) -> Powertrain:
    driven = []
    for name, section in airframe.rotor.items():
        if section.motor is None or airframe.battery is None:
            raise InputError(f"to fly, {airframe.name} needs [rotor.{name}.motor] and [battery]")
        driven += [DrivenRotor(rotor.model, section.motor.model) for rotor in airframe.rotors[name]]
    assert airframe.battery
    return powertrain(airframe.battery.model, *driven)


def force_models(airframe: Airframe) -> dict[str, ForceModel]:
    """The powertrain comes first, so that its numbers lead the state and the commands."""
    models: dict[str, ForceModel] = {POWER: powertrain_of(airframe)} if airframe.rotor else {}
    models |= {f"surface.{name}": surface.model for name, (_, surface) in airframe.surfaces.items()}
    models |= {
        f"drag.{name}": part.placed(airframe.centre_m) for name, part in airframe.drag.items()
    }
    return models | {"ground": Ground(airframe.mass_properties)}


def trimmed_simulation(
    airframe: Airframe,
    height_m: "Number" = 500,
    environment: Environment | None = None,
    rate_hz: "Number" = 1000,
    engine: Engine = "auto",
    extra_models: "Mapping[str, ForceModel] | None" = None,
    pilot: Pilot | None = None,
) -> Simulation:
    """It starts in balance with the air, heading north. Without a `pilot`, nothing steers."""
    environment = environment or Atmosphere()
    position = vector((0, 0, -Fix128(height_m)))
    air, flow = environment.medium_at(position, ZERO)
    start = motion(position, flow)
    state: dict[str, Fix128] = {}
    commands: dict[str, Fix128] = {}
    if is_multirotor(airframe):
        battery, rotors, _ = powertrain_of(airframe)
        point = hover(rotors, weight_n(airframe), air.density_kg_m3)
        if throttle(battery, point, ONE) is None:
            raise NoTrim("the battery and motors cannot lift it at this altitude")
        pilot = pilot or HoverPilot(battery, FixArray(point.voltages_v), point.power_w)
        for n, speed in enumerate(point.speeds_rev_per_s, 1):
            state[f"{POWER}.speed_{n}_rad_s"] = speed * TWO_PI
    elif airframe.surface:
        glider = Glider(airframe, air)
        glide = glider.trimmed()
        sine, cosine = glide.descent_rad.sin_cos()
        velocity = vector((glide.speed_m_s * cosine, 0, glide.speed_m_s * sine))
        start = motion(
            position,
            add(flow, velocity),
            from_euler(0, glide.angle_of_attack_rad - glide.descent_rad, 0),
        )
        for name, share in glider.pitch_mix.items():
            commands[f"surface.{name}.deflection"] = glide.elevator * share
    models = force_models(airframe) | dict(extra_models or {})
    simulation = Simulation(
        airframe.mass_properties, models, start, environment, rate_hz, pilot=pilot, engine=engine
    )
    for numbers, values in ((simulation.state, state), (simulation.commands, commands)):
        for name, value in values.items():
            numbers[name] = value
    return simulation
