"""A glider in `hil`: its servos and its pitot."""

from array import array
from typing import NamedTuple

from bitwing.airframe.schema import Airframe
from bitwing.models.surface import SurfaceModel
from bitwing.physics.arrays import FixArray
from bitwing.physics.atmosphere import Atmosphere
from bitwing.physics.body import Motion
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.vector import ORIGIN, Vector, dot
from bitwing.simulation import glide, integrator
from bitwing.simulation.simulation import Simulation
from bitwing.simulation.vehicle import trimmed_simulation
from bitwing.vehicles.glider_settings import moving_surfaces, servos_of
from bitwing.vehicles.rig import DEAD, WORKING, Disturbance, Health, Start, Truth, counts
from bitwing_core.control import layout as at
from bitwing_core.exact.fix128 import ZERO, Fix128


class Linkage(NamedTuple):
    """`deflection` is a window on the simulation's command."""

    deflection: FixArray
    centre_us: Fix128
    per_us: Fix128


class GliderRig(NamedTuple):
    standing_m: Fix128
    linkages: tuple[Linkage, ...]
    wing: SurfaceModel
    counts_per_pa: Fix128
    zero_counts: Fix128

    def clearance_m(self, body: Motion) -> Fix128:
        return -body.position_m.z

    def actuate(self, pulses_us: FixArray, failed: int, density_kg_m3: Fix128) -> None:
        for n in range(len(self.linkages)):
            deflection, centre_us, per_us = self.linkages[n]
            deflection[0] = (pulses_us[n] - centre_us) * per_us

    def disturb(self, truth: Truth) -> Disturbance:
        return Disturbance(ORIGIN, ORIGIN, ZERO)

    def sense(self, truth: Truth, noise: Fix128, health: Health, block: "array[int]") -> None:
        """The pitot's noise is a pascal."""
        if health.pitot == WORKING:
            pascals = truth.fluid.density_kg_m3 * dot(truth.velocity_m_s, truth.velocity_m_s) / 2
            reading = (pascals + noise) * self.counts_per_pa + self.zero_counts
            block[at.PITOT] = counts(reading, -32768, 32767)
        if health.pitot != DEAD:
            block[at.FRESH] |= at.FRESH_PITOT

    def observe(self, truth: Truth) -> Fix128:
        """The angle of attack at the wing's root, in radians."""
        forward, _, down = truth.velocity_m_s
        pitching = Vector(ZERO, truth.motion.angular_velocity_rad_s.y, ZERO)
        velocity, density = Vector(forward, ZERO, down), truth.fluid.density_kg_m3
        return self.wing.cross_flow(velocity, pitching, density, ZERO).angle_of_attack_rad


def rigged(
    airframe: Airframe, start: Start, air: Atmosphere, rate_hz: Fix128
) -> tuple[Simulation, GliderRig]:
    """In its trimmed glide."""
    assert start.height_m is not None
    pilot = integrator.HandsOff()
    simulation = trimmed_simulation(airframe, start.height_m, air, rate_hz, "python", pilot=pilot)
    linkages = tuple(
        Linkage(
            simulation.places[f"surface.{name}"].commands,
            Fix128(servo.centre_us),
            1 / Fix128(servo.travel_us or 1),
        )
        for name, servo in zip(moving_surfaces(airframe), servos_of(airframe).servos, strict=True)
    )
    wing, sensors = glide.Glider(airframe, SEA_LEVEL_AIR).wing.model, airframe.control.sensors
    rig = GliderRig(ZERO, linkages, wing, sensors.pitot_counts_per_pa, sensors.pitot_zero_counts)
    return simulation, rig
