"""What a board on the bench senses, in the units and axes of its airframe file."""

from typing import Any

from bitwing.airframe.parts import GPSES
from bitwing.check.bench import Reading
from bitwing.check.imu import rotation
from bitwing.console import table_text
from bitwing.deploy.setup import Setup
from bitwing_core.control import layout as at
from bitwing_core.control.inputs import COUNTS_PER_DEGREE
from bitwing_core.refusals import refusal_names

_REMEDIES = {
    "no_radio": "no frame comes from the receiver; switch the transmitter on, and check the wiring",
    "switch_left_on": "switch arming off",
    "throttle_high": "close the throttle, or correct the channel's range",
    "no_imu": "no sample comes from the IMU",
    "not_calibrated": "keep it still for a second",
    "no_gravity": "the accelerometer does not read one g",
    "tilted": "stand it level, or correct mounting_deg",
    "bad_battery": "the battery's reading cannot be true; connect it, or correct its scale",
    "low_battery": "charge the battery",
    "crashed": "switch arming off",
    "no_gps": "no fix comes from a GPS",
    "no_compass": "the compass does not read the Earth's field; calibrate it, away from steel",
    "no_barometer": "it cannot come home without a barometer; fit one, or check its wires",
    "return_selected": "move the mode's switch off return",
}
_SWITCH_ON = 0.5
_GPS_FAULT = f"the {GPSES['ublox'].driver} "


def sticks_of(reading: Reading, setup: Setup) -> dict[str, float]:
    """Each from -1 to 1."""
    low, high = setup.channel_low_counts, setup.channel_high_counts
    sticks = {}
    for (name, each), counts in zip(setup.channels.items(), reading.channels, strict=True):
        if each.number and reading.has(at.FRESH_RADIO):
            stick = (2 * (counts - each.trim_counts) - low - high) / (high - low)
            sticks[name] = -stick if each.reversed else stick
    return sticks


def sensed(reading: Reading, setup: Setup) -> dict[str, Any]:
    """Only the sensors that gave a sample. Vectors are forward, right and down."""
    facts: dict[str, Any] = {}
    if reading.has(at.FRESH_IMU):
        matrix = rotation(setup.mounting_deg)
        rate = matrix @ (reading.gyro - setup.gyro_bias_counts) / setup.gyro_counts_per_deg_s
        force = matrix @ (reading.accel - setup.accel_bias_counts) / setup.accel_counts_per_g
        facts |= {"rate_deg_s": rate.tolist(), "specific_force_g": force.tolist()}
    if setup.battery_counts_per_v:
        facts["battery_v"] = reading.mean[at.BATTERY] / setup.battery_counts_per_v
    if reading.latest[at.PRESSURE]:
        facts["pressure_pa"] = reading.latest[at.PRESSURE] / 16
        facts["temperature_c"] = reading.latest[at.TEMPERATURE] / 100
    if reading.has(at.FRESH_PITOT):
        counts = reading.mean[at.PITOT] - setup.pitot_zero_counts
        facts["pitot_pa"] = counts / setup.pitot_counts_per_pa
    if reading.compass.any():
        field_ut = (reading.compass - setup.compass_bias_counts) / setup.compass_counts_per_ut
        facts["field_ut"] = (rotation(setup.compass_mounting_deg) @ field_ut).tolist()
    if setup.has_gps:
        facts |= _gps_facts(reading)
    return facts | {f"{name}_stick": each for name, each in sticks_of(reading, setup).items()}


def is_gps_heard(reading: Reading) -> bool:
    """Whether a u-blox is set up and gives solutions, with a fix or without."""
    return not any(fault.startswith(_GPS_FAULT) for fault in reading.faults)


def _gps_facts(reading: Reading) -> dict[str, Any]:
    latest = reading.latest
    has_fix = reading.has(at.FRESH_GPS)
    facts: dict[str, Any] = {"gps_heard": is_gps_heard(reading), "gps_fix": has_fix}
    facts["satellites"] = int(latest[at.SATELLITES])
    if has_fix:
        facts["latitude_deg"] = latest[at.LATITUDE] / COUNTS_PER_DEGREE
        facts["longitude_deg"] = latest[at.LONGITUDE] / COUNTS_PER_DEGREE
        facts["gps_accuracy_m"] = latest[at.GPS_ACCURACY] / 10
    return facts


def refusals_of(reading: Reading, setup: Setup) -> list[str]:
    """By name. The tick is never shown the arm switch, so that is judged here."""
    is_on = sticks_of(reading, setup).get("arm", 0) > _SWITCH_ON
    return [*refusal_names(reading.refusals), *(["switch_left_on"] if is_on else [])]


def reasons_of(reading: Reading, setup: Setup) -> list[str]:
    """Why it will not arm, and each sensor's fault. A sound GPS may well have no fix indoors."""
    excused = "no_gps" if setup.has_gps and is_gps_heard(reading) else ""
    names = (name for name in refusals_of(reading, setup) if name != excused)
    return [*(f"{name}: {_REMEDIES[name]}" for name in names), *reading.faults]


def _shown(name: str, value: float) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    decimals = 0 if isinstance(value, int) else 6 if name.endswith("itude_deg") else 2
    return f"{value:,.{decimals}f}"


def live_text(reading: Reading, setup: Setup) -> str:
    """The table of what each sensor reads, and below it why the aircraft will not arm."""
    rows = [
        [name, *(_shown(name, each) for each in (value if isinstance(value, list) else [value]))]
        for name, value in sensed(reading, setup).items()
    ]
    table = table_text([setup.name, " ", " ", " "], rows)
    return f"{table}\nRefusals: {', '.join(refusals_of(reading, setup)) or 'none'}"
