"""A multirotor's tick. The sticks set rates or tilt, and thrust or climb."""

from bitwing_core.control import sensing
from bitwing_core.control.battery import read_battery
from bitwing_core.control.height import estimate_height
from bitwing_core.control.multirotor.allocation import allocate
from bitwing_core.control.multirotor.collective import control_height
from bitwing_core.control.multirotor.contact import feel_contact
from bitwing_core.control.multirotor.drive import drive_rotors, find_most_thrust
from bitwing_core.control.multirotor.gauge import gauge_battery
from bitwing_core.control.multirotor.guidance import guide
from bitwing_core.control.multirotor.hover import learn_hover_thrust
from bitwing_core.control.multirotor.laws import control_rates, control_tilt, update_integrals
from bitwing_core.control.multirotor.motion import estimate_motion
from bitwing_core.control.multirotor.supervision import supervise
from bitwing_core.control.supervisor import watch

SENSE = (*sensing.SENSE, read_battery)
ESTIMATE = (estimate_motion, estimate_height)
GUIDE = (watch, gauge_battery, feel_contact, supervise, guide, control_height, learn_hover_thrust)
CONTROL = (control_tilt, control_rates, find_most_thrust, allocate, update_integrals, drive_rotors)
STAGES = (*SENSE, *ESTIMATE, *GUIDE, *CONTROL)
