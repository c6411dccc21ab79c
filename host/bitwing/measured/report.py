"""What each command for measured data hands back, and the TOML that it prints."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bitwing.output import Floats, Panel


class Report(NamedTuple):
    """What `polar`, `prop` or `stand` found, with the lines for an airframe file."""

    title: str
    facts: dict[str, Any]
    summary: list[str]
    notes: list[str]
    toml: list[str]
    panels: list[Panel]

    def text(self) -> str:
        paste = ["", "For an airframe file:", "", *self.toml] if self.toml else []
        notes = [f"Note: {note}" for note in self.notes]
        return "\n".join([self.title, *(f"  {line}" for line in self.summary), *notes, *paste])


def floats(values: Iterable[Any]) -> Floats:
    """An array of any numbers, `Fix128` included."""
    return np.array(list(values), dtype=float)


def rms(values: Floats) -> float:
    """The root of the mean square, in the values' own unit."""
    return float(np.sqrt(np.mean(values**2)))


def toml_paths(key: str, paths: Sequence[Path]) -> str:
    """A key and its files, as TOML to paste. A remark says where relative paths count from."""
    names = [json.dumps(path.as_posix(), ensure_ascii=False) for path in paths]
    names = [name.replace("\x7f", r"\u007f") for name in names]
    listed = names[0] if len(names) == 1 else "".join(["[\n", *(f"    {n},\n" for n in names), "]"])
    if all(path.is_absolute() for path in paths):
        return f"{key} = {listed}"
    return f"{key} = {listed}  # from the airframe file's folder"
