from math import cos, sin, tau
from typing import Annotated

from bitwing.kernels import Real, State, Vector, kernel

ANGLE = tau * 120 / 1000
WIDTH = sin(ANGLE) / (2 * 3)  # For a Q of 3.
B0, A1, A2 = 1 / (1 + WIDTH), -2 * cos(ANGLE) / (1 + WIDTH), (1 - WIDTH) / (1 + WIDTH)
Rates = Annotated[Vector, Real(-100, 100, step=1e-4, within=0.005)]


class Notch(State):
    first: Rates
    second: Rates


@kernel
def notch(state: Notch, rate_rad_s: Annotated[Vector, Real(-35, 35, step=1e-4)]) -> Rates:
    """Takes a rotor's 120 Hz out of a gyro's three rates, at 1 kHz."""
    out = B0 * rate_rad_s + state.first
    state.first = A1 * (rate_rad_s - out) + state.second
    state.second = B0 * rate_rad_s - A2 * out
    return out
