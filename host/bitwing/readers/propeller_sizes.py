"""A propeller's size, in the ways that shops and builders write it."""

import re
import unicodedata
from fractions import Fraction

from bitwing.models.sized_propeller import MOST_BARE_INCHES, PropellerSize
from bitwing.units import INCH

_MILLIMETRE = Fraction(1, 1000)
_NUMBER = r"\d{1,4}(?:\.\d{1,4})?|\.\d{1,4}"
_UNIT = r"mm|inch(?:es)?|in|\"|''|”|′′"  # noqa: RUF001
_BLADE_WORDS = {"bi": 2, "two": 2, "tri": 3, "three": 3, "quad": 4, "four": 4}
# Only SF changes the estimate. The others name a series, a hand or a material.
_SERIES = r"sf|slow-?fl(?:y|yer)|mrp?|ep?|p|r|f|dd|cf|c?cw|v\d"
_COUNT = "|".join((r"\d", *_BLADE_WORDS))
_BLADES = rf"[x/-](?P<count>\d\d?)(?:-?blades?|b)?|-?(?P<words>{_COUNT})-?blades?"
_ENDING = rf"(?P<series>(?:-?(?:{_SERIES}))?)(?:{_BLADES})?(?P<more>(?:-?(?:{_SERIES})){{0,2}})"
_FORMS = [
    re.compile(start + _ENDING, re.ASCII)
    for start in (
        r"(?P<code>\d{4,5})",
        # No pitch is as small as 8 mm, so after millimetres one digit counts blades.
        r"(?P<diameter>\d{2,3})(?P<unit>mm)(?!x\d[\d.])",
        rf"(?P<diameter>{_NUMBER})(?P<unit>{_UNIT})?x(?P<pitch>{_NUMBER})(?P<pitch_unit>{_UNIT})?",
    )
]
_DIAMETERS_M = Fraction("0.02"), Fraction("1.6")
# With no unit, a diameter from this up is in millimetres.
_LEAST_MILLIMETRES = 45
_PITCH_RATIOS = Fraction("0.15"), Fraction("2.25")
# A code is read only as a size that is sold. The smallest propellers are the steepest.
_LEAST_SOLD_RATIO = Fraction("0.2")
_MOST_SOLD_RATIO = Fraction("1.3")
_SMALL_IN = 3
_USUAL_PITCH_RATIO = Fraction("0.8")
_MOST_BLADES = 8
_OFTEN_THREE_BLADED_M = 8 * INCH
_EXAMPLE = "write diameter x pitch x blades, such as 5x4.3x3 in inches or 65x38mm"


def _plain(text: str) -> str:
    """In lower case, with one sign for times, a decimal point and no spaces."""
    text = unicodedata.normalize("NFKC", text).lower().strip()
    text = re.sub(r"[\u00d7\u0445*]", "x", text)
    text = re.sub(r"[\u2010-\u2015]", "-", text)
    text = re.sub(r",(?=\d)", ".", text)
    # Numbers that stand apart must not run together.
    text = re.sub(r"(?<=\d)[\s,]+(?=\d)", "-", text)
    return re.sub(r"[\s,]", "", text)


def looks_like_size(text: str) -> bool:
    """Whether it is meant as a size, even a faulty one, and not as a file's name."""
    return bool(re.fullmatch(r"[-+.]?\d([^._/\\]|\.\d|/\d)*", _plain(text)))


def read_propeller_size(text: str, blades: int | None = None) -> PropellerSize:
    """`blades` serves if the text has no count. Raises `ValueError` with words to follow it."""
    plain = _plain(text)
    match = next(filter(None, (form.fullmatch(plain) for form in _FORMS)), None)
    if match is None:
        raise ValueError(f"is not a propeller's size; {_EXAMPLE}")
    found = match.groupdict()
    notes = []
    if "code" in found:
        diameter_m, pitch_m = _from_code(found["code"])
    elif "pitch" in found:
        diameter_m, pitch_m = _from_numbers(found)
    else:
        diameter_m = int(found["diameter"]) * _MILLIMETRE
        pitch_m = diameter_m * _USUAL_PITCH_RATIO
        notes.append(f"The pitch is a guess: {float(_USUAL_PITCH_RATIO)} of the diameter.")
    count = found["count"] or found["words"]
    stated = count and (_BLADE_WORDS.get(count) or int(count))
    if count and blades and stated != blades:
        raise ValueError(f"has {stated} blades, but --blades is {blades}")
    if not (count or blades or "pitch" in found) and diameter_m < _OFTEN_THREE_BLADED_M:
        notes.append(f"Two blades are assumed. For three, write {text.strip()}x3.")
    blades = int(stated) if count else blades or 2
    is_slow_flyer = bool(re.search("sf|slow", found["series"] + found["more"]))
    return _checked(PropellerSize(diameter_m, pitch_m, blades, is_slow_flyer, tuple(notes)))


def _from_numbers(found: dict[str, str]) -> tuple[Fraction, Fraction]:
    """The diameter and the pitch, in metres. A unit on either serves for both."""
    diameter = Fraction(found["diameter"])
    unit = found["unit"] or found["pitch_unit"]
    if unit is None and MOST_BARE_INCHES < diameter < _LEAST_MILLIMETRES:
        raise ValueError("may be in inches or in millimetres; put in or mm after the pitch")
    unit = unit or ("in" if diameter <= MOST_BARE_INCHES else "mm")
    sizes = [_MILLIMETRE if each == "mm" else INCH for each in (unit, found["pitch_unit"] or unit)]
    return diameter * sizes[0], Fraction(found["pitch"]) * sizes[1]


def _from_code(code: str) -> tuple[Fraction, Fraction]:
    """A code leaves out the decimal points: 5043 is 5.0x4.3, and 1045 is 10x4.5."""
    head, tail = code[:2], code[2:]
    small_pitch = f"{tail[0]}.{tail[1:]}"
    readings = [(f"{head[0]}.{head[1]}", small_pitch)]
    if len(code) == 5:
        readings.append((f"{head}.{tail[0]}", f"{tail[1]}.{tail[2]}"))
    else:
        readings += [(head, small_pitch), (head, tail)]
    sold = [each for each in readings if _is_sold(*map(Fraction, each))]
    if len(sold) > 1:
        raise ValueError(f"may mean {' or '.join(map('x'.join, sold))}; write it in full")
    if not sold:
        raise ValueError(f"is not the code of a usual propeller; {_EXAMPLE}")
    diameter, pitch = map(Fraction, sold[0])
    return diameter * INCH, pitch * INCH


def _is_sold(diameter_in: Fraction, pitch_in: Fraction) -> bool:
    """Whether a shop would give it a code."""
    steepest = _PITCH_RATIOS[1] if diameter_in <= _SMALL_IN else _MOST_SOLD_RATIO
    is_usual = _LEAST_SOLD_RATIO * diameter_in <= pitch_in <= steepest * diameter_in
    return is_usual and 1 <= diameter_in <= 24


def _checked(size: PropellerSize) -> PropellerSize:
    low, high = _DIAMETERS_M
    if not low <= size.diameter_m <= high:
        raise ValueError(
            f"has a diameter of {float(size.diameter_m * 1000):g} mm; "
            f"it must be from {low * 1000} to {high * 1000} mm"
        )
    low, high = _PITCH_RATIOS
    if not low <= size.pitch_ratio <= high:
        raise ValueError(
            f"has a pitch of {float(size.pitch_ratio):.3g} diameters, and propellers have "
            f"{float(low)} to {float(high)}; {_EXAMPLE}"
        )
    if not 2 <= size.blades <= _MOST_BLADES:
        raise ValueError(f"gives {size.blades} as its blades; it must have 2 to {_MOST_BLADES}")
    return size
