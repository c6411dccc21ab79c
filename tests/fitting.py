"""Flights of aircraft unlike their files, their fits, and the truth to hold those against."""

import math
import operator
import random
import re
import tomllib
from decimal import Decimal

from bitwing.airframe.reader import BUNDLED_FOLDER
from bitwing.airframe.schema import Airframe
from bitwing.deploy.heading import described, packed
from bitwing.fit.fitter import Fitter
from bitwing.logs.replay import Ticks
from bitwing.logs.version_2 import read_heading
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.simulation.glide import Glider
from bitwing.vehicles.flyable import bake_aircraft
from bitwing_core.control.glider.servos import Servos
from bitwing_core.exact.fix128 import Fix128
from flights import ROUGH, Flown, at_s, baked

# Fewer than in a replay, so that each flight spans several.
STRETCH_TICKS = 4000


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


def fitted(aircraft, blocks, expected=None):
    """The facts that `fit --json` would give for a log of these ticks."""
    flown, _ = read_heading(packed(described(aircraft)))
    fitter = Fitter(flown, "the flight", expected or aircraft.vehicle.expected())
    for first in range(0, len(blocks), STRETCH_TICKS):
        rows, opens = blocks[first : first + STRETCH_TICKS], first == 0
        fitter.add(Ticks(first, rows, None, [0], rows[0], flown, opens, False, not opens))
    return fitter.report().facts


class Trial:
    """A flight of a true aircraft that is 25% off its file in each way, up or down by the seed.

    `truth` has what a fit should find, under its keys. `settings` are the scenario's.
    """

    def __init__(self, name, seed, folder, seconds, events=None, **settings):
        self.name, self.seed, self._chance = name, seed, random.Random(f"{name} {seed}")
        self.aircraft, self.true_text = baked(name), text_of(name)
        self.is_multirotor = self.aircraft.vehicle.kind == "multirotor"
        self.ratios, self.truth = self._multirotor() if self.is_multirotor else self._wing()
        path = folder / f"true-{name}-{seed}.toml"
        path.write_text(self.true_text)
        self.ratios["airframe"] = str(path)
        self.seconds, self.events = seconds, events or self._events(seconds)
        self.flown = self.fly(self.aircraft, seconds, *self.events, **settings)
        self.facts = fitted(self.aircraft, self.flown.blocks)
        if not self.is_multirotor:
            self._add_polar()
            if self.facts["centre_forward_m"] is None:
                # It then stands for the centre too, as the report says.
                del self.truth["pitch_trim"]

    def fly(self, aircraft, seconds, *events, **settings):
        return Flown(aircraft, seconds, *events, seed=self.seed, truth=self.ratios, **settings)

    def corrected(self):
        return aircraft_of(text_of(self.name) + self.facts["toml"])

    def errors(self):
        """Of each value that was shown: as a share of the truth, or in its unit if that may be 0."""
        found = {key: self.facts[key] for key in self.truth if self.facts[key] is not None}
        return {key: (value - self.truth[key]) / self.unit(key) for key, value in found.items()}

    def unit(self, key):
        return 1 if key.startswith("centre") or key.endswith("trim") else self.truth[key]

    def _events(self, seconds):
        if self.is_multirotor:
            return pilot(self.seed, seconds, "height")
        return [
            at_s(0, throttle=0),
            *pilot(self.seed, seconds, "angle", (0, 0), (3, 10), "roll pitch"),
        ]

    def _off(self):
        return self._chance.choice([0.75, 1.25])

    def _sign(self):
        return self._chance.choice([-1, 1])

    def _multirotor(self):
        thrust, inertia, drag, spinning = (self._off() for _ in range(4))
        # One of these two is off, since with both some could not hover.
        thrust, mass = self._chance.choice([(thrust, 1), (1, thrust)])
        airframe = self.aircraft.vehicle.airframe
        (rotor,) = airframe.rotor.values()
        arm_m = float(rotor.mounts[0].position_m.x)
        forward_m, right_m = (round(self._sign() * share * arm_m, 5) for share in (0.06, 0.04))
        self.true_text = re.sub(
            r"inertia_g_cm2 = ([\d.]+)",
            lambda found: f"inertia_g_cm2 = {float(found[1]) * spinning}",
            self.true_text,
        ).replace("[mass.body]", f"[mass.body]\nposition_m = [{forward_m}, {right_m}, 0]")

        # The lag is J / (k^2 / R + dQ/dw), where the air's torque Q goes as w^2.
        thrust_n = float(airframe.mass_properties.mass_kg) * mass * 9.80665 / len(rotor.mounts)
        diameter, ct, cq = map(float, rotor.parameters)
        speed = 2 * math.pi * math.sqrt(thrust_n / (1.225 * ct * thrust * diameter**4))
        air = 2 * thrust_n * diameter * cq / (ct * thrust) / speed
        motor = (30 / math.pi / float(rotor.motor.kv_rpm_per_v)) ** 2 / float(
            rotor.motor.resistance_ohm
        )
        ratios = {"thrust_ratio": thrust, "mass_ratio": mass, "inertia_ratio": inertia}
        return ROUGH | ratios | {"drag_ratio": drag}, {
            "hover_thrust_ratio": thrust / mass,
            "roll_authority_ratio": thrust / inertia,
            "pitch_authority_ratio": thrust / inertia,
            "yaw_authority_ratio": 1 / inertia,
            "motor_lag_s": float(rotor.motor.inertia_kg_m2) * spinning / (motor + air),
            "delay_s": ROUGH["delay_ms"] / 1000,
            "rotor_drag_per_s": float(rotor.rotor_drag_per_s) * drag,
            "centre_forward_m": forward_m,
            "centre_right_m": right_m,
        }

    def _wing(self):
        """Its linkages are out, so that each surface is neutral at a demand that is not zero."""
        mass, drag, aft = self._off(), self._off(), self._sign() * 0.03
        servos = self.aircraft.vehicle.setting(Servos).servos
        trims = {f"{axis}_trim": self._sign() * 0.08 for axis in ("roll", "pitch")}
        centres = [
            round(centre + travel * sum(map(operator.mul, shares, trims.values())))
            for shares, centre, travel in servos
        ]
        head, _, tail = self.true_text.partition("[control]\n")
        self.true_text = f"{head}\n[control]\nservo_centre_us = {centres}\n{tail}"
        chord_m = float(self.aircraft.vehicle.airframe.surface["wing"].chord_m)
        ratios = {"mass_ratio": mass, "drag_ratio": drag}
        truth = ratios | trims | {"centre_forward_m": -aft * chord_m}
        return ratios | {"centre_aft_chords": aft, "delay_ms": 40}, truth

    def _add_polar(self):
        """From the exact model of the true aircraft."""
        glider = Glider(self.flown.flight.world.vehicle.airframe, SEA_LEVEL_AIR)
        self.truth |= {
            "best_glide_ratio": float(glider.best().ratio),
            "best_glide_m_s": float(glider.best().speed_m_s),
            "least_sink_m_s": float(glider.least_sink().sink_m_s),
        }
        for key in self.facts:
            speed = re.fullmatch(r"sink_at_(\d+)_m_s", key)
            if speed and (glide := glider.at_speed(Fix128(speed[1]))):
                self.truth[key] = float(glide.sink_m_s)
