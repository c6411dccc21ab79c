"""What a file of your own kernels imports. The compiler inlines all of it."""

from typing import Annotated

from bitwing_core.fixed.roots import inverse_root, norm, normalise, root
from bitwing_core.fixed.trigonometry import TURN, angle_and_length, sine_cosine
from bitwing_core.fixed.words import (
    HEADER_WORDS,
    STATUS,
    Between,
    Size,
    Words,
    kernel,
    limit,
    mul_high,
    outside,
    view,
)
from bitwing_core.flight.polar import lift_drag

__all__ = [
    "HEADER_WORDS",
    "STATUS",
    "TURN",
    "Between",
    "RotorWords",
    "Size",
    "SurfaceWords",
    "Words",
    "angle_and_length",
    "inverse_root",
    "kernel",
    "lift_drag",
    "limit",
    "mul_high",
    "norm",
    "normalise",
    "outside",
    "root",
    "sine_cosine",
    "view",
]


# A kernel whose block is one of these is checked on each part of that kind.
RotorWords = Annotated[Words, "rotor"]
SurfaceWords = Annotated[Words, "surface"]
