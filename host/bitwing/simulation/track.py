"""A simulation's samples as floats, for a CSV file and a plot."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from bitwing.models.ball import Ball
from bitwing.output import Envelope, Floats, Panel, csv_writer, plot
from bitwing.physics.arrays import FixArray
from bitwing.physics.atmosphere import ZERO_CELSIUS_K
from bitwing.simulation.integrator import ORIENTATION, POSITION, RATE, VELOCITY
from bitwing.simulation.simulation import Simulation

ANGLE_NAMES = ["roll_deg", "pitch_deg", "yaw_deg"]
_MAX_LINES = 6


def as_floats(samples: FixArray, width: int) -> Floats:
    """The nearest floats, in rows of `width`."""
    halves = np.frombuffer(samples.memory, dtype=[("low", "<u8"), ("high", "<i8")])
    # Rounding to the nearer whole keeps a small negative number from cancelling against -1.
    fraction = halves["low"].view("<i8")
    floats: Floats = (halves["high"] + (fraction < 0) + fraction / 2.0**64).reshape(-1, width)
    return floats


def euler_deg(quaternions: Floats) -> Floats:
    """A row of roll, pitch and yaw for each row of w, x, y and z."""
    w, x, y, z = quaternions.T
    roll = np.arctan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z)
    pitch = np.arcsin(np.clip(2 * (w * y - x * z), -1, 1))
    yaw = np.arctan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
    angles: Floats = np.degrees(np.column_stack([roll, pitch, yaw]))
    return angles


def fly(
    simulation: Simulation,
    steps: int,
    every: int,
    title: str,
    csv: Path | None,
    picture: Path | None,
    advance: "Callable[[int], None]",
) -> None:
    """Run the simulation, writing as it goes, so that memory does not grow with its length."""
    width = len(simulation.state.numbers)
    kept = Envelope()
    with csv_writer(csv, [*simulation.state.index, *ANGLE_NAMES]) as write:

        def record(samples: FixArray) -> None:
            rows = as_floats(samples, width)
            rows = np.hstack([rows, euler_deg(rows[:, ORIENTATION : ORIENTATION + 4])])
            write(rows)
            if picture:
                spin_rpm = np.linalg.norm(rows[:, RATE : RATE + 3], axis=1) * 30 / np.pi
                kept.add(np.column_stack([rows, spin_rpm]))

        record(simulation.state.numbers)
        done = simulation.steps
        for samples in simulation.chunks(steps, every if csv or picture else 0):
            record(samples)
            advance(simulation.steps - done)
            done = simulation.steps
    if picture:
        panels = _panels(list(simulation.state.index), kept.rows[:, :-1])
        if any(isinstance(model, Ball) for model in simulation.models.values()):
            panels[2] = Panel("spin, rpm", {"spin": kept.rows[:, -1]})
        plot(picture, title, "time, s", kept.rows[:, 0], panels)


def temperature_panel(names: list[str], kelvin: Floats) -> Panel:
    """The hottest few."""
    hottest = np.argsort(-kelvin.max(axis=0), kind="stable")[:_MAX_LINES]
    lines = {names[at].removesuffix("_k"): kelvin[:, at] - float(ZERO_CELSIUS_K) for at in hottest}
    return Panel("temperature, deg C", lines)


def _panels(names: list[str], rows: Floats) -> list[Panel]:
    velocities = zip(("north", "east", "down"), rows[:, VELOCITY : VELOCITY + 3].T, strict=True)
    attitude = zip(("roll", "pitch", "yaw"), rows[:, -3:].T, strict=True)
    panels = [
        Panel("height, m", {"height": -rows[:, POSITION + 2]}),
        Panel("velocity, m/s", dict(velocities)),
        Panel("attitude, degrees", dict(attitude)),
    ]
    speeds = {n: rows[:, at] for at, n in enumerate(names) if n.endswith(".speed_rad_s")}
    if speeds:
        has_moved = rows[:, POSITION : POSITION + 3].any()
        if not has_moved:
            panels.clear()
        panels.append(Panel("shaft speed, rad/s", speeds))
    if heated := [at for at, name in enumerate(names) if name.endswith("_k")]:
        panels.append(temperature_panel([names[at] for at in heated], rows[:, heated]))
    return panels
