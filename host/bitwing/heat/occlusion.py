"""How much of one part another hides. Seen from any side, a part is a disk."""

from bitwing.models.protocol import clamp
from bitwing.physics.arrays import FixArray
from bitwing.physics.vector import Vector, advanced, dot, subtract
from bitwing_core.exact.fix128 import ONE, PI, ZERO, Fix128

# A shape is a centre and a radius. One of no radius neither hides nor is hidden.
SHAPE_SIZE = 4


def covered(own_m: Fix128, other_m: Fix128, apart_m: Fix128) -> Fix128:
    """The share of a disk that another covers, given their radii."""
    if apart_m >= own_m + other_m:
        return ZERO
    if apart_m <= abs(own_m - other_m):
        return ONE if other_m >= own_m else other_m * other_m / (own_m * own_m)
    # Each disk gives a segment, on its side of their common chord.
    chord_m = (apart_m + (own_m * own_m - other_m * other_m) / apart_m) >> 1
    lens = _segment(own_m, chord_m) + _segment(other_m, apart_m - chord_m)
    return clamp(lens / (PI * own_m * own_m), ZERO, ONE)


def _segment(radius_m: Fix128, chord_m: Fix128) -> Fix128:
    cosine = clamp(chord_m / radius_m, -ONE, ONE)
    return radius_m * radius_m * (cosine.acos() - cosine * (ONE - cosine * cosine).sqrt())


def hidden(shapes: FixArray, part: int, towards: Vector, spread: Fix128) -> Fix128:
    """The most that any one part ahead hides, when its shadow widens by `spread` per metre."""
    own = shapes.part(part * SHAPE_SIZE, SHAPE_SIZE)
    most = ZERO
    if own[3] == ZERO:
        return ZERO
    centre = Vector(own[0], own[1], own[2])
    for at in range(0, len(shapes), SHAPE_SIZE):
        offset = subtract(Vector(shapes[at], shapes[at + 1], shapes[at + 2]), centre)
        lead_m = dot(offset, towards)
        if lead_m > own[3] >> 20 and shapes[at + 3] != ZERO:
            aside = advanced(offset, towards, -lead_m)
            shadow_m = shapes[at + 3] + lead_m * spread
            square = dot(aside, aside)
            reach = own[3] + shadow_m
            if square < reach * reach:
                most = max(most, covered(own[3], shadow_m, square.sqrt()))
                if most == ONE:
                    break
    return most
