"""Aircraft with `navigation`, and flights of them."""

import re
import tempfile
import tomllib
from functools import cache
from pathlib import Path

import numpy as np

from bitwing.airframe.reader import BUNDLED, BUNDLED_FOLDER
from bitwing.hil.scenario import FOLDER
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.simulation.glide import Glider
from flights import MULTIROTORS, Flown

SCENARIOS = FOLDER / "navigation"
# For a wing that starts in the air, and so arms there: no limit is near.
FREE = "floor_m = -400\nceiling_m = 2000\nrange_m = 3000"
_FOLDER = tempfile.TemporaryDirectory()


def navigating_text(text, navigator="", control=""):
    """An airframe's file with navigation and without its wiring, and with these further keys."""
    text = re.sub(r"^\[board\].*", "", text, flags=re.DOTALL | re.MULTILINE)
    if "[control]\n" not in text:
        text += "\n[control]\n"
    text = text.replace("[control]\n", f"[control]\nnavigation = true\n{control}\n")
    return f"{text}\n[control.navigator]\n{navigator}\n"


@cache
def navigating(name, navigator="", control=""):
    """The name of a file that holds the same, for a bundled or a stored airframe."""
    source = BUNDLED_FOLDER / f"{name}.toml" if name in BUNDLED else Path(MULTIROTORS[name])
    path = Path(tempfile.mkdtemp(dir=_FOLDER.name), f"{name}.toml")
    path.write_text(navigating_text(source.read_text(), navigator, control))
    return str(path)


def flown_as(scenario, aircraft, seed, *events, truth=(), **changes):
    """A bundled scenario's weather and errors, with these events if there are any."""
    table = tomllib.loads((SCENARIOS / f"{scenario}.toml").read_text())
    table["truth"] |= dict(truth)
    table |= changes
    seconds, own_events = table.pop("seconds"), table.pop("event")
    settings = {key: table[key] for key in table.keys() - {"format", "vehicle", "expect"}}
    return Flown(aircraft, seconds, *(events or own_events), seed=seed, **settings)


def track(flown, *times):
    """Where it truly was, in metres, with north real and east imaginary."""
    return flown["north_m", *times] + 1j * flown["east_m", *times]


def climb_shares(flown, from_s, seconds):
    """Its climb, over that of two circles that the true aircraft flies on the thermal's axis.

    The first is its own circle: at its mean airspeed and bank. The second is the best at any speed
    short of the stall, and any bank that its file allows.
    """
    world, times = flown.flight.world, (from_s, from_s + seconds)
    model = Glider(world.vehicle.airframe, SEA_LEVEL_AIR)
    span_rad = model.stall_rad - model.zero_lift_rad
    glides = [model.at(model.zero_lift_rad + span_rad * n / 20) for n in range(19, 4, -1)]
    thinness = np.sqrt(1.225 / flown[("density_kg_m3", *times)].mean())
    level_m_s = np.array([float(each.speed_m_s) for each in glides]) * thinness
    sinks_m_s = level_m_s * np.sin([float(each.descent_rad) for each in glides])

    def best_m_s(speed_m_s, bank_rad):
        cosine = np.cos(bank_rad)
        square = (
            speed_m_s**2 / 9.80665 / np.tan(bank_rad) / float(world.drawn.thermal_radius_m)
        ) ** 2
        lift_m_s = float(world.drawn.thermal_m_s) * (1 - square) * np.exp(-square)
        sink_m_s = np.interp(speed_m_s * np.sqrt(cosine), level_m_s, sinks_m_s) / cosine**1.5
        return (lift_m_s - sink_m_s).max()

    first_m, *_, last_m = flown[("height_change_m", *times)]
    own = flown[("airspeed_m_s", *times)].mean(), np.radians(flown[("roll_deg", *times)].mean())
    banks_rad = np.linspace(0.1, float(world.vehicle.airframe.control.max_tilt_rad), 40)[:, None]
    circles = own, (level_m_s / np.sqrt(np.cos(banks_rad)), banks_rad)
    return [(last_m - first_m) / seconds / best_m_s(*each) for each in circles]
