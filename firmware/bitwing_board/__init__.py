"""What a script on the board imports: the kernels, the baked airframe and the scales."""

from bitwing_core import flight
from bitwing_core.baked import BakedAirframe, new_block, read_image
from bitwing_core.scales import (
    ANGLE_DEG,
    ANGLE_RAD,
    DENSITY_KG_M3,
    NUMBER,
    PRESSURE_PA,
    RATE_RAD_S,
    RATIO,
    TEMPERATURE_K,
    VELOCITY_M_S,
)

__all__ = [
    "ANGLE_DEG",
    "ANGLE_RAD",
    "DENSITY_KG_M3",
    "NUMBER",
    "PRESSURE_PA",
    "RATE_RAD_S",
    "RATIO",
    "TEMPERATURE_K",
    "VELOCITY_M_S",
    "flight",
    "load_airframe",
    "new_block",
]

AIRFRAME_FILE = "airframe.bin"


def load_airframe(exact: bool = False) -> BakedAirframe:
    """The airframe that was installed with this package. `exact_model` needs `exact`."""
    with open(__file__[: __file__.rfind("/") + 1] + AIRFRAME_FILE, "rb") as file:
        return read_image(file, exact)
