"""Compiles a list of stages, with an airframe's settings, into one proved tick."""

import inspect
from array import array
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, get_type_hints

from bitwing.compiler.encoding import Malformed, decoded, digest_of, encoded
from bitwing.compiler.expand import expanded
from bitwing.compiler.lower import lower
from bitwing.compiler.own import Stages
from bitwing.compiler.paths import Refusal
from bitwing.compiler.plain import plain
from bitwing.compiler.program import Program, Variable
from bitwing.compiler.real.algebra import RealPath
from bitwing.compiler.real.build import format_row, in_a_row, listing, proved, scaled
from bitwing.compiler.real.frame import RealFrame
from bitwing.compiler.real.records import Record
from bitwing.compiler.source import Function, KernelError, place_of
from bitwing_core.baked import new_block
from bitwing_core.control import layout as at
from bitwing_core.control.inputs import OPTIONAL_SENSORS, SENSORS, Sample, Timer
from bitwing_core.control.screening import screen, sensor_readings
from bitwing_core.fixed.state import Slot, State, is_state, record_at, slots, words_of
from bitwing_core.fixed.words import KIND, SMALL_MAX

# Each stage's parameters, by name, and their types.
Needs = dict[Function, dict[str, Any]]
_FIXED_INPUT = "an input, which a tick may not change; keep your own copy in a State"
MAX_NAME_LENGTH = 100
# Exports have columns of these names too.
_RESERVED = ("time_s", "tick", "roll_deg", "pitch_deg")


@dataclass(eq=False)
class Tick:
    """`state` is all that a tick may change, with its outputs first. It logs its `sensors`."""

    name: str
    stages: Sequence[Function]
    settings: Sequence[Any]
    program: Program
    # Its program, as a log carries it.
    data: dict[str, Any]
    formulas: Program
    starts: dict[type[State], int]
    state: list[Slot]
    sensors: tuple[type[Sample], ...]
    listing: str

    @cached_property
    def run(self) -> Callable[["array[int]"], None]:
        """Runs one tick on a block, on the desktop's integers."""
        return plain(self.program)

    @cached_property
    def seal(self) -> int:
        """A word that tells its arithmetic from any other's."""
        return int(digest_of(self.data), 16) % SMALL_MAX

    @cached_property
    def signals(self) -> dict[str, Slot]:
        return {slot.name: slot for slot in self.state}

    def new_block(self, records: Sequence[State] = ()) -> "array[int]":
        """Each State is as it is given here, or has its defaults."""
        given = {type(each): each for each in records}
        block = new_block(_length(self.state))
        block[KIND], block[at.SEAL] = at.CONTROL_BLOCK, self.seal
        for kind, start in self.starts.items():
            words = words_of(given.get(kind) or kind())
            block[start : start + len(words)] = array("i", words)
        return block


def _length(state: list[Slot]) -> int:
    return max(state[-1].place + 1, at.STATE)


@lru_cache(maxsize=16)
def compile_tick(source: Stages, settings: tuple[Any, ...]) -> Tick:
    """A stage takes States and `settings` by their types, and what an earlier stage has returned.

    Raises `KernelError` unless the tick is proved safe for any inputs.
    """
    name, place, stages = source
    needs = needs_of(stages)
    wanted = dict.fromkeys(hint for hints in needs.values() for hint in hints.values())
    own = [kind for kind in wanted if is_state(kind) and kind not in at.FRONT]
    starts = at.FRONT | dict(zip(own, in_a_row(own, at.STATE, place), strict=True))

    pointer, path = Variable(pointer=True), RealPath([])
    known: dict[Any, Any] = {type(each): each for each in settings}
    for kind, start in starts.items():
        known[kind] = Record(kind, pointer, start, _FIXED_INPUT if kind in at.INPUT_RECORDS else "")
    for stage in stages:
        frame = RealFrame(inspect.unwrap(stage), path.cursor)
        with frame.blame(frame.node):
            result = frame.result(_arguments(needs[stage], known), path)
            known[type(result)] = result
    formulas, program, formats = scaled(name, place, [pointer], path)
    sensors = tuple(kind for kind in SENSORS if kind in wanted or kind not in OPTIONAL_SENSORS)
    _screen_first(program, sensors)

    state = _state_slots({kind: starts[kind] for kind in (at.Outputs, *own)})
    proved(program, _length(state), state)
    try:
        data = encoded(program)
        decoded(data, name)
    except Malformed as error:
        raise KernelError(f"{place}: a log could not carry this tick: {error}") from None
    rows = [format_row(f"word {slot.place}", slot.name, slot.format) for slot in state]
    table = listing(rows + formats)
    return Tick(name, stages, settings, program, data, formulas, starts, state, sensors, table)


def needs_of(stages: Sequence[Function]) -> Needs:
    """The type of each parameter of each stage."""
    needs = {}
    for stage in stages:
        try:
            hints = get_type_hints(stage)
        except Exception as error:
            raise KernelError(f"{place_of(stage)}: in an annotation, {error}") from None
        needs[stage] = {name: hints.get(name) for name in inspect.signature(stage).parameters}
    return needs


def _arguments(hints: dict[str, Any], known: dict[Any, Any]) -> dict[str, Any]:
    for name, hint in hints.items():
        if not isinstance(hint, type) or not (is_state(hint) or hasattr(hint, "_fields")):
            raise Refusal(
                f"annotate `{name}` as a State, or as a named tuple of settings or results"
            )
        if hint not in known:
            raise Refusal(
                f"`{name}` is a {hint.__name__}, which neither this vehicle's settings "
                "nor an earlier stage gives"
            )
    return {name: known[hint] for name, hint in hints.items()}


def _screen_first(program: Program, sensors: tuple[type[Sample], ...]) -> None:
    screening = lower(screen, sensors=sensor_readings(sensors))
    program.body[:0] = expanded(screening, program.parameters).body


def _state_slots(starts: dict[type[State], int]) -> list[Slot]:
    """A name that is taken gets its record's in front, as in `notch_rate_x`."""
    taken = {*_RESERVED, *(slot.name for slot in at.INPUT_SLOTS)}
    found = []
    ours_first = sorted(starts, key=lambda kind: not kind.__module__.startswith("bitwing_core."))
    for kind in ours_first:
        for slot in slots(kind, starts[kind]):
            name = slot.name
            while name in taken or name.startswith(("changed_", "checkpoint_")):
                name = f"{kind.__name__.lower()}_{name}" if name == slot.name else f"_{name}"
            if len(name) > MAX_NAME_LENGTH:
                raise KernelError(
                    f"{kind.__name__}: a field's name has at most {MAX_NAME_LENGTH} letters"
                )
            taken.add(name)
            found.append(slot._replace(name=name))
    return sorted(found, key=lambda slot: slot.place)


class FloatTick:
    """The same stages on floats, from the state in a block. It is the reference for accuracy."""

    def __init__(self, tick: Tick, block: Sequence[int]) -> None:
        self._stages, self._needs = tick.stages, needs_of(tick.stages)
        self._inputs: tuple[type[State], ...] = Timer, *tick.sensors
        self.records: dict[Any, Any] = {type(each): each for each in tick.settings}
        self.records |= {kind: record_at(kind, block, start) for kind, start in tick.starts.items()}

    def run(self, screened: Sequence[int]) -> None:
        """One tick, on the inputs in a block that the integer tick has run on."""
        known = self.records
        known[at.Outputs].status = 0
        known |= {kind: record_at(kind, screened, at.FRONT[kind]) for kind in self._inputs}
        for stage in self._stages:
            result = stage(*(known[hint] for hint in self._needs[stage].values()))
            known[type(result)] = result
