"""The tick of a wing with `navigation`: its usual stages, and these among them."""

from bitwing_core.control import glider, navigation
from bitwing_core.control.glider.evidence import feel_flight
from bitwing_core.control.glider.guidance import guide
from bitwing_core.control.glider.motor import gauge_battery
from bitwing_core.control.glider.rescue import supervise_rescue
from bitwing_core.control.glider.route import (
    choose_route,
    cruise_on_route,
    feel_airflow,
    follow_route,
    zero_height,
)
from bitwing_core.control.glider.steering import steer
from bitwing_core.control.glider.supervision import supervise
from bitwing_core.control.navigation.arming import wait_for_home
from bitwing_core.control.supervisor import watch

SENSE = glider.SENSE
ESTIMATE = (*glider.ESTIMATE, feel_airflow, *navigation.ESTIMATE, zero_height)
GUIDE = (
    *(watch, wait_for_home, gauge_battery, feel_flight, supervise),
    *(choose_route, supervise_rescue, steer),
    *(cruise_on_route, guide, follow_route),
)
CONTROL = glider.CONTROL
STAGES = (*SENSE, *ESTIMATE, *GUIDE, *CONTROL)
