"""A scenario's bound: a number, or one that follows from the airframe."""

from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple

from pydantic import PlainValidator

from bitwing.airframe.fields import Given, KeyProblem, Range
from bitwing.errors import InputError

_ANY = Range(Fraction(-(10**9)), Fraction(10**9))


class Bound(NamedTuple):
    """`plus`, and `times` the aircraft's measure that `of` names, if it names one."""

    plus: float
    of: str = ""
    times: float = 0

    def value(self, measures: Mapping[str, float]) -> float:
        """For the aircraft with these measures, in the signal's unit or in seconds."""
        if self.of and self.of not in measures:
            raise InputError(
                f"a bound in the scenario is of {self.of!r}; it must be of {', '.join(measures)}"
            )
        return self.plus + self.times * measures.get(self.of, 0)

    def surely_above(self, other: "Bound") -> bool:
        """Whatever the aircraft."""
        return self[1:] == other[1:] and self.plus > other.plus


def bound_within(low: str, high: str) -> PlainValidator:
    """A number in this range, or a table like `{ of = "max_tilt_deg", times = 0.5, plus = 3 }`."""
    plain = Range(Fraction(low), Fraction(high))

    def validate(given: Given) -> Bound:
        if not isinstance(given.value, dict):
            return Bound(float(plain(given)))
        table = {"times": 1, "plus": 0} | {key.lower(): each for key, each in given.value.items()}
        if table.keys() != set(Bound._fields):
            raise KeyProblem(f"{given.key} needs the key `of`, and may have `times` and `plus`")
        plus, times = (float(_ANY(given._replace(value=table[key]))) for key in ("plus", "times"))
        return Bound(plus, str(table["of"]).lower(), times)

    return PlainValidator(validate)
