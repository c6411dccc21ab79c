"""A multirotor's tick. The sticks set tilt, yaw rate and thrust; half throttle holds its weight."""

from bitwing_core.control import sensing
from bitwing_core.control.attitude import estimate_attitude, feel_gravity
from bitwing_core.control.multirotor.allocation import allocate
from bitwing_core.control.multirotor.battery import read_battery
from bitwing_core.control.multirotor.drive import drive_rotors, find_most_thrust
from bitwing_core.control.multirotor.guidance import guide, supervise
from bitwing_core.control.multirotor.laws import control_rates, control_tilt, update_integrals
from bitwing_core.control.supervisor import watch

SENSE = (*sensing.SENSE, read_battery)
ESTIMATE = (feel_gravity, estimate_attitude)
GUIDE = (watch, supervise, guide)
CONTROL = (control_tilt, control_rates, find_most_thrust, allocate, update_integrals, drive_rotors)
STAGES = (*SENSE, *ESTIMATE, *GUIDE, *CONTROL)
