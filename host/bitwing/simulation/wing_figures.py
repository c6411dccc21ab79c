"""The figures that `bitwing show` prints for a glider or an aeroplane."""

from contextlib import suppress

from bitwing.airframe.schema import Airframe
from bitwing.errors import InputError
from bitwing.physics.medium import Fluid
from bitwing.simulation.cruise import Aeroplane
from bitwing.simulation.figure import Figure, Sheet
from bitwing.simulation.full_throttle import full_throttle_figures
from bitwing.simulation.glide import Glide, Glider
from bitwing.simulation.speeds import (
    best_climb,
    cruise_speed_m_s,
    speed_polar,
    speed_to_fly,
    top_speed_m_s,
)
from bitwing_core.exact.errors import NoTrim
from bitwing_core.exact.fix128 import PI, Fix128

_SETTINGS_M_S = tuple(map(Fix128, ("0", "0.5", "1", "2", "3")))
_GLIDE_LABELS = {
    "stall_speed_m_s": ("stall speed", "m/s"),
    "best_glide_ratio": ("best glide ratio", ""),
    "best_glide_speed_m_s": ("best glide speed", "m/s"),
    "min_sink_m_s": ("minimum sink", "m/s"),
    "min_sink_speed_m_s": ("minimum sink speed", "m/s"),
}


def wing_sheet(airframe: Airframe, air: Fluid) -> Sheet:
    """Of one that is unstable or cannot trim, it gives only the balance and the fault."""
    glider = Glider(airframe, air)
    balance = _balance(airframe, glider)
    if fault := glider.fault():
        note = f"{airframe.name} cannot fly: {fault}."
        return Sheet(balance, [note], fault=fault, withheld=list(_GLIDE_LABELS))
    found = [*_gliding(glider), *balance, *_trim(glider)]
    notes = _elevator_notes(glider)
    if airframe.is_aeroplane:
        notes.append("The figures of its glide are with the motor off.")
        # Whatever stops these figures stops the next too, which give the cause.
        with suppress(InputError, NoTrim):
            found += full_throttle_figures(airframe, air.density_kg_m3)
        try:
            found += _powered(airframe, Aeroplane(airframe, air, glider))
        except (InputError, NoTrim) as error:
            notes.append(f"There are no figures under power: {error}.")
    to_fly = [speed_to_fly(glider, setting) for setting in _SETTINGS_M_S]
    tables = {
        "speed_polar": [_row(glide) for glide in speed_polar(glider)],
        "speed_to_fly": [
            [Figure("setting_m_s", "next climb + air's sink", setting, "m/s"), *_row(glide)[:3]]
            for setting, glide in to_fly
        ],
    }
    return Sheet(found, notes, tables)


def _degrees(angle_rad: Fix128) -> Fix128:
    return angle_rad * 180 / PI


def _gliding(glider: Glider) -> list[Figure]:
    slowest = glider.slowest()
    best = glider.best()
    floating = glider.least_sink()
    values = slowest.speed_m_s, best.ratio, best.speed_m_s, floating.sink_m_s, floating.speed_m_s
    found = [
        Figure(key, label, value, unit)
        for (key, (label, unit)), value in zip(_GLIDE_LABELS.items(), values, strict=True)
    ]
    if slowest.angle_of_attack_rad < glider.stall_rad:
        found[0] = found[0]._replace(label="slowest trimmed speed")
    return found


def _balance(airframe: Airframe, glider: Glider) -> list[Figure]:
    """Places count forward from the file's own origin."""
    centre_m = airframe.centre_m.x
    neutral_m = centre_m - glider.static_margin * glider.chord_m
    return [
        Figure("mean_chord_m", "mean chord", glider.chord_m, "m"),
        Figure("centre_of_mass_m", "centre of mass, forward", centre_m, "m"),
        Figure("neutral_point_m", "neutral point, forward", neutral_m, "m"),
        Figure("static_margin", "static margin", glider.static_margin, "chords"),
    ]


def _trim(glider: Glider) -> list[Figure]:
    """At the best glide or, with no elevator, in the glide in which it balances by itself."""
    trim = glider.best() if glider.has_elevator else glider.trimmed()
    found = [
        Figure("trim_speed_m_s", "trim speed", trim.speed_m_s, "m/s"),
        Figure("trim_angle_deg", "trim angle of attack", _degrees(trim.angle_of_attack_rad), "deg"),
    ]
    if glider.has_elevator:
        found.append(Figure("trim_elevator", "trim elevator, up", trim.elevator, "of its travel"))
    return found


def _elevator_notes(glider: Glider) -> list[str]:
    if not glider.has_elevator:
        return ["With no elevator it holds only its trim speed; the other glides ignore pitch."]
    if glider.slowest().angle_of_attack_rad < glider.stall_rad:
        return ["The elevator reaches its stop before the wing stalls."]
    return []


def _row(glide: Glide) -> list[Figure]:
    return [
        Figure("speed_m_s", "speed", glide.speed_m_s, "m/s"),
        Figure("sink_m_s", "sink", glide.sink_m_s, "m/s"),
        Figure("glide_ratio", "glide ratio", glide.ratio, ""),
        Figure("angle_deg", "angle of attack", _degrees(glide.angle_of_attack_rad), "deg"),
        Figure("elevator", "elevator", glide.elevator, ""),
    ]


def _powered(airframe: Airframe, aeroplane: Aeroplane) -> list[Figure]:
    """On a full battery, but for the endurance."""
    cruise = aeroplane.level(cruise_speed_m_s(aeroplane.glider))
    top_m_s = top_speed_m_s(aeroplane, cruise.speed_m_s)
    climb = best_climb(aeroplane, top_m_s)
    power_w = cruise.thrust.power_w
    assert airframe.battery
    needed_v = cruise.thrust.supply_v * max(cruise.throttle, *cruise.thrust.duties)
    endurance_s = airframe.battery.model.endurance_s(power_w, needed_v)
    return [
        Figure("cruise_speed_m_s", "cruise speed", cruise.speed_m_s, "m/s"),
        Figure("cruise_throttle", "cruise throttle, battery full", cruise.throttle, ""),
        Figure("cruise_power_w", "electrical power in cruise", power_w, "W"),
        Figure("endurance_min", "endurance, with no reserve", endurance_s / 60, "min"),
        Figure("best_climb_m_s", "best climb", climb.climb_m_s, "m/s"),
        Figure("best_climb_speed_m_s", "best climb speed", climb.speed_m_s, "m/s"),
        Figure("top_speed_m_s", "top speed", top_m_s, "m/s"),
    ]
