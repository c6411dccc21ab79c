"""The flight tier: 32-bit kernels that use no heap.

On the board this package is one module, which holds the names below with the kernels as viper.
"""

from bitwing_core.flight.polar import coefficients
from bitwing_core.flight.roots import length, sqrt
from bitwing_core.flight.rotor import hover_power, hover_velocity, speed_for_thrust, thrust, torque
from bitwing_core.flight.trigonometry import TURN, atan2, sin_cos
from bitwing_core.flight.words import (
    COSINE,
    DENSITY_LIMITED,
    DRAG,
    HEADER_WORDS,
    INPUT_LIMITED,
    LIFT,
    NO_DIRECTION,
    SINE,
    SPEED_LIMITED,
    STATUS,
    THRUST_LIMITED,
    WRONG_BLOCK,
)

__all__ = [
    "COSINE",
    "DENSITY_LIMITED",
    "DRAG",
    "HEADER_WORDS",
    "INPUT_LIMITED",
    "LIFT",
    "NO_DIRECTION",
    "SINE",
    "SPEED_LIMITED",
    "STATUS",
    "THRUST_LIMITED",
    "TURN",
    "WRONG_BLOCK",
    "atan2",
    "coefficients",
    "hover_power",
    "hover_velocity",
    "length",
    "sin_cos",
    "speed_for_thrust",
    "sqrt",
    "thrust",
    "torque",
]
