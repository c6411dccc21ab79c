"""Integer flight physics that gives the same bits on a MicroPython board and on the desktop."""

from bitwing.models.rotor import Rotor
from bitwing.models.surface import LiftDragSurface
from bitwing_core.exact import errors as exact_errors
from bitwing_core.exact.fix128 import PI, Fix128, atan2
from bitwing_core.exact.rotor import hover_induced_velocity_m_s, ideal_hover_power_w

__all__ = [
    "PI",
    "Fix128",
    "LiftDragSurface",
    "Rotor",
    "atan2",
    "exact_errors",
    "hover_induced_velocity_m_s",
    "ideal_hover_power_w",
]
