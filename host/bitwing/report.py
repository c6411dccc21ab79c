"""What a command found."""

from typing import Any, NamedTuple


class Report(NamedTuple):
    """`facts` is what `--json` prints, and `text` what is printed without it."""

    facts: dict[str, Any]
    text: str
    passed: bool = True
