"""The flight modes, the phases of a flight, and the switch that chooses a mode."""

from typing import TypeVar

from bitwing_core.control.radio import Travel

MODE_NAMES = (
    *("rate", "angle", "height", "land", "manual", "cruise", "launch", "circle"),
    *("position", "return", "loiter", "soar"),
)
RATE, ANGLE, HEIGHT, LAND, BY_HAND, CRUISE, LAUNCH, CIRCLE = range(8)
# These need navigation.
POSITION, RETURN, LOITER, SOAR = range(CIRCLE + 1, len(MODE_NAMES))
STOPPED, ON_GROUND, AIRBORNE, LANDED, CRASHED = range(5)

Choice = TypeVar("Choice", bound=float)


def chosen(counts: int, switch: Travel, choices: tuple[Choice, ...]) -> Choice:
    """Each choice has an equal part of the switch's travel. With no switch, it is the first."""
    if not counts:
        return choices[0]
    choice = choices[0]
    for n in range(1, len(choices)):
        if switch.is_beyond(counts, (2 * n - len(choices)) / len(choices)):
            choice = choices[n]
    return choice
