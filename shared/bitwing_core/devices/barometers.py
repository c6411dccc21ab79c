"""The makers' compensation formulas, in 32-bit words, to the tick's 1/16 Pa.

A name that ends in a number has so many fraction bits. Bosch's own 32-bit form moves in steps of
1 to 2 Pa, which is too coarse for a variometer.
"""

from bitwing_core.control.layout import PRESSURE, TEMPERATURE
from bitwing_core.devices.octets import big_16, big_24, has_changed, little_16, signed
from bitwing_core.fixed.words import Words, kernel, mul_high, outside

# The driver's own words are the sample, the one before, and the chip's trim.
SAMPLE_BYTES = 6
_SAMPLE_WORDS = 2
TRIM_AT = 8 * _SAMPLE_WORDS
BAROMETER_WORDS = 2 * _SAMPLE_WORDS + 6
# The parts measure from 30 to 110 or 120 kPa. Far outside that, the bytes are wrong.
_LEAST_PA, _MOST_PA = 10_000, 130_000
_BMP280_RESET = 0x80000
# About 100 degrees.
_MOST_WARMTH_8 = 250_000 << 8
# About twice the DPS310's scale factor.
_MOST_RAW = 500_000
_THIRTY_FIRST_32 = (1 << 32) // 31


def _give(block: Words, pressure_6: int, centidegrees: int) -> int:
    if outside(pressure_6, _LEAST_PA << 6, _MOST_PA << 6):
        return False
    block[PRESSURE] = pressure_6 + 2 >> 2
    block[TEMPERATURE] = centidegrees
    return True


def _bosch_trim(own: Words, n: int) -> int:
    """T1 to T3, and then P1 to P9. T1 and P1 have no sign."""
    word = little_16(own, TRIM_AT + 2 * n)
    return word if n == 0 or n == 3 else signed(word, 16)


def _times_trim(value: int, own: Words, n: int) -> int:
    """Over 2^17."""
    return mul_high(value, _bosch_trim(own, n) << 15)


def _quotient_6(dividend: int, divisor_18: int) -> int:
    """A rough quotient, and then that of what it leaves. It is zero if it is far too large."""
    short = divisor_18 >> 16
    rough = (dividend << 2) // short
    if outside(rough, 0, _MOST_PA):
        return 0
    left = dividend - mul_high(rough << 13, divisor_18 << 1)
    return (rough << 6) + (min(max(left, -1 << 18), 1 << 18) << 8) // short


@kernel
def bmp280_sample(own: Words, block: Words) -> int:
    """Sets PRESSURE (1/16 Pa) and TEMPERATURE (0.01 C). Returns whether the sample is new."""
    raw_pressure, raw_temperature = big_24(own, 0) >> 4, big_24(own, 3) >> 4
    if not has_changed(own, _SAMPLE_WORDS, _SAMPLE_WORDS):
        return False
    if raw_pressure == _BMP280_RESET and raw_temperature == _BMP280_RESET:
        return False
    rise_10 = raw_temperature - (_bosch_trim(own, 0) << 4) << 10
    fine_7 = _times_trim(rise_10, own, 1) + (_times_trim(mul_high(rise_10, rise_10), own, 2) << 2)
    # Half of `fine` above that of 25 C.
    warmth_8 = fine_7 - (128_000 << 7)
    if outside(warmth_8, -_MOST_WARMTH_8, _MOST_WARMTH_8):
        return False
    warmth_12 = warmth_8 << 4
    square = mul_high(warmth_12, warmth_12) << 2

    counts_6 = (1 << 20) - raw_pressure - (_bosch_trim(own, 6) << 4) << 6
    counts_6 -= (_times_trim(warmth_12, own, 7) >> 2) + _times_trim(square, own, 8)
    ratio_30 = (1 << 30) + (_times_trim(warmth_12, own, 4) << 1) + _times_trim(square, own, 5)
    sensitivity_13 = _times_trim(ratio_30, own, 3)
    if outside(counts_6, 0, 1 << 27):
        return False
    if sensitivity_13 < 1 << 26:
        return False
    pressure_6 = _quotient_6(mul_high(counts_6 << 3, 6250 << 18), sensitivity_13)

    pressure_13 = pressure_6 << 7
    curve_12 = _times_trim(mul_high(pressure_13, pressure_13), own, 11)
    curve_12 += (_times_trim(pressure_13, own, 10) >> 3) + (_bosch_trim(own, 9) << 8)
    return _give(block, pressure_6 + (curve_12 + 32 >> 6), (fine_7 >> 7) * 5 + 128 >> 8)


def _scaled_29(raw: int) -> int:
    """Over 253,952, which is 31 x 2^13, for oversampling by 16."""
    return (raw << 11) + mul_high(raw << 11, _THIRTY_FIRST_32)


def _horner_8(first_8: int, rest_8: int, variable_29: int) -> int:
    return first_8 + mul_high(rest_8 << 3, variable_29)


def _infineon_trim_8(own: Words, at: int) -> int:
    """One of the coefficients of 16 bits."""
    return signed(big_16(own, TRIM_AT + at), 16) << 8


@kernel
def dps310_sample(own: Words, block: Words) -> int:
    """Sets PRESSURE (1/16 Pa) and TEMPERATURE (0.01 C). Returns whether the sample is new."""
    raw_pressure, raw_temperature = signed(big_24(own, 0), 24), signed(big_24(own, 3), 24)
    # Each result is zero from a reset until it has been measured.
    if not has_changed(own, _SAMPLE_WORDS, _SAMPLE_WORDS) or not (raw_pressure and raw_temperature):
        return False
    if outside(raw_pressure, -_MOST_RAW, _MOST_RAW):
        return False
    if outside(raw_temperature, -_MOST_RAW, _MOST_RAW):
        return False
    pressure_29, temperature_29 = _scaled_29(raw_pressure), _scaled_29(raw_temperature)
    c0 = signed(big_16(own, TRIM_AT) >> 4, 12)
    c1 = signed(big_16(own, TRIM_AT + 1) & 0xFFF, 12)
    c00 = signed(big_24(own, TRIM_AT + 3) >> 4, 20) << 8
    c10 = signed(big_24(own, TRIM_AT + 5) & 0xFFFFF, 20) << 8
    c01, c11 = _infineon_trim_8(own, 8), _infineon_trim_8(own, 10)
    c20, c21 = _infineon_trim_8(own, 12), _infineon_trim_8(own, 14)
    c30 = _infineon_trim_8(own, 16)

    slope_8 = _horner_8(c10, _horner_8(c20, c30, pressure_29), pressure_29)
    per_temperature_8 = _horner_8(c01, _horner_8(c11, c21, pressure_29), pressure_29)
    pascals_8 = _horner_8(_horner_8(c00, slope_8, pressure_29), per_temperature_8, temperature_29)
    centidegrees_8 = _horner_8(c0 * 50 << 8, c1 * 100 << 8, temperature_29)
    # Each product falls short by about one and a half.
    return _give(block, pascals_8 + 4 >> 2, centidegrees_8 + 128 >> 8)
