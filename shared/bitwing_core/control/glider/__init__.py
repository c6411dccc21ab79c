"""A glider's tick. The sticks set bank and airspeed; centred, they hold the best glide."""

from bitwing_core.control import sensing
from bitwing_core.control.attitude import estimate_attitude
from bitwing_core.control.glider.air_data import (
    estimate_angle_of_attack,
    feel_gravity_in_flight,
    read_airspeed,
    update_variometer,
)
from bitwing_core.control.glider.guidance import guide, supervise
from bitwing_core.control.glider.laws import control_surfaces
from bitwing_core.control.glider.servos import mix_servos
from bitwing_core.control.supervisor import watch

SENSE = (*sensing.SENSE, read_airspeed)
ESTIMATE = (feel_gravity_in_flight, estimate_attitude, estimate_angle_of_attack, update_variometer)
GUIDE = (watch, supervise, guide)
CONTROL = (control_surfaces, mix_servos)
STAGES = (*SENSE, *ESTIMATE, *GUIDE, *CONTROL)
