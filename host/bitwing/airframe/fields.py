"""Building blocks for the tables of a TOML file: keys in any unit, and ranges in the user's own."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import (
    BaseModel,
    ConfigDict,
    PlainValidator,
    StringConstraints,
    ValidationInfo,
    model_validator,
)

from bitwing.physics.vector import Vector
from bitwing.units import exact_number, spellings
from bitwing.userfiles import note_input
from bitwing_core.exact.fix128 import Fix128

MAX_POINTS = 2000
MAX_FILES = 64


class Given(NamedTuple):
    """A value with the key that the user wrote, and the size of that key's unit."""

    key: str
    value: object
    unit: Fraction


class KeyProblem(ValueError):
    """A complaint that starts with the key as the user wrote it."""


@dataclass(frozen=True)
class Range:
    """The numbers that a key allows, in SI units. `above` leaves out the low end."""

    low: Fraction
    high: Fraction
    above: bool = False

    def __call__(self, given: Given) -> Fix128:
        try:
            value = exact_number(given.value) * given.unit
        except ValueError as error:
            raise KeyProblem(f"{given.key} {error}") from None
        if not self.low <= value <= self.high or (self.above and value == self.low):
            ends = [f"{float(end / given.unit):.6g}" for end in (self.low, self.high)]
            allowed = "above {} and at most {}" if self.above else "from {} to {}"
            raise KeyProblem(f"{given.key} is {given.value}; it must be {allowed.format(*ends)}")
        return Fix128(value)


@dataclass(frozen=True)
class RangeList:
    """A list of `length` numbers in one range. With no `length`, it is a column of a table."""

    each: Range
    length: int | None

    def __call__(self, given: Given) -> tuple[Fix128, ...]:
        items = given.value
        if (
            not isinstance(items, list)
            or not items
            or len(items) != (self.length or min(len(items), MAX_POINTS))
        ):
            raise KeyProblem(
                f"{given.key} must be a list of {self.length or f'1 to {MAX_POINTS}'} numbers"
            )
        numbers = [self.each(given._replace(value=item)) for item in items]
        return Vector(*numbers) if self.length == 3 else tuple(numbers)


@dataclass(frozen=True)
class Choice:
    """The words that a key allows, in any letter case."""

    words: tuple[str, ...]

    def __call__(self, given: Given) -> str:
        word = str(given.value).lower()
        if word not in self.words:
            allowed = " or ".join(self.words)
            raise KeyProblem(f"{given.key} is {given.value!r}; it must be {allowed}")
        return word


def within(low: str | Fraction, high: str | Fraction, above: bool = False) -> PlainValidator:
    """A number in this SI range. `above` leaves out the low end."""
    return PlainValidator(Range(Fraction(low), Fraction(high), above))


def each_within(low: str | Fraction, high: str | Fraction, count: int | None = 3) -> PlainValidator:
    """A list of numbers in this SI range: a vector, or with no `count`, a column of a table."""
    return PlainValidator(RangeList(Range(Fraction(low), Fraction(high)), count))


Position = Annotated[Vector, each_within("-20", "20")]
Place = Annotated[Vector, each_within("-1000", "1000")]
Sizes = Annotated[Vector, each_within("0", "1000")]
Share = Annotated[Fix128, within("0", "1")]
Name = Annotated[str, StringConstraints(min_length=1, max_length=64)]


def one_of(*choices: str) -> PlainValidator:
    """One of these words."""
    return PlainValidator(Choice(choices))


def label(read: Callable[[str], object], digits: int = 0) -> PlainValidator:
    """Text that `read` understands. A number counts as its text, filled out to `digits`."""

    def validate(given: Given) -> object:
        text = str(given.value)
        if isinstance(given.value, int | Decimal):
            whole, point, decimals = text.partition(".")
            text = whole.zfill(digits) + point + decimals
        try:
            return read(text)
        except ValueError as error:
            raise KeyProblem(f"{given.key} {text!r} {error}") from None

    return PlainValidator(validate)


def data_files(most: int = MAX_FILES) -> PlainValidator:
    """A name or a list of names, which count from the folder of the TOML file."""

    def validate(given: Given, info: ValidationInfo) -> tuple[Path, ...]:
        names = given.value if isinstance(given.value, list) else [given.value]
        if not 0 < len(names) <= most or not all(isinstance(name, str) for name in names):
            several = f", or a list of up to {most}" if most > 1 else ""
            raise KeyProblem(f"{given.key} must be a file's name in quotes{several}")
        paths = tuple(Path(info.context or ".", str(name).replace("\\", "/")) for name in names)
        for path in paths:
            if not path.is_file():
                raise KeyProblem(f"{given.key} names {path}, which is not a file")
            note_input(path)
        return paths

    return PlainValidator(validate)


def needs(name: str) -> str:
    """The message for a missing key, with each unit that it may be given in."""
    return f"needs {' or '.join(spellings(name))}"


class Section(BaseModel):
    """A table in which each field that is a number may be given in any of its units."""

    model_config = ConfigDict(extra="forbid", frozen=True, arbitrary_types_allowed=True)

    def supply(self, **values: object) -> None:
        """Fill the fields that the file left out."""
        self.__dict__.update({k: v for k, v in values.items() if k not in self.model_fields_set})

    def left_out(self, *keys: str) -> list[str]:
        """Those of these fields that the file does not state."""
        return [key for key in keys if key not in self.model_fields_set]

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            raise ValueError("must be a table")
        known = {
            key: (name, unit) for name in cls.model_fields for key, unit in spellings(name).items()
        }
        matched: dict[str, Any] = {}
        for key, value in table.items():
            if key.lower() not in known:
                guesses = difflib.get_close_matches(key.lower(), known, n=1)
                hint = (
                    f"did you mean {guesses[0]}?"
                    if guesses
                    else f"use {', '.join(cls.model_fields)}"
                )
                raise ValueError(f"has no key {key!r}; {hint}")
            name, unit = known[key.lower()]
            if name in matched:
                raise ValueError(f"gives {name} twice, the second time as {key}")
            checked_here = any(
                isinstance(item, PlainValidator) for item in cls.model_fields[name].metadata
            )
            matched[name] = Given(key, value, unit) if checked_here else value
        return matched
