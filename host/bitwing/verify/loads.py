"""The operations that give a part's force and torque on the body."""

from collections.abc import Iterator
from fractions import Fraction

from bitwing.airframe.scaling import TWO, fraction
from bitwing.airframe.schema import Airframe
from bitwing.heat.motors import Winding
from bitwing.models.rotor import RotorModel
from bitwing.models.surface import SurfaceModel
from bitwing.physics.vector import Vector, length
from bitwing.verify.catalogue import ANGLE, DENSITY, coefficients_operation, full_scale
from bitwing.verify.operation import FlightOperation, Quantity
from bitwing_core import flight
from bitwing_core.baked import Part
from bitwing_core.exact.fix128 import Fix128
from bitwing_core.exact.rotor import rotor_force_n
from bitwing_core.flight import heat, polar, propeller, wing
from bitwing_core.flight.air import MAX_TEMPERATURE, MAX_VELOCITY, MIN_TEMPERATURE
from bitwing_core.flight.rotor import MAX_SPEED
from bitwing_core.scales import RATE_RAD_S, TEMPERATURE_K, VELOCITY_M_S

LOAD_BOUND = 5e-4
WINDING_BOUND_K = 1e-4
TOP_SPEED_M_S = 100
TOP_RATE_RAD_S = 35
_DENSE = DENSITY.exact(DENSITY.high)


def _velocity(name: str) -> Quantity:
    top = TOP_SPEED_M_S << VELOCITY_M_S.bits
    return Quantity(name, TWO**VELOCITY_M_S.bits, -top, top, (MAX_VELOCITY,), full_scale=top)


def _outputs(part: Part, force_n: Fix128, moment_nm: Fix128) -> tuple[Quantity, ...]:
    """Given the largest force and torque in the envelope."""
    quantities = []
    for name, key, top in (
        ("force_{}_n", "force_n", force_n),
        ("torque_{}_nm", "moment_nm", moment_nm),
    ):
        scale = TWO ** part.bits[key]
        most = full_scale(fraction(top), scale)
        quantities += [Quantity(name.format(axis), scale, full_scale=most) for axis in "xyz"]
    return tuple(quantities)


def airframe_operations(airframe: Airframe, part: Part) -> Iterator[FlightOperation]:
    """Those whose reference needs the airframe file."""
    if part.kind == "surface" and airframe.surface[part.name].polar:
        yield coefficients_operation(part, airframe.surface[part.name].curves)
    yield load_operation(airframe, part)
    if part.kind == "rotor" and (winding := airframe.rotor[part.name].winding):
        yield _winding_temperature(part, winding)


def _winding_temperature(part: Part, winding: Winding) -> FlightOperation:
    constants, kelvin = part.block[part.block[propeller.WINDING] :], TWO**TEMPERATURE_K.bits
    temperature = Quantity("winding_k", kelvin, MIN_TEMPERATURE, heat.HOTTEST)
    inputs = (
        temperature,
        Quantity("air_k", kelvin, MIN_TEMPERATURE, MAX_TEMPERATURE),
        Quantity("thrust_n", TWO ** part.bits["thrust_n"], 0, constants[heat.MOST_THRUST]),
        Quantity("speed_rev_per_s", TWO ** part.bits["speed_rev_per_s"], 0, part.block[MAX_SPEED]),
        Quantity("step_s", Fraction(10**6), 0, constants[heat.LONGEST_STEP]),
    )
    return FlightOperation(
        "winding_temperature",
        part,
        inputs,
        (temperature,),
        heat.winding_temperature,
        lambda *values: [winding.stepped(*values)],
        WINDING_BOUND_K,
        module="bitwing_core.heat",
    )


def load_operation(airframe: Airframe, part: Part) -> FlightOperation:
    """The whole force and moment of a rotor or a surface, against its exact model."""
    if part.kind == "rotor":
        return _rotor_load(part, [rotor.model for rotor in airframe.rotors[part.name]])
    return _wing_load(
        part, [half.model for half in airframe.surface[part.name].placed(airframe.centre_m)]
    )


def _wing_load(part: Part, halves: list[SurfaceModel]) -> FlightOperation:
    def reference(mount: Fix128, *inputs: Fix128) -> list[Fix128]:
        surface = halves[int(mount)]
        flow = surface.cross_flow(Vector(*inputs[:3]), Vector(*inputs[3:6]), *inputs[6:])
        load = surface.load_of(flow)
        return [*load.force_n, *load.torque_nm, flow.airspeed_m_s]

    rate, most = (
        TOP_RATE_RAD_S << RATE_RAD_S.bits,
        part.block[part.block[polar.GEOMETRY] + wing.MAX_DEFLECTION],
    )
    inputs = (
        Quantity("mount", Fraction(1), 0, len(halves) - 1),
        *(_velocity(f"{axis}_m_s") for axis in ("forward", "right", "down")),
        *(
            Quantity(f"{axis}_rad_s", TWO**RATE_RAD_S.bits, -rate, rate)
            for axis in ("roll", "pitch", "yaw")
        ),
        DENSITY,
        Quantity("deflection_rad", ANGLE.words_per_unit, -most, most),
    )
    # A flat plate across the flow has a drag coefficient of two.
    force = _DENSE * TOP_SPEED_M_S**2 * halves[0].area_m2
    camber, stop_rad = halves[0].camber, halves[0].max_deflection_rad
    most_moment = sum(map(abs, camber.moment), abs(camber.moment_per_rad) * stop_rad)
    arm_m = length(halves[0].position_m) + camber.chord_m * most_moment / 2
    outputs = _outputs(part, force, force * arm_m)
    outputs += (_velocity("airspeed_m_s"), ANGLE._replace(name="angle_of_attack_rad"))
    return FlightOperation(
        "wing_load", part, inputs, outputs, flight.wing_load, reference, LOAD_BOUND, False
    )


def _rotor_load(part: Part, rotors: list[RotorModel]) -> FlightOperation:
    def reference(mount: Fix128, density: Fix128, speed: Fix128, inflow: Fix128) -> list[Fix128]:
        rotor = rotors[int(mount)]
        load = rotor.on_body(*rotor.thrust_and_torque(inflow, density, speed))
        return [*load.force_n, *load.torque_nm]

    speed = Quantity(
        "speed_rev_per_s", TWO ** part.bits["speed_rev_per_s"], 0, part.block[MAX_SPEED]
    )
    inputs = (
        Quantity("mount", Fraction(1), 0, len(rotors) - 1),
        DENSITY,
        speed,
        _velocity("inflow_m_s"),
    )
    diameter, table = rotors[0].diameter_m, rotors[0].table
    thrust, torque = (
        rotor_force_n(max(map(abs, column)), diameter, _DENSE, speed.exact(speed.high))
        for column in (table.thrust, table.torque)
    )
    arm = max(length(rotor.position_m) for rotor in rotors)
    outputs = _outputs(part, thrust, thrust * arm + torque * diameter)
    return FlightOperation(
        "rotor_load", part, inputs, outputs, flight.rotor_load, reference, LOAD_BOUND, False
    )
