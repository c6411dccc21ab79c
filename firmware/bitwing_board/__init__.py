"""What a script on the board imports: the kernels, the baked airframe and the scales."""

import sys
from typing import TYPE_CHECKING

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

if TYPE_CHECKING:
    from bitwing_core import flight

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
HEADING_FILE = "heading.bin"
TICK_MODULE = "bitwing_board.tick"


def __getattr__(name: str) -> object:
    """The kernels load when a script asks for them. The flight loop does not."""
    # MicroPython also comes here for a submodule that `from ... import` has yet to load.
    module = f"{'bitwing_core' if name == 'flight' else __name__}.{name}"
    if name not in ("flight", "exact", "loop", "recorder", "drivers", "own", "wiring"):
        raise AttributeError(name)
    __import__(module)
    return sys.modules[module]


def chip_name() -> str:
    """Such as RP2040, RP2350 or ESP32S3."""
    name: str = sys.implementation._machine
    return name.split()[-1].replace("-RISCV", "")


def installed(name: str) -> str:
    """The path of one of the files that `flash` writes beside this one."""
    return __file__[: __file__.rfind("/") + 1] + name


def load_airframe(exact: bool = False, tick: bool = False) -> BakedAirframe:
    """The `BakedAirframe` that `flash` installed, with its rotors and surfaces.

    To save RAM, `exact_model` needs `exact`, and `control` `tick`.
    """
    with open(installed(AIRFRAME_FILE), "rb") as file:
        airframe = read_image(file, exact)
    if not tick:
        airframe.parts = [part for part in airframe.parts if part.kind in ("rotor", "surface")]
    return airframe
