"""The flight modes, the phases of a flight, and the switch that chooses a mode."""

from typing import TypeVar

from bitwing_core.control.radio import Travel

MODE_NAMES = "rate", "angle", "height", "land", "manual", "cruise", "launch", "circle"
RATE, ANGLE, HEIGHT, LAND, BY_HAND, CRUISE, LAUNCH, CIRCLE = range(len(MODE_NAMES))
STOPPED, ON_GROUND, AIRBORNE, LANDED, CRASHED = range(5)

Choice = TypeVar("Choice", bound=float)


def chosen(counts: int, switch: Travel, choices: tuple[Choice, Choice, Choice]) -> Choice:
    """The choice at the switch's low, middle or high position. With no switch, it is low."""
    low, middle, high = choices
    if not counts or not switch.is_beyond(counts, -1 / 3):
        return low
    return high if switch.is_beyond(counts, 1 / 3) else middle
