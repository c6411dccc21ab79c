"""The exact tier's number."""

from typing import TYPE_CHECKING

from bitwing_core.exact import cordic, elementary
from bitwing_core.exact.errors import (
    DivisionByZero,
    FixOverflow,
    NegativeSquareRoot,
    NonPositiveLogarithm,
    RatioOutOfRange,
    UndefinedAngle,
)
from bitwing_core.exact.integers import divide_towards_zero, isqrt
from bitwing_core.exact.numerals import raw_from, text_from

if TYPE_CHECKING:
    from decimal import Decimal
    from fractions import Fraction
    from typing import TypeAlias

    Number: TypeAlias = "Fix128 | int | str | Decimal | Fraction | float"

RAW_MAX = (1 << 127) - 1
RAW_MIN = -1 << 127
OVERFLOW_MESSAGE = "the result is outside the range of Fix128, +-2^63"


class Fix128:
    """A Q64.64 number: `raw` / 2^64.

    A product and a square root round down; a quotient and a conversion round towards zero.
    """

    __slots__ = ("raw",)
    raw: int

    def __init__(self, value: "Number" = 0) -> None:
        self.raw = from_raw(_raw(value)).raw

    @staticmethod
    def from_raw(raw: int) -> "Fix128":
        """The number `raw` / 2^64, for an int of up to 128 bits."""
        if not isinstance(raw, int):
            raise TypeError(f"a raw value is an int, not {type(raw).__name__}")
        return from_raw(raw)

    def __add__(self, other: "Number") -> "Fix128":
        return from_raw(self.raw + _raw(other))

    def __sub__(self, other: "Number") -> "Fix128":
        return from_raw(self.raw - _raw(other))

    def __mul__(self, other: "Number") -> "Fix128":
        return from_raw(self.raw * _raw(other) >> 64)

    def __truediv__(self, other: "Number") -> "Fix128":
        divisor = _raw(other)
        if divisor == 0:
            raise DivisionByZero("division by zero")
        return from_raw(divide_towards_zero(self.raw << 64, divisor))

    __radd__ = __add__
    __rmul__ = __mul__

    def __rsub__(self, other: "Number") -> "Fix128":
        return from_raw(_raw(other) - self.raw)

    def __rtruediv__(self, other: "Number") -> "Fix128":
        return Fix128(other) / self

    def __neg__(self) -> "Fix128":
        return from_raw(-self.raw)

    def __abs__(self) -> "Fix128":
        return from_raw(abs(self.raw))

    def __rshift__(self, bits: int) -> "Fix128":
        """Divide by 2^bits, rounding down."""
        return from_raw(self.raw >> bits)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Fix128):
            return self.raw == other.raw
        try:
            return not isinstance(other, str) and self.raw == raw_from(other)
        except (TypeError, ValueError, OverflowError):
            return False

    def __lt__(self, other: "Number") -> bool:
        return self.raw < _raw(other)

    def __le__(self, other: "Number") -> bool:
        return self.raw <= _raw(other)

    def __gt__(self, other: "Number") -> bool:
        return self.raw > _raw(other)

    def __ge__(self, other: "Number") -> bool:
        return self.raw >= _raw(other)

    def __hash__(self) -> int:
        # CPython hashes numbers modulo 2^61 - 1, where 2^58 is the inverse of 2^64.
        return hash(self.raw << 58)

    def __bool__(self) -> bool:
        return self.raw != 0

    def __int__(self) -> int:
        return divide_towards_zero(self.raw, 1 << 64)

    def __float__(self) -> float:
        return self.raw / (1 << 64)

    def __str__(self) -> str:
        return text_from(self.raw)

    def __repr__(self) -> str:
        return f"Fix128('{text_from(self.raw)}')"

    def __format__(self, specification: str) -> str:
        return format(float(self), specification) if specification else str(self)

    def floor(self) -> "Fix128":
        """The greatest whole number that is not above it."""
        return from_raw(self.raw >> 64 << 64)

    def sqrt(self) -> "Fix128":
        """The square root, rounded down. Raises `NegativeSquareRoot`."""
        if self.raw < 0:
            raise NegativeSquareRoot("a negative number has no square root")
        return from_raw(isqrt(self.raw << 64))

    def sin_cos(self) -> "tuple[Fix128, Fix128]":
        """The sine and the cosine of this many radians."""
        sine, cosine = cordic.sin_cos(self.raw)
        return from_raw(sine), from_raw(cosine)

    def asin(self) -> "Fix128":
        """The angle with this sine, in radians from -pi / 2 to pi / 2."""
        return atan2(self, _other_side(self))

    def acos(self) -> "Fix128":
        """The angle with this cosine, in radians from 0 to pi."""
        return atan2(_other_side(self), self)

    def exp(self) -> "Fix128":
        """e to this power. Raises `FixOverflow` if that is too large."""
        if self > _LARGEST_POWER:
            raise FixOverflow(OVERFLOW_MESSAGE)
        return ZERO if self < -45 else from_raw(elementary.exp(self.raw))

    def log(self) -> "Fix128":
        """The natural logarithm."""
        if self <= ZERO:
            raise NonPositiveLogarithm("a logarithm or fractional power needs a positive number")
        return from_raw(elementary.log(self.raw))

    def __pow__(self, exponent: "Number") -> "Fix128":
        power = Fix128(exponent)
        if power != power.floor():
            if self == ZERO and power < ZERO:
                raise DivisionByZero("division by zero")
            return ZERO if self == ZERO else (power * self.log()).exp()
        result, square, count = ONE, ONE / self if power < ZERO else self, abs(power.raw >> 64)
        while count != 0:
            if count & 1 != 0:
                result = result * square
            count = count >> 1
            if count != 0:
                square = square * square
        return result


def from_raw(raw: int) -> Fix128:
    """The number `raw` / 2^64. Raises `FixOverflow` beyond 128 bits."""
    if not RAW_MIN <= raw <= RAW_MAX:
        raise FixOverflow(OVERFLOW_MESSAGE)
    number = object.__new__(Fix128)
    number.raw = raw
    return number


def _raw(value: "Number") -> int:
    return value.raw if isinstance(value, Fix128) else raw_from(value)


def _other_side(side: Fix128) -> Fix128:
    """Of a right triangle with a hypotenuse of one. Two roots keep it accurate when it is short."""
    if abs(side) > ONE:
        raise RatioOutOfRange("a sine or cosine lies between -1 and 1")
    return (ONE - side).sqrt() * (ONE + side).sqrt()


def atan2(y: "Number", x: "Number") -> Fix128:
    """The angle from the x axis to (x, y), in radians from -pi to pi."""
    rise, run = Fix128(y).raw, Fix128(x).raw
    if rise == 0 and run == 0:
        raise UndefinedAngle("the zero vector has no angle")
    return from_raw(cordic.atan2(rise, run))


ZERO = Fix128(0)
ONE = Fix128(1)
PI = from_raw(cordic.PI)
HALF_PI = PI >> 1
TWO_PI = PI + PI
_LARGEST_POWER = Fix128("43.6682723752765544")
