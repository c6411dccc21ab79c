"""All that a flight shows of a multirotor."""

from collections.abc import Mapping
from typing import Any

from bitwing.fit.balance import fit_balance
from bitwing.fit.drag import fit_drag
from bitwing.fit.estimator import Solution
from bitwing.fit.findings import Finding, Outcome, shown
from bitwing.fit.response import fit_response
from bitwing.fit.rotors import Rotors
from bitwing.fit.samples import Samples
from bitwing.logs.derived import AXES
from bitwing.vehicles.expected import Fitted

# What the model itself may be out by, as deviations, and the most uncertainty that shows a value.
_THRUST_ERROR = 0.01
_THRUST_LIMIT = 0.05
_MODEL_ERROR = 0.04
_LIMIT = 0.18
_LAG_ERROR_S = 0.0005
_DELAY_LIMIT_S = 0.006
_LAG_LIMIT_S = 0.005
_DRAG_LIMIT = 0.25
_DRAG_LIMIT_PER_S = 0.05
_CENTRE_ERROR_SHARE = 0.001
_CENTRE_LIMIT_SHARE = 0.02
# With no barometer, a steady climb would seem to be a lack of thrust.
_BLIND_ERROR = 0.015
_STEPS = "move the {} stick sharply, several times"
_CALM = "tilt to and fro for a few seconds each way, in calmer air or for longer"


def fit_multirotor(samples: Samples, rotors: Rotors, period_s: float) -> Outcome:
    """`period_s` is that of the log's ticks."""
    response = fit_response(samples, rotors, period_s)
    balance = fit_balance(samples, rotors, response.values["lag_s"], response.values["delay_s"])
    drag = fit_drag(samples, rotors, balance.values["thrust_ratio"])
    findings = [
        _thrust(balance, samples),
        *_response(response, rotors),
        *_drag(drag, rotors),
        *_centre(balance, rotors),
    ]
    notes = []
    if not samples.mostly("has_battery"):
        notes.append(
            "The log has no battery voltage. The thrust and the authorities are those that it "
            "had on this charge, taken as the file's usual one."
        )
    return Outcome(findings, _table(shown(findings), rotors.expected.fitted), notes)


def _thrust(balance: Solution, samples: Samples) -> Finding:
    ratio = balance("thrust_ratio").widened(_THRUST_ERROR)
    if not samples.mostly("has_barometer"):
        ratio = ratio.widened(_BLIND_ERROR)
    advice = "hover for longer, with little wind"
    label = "thrust over weight"
    return Finding("hover_thrust_ratio", label, ratio, _THRUST_LIMIT * ratio.value, advice, 1, "x")


def _response(response: Solution, rotors: Rotors) -> list[Finding]:
    findings = []
    for axis in AXES:
        ratio = response(axis).widened(_MODEL_ERROR)
        limit = _LIMIT * ratio.value
        advice = _STEPS.format(axis)
        findings.append(
            Finding(f"{axis}_authority_ratio", f"{axis} authority", ratio, limit, advice, 1, "x")
        )
    lag = response("lag_s").widened(_MODEL_ERROR, _LAG_ERROR_S)
    delay = response("delay_s").widened(amount=_LAG_ERROR_S)
    limit = max(_LIMIT * lag.value, _LAG_LIMIT_S)
    advice = _STEPS.format("roll or pitch")
    expected_s = rotors.expected.motor_lag_s
    return [
        *findings,
        Finding("motor_lag_s", "motor lag", lag, limit, advice, expected_s, "ms", 1000),
        Finding("delay_s", "delay, pulse to gyro", delay, _DELAY_LIMIT_S, advice, None, "ms", 1000),
    ]


def _drag(drag: Solution, rotors: Rotors) -> list[Finding]:
    per_s = drag("rotor_per_s").widened(_MODEL_ERROR)
    expected = rotors.expected.rotor_drag_per_s
    # The tilt rests on it, so a rough value that is far from the file's is still the better one.
    limit = max(_DRAG_LIMIT * per_s.value, _DRAG_LIMIT_PER_S, abs(per_s.value - expected) / 2)
    return [Finding("rotor_drag_per_s", "rotor drag", per_s, limit, _CALM, expected, "/s")]


def _centre(balance: Solution, rotors: Rotors) -> list[Finding]:
    arm_m = float(abs(rotors.arms_m[:, :2]).max())
    return [
        Finding(
            key=f"centre_{way}_m",
            label=f"centre of mass, {way}",
            estimate=balance(f"{way}_m").widened(amount=_CENTRE_ERROR_SHARE * arm_m),
            limit=_CENTRE_LIMIT_SHARE * arm_m,
            advice="hover for longer, with little wind",
            expected=0,
            unit="mm",
            scale=1000,
        )
        for way in ("forward", "right")
    ]


def _table(found: Mapping[str, float], before: Fitted) -> dict[str, Any]:
    """An axis that was not shown keeps the authority that it flew with, and so its gain."""
    thrust = found.get("hover_thrust_ratio", 1)
    # The thrust turns it in roll and pitch, but not in yaw.
    axes = zip(AXES, (thrust, thrust, 1), before.inertia_ratio, strict=True)
    forward_m, right_m, down_m = before.centre_shift_m
    return before._asdict() | {
        "thrust_ratio": before.thrust_ratio * thrust,
        "inertia_ratio": [
            old * torque / found.get(f"{axis}_authority_ratio", 1) for axis, torque, old in axes
        ],
        "centre_shift_m": [
            forward_m + found.get("centre_forward_m", 0),
            right_m + found.get("centre_right_m", 0),
            down_m,
        ],
        **{key: found[key] for key in Fitted._fields if key in found},
    }
