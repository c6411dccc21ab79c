"""A tick of your own, made of bitwing's stages.

bitwing hil quad --kernel examples/own_tick.py --log flight.bwlog
bitwing replay flight.bwlog --kernel examples/own_tick.py
"""

from bitwing.kernels import Words, kernel
from bitwing_core.control import layout as at
from bitwing_core.control.allocation import read_battery
from bitwing_core.control.attitude import estimate_attitude
from bitwing_core.control.multirotor import fly_rotors
from bitwing_core.control.sensors import sense


@kernel
def tick(block: Words) -> None:
    sense(block)
    read_battery(block)
    estimate_attitude(block)
    # The largest roll rate so far, kept in a spare word, where logs and `replay` show it.
    block[at.SPARE] = max(block[at.SPARE], abs(block[at.RATE]))
    fly_rotors(block, 4)
