"""Every bundled scenario, judged whole, on every kind of aircraft that it is for."""

import pytest

from bitwing.commands import hil
from bitwing.hil.scenario import FOLDER, load_scenario
from flights import MULTIROTORS
from wings import WINGS

_WINGS = {name: name for name in ("glider", *WINGS)}
AIRFRAMES = {"multirotor": MULTIROTORS, "glider": _WINGS, "aeroplane": _WINGS}
FLIGHTS = [
    pytest.param(airframe, path.stem, id=f"{name}-{path.stem}")
    for path in sorted(FOLDER.glob("*.toml"))
    for name, airframe in AIRFRAMES[load_scenario(path.stem).vehicle].items()
]


@pytest.mark.parametrize("runs", [4, pytest.param(200, marks=pytest.mark.soak)])
@pytest.mark.parametrize(("airframe", "scenario"), FLIGHTS)
def test_it_passes(airframe, scenario, runs):
    facts = hil(airframe, "desktop", scenario=scenario, runs=runs).facts
    assert (facts["runs"], facts["failures"]) == (runs, [])
    assert all(each["passed"] for each in facts["expectations"])
