"""The battery's voltage, as a part of the full battery's."""

from typing import Annotated, NamedTuple

from bitwing_core.control.clock import Clock
from bitwing_core.control.inputs import BatterySample
from bitwing_core.control.outputs import BAD_BATTERY, Outputs
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import coarse
from bitwing_core.fixed.state import State

# A reading outside this range is a broken sensor or the wrong battery.
LOW_RATIO, HIGH_RATIO = 0.55, 1.15
BANDWIDTH_RAD_S = 20


class BatterySettings(NamedTuple):
    """Zero means that there is no sensor."""

    ratio_per_count: float


class Battery(State):
    """Its voltage under load, over the full battery's."""

    battery_ratio: Annotated[float, Real(0.5, HIGH_RATIO, step=1e-6)] = 1


def read_battery(
    battery: Battery,
    sample: BatterySample,
    clock: Clock,
    outputs: Outputs,
    settings: BatterySettings,
) -> None:
    """With no sensor, or a reading that cannot be true, the ratio stays as it was."""
    if settings.ratio_per_count:
        ratio = coarse(sample.battery_counts * settings.ratio_per_count, 1e-4)
        if LOW_RATIO <= ratio <= HIGH_RATIO:
            error = coarse(ratio - battery.battery_ratio, 4e-5)
            battery.battery_ratio += error * clock.lag(BANDWIDTH_RAD_S)
        else:
            outputs.status |= BAD_BATTERY
