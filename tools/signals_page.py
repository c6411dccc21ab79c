"""Writes docs/signals.md from the ticks' own declarations."""

import inspect
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

from bitwing.compiler.real.tick import needs_of
from bitwing.compiler.source import Function
from bitwing.logs.panels import unit_of
from bitwing.vehicles.kinds import KINDS
from bitwing_core.control import layout, modes, outputs, phase
from bitwing_core.fixed import words
from bitwing_core.fixed.state import Slot, State, is_state
from bitwing_core.refusals import EVERY_REFUSAL, refusal_names

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "signals.md"

# What each constant means. Its value comes from its module.
STATUS_BITS = {
    "LONG_GAP": "Over four periods have passed since the last tick",
    "SPIKE": "A count from the IMU jumped too far, and was not believed",
    "TILT_SATURATED": "A multirotor's rotors cannot give the roll and pitch that are asked for",
    "YAW_SATURATED": "They cannot give the yaw",
    "BAD_BATTERY": "The battery's reading is impossible, or frozen",
    "STALL_PROTECTED": "A wing's elevator is held back to keep it from stalling",
    "NO_AIRSPEED": "A wing has no pitot that it believes",
    "LOW_BATTERY": "The battery would read below `low_cell_v` at rest",
}
_KERNEL_STATUS_BITS = {"STORE_LIMITED": "A field saturated at an end of its range"}
_FRESH_BITS = {
    "FRESH_IMU": "A new sample of the gyro and the accelerometer",
    "FRESH_RADIO": "A new frame from the receiver",
    "FRESH_PITOT": "A new sample of the pitot",
    "FRESH_GPS": "A new 3-D fix",
}
_MODES = {
    "DISARMED": "No motor turns",
    "ARMED": "It flies in its `flight_mode`",
    "FAILSAFE": "It flies by itself, for a cause in `failsafe`",
    "MANUAL": "A wing's surfaces follow the sticks: in manual mode, or since it has lost its IMU",
}
_PHASES = {
    "STOPPED": "A multirotor is disarmed",
    "ON_GROUND": "A multirotor is armed and idles. A wing is not aloft",
    "AIRBORNE": "It is flying, or may be",
    "LANDED": "A multirotor has come down, and will disarm",
    "CRASHED": "The motors are off until the arm switch has been. An aeroplane's landing counts",
}
_FAILSAFE_BITS = {
    "RADIO_LOST": "No frame for `radio_timeout_s`",
    "BATTERY_SPENT": "The battery is below `land_cell_v`, or has only enough to get home",
}
_INTRODUCTION = [
    "# Signals and flags",
    "",
    "`make docs` writes this page from the ticks' declarations. A signal has the same name in an",
    "export, in [`replay --signals`](reading-a-log.md#any-signal), and for a field of the outputs",
    "or the state, in `loop.signal` on the board. With no unit, it is a ratio, a count, a truth or",
    "a code. A step is the value of one word, and a value beyond its range saturates.",
    "",
]


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    yield f"| {' | '.join(headings)} |"
    yield "|" + "---|" * len(headings)
    for row in rows:
        yield f"| {' | '.join(map(str, row))} |"
    yield ""


def _constant_rows(module: object, meanings: dict[str, str]) -> list[tuple[int, str, str]]:
    return [(getattr(module, name), f"`{name}`", text) for name, text in meanings.items()]


def _code_lines() -> Iterator[str]:
    headings = "Value", "Name", "Meaning"
    yield from ("## Flags and codes", "", "### `status`", "")
    yield "Its bits are set anew in each tick. From 65536 up, they are yours."
    yield ""
    kernels = _constant_rows(words, _KERNEL_STATUS_BITS)
    yield from _table(headings, kernels + _constant_rows(outputs, STATUS_BITS))
    for signal, module, meanings in (
        ("mode", outputs, _MODES),
        ("phase", modes, _PHASES),
        ("failsafe", phase, _FAILSAFE_BITS),
        ("fresh", layout, _FRESH_BITS),
    ):
        yield from (f"### `{signal}`", "")
        yield from _table(headings, _constant_rows(module, meanings))
    yield from ("### `flight_mode`", "")
    yield "[A multirotor's](multirotor.md#modes), [a wing's](flying-a-wing.md#modes) and"
    yield "[navigation's](navigation.md) pages say what each does."
    yield ""
    yield from _table(headings[:2], [(n, f"`{name}`") for n, name in enumerate(modes.MODE_NAMES)])
    yield from ("### `refusals` and `refused`", "")
    yield from ("[Arming](flight-loop.md#arming) has the cause of each bit.", "")
    reasons = enumerate(refusal_names(EVERY_REFUSAL))
    yield from _table(headings[:2], [(1 << bit, f"`{name}`") for bit, name in reasons])


def _number(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) or abs(value) >= 1000 else f"{value:.4g}"


def _field_row(slots: Sequence[Slot]) -> tuple[str, str, str, str]:
    """A field's words share a range. A long tuple is named by its two ends."""
    first = slots[0]
    names = [f"`{slot.name}`" for slot in slots]
    listed = ", ".join(names) if len(names) <= 3 else f"{names[0]} to {names[-1]}"
    unit = unit_of(first.name) or unit_of(first.field)
    if first.format.kind is bool:
        return listed, "", "0 or 1", ""
    low, high = first.format.low, first.format.high
    if first.format.kind is int:
        low, high = low / first.words_per_unit, high / first.words_per_unit
    return listed, unit, f"{_number(low)} to {_number(high)}", f"{1 / first.words_per_unit:.3g}"


def _record_lines(record: type[State]) -> Iterator[str]:
    source = "../shared/" + record.__module__.replace(".", "/") + ".py"
    yield from (f"### [`{record.__name__}`]({source})", "")
    if record.__doc__:
        yield from (inspect.cleandoc(record.__doc__).replace("\n\n", "\n"), "")
    fields = groupby(record.__words__, lambda slot: slot.field)
    rows = [_field_row(list(slots)) for _, slots in fields]
    yield from _table(("Signal", "Unit", "Range", "Step"), rows)


def _records(stages: Sequence[Function]) -> list[type[State]]:
    """Those of the stages' own state, in the order of the block."""
    hints = dict.fromkeys(hint for each in needs_of(stages).values() for hint in each.values())
    return [hint for hint in hints if is_state(hint) and hint not in layout.FRONT]


def _state_groups() -> dict[str, list[type[State]]]:
    """Each record is in the first group that has it."""
    multirotor, wing = KINDS["multirotor"], KINDS["aeroplane"]
    rotors, wings = _records(multirotor.plain_stages), _records(wing.plain_stages)
    routed_rotors = _records(multirotor.navigating_stages)
    routed_wings = _records(wing.navigating_stages)
    groups = {
        "State of every tick": [each for each in rotors if each in wings],
        "A multirotor's state": rotors,
        "A wing's state": wings,
        "State with navigation": [each for each in routed_rotors if each in routed_wings],
        "A multirotor's state with navigation": routed_rotors,
        "A wing's state with navigation": routed_wings,
    }
    listed: set[type[State]] = set()
    for records in groups.values():
        records[:] = [each for each in records if each not in listed]
        listed.update(records)
    return groups


def page() -> str:
    """Its text."""
    lines = [*_INTRODUCTION, *_code_lines()]
    groups: dict[str, Sequence[type[State]]] = {
        "Inputs": layout.INPUT_RECORDS,
        "Outputs": [layout.Outputs],
        **_state_groups(),
    }
    for heading, records in groups.items():
        lines += [f"## {heading}", ""]
        for record in records:
            lines += _record_lines(record)
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page())
