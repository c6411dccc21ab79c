"""The tick of a multirotor with `navigation`: its usual stages, and these among them."""

from bitwing_core.control import multirotor, navigation
from bitwing_core.control.multirotor.collective import control_height
from bitwing_core.control.multirotor.contact import feel_contact
from bitwing_core.control.multirotor.endurance import keep_reserve, reckon_endurance
from bitwing_core.control.multirotor.gauge import gauge_battery
from bitwing_core.control.multirotor.guidance import guide
from bitwing_core.control.multirotor.hover import learn_hover_thrust
from bitwing_core.control.multirotor.route import (
    feel_airflow,
    plan_route,
    stay_down,
    wait_for_sensors,
)
from bitwing_core.control.multirotor.steering import follow_route, level_at_touchdown, steer
from bitwing_core.control.multirotor.supervision import supervise
from bitwing_core.control.navigation.arming import wait_for_home
from bitwing_core.control.supervisor import watch

SENSE = multirotor.SENSE
ESTIMATE = (*multirotor.ESTIMATE, feel_airflow, *navigation.ESTIMATE)
GUIDE = (
    *(watch, wait_for_home, wait_for_sensors),
    *(gauge_battery, reckon_endurance, keep_reserve),
    *(feel_contact, stay_down, supervise),
    *(guide, plan_route, steer, level_at_touchdown, follow_route),
    *(control_height, learn_hover_thrust),
)
CONTROL = multirotor.CONTROL
STAGES = (*SENSE, *ESTIMATE, *GUIDE, *CONTROL)
