"""A multirotor's gains and filters, from its rotors' lag and speed. Its file may override each."""

from typing import NamedTuple

from bitwing.airframe.control import AxisSection, YawSection
from bitwing.airframe.fitted import FittedSection, settling_per_s
from bitwing.airframe.schema import Airframe
from bitwing.models.protocol import clamp
from bitwing.simulation.figure import Figure
from bitwing.vehicles.rounding import gain, rounded
from bitwing_core.control.multirotor.laws import Filters, Gains
from bitwing_core.exact.fix128 import ONE, TWO_PI, ZERO, Fix128
from bitwing_core.fixed.vector import Vector

# Of the IMU's own filter and the speed controller.
_FIXED_LAG_S = Fix128("0.006")
# The gains stand so much more delay than they allow for.
_SPARE_DELAY_S = Fix128("0.006")
_MOST_BANDWIDTH_PER_S = Fix128(20)
_DAMPING_FILTER_HZ = Fix128(16)
_LEAST_GYRO_FILTER_HZ, _MOST_GYRO_FILTER_HZ = Fix128(30), Fix128(100)
# With no motor in the file, the loop is as slow as slow motors need, and has as little damping
# as quick ones allow.
_UNKNOWN_LAG_S, _UNKNOWN_SPIN_UP_S, _UNKNOWN_DAMPING = map(Fix128, ("0.07", "0.15", "0.25"))
_LONGEST_SPIN_UP_S = Fix128("0.5")
_FILTER_BITS = 10


class AxisTuning(NamedTuple):
    """As the keys of `[control.gains.roll]`."""

    rate_gain_per_s: Fix128
    integral_per_s: Fix128
    angle_gain_per_s: Fix128 = ZERO
    damping: Fix128 = ZERO


class Tuning(NamedTuple):
    """`spin_up_s` is the time constant of a rotor under a step of torque."""

    motor_lag_s: Fix128
    spin_up_s: Fix128
    gyro_filter_hz: Fix128
    damping_filter_hz: Fix128
    roll: AxisTuning
    pitch: AxisTuning
    yaw: AxisTuning

    @property
    def response_s(self) -> Fix128:
        """The time in which it follows a step of the stick to within a few percent."""
        return 4 / min(self.roll.angle_gain_per_s, self.pitch.angle_gain_per_s)

    def figures(self) -> list[Figure]:
        """Each label but the lag's is the key that would set it."""
        keyed = [(key, getattr(self, key)) for key in ("gyro_filter_hz", "damping_filter_hz")]
        for axis in ("roll", "pitch", "yaw"):
            keys = (YawSection if axis == "yaw" else AxisSection).model_fields
            keyed += [(f"gains.{axis}.{key}", getattr(getattr(self, axis), key)) for key in keys]
        lag = Figure(key="motor_lag_s", label="motor lag", value=self.motor_lag_s, unit="s")
        return [lag, *(Figure(key=key, label=key, value=value, unit="") for key, value in keyed)]


def tuning_of(airframe: Airframe, thrust_n: Fix128, rev_per_s: Fix128) -> Tuning:
    """For a rotor that hovers at this thrust and speed.

    The rate loop's bandwidth is half the inverse of its lags, and the angle's is a third of that.
    """
    (rotor,) = airframe.rotor.values()
    control = airframe.control
    fitted = airframe.fitted or FittedSection()
    lag_s, spin_up_s = fitted.motor_lag_s or _UNKNOWN_LAG_S, _UNKNOWN_SPIN_UP_S
    if rotor.motor:
        motor_per_s, air_per_s = settling_per_s(rotor, thrust_n, rev_per_s)
        lag_s = 1 / (motor_per_s + air_per_s)
        spin_up_s = 1 / max(air_per_s, 1 / _LONGEST_SPIN_UP_S)
    is_lag_known = rotor.motor or fitted.motor_lag_s
    usual_hz = clamp(rev_per_s / 2, _LEAST_GYRO_FILTER_HZ, _MOST_GYRO_FILTER_HZ)
    gyro_hz = control.gyro_filter_hz or usual_hz
    damping_hz = control.damping_filter_hz or _DAMPING_FILTER_HZ
    delay_s = max(_FIXED_LAG_S, fitted.delay_s - _SPARE_DELAY_S)
    others_s = delay_s + 1 / control.rate_hz / 2 + 1 / (TWO_PI * gyro_hz)
    bandwidth = control.rate_gain_per_s or min(1 / (lag_s + 2 * others_s), _MOST_BANDWIDTH_PER_S)

    def tilting(given: AxisSection) -> AxisTuning:
        """The damping cancels the motors' lag, down to that of its own filter."""
        rate = given.rate_gain_per_s or bandwidth
        share = clamp(rate * (lag_s - 1 / (TWO_PI * damping_hz)), ZERO, ONE / 2)
        damping = share / (1 - share) if is_lag_known else _UNKNOWN_DAMPING
        return AxisTuning(
            rate_gain_per_s=rate,
            integral_per_s=rate / 10 if given.integral_per_s is None else given.integral_per_s,
            angle_gain_per_s=given.angle_gain_per_s or control.angle_gain_per_s or rate / 3,
            damping=damping if given.damping is None else given.damping,
        )

    given = control.gains.yaw
    yaw_rate = given.rate_gain_per_s or bandwidth / 2
    yaw = AxisTuning(
        yaw_rate, yaw_rate / 6 if given.integral_per_s is None else given.integral_per_s
    )
    roll = tilting(control.gains.roll)
    pitch = tilting(control.gains.pitch)
    return Tuning(lag_s, spin_up_s, gyro_hz, damping_hz, roll, pitch, yaw)


def gain_records(
    tuning: Tuning, per_acceleration: list[Fix128], rate_hz: Fix128
) -> tuple[Gains, Filters]:
    """`per_acceleration` is the demand for one rad/s^2 about each axis."""

    def lag(time_constant_s: Fix128, bits: int = _FILTER_BITS) -> float:
        return rounded(1 - (-1 / (time_constant_s * rate_hz)).exp(), bits)

    filters = Filters(
        gyro=lag(1 / (TWO_PI * tuning.gyro_filter_hz)),
        damping=lag(1 / (TWO_PI * tuning.damping_filter_hz)),
        yaw=lag(tuning.spin_up_s, 14),
    )
    axes = list(zip((tuning.roll, tuning.pitch, tuning.yaw), per_acceleration, strict=True))
    # A steady acceleration keeps the damping's filter so far behind, in seconds.
    behind_s = 1 / (Fix128(filters.damping) * rate_hz)
    roll, pitch = (gain(unit * axis.damping / behind_s, 16, 14) for axis, unit in axes[:2])
    gains = Gains(
        angle_per_s=(
            gain(tuning.roll.angle_gain_per_s, 15),
            gain(tuning.pitch.angle_gain_per_s, 15),
        ),
        rate=Vector(
            *(gain(unit * axis.rate_gain_per_s * (1 + axis.damping), 4, 14) for axis, unit in axes)
        ),
        damping=(roll, pitch),
        integral_per_s=Vector(*(gain(axis.integral_per_s, 10) for axis, _ in axes)),
    )
    return gains, filters
