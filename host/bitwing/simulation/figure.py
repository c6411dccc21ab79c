"""A number that `bitwing show` prints, and all that it prints of one airframe."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

from bitwing_core.exact.fix128 import Fix128


class Figure(NamedTuple):
    """One line of `show`. `key` names it in `--json`, and `label` and `unit` in the text."""

    key: str
    label: str
    value: Fix128
    unit: str


class Sheet(NamedTuple):
    """Each table is rows of figures. `withheld` are the keys that `fault` leaves with no value."""

    figures: list[Figure]
    notes: Sequence[str] = ()
    tables: Mapping[str, list[list[Figure]]] = MappingProxyType({})
    fault: str | None = None
    withheld: Sequence[str] = ()
