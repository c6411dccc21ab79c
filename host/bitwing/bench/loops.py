"""Times the whole flight loop, with its drivers and its log, in flights on `virtual:pico`."""

from bitwing.bench.report import Measurement
from bitwing.errors import CheckError
from bitwing.hil.command import hil
from bitwing.profiles import VIRTUAL_PICO

# Each row's airframe, scenario and seconds. `quad` has no [board], and so gets the example's.
LOOP_ROWS = {
    "loop_five_inch": ("five-inch", "height-hold", 60),
    "loop_mpu6050_sbus_pwm": ("quad", "hover", 20),
}
_KEYS = "rate_hz", "worst_pass_us", "overruns", "ring_seconds"


def measure_loop(row: str, seed: int) -> Measurement:
    """Its cost is the median pass. A flight that did not arm, or does not replay, is an error."""
    airframe, scenario, seconds = LOOP_ROWS[row]
    facts = hil(airframe, pins=True, scenario=scenario, seconds=seconds, seed=seed).facts
    if facts["mismatches"] or not facts["median_pass_us"]:
        raise CheckError(f"{row} did not fly. See why with: bitwing hil {airframe} --pins")
    loop = {key: facts[key] for key in _KEYS}
    return Measurement(row, VIRTUAL_PICO, facts["median_pass_us"], None, "microseconds", loop=loop)
