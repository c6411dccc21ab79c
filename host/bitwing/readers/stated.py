"""What a propeller's files state outside their tables: the diameter and the count of blades."""

import re
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

from bitwing.errors import InputError
from bitwing.units import INCH, LENGTHS
from bitwing_core.exact.fix128 import Fix128

# UIUC names propellers of up to 30 inches in inches, and small ones of 40 mm or more in mm.
_MOST_INCHES = 30
_LEAST_MILLIMETRES = 40
_ROUNDING = Fraction(1, 100)
_GAP = r"[ \t:=,;|\"()\[\]]{0,40}"
_UNIT = r"(?:in|mm|cm|m|ft)(?:ch|ches)?\b"
_SIZE = re.compile(
    rf"^[#!%\" \t]{{0,40}}(?:(?:prop|propeller|rotor) )?(diameter|radius)_?{_GAP}({_UNIT})?{_GAP}"
    rf"(\d{{1,5}}(?:[.,]\d{{1,9}})?){_GAP}(?:propeller radius{_GAP})?({_UNIT})?",
    re.IGNORECASE | re.MULTILINE,
)
_BLADES = re.compile(
    rf"^[#!%\" \t]{{0,40}}(?:(?:number of |n)?blades|blade count){_GAP}(\d{{1,3}})\b",
    re.IGNORECASE | re.MULTILINE,
)


def diameter_in_name(path: Path) -> Fraction | None:
    """In metres, as in apce_10x7_geom.txt, pl_57x20_geom.txt and cfnq_45p1_geom.txt."""
    found = re.search(r"(?:^|[_ -])(\d{1,3}(?:\.\d{1,3})?)(x|p(?=\d_))\d", path.name.lower())
    if not found:
        return None
    size = Fraction(found[1])
    if size > _MOST_INCHES and path.name.lower().startswith("ancf"):
        # Aeronaut's names leave out the decimal point.
        return size / 10 * INCH
    if size >= _LEAST_MILLIMETRES:
        return size / 1000
    return size * INCH if 0 < size <= _MOST_INCHES and found[2] == "x" else None


def diameter_in_text(text: str) -> Fraction | None:
    """In metres, from a line such as `Diameter: 10 in`, or APC's line RADIUS."""
    for name, unit_before, digits, unit_after in _SIZE.findall(text):
        if unit := (unit_before or unit_after).lower()[:2]:
            size = Fraction(digits.replace(",", ".")) * LENGTHS[unit]
            return 2 * size if name.lower() == "radius" else size
    return None


def blade_count(path: Path, text: str) -> int | None:
    """From a line such as `BLADES: 3`, or else a name such as da4022_9x6.75_3b or 5x4.3x3."""
    named = re.search(r"_([1-9])b_|\dx[\d.]+x([1-9])(?![\d.]?\d)", path.name.lower())
    if found := _BLADES.search(text):
        return int(found[1])
    return int(named[1] or named[2]) if named else None


def one_diameter(
    found: Mapping[Path, Fraction | None], given: Fix128 | None
) -> tuple[Fix128, list[str]]:
    """The diameter in metres that is given, or else the files'; and a note if they disagree."""
    sizes = {size: path for path, size in found.items() if size}
    if len(sizes) > 1:
        first, second, *_ = sizes.values()
        raise InputError(f"{first} and {second} are of different diameters; give one propeller")
    if given:
        return given, diameter_notes(next(iter(sizes), None), float(given))
    if not sizes:
        raise InputError(
            f"{next(iter(found))}: its name gives no diameter; give --diameter-in or "
            "--diameter-mm (diameter_in or diameter_mm in an airframe file)"
        )
    return Fix128(next(iter(sizes))), []


def is_same_size(stated_m: Fraction, other_m: Fraction | float) -> bool:
    """Whether two sizes differ only by rounding."""
    return abs(Fraction(other_m) - stated_m) <= _ROUNDING * stated_m


def diameter_notes(stated_m: Fraction | None, given_m: float) -> list[str]:
    """A note if the diameter that the user gave is not the file's."""
    if not stated_m or is_same_size(stated_m, given_m):
        return []
    return [
        f"The file gives a diameter of {millimetres(stated_m)}, "
        f"but your {millimetres(given_m)} is used."
    ]


def name_notes(stated_m: Fraction | None, named_m: Fraction | None) -> list[str]:
    """A note if the diameter in a file is not the one in its name."""
    if not stated_m or not named_m or is_same_size(stated_m, named_m):
        return []
    return [f"The file's own {millimetres(stated_m)} holds over its name's {millimetres(named_m)}."]


def millimetres(size_m: Fraction | float) -> str:
    """A size as a message gives it."""
    return f"{float(size_m) * 1000:.6g} mm"
