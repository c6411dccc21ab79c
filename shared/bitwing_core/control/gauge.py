"""What is left in the battery, as the voltage that it would have at rest."""

from typing import Annotated, NamedTuple

from bitwing_core.control.battery import HIGH_RATIO, Battery, BatterySettings
from bitwing_core.control.clock import Age, Clock
from bitwing_core.control.inputs import BatterySample
from bitwing_core.control.outputs import BAD_BATTERY, DISARMED, LOW_BATTERY, Outputs
from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import coarse
from bitwing_core.fixed.state import State
from bitwing_core.fixed.words import Between

# Slow in flight, so that a burst of throttle does not count as a flat battery.
BANDWIDTH_RAD_S = 0.25
# Under load, a working sensor's reading never stays the same for this long.
FROZEN_US = 10_000_000


class GaugeSettings(NamedTuple):
    """In parts of the full battery's voltage. `sag` and `drain_per_s` are for a load of one."""

    sag: float
    drain_per_s: float
    low_ratio: float
    spent_ratio: float


class Gauge(State):
    """The battery's voltage at rest, over the full one's, and how long its reading has stood."""

    resting_ratio: Annotated[float, Real(0, HIGH_RATIO, step=2e-9)] = 1
    last_battery_counts: Annotated[int, Between(0, 65535)]
    battery_age_us: Age


class Reserve(NamedTuple):
    """Whether the battery has only enough left to come down."""

    is_spent: bool


def gauge_reserve(
    gauge: Gauge,
    battery: Battery,
    sample: BatterySample,
    load: float,
    outputs: Outputs,
    clock: Clock,
    sensor: BatterySettings,
    settings: GaugeSettings,
) -> Reserve:
    """It counts the energy used, so it goes on if the sensor fails. With none, it is idle."""
    if not sensor.ratio_per_count:
        return Reserve(False)
    is_new = sample.battery_counts != gauge.last_battery_counts or outputs.mode == DISARMED
    gauge.battery_age_us = 0 if is_new else clock.aged(gauge.battery_age_us)
    gauge.last_battery_counts = sample.battery_counts
    if gauge.battery_age_us > FROZEN_US:
        outputs.status |= BAD_BATTERY

    change_per_s = -load * settings.drain_per_s
    if is_new and not outputs.status & BAD_BATTERY:
        if outputs.mode == DISARMED:
            gauge.resting_ratio = battery.battery_ratio
        error = battery.battery_ratio + load * settings.sag - gauge.resting_ratio
        change_per_s += coarse(error, 2e-4) * BANDWIDTH_RAD_S
    gauge.resting_ratio += coarse(change_per_s, 4e-6) * clock.step_s
    if gauge.resting_ratio < settings.low_ratio:
        outputs.status |= LOW_BATTERY
    return Reserve(gauge.resting_ratio < settings.spent_ratio)
