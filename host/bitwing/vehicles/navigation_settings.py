"""The settings of the stages that any vehicle with `navigation` has."""

from typing import Any

from bitwing.airframe.scaling import fraction
from bitwing.airframe.schema import Airframe
from bitwing.vehicles.rounding import rounded
from bitwing.vehicles.sensor_settings import sensor_of
from bitwing_core.control.navigation.arming import ArmingSettings
from bitwing_core.control.navigation.compass import CompassSettings
from bitwing_core.control.navigation.plane import Flat


def navigation_records(airframe: Airframe) -> list[Any]:
    """Its compass's calibration, and whether it arms with no fix."""
    sensors = airframe.control.sensors
    scales = [fraction(each) for each in sensors.compass_counts_per_ut]
    compass = sensor_of(sensors.compass_mounting_rad, sensors.compass_bias_counts, scales)
    sine, cosine = sensors.declination_rad.sin_cos()
    return [
        CompassSettings(compass, Flat(rounded(cosine, 10), rounded(sine, 10))),
        ArmingSettings(needs_gps=not airframe.control.navigator.arms_without_gps),
    ]
