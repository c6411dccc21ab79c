"""Every bundled scenario, judged whole, on every kind of aircraft that it is for."""

import pytest

from bitwing.commands import hil
from bitwing.hil.scenario import FOLDER, load_scenario
from flights import MULTIROTORS
from navigating import SCENARIOS, navigating
from wings import WINGS

_WINGS = {name: name for name in ("glider", *WINGS)}
AIRFRAMES = {"multirotor": MULTIROTORS, "glider": _WINGS, "aeroplane": _WINGS}
# One aircraft of each tick.
_QUICK = "five-inch", "dlg", "flying-wing"


def _marks(name):
    return [] if name in _QUICK else [pytest.mark.slow]


FLIGHTS = [
    pytest.param(airframe, path.stem, id=f"{name}-{path.stem}", marks=_marks(name))
    for path in sorted(FOLDER.glob("*.toml"))
    for name, airframe in AIRFRAMES[load_scenario(path.stem).vehicle].items()
]
ROUTES = [
    pytest.param(name, path.stem, runs, marks=[pytest.mark.soak] * (runs > 4))
    for path in sorted(SCENARIOS.glob("*.toml"))
    for name in AIRFRAMES[load_scenario(path.stem).vehicle]
    for runs in ([3, 200] if name in _QUICK else [200])
]


@pytest.mark.parametrize("runs", [4, pytest.param(200, marks=pytest.mark.soak)])
@pytest.mark.parametrize(("airframe", "scenario"), FLIGHTS)
def test_it_passes(airframe, scenario, runs):
    facts = hil(airframe, "desktop", scenario=scenario, runs=runs).facts
    assert (facts["runs"], facts["failures"]) == (runs, [])
    assert all(each["passed"] for each in facts["expectations"])


@pytest.mark.slow
@pytest.mark.parametrize(("name", "scenario", "runs"), ROUTES)
def test_it_passes_with_navigation(name, scenario, runs):
    test_it_passes(navigating(name), scenario, runs)
