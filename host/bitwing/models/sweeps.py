"""Joins a propeller's static test and its partial sweeps into sweeps that a table can hold."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from bitwing.models.curves import blend, bracket
from bitwing.models.propeller import Sweep
from bitwing.physics.arrays import FixArray
from bitwing_core.exact.errors import InvalidTable
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

# Runs whose speeds are nearer than this ratio are halves of one sweep.
_SAME_SPEED = Fix128("1.03")
# Samples nearer than this in advance ratio are repeats.
_REPEATS_PER_UNIT = 50


class Sample(NamedTuple):
    """`at` is the advance ratio or, in a static test, the speed in revolutions a second."""

    at: Fix128
    thrust: Fix128
    torque: Fix128


Curve = list[Sample]


def sample_at(curve: Curve, at: Fix128) -> Sample:
    """The curve's thrust and torque there, by straight lines between its samples."""
    low, high, share = bracket(FixArray(sample.at for sample in curve), at)
    a, b = curve[low], curve[high]
    return Sample(at, blend(a.thrust, b.thrust, share), blend(a.torque, b.torque, share))


def joined_sweeps(
    runs: Sequence[tuple[Fix128, Curve]], static: Curve, top_rev_per_s: Fix128 | None = None
) -> list[Sweep]:
    """Each reaches from still air to no thrust. Speeds far past the top one are left out."""
    curves = _by_speed(runs)
    for speed, curve in curves.items():
        if static and curve[0].at > 0:
            curve.insert(0, sample_at(static, speed)._replace(at=ZERO))
    if curves:
        _complete(curves)
    _add_static(curves, static)
    speeds = sorted(curves)
    if top_rev_per_s is not None:
        speeds = speeds[: sum(speed < top_rev_per_s for speed in speeds) + 1]
    return [Sweep._make([*zip(*curves[speed], strict=True), speed]) for speed in speeds]


def _mean(samples: Curve) -> Sample:
    return Sample(*(sum(column, ZERO) / len(samples) for column in zip(*samples, strict=True)))


def _by_speed(runs: Sequence[tuple[Fix128, Curve]]) -> dict[Fix128, Curve]:
    groups: list[list[tuple[Fix128, Curve]]] = []
    for run in sorted(runs):
        if not groups or run[0] > groups[-1][0][0] * _SAME_SPEED:
            groups.append([])
        groups[-1].append(run)
    curves = {}
    for group in groups:
        samples = sorted(sample for _, curve in group for sample in curve)
        bins = groupby(samples, lambda sample: sample.at and int(sample.at * _REPEATS_PER_UNIT) + 1)
        speed = sum((speed for speed, _ in group), ZERO) / len(group)
        curves[speed] = [_mean(list(repeats)) for _, repeats in bins]
    return curves


def _straight_on(a: Sample, b: Sample, at: Fix128) -> Sample:
    share = (at - a.at) / (b.at - a.at)
    return Sample(at, blend(a.thrust, b.thrust, share), blend(a.torque, b.torque, share))


def _following(curve: Curve, joint: Sample, guide: Curve, part: Curve) -> Curve:
    """The curve with a part of the guide, moved to meet it."""
    _, thrust, torque = sample_at(guide, joint.at)
    return sorted(
        curve
        + [Sample(at, t + joint.thrust - thrust, q + joint.torque - torque) for at, t, q in part]
    )


def _complete(curves: dict[Fix128, Curve]) -> None:
    """A short sweep follows the longest one, which itself goes straight on."""
    longest = max(curves.values(), key=lambda curve: curve[-1].at)
    earliest = min(curves.values(), key=lambda curve: (curve[0].at, -len(curve)))
    if min(len(longest), len(earliest)) < 2:
        raise InvalidTable("a sweep needs two advance ratios or more")
    a, b = longest[max(len(longest) - 3, 0)], longest[-1]
    if ZERO < b.thrust < a.thrust:
        no_thrust = b.at + (b.at - a.at) * b.thrust / (a.thrust - b.thrust)
        longest.append(_straight_on(a, b, min(max(no_thrust, b.at + ONE / 1000), b.at * 3)))
    if earliest[0].at > 0:
        # The curves level off towards still air, so go back only half as far as a line would.
        a, b = earliest[0], earliest[min(3, len(earliest) - 1)]
        earliest.insert(0, _straight_on(a, b, a.at >> 1)._replace(at=ZERO))
    for speed, own in curves.items():
        curve = _following(own, own[-1], longest, [s for s in longest if s.at > own[-1].at])
        curves[speed] = _following(
            curve, own[0], earliest, [s for s in earliest if s.at < own[0].at]
        )


def _add_static(curves: dict[Fix128, Curve], static: Curve) -> None:
    """At speeds that no sweep covers, the nearest sweep is scaled to the static test."""
    swept = dict(curves)
    for speed, thrust, torque in static:
        if not swept:
            curves[speed] = [Sample(ZERO, thrust, torque), Sample(ONE, thrust, torque)]
        elif not min(swept) / _SAME_SPEED <= speed <= max(swept) * _SAME_SPEED:
            nearest = swept[min(swept) if speed < min(swept) else max(swept)]
            still = nearest[0]
            if min(still.thrust, still.torque) > 0:
                curves[speed] = [
                    Sample(at, t * thrust / still.thrust, q * torque / still.torque)
                    for at, t, q in nearest
                ]
