"""The tables of an airframe file that set up the control tick."""

from collections.abc import Mapping
from fractions import Fraction
from typing import Annotated, Self

from pydantic import Field, StrictBool, model_validator

from bitwing.airframe.fields import Section, each_within, within
from bitwing.airframe.navigator import NavigatorSection
from bitwing.airframe.parts import ADC_COUNTS_PER_V
from bitwing.airframe.radio import Modes, Positions, RadioSection
from bitwing.airframe.scaling import fraction
from bitwing.physics.vector import ORIGIN, Vector, vector
from bitwing.units import PI
from bitwing_core.control.inputs import MAX_CHANNEL_COUNTS
from bitwing_core.exact.fix128 import ZERO, Fix128

Counts = Annotated[Vector, each_within("-4096", "4096")]
Pulse = Annotated[Fix128, within("100", "2500")]
Mounting = Annotated[Vector, each_within(-2 * PI, 2 * PI)]
_FACE_UP = Vector(Fix128(PI), ZERO, ZERO)
LOWEST_FIELD_M, HIGHEST_FIELD_M = -500, 9000
_SLOWEST_HZ, _FASTEST_HZ = 100, 2000
_MOST_COUNTS = 32767
# The rest of the gyro's range is for the rate loop's overshoot.
_USABLE_GYRO_SHARE = Fix128("0.8")
# A rotor's speed within this factor of the loop's rate aliases to a slow, false force.
_ALIASING_FACTOR = Fix128("1.3")
# An IMU's own filter leaves little of a tone this high.
FILTERED_HZ = Fix128(500)


class SensorSection(Section):
    """The defaults are for an MPU-6050 at its widest ranges, with x forward and the chip on top."""

    mounting_rad: Mounting = _FACE_UP
    gyro_counts_per_deg_s: Annotated[Fix128, within("8", "300")] = Fix128("16.4")
    gyro_bias_counts: Counts = ORIGIN
    accel_counts_per_g: Annotated[Fix128, within("1000", "17000")] = Fix128(2048)
    accel_bias_counts: Counts = ORIGIN
    # A 16-bit reading of 3.3 V behind an 11:1 divider. Zero means that there is no sensor.
    battery_counts_per_v: Annotated[Fix128, within("0", "65535")] = Fix128(ADC_COUNTS_PER_V / 11)
    pitot_counts_per_pa: Annotated[Fix128, within("0.25", "100")] = Fix128(8)
    pitot_zero_counts: Annotated[Fix128, within("-32768", "32767")] = ZERO
    # A QMC5883L at its range of 8 gauss. Its scales are along its own axes.
    compass_mounting_rad: Mounting = _FACE_UP
    compass_bias_counts: Annotated[Vector, each_within("-16000", "16000")] = ORIGIN
    compass_counts_per_ut: Annotated[Vector, each_within("3", "200")] = vector([30] * 3)
    # How far east of true north a compass points.
    declination_rad: Annotated[Fix128, within(-PI, PI)] = ZERO
    channel_low_counts: Annotated[Fix128, within("0", "4095")] = Fix128(172)
    channel_high_counts: Annotated[Fix128, within("0", "4095")] = Fix128(1811)

    @property
    def gyro_counts_per_rad_s(self) -> Fraction:
        """The gyro's scale, exactly, for a rate in radians."""
        return fraction(self.gyro_counts_per_deg_s) * 180 / PI

    @property
    def gyro_range_rad_s(self) -> Fix128:
        """The fastest rate that every axis reads, either way."""
        spare_counts = _MOST_COUNTS - max(map(abs, self.gyro_bias_counts))
        return Fix128(fraction(spare_counts) / self.gyro_counts_per_rad_s)

    def checked(self) -> Self:
        if self.channel_high_counts - self.channel_low_counts < 200:
            raise ValueError("needs channel_high_counts at least 200 above channel_low_counts")
        return self

    @model_validator(mode="after")
    def _check(self) -> Self:
        return self.checked()


class YawSection(Section):
    rate_gain_per_s: Annotated[Fix128, within("0", "60")] = ZERO
    integral_per_s: Annotated[Fix128 | None, within("0", "10")] = None


class AxisSection(YawSection):
    """`damping` is the share of the measured angular acceleration that is taken off the demand."""

    angle_gain_per_s: Annotated[Fix128, within("0", "15")] = ZERO
    damping: Annotated[Fix128 | None, within("0", "3")] = None


class GainsSection(Section):
    """A multirotor's, for each axis."""

    roll: AxisSection = Field(default_factory=AxisSection)
    pitch: AxisSection = Field(default_factory=AxisSection)
    yaw: YawSection = Field(default_factory=YawSection)


class ControlSection(Section):
    """A gain that is left out is worked out from the airframe."""

    rate_hz: Annotated[Fix128, within(str(_SLOWEST_HZ), str(_FASTEST_HZ))] = Fix128(250)
    ring_kib: Annotated[Fix128, within("8", "8192")] = Fix128(128)
    field_altitude_m: Annotated[Fix128, within(str(LOWEST_FIELD_M), str(HIGHEST_FIELD_M))] = ZERO
    radio_timeout_s: Annotated[Fix128, within("0.15", "5")] = Fix128("0.5")
    failsafe_descent_s: Annotated[Fix128 | None, within("0", "300")] = None
    max_tilt_rad: Annotated[Fix128, within(PI / 36, PI / 4)] = Fix128(PI / 6)
    max_yaw_rate_rad_s: Annotated[Fix128, within("0", PI)] = Fix128(PI * 2 / 3)
    max_rate_rad_s: Annotated[Fix128, within(PI / 6, PI * 20 / 3)] = Fix128(PI * 2)
    max_climb_m_s: Annotated[Fix128, within("0.2", "10")] = Fix128("2.5")
    landing_m_s: Annotated[Fix128, within("0.4", "3")] = Fix128("0.6")
    tilt_correction_per_s: Annotated[Fix128, within("0.01", "3")] = Fix128("0.25")
    rate_gain_per_s: Annotated[Fix128, within("0", "60")] = ZERO
    angle_gain_per_s: Annotated[Fix128, within("0", "15")] = ZERO
    gyro_filter_hz: Annotated[Fix128 | None, within("5", "1000")] = None
    damping_filter_hz: Annotated[Fix128 | None, within("5", "200")] = None
    min_pulse_us: Pulse = Fix128(1000)
    max_pulse_us: Pulse = Fix128(2000)
    servo_centre_us: Annotated[tuple[Fix128, ...], each_within("500", "2500", None)] = ()
    servo_travel_us: Annotated[tuple[Fix128, ...], each_within("-1000", "1000", None)] = ()
    navigation: StrictBool = False
    navigator: NavigatorSection = Field(default_factory=NavigatorSection)
    gains: GainsSection = Field(default_factory=GainsSection)
    radio: RadioSection = Field(default_factory=RadioSection)
    sensors: SensorSection = Field(default_factory=SensorSection)

    def scaled(self, scales: Mapping[str, Fraction], has_gps: bool = False) -> Self:
        """A copy with these keys of `[control.sensors]`, where the file leaves them out.

        If it `has_gps`, it navigates, unless the file says otherwise.
        """
        left_out = scales.keys() - self.sensors.model_fields_set
        sensors = self.sensors.model_copy(update={key: Fix128(scales[key]) for key in left_out})
        is_implied = has_gps and "navigation" not in self.model_fields_set
        implied = {"navigation": True} if is_implied else {}
        return self.model_copy(update={"sensors": sensors.checked(), **implied})

    def with_period(self, period_us: float) -> Self:
        """A copy whose ticks are so far apart. It is unchanged if no loop could be set to that."""
        # A board counts in whole microseconds.
        is_same = abs(10**6 / float(self.rate_hz) - period_us) <= 0.5
        if is_same or not 10**6 / _FASTEST_HZ <= period_us <= 10**6 / _SLOWEST_HZ:
            return self
        return self.model_copy(update={"rate_hz": Fix128(10**6) / round(period_us)})

    def aliases(self, rotor_rev_per_s: Fix128) -> bool:
        """Whether the loop's rate reads the vibration of a rotor at this speed as a slow force."""
        ratio = rotor_rev_per_s / self.rate_hz
        return self.rate_hz < FILTERED_HZ and 1 / _ALIASING_FACTOR < ratio < _ALIASING_FACTOR

    def switch(self, usual: Modes) -> Positions:
        """The mode in each position of the switch, for a vehicle with these modes."""
        return self.radio.mode.positions(usual, self.navigation)

    def readable_rad_s(self, rate_rad_s: Fix128) -> Fix128:
        """Asked for a rate that its gyro cannot read, a multirotor would spin ever faster."""
        return min(rate_rad_s, self.sensors.gyro_range_rad_s * _USABLE_GYRO_SHARE)

    @property
    def full_stick_yaw_rad_s(self) -> Fix128:
        """The file's yaw rate, held to what the gyro can read."""
        return self.readable_rad_s(self.max_yaw_rate_rad_s)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.max_pulse_us - self.min_pulse_us < 100:
            raise ValueError("needs max_pulse_us at least 100 above min_pulse_us")
        trims = [each.trim_counts for each in self.radio.channels]
        low, high = self.sensors.channel_low_counts, self.sensors.channel_high_counts
        if low + min(trims) < 0 or high + max(trims) > MAX_CHANNEL_COUNTS:
            raise ValueError(
                f"has trim_counts that take an end of a channel outside 0 to {MAX_CHANNEL_COUNTS}"
            )
        return self
