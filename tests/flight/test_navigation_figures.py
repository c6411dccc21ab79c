"""The figures of docs/navigation.md that no scenario's bounds can state. `-rP` prints them."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from bitwing_core.control.glider.soaring import CENTRING
from flights import MULTIROTORS, at_s
from navigating import FREE, climb_shares, flown_as, navigating, track
from wings import WINGS


def sizes(quick, every):
    soak = [pytest.param(name, 200, marks=pytest.mark.soak) for name in every]
    return pytest.mark.parametrize(("name", "runs"), [(quick, 5), *soak])


def over_seeds(fly, runs):
    """The first compiles what the others need. No tuning was done on these seeds."""
    with ThreadPoolExecutor(2) as pool:
        return np.array([fly(1000), *pool.map(fly, range(1001, 1000 + runs))])


@sizes("quad", MULTIROTORS)
def test_it_holds_within_a_metre(name, runs):
    def fly(seed):
        path_m = track(flown_as("hold", navigating(name), seed), 20)
        return [np.sqrt(np.mean(abs(path_m - each) ** 2)) for each in (path_m.mean(), path_m[0])]

    about_mean_m, from_first_m = over_seeds(fly, runs).T
    print(
        f"{name}: {about_mean_m.max():.2f} m about its mean. From its first place, a median of "
        f"{np.median(from_first_m):.2f}, at most {from_first_m.max():.2f}, "
        f"and {(from_first_m > 1).sum()} over 1"
    )
    assert about_mean_m.max() <= 1


@sizes("two-metre", ["glider", *WINGS])
def test_it_climbs_nearly_as_well_as_in_a_centred_circle(name, runs):
    """Over two minutes from its first circle. A big wing gets big thermals."""
    size = 6 if name == "glider" else 1
    thermal = {
        "thermal_m_s": [2, 4],
        "thermal_radius_m": [40 * size, 80 * size],
        "thermal_north_m": [100 * size, 150 * size],
        "thermal_east_m": [-30 * size, 30 * size],
    }

    def fly(seed):
        soar, weather = at_s(0, mode="soar", throttle=0), {"wind_m_s": [0, 3, 0], "truth": thermal}
        flight = flown_as("thermal", navigating(name, FREE), seed, soar, seconds=175, **weather)
        is_centring = flight.tick("task") == CENTRING
        from_s = min(flight.first_s(is_centring), 55) if is_centring.any() else 55
        return [*climb_shares(flight, from_s, 120), flight["stall_margin_deg"].min()]

    own, best, margin_deg = over_seeds(fly, runs).T
    print(
        f"{name}: {np.median(own):.1%} of its own circle's climb, {np.median(best):.1%} of the "
        f"best circle's, and under half in {(own < 0.5).sum()}"
    )
    assert np.median(own) >= 0.85
    assert margin_deg.min() > 0
