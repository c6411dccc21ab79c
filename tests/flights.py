"""Whole flights on the desktop's tick, for tests that read their signals."""

import json
from decimal import Decimal
from functools import cache

import numpy as np
import pytest

from bitwing.airframe.reader import load_airframe
from bitwing.hil.flight import Flight, ticks_in
from bitwing.hil.loop import HELD_TICKS
from bitwing.hil.scenario import Scenario
from bitwing.vehicles.flyable import bake_aircraft
from bitwing_core.exact.fix128 import Fix128
from support import STORED

MULTIROTORS = {name: name for name in ("micro-quad", "quad", "five-inch")} | {
    name: str(STORED / f"{name}-format-1.toml") for name in ("hexa", "octo")
}
# Aircraft unlike their files.
ROUGH = {"delay_ms": 10, "vibration_g": 0.7, "gyro_drift_deg_s": 0.2}
LIGHT = ROUGH | {"mass_ratio": 0.8, "thrust_ratio": 1.2, "inertia_ratio": 0.8, "drag_ratio": 0.75}
HEAVY = ROUGH | {"mass_ratio": 1.2, "thrust_ratio": 0.85, "inertia_ratio": 1.2, "drag_ratio": 1.25}
UNLIKE = pytest.mark.parametrize("truth", [LIGHT, HEAVY], ids=["light", "heavy"])
_MANY_RUNS = 10**6


@cache
def baked(name):
    return bake_aircraft(load_airframe(MULTIROTORS.get(name, name)))


def at_s(seconds, **changes):
    return {"at_s": seconds, **changes}


HOLD = at_s(0, mode="height")


def scenario_of(vehicle, *events, **settings):
    table = {"format": 1, "vehicle": vehicle, "expect": [{"signal": "mode", "most": 3}]}
    table |= {"event": events} | settings
    return Scenario.model_validate(json.loads(json.dumps(table), parse_float=Decimal))


class Flown:
    """`flown[name, from_s, until_s]` is a true signal, and `flown.tick(...)` one of the tick's."""

    def __init__(self, aircraft, seconds, *events, seed=1, compiled=True, tick=None, **settings):
        aircraft = baked(aircraft) if isinstance(aircraft, str) else aircraft
        self.flight = Flight(
            aircraft, scenario_of(aircraft.vehicle.kind, *events, **settings), seed
        )
        ticks = HELD_TICKS + ticks_in(Fix128(str(seconds)), aircraft)
        stretches = list(self.flight.fly(ticks, tick, runs=_MANY_RUNS if compiled else 0))
        self.time_s = np.concatenate([each.time_s for each in stretches])
        self.blocks = np.vstack([each.blocks for each in stretches])
        self._true = {
            name: np.concatenate([each.signals[name] for each in stretches])
            for name in stretches[0].signals
        }

    def _during(self, values, from_s=0, until_s=np.inf):
        return values[(self.time_s >= from_s) & (self.time_s <= until_s)]

    def __getitem__(self, key):
        name, *times = (key,) if isinstance(key, str) else key
        return self._during(self._true[name], *times)

    def tick(self, name, *times):
        return self._during(self.flight.signal(self.blocks, name), *times)

    def flag(self, bit, *times):
        return self.tick("status", *times).astype(int) & bit != 0

    @property
    def phases(self):
        """In the order in which it went through them."""
        return list(self["phase"][np.diff(self["phase"], prepend=-1) != 0])

    def first_s(self, is_so):
        """When a condition on whole signals first holds."""
        assert is_so.any()
        return self._during(self.time_s)[is_so.argmax()]
