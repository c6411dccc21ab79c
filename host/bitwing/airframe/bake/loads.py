"""Bakes where a part sits on the body, for the kernels that give its force and torque."""

import math
from array import array
from collections.abc import Iterable, Sequence
from fractions import Fraction

from bitwing.airframe.scaling import TWO, WORDS_PER_RAD, fitted, fraction
from bitwing.models.camber import Camber
from bitwing.models.propeller import COLUMNS, PropellerTable
from bitwing.models.protocol import load_at
from bitwing.models.rotor import RotorModel
from bitwing.models.surface import SurfaceModel
from bitwing.physics.vector import ORIGIN, Vector, cross
from bitwing.units import PI
from bitwing_core.exact.errors import InvalidTable
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128
from bitwing_core.fixed.products import LOW_BITS
from bitwing_core.flight import polar, propeller
from bitwing_core.flight.air import MAX_VELOCITY
from bitwing_core.flight.rotor import MAX_SPEED
from bitwing_core.scales import DENSITY_KG_M3, RATE_RAD_S, VELOCITY_M_S

# `wing_load` holds the flow in Q19, and each force, as rho V^2 C, in Q10.
_FLOW_BITS = 19
_PRESSURE_BITS = 10
# Its camber counts deflection in quarter turns, and allows for lift coefficients up to this.
_QUARTER_TURN_RAD = PI / 2
_MOST_LIFT = 4
# A table that is steeper than this, from one cell to the next, would miss the error bound.
_MAX_STEP = Fraction(1, 8)
# So would one that changes by more than this from row to row, and that one is given more rows.
_MAX_ROW_STEP = Fraction(1, 4)


def _wide(values: Iterable[Fix128], bits: int) -> list[int]:
    """Constants for `dot_wide`."""
    words = [round(fraction(value) * TWO ** (bits - 16 + LOW_BITS)) for value in values]
    return [half for word in words for half in divmod(word, 1 << LOW_BITS)]


def _paired(first: Vector, second: Vector, factors: tuple[Fraction, Fraction]) -> list[Fraction]:
    pairs = zip(first, second, strict=True)
    return [
        fraction(value) * factor
        for pair in pairs
        for value, factor in zip(pair, factors, strict=True)
    ]


def add_geometry(block: "array[int]", halves: Sequence[SurfaceModel]) -> dict[str, int]:
    """The halves are mirror images, so they come to the same scales."""
    block[polar.LAST_MOUNT] = len(halves) - 1
    bits: dict[str, int] = {}
    for surface in halves:
        chord, lift = (
            load_at(surface.position_m, axis, ORIGIN)
            for axis in (surface.chord_axis, surface.lift_axis)
        )
        block.append(math.ceil(fraction(surface.max_deflection_rad) * WORDS_PER_RAD))
        shifting = surface.control_effectiveness - surface.camber.stall_delay
        block.append(round(fraction(shifting) * 2**30))
        # The flow along an axis from a rotation is the rate times that axis's own moment arm.
        for load, sign in ((chord, 1), (lift, -1)):
            for axis, scale in zip(load, (VELOCITY_M_S, RATE_RAD_S), strict=True):
                block.extend(_wide((value * sign for value in axis), 32 + _FLOW_BITS - scale.bits))
        half_area = fraction(surface.area_m2) / 2 / 2**_PRESSURE_BITS
        camber, peak_moment = _camber(surface.camber)
        per_share = half_area * fraction(surface.camber.chord_m) * peak_moment
        couple = [fraction(v) * per_share for v in cross(surface.chord_axis, surface.lift_axis)]
        forces, torques = (
            _paired(*pair, (half_area, half_area)) for pair in zip(chord, lift, strict=True)
        )
        force_shift = bits.setdefault("force_n", fitted(forces, 15)[1] - 16) + 16
        torque_shift = bits.setdefault("moment_nm", fitted(torques + couple, 15)[1] - 16) + 16
        block.extend(round(value * TWO**force_shift) for value in forces)
        block.extend(round(value * TWO**torque_shift) for value in torques)
        block.extend([int(surface.has_camber), *camber])
        block.extend(round(value * TWO**torque_shift) for value in couple)
    return bits


def _camber(camber: Camber) -> tuple[list[int], Fraction]:
    """The fields from FLAP_LIFT to FLAP_MOMENT, and a moment coefficient that is never passed."""
    lift = fraction(camber.lift_per_rad) * _QUARTER_TURN_RAD
    induced = lift * fraction(camber.induced_drag_factor)
    drag = fraction(camber.drag_per_square_rad) * _QUARTER_TURN_RAD**2
    at_no_lift, per_lift = map(fraction, camber.moment)
    deflected = fraction(camber.moment_per_rad) * _QUARTER_TURN_RAD
    peak = abs(at_no_lift) + abs(per_lift) * _MOST_LIFT + abs(deflected)
    shares = [term / peak if peak else term for term in (at_no_lift, per_lift, deflected)]
    fields = zip((lift, induced, drag, *shares), (25, 28, 28, 28, 32, 30), strict=True)
    words = [round(value * TWO**bits) for value, bits in fields]
    if max(map(abs, words)) >> 31:
        raise InvalidTable("has a polar too steep for its control; lower control_max_lift_share")
    return words, peak


def add_mounts(
    block: "array[int]", rotors: Sequence[RotorModel], speed_bits: int
) -> dict[str, int]:
    """Adds `rotor_load`'s table and mounts to a block. Gives the fraction bits of its results."""
    diameter = fraction(rotors[0].diameter_m)
    table = rotors[0].table.with_finer_rows(_row_factor(rotors[0].table))
    thrusts, thrust_bits = fitted([fraction(value) for value in table.thrust], 29)
    torques, torque_bits = fitted([fraction(value) for value in table.torque], 29)
    _check_smooth(thrusts)
    _check_smooth(torques)
    # What one word of the kernel's C rho n^2 is worth, in newtons and in newton metres.
    unit = diameter**4 * TWO ** (88 - 2 * speed_bits - DENSITY_KG_M3.bits)
    torque_worth = unit * diameter / TWO**torque_bits if any(torques) else Fraction(0)
    worth = unit / TWO**thrust_bits, torque_worth

    pushes = [(rotor.on_body(ONE, ZERO), rotor.on_body(ZERO, ONE)) for rotor in rotors]
    forces, force_bits = fitted(
        [fraction(v) * worth[0] for push, _ in pushes for v in push.force_n], 15
    )
    moments, moment_bits = fitted(
        [v for a, b in pushes for v in _paired(a.torque_nm, b.torque_nm, worth)], 15
    )
    start = propeller.MOUNTS + len(rotors) * propeller.MOUNT_WORDS
    block.extend(
        [len(rotors) - 1, start, *_lookup(table, diameter, block[MAX_SPEED], speed_bits), 0]
    )
    for n in range(len(rotors)):
        block.extend(forces[3 * n : 3 * n + 3] + moments[6 * n : 6 * n + 6])
    block.extend(word for pair in zip(thrusts, torques, strict=True) for word in pair)
    return {"force_n": force_bits - 16, "moment_nm": moment_bits - 16}


def _row_factor(table: PropellerTable) -> int:
    """Into how many steps each step in speed must be split."""
    factor = 1
    for grid in (table.thrust, table.torque):
        values = [fraction(value) for value in grid]
        steps = (abs(a - b) for a, b in zip(values, values[COLUMNS:], strict=False))
        if step := max(steps, default=0):
            factor = max(factor, math.ceil(step / max(map(abs, values)) / _MAX_ROW_STEP))
    return factor


def _check_smooth(words: list[int]) -> None:
    for at, word in enumerate(words):
        ends_row = (at + 1) % COLUMNS == 0
        neighbours = [] if ends_row else words[at + 1 : at + 2]
        if any(abs(other - word) > _MAX_STEP * max(map(abs, words)) for other in neighbours):
            raise InvalidTable(
                f"has a coefficient that changes by more than {_MAX_STEP} of its peak "
                f"within 1/{propeller.ADVANCE_CELLS} of the range of advance_ratio"
            )


def _lookup(
    table: PropellerTable, diameter: Fraction, max_speed: int, speed_bits: int
) -> list[int]:
    """The fields from INFLOW_REACH to LAST_ROW."""
    if len(table.thrust) == 1:
        return [0] * 6
    # The inflow, in words, at which one word of speed is at the end of the table.
    per_speed = (
        fraction(table.max_advance_ratio) * diameter * TWO ** (VELOCITY_M_S.bits - speed_bits)
    )
    reach = min(math.ceil(per_speed * max_speed), MAX_VELOCITY)
    shift = 30 - reach.bit_length()
    gain = round(TWO ** (30 - shift) / per_speed)
    rows = len(table.thrust) // COLUMNS - 1
    low = min(round(fraction(table.low_rev_per_s) * TWO**speed_bits), 1 << 30)
    row_gain = round(
        fraction(table.rows_per_rev_per_s) * TWO ** (36 + propeller.SHARE_BITS - speed_bits)
    )
    if row_gain >> 31:
        raise InvalidTable("has sweeps whose speeds are too close together; keep one of them")
    return [reach, shift, gain, low, row_gain, max((rows << propeller.SHARE_BITS) - 1, 0)]
