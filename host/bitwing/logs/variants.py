"""The changed code or settings that `replay --kernel` and `--airframe` try on a log's inputs."""

import math
from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from pydantic import PydanticUserError, TypeAdapter, ValidationError

from bitwing.compiler.encoding import encoded
from bitwing.compiler.lower import lower
from bitwing.compiler.own import NO_OWN_TICK, Stages, own_tick
from bitwing.compiler.program import Program
from bitwing.compiler.real.tick import Tick, compile_tick, needs_of
from bitwing.errors import InputError
from bitwing.logs.changes import Changes
from bitwing.logs.engine import Trace, loop_of, words_in
from bitwing.logs.flown import Columns, Flown
from bitwing_core.control import layout as at
from bitwing_core.fixed.words import Words, view

_GIVE_AIRFRAME = "give its airframe's file with --airframe"
_LARGEST_SETTING = 1e30
_PAGES_AT_ONCE = 16


class Variant(NamedTuple):
    """Without a `tick` that is baked for other settings, these stages get the log's own."""

    name: str
    stages: Stages | None
    tick: Tick | None = None
    start: "array[int] | None" = None
    # Whether only the settings are other than the log's, as far as can be told.
    is_same_code: bool = False

    def tick_for(self, flown: Flown) -> Tick:
        """Compiled with the settings of this heading, unless it has its own."""
        if self.tick:
            return self.tick
        assert self.stages
        return compile_tick(self.stages, _settings(flown, self.stages))


def _settings(flown: Flown, source: Stages) -> tuple[Any, ...]:
    """Those in the log that these stages take."""
    if flown.settings is None:
        raise InputError(f"a log of version 1 holds no settings for other code; {_GIVE_AIRFRAME}")
    hints = dict.fromkeys(
        hint for each in needs_of(source.stages).values() for hint in each.values()
    )
    kinds = [hint for hint in hints if hasattr(hint, "_fields") and hint.__name__ in flown.settings]
    with suppress(ValidationError, PydanticUserError):
        settings = tuple(
            TypeAdapter(kind).validate_python(flown.settings[kind.__name__]) for kind in kinds
        )
        if _is_modest(settings):
            return settings
    raise InputError(f"the log's settings do not suit these stages; {_GIVE_AIRFRAME}")


def _is_modest(value: object) -> bool:
    """Whether the compiler can fold it: each number in it is finite, and far from overflow."""
    if isinstance(value, tuple):
        return all(map(_is_modest, value))
    return not isinstance(value, int | float) or abs(value) < _LARGEST_SETTING


def choose_variant(
    flown: Flown, airframe: str | None, modules: Sequence[ModuleType]
) -> Variant | None:
    """None if the files hold only the code that flew, and there are no other settings."""
    sources = [(module, source) for module in modules if (source := own_tick([module]))]
    if modules and not sources:
        raise InputError(NO_OWN_TICK)
    # With other settings, a single file is the code to try, whether it flew or not.
    if not (airframe and len(sources) == 1):
        flew = _has_flown if airframe else _flew
        changed = [each for each in sources if not flew(each[1], flown)]
        sources = changed or (sources[:1] if airframe else [])
    if len(sources) > 1:
        raise InputError("more than one file has a tick that is not the log's; give one at a time")
    if airframe:
        return _with_settings(flown, airframe, [module for module, _ in sources])
    return Variant(sources[0][1].place, sources[0][1]) if sources else None


def _flew(source: Stages, flown: Flown) -> bool:
    tick = compile_tick(source, _settings(flown, source))
    return flown.program is not None and tick.data == encoded(flown.program)


def _with_settings(flown: Flown, airframe: str, modules: Sequence[ModuleType]) -> Variant:
    # Imported here, since a plain replay needs none of the models.
    from bitwing.airframe.reader import load_airframe
    from bitwing.vehicles.flyable import bake_aircraft

    if not modules and not flown.tick_name.startswith("bitwing_core."):
        raise InputError(
            "the log is from a tick of your own; give that with --kernel to try settings"
        )
    settings = load_airframe(airframe)
    # Its filters must suit the rate at which the inputs came, if the log tells that.
    with suppress(KeyError):
        control = settings.control.with_period(flown.setting("Timing", "period_us"))
        settings = settings.model_copy(update={"control": control})
    aircraft = bake_aircraft(settings, modules)
    if (aircraft.vehicle.kind, aircraft.vehicle.output_count) != (flown.vehicle, flown.outputs):
        raise InputError(
            f"{aircraft.baked.name} needs another tick than the one that flew {flown.title}"
        )
    name = " and ".join([*(str(module.__file__) for module in modules), airframe])
    source = Stages(aircraft.tick.name, name, tuple(aircraft.tick.stages))
    return Variant(name, None, aircraft.tick, aircraft.new_block(), _has_flown(source, flown))


def _has_flown(source: Stages, flown: Flown) -> bool:
    """As `_flew`, but False if the log's settings cannot tell."""
    try:
        return _flew(source, flown)
    except InputError:
        return False


def _in_flight(vehicle: str) -> Mapping[str, int]:
    from bitwing.vehicles.kinds import KINDS  # A plain replay needs none of the models.

    return KINDS[vehicle].in_flight if vehicle in KINDS else {}


def _try(block: Words, recorded: Words, changed: Words, n: int, tick: Any, form: Any) -> None:
    inputs, recorded_width, width = form
    row = view(recorded, n * recorded_width)
    for source, target in inputs:
        block[target] = row[source]
    tick(block)
    row = view(changed, n * width)
    for place in range(width):
        row[place] = block[place]


@lru_cache(maxsize=8)
def trier(tick: Program, form: tuple[Any, ...]) -> Program:
    """Sets a block's inputs from a row of one array, ticks, and copies it to a row of another.

    `form` is each input's column and place, and then the widths of the two rows.
    """
    return lower(_try, tick=tick, form=form)


class Trial:
    """A variant on its way through a log. It keeps its own state, but for after a gap.

    Inputs and state go by their names, so its block need not be laid out as the log's is.
    """

    def __init__(self, variant: Variant, flown: Flown, long: bool, changes: Changes) -> None:
        self._flown = flown
        self._changes = changes
        self._tick = tick = variant.tick_for(flown)
        self._start = variant.start or tick.new_block()
        self._block = self._start[:]
        logged = {(each.name, each.words_per_unit): each.place for each in flown.inputs}
        # An input that the log lacks stays zero, as a sensor that is not fitted does.
        pairs = (
            (logged.get((each.name, each.words_per_unit)), each.place) for each in at.INPUT_SLOTS
        )
        form = tuple(pair for pair in pairs if pair[0]), flown.width, len(self._block)
        self._loop = loop_of(trier(tick.program, form), long)
        self._shared = [
            (each, tick.signals[each.name]) for each in flown.state if each.name in tick.signals
        ]
        self._columns = [Columns([pair[side] for pair in self._shared]) for side in (0, 1)]

    def run(
        self, first_tick: int, follows: bool, checkpoint: Trace, recorded: Trace, pages: list[int]
    ) -> Trace:
        """The variant's block after each of these ticks, whose `pages` begin at those rows."""
        has_tick = self._flown.program is not None
        if not follows:
            self._resume(checkpoint)
        elif not has_tick:
            self._compare(first_tick - 1, checkpoint[None], np.array([self._block]), [0])
        changed = np.empty((len(recorded), len(self._block)), np.int32)
        self._loop.on(self._block, words_in(recorded), words_in(changed))(len(recorded))
        if has_tick:
            self._compare(first_tick, recorded, changed, pages)
        else:
            for row in pages[1:]:
                self._compare(first_tick + row - 1, recorded[[row]], changed[[row - 1]], [0])
        return changed

    def _resume(self, checkpoint: Trace) -> None:
        """A field that the log has is taken from it, within its range. Any other starts anew.

        An armed aircraft whose log has no phase is taken to be flying.
        """
        block = self._block
        signals = self._tick.signals
        memoryview(block)[:] = self._start
        for signal, slot in self._shared:
            low, high = slot.format.words
            word = math.floor(
                checkpoint[signal.place] / signal.words_per_unit * slot.words_per_unit + 0.5
            )
            block[slot.place] = min(max(word, low), high)
        for flag in (each for each in self._flown.flags if each.name in signals):
            block[signals[flag.name].place] = bool(checkpoint[flag.place] & flag.mask)
        if block[at.MODE] != at.DISARMED:
            logged = {signal.name for signal, _ in self._shared}
            for name, word in _in_flight(self._flown.vehicle).items():
                if name in signals and name not in logged:
                    block[signals[name].place] = word

    def _compare(self, first_tick: int, recorded: Trace, changed: Trace, pages: list[int]) -> None:
        """It takes a few pages at a time, whose signals then stay in the processor's cache."""
        old, new = self._columns
        for first in range(0, len(pages), _PAGES_AT_ONCE):
            starts = pages[first : first + _PAGES_AT_ONCE]
            end = pages[first + len(starts)] if starts[-1] != pages[-1] else len(recorded)
            rows = slice(starts[0], end)
            before, after = old.words_of(recorded[rows]), new.words_of(changed[rows])
            may_differ = (before != after).any(axis=0) | (old.scales != new.scales)
            if may_differ.any():
                columns = np.flatnonzero(may_differ)
                sizes = after.T[columns] / new.scales[columns, None]
                sizes -= before.T[columns] / old.scales[columns, None]
                names = [old.names[column] for column in columns]
                starts = [start - rows.start for start in starts]
                self._changes.add(first_tick + rows.start, names, abs(sizes), starts)
