"""Exact conversions between what people write and raw Q64.64 integers."""

import math
from typing import Any

from bitwing_core.exact.errors import FixOverflow, InvalidNumber
from bitwing_core.exact.integers import divide_towards_zero

MAX_DIGITS = 1000


def raw_from(value: Any) -> int:
    """An int, str, Decimal, Fraction or float times 2^64, rounded towards zero."""
    if isinstance(value, int):
        return value << 64
    if isinstance(value, float):
        return _raw_from_float(value)
    # A Decimal goes by its text, since its ratio can be too long to work out.
    if isinstance(value, str) or hasattr(value, "as_tuple"):
        return _raw_from_text(str(value))
    if hasattr(value, "denominator"):
        return divide_towards_zero(int(value.numerator) << 64, int(value.denominator))
    if hasattr(value, "as_integer_ratio"):
        return _raw_from_float(float(value))
    raise TypeError(f"{type(value).__name__} is not a number")


def _raw_from_float(value: float) -> int:
    if not math.isfinite(value):
        raise InvalidNumber(f"{value} is not a finite number")
    mantissa, exponent = math.frexp(value)
    whole, shift = int(math.ldexp(mantissa, 53)), exponent + 11
    return whole << shift if shift >= 0 else divide_towards_zero(whole, 1 << -shift)


def _is_whole(text: str) -> bool:
    digits = text[1:] if text[:1] in ("+", "-") else text
    return digits != "" and digits.strip("0123456789") == ""


def _raw_from_text(text: str) -> int:
    if len(text) > MAX_DIGITS:
        raise InvalidNumber(f"a number may have at most {MAX_DIGITS} characters")
    mantissa, marker, exponent = text.strip().lower().partition("e")
    whole, _, decimals = mantissa.partition(".")
    signed_decimals = decimals[:1] in ("+", "-")
    if signed_decimals or not _is_whole(whole + decimals) or (marker and not _is_whole(exponent)):
        raise InvalidNumber(f"'{text}' is not a decimal number")
    digits, power = int(whole + decimals), int(exponent or "0") - len(decimals)
    if digits == 0 or power < -MAX_DIGITS - 20:
        return 0
    if power > 19:
        raise FixOverflow(f"{text} is outside the range of Fix128, +-2^63")
    return divide_towards_zero((digits << 64) * 10 ** max(power, 0), 10 ** max(-power, 0))


def text_from(raw: int) -> str:
    """The shortest decimal that reads back as `raw`."""
    size, places = abs(raw), 0
    while True:
        scale: int = 10**places
        digits = -(-size * scale >> 64)
        if (digits << 64) // scale == size:
            break
        places += 1
    sign = "-" if raw < 0 else ""
    return sign + str(digits // scale) + ("." + str(digits % scale + scale)[1:] if places else "")
