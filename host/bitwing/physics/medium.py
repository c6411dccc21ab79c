"""The fluid at one place and time, and the protocol of whatever supplies it."""

from typing import TYPE_CHECKING, NamedTuple, Protocol

from bitwing.physics.body import Motion
from bitwing.physics.quaternion import to_body
from bitwing.physics.vector import Vector, subtract
from bitwing.physics.wind import CALM, FlowField
from bitwing_core.exact.errors import InvalidMedium
from bitwing_core.exact.fix128 import Fix128
from bitwing_core.exact.rotor import check_density

if TYPE_CHECKING:
    from bitwing_core.exact.fix128 import Number


class Fluid(NamedTuple):
    """The state of the air or the water at one place."""

    density_kg_m3: Fix128
    pressure_pa: Fix128
    temperature_k: Fix128
    viscosity_pa_s: Fix128
    speed_of_sound_m_s: Fix128


class Medium(NamedTuple):
    """`flow_m_s` is the wind or current, in world axes."""

    fluid: Fluid
    flow_m_s: Vector


class Environment(Protocol):
    """What a body moves through."""

    def medium_at(self, position_m: Vector, time_s: Fix128) -> Medium:
        """The fluid and its velocity at this place, in world axes."""


def fluid(
    density_kg_m3: "Number",
    pressure_pa: "Number" = 101325,
    temperature_k: "Number" = "288.15",
    viscosity_pa_s: "Number" = "1.7894e-5",
    speed_of_sound_m_s: "Number" = "340.294",
) -> Fluid:
    """What is not given is as in sea-level air."""
    others = [Fix128(v) for v in (pressure_pa, temperature_k, viscosity_pa_s, speed_of_sound_m_s)]
    check_density(Fix128(density_kg_m3))
    if others[0] < 0 or min(others[1:]) <= 0:
        raise InvalidMedium("pressure, temperature, viscosity and speed of sound must be positive")
    return Fluid(Fix128(density_kg_m3), *others)


SEA_LEVEL_AIR = fluid("1.225")
FRESH_WATER = fluid("999.1", viscosity_pa_s="1.138e-3", speed_of_sound_m_s=1466)
VACUUM = fluid(0, 0)


class Uniform(NamedTuple):
    """The same fluid everywhere."""

    fluid: Fluid
    flow: FlowField = CALM

    def medium_at(self, position_m: Vector, time_s: Fix128) -> Medium:
        return Medium(self.fluid, self.flow.flow_at(position_m, time_s))


def velocity_through(body: Motion, medium: Medium) -> Vector:
    """The velocity of the centre of mass through the medium, in body axes."""
    return to_body(body.orientation, subtract(body.velocity_m_s, medium.flow_m_s))
