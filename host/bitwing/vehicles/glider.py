"""A glider's trim, gains and mixing, from steady glides and small nudges of its exact model."""

from array import array

from bitwing.airframe.bake.polar import bake_polar
from bitwing.airframe.scaling import WORDS_PER_RAD, fraction
from bitwing.airframe.schema import Airframe
from bitwing.models.protocol import load_at
from bitwing.physics.body import STANDARD_GRAVITY_M_S2
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.vector import ORIGIN, Vector, add, scale, vector
from bitwing.simulation.glide import Glider, mixer
from bitwing.vehicles.layouts import servos
from bitwing.vehicles.words import gain, required, word
from bitwing_core.control import air_data as air_at
from bitwing_core.control import glider as law_at
from bitwing_core.control import layout as at
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

_DENSITY = SEA_LEVEL_AIR.density_kg_m3
PROTECTED_SHARE = Fix128("0.8")
_WING_KEYS = "the wing's aspect_ratio, incidence_deg and aerofoil"
_NUDGE = Fix128("0.01")
# What feedback adds to the airframe's own stiffness and damping, in 1/s^2 and 1/s.
_PITCH_STIFFNESS, _PITCH_DAMPING, _ROLL_DAMPING, _YAW_DAMPING = 6, 4, 4, 3
_SPEED_BANDWIDTH_RAD_S = Fix128("0.4")


def _acceleration(
    airframe: Airframe, velocity: Vector, axis: int, rate: Fix128, demand: Fix128
) -> Fix128:
    """About one axis, given a rotation rate and a demand about that axis."""
    torque, mix = ORIGIN, mixer(airframe)
    rotation = vector([rate if each == axis else ZERO for each in range(3)])
    for name, (_, surface) in airframe.surfaces.items():
        model = surface.model
        flow = model.cross_flow(
            velocity, rotation, _DENSITY, demand * mix[name][axis] * model.max_deflection_rad
        )
        torque = add(
            torque,
            load_at(model.position_m, model.force_of(flow, flow.lift, flow.drag), ORIGIN).torque_nm,
        )
    return torque[axis] / airframe.mass_properties.inertia_kg_m2[axis][axis]


def bake_glider(airframe: Airframe, block: "array[int]") -> int:
    """Fills in the block, and returns the number of servos."""
    moving, control = servos(airframe), airframe.control
    glider = Glider(airframe, SEA_LEVEL_AIR)
    span = glider.stall_rad - glider.zero_lift_rad
    best = glider.at(
        min(glider.best().angle_of_attack_rad, glider.zero_lift_rad + span * Fix128("0.6"))
    )
    faster = glider.at(best.angle_of_attack_rad - span / 4)
    velocity, faster_velocity = (
        scale(vector((cosine, 0, sine)), glide.speed_m_s)
        for glide in (best, faster)
        for sine, cosine in [glide.angle_of_attack_rad.sin_cos()]
    )
    wing, polar = glider.wing.model, glider.wing.polar
    angle, faster_angle = (
        wing.cross_flow(v, ORIGIN, _DENSITY, ZERO).angle_of_attack_rad
        for v in (velocity, faster_velocity)
    )
    zero_lift, stall = polar.working_range_rad()
    lift, most_lift = polar.coefficients(angle).lift, polar.coefficients(stall).lift
    slope = most_lift / (stall - zero_lift)

    sensors, pressure = control.sensors, _DENSITY * best.speed_m_s * best.speed_m_s / 2
    block[air_at.REFERENCE_SPEED] = required(
        best.speed_m_s, "3.3", "70", "a best glide speed, in m/s,", "mass_kg and each area_m2"
    )
    required(
        2 * pressure * sensors.pitot_counts_per_pa + sensors.pitot_zero_counts,
        "-32768",
        "32767",
        "the pitot's reading in a fast glide to be",
        "pitot_counts_per_pa and pitot_zero_counts",
    )
    block[air_at.PITOT_ZERO] = word(sensors.pitot_zero_counts, 0)
    block[air_at.PITOT_GAIN] = word(1 / sensors.pitot_counts_per_pa)
    block[air_at.PER_PRESSURE] = word(2**33 / pressure, 0)
    block[air_at.SPEED_OVER_G] = word(best.speed_m_s / STANDARD_GRAVITY_M_S2)
    block[air_at.REFERENCE_LIFT] = required(
        lift, "0.1", "3", "a lift coefficient at the best glide", _WING_KEYS
    )
    required(slope, "0.5", "20", "a lift slope", _WING_KEYS)
    block[air_at.ANGLE_PER_LIFT] = round(WORDS_PER_RAD / fraction(slope) / at.ONE / 2)
    block[air_at.LEAST_ANGLE] = round(fraction(zero_lift - (stall - zero_lift) / 2) * WORDS_PER_RAD)
    block[air_at.STALL_ANGLE] = round(fraction(stall) * WORDS_PER_RAD)
    block[at.ANGLE_OF_ATTACK], block[at.SLOW_SPEED] = (
        round(fraction(angle) * WORDS_PER_RAD),
        1 << 22,
    )
    block[at.PITOT_AGE] = block[at.RADIO_AGE]

    def sensitivity(axis: int, rate: Fix128, demand: Fix128) -> Fix128:
        return (
            _acceleration(airframe, velocity, axis, rate, demand)
            - _acceleration(airframe, velocity, axis, ZERO, ZERO)
        ) / _NUDGE

    roll_power, pitch_power, yaw_power = (sensitivity(axis, ZERO, _NUDGE) for axis in range(3))
    if min(roll_power, pitch_power) <= 0:
        raise NoTrim(
            "the controls have no effect on roll or pitch; "
            "check control_effectiveness and max_deflection_deg"
        )
    elevator_per_lift = (best.elevator - faster.elevator) / (
        lift - polar.coefficients(faster_angle).lift
    )
    lift_gain = _PITCH_STIFFNESS / slope / pitch_power
    protected = PROTECTED_SHARE * most_lift
    for field, value in {
        law_at.MAX_BANK_SINE: control.max_tilt_rad.sin_cos()[0],
        law_at.G_OVER_SPEED: STANDARD_GRAVITY_M_S2 / best.speed_m_s,
        law_at.LEAST_SPEED: (lift / protected).sqrt() * Fix128("1.03"),
        law_at.TRIM_PITCH: (best.angle_of_attack_rad - best.descent_rad).sin_cos()[0],
        law_at.PITCH_PER_SPEED: _SPEED_BANDWIDTH_RAD_S * best.speed_m_s / STANDARD_GRAVITY_M_S2,
        law_at.PROTECTED_LIFT: protected,
        law_at.PROTECTED_LOAD: protected / lift,
        law_at.TRIM_ELEVATOR: best.elevator,
        law_at.ELEVATOR_PER_LIFT: elevator_per_lift,
        law_at.LIFT_GAIN: lift_gain,
        law_at.LIFT_INTEGRAL_GAIN: max(elevator_per_lift, ZERO) + lift_gain,
        law_at.PITCH_RATE_GAIN: _PITCH_DAMPING / pitch_power,
        law_at.AILERON_PER_RATE: -sensitivity(0, _NUDGE, ZERO) / roll_power,
        law_at.ROLL_RATE_GAIN: _ROLL_DAMPING / roll_power,
        law_at.YAW_RATE_GAIN: _YAW_DAMPING / yaw_power if yaw_power > 0 else ZERO,
    }.items():
        block[field] = gain(value, 7 * ONE)

    centres = control.servo_centre_us or (Fix128(1500),) * len(moving)
    travels = control.servo_travel_us or (Fix128(500),) * len(moving)
    if not len(centres) == len(travels) == len(moving):
        raise NoTrim(
            f"servo_centre_us and servo_travel_us need one number each for {', '.join(moving)}"
        )
    for name, centre, travel in zip(moving, centres, travels, strict=True):
        if abs(travel) > centre:
            raise NoTrim(
                f"the servo of {name} would need a pulse below zero; "
                "its servo_travel_us must be no more than its servo_centre_us"
            )
    for n, (mix, centre, travel) in enumerate(zip(moving.values(), centres, travels, strict=True)):
        start = law_at.SERVOS + n * law_at.SERVO_WORDS
        block[start : start + law_at.SERVO_WORDS] = array(
            "i", [*mix, word(centre, 0), word(travel, 0)]
        )
        block[at.PULSES + n] = word(centre, 0)
    block[air_at.WING] = len(block)
    block.extend(bake_polar(polar))
    return len(moving)
