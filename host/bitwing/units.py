"""The units that modellers use, named by the end of a key or a column heading."""

from contextlib import suppress
from decimal import Decimal
from fractions import Fraction

from bitwing.errors import InputError
from bitwing_core.exact import cordic
from bitwing_core.exact.fix128 import Fix128

PI = Fraction(cordic.PI, 1 << 64)
INCH = Fraction("0.0254")
POUND = Fraction("0.45359237")
MILE_PER_HOUR = Fraction("0.44704")
_ONE = Fraction(1)
# In metres.
LENGTHS = {"m": _ONE, "cm": _ONE / 100, "mm": _ONE / 1000, "in": INCH, "ft": 12 * INCH}

# For each SI ending, its alternatives and their sizes. Longer endings come before their own tails.
_ALTERNATIVES: dict[str, dict[str, Fraction]] = {
    "_w_m2": {},
    "_kg_m3": {},
    "_per_rad": {"_per_deg": 180 / PI},
    "_rev_per_s": {"_rpm": _ONE / 60},
    "_rad_s": {"_deg_s": PI / 180, "_rpm": PI / 30},
    "_m_s": {"_km_h": _ONE * 5 / 18, "_mph": MILE_PER_HOUR},
    "_kg_m2": {"_g_cm2": _ONE / 10**7, "_g_mm2": _ONE / 10**9},
    "_m3": {"_l": _ONE / 1000, "_cm3": _ONE / 10**6},
    "_ah": {"_mah": _ONE / 1000},
    "_ohm": {"_milliohm": _ONE / 1000},
    "_pa": {"_hpa": _ONE * 100},
    "_rad": {"_deg": PI / 180},
    "_m2": {"_dm2": _ONE / 100, "_cm2": _ONE / 10**4, "_in2": INCH**2, "_ft2": (12 * INCH) ** 2},
    "_m": {f"_{unit}": size for unit, size in LENGTHS.items() if unit != "m"},
    "_kg": {"_g": _ONE / 1000, "_oz": POUND / 16, "_lb": POUND},
}
# No physical value comes near this power of ten, and far beyond it exact conversion is slow.
_MAX_EXPONENT = 60


def spellings(name: str) -> dict[str, Fraction]:
    """Each way to name an SI quantity, with the size of that way's unit."""
    for ending, alternatives in _ALTERNATIVES.items():
        if name.endswith(ending):
            stem = name.removesuffix(ending)
            return {name: _ONE} | {stem + other: size for other, size in alternatives.items()}
    return {name: _ONE}


def exact_number(value: object) -> Fraction:
    """An int, or a decimal as it was typed."""
    if isinstance(value, bool) or not isinstance(value, int | Decimal):
        raise ValueError(f"must be a number, not {value!r}")
    decimal = Decimal(value)
    if not decimal.is_finite() or decimal.adjusted() > _MAX_EXPONENT:
        raise ValueError("must be a finite number of ordinary size")
    return Fraction(decimal) if decimal.adjusted() > -_MAX_EXPONENT else Fraction(0)


def number(option: str, text: str, low: int, high: int) -> Fix128:
    """An option's decimal, read exactly."""
    with suppress(ValueError, OverflowError):
        if low <= Fix128(text) <= high:
            return Fix128(text)
    raise InputError(f"{option} is {text!r}; it must be a number from {low} to {high:,}")
