"""A glider's trim, gains and mixing, from steady glides and small nudges of its exact model."""

from typing import Any

from bitwing.airframe.scaling import fraction
from bitwing.airframe.schema import Airframe
from bitwing.physics.body import STANDARD_GRAVITY_M_S2
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.vector import ORIGIN, Vector, add, scale, vector
from bitwing.simulation.glide import Glider, mixer
from bitwing.units import PI
from bitwing.vehicles.rounding import gain, require, rounded, short, whole
from bitwing_core.control.glider.air_data import PitotSettings, Wing, WingSettings
from bitwing_core.control.glider.guidance import GuidanceSettings
from bitwing_core.control.glider.laws import Gains
from bitwing_core.control.glider.servos import Servo, Servos
from bitwing_core.control.outputs import Outputs
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ZERO, Fix128

_DENSITY = SEA_LEVEL_AIR.density_kg_m3
PROTECTED_SHARE = Fix128("0.8")
_WING_KEYS = "the wing's aspect_ratio, incidence_deg and aerofoil"
_NUDGE = Fix128("0.01")
# What feedback adds to the airframe's own stiffness and damping, in 1/s^2 and 1/s.
_PITCH_STIFFNESS, _PITCH_DAMPING, _ROLL_DAMPING, _YAW_DAMPING = 6, 4, 4, 3
_SPEED_BANDWIDTH_RAD_S = Fix128("0.4")
_LIFT_CURVE_CELLS = 32
_MOST_GAIN = 7


def moving_surfaces(airframe: Airframe) -> dict[str, tuple[int, ...]]:
    """In the order of the outputs, with their shares of the demands."""
    return {name: mix for name, mix in mixer(airframe).items() if any(mix)}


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
        torque = add(torque, model.load_of(flow).torque_nm)
    return torque[axis] / airframe.mass_properties.inertia_kg_m2[axis][axis]


def glider_records(airframe: Airframe) -> list[Any]:
    """Raises `NoTrim` for one that cannot glide, or that the tick could not control."""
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

    pitot = _pitot(airframe, best.speed_m_s)
    require(lift, "0.1", "3", "a lift coefficient at the best glide", _WING_KEYS)
    require(slope, "0.5", "20", "a lift slope", _WING_KEYS)
    least = zero_lift - (stall - zero_lift) / 2
    angles = (least + (stall - least) * n / _LIFT_CURVE_CELLS for n in range(_LIFT_CURVE_CELLS + 1))
    curve = WingSettings(
        reference_lift=rounded(lift),
        deg_per_lift=short(_degrees(1 / slope)),
        least_angle_deg=rounded(_degrees(least), 9),
        stall_angle_deg=rounded(_degrees(stall), 9),
        lifts=tuple(rounded(polar.coefficients(each).lift, 14) for each in angles),
    )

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
    gains = Gains(
        least_speed=_gain((lift / protected).sqrt() * Fix128("1.03")),
        trim_pitch=_gain((best.angle_of_attack_rad - best.descent_rad).sin_cos()[0]),
        pitch_per_speed=_gain(_SPEED_BANDWIDTH_RAD_S * best.speed_m_s / STANDARD_GRAVITY_M_S2),
        protected_lift=_gain(protected),
        protected_load=_gain(protected / lift),
        trim_elevator=_gain(best.elevator),
        elevator_per_lift=_gain(elevator_per_lift),
        lift_gain=_gain(lift_gain),
        lift_integral_gain=_gain(max(elevator_per_lift, ZERO) + lift_gain),
        pitch_rate_gain=_gain(_PITCH_DAMPING / pitch_power),
        aileron_per_rate=_gain(-sensitivity(0, _NUDGE, ZERO) / roll_power),
        roll_rate_gain=_gain(_ROLL_DAMPING / roll_power),
        yaw_rate_gain=_gain(_YAW_DAMPING / yaw_power if yaw_power > 0 else ZERO),
    )
    servos = servos_of(airframe)
    centred = Outputs()
    centred.set_pulses([servo.centre_us for servo in servos.servos])
    return [
        pitot,
        curve,
        GuidanceSettings(max_bank_sine=rounded(airframe.control.max_tilt_rad.sin_cos()[0])),
        gains,
        servos,
        centred,
        Wing(angle_of_attack_deg=rounded(_degrees(angle), 9)),
    ]


def _gain(value: Fix128) -> float:
    return gain(value, _MOST_GAIN)


def _degrees(angle_rad: Fix128) -> Fix128:
    return Fix128(fraction(angle_rad) * 180 / PI)


def _pitot(airframe: Airframe, speed_m_s: Fix128) -> PitotSettings:
    sensors = airframe.control.sensors
    require(speed_m_s, "3.3", "70", "a best glide speed, in m/s,", "mass_kg and each area_m2")
    require(
        _DENSITY * speed_m_s * speed_m_s * sensors.pitot_counts_per_pa + sensors.pitot_zero_counts,
        "-32768",
        "32767",
        "the pitot's reading in a fast glide to be",
        "pitot_counts_per_pa and pitot_zero_counts",
    )
    per_count = short(1 / sensors.pitot_counts_per_pa)
    return PitotSettings(whole(sensors.pitot_zero_counts), per_count, short(speed_m_s))


def servos_of(airframe: Airframe) -> Servos:
    """Each moving surface's mix, centre and travel."""
    moving, control = moving_surfaces(airframe), airframe.control
    centres = control.servo_centre_us or (Fix128(1500),) * len(moving)
    travels = control.servo_travel_us or (Fix128(500),) * len(moving)
    if not len(centres) == len(travels) == len(moving):
        raise NoTrim(
            f"servo_centre_us and servo_travel_us need one number each for {', '.join(moving)}"
        )
    servos = []
    for (name, (roll, pitch, yaw, _)), centre, travel in zip(
        moving.items(), centres, travels, strict=True
    ):
        if abs(travel) > centre:
            raise NoTrim(
                f"the servo of {name} would need a pulse below zero; "
                "its servo_travel_us must be no more than its servo_centre_us"
            )
        servos.append(Servo((roll, pitch, yaw), whole(centre), whole(travel)))
    return Servos(tuple(servos))
