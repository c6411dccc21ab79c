"""What is left in a multirotor's battery. A load of one is a hover."""

from typing import NamedTuple

from bitwing_core.control.battery import Battery, BatterySettings
from bitwing_core.control.clock import Clock
from bitwing_core.control.gauge import Gauge, GaugeSettings, Reserve, gauge_reserve
from bitwing_core.control.inputs import BatterySample
from bitwing_core.control.multirotor.drive import Drive
from bitwing_core.control.outputs import Outputs
from bitwing_core.fixed.functions import clamp, coarse


class HoverLoad(NamedTuple):
    """The inverse of a hover's ideal power."""

    per_w: float


def gauge_battery(
    gauge: Gauge,
    battery: Battery,
    sample: BatterySample,
    drive: Drive,
    outputs: Outputs,
    clock: Clock,
    hover: HoverLoad,
    sensor: BatterySettings,
    settings: GaugeSettings,
) -> Reserve:
    """The load is the rotors' ideal power, over a hover's."""
    load = coarse(clamp(drive.hover_power_w * hover.per_w, 0, 30), 2e-3)
    return gauge_reserve(gauge, battery, sample, load, outputs, clock, sensor, settings)
