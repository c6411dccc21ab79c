"""A multirotor's allocation, drive law and gains, from its geometry, inertia and motors."""

from array import array

from bitwing.airframe.scaling import fraction
from bitwing.airframe.schema import Airframe
from bitwing.physics import linear
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.simulation.hover import UNBALANCED, allocation
from bitwing.simulation.vehicle import weight_n
from bitwing.vehicles.words import gain, required, word
from bitwing_core.control import allocation as drive_at
from bitwing_core.control import layout as at
from bitwing_core.control import multirotor as law_at
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import ONE, TWO_PI, Fix128
from bitwing_core.exact.rotor import ideal_hover_power_w

_DENSITY = SEA_LEVEL_AIR.density_kg_m3
_ROTOR_KEYS = "diameter_m, thrust_coefficient, max_speed_rpm and the motor"
_IDLE_SHARE = Fix128("0.02")
_TYPICAL_LAG_S = Fix128("0.05")
# The sensor's filter, the damping's filter and half a tick at 250 Hz.
_OTHER_LAGS_S = Fix128("0.012")


def bake_multirotor(airframe: Airframe, block: "array[int]") -> int:
    """Fills in the block, and returns the number of rotors."""
    (section,) = airframe.rotor.values()
    (rotors,) = airframe.rotors.values()
    drive, rotor, control = section.drive, rotors[0], airframe.control
    assert drive
    assert airframe.battery
    battery = airframe.battery.model

    top = section.max_speed_rev_per_s
    if drive.idle_v >= battery.full_v:
        raise NoTrim(
            f"it cannot hover: the motors need {drive.idle_v:.3g} V to turn at all, "
            "more than the battery gives"
        )
    # The reference speed is the fastest that a full battery reaches, so no term below is above one.
    speed = min(drive.speed_rev_per_s(battery.full_v, rotor.thrust_n(_DENSITY, ONE)), top)
    thrust_n = rotor.thrust_n(_DENSITY, speed)
    block[drive_at.MIN_PULSE] = word(control.min_pulse_us, 0)
    block[drive_at.PULSE_SPAN] = word(control.max_pulse_us, 0) - block[drive_at.MIN_PULSE]
    for field, value in (
        (drive_at.IDLE_VOLTS, drive.idle_v),
        (drive_at.SPEED_VOLTS, drive.volts_per_rev_per_s * speed),
        (drive_at.THRUST_VOLTS, drive.volts_per_n * thrust_n),
    ):
        block[field] = word(value / battery.full_v, 14)
    block[drive_at.IDLE_THRUST] = word(_IDLE_SHARE, 14)
    block[drive_at.TOP_SPEED] = word(top / max(speed, top / 3), 14)
    power_w = ideal_hover_power_w(thrust_n, _DENSITY, rotor.disk_area_m2)
    block[drive_at.POWER_GAIN] = required(
        power_w, "0", "16000", "a rotor's greatest ideal power, in W,", _ROTOR_KEYS, 17
    )
    if counts_per_v := control.sensors.battery_counts_per_v:
        full = counts_per_v * battery.full_v
        required(full, "100", "65535", "a full battery to read", "battery_counts_per_v and cells")
        block[drive_at.BATTERY_GAIN] = word(2**34 / full, 0)
    block[at.SUPPLY] = word((battery.full_v + battery.empty_v) / 2 / battery.full_v, 22)
    block[at.REACH] = word(Fix128("0.7"), 14)

    arm_m = section.torque_per_thrust_m
    shares = allocation([each.model for each in rotors], [arm_m] * len(rotors))
    if min(row[0] for row in shares) <= 0:
        raise NoTrim(UNBALANCED)
    inertia = [[fraction(value) for value in row] for row in airframe.mass_properties.inertia_kg_m2]
    turning = linear.product([row[1:] for row in shares], inertia)
    # Each demand is scaled so that one unit of it asks one reference thrust of the busiest rotor.
    columns = linear.transposed(
        [[row[0], *turn] for row, turn in zip(shares, turning, strict=True)]
    )
    peaks = [max(map(abs, column)) for column in columns]
    for n, row in enumerate(linear.transposed(columns)):
        words = [word(value / peak, 14) for value, peak in zip(row, peaks, strict=True)]
        start = drive_at.ROTORS + n * drive_at.ROTOR_WORDS
        block[start : start + drive_at.ROTOR_WORDS] = array(
            "i", [*words, (1 << 24) // max(abs(words[3]), 512)]
        )
        block[at.PULSES + n] = block[drive_at.MIN_PULSE]
    needed_n = weight_n(airframe) * peaks[0]
    if needed_n > thrust_n:
        raise NoTrim(
            f"it cannot hover: a rotor must give {needed_n:.3g} N, and gives {thrust_n:.3g} N "
            f"at most; check mass_kg, {_ROTOR_KEYS}"
        )
    hover = needed_n / thrust_n
    block[law_at.WEIGHT] = required(
        hover,
        "0.04",
        "0.95",
        "a hover thrust, as a share of the most,",
        f"mass_kg, {_ROTOR_KEYS}",
        14,
    )

    lag_s = _TYPICAL_LAG_S
    if section.motor:
        motor, hover_rad_s = section.motor.model, speed * hover.sqrt() * TWO_PI
        damping = (
            motor.inertia_kg_m2 / motor.time_constant_s()
            + 2 * hover * thrust_n * arm_m / hover_rad_s
        )
        lag_s = motor.inertia_kg_m2 / damping
    _bake_gains(airframe, block, lag_s, [peak / thrust_n for peak in peaks[1:]])
    return len(rotors)


def _bake_gains(
    airframe: Airframe, block: "array[int]", lag_s: Fix128, per_acceleration: list[Fix128]
) -> None:
    """The rate loop's bandwidth is half the inverse of its lags; the angle's is a third of it."""
    control = airframe.control
    bandwidth = control.rate_gain_per_s or min(ONE / 2 / (lag_s / 2 + _OTHER_LAGS_S), Fix128(20))
    for axis, demand in enumerate(per_acceleration):
        # A motor's torque reaches the body with no lag, and several times over, so yaw is gentler.
        block[law_at.RATE_GAINS + axis] = gain(
            demand * bandwidth * (2 if axis < 2 else ONE / 3), 4, 14
        )
        if axis < 2:
            block[law_at.DAMPING_GAINS + axis] = gain(demand * law_at.RATE_FILTER_RAD_S, 16, 14)
    block[law_at.ANGLE_GAIN] = gain(control.angle_gain_per_s or bandwidth / 3, 15)
    block[law_at.INTEGRAL_GAIN] = gain(bandwidth / 10, 6)
    block[law_at.MAX_TILT_SINE] = word(control.max_tilt_rad.sin_cos()[0])
    block[law_at.MAX_YAW_RATE] = word(control.full_stick_yaw_rad_s)
    block[law_at.FAILSAFE_TIME] = word(
        (control.radio_timeout_s + control.failsafe_descent_s) * 10**6, 0
    )
