"""Height and climb from an accelerometer and a barometer, at 250 Hz."""

from typing import Annotated

from bitwing.kernels import Real, State, clamp, kernel


class Height(State):
    height_m: Annotated[float, Real(-500, 5000, step=1e-5)]
    climb_m_s: Annotated[float, Real(-60, 60, step=1e-6)]


@kernel
def follow(
    state: Height,
    up_m_s2: Annotated[float, Real(-80, 80)],
    barometer_m: Annotated[float, Real(-500, 5000, step=0.01)],
) -> Annotated[float, Real(-60, 60, within=0.1)]:
    """Gives the climb, in m/s. The barometer corrects the integrated acceleration."""
    error = clamp(barometer_m - state.height_m, -10, 10)
    state.climb_m_s += (up_m_s2 + 0.75 * error) * 0.004
    state.height_m += (state.climb_m_s + 1.5 * error) * 0.004
    return state.climb_m_s
