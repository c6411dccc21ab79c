"""A kernel of your own: the upward acceleration that closes a gap in height.

bitwing verify --kernel examples/height_hold.py
bitwing bench --kernel examples/height_hold.py
"""

from typing import Annotated

from bitwing.kernels import Between, Words, kernel, limit, mul_high

# Lengths, speeds and accelerations are all in Q16, and the gains in Q24.
ONE = 1 << 16
STIFFNESS = round(2.0 * 2**24)
DAMPING = round(2.8 * 2**24)
MOST = 5 * ONE
SATURATED = 1 << 8


@kernel
def height_hold(
    block: Words,
    error: Annotated[int, Between(-100 * ONE, 100 * ONE)],
    climb: Annotated[int, Between(-30 * ONE, 30 * ONE)],
) -> int:
    """In m/s^2, from a gap in m and a climb in m/s. It sets SATURATED at its limit."""
    wanted = mul_high(error << 8, STIFFNESS) - mul_high(climb << 8, DAMPING)
    return limit(block, wanted, -MOST, MOST, SATURATED)


def height_hold_baseline(error: float, climb: float) -> float:
    """The same on floats, in the same scale, for `bench` to time."""
    wanted = 2.0 * error - 2.8 * climb
    return 327680.0 if wanted > 327680.0 else -327680.0 if wanted < -327680.0 else wanted
