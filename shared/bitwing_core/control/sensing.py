"""The stages that every vehicle starts with."""

from bitwing_core.control.atmosphere import read_air
from bitwing_core.control.clock import keep_time
from bitwing_core.control.imu import read_imu
from bitwing_core.control.radio import read_sticks

SENSE = (keep_time, read_imu, read_sticks, read_air)
