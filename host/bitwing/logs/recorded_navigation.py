"""A recording's GPS and compass as a tick's words."""

import numpy as np

from bitwing.output import Floats
from bitwing.readers.recordings import Recording, held
from bitwing.vehicles.sensor_settings import sensor_counts
from bitwing.vehicles.vehicle import Vehicle
from bitwing_core.control import layout as at
from bitwing_core.control.inputs import COUNTS_PER_DEGREE
from bitwing_core.control.navigation.compass import CompassSettings
from bitwing_core.control.navigation.gps import HOME_SATELLITES

# The tick takes a word beyond its range for a sensor that is missing.
_BEYOND = 2**30


def fresh_words(recording: Recording) -> Floats:
    """FRESH_GPS for each row that has a position and a velocity, and zero for the others."""
    return np.where(np.isnan(recording.fix).any(axis=1), 0.0, at.FRESH_GPS)


def navigation_words(recording: Recording, vehicle: Vehicle) -> dict[int, Floats]:
    """Each row's word for each place. Every fix is taken to be good."""
    latitude, longitude, north, east = (held(each, 0) for each in recording.fix.T)
    field_ut = np.array([held(each, np.nan) for each in recording.field_ut.T])
    compass = sensor_counts(vehicle.setting(CompassSettings).sensor, list(field_ut))
    words = {
        at.LATITUDE: latitude * COUNTS_PER_DEGREE,
        at.LONGITUDE: ((longitude + 180) % 360 - 180) * COUNTS_PER_DEGREE,
        at.GPS_VELOCITY: north * 100,
        at.GPS_VELOCITY + 1: east * 100,
        at.SATELLITES: np.full_like(north, HOME_SATELLITES),
        **dict(enumerate(np.nan_to_num(compass), at.COMPASS)),
    }
    return {place: np.rint(each).clip(-_BEYOND, _BEYOND) for place, each in words.items()}
