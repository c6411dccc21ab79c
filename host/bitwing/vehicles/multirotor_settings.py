"""A multirotor's allocation, drive law and gains, from its geometry, inertia and motors."""

from fractions import Fraction
from typing import Any

from bitwing.airframe.scaling import fraction
from bitwing.airframe.schema import Airframe
from bitwing.physics import linear
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.simulation.hover import UNBALANCED, allocation
from bitwing.simulation.vehicle import weight_n
from bitwing.vehicles.rounding import gain, require, rounded, short, whole
from bitwing_core.control.multirotor.allocation import Mixer, Shares
from bitwing_core.control.multirotor.battery import Battery, BatterySettings
from bitwing_core.control.multirotor.drive import DriveSettings
from bitwing_core.control.multirotor.guidance import GuidanceSettings
from bitwing_core.control.multirotor.laws import DAMPING_BANDWIDTH_RAD_S, Gains
from bitwing_core.control.outputs import Outputs
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, TWO_PI, Fix128
from bitwing_core.exact.rotor import ideal_hover_power_w
from bitwing_core.fixed.vector import Vector

_DENSITY = SEA_LEVEL_AIR.density_kg_m3
_ROTOR_KEYS = "diameter_m, thrust_coefficient, max_speed_rpm and the motor"
_TYPICAL_LAG_S = Fix128("0.05")
# The sensor's filter, the damping's filter and half a tick at 250 Hz.
_OTHER_LAGS_S = Fix128("0.012")


def multirotor_records(airframe: Airframe) -> list[Any]:
    """Raises `NoTrim` for one that cannot hover, or that the tick could not control."""
    (section,) = airframe.rotor.values()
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

    lag_s = _TYPICAL_LAG_S
    if section.motor:
        motor, hover_rad_s = section.motor.model, speed * hover.sqrt() * TWO_PI
        damping = (
            motor.inertia_kg_m2 / motor.time_constant_s()
            + 2 * hover * thrust_n * section.torque_per_thrust_m / hover_rad_s
        )
        lag_s = motor.inertia_kg_m2 / damping
    control = airframe.control
    guidance = GuidanceSettings(
        max_tilt_sine=rounded(control.max_tilt_rad.sin_cos()[0]),
        max_yaw_rate_rad_s=rounded(control.full_stick_yaw_rad_s),
        weight=rounded(hover, 14),
        failsafe_us=whole((control.radio_timeout_s + control.failsafe_descent_s) * 10**6),
    )
    gains = _gains(airframe, lag_s, [peak / thrust_n for peak in peaks[1:]])
    stopped = Outputs()
    stopped.set_pulses([drive.min_pulse_us] * len(rotors))
    return [drive, mixer, guidance, gains, stopped, *_battery(airframe)]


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


def _battery(airframe: Airframe) -> tuple[BatterySettings, Battery]:
    """Until it is measured, it is taken to be half charged."""
    assert airframe.battery
    battery = airframe.battery.model
    full = airframe.control.sensors.battery_counts_per_v * battery.full_v
    if full:
        require(full, "100", "65535", "a full battery to read", "battery_counts_per_v and cells")
    ratio = rounded((battery.full_v + battery.empty_v) / 2 / battery.full_v, 20)
    return BatterySettings(short(1 / full) if full else 0.0), Battery(battery_ratio=ratio)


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


def _gains(airframe: Airframe, lag_s: Fix128, per_acceleration: list[Fix128]) -> Gains:
    """The rate loop's bandwidth is half the inverse of its lags; the angle's is a third of it."""
    control = airframe.control
    bandwidth = control.rate_gain_per_s or min(ONE / 2 / (lag_s / 2 + _OTHER_LAGS_S), Fix128(20))
    roll, pitch, yaw = per_acceleration
    # A motor's torque reaches the body with no lag, and several times over, so yaw is gentler.
    rates = roll * bandwidth * 2, pitch * bandwidth * 2, yaw * bandwidth / 3
    return Gains(
        angle_per_s=gain(control.angle_gain_per_s or bandwidth / 3, 15),
        rate=Vector(*(gain(each, 4, 14) for each in rates)),
        damping=(
            gain(roll * DAMPING_BANDWIDTH_RAD_S, 16, 14),
            gain(pitch * DAMPING_BANDWIDTH_RAD_S, 16, 14),
        ),
        integral_per_s=gain(bandwidth / 10, 6),
    )
