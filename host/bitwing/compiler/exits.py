"""`break` and `return` in a program that has no jumps.

What follows an exit goes into the branches that did not take it. In a long loop that would nest
without end, and double at each turn that has two such branches. So now and then the running paths
set a flag, and what follows goes under one new test of it.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from bitwing.compiler.paths import Path, merge
from bitwing.compiler.program import Let, Variable, targets, walk

MAX_NESTED_EXITS = 16
MAX_RUNNING_PATHS = 4


class End(NamedTuple):
    """Where a path comes out of some statements, and whether it `left` them early, with a value.

    A `skipping` path passes a flag's test on its way from an earlier exit, which has its value.
    """

    path: Path
    left: bool = False
    value: Any = None
    skipping: bool = False


class Exits:
    """The paths through one list of statements."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._running = [root]
        self._left: list[End] = []
        # Since the last flag: those that left, and where its test stands in the root.
        self._lately: list[End] = []
        self._start = len(root.body)

    def running(self) -> list[Path]:
        """The paths on which the next statement runs."""
        crowded = len(self._running) > MAX_RUNNING_PATHS or len(self._lately) >= MAX_NESTED_EXITS
        if self._running and crowded:
            self._gather()
        return self._running

    def add(self, ends: list[End]) -> None:
        """Takes what became of the running paths in that statement."""
        self._running = [end.path for end in ends if not end.left]
        self._lately += [end for end in ends if end.left]

    def ends(self) -> list[End]:
        return [*self._left, *self._lately, *map(End, self._running)]

    def _gather(self) -> None:
        root = self._root
        joined = Path([])
        joined.join(self._running)
        stopped = [(end.path, 0) for end in self._lately]
        flag = merge([*stopped, *((path, 1) for path in self._running)])
        # Set on every path, so that they need no local before here.
        made = {each for statement in walk(root.body[self._start :]) for each in targets(statement)}
        carried = dict.fromkeys(each for each in _words(*joined.names.values()) if each in made)
        root.body[self._start : self._start] = [Let(each, "copy", (0,)) for each in carried]

        self._start = len(root.body)
        onward, skipping = root.fork(flag)
        onward.names = joined.names
        self._running = [onward]
        self._left += self._lately
        self._lately = [End(skipping, left=True, skipping=True)]


def _words(*values: object) -> Iterator[Variable]:
    for value in values:
        if isinstance(value, tuple):
            yield from _words(*value)
        elif isinstance(value, Variable) and not value.pointer:
            yield value
