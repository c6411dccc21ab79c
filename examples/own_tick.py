"""A tick of your own: bitwing's stages, and one more with a state of its own.

bitwing hil quad --kernel examples/own_tick.py --log flight.bwlog
bitwing replay flight.bwlog --csv flight.csv
"""

from typing import Annotated

from bitwing.kernels import Real, State
from bitwing_core.control import multirotor
from bitwing_core.control.imu import Imu


class Peak(State):
    largest_roll_rate_rad_s: Annotated[float, Real(0, 40, step=1e-3)]


def note_peak(peak: Peak, imu: Imu) -> None:
    """Keeps the fastest roll so far, in rad/s, where logs and `replay` show it."""
    peak.largest_roll_rate_rad_s = max(peak.largest_roll_rate_rad_s, abs(imu.rate_rad_s.x))


tick = [*multirotor.SENSE, note_peak, *multirotor.ESTIMATE, *multirotor.GUIDE, *multirotor.CONTROL]
