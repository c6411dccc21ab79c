"""All that a flight shows of a wing."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from bitwing.fit.estimator import Solution, Values
from bitwing.fit.findings import Finding, Outcome, shown
from bitwing.fit.glides import Wing
from bitwing.fit.samples import Samples
from bitwing.fit.wing_equations import WingFit
from bitwing.vehicles.expected import Fitted

# What the model itself may be out by, as deviations, and the most uncertainty that shows a value.
_MODEL_ERROR = 0.03
_LIMIT = 0.2
_DRAG_LIMIT = 0.3
_TRIM_ERROR = 0.005
_TRIM_LIMIT = 0.04
_CENTRE_ERROR_CHORDS = 0.004
_CENTRE_LIMIT_CHORDS = 0.02
_POLAR_SPEEDS = 4
# Beyond these, a leak in the pitot is likelier than so wrong a file.
_LIGHTEST, _HEAVIEST = 0.6, 1.6
_GLIDE = "glide for longer, fast and slow, in still air, with a barometer and the flaps up"
_SPEEDS = "glide for longer, at several speeds"
_STRAIGHT = "fly straight for longer, with a pitot or the motor off"


def fit_wing(samples: Samples, wing: Wing) -> Outcome:
    """Its polar is that at sea level."""
    flight = WingFit(samples, wing, samples.mostly("has_pitot"))
    notes = []
    solution = flight.lengthwise()
    if not _LIGHTEST < solution.values["mass_ratio"] < _HEAVIEST:
        notes.append(
            f"By its pitot it weighs {solution.values['mass_ratio']:.2g} times what its file says. "
            "Check the pitot's tubes and the file's mass. The pitot was left out."
        )
        flight = WingFit(samples, wing, has_pitot=False)
        solution = flight.lengthwise()
    mass = solution("mass_ratio").widened(_MODEL_ERROR)
    limit = _LIMIT * mass.value
    advice = _SPEEDS
    if not flight.has_pitot:
        limit = 0
        advice = "it needs a pitot"
        notes.append("With no pitot, the speeds rest on the file's mass and wing.")
    findings = [
        Finding("mass_ratio", "wing loading", mass, limit, advice, 1, "x"),
        *_polar(flight, solution, wing),
    ]
    findings += _pitch_trim(flight, solution, wing, shown(findings))
    findings.append(_trim("roll", flight.roll_trim()))
    found = shown(findings)
    if "pitch_trim" in found and "centre_forward_m" not in found:
        notes.append(
            "The pitch trim is for the speeds flown, and makes up for any error in the centre."
        )
    return Outcome(findings, _table(found, wing.expected.fitted), notes)


def _polar(flight: WingFit, polar: Solution, wing: Wing) -> list[Finding]:
    drag = polar("drag_ratio").widened(_MODEL_ERROR)
    advice = _GLIDE if wing.expected.parasite_g else "the file needs a [drag] table to scale"
    drag_finding = Finding(
        "drag_ratio", "parasite drag", drag, _DRAG_LIMIT * drag.value, advice, 1, "x"
    )

    def figure(key: str, label: str, function: Callable[[Values], float], unit: str) -> Finding:
        found = polar(function).widened(_MODEL_ERROR)
        return Finding(
            key, label, found, _LIMIT * found.value, _GLIDE, function(flight.usual), unit
        )

    findings = [
        drag_finding,
        figure("best_glide_ratio", "best glide ratio", lambda v: wing.best(v, 1).ratio, ""),
        figure("best_glide_m_s", "best glide's speed", lambda v: wing.best(v, 1).speed_m_s, "m/s"),
        figure("least_sink_m_s", "least sink", lambda v: wing.best(v, 0).sink_m_s, "m/s"),
    ]
    if flight.glides:
        flown = np.sqrt(flight.glides.pressures(polar.values)) * wing.expected.reference_m_s
        slow, fast = np.percentile(flown, [5, 95])
        speeds = np.linspace(slow, fast, _POLAR_SPEEDS).round()
        slowest, fastest = wing.speeds_m_s(polar.values)
        speeds = speeds[(speeds >= slowest) & (speeds <= fastest)]
        for speed in sorted(set(speeds.astype(int).tolist())):
            sink = partial(wing.sink_m_s, speed)
            findings.append(figure(f"sink_at_{speed}_m_s", f"sink at {speed} m/s", sink, "m/s"))
    return findings


def _trim(axis: str, solution: Solution) -> Finding:
    estimate = solution("trim").widened(amount=_TRIM_ERROR)
    return Finding(f"{axis}_trim", f"{axis} trim", estimate, _TRIM_LIMIT, _STRAIGHT, 0, "%", 100)


def _pitch_trim(flight: WingFit, solution: Solution, wing: Wing, found: Values) -> list[Finding]:
    """Where the centre's error cannot be told from the elevator's, the trim stands for both."""
    chord_m = wing.expected.chord_m
    trim = _trim("pitch", solution)
    centre = Finding(
        key="centre_forward_m",
        label="centre of mass, forward",
        estimate=solution("forward_m").widened(amount=_CENTRE_ERROR_CHORDS * chord_m),
        limit=0 if trim.value is None else _CENTRE_LIMIT_CHORDS * chord_m,
        advice=_SPEEDS,
        expected=0,
        unit="mm",
        scale=1000,
    )
    if centre.value is None:
        trim = _trim("pitch", flight.pitch_trim(found))
    return [centre, trim]


def _table(found: Mapping[str, float], before: Fitted) -> dict[str, Any]:
    forward_m, right_m, down_m = before.centre_shift_m
    return before._asdict() | {
        "mass_ratio": before.mass_ratio * found.get("mass_ratio", 1),
        "drag_ratio": before.drag_ratio * found.get("drag_ratio", 1),
        "centre_shift_m": [forward_m + found.get("centre_forward_m", 0), right_m, down_m],
        "roll_trim": before.roll_trim + found.get("roll_trim", 0),
        "pitch_trim": before.pitch_trim + found.get("pitch_trim", 0),
    }
