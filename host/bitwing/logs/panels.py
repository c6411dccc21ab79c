"""Which signals a log's plot shows, and which of them share a panel."""

import difflib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.logs.derived import AXES
from bitwing.logs.stretch import Catalogue
from bitwing_core.control.outputs import PULSE_NAMES

MOST_PANELS = 16
MOST_LINES = 10
SETPOINT, RAW = "black", "silver"
# The endings of names, and their units. Of two that fit, the first counts.
_UNITS = {
    "_rad_s": "rad/s",
    "_deg_s": "degrees/s",
    "_m_s": "m/s",
    "_m_s2": "m/s²",
    "_per_s": "1/s",
    "_deg": "degrees",
    "_rad": "rad",
    "_us": "us",
    "_s": "s",
    "s_per_m": "s/m",
    "_m": "m",
    "_g": "g",
    "_v": "V",
    "_pa": "Pa",
    "_c": "deg C",
    "_w": "W",
    "_counts": "counts",
    "_channel": "counts",
    "_percent": "%",
}


class Line(NamedTuple):
    """With no colour, it takes the next of the usual ones."""

    signal: str
    legend: str
    colour: str = ""


class Layout(NamedTuple):
    """One panel's."""

    label: str
    lines: Sequence[Line]


def _tracking(label: str, response: str, setpoint: str, *others: Line) -> Layout:
    lines = Line(response, "estimate"), Line(setpoint, "setpoint", SETPOINT)
    return Layout(label, [*others, *lines])


def _rate(axis: str, known: Catalogue) -> Layout:
    filtered = Line(f"filtered_{axis}_rate_deg_s", "filtered")
    gyro = Line(f"{axis}_rate_deg_s", "gyro", RAW if filtered.signal in known else "")
    setpoint = Line(f"{axis}_rate_setpoint_deg_s", "setpoint", SETPOINT)
    return Layout(f"{axis} rate,\ndegrees/s", [gyro, filtered, setpoint])


def _each(label: str, pattern: str, parts: Sequence[str]) -> Layout:
    return Layout(label, [Line(pattern.format(part), part) for part in parts])


def _pulses(label: str, prefix: str) -> Layout:
    lines = [Line(prefix + name, f"output {n}") for n, name in enumerate(PULSE_NAMES, 1)]
    return Layout(label, lines)


def usual_layouts(known: Catalogue) -> list[Layout]:
    """Setpoint against response, and what else a flight is judged by, where the log has them."""
    is_multirotor = known.flown.vehicle == "multirotor"
    roll = "roll" if is_multirotor else "bank"
    rates = [_rate(axis, known) for axis in AXES]
    sticks = (*AXES, "throttle")
    variometer = Line("variometer_m_s", "variometer", RAW)
    layouts = [
        _tracking(f"{roll},\ndegrees", "roll_deg", "roll_setpoint_deg"),
        _tracking("pitch,\ndegrees", "pitch_deg", "pitch_setpoint_deg"),
        *(rates if is_multirotor else [_each("gyro,\ndegrees/s", "{}_rate_deg_s", AXES)]),
        _tracking("airspeed,\nm/s", "airspeed_m_s", "airspeed_setpoint_m_s"),
        _tracking("height, m", "height_m", "height_setpoint_m"),
        _tracking("climb, m/s", "climb_m_s", "climb_setpoint_m_s", variometer),
        _each("from home, m", "{}_m", ("north", "east")),
        _each("sticks", "{}_stick", sticks),
        _pulses("pulses, us", ""),
        _pulses("changed\npulses, us", "changed_"),
        Layout("battery, V", [Line("battery_v", "battery")])
        if "battery_v" in known
        else Layout("battery, % of\nfull voltage", [Line("battery_percent", "battery")]),
    ]
    if not known.flown.program:
        layouts.append(_each("gyro, counts", "gyro_{}_counts", "xyz"))
    if "roll_stick" not in known:
        layouts.append(_each("channels,\ncounts", "{}_channel", (*sticks, "arm", "mode")))
    found = [
        Layout(label, [line for line in lines if line.signal in known]) for label, lines in layouts
    ]
    return [each for each in found if each.lines]


def unit_of(name: str) -> str:
    """The unit that a signal's name ends in, or nothing."""
    return next((unit for ending, unit in _UNITS.items() if name.endswith(ending)), "")


def _matches(pattern: str, known: Catalogue) -> list[str]:
    names = known.names
    if found := [name for name in names if fnmatchcase(name, pattern)]:
        return found
    word = pattern.strip("*").lower()
    holding = sorted((name for name in names if word and word in name), key=len)
    nearest = [*dict.fromkeys([*holding[:4], *difflib.get_close_matches(word, names, 4)])][:5]
    hint = f"the nearest are {', '.join(nearest)}, and " if nearest else ""
    raise InputError(
        f"{known.flown.title} has no signal {pattern!r}; {hint}--list-signals lists them all"
    )


def named_layouts(items: Sequence[str], known: Catalogue) -> list[Layout]:
    """A panel for each item, and for each unit in it. An item is patterns, joined by `+`."""
    layouts = []
    for item in items:
        by_unit: dict[str, dict[str, Line]] = {}
        for pattern in item.split("+"):
            for name in _matches(pattern.strip(), known):
                by_unit.setdefault(unit_of(name), {})[name] = Line(name, name)
        for unit, lines in by_unit.items():
            alike = list(lines.values())
            starts = range(0, len(alike), MOST_LINES)
            layouts += [Layout(unit, alike[start : start + MOST_LINES]) for start in starts]
    if len(layouts) > MOST_PANELS:
        raise InputError(
            f"--signals would need {len(layouts)} panels, and a plot has room for {MOST_PANELS}; "
            "name fewer, or use --csv"
        )
    return layouts
