"""Every operation of both tiers, with its envelope, its edges and its error bound."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial

from bitwing.airframe.scaling import TWO, WORDS_PER_RAD, fraction
from bitwing.models.surface import Curves
from bitwing.physics import vector
from bitwing.verify.operation import (
    EXACT_SCALE,
    ExactOperation,
    FlightOperation,
    Operation,
    Quantity,
)
from bitwing_core import flight, scales
from bitwing_core.baked import Part
from bitwing_core.exact.calls import call, exact_model
from bitwing_core.exact.fix128 import HALF_PI, ONE, PI, RAW_MAX, Fix128
from bitwing_core.exact.surface import LiftDragSurface
from bitwing_core.fixed.roots import COMPONENT_MAX
from bitwing_core.fixed.words import SMALL_MAX
from bitwing_core.flight import TURN, air, polar, rotor

ROTOR_BOUND = 1e-4
COEFFICIENT_BOUND = 5e-4
# In SI units. Below this, the exact tier's own rounding would be taken for the kernel's error.
_LEAST_FULL_SCALE = TWO**-40

_NUMBER_SCALE = TWO**scales.NUMBER.bits
_RATIO_SCALE = TWO**scales.RATIO.bits
_EIGHTHS = tuple(range(-TURN // 2, TURN // 2 + 1, TURN // 8))
ANGLE = Quantity("angle_rad", WORDS_PER_RAD, -TURN // 2, TURN // 2, _EIGHTHS, periodic=True)
DENSITY = Quantity(
    "density_kg_m3",
    TWO**scales.DENSITY_KG_M3.bits,
    air.MIN_DENSITY,
    air.MAX_DENSITY,
    (air.UNIT_DENSITY,),
)


def full_scale(top: Fraction, words_per_unit: Fraction) -> int:
    """The word against which errors count, for a quantity whose greatest SI value is `top`."""
    return max(round(max(top, _LEAST_FULL_SCALE) * words_per_unit), 1)


def _numbers(
    names: str, scale: Fraction, limit: int = 0, edges: tuple[int, ...] = ()
) -> tuple[Quantity, ...]:
    return tuple(Quantity(name, scale, -limit, limit, edges) for name in names.split())


def _widened(quantity: Quantity) -> Quantity:
    """The same quantity in the exact tier."""
    low, high = (quantity.exact(end).raw for end in (quantity.low, quantity.high))
    return Quantity(quantity.name, EXACT_SCALE, low, high)


def _kernel(
    name: str,
    part: Part | None,
    inputs: tuple[Quantity, ...],
    outputs: tuple[Quantity, ...],
    bound: float,
) -> FlightOperation:
    """A kernel whose reference is the exact operation of the same name."""
    reference = partial(call, name, part and exact_model(part))
    return FlightOperation(
        name, part, inputs, outputs, getattr(flight, name), reference, bound, len(outputs) == 1
    )


def _length(x: Fix128, y: Fix128, z: Fix128) -> list[Fix128]:
    return [vector.length(vector.Vector(x, y, z))]


def general_operations() -> Iterator[Operation]:
    """Those that need no airframe."""
    yield _kernel("sin_cos", None, (ANGLE,), _numbers("sine cosine", _RATIO_SCALE), 2**-17)
    yield _kernel("atan2", None, _numbers("y x", _NUMBER_SCALE, SMALL_MAX), (ANGLE,), 2**-16)
    value = Quantity("value", _NUMBER_SCALE, 0, SMALL_MAX, tuple(1 << bits for bits in range(30)))
    yield _kernel("sqrt", None, (value,), _numbers("root", _NUMBER_SCALE), 2**-16)
    length = Quantity("length", _NUMBER_SCALE, full_scale=COMPONENT_MAX)
    components = _numbers("x y z", _NUMBER_SCALE, COMPONENT_MAX)
    yield FlightOperation("length", None, components, (length,), flight.length, _length, 2**-20)

    pressure = Quantity(
        "pressure_pa", TWO**scales.PRESSURE_PA.bits, air.MIN_PRESSURE, air.MAX_PRESSURE
    )
    temperature = Quantity(
        "temperature_k", TWO**scales.TEMPERATURE_K.bits, air.MIN_TEMPERATURE, air.MAX_TEMPERATURE
    )
    yield _kernel("air_density", None, (pressure, temperature), (DENSITY,), 2**-20)

    numbers = partial(_numbers, scale=EXACT_SCALE, limit=RAW_MAX, edges=(ONE.raw,))
    for name in ("add", "subtract", "multiply", "divide"):
        yield ExactOperation(f"exact_{name}", None, numbers("a b"), numbers("result"))
    for name, most in (
        ("sqrt", RAW_MAX),
        ("log", RAW_MAX),
        ("exp", 46 << 64),
        ("asin", ONE.raw),
        ("acos", ONE.raw),
    ):
        yield ExactOperation(f"exact_{name}", None, numbers("value", limit=most), numbers("result"))
    yield ExactOperation("exact_power", None, numbers("a b", limit=16 << 64), numbers("result"))
    yield ExactOperation(
        "exact_air_density", None, (_widened(pressure), _widened(temperature)), (_widened(DENSITY),)
    )
    quarters = (HALF_PI.raw, -HALF_PI.raw, PI.raw, -PI.raw)
    angle = numbers("angle_rad", limit=10**9 << 64, edges=quarters)
    yield ExactOperation("exact_sin_cos", None, angle, numbers("sine cosine"))
    yield ExactOperation("exact_atan2", None, numbers("y x"), angle)


def part_operations(part: Part) -> Iterator[Operation]:
    """Those whose reference is the part's own exact model. A measured polar has none."""
    return _rotor_operations(part) if part.kind == "rotor" else _surface_operations(part)


def _rotor_operations(part: Part) -> Iterator[Operation]:
    def quantity(name: str, high: int) -> Quantity:
        scale = TWO ** part.bits[name]
        return Quantity(name, scale, 0, high, full_scale=full_scale(high / scale, scale))

    def at_full_scale(name: str, operation: str, *inputs: Fix128) -> Quantity:
        (value,) = call(operation, exact_model(part), *inputs)
        return quantity(name, round(fraction(value) * TWO ** part.bits[name]))

    speed = quantity("speed_rev_per_s", part.block[rotor.MAX_SPEED])
    thrust = quantity("thrust_n", part.block[rotor.MAX_THRUST])
    dense = DENSITY.exact(DENSITY.high)
    torque = at_full_scale("torque_nm", "torque", dense, speed.exact(speed.high))
    velocity = at_full_scale("velocity_m_s", "hover_velocity", thrust.exact(thrust.high), dense)
    power = at_full_scale("power_w", "hover_power", thrust.exact(thrust.high), dense)
    for name, inputs, output in (
        ("thrust", (DENSITY, speed), thrust),
        ("torque", (DENSITY, speed), torque),
        ("speed_for_thrust", (thrust, DENSITY), speed),
        ("hover_velocity", (thrust, DENSITY), velocity),
        ("hover_power", (thrust, DENSITY), power),
    ):
        yield _kernel(name, part, inputs, (output,), ROTOR_BOUND)
        yield ExactOperation(
            f"exact_{name}", part, tuple(map(_widened, inputs)), (_widened(output),)
        )
    yield ExactOperation("exact_disk_area", part, (), _numbers("area_m2", EXACT_SCALE))


def coefficients_operation(part: Part, curves: Curves) -> FlightOperation:
    """The lookup of a surface's lift and drag coefficients."""
    knots = tuple(part.block[polar.SEGMENTS : part.block[polar.GEOMETRY] : polar.SEGMENT_WORDS])
    return FlightOperation(
        "coefficients",
        part,
        (ANGLE._replace(edges=knots),),
        _numbers("lift drag", _RATIO_SCALE),
        flight.coefficients,
        curves.coefficients,
        COEFFICIENT_BOUND,
        False,
    )


def _surface_operations(part: Part) -> Iterator[Operation]:
    if not part.parameters:
        return
    surface = exact_model(part)
    assert isinstance(surface, LiftDragSurface)
    yield coefficients_operation(part, surface.polar)
    corners = tuple(corner.raw for corner in surface.polar.corners_rad())
    angle = _widened(ANGLE)._replace(edges=corners)
    yield ExactOperation("exact_coefficients", part, (angle,), _numbers("lift drag", EXACT_SCALE))
    yield ExactOperation("exact_lift_slope", part, (), _numbers("slope_per_rad", EXACT_SCALE))
