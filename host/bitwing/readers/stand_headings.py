"""What a heading in a thrust stand's log names, by its words and its unit in any order."""

import re
import unicodedata
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from bitwing.cells import plain_name
from bitwing.units import LENGTHS, PI, POUND

_ONE = Fraction(1)
_GRAVITY = Fraction("9.80665")
_WEIGHTS = {"g": _ONE / 1000, "kg": _ONE, "oz": POUND / 16, "lb": POUND}
_FORCES = {
    **dict.fromkeys(("n", "newton", "newtons"), _ONE),
    **dict.fromkeys(("gram", "grams"), _GRAVITY / 1000),
    "lbs": POUND * _GRAVITY,
    **{name + f: size * _GRAVITY for name, size in _WEIGHTS.items() for f in ("", "f")},
}
_TORQUES = {
    joint.join(pair): size * arm
    for force, size in _FORCES.items()
    for length, arm in LENGTHS.items()
    for pair in ((force, length), (length, force))
    for joint in ("", "_")
    # To a reader of "mN" the m is milli.
    if pair[0] != "m"
} | {"mnm": _ONE / 1000, "mn_m": _ONE / 1000}
_SPEEDS = {
    **dict.fromkeys(("rpm", "1_min", "rev_min", "r_min"), _ONE / 60),
    "rad_s": 1 / (2 * PI),
    **dict.fromkeys(("rev_s", "rps", "hz"), _ONE),
}
PULSES = {"us": _ONE, "μs": _ONE, "microseconds": _ONE, "ms": _ONE * 1000}


class Quantity(NamedTuple):
    """`names` are in order of preference. A letter names it only alone, and with a unit.

    `units` has the size of each in N, N m, revolutions a second, V, A, and us or full throttles.
    """

    names: tuple[str, ...]
    letters: tuple[str, ...]
    units: dict[str, Fraction]


QUANTITIES = {
    "thrust": Quantity(
        ("thrust", "force", "weight", "loadcell"), ("t", "f"), _FORCES | {"mn": _ONE / 1000}
    ),
    "torque": Quantity(("torque",), ("q",), _TORQUES),
    # An optical reading is preferred, since it needs no count of the motor's poles.
    "speed": Quantity(("optical", "speed", "omega", "rpm"), ("n",), _SPEEDS),
    "voltage": Quantity(
        ("voltage", "vbat", "vbatt", "battery", "volts"),
        ("v", "u"),
        {"v": _ONE, "mv": _ONE / 1000, "volts": _ONE},
    ),
    "current": Quantity(
        ("current", "ibat", "amps"), ("i",), {"a": _ONE, "ma": _ONE / 1000, "amps": _ONE}
    ),
    "throttle": Quantity(
        ("throttle", "esc", "pulse", "pwm"),
        (),
        PULSES | {"percent": _ONE / 100, "pct": _ONE / 100, "0_1": _ONE},
    ),
}
_UNITS_THAT_NAME = ("rpm", "volts", "amps")
# These words do not change what a heading means.
_NEUTRAL = re.compile(
    "motor|rotor|prop|propeller|powertrain|rotation(al)?|electrical|supply|signal|width"
    "|fz|mz|z|total|measured|in"
)
# These make it another quantity: one that is derived, asked for, scaled or of something else.
_FOREIGN = re.compile(
    r"coef\w*|effic\w*|ratio|per|w|s|m|std\w*|err(or)?|min|max|limit|target|setpoint|desired"
    r"|predicted|expected|tare|offset|raw|air|wind|fan|cell|drop|ripple|e|k|kv|"
    r"[fm]?[xy]|0+|[1-9]\d\d+"
)
_LABEL = re.compile(r"[a-d]|\d\d?|upper|lower|top|bottom|front|rear|left|right")
_BRACKETS = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_LONGEST_UNIT_WORDS = 2
_LONGEST_TITLE = 120


class Heading(NamedTuple):
    """`unit` is empty if there is none, and None if it is unknown.

    `label` tells one rotor from another, as B or 2 does. The lowest `rank` is the likeliest.
    """

    quantity: str
    unit: str | None
    label: str
    rank: tuple[int, int, bool]


@lru_cache(maxsize=4096)
def heading_of(title: str) -> Heading | None:
    """What this title names, if it is a quantity that is fitted."""
    if len(title) > _LONGEST_TITLE or re.search(r"[;\t|]|,.*,", title):
        return None
    title = unicodedata.normalize("NFKC", title)
    bracketed = [plain_name(text) for text in _BRACKETS.findall(title)]
    words = _words(_BRACKETS.sub(" ", title))
    found = (_as_quantity(name, words, bracketed) for name in QUANTITIES)
    headings = [heading for heading in found if heading]
    return min(headings, key=lambda each: (not each.unit, each.rank), default=None)


def heading_score(title: str) -> int:
    """High for a name with its unit. Any other is low, since a log's title may hold it too."""
    heading = heading_of(title)
    if heading is None:
        return 0
    # With a comma, it may be two headings: `Thrust,RPM` is not a speed.
    is_sure = heading.unit and heading.unit != plain_name(title) and "," not in title
    return 10 if is_sure else 1


def _words(text: str) -> list[str]:
    """Both 'motorRPM2' and 'motor_rpm 2' give motor, rpm and 2."""
    text = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Za-z])(?=\d)", " ", text)
    return plain_name(text).replace("load_cell", "loadcell").replace("_", " ").split()


def _split_unit(
    quantity: Quantity, words: list[str], bracketed: list[str]
) -> tuple[str | None, list[str]]:
    """The unit, and the words that remain."""
    unit = next((text for text in reversed(bracketed) if text in quantity.units), None)
    asides = [word for text in bracketed if text and text != unit for word in text.split("_")]
    if unit:
        return unit, words + asides
    for length in range(_LONGEST_UNIT_WORDS, 0, -1):
        for at in range(len(words) - length, -1, -1):
            unit = "_".join(words[at : at + length])
            if unit in quantity.units and all(_is_familiar(quantity, word) for word in asides):
                rest = words[:at] + words[at + length :] + asides
                return unit, [*rest, unit] if unit in _UNITS_THAT_NAME else rest
    if all(_is_familiar(quantity, word) for word in asides):
        return "", words + asides
    return None, words


def _is_familiar(quantity: Quantity, word: str) -> bool:
    return word in quantity.names or bool(_NEUTRAL.fullmatch(word) or _LABEL.fullmatch(word))


def _as_quantity(name: str, words: list[str], bracketed: list[str]) -> Heading | None:
    quantity = QUANTITIES[name]
    unit, words = _split_unit(quantity, words, bracketed)
    if any(map(_FOREIGN.fullmatch, words)):
        return None
    # An ESC's electrical rpm counts poles. RCbenchmark's "electrical speed" is the shaft's.
    if name == "speed" and "electrical" in words and "speed" not in words:
        return None
    label = " ".join(word for word in words if _LABEL.fullmatch(word))
    strange = [word for word in words if not _is_familiar(quantity, word)]
    preferences = [at for at, word in enumerate(quantity.names) if word in words]
    if not preferences and unit and len(strange) == 1 and strange[0] in quantity.letters:
        return Heading(name, unit, label, (0, len(quantity.names), unit != "n"))
    if not preferences or (strange and not unit):
        return None
    return Heading(name, unit, label, (len(strange), preferences[0], unit != "n"))
