"""What the drivers give a tick. Screening, the log's records and exports all follow from these.

A sensor with a count beyond its range is taken to be missing: it reads zero, and is not fresh.
"""

from typing import Annotated, ClassVar

from bitwing_core.fixed.formats import Columns, Real
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Between

# The clock wraps here, as `time.ticks_us` does.
TIME_MASK = (1 << 30) - 1
# The bits of `fresh`: which sensors were read anew for this tick.
FRESH_IMU, FRESH_RADIO, FRESH_PITOT, FRESH_GPS = 1, 2, 4, 8
# A quarter of a u-blox's, so that any longitude is a small int. One count is 4.4 cm.
COUNTS_PER_DEGREE = 2_500_000

_SIGNED = Between(-32768, 32767)
MAX_CHANNEL_COUNTS = 4095
Channel = Annotated[int, Between(0, MAX_CHANNEL_COUNTS)]
Pressure = Annotated[float, Real(0, 2**17 - 1 / 16, step=1 / 16)]


def _axes(name: str) -> Columns:
    return Columns(tuple(f"{name}_{axis}_counts" for axis in "xyz"))


class Timer(State):
    """The board's clock, in microseconds, and a bit for each sensor with a new sample."""

    time_us: Annotated[int, Between(0, TIME_MASK)]
    fresh: Annotated[int, Between(0, 15)]


class Sample(State):
    """One sensor's counts. Each range spans a power of two."""

    FRESH_BIT: ClassVar[int] = 0


class ImuSample(Sample):
    """The gyro's and the accelerometer's counts, along the chip's own axes."""

    FRESH_BIT = FRESH_IMU
    gyro_counts: Annotated[tuple[int, int, int], _SIGNED, _axes("gyro")]
    accel_counts: Annotated[tuple[int, int, int], _SIGNED, _axes("accel")]


class RadioSample(Sample):
    """The receiver's counts for each stick and switch."""

    FRESH_BIT = FRESH_RADIO
    roll_channel: Channel
    pitch_channel: Channel
    yaw_channel: Channel
    throttle_channel: Channel
    arm_channel: Channel
    # Zero where the receiver has no switch for the flight mode.
    mode_channel: Channel


class BatterySample(Sample):
    """The counts of the battery's divider."""

    battery_counts: Annotated[int, Between(0, 65535)]


class PitotSample(Sample):
    """The counts of the pitot's differential pressure."""

    FRESH_BIT = FRESH_PITOT
    pitot_counts: Annotated[int, _SIGNED]


class BarometerSample(Sample):
    """With no barometer, the pressure is zero."""

    pressure_pa: Pressure
    temperature_centidegrees: Annotated[int, _SIGNED, Columns(("temperature_c",), 100)]


class GpsSample(Sample):
    """Only a new 3-D fix is fresh. The altitude is above sea level, and only for the log."""

    FRESH_BIT = FRESH_GPS
    latitude_counts: Annotated[
        int, Between(-(1 << 28), (1 << 28) - 1), Columns(("latitude_deg",), COUNTS_PER_DEGREE)
    ]
    longitude_counts: Annotated[
        int, Between(-(1 << 29), (1 << 29) - 1), Columns(("longitude_deg",), COUNTS_PER_DEGREE)
    ]
    gps_north_cm_s: Annotated[int, _SIGNED, Columns(("gps_north_m_s",), 100)]
    gps_east_cm_s: Annotated[int, _SIGNED, Columns(("gps_east_m_s",), 100)]
    gps_altitude_m: Annotated[int, _SIGNED]
    gps_accuracy_dm: Annotated[int, Between(0, 255), Columns(("gps_accuracy_m",), 10)]
    satellites: Annotated[int, Between(0, 255)]


class CompassSample(Sample):
    """With no compass, all three are zero."""

    compass_counts: Annotated[tuple[int, int, int], _SIGNED, _axes("compass")]


# Only a tick that reads one of these screens it and logs it.
OPTIONAL_SENSORS: tuple[type[Sample], ...] = (GpsSample, CompassSample)
SENSORS: tuple[type[Sample], ...] = (
    ImuSample,
    RadioSample,
    BatterySample,
    PitotSample,
    BarometerSample,
    *OPTIONAL_SENSORS,
)
