"""What `bitwing fit` prints."""

import math
import tomllib
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from pydantic import ValidationError

from bitwing.airframe.fitted import FittedSection
from bitwing.console import table_text
from bitwing.fit.findings import Finding, Outcome
from bitwing.logs.flown import Flown
from bitwing.report import Report


def report_of(flown: Flown, seconds: float, outcome: Outcome) -> Report:
    """`seconds` is how much flight was fitted."""
    lines, refused = _toml_lines(outcome.table)
    findings = outcome.findings
    notes = [*outcome.notes, *refused]
    found = [each for each in findings if each.value is not None]
    missing = [each for each in findings if each.value is None]
    toml = "\n".join(["[fitted]", *lines, ""]) if lines else ""
    facts = {
        "airframe": flown.airframe,
        "seconds": seconds,
        **{each.key: each.value for each in findings},
        "uncertainties": {each.key: each.uncertainty for each in found},
        "not_shown": {each.key: each.advice for each in missing},
        "notes": notes,
        "toml": toml,
    }
    parts = [f"{flown.title}, from {seconds:,.1f} s of flight."]
    if found:
        parts.append(table_text(["", "found", "+/-", "file", ""], list(map(_row, found))))
    if missing:
        parts.append("\n".join(["This flight did not show:", *_advice(missing)]))
    parts += notes
    if toml:
        parts += ["Put this at the end of the airframe's file, in place of any [fitted]:", toml]
    return Report(facts, "\n\n".join(parts).rstrip())


def _row(finding: Finding) -> list[str]:
    """To the second figure of its uncertainty."""
    places = max(1 - math.floor(math.log10(finding.uncertainty * finding.scale)), 0)
    numbers = finding.value, finding.uncertainty, finding.expected
    cells = ["" if each is None else f"{each * finding.scale:z.{places}f}" for each in numbers]
    return [finding.label, *cells, finding.unit]


def _advice(missing: Sequence[Finding]) -> list[str]:
    """Those with the same advice share a line."""
    labels: dict[str, list[str]] = {}
    for each in missing:
        labels.setdefault(each.advice, []).append(each.label)
    return [f"- {'; '.join(names)}: {advice}." for advice, names in labels.items()]


def _toml_lines(table: Mapping[str, Any]) -> tuple[list[str], list[str]]:
    """Those that change something and that a file may hold, and a note for each that it may not."""
    lines = []
    notes = []
    for key, value in table.items():
        usual = FittedSection.model_fields[key].default or 0
        if np.array_equal(value, np.array(usual, float)):
            continue
        line = f"{key} = {_toml_value(value, 4)}"
        if key.endswith("_m"):
            line = f"{key}m = {_toml_value(np.multiply(value, 1000), 1)}"
        try:
            FittedSection.model_validate(tomllib.loads(line, parse_float=Decimal))
            lines.append(line)
        except ValidationError:
            notes.append(f"Left out `{line}`, which is too far off: check the file and the build.")
    return lines, notes


def _toml_value(value: Any, places: int) -> str:
    return str((np.round(value, places) + 0.0).tolist())
