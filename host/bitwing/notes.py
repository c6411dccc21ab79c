"""What a reader tells the user beside its result: rows left out, and statements not followed."""

from collections.abc import Iterable

_LISTED_LINES = 5


class LeftOut:
    """The rows that are left out for one reason. It keeps their count and the first few lines."""

    def __init__(self, reason: str, lines: Iterable[int] = ()) -> None:
        self.reason = reason
        self.count = 0
        self._first_lines: list[int] = []
        for line in lines:
            self.add(line)

    def add(self, line: int) -> None:
        """Count the row on this line."""
        self.count += 1
        if self.count <= _LISTED_LINES:
            self._first_lines.append(line)

    def notes(self) -> list[str]:
        """One sentence, or none if no row is left out."""
        if not self.count:
            return []
        listed = ", ".join(map(str, self._first_lines))
        if self.count == 1:
            return [f"Line {listed} is left out: {self.reason}."]
        if self.count > _LISTED_LINES:
            listed += ", ..."
        return [f"{self.count:,} rows (lines {listed}) are left out: {self.reason}."]


def tell(source: object, notes: Iterable[str]) -> None:
    """Print notes about a file on standard error, where there is no report to hold them."""
    for note in notes:
        from bitwing.console import messages  # Imported here, since it is slow to load.

        messages.print(f"{source}: {note}")
