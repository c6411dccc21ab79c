"""A multirotor's drag, from how the force across its rotors follows the speed that it gains."""

from collections.abc import Callable

import numpy as np
from scipy.integrate import cumulative_trapezoid

from bitwing.fit.estimator import Equation, Solution, Unknown, Values, solve
from bitwing.fit.rotors import Rotors
from bitwing.fit.samples import Samples
from bitwing.output import Floats
from bitwing_core.control.imu import GRAVITY_M_S2

# A window is of blocks, which are short against a turn. Its errors are means of groups.
_BLOCK_S = 0.08
_GROUP_BLOCKS = 6
_GROUPS = 10
_HOP_S = 1
_MOST_WINDOWS = 120
# A window counts if its speed strays so far from a line, RMS, and it stays so upright.
_LEAST_SWING_M_S = 0.3
_LEAST_UPRIGHTNESS = 0.6
_INDEPENDENT = 3
_LEAST_ERROR_M_S2 = 0.002
_ROUNDS = 6


def _first_axes(rate_rad_s: Floats, step_s: float) -> Floats:
    """The body's axes at each window's start, as rows, in its axes at each sample."""
    turns_rad = (rate_rad_s[:, :-1] + rate_rad_s[:, 1:]) * (step_s / 2)
    axes = np.empty((*rate_rad_s.shape, 3))
    axes[:, 0] = np.eye(3)
    for sample in range(turns_rad.shape[1]):
        turn_rad = turns_rad[:, sample, None]
        midway = axes[:, sample] + np.cross(axes[:, sample], turn_rad) / 2
        axes[:, sample + 1] = axes[:, sample] + np.cross(midway, turn_rad)
    return axes


def _without_drift(drifts: Floats) -> Callable[[Floats], Floats]:
    """What takes from each window's forward and right speeds an offset, and these two drifts."""
    windows, blocks = drifts.shape[:2]
    shapes = np.concatenate([drifts, np.broadcast_to(np.eye(2), drifts.shape)], axis=2)
    basis = np.linalg.qr(shapes.swapaxes(2, 3).reshape(windows, 2 * blocks, 4))[0]

    def swing(speeds: Floats) -> Floats:
        column = speeds.reshape(windows, 2 * blocks, 1)
        swings: Floats = column - basis @ (basis.swapaxes(1, 2) @ column)
        return swings.reshape(speeds.shape)

    return swing


def fit_drag(samples: Samples, rotors: Rotors, thrust_ratio: float) -> Solution:
    """`rotor_per_s` is the rotors' drag in a hover, and `body_ratio` the body's over the file's.

    A steady wind and an error in the first tilt add a drift to a window's speed, so only what
    departs from that counts. The drift is a straight line, unless the aircraft turns.
    """
    expected = rotors.expected
    block = samples.count(_BLOCK_S)
    blocks = _GROUPS * _GROUP_BLOCKS
    starts = samples.starts(blocks * block, samples.count(_HOP_S))
    powers = np.linalg.qr(np.vander(np.linspace(-1, 1, blocks), 2))[0]

    def integral(lines: Floats, step_s: float = samples.step_s * block) -> Floats:
        sums: Floats = cumulative_trapezoid(lines, dx=step_s, axis=1, initial=0)
        return sums

    def means(lines: Floats) -> Floats:
        values: Floats = lines.reshape(len(lines), blocks, block, *lines.shape[2:]).mean(axis=2)
        return values

    down = samples["down", starts[:, None] + np.arange(0, blocks * block, block)]
    rough_m_s = integral(GRAVITY_M_S2 * down[..., :2])
    swings = (rough_m_s - powers @ (powers.T @ rough_m_s)).std(axis=1).max(axis=1)
    swings[down[..., 2].min(axis=1) <= _LEAST_UPRIGHTNESS] = 0
    most = np.sort(np.argsort(swings)[-_MOST_WINDOWS:])
    rows = starts[most[swings[most] > _LEAST_SWING_M_S], None] + np.arange(blocks * block)

    # The tick's own tilt leans on the file's drag. The gyro alone does not.
    rate = samples["rate_rad_s", rows]
    down = samples["down", rows]
    axes = _first_axes(rate, samples.step_s)
    turned = np.einsum("wa,wtab->wtb", down[:, 0], axes)
    swing = _without_drift(integral(means(axes[..., :2, :2])))
    force = GRAVITY_M_S2 * samples["force_g", rows]
    gained = means(integral(force + GRAVITY_M_S2 * turned, samples.step_s))[..., :2]
    rate = means(rate)
    down = means(down)
    force = means(force)[..., :2]
    climb = means(samples["climb_m_s", rows])[..., None]
    speeds = means(rotors.settled(samples, rows)).mean(axis=2, keepdims=True)
    hover_share = np.maximum(speeds * np.sqrt(thrust_ratio * rotors.lifts_g.sum()), 0.2)
    side, top = expected.body_drag_per_m

    def below(across: Floats) -> Floats:
        level: Floats = climb + (across * down[..., :2]).sum(axis=2, keepdims=True)
        return -level / down[..., 2:]

    def slowing_per_s(across: Floats, values: Values) -> Floats:
        square = (across**2).sum(axis=2, keepdims=True)
        below_square = below(across) ** 2
        body = (side * square + top * below_square) / np.sqrt(square + below_square + 1e-9)
        per_s: Floats = hover_share * values["rotor_per_s"] + values["body_ratio"] * body
        return per_s

    def errors(values: Values) -> Floats:
        """The airspeed swings as the IMU says, about the line that the force gives."""
        across = np.zeros_like(force)
        per_s = hover_share * values["rotor_per_s"]
        for _ in range(_ROUNDS):
            turning = np.cross(np.concatenate([across, below(across)], axis=2), rate)[..., :2]
            felt = -force / per_s
            across = felt + swing(gained + integral(turning) - felt)
            per_s = np.sqrt(per_s * slowing_per_s(across, values))
        excess = swing(force + slowing_per_s(across, values) * across)
        groups: Floats = excess.reshape(len(rows), _GROUPS, _GROUP_BLOCKS, 2).mean(axis=2)
        return groups.reshape(len(rows), -1)

    unknowns = {
        "rotor_per_s": Unknown(max(expected.rotor_drag_per_s, 0.1), 1, 0.02, 3),
        "body_ratio": Unknown(1, 0.4, 0, 10),
    }
    equations = [Equation(errors, _INDEPENDENT, _LEAST_ERROR_M_S2)] if len(rows) else []
    return solve(unknowns, equations)
