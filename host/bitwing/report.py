"""What a command found."""

from typing import Any, NamedTuple


class Report(NamedTuple):
    """What a command found: the `facts` of `--json`, the `text` that it prints, and its verdict."""

    facts: dict[str, Any]
    text: str
    passed: bool = True
