"""Lift and drag at any angle, from a baked table of parabolas.

The circle has 64 equal cells, split further at the curves' corners. An index gives the first
segment of each cell.
"""

from bitwing_core.fixed.trigonometry import TURN
from bitwing_core.fixed.words import (
    DRAG,
    HEADER_WORDS,
    KIND,
    LIFT,
    SURFACE_BLOCK,
    Between,
    Words,
    kernel,
    refuse_block,
    stated,
    view,
)

CELL_BITS = 22
CELLS = TURN >> CELL_BITS
MAX_SPLITS = 31

# A surface's block holds the index, the segments and a last START of one turn. GEOMETRY says where
# the mounts for `wing_load` follow.
GEOMETRY, LAST_MOUNT, INDEX = range(HEADER_WORDS, HEADER_WORDS + 3)
SEGMENTS = INDEX + CELLS

# A segment holds START, PACE = 2^31 / its width, and a parabola each for lift and drag.
START, PACE, LIFT_CURVE, DRAG_CURVE, SEGMENT_WORDS = 0, 1, 2, 4, 6
# A parabola is BASE + SLOPE t + bend t^2, for t from 0 to 1 along the segment. Both words are in
# Q28, and the lowest bits of SLOPE also hold the bend, in Q14 and offset by BEND_ZERO.
BASE, SLOPE = 0, 1
BEND_ZERO = 1 << 13
_LAST_SEARCH = (MAX_SPLITS + 1) * SEGMENT_WORDS + 1


def _parabola(segment: Words, curve: int, along: int) -> int:
    packed = segment[curve + SLOPE]
    bend = (packed & (2 * BEND_ZERO - 1)) - BEND_ZERO
    return ((((bend * along >> 1) + packed) >> 14) * along >> 1) + segment[curve + BASE]


@stated(takes=(Between(0, TURN - 1),))
def _look_up(surface: Words, angle: int) -> tuple[int, int]:
    first = surface[INDEX + (angle >> CELL_BITS)]
    segment = view(surface, first)
    if angle >= segment[SEGMENT_WORDS + START]:
        # A binary search, which near the end starts early so as to stay inside the table.
        segment = view(surface, min(first, surface[GEOMETRY] - _LAST_SEARCH))
        for leap in (16, 8, 4, 2, 1):
            if angle >= segment[leap * SEGMENT_WORDS + START]:
                segment = view(segment, leap * SEGMENT_WORDS)
    along = (angle - segment[START]) * segment[PACE] >> 16
    return _parabola(segment, LIFT_CURVE, along), _parabola(segment, DRAG_CURVE, along)


def lift_drag(surface: Words, angle: int) -> tuple[int, int]:
    """A baked surface's lift and drag coefficients in Q28, at an angle with 2^28 to the turn."""
    return _look_up(surface, angle & (TURN - 1))


@kernel
def coefficients(surface: Words, angle_of_attack: int) -> None:
    """Puts those at an `ANGLE_RAD` in surface[LIFT] and surface[DRAG], as `RATIO`."""
    if surface[KIND] != SURFACE_BLOCK:
        surface[LIFT] = surface[DRAG] = refuse_block(surface)
    else:
        surface[LIFT], surface[DRAG] = lift_drag(surface, angle_of_attack)
