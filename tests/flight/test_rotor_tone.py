"""A loop at the rotors' own speed reads their vibration as a slow force."""

import tomllib

import pytest

from airframe_files import bundled, saved
from bitwing.airframe.reader import load_airframe
from bitwing.commands import hil
from support import STORED


def hovering_at(rev_per_s):
    """The mass that micro-quad's four rotors hold up at this speed, at sea level."""
    thrust_n = 0.13 * 1.225 * rev_per_s**2 * 0.0471**4
    return {"mass.body.mass_kg": 4 * thrust_n / 9.80665}


@pytest.mark.parametrize(
    ("changes", "rate_hz"),
    [
        (hovering_at(190), 250),
        (hovering_at(195), 500),
        (hovering_at(322), 500),
        (hovering_at(328), 250),
        (hovering_at(340) | {"fitted.mass_ratio": 0.8}, 500),
        (hovering_at(250) | {"control.rate_hz": 250}, 250),
    ],
)
def test_a_rate_that_is_left_out_is_clear_of_a_hovers_tone(tmp_path, changes, rate_hz):
    airframe = load_airframe(saved(tmp_path, bundled("micro-quad"), changes))
    assert airframe.control.rate_hz == rate_hz


@pytest.mark.slow
@pytest.mark.parametrize(("rate_hz", "passes"), [(None, True), (250, False)])
def test_rotors_at_250_turns_a_second_stop_in_time_after_a_landing(tmp_path, rate_hz, passes):
    five_inch = tomllib.loads((STORED / "five-inch-format-1.toml").read_text())
    four_inch = saved(
        tmp_path, five_inch, {"rotor.main.diameter_m": 0.107, "control.rate_hz": rate_hz}
    )
    assert hil(four_inch, "desktop", scenario="radio-loss", seed=94).passed == passes
