"""What a file of your own kernels imports. The compiler inlines all of it."""

from typing import Annotated

from bitwing_core.fixed.formats import Real
from bitwing_core.fixed.functions import atan2, clamp, coarse, length, sin_cos, sqrt
from bitwing_core.fixed.roots import inverse_root, norm, normalise, root
from bitwing_core.fixed.signature import kernel
from bitwing_core.fixed.state import State
from bitwing_core.fixed.table import Table, lookup
from bitwing_core.fixed.trigonometry import TURN, angle_and_length, sine_cosine
from bitwing_core.fixed.vector import Vector, cross, dot
from bitwing_core.fixed.words import (
    HEADER_WORDS,
    INPUT_LIMITED,
    STATUS,
    STORE_LIMITED,
    WRONG_BLOCK,
    Between,
    Size,
    Words,
    limit,
    mul_high,
    outside,
    view,
)
from bitwing_core.flight.polar import lift_drag

__all__ = [
    "HEADER_WORDS",
    "INPUT_LIMITED",
    "STATUS",
    "STORE_LIMITED",
    "TURN",
    "WRONG_BLOCK",
    "Between",
    "Real",
    "RotorWords",
    "Size",
    "State",
    "SurfaceWords",
    "Table",
    "Vector",
    "Words",
    "angle_and_length",
    "atan2",
    "clamp",
    "coarse",
    "cross",
    "dot",
    "inverse_root",
    "kernel",
    "length",
    "lift_drag",
    "limit",
    "lookup",
    "mul_high",
    "norm",
    "normalise",
    "outside",
    "root",
    "sin_cos",
    "sine_cosine",
    "sqrt",
    "view",
]

# A kernel whose block is one of these is checked on each part of that kind.
RotorWords = Annotated[Words, "rotor"]
SurfaceWords = Annotated[Words, "surface"]
