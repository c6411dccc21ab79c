"""Chooses a rotor's scales so that its full range fills a word, and works out its gains."""

import math
from array import array

from bitwing.airframe.scaling import TWO, bits_to_fill, fraction, mantissa
from bitwing_core.baked import new_block
from bitwing_core.exact.fix128 import Fix128
from bitwing_core.exact.rotor import Rotor, hover_induced_velocity_m_s
from bitwing_core.fixed.words import KIND, ROTOR_BLOCK
from bitwing_core.flight import rotor as fields
from bitwing_core.flight.air import MAX_DENSITY
from bitwing_core.scales import DENSITY_KG_M3


def bake_rotor(rotor: Rotor, max_speed_rev_per_s: Fix128) -> "tuple[dict[str, int], array[int]]":
    """The gains are read off the exact model at one point: top speed in the densest air."""
    block = new_block(fields.ROTOR_WORDS)
    block[KIND] = ROTOR_BLOCK
    density = Fix128(MAX_DENSITY / TWO**DENSITY_KG_M3.bits)
    thrust_n = rotor.thrust_n(density, max_speed_rev_per_s)
    torque_nm = rotor.shaft_torque_nm(density, max_speed_rev_per_s)
    velocity_m_s = hover_induced_velocity_m_s(thrust_n, density, rotor.disk_area_m2)

    speed_bits = bits_to_fill(fraction(max_speed_rev_per_s), 29)
    speed = fraction(max_speed_rev_per_s) * TWO**speed_bits
    square_law = MAX_DENSITY * speed * speed / TWO**90
    block[fields.THRUST_GAIN], thrust_bits = mantissa(fraction(thrust_n) / square_law)
    block[fields.TORQUE_GAIN], torque_bits = mantissa(fraction(torque_nm) / square_law)

    thrust = fraction(thrust_n) * TWO**thrust_bits
    root_law = fraction(Fix128(thrust / MAX_DENSITY).sqrt()) / 4
    block[fields.SPEED_GAIN] = int(speed / 4 / root_law)
    block[fields.VELOCITY_GAIN], velocity_bits = mantissa(fraction(velocity_m_s) / root_law)
    block[fields.MAX_SPEED] = math.ceil(speed)
    block[fields.MAX_THRUST] = math.ceil(thrust)
    bits = {
        "speed_rev_per_s": speed_bits,
        "thrust_n": thrust_bits,
        "torque_nm": torque_bits,
        "velocity_m_s": velocity_bits,
        "power_w": thrust_bits + velocity_bits - 28,
    }
    return bits, block
