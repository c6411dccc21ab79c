"""An airframe baked with its control tick, if it describes a whole aircraft."""

from array import array
from collections.abc import Sequence
from fractions import Fraction
from types import ModuleType
from typing import NamedTuple

from bitwing.airframe.bake import bake
from bitwing.airframe.scaling import fitted, fraction
from bitwing.airframe.schema import Airframe
from bitwing.compiler.fingerprint import fingerprint
from bitwing.compiler.own import OWN_TICK, own_kernels
from bitwing.compiler.source import Function
from bitwing.deploy.package import TICKS, own_module_name
from bitwing.errors import InputError
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.physics.quaternion import from_euler, to_body
from bitwing.physics.vector import Vector, vector
from bitwing.vehicles.glider import bake_glider
from bitwing.vehicles.layouts import MULTIROTORS, why_no_tick
from bitwing.vehicles.multirotor import bake_multirotor
from bitwing.vehicles.words import word
from bitwing_core.baked import BakedAirframe, Part, new_block
from bitwing_core.control import layout as at
from bitwing_core.control.glider import GLIDER_WORDS
from bitwing_core.control.multirotor import MULTIROTOR_WORDS
from bitwing_core.control.sensors import MAX_AGE_US
from bitwing_core.exact.errors import NoTrim
from bitwing_core.fixed.words import KIND

# From one sample to the next, no aircraft changes its rate (rad/s) or its load (g) by this much.
_GYRO_JUMP, _ACCEL_JUMP = 3, 3


class Flyable(NamedTuple):
    """`tick` is None if no tick flies such an aircraft, and `why_no_tick` then gives the reason."""

    baked: BakedAirframe
    tick: Function | None


def own_tick(modules: Sequence[ModuleType]) -> tuple[str, Function] | None:
    found = [
        (own_module_name(m), own_kernels(m)[OWN_TICK])
        for m in modules
        if OWN_TICK in own_kernels(m)
    ]
    if len(found) > 1:
        raise InputError(f"only one of the files of kernels may define `{OWN_TICK}`")
    return found[0] if found else None


def bake_flyable(airframe: Airframe, modules: Sequence[ModuleType] = ()) -> Flyable:
    """A kernel named `tick` in one of `modules` stands in for ours."""
    baked = bake(airframe)
    if why_no_tick(airframe):
        if own_tick(modules):
            raise no_tick(airframe)
        return Flyable(baked, None)

    multirotor = airframe.is_multirotor
    block = new_block(MULTIROTOR_WORDS if multirotor else GLIDER_WORDS)
    _bake_common(airframe, block)
    try:
        block[at.OUTPUT_COUNT] = count = (bake_multirotor if multirotor else bake_glider)(
            airframe, block
        )
    except NoTrim as error:
        raise NoTickError(f"{airframe.name}: {error}") from None
    name = f"bitwing_core.control.{MULTIROTORS[count] if multirotor else 'glider'}_tick"
    name, tick = own_tick(modules) or (name, TICKS[name])
    block[at.ARITHMETIC], block[at.ARITHMETIC_HIGH] = fingerprint(tick)
    baked.parts.append(Part(name, "multirotor" if multirotor else "glider", {}, [], block))
    return Flyable(baked, tick)


class NoTickError(InputError):
    """The control tick cannot fly this airframe."""


def no_tick(airframe: Airframe) -> NoTickError:
    """The error for an airframe that bakes with no tick."""
    return NoTickError(why_no_tick(airframe))


def _bake_common(airframe: Airframe, block: "array[int]") -> None:
    control, sensors = airframe.control, airframe.control.sensors
    block[KIND], block[at.DOWN + 2] = at.CONTROL_BLOCK, 1 << 28
    block[at.RADIO_AGE] = block[at.IMU_AGE] = MAX_AGE_US
    density = airframe.field_density_kg_m3
    block[at.THINNESS] = word((SEA_LEVEL_AIR.density_kg_m3 / density).sqrt(), 14)
    block[at.PERIOD], block[at.RING_KIB] = (
        word(10**6 / control.rate_hz, 0),
        word(control.ring_kib, 0),
    )
    block[at.CHANNEL_CENTRE] = word(sensors.channel_low_counts + sensors.channel_high_counts, 0)
    block[at.CHANNEL_GAIN] = word(
        at.ONE / (sensors.channel_high_counts - sensors.channel_low_counts)
    )
    block[at.RADIO_TIMEOUT] = word(control.radio_timeout_s * 10**6, 0)
    block[at.TILT_GAIN] = word(control.tilt_correction_per_s)
    for start, bias, counts_per_unit, bits, jump in (
        (at.GYRO_SENSOR, sensors.gyro_bias_counts, sensors.gyro_counts_per_rad_s, 16, _GYRO_JUMP),
        (
            at.ACCEL_SENSOR,
            sensors.accel_bias_counts,
            fraction(sensors.accel_counts_per_g),
            12,
            _ACCEL_JUMP,
        ),
    ):
        matrix, shift = fitted(
            [entry * 2**bits / counts_per_unit for entry in _mounting(sensors.mounting_rad)], 14
        )
        words = [*(word(count, 0) for count in bias), *matrix, shift, round(jump * counts_per_unit)]
        block[start : start + at.SENSOR_WORDS] = array("i", words)


def _mounting(angles_rad: Vector) -> list[Fraction]:
    """Row by row, the matrix that turns the sensor's axes into the body's."""
    rows = (
        to_body(from_euler(*angles_rad), vector([n == row for n in range(3)])) for row in range(3)
    )
    return [fraction(entry) for row in rows for entry in row]
