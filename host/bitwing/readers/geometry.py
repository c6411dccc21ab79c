"""A blade's chord and twist along its radius: UIUC's geometry, APC's PE0 and AeroDyn 15's blade."""

import re
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.models.blades import BladeNode
from bitwing.notes import LeftOut
from bitwing.readers.blocks import Block, Tables, by_pattern, headed_blocks, read_lines
from bitwing.readers.stated import (
    blade_count,
    diameter_in_name,
    diameter_in_text,
    is_same_size,
    millimetres,
    name_notes,
    one_diameter,
)
from bitwing.units import LENGTHS, PI
from bitwing_core.exact.fix128 import Fix128

_LENGTH = f"(?:_(?:{'|'.join(LENGTHS)}))"
_ROLES = by_pattern(
    {
        "radius": f"r_r|(station|blspn){_LENGTH}?|(r|radius){_LENGTH}",
        "chord": f"c_r|(chord|blchord){_LENGTH}?|c{_LENGTH}",
        "twist": "(beta|twist|bltwist)(_deg|_rad)?",
        "polar": "blafid",
    }
)
_NODE_COUNT = re.compile(r"^[ \t]*(\d{1,9})[ \t]+NumBlNds\b", re.IGNORECASE | re.MULTILINE)
_AEROFOIL = re.compile(r"^ *AIRFOIL\d: *[\d.]+, *(\S+)", re.MULTILINE)
_INERTIA = re.compile(r"MOMENT OF INERTIA \(Kg-M\*\*2\) *= *([\d.]+)")


class Geometry(NamedTuple):
    diameter_m: Fix128
    nodes: list[BladeNode]


class BladeFile(NamedTuple):
    """`blades` is their count, if the file states it. `unused` lists what else it states."""

    geometry: Geometry
    blades: int | None
    unused: list[str]
    notes: list[str]

    def counted(self, given: int | None) -> tuple[int | None, list[str]]:
        """The count of blades that is given, or else the file's; and a note if they disagree."""
        if given and self.blades and given != self.blades:
            return given, [f"The file states {self.blades} blades, but your {given} are used."]
        return given or self.blades, []

    def polar_notes(self, polars: int) -> list[str]:
        """A note if the file numbers several aerofoils, and there is one polar for them all."""
        aerofoils = len({node.polar for node in self.geometry.nodes})
        if polars > 1 or aerofoils == 1:
            return []
        return [f"The file numbers {aerofoils} aerofoils, but one polar serves them all."]


def _tables(path: Path, lines: list[str]) -> Tables:
    return headed_blocks(str(path), lines, _ROLES, [("radius", "chord", "twist")])


def holds_geometry(path: Path) -> bool:
    """Whether the file has a table of a blade's shape."""
    return bool(_tables(path, read_lines(path)).blocks)


def read_geometry(path: Path, diameter_m: Fix128 | None = None) -> Geometry:
    """The blade's shape alone. A diameter that is given takes the place of the file's."""
    return read_blade_file(path, diameter_m).geometry


def read_blade_file(path: Path, diameter_m: Fix128 | None = None) -> BladeFile:
    """The blade's shape, with all else that its file states."""
    lines = read_lines(path)
    text = "\n".join(lines)
    blocks, notes = _tables(path, lines)
    if not blocks:
        raise InputError(f"{path}, line 1: no blade; it needs the headings r/R, c/R and beta")
    if len(blocks) > 1:
        raise InputError(f"{blocks[1].place}: a second blade; keep one in each file")
    block = _announced_rows(blocks[0], notes)
    radii, chords = _lengths(block)
    stated = diameter_in_text(text)
    tip = Fraction(1)
    root = Fraction(0)
    layout = block.heading("radius")
    if layout != "r_r" and not layout.startswith("blspn"):
        tip = _tip_m(block, radii[-1], stated, notes)
        stated = 2 * tip
    named = diameter_in_name(path)
    notes += name_notes(stated, named)
    diameter, disagreements = one_diameter({path: stated or named}, diameter_m)
    if layout.startswith("blspn"):
        # AeroDyn counts from the blade's root, and leaves the hub to another file.
        tip = Fraction(diameter.raw, 2 << 64)
        root = tip - radii[-1]
        if root < 0:
            raise InputError(f"{block.place}: the blade is longer than the rotor's radius")
    twist_unit = 1 if block.heading("twist").endswith("rad") else PI / 180
    twists = block.numbers("twist", -180, 180)
    polars = [Fraction(1)] * len(radii)
    if "polar" in block.columns:
        polars = block.numbers("polar", 1, 64)
    nodes = [
        BladeNode(
            Fix128((root + radius) / tip),
            Fix128(chord / tip),
            Fix128(twist * twist_unit),
            int(polar) - 1,
        )
        for radius, chord, twist, polar in zip(radii, chords, twists, polars, strict=True)
    ]
    unused = [f"aerofoil {name}" for name in _AEROFOIL.findall(text)]
    unused += [f"inertia {value} kg m^2" for value in _INERTIA.findall(text)]
    unused += dict.fromkeys(block.unused_headings)
    count = blade_count(path, text)
    return BladeFile(Geometry(diameter, nodes), count, unused, notes + disagreements)


def _announced_rows(block: Block, notes: list[str]) -> Block:
    """AeroDyn reads as many rows as NumBlNds says. Adds to the notes."""
    found = _NODE_COUNT.search(block.above)
    count = int(found[1]) if found else len(block.rows)
    if count > len(block.rows):
        raise InputError(
            f"{block.place}: NumBlNds is {count}, but {len(block.rows)} rows follow; "
            "correct the count or restore the rows"
        )
    notes += LeftOut(f"NumBlNds is {count}", (row.line for row in block.rows[count:])).notes()
    return block._replace(rows=block.rows[:count])


def _lengths(block: Block) -> tuple[list[Fraction], list[Fraction]]:
    """The radii and chords: in metres, or for r/R and c/R, as shares of the tip's radius."""
    is_share = block.heading("radius") == "r_r"
    if is_share != (block.heading("chord") == "c_r"):
        raise InputError(f"{block.place}: the radius and chord differ in unit; use r/R and c/R")
    # With no unit, APC's stations are in inches and AeroDyn's in metres.
    unit = "in" if block.heading("radius").startswith("station") else "m"
    columns = []
    for role in ("radius", "chord"):
        unit = next((u for u in LENGTHS if block.heading(role).endswith(f"_{u}")), unit)
        size = LENGTHS[unit]
        values = block.numbers(role, 0, 1 if is_share else int(500 / size), is_share)
        columns.append([value * size for value in values])
    radii, chords = columns
    if len(radii) < 2:
        raise InputError(f"{block.place}: a blade needs two rows or more")
    for (inner, outer), row in zip(pairwise(radii), block.rows[1:], strict=True):
        if inner >= outer:
            raise InputError(
                f"{block.source}, line {row.line}: the radius must rise from root to tip"
            )
    return radii, chords


def _tip_m(block: Block, last_m: Fraction, stated_m: Fraction | None, notes: list[str]) -> Fraction:
    """The last station, unless the file states a larger diameter. Adds to the notes."""
    if not stated_m or is_same_size(stated_m, 2 * last_m):
        return last_m
    sizes = (
        f"stations end at {millimetres(last_m)}, "
        f"and the file states a radius of {millimetres(stated_m / 2)}"
    )
    if 2 * last_m > stated_m:
        raise InputError(f"{block.place}: the {sizes}; correct one of them")
    notes.append(f"The {sizes}, so the blade lacks its tip.")
    return stated_m / 2
