"""Finds which channel each stick is on, which way it goes, its ends and its centre."""

from collections.abc import Mapping

import numpy as np

from bitwing.check.bench import Bench
from bitwing.check.findings import Findings
from bitwing.check.hands import MOVES, Hands
from bitwing.deploy.setup import Setup
from bitwing.output import Floats

# Long enough for the slowest receiver's three frames.
_SETTLE_S = 0.15
_LEAST_MOVE_COUNTS = 200
# As shares of the range. A throttle must close to within 5% to arm.
_END_SHARE = 0.03
_TRIM_SHARE = 0.01
_CENTRED = "roll", "pitch", "yaw"


def fit_sticks(rest: Floats, moved: Mapping[str, Floats], setup: Setup, found: Findings) -> None:
    """From the tick's channels at rest, and with each of MOVES in turn."""
    places = {name: int(np.abs(counts - rest).argmax()) for name, counts in moved.items()}
    travels = {name: moved[name][place] - rest[place] for name, place in places.items()}
    unheard = [
        name
        for name, place in places.items()
        if abs(travels[name]) < _LEAST_MOVE_COUNTS or list(places.values()).count(place) > 1
    ]
    if unheard:
        found.reasons.append(
            f"no channel of [control.radio] follows just one of these: {', '.join(unheard)}"
        )
        return

    throttle = places["throttle"]
    low, high = sorted((round(rest[throttle]), round(moved["throttle"][throttle])))
    for key, counts in (("channel_low_counts", low), ("channel_high_counts", high)):
        given = getattr(setup, key)
        found.measured(key, counts, f"{given:g}", abs(counts - given) > _END_SHARE * (high - low))
    numbers = [each.number for each in setup.channels.values()]
    for name, place in places.items():
        given = setup.channels[name]
        number = numbers[place]
        is_reversed = travels[name] < 0
        trim = round(rest[place] - (low + high) / 2) if name in _CENTRED else 0
        keys = f"channel = {number}, reversed = {str(is_reversed).lower()}, trim_counts = {trim}"
        found.keys["control.radio"][name] = f"{{ {keys} }}"
        if number != given.number:
            found.reasons.append(f"{name} is on channel {number}, and not {given.number}")
        elif is_reversed != given.reversed:
            found.reasons.append(f"{name} goes the wrong way")
        elif name in _CENTRED and abs(trim - given.trim_counts) > _TRIM_SHARE * (high - low):
            found.reasons.append(f"{name} centres {trim - given.trim_counts:+.0f} counts off")


def calibrate_sticks(bench: Bench, hands: Hands, found: Findings) -> None:
    """It leaves the sticks at rest."""

    def channels(move: str | None) -> Floats:
        hands.move(move)
        return bench.reading(_SETTLE_S).channels

    moved = {name: channels(name) for name in MOVES}
    fit_sticks(channels(None), moved, bench.setup, found)
