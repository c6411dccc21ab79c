"""A blade's chord and twist along its radius: UIUC's geometry, APC's PE0 and AeroDyn 15's blade."""

from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.models.blades import BladeNode
from bitwing.readers.blocks import Block, by_pattern, headed_blocks, read_lines
from bitwing.readers.propellers import diameter_in_name, one_diameter
from bitwing.units import INCH, PI
from bitwing_core.exact.fix128 import Fix128

_ROLES = by_pattern(
    {
        "radius": "r_r|station|blspn",
        "chord": "c_r|chord|blchord",
        "twist": "(beta|twist)(_deg|_rad)?|bltwist",
        "polar": "blafid",
    }
)


class Geometry(NamedTuple):
    diameter_m: Fix128
    nodes: list[BladeNode]


def geometry_block(path: Path) -> Block | None:
    blocks = headed_blocks(str(path), read_lines(path), _ROLES, ("radius", "chord", "twist"))
    if len(blocks) > 1:
        raise InputError(f"{blocks[1].place}: a second blade; keep one in each file")
    return blocks[0] if blocks else None


def read_geometry(path: Path, diameter_m: Fix128 | None = None) -> Geometry:
    block = geometry_block(path)
    if block is None:
        raise InputError(f"{path}, line 1: no blade; it needs the headings r/R, c/R and beta")
    layout, pair = block.heading("radius"), block.heading("chord")
    if (layout == "r_r") != (pair == "c_r"):
        raise InputError(f"{block.place}: the radius and chord differ in unit; use r/R and c/R")
    radii, chords = (
        block.numbers(k, 0, 1 if layout == "r_r" else 500) for k in ("radius", "chord")
    )
    for (inner, outer), row in zip(pairwise(radii), block.table.rows[1:], strict=True):
        if inner >= outer:
            raise InputError(f"{path}, line {row.line}: the radius must rise from root to tip")
    if len(radii) < 2:
        raise InputError(f"{block.place}: a blade needs two rows or more")
    named, tip, root = diameter_in_name(path), Fraction(1), Fraction(0)
    if layout.startswith("station"):
        named, tip = 2 * radii[-1] * INCH, radii[-1]
    diameter = one_diameter({path: named}, diameter_m)
    if layout.startswith("blspn"):
        # AeroDyn counts from the blade's root, and leaves the hub to another file.
        tip = Fraction(diameter.raw, 2 << 64)
        root = tip - radii[-1]
        if root < 0:
            raise InputError(f"{block.place}: the blade is longer than the rotor's radius")
    twists, in_rad = block.numbers("twist", -180, 180), block.heading("twist").endswith("rad")
    polars = (
        block.numbers("polar", 1, 64) if "polar" in block.columns else [Fraction(1)] * len(radii)
    )
    return Geometry(
        diameter,
        [
            BladeNode(
                Fix128((root + radius) / tip),
                Fix128(chord / tip),
                Fix128(twist if in_rad else twist * PI / 180),
                int(polar) - 1,
            )
            for radius, chord, twist, polar in zip(radii, chords, twists, polars, strict=True)
        ],
    )
