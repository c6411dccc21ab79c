"""The attitude filter. It keeps the direction of gravity in body axes, so it has no heading."""

from bitwing_core.control import layout as at
from bitwing_core.control.arithmetic import Triple, clamp, cross, scaled, triple
from bitwing_core.control.layout import ONE
from bitwing_core.control.sensors import STILL_US
from bitwing_core.fixed.words import Words, mul_high, outside

_STILL_GAIN = 3 * ONE
_MAX_TURN = 1 << 23  # Half a radian a step, in Q24.


def _turned(turn: Triple, down: Triple) -> Triple:
    """down x turn, for a long turn and a short down in Q15."""
    return (
        scaled(turn[2], down[1]) - scaled(turn[1], down[2]),
        scaled(turn[0], down[2]) - scaled(turn[2], down[0]),
        scaled(turn[1], down[0]) - scaled(turn[0], down[1]),
    )


def estimate_attitude(block: Words, acceleration: Triple = (0, 0, 0)) -> None:
    """Turns DOWN with the gyro, and draws it slowly towards what the accelerometer shows.

    `acceleration` is the body's own, in g, as far as it is known.
    """
    force = triple(block, at.FORCE)
    x, y, z = (
        clamp(acceleration[0] - force[0], -2 * ONE, 2 * ONE),
        clamp(acceleration[1] - force[1], -2 * ONE, 2 * ONE),
        clamp(acceleration[2] - force[2], -2 * ONE, 2 * ONE),
    )
    gain = _STILL_GAIN if block[at.STILL_TIME] == STILL_US else block[at.TILT_GAIN]
    # Far from one g, the accelerometer shows a manoeuvre more than it shows gravity.
    if outside(x * x + y * y + z * z, ONE * ONE * 6 // 10, ONE * ONE * 3 // 2):
        gain = 0
    elif not block[at.PROGRESS] & at.LEVELLED:
        block[at.PROGRESS] |= at.LEVELLED
        block[at.DOWN], block[at.DOWN + 1], block[at.DOWN + 2] = x << 16, y << 16, z << 16

    down = triple(block, at.DOWN, 13)
    error, seconds = cross((x, y, z), down), block[at.STEP] * 8590
    turn: tuple[int, ...] = ()
    for axis in range(3):
        rate = block[at.RATE + axis] + ((error[axis] >> 11) * gain >> 12)
        turn = (*turn, clamp(mul_high(rate << 7, seconds) + 1, -_MAX_TURN, _MAX_TURN) << 4)
    first = _turned((turn[0], turn[1], turn[2]), down)
    second = cross(
        (first[0] >> 14, first[1] >> 14, first[2] >> 14),
        (turn[0] >> 13, turn[1] >> 13, turn[2] >> 13),
    )

    # One Newton step a tick keeps the length at one.
    stretch = (
        (1 << 28) - (down[0] * down[0] >> 2) - (down[1] * down[1] >> 2) - (down[2] * down[2] >> 2)
    ) >> 15
    for axis in range(3):
        block[at.DOWN + axis] += first[axis] + (second[axis] >> 2) + (down[axis] * stretch >> 1)


def tilt_factor(block: Words) -> int:
    """Close to 1 / cos(tilt) up to 50 degrees, and no larger beyond."""
    lost = clamp(ONE - (block[at.DOWN + 2] >> 16), 0, ONE * 36 // 100)
    return ONE + lost + (lost * lost >> 12) * (ONE + lost + (lost >> 1)) // ONE
