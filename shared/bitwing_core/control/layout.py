"""The words of a control block: its state, then a tick's inputs, then its baked constants."""

from typing import NamedTuple

from bitwing_core.fixed.trigonometry import TURN
from bitwing_core.fixed.words import STATUS

CONTROL_BLOCK = 3
ONE = 1 << 12
MAX_OUTPUTS = 8
TIME_MASK = (1 << 30) - 1


class Signal(NamedTuple):
    """`vehicle` is empty, or names the only kind of tick that has this signal."""

    name: str
    place: int
    words_per_unit: float
    vehicle: str


SIGNALS = [Signal("status", STATUS, 1, "")]
_AXES = ("roll", "pitch", "yaw")
_XYZ = ("x", "y", "z")


def signals_of(vehicle: str) -> list[Signal]:
    """Those that the tick of a "multirotor" or a "glider" has."""
    return [signal for signal in SIGNALS if signal.vehicle in ("", vehicle)]


def _signals(
    name: str, scale: float = 1, parts: tuple[object, ...] = ("",), vehicle: str = "", at: int = 0
) -> int:
    start = at or max(signal.place for signal in SIGNALS) + 1
    SIGNALS.extend(
        Signal(name.format(part), start + n, scale, vehicle) for n, part in enumerate(parts)
    )
    return start


# The state. STATUS holds this tick's flags.
PULSES = _signals("pulse_{}_us", parts=tuple(range(1, MAX_OUTPUTS + 1)))
MODE = _signals("mode")
PROGRESS = _signals("progress")
STEP = _signals("step_us")
RATE = _signals("{}_rate_rad_s", 1 << 16, _AXES)
FORCE = _signals("specific_force_{}_g", ONE, _XYZ)
DOWN = _signals("down_{}", 1 << 28, _XYZ)
STICKS = _signals("{}_stick", ONE, (*_AXES, "throttle"))
DEMAND = _signals("{}_demand", 1 << 14, _AXES)
INTEGRAL = _signals("{}_integral", 1 << 26, _AXES)
THINNESS = _signals("root_of_density_ratio_inverse", 1 << 14)
LAST_TIME = _signals("last_time_us")
RADIO_AGE = _signals("radio_age_us")
IMU_AGE = _signals("imu_age_us")
STILL_TIME = _signals("still_us")
HELD = _signals(
    "accepted_{}_counts",
    parts=tuple(f"{kind}_{axis}" for kind in ("gyro", "accel") for axis in _XYZ),
)
SUSPECT = _signals("suspect_channels")
MEAN_RATE = _signals("mean_{}_rate_rad_s", 1 << 22, _AXES)
BIAS = _signals("{}_bias_rad_s", 1 << 16, _AXES)

SLOW_RATE = _signals("slow_{}_rate_rad_s", 1 << 16, _AXES[:2], "multirotor")
SUPPLY = _signals("battery_ratio", 1 << 22, vehicle="multirotor")
REACH = _signals("root_of_thrust_reach", 1 << 14, vehicle="multirotor")
COLLECTIVE = _signals("collective", 1 << 14, vehicle="multirotor")
HOVER_POWER = _signals("hover_power_w", 1 << 10, vehicle="multirotor")

AIRSPEED = _signals("airspeed_m_s", ONE, vehicle="glider", at=SLOW_RATE)
SLOW_SPEED = _signals("slow_speed_ratio", 1 << 22, vehicle="glider", at=AIRSPEED + 1)
PITOT_AGE = _signals("pitot_age_us", vehicle="glider", at=AIRSPEED + 2)
LIFT = _signals("lift_coefficient", 1 << 22, vehicle="glider", at=AIRSPEED + 3)
ANGLE_OF_ATTACK = _signals("angle_of_attack_deg", TURN / 360, vehicle="glider", at=AIRSPEED + 4)
STALL_MARGIN = _signals("stall_margin_deg", TURN / 360, vehicle="glider", at=AIRSPEED + 5)
ENERGY = _signals("slow_energy_pa", 1 << 10, vehicle="glider")
VARIOMETER = _signals("variometer_m_s", 1 << 20, vehicle="glider")

# For a tick of your own.
SPARE = _signals("spare_{}", parts=(1, 2, 3, 4))

# The inputs. TIME wraps at 2^30, as `time.ticks_us` does. Counts have 16 bits, and channels 12.
INPUTS = TIME = _signals("time_us")
FRESH = _signals("fresh")
GYRO = _signals("gyro_{}_counts", parts=_XYZ)
ACCEL = _signals("accel_{}_counts", parts=_XYZ)
CHANNELS = _signals("{}_channel", parts=(*_AXES, "throttle", "arm"))
BATTERY = _signals("battery_counts")
PITOT = _signals("pitot_counts")
PRESSURE = _signals("pressure_pa", 16)
TEMPERATURE = _signals("temperature_c", 100)
CONSTANTS = TEMPERATURE + 1
STATE_WORDS = INPUTS - STATUS
INPUT_WORDS = CONSTANTS - INPUTS

# The constants that every tick has. A sensor is three biases, nine factors, a shift and a jump.
(
    PERIOD,
    OUTPUT_COUNT,
    RING_KIB,
    ARITHMETIC,
    ARITHMETIC_HIGH,
    CHANNEL_CENTRE,
    CHANNEL_GAIN,
    RADIO_TIMEOUT,
    TILT_GAIN,
    GYRO_SENSOR,
) = range(CONSTANTS, CONSTANTS + 10)
SENSOR_MATRIX, SENSOR_SHIFT, SENSOR_JUMP, SENSOR_WORDS = 3, 12, 13, 14
ACCEL_SENSOR = GYRO_SENSOR + SENSOR_WORDS
VEHICLE = ACCEL_SENSOR + SENSOR_WORDS

# The bits of FRESH: which inputs were measured anew for this tick.
FRESH_IMU, FRESH_RADIO, FRESH_PITOT = 1, 2, 4

# The values of MODE. MANUAL is a glider that has lost its IMU and follows the sticks.
DISARMED, ARMED, FAILSAFE, MANUAL = range(4)

# The bits of PROGRESS.
CLOCK_STARTED, LEVELLED, CALIBRATED, SWITCH_WAS_OFF = 1, 2, 4, 8

# The bits of STATUS, above those of the other kernels.
LONG_GAP, SPIKE, TILT_SATURATED, YAW_SATURATED, BAD_BATTERY, STALL_PROTECTED, NO_AIRSPEED = (
    1 << bit for bit in range(8, 15)
)
