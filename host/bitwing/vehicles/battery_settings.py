"""The settings with which a tick reads and gauges its battery."""

from typing import Any

from bitwing.airframe.schema import Airframe
from bitwing.vehicles.rounding import gain, require, rounded, short
from bitwing_core.control import layout as at
from bitwing_core.control.battery import Battery, BatterySettings
from bitwing_core.control.gauge import GaugeSettings
from bitwing_core.exact.fix128 import ONE, Fix128

_LIKELY_CHARGE = 15 / 16


def battery_records(airframe: Airframe, current_a: Fix128) -> list[Any]:
    """The gauge's load of one draws this current. Until measured, it is taken as half charged."""
    assert airframe.battery
    battery = airframe.battery.model
    full = airframe.control.sensors.battery_counts_per_v * battery.full_v
    if full:
        require(full, "100", "65535", "a full battery to read", "battery_counts_per_v and cells")
    fall_per_s = current_a * battery.per_coulomb * (1 - battery.empty_v / battery.full_v)
    low, spent = airframe.battery.reserves
    return [
        BatterySettings(short(1 / full) if full else 0.0),
        Battery(battery_ratio=rounded((battery.full_v + battery.empty_v) / 2 / battery.full_v, 20)),
        GaugeSettings(
            sag=gain(current_a * battery.resistance_ohm / battery.full_v, ONE / 2, 14),
            drain_per_s=short(min(fall_per_s, ONE / 50)),
            low_ratio=rounded(low, 14),
            spent_ratio=rounded(spent, 14),
        ),
    ]


def battery_reading(sensor: BatterySettings) -> dict[int, int]:
    """A likely count, by its place in the block."""
    per_count = sensor.ratio_per_count
    return {at.BATTERY: round(_LIKELY_CHARGE / per_count) if per_count else 0}
