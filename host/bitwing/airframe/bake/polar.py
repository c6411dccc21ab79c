"""Samples a surface's exact lift and drag into the table that the lookup kernel reads."""

import math
from array import array
from fractions import Fraction
from itertools import pairwise

from bitwing.airframe.scaling import WORDS_PER_RAD, fraction
from bitwing.models.surface import WingPolar
from bitwing_core.baked import new_block
from bitwing_core.exact.fix128 import Fix128
from bitwing_core.fixed.words import KIND, SURFACE_BLOCK
from bitwing_core.flight import TURN
from bitwing_core.flight import polar as fields

# A corner that only rounding keeps from the start of a cell needs no segment of its own.
_ROUNDING = Fraction(1, 1 << 20)


def bake_polar(polar: WingPolar) -> "array[int]":
    """A surface's block, with its lift and drag as parabolas over pieces of the whole circle."""
    cells = range(0, TURN, 1 << fields.CELL_BITS)
    # The first word past each corner starts a segment, so that none straddles a corner.
    bends = map(fraction, (*polar.corners_rad(), polar.working_range_rad()[0]))
    starts = sorted({*cells, *(math.ceil(b * WORDS_PER_RAD - _ROUNDING) % TURN for b in bends)})

    block = new_block(fields.INDEX)
    block[KIND] = SURFACE_BLOCK
    block.extend(fields.SEGMENTS + starts.index(cell) * fields.SEGMENT_WORDS for cell in cells)
    for start, end in pairwise([*starts, TURN]):
        block.extend(_segment(polar, start, end - start))
    block.append(TURN)
    block[fields.GEOMETRY] = len(block)
    return block


def _segment(polar: WingPolar, start: int, width: int) -> list[int]:
    pace = ((1 << 31) - 1) // width
    offsets = (Fraction(0), Fraction(width - 1, 2), Fraction(width - 1))
    samples = [polar.coefficients(Fix128((start + offset) / WORDS_PER_RAD)) for offset in offsets]
    reach = offsets[-1] * pace / (1 << 31)
    words = [start, pace]
    for first, middle, last in zip(*samples, strict=True):
        words += _parabola(fraction(first), fraction(middle), fraction(last), reach)
    return words


def _parabola(first: Fraction, middle: Fraction, last: Fraction, reach: Fraction) -> list[int]:
    """Through three evenly spaced values, the last of which lies at t = `reach`."""
    bend = round(2 * (first - 2 * middle + last) / reach**2 * (1 << 14)) if reach else 0
    slope = (last - first) / reach - bend * reach / (1 << 14) if reach else 0
    # The kernel rounds down to Q14, and the bend's offset of half a step makes that to nearest.
    packed = (round(slope * (1 << 14) - Fraction(bend, 1 << 14)) << 14) + bend + fields.BEND_ZERO
    return [round(first * (1 << 28)), packed]
