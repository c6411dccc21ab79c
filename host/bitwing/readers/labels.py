"""What is printed on a motor and on a battery.

Each reader raises `ValueError` with the reason, in words that follow the quoted text.
"""

import re
import unicodedata
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from bitwing.models.sized_motor import Stator

_STATOR = r"(\d\d)(\d\d(?:[.,]\d)?)"
_STATOR_DIAMETERS_MM = (6, 99)
_LEAST_HEIGHT_MM = 1
_MOTOR_EXAMPLE = 'such as "2207 1750Kv"'
_KVS = 20, 100_000
_NUMBER = r"(?<![\d.,-])(\d{1,6}(?:[.,]\d{1,3})?)"
_MOST_CELLS = 24
_LEAST_MAH = 10
# Tried in turn. In "2207 kv1750" the unit belongs to the number that it touches.
_KV_FORMS = (
    (r"(?<![\d.])(\d{2,6})kv", r"kv(\d{2,6})\b"),
    (r"\b(\d{2,6}) kv", r"kv\W+(\d{2,6})\b"),
    (r"(?<=\d)[\s,/-]+(\d{2,6})\s*$",),
)
_NOMINAL_CELL_V = Decimal("3.7")


class MotorLabel(NamedTuple):
    stator: Stator
    kv_rpm_per_v: int


class BatteryLabel(NamedTuple):
    """`chemistry` is lipo, lihv or li-ion."""

    cells: int
    capacity_mah: Decimal
    c_rating: Decimal | None
    chemistry: str


def _plain(text: str) -> str:
    """In lower case, and with no mark between the thousands of a number before its unit."""
    text = unicodedata.normalize("NFKC", text).lower()
    return re.sub(r"(?<![\d.,])(\d\d?)[.,](?=\d{3} ?(?:kv|mah))", r"\1", text)


def read_stator(text: str) -> Stator:
    """From such as 2207, 0802 or 2806.5."""
    match = re.fullmatch(_STATOR, text.strip(), re.ASCII)
    if match is None:
        raise ValueError("is not a stator's size, such as 2207 for 22 mm across and 7 mm high")
    stator = Stator(*(Fraction(each.replace(",", ".")) for each in match.groups()))
    least, most = _STATOR_DIAMETERS_MM
    if stator.diameter_mm < least or not _LEAST_HEIGHT_MM <= stator.height_mm <= stator.diameter_mm:
        raise ValueError(
            f"is no outrunner's stator: those are {least} to {most} mm across, and no higher than "
            "wide. If it is the size of the can, find the stator's: a 2830 holds a 2212"
        )
    return stator


def read_motor(text: str) -> MotorLabel:
    """From such as "2207 1750Kv", "KV920 A2212" or "2207/1750"."""
    plain = _plain(text)
    for forms in _KV_FORMS:
        kvs = [kv for form in forms for kv in re.finditer(form, plain, re.ASCII)]
        if kvs:
            break
    labels = set()
    fault = ValueError(f"must give one stator's size and its Kv, {_MOTOR_EXAMPLE}")
    for kv in kvs:
        rest = f"{plain[: kv.start()]} {plain[kv.end() :]}"
        for size in re.findall(r"(?<![\d.])\d{4}(?:[.,]\d)?(?!\d)", rest, re.ASCII):
            try:
                labels.add(MotorLabel(read_stator(size), int(kv[1])))
            except ValueError as error:
                fault = error
    if len(labels) > 1:
        raise ValueError(f"can be read in two ways; give one size and its Kv, {_MOTOR_EXAMPLE}")
    if not labels:
        raise fault
    (label,) = labels
    if not _KVS[0] <= label.kv_rpm_per_v <= _KVS[1]:
        raise ValueError(f"has a Kv of {label.kv_rpm_per_v}; it must be {_KVS[0]} to {_KVS[1]:,}")
    return label


def _number_before(unit: str, plain: str) -> Decimal | None:
    found = set(re.findall(rf"{_NUMBER} ?{unit}(?![a-z])", plain, re.ASCII))
    if len(found) > 1:
        raise ValueError(f"has more than one number in {unit.upper()}; keep one")
    return Decimal(found.pop().replace(",", ".")) if found else None


def read_battery(text: str) -> BatteryLabel:
    """From such as "4S 1500mAh", "6s1300 120C" or "14.8V 3Ah Li-ion"."""
    plain = re.sub(r"(?<=[sv])(?:\dp)?[-,]?", " ", _plain(text))
    plain = re.sub(r"(?<=\d)[ -]?cells?", "s ", plain)
    # Of two C-ratings, the second is for bursts.
    plain = re.sub(r"(?<=\d)c? ?/ ?\d+ ?c\b", "c", plain)
    if re.search("life|nimh|nicd|lead", plain):
        raise ValueError("is not a LiPo, LiHV or Li-ion; give [battery] its cells' volts yourself")
    chemistry = "lipo"
    if "hv" in plain:
        chemistry = "lihv"
    elif re.search(r"li\W?ion|li\W?lon", plain):
        chemistry = "li-ion"
    cells = _number_before("s", plain)
    volts = _number_before("v", plain)
    if cells is None and volts:
        cells = round(volts / _NOMINAL_CELL_V, 0)
    if cells and volts and not 3.55 < volts / cells < 4.45:
        raise ValueError(f"has {volts} V, which is not the voltage of {cells}S")
    capacity = _number_before("mah", plain) or 1000 * (_number_before("ah", plain) or 0)
    if not capacity and (bare := re.search(r"(?<![\d.,-])\d{3,5}(?![\d.,]| ?[cvsa])", plain)):
        capacity = Decimal(bare[0])
    if not cells or cells % 1 or not capacity:
        raise ValueError('must give the cells and the capacity, such as "4S 1500mAh"')
    if cells > _MOST_CELLS or capacity < _LEAST_MAH:
        raise ValueError(f"must have at most {_MOST_CELLS} cells, and at least {_LEAST_MAH} mAh")
    return BatteryLabel(int(cells), Decimal(capacity), _number_before("c", plain), chemistry)
