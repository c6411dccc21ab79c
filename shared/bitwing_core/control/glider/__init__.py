"""A wing's tick, with a motor or without. The sticks set bank, and pitch, speed or climb."""

from bitwing_core.control import sensing
from bitwing_core.control.attitude import estimate_attitude
from bitwing_core.control.battery import read_battery
from bitwing_core.control.glider.air_data import feel_gravity_in_flight, read_airspeed
from bitwing_core.control.glider.evidence import feel_flight, guard_gyro_bias
from bitwing_core.control.glider.guidance import guide
from bitwing_core.control.glider.laws import control_surfaces
from bitwing_core.control.glider.lift import sense_lift
from bitwing_core.control.glider.motor import control_motor, gauge_battery
from bitwing_core.control.glider.pitot import check_pitot
from bitwing_core.control.glider.servos import mix_servos
from bitwing_core.control.glider.stall import estimate_angle_of_attack, learn_elevator
from bitwing_core.control.glider.supervision import supervise
from bitwing_core.control.glider.variometer import update_variometer
from bitwing_core.control.height import estimate_height
from bitwing_core.control.supervisor import watch

SENSE = (*sensing.SENSE, read_battery, sense_lift, check_pitot, read_airspeed)
ESTIMATE = (
    feel_gravity_in_flight,
    estimate_attitude,
    estimate_height,
    update_variometer,
    estimate_angle_of_attack,
    learn_elevator,
    guard_gyro_bias,
)
GUIDE = (watch, gauge_battery, feel_flight, supervise, guide)
CONTROL = (control_surfaces, control_motor, mix_servos)
STAGES = (*SENSE, *ESTIMATE, *GUIDE, *CONTROL)
