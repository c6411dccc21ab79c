"""The stages that tell any vehicle its heading, its position and the wind.

They read the attitude and never change it, so no fault of a GPS or a compass can upset it.
"""

from bitwing_core.control.navigation.compass import follow_compass
from bitwing_core.control.navigation.gps import read_gps
from bitwing_core.control.navigation.heading import estimate_heading
from bitwing_core.control.navigation.homeward import look_homeward
from bitwing_core.control.navigation.pace import keep_pace
from bitwing_core.control.navigation.position import estimate_position

# The vehicle's own stage, which returns its `Airflow`, goes before these.
ESTIMATE = (keep_pace, read_gps, follow_compass, estimate_heading, estimate_position, look_homeward)
