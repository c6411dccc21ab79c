"""What the bench test needs a person to do, and the person at the terminal."""

import sys
from collections.abc import Sequence
from typing import Protocol

from bitwing.console import messages
from bitwing.deploy.setup import Motor
from bitwing.errors import InputError

CONFIRMATION = "propellers off"
# The specific force in each, in g, forward, right and down.
POSES = {
    "upside down": (0, 0, 1),
    "nose up": (1, 0, 0),
    "nose down": (-1, 0, 0),
    "on its right side": (0, -1, 0),
    "on its left side": (0, 1, 0),
    "level": (0, 0, -1),
}
# What makes each channel positive.
MOVES = {
    "roll": "the roll stick fully right",
    "pitch": "the pitch stick fully forward",
    "yaw": "the yaw stick fully right",
    "throttle": "the throttle fully open",
    "arm": "the arm switch on",
}


class Hands(Protocol):
    """Each call returns once it has been done."""

    def hold(self, pose: str) -> None:
        """Keeps the aircraft still in this pose."""

    def turn_round(self) -> None:
        """One whole turn to the right."""

    def turn_every_way(self) -> None:
        """A whole turn in each of the poses. It ends level."""

    def move(self, channel: str | None) -> None:
        """This one alone is at its end. The others rest: centred, closed or off."""

    def battery_v(self) -> float | None:
        """As a meter reads it."""

    def connect_battery(self, connected: bool) -> None:
        """Plugs the battery in, or pulls it out."""

    def watch_motors(self) -> None:
        """One is about to turn."""

    def turned(self, motors: Sequence[Motor]) -> tuple[int, str] | None:
        """Which one did, and its spin."""


def _typed(prompt: str) -> str:
    messages.print(prompt, end=" ")
    line = sys.stdin.readline()
    if not line:
        raise InputError("the input ended before the check did")
    return " ".join(line.lower().split())


def confirm_propellers_off() -> None:
    """Raises `InputError` unless the user types that they are."""
    prompt = f'The motors will turn. Take every propeller off, and then type "{CONFIRMATION}":'
    if _typed(prompt).strip("\"'") != CONFIRMATION:
        raise InputError(f'no motor turns until you type "{CONFIRMATION}"')


def _chosen(prompt: str, choices: Sequence[str]) -> str:
    while (answer := _typed(prompt)) not in choices:
        messages.print(f"Type one of: {', '.join(choices)}")
    return answer


class Person:
    """The `Hands` of whoever is at the terminal. Each step asks, and waits for Enter."""

    def hold(self, pose: str) -> None:
        place = ", on a level surface," if pose == "level" else ""
        _typed(f"Keep the aircraft still and {pose}{place} and press Enter.")

    def turn_round(self) -> None:
        _typed("Turn it, level, through one whole turn to the right, and then press Enter.")

    def turn_every_way(self) -> None:
        _typed(
            "Away from steel and magnets, give it one slow, whole turn on each of its six sides. "
            "Then stand it level, and press Enter."
        )

    def move(self, channel: str | None) -> None:
        if channel:
            _typed(f"Hold {MOVES[channel]}, with all else at rest, and press Enter.")
        else:
            _typed("Centre the sticks, close the throttle, switch arming off, and press Enter.")

    def battery_v(self) -> float | None:
        while answer := _typed("The battery's volts, by a meter, or Enter to skip:"):
            try:
                volts = float(answer.removesuffix("v").replace(",", "."))
            except ValueError:
                volts = 0
            if 1 <= volts <= 100:
                return volts
            messages.print("Type a number from 1 to 100, such as 16.4")
        return None

    def connect_battery(self, connected: bool) -> None:
        if connected:
            _typed("Connect the battery, wait for the speed controllers' tones, and press Enter.")
        else:
            _typed("Disconnect the battery, and press Enter.")

    def watch_motors(self) -> None:
        _typed("Press Enter, and watch: one motor will turn slowly.")

    def turned(self, motors: Sequence[Motor]) -> tuple[int, str] | None:
        for number, motor in enumerate(motors, 1):
            messages.print(f"  {number}: {motor.place}")
        number = int(
            _chosen("Which turned, or 0 for none?", list(map(str, range(len(motors) + 1))))
        )
        if not number:
            return None
        prompt = f"Seen from {motors[number - 1].seen_from}, cw or ccw?"
        return number - 1, _chosen(prompt, ("cw", "ccw"))
