"""The commands that read measured data."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
