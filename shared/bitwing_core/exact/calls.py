"""The exact tier's operations by name, from bytes to bytes, for `bitwing verify`."""

from typing import TYPE_CHECKING, Any

from bitwing_core.exact.air import air_density_kg_m3
from bitwing_core.exact.errors import DivisionByZero, FixOverflow, ModelError
from bitwing_core.exact.fix128 import Fix128, atan2, from_raw
from bitwing_core.exact.integers import from_bytes, to_bytes
from bitwing_core.exact.rotor import Rotor, hover_induced_velocity_m_s, ideal_hover_power_w
from bitwing_core.exact.surface import LiftDragSurface

if TYPE_CHECKING:
    from collections.abc import Callable

    from bitwing_core.baked import Part

NUMBER_BYTES = 16
NUMBERS, ERROR = b"=", b"!"

# Each takes the part's exact model, or None, and then its arguments.
CALLS: "dict[str, Callable[..., Any]]" = {
    "add": lambda _, a, b: a + b,
    "subtract": lambda _, a, b: a - b,
    "multiply": lambda _, a, b: a * b,
    "divide": lambda _, a, b: a / b,
    "sqrt": lambda _, value: value.sqrt(),
    "exp": lambda _, value: value.exp(),
    "log": lambda _, value: value.log(),
    "power": lambda _, a, b: a**b,
    "asin": lambda _, value: value.asin(),
    "acos": lambda _, value: value.acos(),
    "sin_cos": lambda _, angle: angle.sin_cos(),
    "atan2": lambda _, y, x: atan2(y, x),
    "air_density": lambda _, pressure, temperature: air_density_kg_m3(pressure, temperature),
    "disk_area": lambda rotor: rotor.disk_area_m2,
    "thrust": lambda rotor, density, speed: rotor.thrust_n(density, speed),
    "torque": lambda rotor, density, speed: rotor.shaft_torque_nm(density, speed),
    "speed_for_thrust": lambda rotor, thrust, density: rotor.speed_for_thrust(thrust, density),
    "hover_velocity": lambda rotor, thrust, density: hover_induced_velocity_m_s(
        thrust, density, rotor.disk_area_m2
    ),
    "hover_power": lambda rotor, thrust, density: ideal_hover_power_w(
        thrust, density, rotor.disk_area_m2
    ),
    "lift_slope": lambda surface: surface.lift_slope_per_rad,
    "coefficients": lambda surface, angle: surface.coefficients(angle),
}


def exact_model(part: "Part") -> "Rotor | LiftDragSurface":
    """The model that the part's block was baked from."""
    if not part.parameters:
        raise ValueError("load the airframe with exact=True")
    parameters = [from_raw(raw) for raw in part.parameters]
    return (Rotor if part.kind == "rotor" else LiftDragSurface)(*parameters)


def call(name: str, model: object, *arguments: Fix128) -> "tuple[Fix128, ...]":
    """Runs the operation of this name in `CALLS`. Even one result comes in a tuple."""
    result = CALLS[name](model, *arguments)
    return (result,) if isinstance(result, Fix128) else tuple(result)


def unpack(data: bytes) -> list[int]:
    """The raw Q64.64 numbers that these bytes hold."""
    return [from_bytes(data[at : at + NUMBER_BYTES]) for at in range(0, len(data), NUMBER_BYTES)]


def answer(name: str, model: object, arguments: bytes) -> bytes:
    """NUMBERS and the results, or ERROR and the error's name."""
    try:
        results = call(name, model, *[from_raw(raw) for raw in unpack(arguments)])
    except (ModelError, FixOverflow, DivisionByZero) as error:
        return ERROR + type(error).__name__.encode()
    return NUMBERS + b"".join(to_bytes(result.raw, NUMBER_BYTES) for result in results)
