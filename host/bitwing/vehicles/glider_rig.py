"""A wing in `hil`: its servos, its pitot, any motor, and the hand that throws it."""

from array import array
from typing import NamedTuple

from bitwing.airframe.schema import Airframe
from bitwing.models.surface import SurfaceModel
from bitwing.models.vibration import Vibration, vibration
from bitwing.physics.arrays import FixArray
from bitwing.physics.atmosphere import Atmosphere
from bitwing.physics.body import Motion, motion
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.vector import ORIGIN, Vector, dot
from bitwing.simulation import glide, integrator
from bitwing.simulation.simulation import Simulation
from bitwing.simulation.vehicle import trimmed_simulation
from bitwing.vehicles.glider_mixing import moving_surfaces, servos_of
from bitwing.vehicles.glider_polar import REFERENCE_SHARE
from bitwing.vehicles.hand import held, no_hand, spinning, tossing
from bitwing.vehicles.power_rig import PowerRig, power_rig
from bitwing.vehicles.rig import (
    BLOCKED,
    DEAD,
    WORKING,
    Disturbance,
    Health,
    Rig,
    Start,
    Truth,
    counts,
)
from bitwing_core.control import layout as at
from bitwing_core.exact.fix128 import ZERO, Fix128


class GliderRig(NamedTuple):
    """Each servo has a place in the simulation's `commands`, a centre and a scale."""

    standing_m: Fix128
    commands: FixArray
    places: FixArray
    centres_us: FixArray
    per_us: FixArray
    wing: SurfaceModel
    counts_per_pa: Fix128
    zero_counts: Fix128

    def clearance_m(self, body: Motion) -> Fix128:
        return -body.position_m.z

    def actuate(self, pulses_us: FixArray, failed: int, density_kg_m3: Fix128) -> None:
        for n in range(len(self.places)):
            deflection = (pulses_us[n] - self.centres_us[n]) * self.per_us[n]
            self.commands[int(self.places[n])] = deflection

    def disturb(self, truth: Truth) -> Disturbance:
        return Disturbance(ORIGIN, ORIGIN, ZERO)

    def sense(self, truth: Truth, noise: Fix128, health: Health, block: "array[int]") -> None:
        """The pitot's noise is a pascal."""
        if health.pitot == WORKING or health.pitot == BLOCKED:
            pascals = truth.fluid.density_kg_m3 * dot(truth.velocity_m_s, truth.velocity_m_s) / 2
            if health.pitot == BLOCKED or truth.velocity_m_s.x < ZERO:
                pascals = ZERO
            reading = (pascals + noise) * self.counts_per_pa + self.zero_counts
            block[at.PITOT] = counts(reading, -32768, 32767)
        if health.pitot != DEAD:
            block[at.FRESH] |= at.FRESH_PITOT

    def observe(self, truth: Truth) -> Fix128:
        """The angle of attack at the wing's root, in radians."""
        forward, _, down = truth.velocity_m_s
        pitching = Vector(ZERO, truth.motion.angular_velocity_rad_s.y, ZERO)
        velocity = Vector(forward, ZERO, down)
        density = truth.fluid.density_kg_m3
        return self.wing.cross_flow(velocity, pitching, density, ZERO).angle_of_attack_rad


class AeroplaneRig(NamedTuple):
    """A glider's rig, with its motors and their vibration."""

    standing_m: Fix128
    glider: GliderRig
    power: PowerRig
    vibration: Vibration

    def clearance_m(self, body: Motion) -> Fix128:
        return self.glider.clearance_m(body)

    def actuate(self, pulses_us: FixArray, failed: int, density_kg_m3: Fix128) -> None:
        self.glider.actuate(pulses_us, failed, density_kg_m3)
        motors_us = pulses_us.part(len(self.glider.places), len(self.power.throttles))
        self.power.drive(motors_us, failed, density_kg_m3)

    def disturb(self, truth: Truth) -> Disturbance:
        rate, force = self.vibration.next_sample(self.power.speeds_rad_s())
        return Disturbance(rate, force, ZERO)

    def sense(self, truth: Truth, noise: Fix128, health: Health, block: "array[int]") -> None:
        self.glider.sense(truth, noise, health, block)
        self.power.read_battery(noise, health.battery, block)

    def observe(self, truth: Truth) -> Fix128:
        return self.glider.observe(truth)


def rigged(
    airframe: Airframe, start: Start, air: Atmosphere, rate_hz: Fix128, tick_s: Fix128
) -> tuple[Simulation, Rig]:
    """In trim, lying on the ground, or in a hand."""
    model = glide.Glider(airframe, SEA_LEVEL_AIR)
    simulation = _started(airframe, model, start, air, rate_hz)
    servos = servos_of(airframe)
    moving = [f"surface.{name}.deflection" for name in moving_surfaces(airframe)]
    rig = GliderRig(
        standing_m=ZERO,
        commands=simulation.commands.numbers,
        places=FixArray(simulation.commands.index[name] for name in moving),
        centres_us=FixArray(each.centre_us for each in servos),
        per_us=FixArray(1 / Fix128(each.travel_us or 1) for each in servos),
        wing=model.wing.model,
        counts_per_pa=airframe.control.sensors.pitot_counts_per_pa,
        zero_counts=airframe.control.sensors.pitot_zero_counts,
    )
    if not airframe.rotor:
        return simulation, rig
    power = power_rig(airframe, simulation, start.charge)
    full_rad_s = power.power.battery.full_v / power.power.rotors[0].motor.torque_constant
    count = len(power.throttles)
    shaking = vibration(start.vibration_g, count, full_rad_s / 2, tick_s, start.seed)
    return simulation, AeroplaneRig(ZERO, rig, power, shaking)


def _started(
    airframe: Airframe, model: glide.Glider, start: Start, air: Atmosphere, rate_hz: Fix128
) -> Simulation:
    mass, height_m = airframe.mass_properties, start.height_m
    hand, resting = no_hand(mass), None
    if height_m is None:
        height_m, resting = ZERO, motion()
    elif start.kind == "hand":
        reference = model.short_of(REFERENCE_SHARE, model.best())
        hand = tossing(mass, start.throw_s, reference.speed_m_s)
        resting = held(height_m)
    elif start.kind == "discus":
        hand = spinning(mass, start.throw_s)
        resting = held(height_m)
    return trimmed_simulation(
        airframe,
        height_m,
        air,
        rate_hz,
        engine="python",
        extra_models={"hand": hand},
        pilot=integrator.HandsOff(),
        resting=resting,
        under_power=start.throttle > 0,
        stall_share=REFERENCE_SHARE,
    )
