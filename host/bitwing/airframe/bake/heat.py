"""Bakes the constants with which the board estimates a winding's temperature."""

import math
from array import array
from fractions import Fraction

from bitwing.airframe.rotors import RotorSection
from bitwing.airframe.scaling import TWO, fraction
from bitwing_core.exact.errors import InvalidTable
from bitwing_core.exact.fix128 import ONE, ZERO
from bitwing_core.flight.propeller import WINDING
from bitwing_core.flight.rotor import MAX_THRUST

# The most that copper loss, or friction, may add in the steady state. Thrust is limited to keep it.
_MOST_RISE_K = 4000
_LEAST_STEPS_PER_TIME_CONSTANT = 17


def add_winding(block: "array[int]", bits: dict[str, int], section: RotorSection) -> None:
    """Adds the constants of `winding_temperature` to a rotor's block, if it has thermal keys."""
    if (winding := section.winding) is None:
        return
    resistance = fraction(winding.node.resistance_k_w)
    per_amp = fraction((winding.node.resistance_k_w / winding.motor.conductance_s).sqrt()) * 2**24
    idle = fraction(winding.current_a(ZERO)) * per_amp
    per_word = (fraction(winding.current_a(ONE)) * per_amp - idle) / TWO ** bits["thrust_n"]
    room = math.isqrt(_MOST_RISE_K << 48) - idle
    friction_k = fraction(winding.friction_w(ONE)) * resistance
    if room <= per_word or friction_k * fraction(section.max_speed_rev_per_s) > _MOST_RISE_K:
        raise InvalidTable("has a motor that would melt with no load; check thermal_resistance_k_w")
    most = min(block[MAX_THRUST], int(room / per_word)) if per_word else block[MAX_THRUST]
    constant_us = fraction(winding.node.time_constant_s) * 10**6
    longest = max(min(int(constant_us / _LEAST_STEPS_PER_TIME_CONSTANT), 10**6), 1)
    if longest * 16 >= constant_us:
        raise InvalidTable("has a motor that heats at once; check heat_capacity_j_k")
    thrust_shift = 31 - most.bit_length()
    step_shift = 31 - longest.bit_length()
    constants = (
        most,
        thrust_shift,
        per_word * TWO ** (30 - thrust_shift),
        idle,
        friction_k * TWO ** (46 - bits["speed_rev_per_s"]),
        longest,
        step_shift,
        TWO ** (65 - step_shift) / constant_us,
    )
    block[WINDING] = len(block)
    block.extend(round(Fraction(constant)) for constant in constants)
