"""A multirotor's settings, from its geometry, inertia and motors."""

from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from bitwing.airframe.control import ControlSection
from bitwing.airframe.radio import MULTIROTOR_MODES
from bitwing.airframe.scaling import fraction
from bitwing.airframe.schema import Airframe
from bitwing.models.drive import ShaftLoad
from bitwing.models.rotor import RotorModel
from bitwing.physics import linear
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.vector import ORIGIN, add
from bitwing.simulation.hover import UNBALANCED, allocation
from bitwing.simulation.vehicle import weight_n
from bitwing.vehicles.battery_settings import battery_records
from bitwing.vehicles.multirotor_gains import Tuning, gain_records, tuning_of
from bitwing.vehicles.multirotor_route import route_records
from bitwing.vehicles.rounding import gain, require, rounded, short, whole
from bitwing_core.control.multirotor.allocation import Mixer, Shares
from bitwing_core.control.multirotor.collective import CollectiveSettings
from bitwing_core.control.multirotor.drive import DriveSettings
from bitwing_core.control.multirotor.gauge import HoverLoad
from bitwing_core.control.multirotor.guidance import GuidanceSettings
from bitwing_core.control.multirotor.hover import HoverSettings
from bitwing_core.control.multirotor.motion import MotionSettings, corrections
from bitwing_core.control.multirotor.setpoint import Weight
from bitwing_core.control.multirotor.supervision import SupervisorSettings
from bitwing_core.control.outputs import Outputs
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128
from bitwing_core.exact.rotor import ideal_hover_power_w

_DENSITY = SEA_LEVEL_AIR.density_kg_m3
_ROTOR_KEYS = "diameter_m, thrust_coefficient, max_speed_rpm and the motor"
_MOST_BODY_DRAG_PER_M = ONE / 8
# The rotors' loss of thrust in a climb is taken from one as fast as this.
_CLIMB_M_S = Fix128(4)


class Baked(NamedTuple):
    """`thrust_n` is the reference thrust."""

    records: list[Any]
    tuning: Tuning
    thrust_n: Fix128


def multirotor_records(airframe: Airframe) -> Baked:
    """Raises `NoTrim` for one that cannot hover, or that the tick could not control."""
    (rotors,) = airframe.rotors.values()
    drive, speed, thrust_n = _drive(airframe)
    mixer, peaks = _mixer(airframe)
    needed_n = weight_n(airframe) * peaks[0]
    if needed_n > thrust_n:
        raise NoTrim(
            f"it cannot hover: a rotor must give {needed_n:.3g} N, and gives {thrust_n:.3g} N "
            f"at most; check mass_kg, {_ROTOR_KEYS}"
        )
    hover = needed_n / thrust_n
    require(
        hover, "0.04", "0.95", "a hover thrust, as a share of the most,", f"mass_kg, {_ROTOR_KEYS}"
    )

    control = airframe.control
    hover_rev_per_s = speed * hover.sqrt()
    tuning = tuning_of(airframe, needed_n, hover_rev_per_s)
    gains = gain_records(tuning, [peak / thrust_n for peak in peaks[1:]], control.rate_hz)
    stopped = Outputs()
    stopped.set_pulses([drive.min_pulse_us] * len(rotors))
    motion = _motion(airframe)
    records = [drive, mixer, *gains, stopped, motion, *_guidance(control, hover)]
    records.append(_hover(rotors[0].model, hover_rev_per_s))
    if control.navigation:
        records += route_records(airframe, gains[0], motion)
    return Baked([*records, *_battery(airframe, hover_rev_per_s)], tuning, thrust_n)


def _motion(airframe: Airframe) -> MotionSettings:
    (section,) = airframe.rotor.values()
    bandwidth = rounded(airframe.control.tilt_correction_per_s)
    x, y, z = reduce(add, (each.drag_area_m2 for each in airframe.drag.values()), ORIGIN)
    per_m3 = airframe.field_density_kg_m3 / 2 / airframe.mass_properties.mass_kg
    side, top = (gain(area * per_m3, _MOST_BODY_DRAG_PER_M, 14) for area in ((x + y) / 2, z))
    return MotionSettings(
        in_flight=corrections(bandwidth, bandwidth / 8),
        rotor_drag_per_s=rounded(section.rotor_drag_per_s),
        body_drag_per_m=(side, top),
    )


def _hover(rotor: RotorModel, rev_per_s: Fix128) -> HoverSettings:
    still_n, _ = rotor.thrust_and_torque(ZERO, _DENSITY, rev_per_s)
    climbing_n, _ = rotor.thrust_and_torque(_CLIMB_M_S, _DENSITY, rev_per_s)
    return HoverSettings(loss_per_m_s=gain((1 - climbing_n / still_n) / _CLIMB_M_S, ONE / 8))


def _guidance(control: ControlSection, hover: Fix128) -> list[Any]:
    descent_s = control.failsafe_descent_s
    return [
        SupervisorSettings(
            cutoff_us=0
            if descent_s is None
            else whole((control.radio_timeout_s + descent_s) * 10**6)
        ),
        GuidanceSettings(
            max_tilt_rad=rounded(control.max_tilt_rad),
            max_rate_rad_s=rounded(control.readable_rad_s(control.max_rate_rad_s), 8),
            max_yaw_rate_rad_s=rounded(control.full_stick_yaw_rad_s),
            modes=control.radio.mode.numbered(MULTIROTOR_MODES, control.navigation),
        ),
        CollectiveSettings(
            max_climb_m_s=rounded(control.max_climb_m_s),
            landing_m_s=rounded(control.landing_m_s),
        ),
        Weight(hover_thrust=rounded(hover, 14)),
    ]


def _battery(airframe: Airframe, hover_rev_per_s: Fix128) -> list[Any]:
    (section,) = airframe.rotor.values()
    (rotors,) = airframe.rotors.values()
    assert airframe.battery
    battery = airframe.battery.model
    thrust_n = weight_n(airframe) / len(rotors)
    ideal_w = len(rotors) * ideal_hover_power_w(thrust_n, _DENSITY, rotors[0].disk_area_m2)
    load = ShaftLoad(thrust_n, thrust_n * section.torque_per_thrust_m, hover_rev_per_s)
    power_w = section.power_w(load, _DENSITY)
    # Near the end of the charge, where it matters.
    current_a = len(rotors) * power_w / battery.empty_v
    return [HoverLoad(per_w=short(1 / ideal_w)), *battery_records(airframe, current_a)]


def _drive(airframe: Airframe) -> tuple[DriveSettings, Fix128, Fix128]:
    """Also the reference speed, the fastest on a full battery, in rev/s, and its thrust, in N."""
    (section,) = airframe.rotor.values()
    (rotors,) = airframe.rotors.values()
    drive, rotor, control = section.drive, rotors[0], airframe.control
    assert drive
    assert airframe.battery
    full_v, top = airframe.battery.model.full_v, section.max_speed_rev_per_s
    if drive.idle_v >= full_v:
        raise NoTrim(
            f"it cannot hover: the motors need {drive.idle_v:.3g} V to turn at all, "
            "more than the battery gives"
        )
    speed = min(drive.speed_rev_per_s(full_v, rotor.thrust_n(_DENSITY, ONE)), top)
    thrust_n = rotor.thrust_n(_DENSITY, speed)
    power_w = ideal_hover_power_w(thrust_n, _DENSITY, rotor.disk_area_m2)
    require(power_w, "0", "16000", "a rotor's greatest ideal power, in W,", _ROTOR_KEYS)
    settings = DriveSettings(
        min_pulse_us=whole(control.min_pulse_us),
        max_pulse_us=whole(control.max_pulse_us),
        idle_volts=rounded(drive.idle_v / full_v, 14),
        volts_per_speed=rounded(drive.volts_per_rev_per_s * speed / full_v, 14),
        volts_per_thrust=rounded(drive.volts_per_n * thrust_n / full_v, 14),
        top_speed=rounded(top / max(speed, top / 3), 14),
        power_w=short(power_w),
    )
    return settings, speed, thrust_n


def _mixer(airframe: Airframe) -> tuple[Mixer, list[Fraction]]:
    """Also the busiest rotor's thrust, in N, for a newton of lift and a rad/s^2 about each axis."""
    (section,) = airframe.rotor.values()
    (rotors,) = airframe.rotors.values()
    shares = allocation(
        [each.model for each in rotors], [section.torque_per_thrust_m] * len(rotors)
    )
    if min(row[0] for row in shares) <= 0:
        raise NoTrim(UNBALANCED)
    inertia = [[fraction(value) for value in row] for row in airframe.mass_properties.inertia_kg_m2]
    turning = linear.product([row[1:] for row in shares], inertia)
    rows = [[row[0], *turn] for row, turn in zip(shares, turning, strict=True)]
    peaks = [max(map(abs, column)) for column in linear.transposed(rows)]
    scaled = (
        [rounded(value / peak, 14) for value, peak in zip(row, peaks, strict=True)] for row in rows
    )
    return Mixer(tuple(Shares(*row) for row in scaled)), peaks
