"""What a fit found, and how sure it is."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from bitwing.fit.estimator import Estimate

# An uncertainty is so many standard deviations, which makes it about a 95% interval.
DEVIATIONS = 2


class Finding(NamedTuple):
    """`key` is its name in `--json`, in SI units. It is printed times `scale`, in `unit`.

    It is shown only if its uncertainty is within `limit`. `advice` says how to show it otherwise.
    """

    key: str
    label: str
    estimate: Estimate
    limit: float
    advice: str
    expected: float | None = None
    unit: str = ""
    scale: float = 1

    @property
    def uncertainty(self) -> float:
        """To either side of the value, in its SI unit."""
        return DEVIATIONS * self.estimate.deviation

    @property
    def value(self) -> float | None:
        """None if the flight did not show it."""
        return self.estimate.value if self.uncertainty <= self.limit else None


class Outcome(NamedTuple):
    """`table` has the keys of `[fitted]`, in SI units. None, or zero, is a key that is left out."""

    findings: list[Finding]
    table: Mapping[str, float | Sequence[float] | None]
    notes: list[str]


def shown(findings: Sequence[Finding]) -> dict[str, float]:
    """By their keys."""
    return {each.key: each.value for each in findings if each.value is not None}
