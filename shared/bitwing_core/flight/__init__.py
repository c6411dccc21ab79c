"""The flight tier: 32-bit kernels that use no heap.

On the board this package is one module, which holds the names below with the kernels as viper.
"""

from bitwing_core.fixed.roots import length, sqrt
from bitwing_core.fixed.trigonometry import TURN, atan2, sin_cos
from bitwing_core.fixed.words import (
    AIRSPEED,
    ANGLE_OF_ATTACK,
    COSINE,
    DENSITY_LIMITED,
    DRAG,
    FORCE,
    HEADER_WORDS,
    INPUT_LIMITED,
    LIFT,
    NO_DIRECTION,
    SINE,
    SPEED_LIMITED,
    STATUS,
    THRUST_LIMITED,
    TORQUE,
    WRONG_BLOCK,
)
from bitwing_core.flight.air import air_density
from bitwing_core.flight.polar import coefficients
from bitwing_core.flight.propeller import rotor_load
from bitwing_core.flight.rotor import hover_power, hover_velocity, speed_for_thrust, thrust, torque
from bitwing_core.flight.wing import wing_load

__all__ = [
    "AIRSPEED",
    "ANGLE_OF_ATTACK",
    "COSINE",
    "DENSITY_LIMITED",
    "DRAG",
    "FORCE",
    "HEADER_WORDS",
    "INPUT_LIMITED",
    "LIFT",
    "NO_DIRECTION",
    "SINE",
    "SPEED_LIMITED",
    "STATUS",
    "THRUST_LIMITED",
    "TORQUE",
    "TURN",
    "WRONG_BLOCK",
    "air_density",
    "atan2",
    "coefficients",
    "hover_power",
    "hover_velocity",
    "length",
    "rotor_load",
    "sin_cos",
    "speed_for_thrust",
    "sqrt",
    "thrust",
    "torque",
    "wing_load",
]
