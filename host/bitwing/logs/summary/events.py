"""A flight's events, of which a bounded number are kept."""

from collections import deque
from typing import Any, NamedTuple

# So many from the start and from the end are listed, of the routine events and of the others.
LISTED_AT_EACH_END = 6
# Navigation plans at about 60 Hz, so a mode settles within this long of its cause.
SETTLING_S = 0.05
_ROUTINE = "mode", "airborne", "landed"


class Event(NamedTuple):
    """`causes` is empty where the log does not show one. Only a change of mode has a `mode`."""

    time_s: float
    event: str
    causes: tuple[str, ...] = ()
    mode: str | None = None


class _Ends:
    """The first and the last few events, each with its place in the whole order."""

    def __init__(self) -> None:
        self.first: list[tuple[int, Event]] = []
        self.last: deque[tuple[int, Event]] = deque(maxlen=LISTED_AT_EACH_END)

    def add(self, number: int, event: Event) -> None:
        (self.first if len(self.first) < LISTED_AT_EACH_END else self.last).append((number, event))

    @property
    def listed(self) -> list[tuple[int, Event]]:
        return [*self.first, *self.last]


class Events:
    """In the order in which they are added."""

    def __init__(self) -> None:
        self._routine = _Ends()
        self._others = _Ends()
        self._count = 0
        # The last change of mode, which one that soon follows replaces.
        self._unsettled: tuple[int, Event] | None = None

    def add(self, event: Event) -> None:
        """Any but a change of mode."""
        self._count += 1
        (self._routine if event.event in _ROUTINE else self._others).add(self._count, event)

    def add_mode(self, event: Event) -> None:
        """A mode that it only passes through is not listed."""
        if self._unsettled and event.time_s - self._unsettled[1].time_s < SETTLING_S:
            place, passing = self._unsettled
            is_explained = event.causes not in ((), ("sticks",))
            causes = event.causes if is_explained else passing.causes or event.causes
            self._unsettled = place, passing._replace(mode=event.mode, causes=causes)
        else:
            self.settle()
            self._count += 1
            self._unsettled = self._count, event

    def settle(self) -> None:
        """Lists the last change of mode. Call it when the flight ends."""
        if self._unsettled:
            self._routine.add(*self._unsettled)
            self._unsettled = None

    def facts(self) -> dict[str, Any]:
        """Those that are listed, and the count of the others."""
        events = [event for _, event in sorted([*self._routine.listed, *self._others.listed])]
        return {
            "timeline": [each._asdict() | {"causes": list(each.causes)} for each in events],
            "events_left_out": self._count - len(events),
        }
