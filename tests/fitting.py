"""Flights of aircraft unlike their files, their fits, and the truth to hold those against."""

import random
import tomllib
from decimal import Decimal

from bitwing.airframe.reader import BUNDLED_FOLDER
from bitwing.airframe.schema import Airframe
from bitwing.deploy.heading import described, packed
from bitwing.fit.fitter import Fitter
from bitwing.logs.replay import Ticks
from bitwing.logs.version_2 import read_heading
from bitwing.vehicles.flyable import bake_aircraft
from flights import at_s


def text_of(name):
    return (BUNDLED_FOLDER / f"{name}.toml").read_text()


def aircraft_of(text):
    return bake_aircraft(Airframe.model_validate(tomllib.loads(text, parse_float=Decimal)))


def pilot(seed, seconds, mode, throttle=(0.35, 0.65), held_s=(0.8, 2.5), axes="roll pitch yaw"):
    """Moves the sticks at random, by up to 60%."""
    chance, events, time_s = random.Random(seed), [at_s(0, mode=mode)], 1.0
    while time_s < seconds:
        sticks = {
            axis: round(chance.uniform(-0.6, 0.6), 2) if chance.random() < 0.6 else 0
            for axis in axes.split()
        }
        middle = sum(throttle) / 2
        sticks["throttle"] = round(chance.choice([middle, middle, chance.uniform(*throttle)]), 2)
        events.append(at_s(round(time_s, 2), **sticks))
        time_s += chance.uniform(*held_s)
    return events


def fitted(aircraft, blocks):
    """The facts that `fit --json` would give for a log of these ticks."""
    flown, _ = read_heading(packed(described(aircraft)))
    fitter = Fitter(flown, "the flight", aircraft.vehicle.expected())
    for first in range(0, len(blocks), 100):
        fitter.add(Ticks(first, blocks[first : first + 100], blocks[first], None))
    return fitter.report().facts
