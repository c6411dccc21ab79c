"""The places in a tick's block that the loop and the drivers know. The stages' records follow."""

from bitwing_core.control import inputs
from bitwing_core.control.inputs import FRESH_GPS, FRESH_IMU, FRESH_PITOT, FRESH_RADIO, TIME_MASK
from bitwing_core.control.outputs import (
    ARMED,
    BAD_BATTERY,
    DISARMED,
    FAILSAFE,
    LONG_GAP,
    LOW_BATTERY,
    MANUAL,
    MAX_OUTPUTS,
    NO_AIRSPEED,
    SPIKE,
    STALL_PROTECTED,
    TILT_SATURATED,
    YAW_SATURATED,
    Outputs,
)
from bitwing_core.fixed.state import Slot, State, slots
from bitwing_core.fixed.words import STATUS

CONTROL_BLOCK = 3
INPUT_RECORDS: tuple[type[State], ...] = (inputs.Timer, *inputs.SENSORS)


def _in_a_row(*kinds: type[State]) -> dict[type[State], int]:
    sizes = [len(kind.__words__) for kind in kinds]
    return {kind: STATUS + sum(sizes[:n]) for n, kind in enumerate(kinds)}


# Where each of the records with a fixed place begins.
FRONT = _in_a_row(Outputs, *INPUT_RECORDS)


def slots_of(kind: type[State]) -> tuple[Slot, ...]:
    """The words of one of those."""
    return slots(kind, FRONT[kind])


INPUT_SLOTS = tuple(slot for kind in INPUT_RECORDS for slot in slots_of(kind))
_PLACES = {slot.name: slot.place for slot in (*slots_of(Outputs), *INPUT_SLOTS)}

PULSES = _PLACES["pulse_1_us"]
MODE = _PLACES["mode"]
INPUTS = TIME = _PLACES["time_us"]
FRESH = _PLACES["fresh"]
GYRO = _PLACES["gyro_x_counts"]
ACCEL = _PLACES["accel_x_counts"]
CHANNELS = _PLACES["roll_channel"]
BATTERY = _PLACES["battery_counts"]
PITOT = _PLACES["pitot_counts"]
PRESSURE = _PLACES["pressure_pa"]
TEMPERATURE = _PLACES["temperature_c"]
LATITUDE = _PLACES["latitude_deg"]
LONGITUDE = _PLACES["longitude_deg"]
# North, and then east.
GPS_VELOCITY = _PLACES["gps_north_m_s"]
GPS_ALTITUDE = _PLACES["gps_altitude_m"]
GPS_ACCURACY = _PLACES["gps_accuracy_m"]
SATELLITES = _PLACES["satellites"]
COMPASS = _PLACES["compass_x_counts"]
INPUT_WORDS = len(INPUT_SLOTS)

# For the loop. SEAL tells this tick from any other. The tick's own constants are in its code.
CONSTANTS = INPUTS + INPUT_WORDS
PERIOD, OUTPUT_COUNT, RING_KIB, CHANNEL_MAP, SEAL, STATE = range(CONSTANTS, CONSTANTS + 6)
# CHANNEL_MAP has the receiver's number for each of CHANNELS, or zero, from its lowest bits on.
CHANNEL_MAP_BITS = 5

# On the board, the module holds these of them that are ints.
__all__ = [
    "ACCEL",
    "ARMED",
    "BAD_BATTERY",
    "BATTERY",
    "CHANNELS",
    "CHANNEL_MAP",
    "CHANNEL_MAP_BITS",
    "COMPASS",
    "CONSTANTS",
    "CONTROL_BLOCK",
    "DISARMED",
    "FAILSAFE",
    "FRESH",
    "FRESH_GPS",
    "FRESH_IMU",
    "FRESH_PITOT",
    "FRESH_RADIO",
    "GPS_ACCURACY",
    "GPS_ALTITUDE",
    "GPS_VELOCITY",
    "GYRO",
    "INPUTS",
    "INPUT_WORDS",
    "LATITUDE",
    "LONGITUDE",
    "LONG_GAP",
    "LOW_BATTERY",
    "MANUAL",
    "MAX_OUTPUTS",
    "MODE",
    "NO_AIRSPEED",
    "OUTPUT_COUNT",
    "PERIOD",
    "PITOT",
    "PRESSURE",
    "PULSES",
    "RING_KIB",
    "SATELLITES",
    "SEAL",
    "SPIKE",
    "STALL_PROTECTED",
    "STATE",
    "STATUS",
    "TEMPERATURE",
    "TILT_SATURATED",
    "TIME",
    "TIME_MASK",
    "YAW_SATURATED",
    "Outputs",
]
