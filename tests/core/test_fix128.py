import math
from decimal import Decimal
from fractions import Fraction

import mpmath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitwing import PI, Fix128, atan2
from bitwing_core.exact import errors
from bitwing_core.exact.integers import newton_isqrt
from support import ULP, alice_rows, real

ONE = 1 << 64


def raws(bits):
    """Every size of number is as likely as any other."""
    return st.integers(1, bits).flatmap(lambda size: st.integers(-(1 << size), (1 << size) - 1))


@pytest.mark.parametrize(
    "value", ["-2.375", " -2375E-3 ", Decimal("-2.375"), Fraction(-19, 8), -2.375]
)
def test_every_kind_of_number_converts_exactly(value):
    assert Fix128(value).raw == -19 * ONE // 8


def test_a_decimal_does_not_pass_through_a_float():
    assert Fix128("0.1").raw == Fix128(Decimal("0.1")).raw == ONE // 10
    assert Fix128("-0.1").raw == -(ONE // 10)
    assert Fix128(0.1).raw == Fraction(0.1) * ONE


@pytest.mark.parametrize(
    "text", ["", ".", "1,5", "1e", "--1", ".-5", "1.2.3", "nan", "0x10", "9" * 5000, math.inf]
)
def test_what_is_not_a_number_is_refused(text):
    with pytest.raises(errors.InvalidNumber):
        Fix128(text)


def test_huge_exponents_are_settled_without_working_them_out():
    assert Fix128(Decimal("1e-999999999")).raw == 0
    with pytest.raises(errors.FixOverflow):
        Fix128(Decimal("1e999999999"))


@given(raws(127))
def test_text_reads_back(raw):
    assert Fix128(str(Fix128.from_raw(raw))).raw == raw


def test_equal_numbers_hash_alike():
    assert {Fix128("2.5"), 2.5, Fraction(5, 2)} == {2.5}
    assert Fix128(1) != "1"


@given(raws(95), raws(95))
def test_a_product_rounds_down(a, b):
    assert (Fix128.from_raw(a) * Fix128.from_raw(b)).raw == math.floor(Fraction(a * b, ONE))


@given(raws(62), raws(127).filter(bool))
def test_a_quotient_rounds_towards_zero(a, b):
    assert (Fix128.from_raw(a) / Fix128.from_raw(b)).raw == math.trunc(Fraction(a * ONE, b))


@given(raws(126).map(abs))
def test_a_root_rounds_down(raw):
    for root in (Fix128.from_raw(raw).sqrt().raw, newton_isqrt(raw * ONE)):
        assert root**2 <= raw * ONE < (root + 1) ** 2


@pytest.mark.parametrize(
    ("calculate", "error"),
    [
        (lambda: Fix128(2**63), errors.FixOverflow),
        (lambda: Fix128(2**62) + 2**62, errors.FixOverflow),
        (lambda: Fix128(2**32) * 2**31, errors.FixOverflow),
        (lambda: -Fix128(-(2**63)), errors.FixOverflow),
        (lambda: 1 / Fix128.from_raw(1), errors.FixOverflow),
        (lambda: Fix128(1) / 0, errors.DivisionByZero),
        (lambda: Fix128.from_raw(-1).sqrt(), errors.NegativeSquareRoot),
        (lambda: atan2(0, 0), errors.UndefinedAngle),
    ],
)
def test_nothing_wraps_or_answers_zero(calculate, error):
    with pytest.raises(error):
        calculate()


def test_pi_rounds_down():
    assert PI.raw == int(mpmath.floor(mpmath.pi * ONE))
    assert atan2(0, -1) == PI


@given(raws(127))
def test_sine_and_cosine_hold_at_any_angle(raw):
    sine, cosine = Fix128.from_raw(raw).sin_cos()
    assert abs(real(sine) - mpmath.sin(raw * ULP)) <= ULP
    assert abs(real(cosine) - mpmath.cos(raw * ULP)) <= ULP


@given(raws(127), raws(127).filter(bool), st.booleans())
def test_atan2_holds_for_any_vector(a, b, swap):
    y, x = (a, b) if swap else (b, a)
    assert abs(real(atan2(Fix128.from_raw(y), Fix128.from_raw(x))) - mpmath.atan2(y, x)) <= ULP


def test_arithmetic_matches_alice_physics_bit_for_bit():
    for row in alice_rows("arith"):
        a, b = row["a"], row["b"]
        assert (a * b, a / b, abs(a).sqrt()) == (
            row["out_product"],
            row["out_quotient"],
            row["out_sqrt_abs_a"],
        )


def test_trigonometry_matches_alice_physics_to_its_accuracy():
    for row in alice_rows("trig"):
        ours = (*row["angle"].sin_cos(), atan2(row["y"], row["x"]))
        for value, key in zip(ours, ("out_sin", "out_cos", "out_atan2"), strict=True):
            assert abs(value - row[key]) < 2**-46


@given(st.integers(-46 * ONE, 43 * ONE) | raws(66))
def test_exp_holds_to_62_bits(raw):
    expected = mpmath.exp(raw * ULP)
    assert abs(real(Fix128.from_raw(raw).exp()) - expected) <= expected * 2**-61 + ULP


@given(raws(126).map(abs).filter(bool))
def test_log_holds_for_any_positive_number(raw):
    assert abs(real(Fix128.from_raw(raw).log()) - mpmath.log(raw * ULP)) <= 6 * ULP


@given(raws(64), st.booleans())
def test_inverse_sine_and_cosine_hold_up_to_their_ends(raw, near_one):
    value = Fix128.from_raw(ONE - abs(raw) if near_one else raw)
    assert abs(real(value.asin()) - mpmath.asin(real(value))) <= 4 * ULP
    assert abs(real(value.acos()) - mpmath.acos(real(value))) <= 4 * ULP


@given(st.floats(0.01, 100), st.floats(-8, 8))
def test_a_power_is_close(base, exponent):
    expected = mpmath.mpf(base) ** real(Fix128(exponent))
    assert abs(real(Fix128(base) ** exponent) - expected) <= expected * 2**-55 + 8 * ULP


def test_whole_powers_are_products_and_the_rest_need_a_positive_base():
    assert (Fix128(-3) ** 3, Fix128(2) ** -2, Fix128(0) ** 0, Fix128(0) ** "0.5") == (
        -27,
        0.25,
        1,
        0,
    )
    assert (Fix128(0).exp(), Fix128(1).log()) == (1, 0)
    for calculate, error in [
        (lambda: Fix128(-1) ** "0.5", errors.NonPositiveLogarithm),
        (lambda: Fix128(0).log(), errors.NonPositiveLogarithm),
        (lambda: Fix128(0) ** -1, errors.DivisionByZero),
        (lambda: Fix128("43.67").exp(), errors.FixOverflow),
        (lambda: Fix128("1.0001").asin(), errors.RatioOutOfRange),
    ]:
        with pytest.raises(error):
            calculate()
