"""The stages that read a GPS, one fix at a time, and what navigation costs other aircraft."""

import math

import mpmath
import pytest

from airframe_files import QUAD, saved
from bitwing.airframe.reader import load_airframe
from bitwing.commands import hil
from bitwing.errors import InputError
from bitwing.vehicles.flyable import bake_aircraft
from bitwing_board import TICK_MODULE
from bitwing_core.control import layout as at
from bitwing_core.control.clock import keep_time
from bitwing_core.control.inputs import COUNTS_PER_DEGREE, OPTIONAL_SENSORS
from bitwing_core.control.modes import MODE_NAMES
from bitwing_core.control.navigation.gps import read_gps
from bitwing_core.control.navigation.plane import Flat
from bitwing_core.control.navigation.position import VELOCITY_GAIN_PER_S
from flights import Flown, at_s, baked
from navigating import navigating
from support import ROOT, installed_port
from workbench import HIGH, LOW, Bench

EVERY_SENSOR = at.FRESH_IMU | at.FRESH_RADIO | at.FRESH_GPS
PLACES = [(0, 0), (51.5, -0.001), (-16.8, 179.9995), (65, -179.9995), (-77.8, 166.7), (89.8, 100)]


class Receiver:
    def __init__(self, bench=None):
        self.bench = bench or Bench(navigating("quad")).only(keep_time, read_gps)
        self.block, self.signals = self.bench.block, self.bench.signals

    def fix(self, latitude_deg=45, longitude_deg=0, north_m_s=0, satellites=9, accuracy_m=1):
        """Returns whether it was used."""
        self.block[at.LATITUDE] = round(latitude_deg * COUNTS_PER_DEGREE)
        self.block[at.LONGITUDE] = round(((longitude_deg + 180) % 360 - 180) * COUNTS_PER_DEGREE)
        self.block[at.GPS_VELOCITY] = round(100 * north_m_s)
        self.block[at.SATELLITES], self.block[at.GPS_ACCURACY] = satellites, 10 * accuracy_m
        self.bench.run(0.1, step_us=100_000, fresh=EVERY_SENSOR)
        return bool(self.signals["fix_is_new"])

    def armed(self, *home):
        self.fix(*home)
        self.block[at.MODE] = at.ARMED
        return self


def moved(latitude_deg, longitude_deg, north_m, east_m):
    """So far along the meridian and the parallel of WGS 84."""
    square = mpmath.mpf("0.00669437999014")
    across = 6_378_137 / mpmath.sqrt(1 - square * mpmath.sin(mpmath.radians(latitude_deg)) ** 2)
    along = across**3 * (1 - square) / 6_378_137**2
    east_rad = east_m / across / mpmath.cos(mpmath.radians(latitude_deg))
    return latitude_deg + math.degrees(north_m / along), longitude_deg + math.degrees(east_rad)


@pytest.mark.parametrize("home", PLACES, ids=str)
@pytest.mark.parametrize("offset_m", [(1, 1), (-300, 200), (100, -2000), (-20_000, 25_000)])
def test_a_fix_is_in_metres_from_home_anywhere(home, offset_m):
    receiver = Receiver().armed(*home)
    assert receiver.fix(*moved(*home, *offset_m))
    found = [receiver.signals[f"fix_{axis}_m"] for axis in ("north", "east")]
    assert found == pytest.approx(offset_m, rel=0.007, abs=0.08)


def test_beyond_its_range_a_fix_still_shows_the_way_home():
    receiver = Receiver().armed(10, 170)
    receiver.fix(-60, -100)
    assert (receiver.signals["fix_north_m"], receiver.signals["fix_east_m"]) == pytest.approx(
        (-30_000, 30_000), abs=5
    )


@pytest.mark.parametrize("place", PLACES[2:], ids=str)
def test_it_holds_its_place_there(place):
    settings = {"latitude_deg": place[0], "longitude_deg": place[1], "wind_m_s": [0, 3, 0]}
    events = at_s(0, mode="position", roll=1), at_s(6, roll=-1), at_s(18, roll=0)
    flight = Flown(navigating("quad"), 35, *events, **settings)
    assert flight["east_m"].max() > 60
    assert flight["position_error_m", 25].max() < 2.5


def test_a_poor_fix_is_not_used_and_home_needs_a_better_one():
    receiver = Receiver()
    assert not any([receiver.fix(satellites=5), receiver.fix(accuracy_m=6), receiver.fix(-89.95)])
    receiver.armed()
    assert receiver.fix(satellites=5, accuracy_m=15)
    assert not any([receiver.fix(satellites=4), receiver.fix(accuracy_m=16)])


def test_a_velocity_that_jumps_is_used_only_once_it_has_had_time_to_be_true():
    receiver = Receiver().armed()
    assert [receiver.fix(north_m_s=speed) for speed in (4, 20, 4, 15, 15, 15, 15)] == [
        True,
        False,
        True,
        False,
        False,
        False,
        True,
    ]


def test_a_fix_that_is_astray_gives_its_velocity_only_if_the_next_is_astray_too():
    bench = Bench(navigating("quad", "arms_without_gps = true"))
    bench.run(2)
    assert bench.run(0.1, arm=HIGH) == at.ARMED
    receiver, far, speeds_m_s = Receiver(bench), moved(45, 0, 20, 0), []
    for fix in [(45, 0, 0)] * 5 + [(*far, 3), (45, 0, 0), (*far, 3), (*far, 3)]:
        assert receiver.fix(*fix)
        speeds_m_s.append(receiver.signals["north_m_s"])
    assert speeds_m_s[:-1] == pytest.approx([0] * 8, abs=0.05)
    assert speeds_m_s[-1] == pytest.approx(3 * VELOCITY_GAIN_PER_S * 0.1, abs=0.05)


def test_the_length_of_a_flat_is_within_its_stated_share():
    lengths = [Flat(math.cos(n / 100), math.sin(n / 100)).length for n in range(629)]
    assert lengths == pytest.approx([1] * 629, rel=0.03)


def test_an_aircraft_without_navigation_neither_reads_nor_logs_those_sensors():
    assert not set(baked("quad").tick.sensors) & set(OPTIONAL_SENSORS)
    assert set(baked(navigating("quad")).tick.sensors) > set(OPTIONAL_SENSORS)
    assert "north_m" not in baked("quad").tick.signals


def mode_at(bench, stick):
    bench.run(0.1, mode=round(LOW + (HIGH - LOW) * (stick + 1) / 2))
    return MODE_NAMES[int(bench.signals["flight_mode"])]


def test_a_switch_of_three_positions_has_the_same_modes_with_navigation():
    bench = Bench(navigating("quad"))
    assert [mode_at(bench, each) for each in (-1, 0, 1)] == ["angle", "height", "rate"]


def test_a_list_of_modes_shares_the_switch_evenly(tmp_path):
    modes = ["rate", "angle", "height", "angle", "rate", "height"]
    bench = Bench(saved(tmp_path, QUAD, {"control.radio.mode.modes": modes}))
    assert [mode_at(bench, each) for each in (-1, -0.6, -0.2, 0.2, 0.6, 1)] == modes


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        (
            {"control.radio.mode.high": "return"},
            "high is return; that needs [control] navigation = true",
        ),
        (
            {"control.navigation": True, "control.radio.mode.modes": ["angle", "soar"]},
            "modes has soar",
        ),
        ({"control.radio.mode.modes": ["angle"]}, "a list of 2 to 7 modes"),
        ({"control.radio.mode": {"modes": ["angle", "rate"], "low": "rate"}}, "takes no low"),
        ({"control.navigator.floor_m": 100}, "ceiling_m at least 30 above floor_m"),
    ],
)
def test_a_mistake_in_its_keys_is_named(tmp_path, changes, words):
    with pytest.raises(InputError) as error:
        bake_aircraft(load_airframe(saved(tmp_path, QUAD, changes)))
    assert words in str(error.value)


@pytest.mark.parametrize("scenario", ["hold", "return"])
def test_a_scenario_says_when_it_needs_navigation(scenario):
    with pytest.raises(InputError, match=r"quad needs \[control\] navigation = true"):
        hil("quad", "desktop", scenario=scenario)


def test_a_tick_of_ones_own_cannot_leave_navigation_out_unnoticed(bitwing):
    options = "--kernel", ROOT / "examples/own_tick.py", "--board", "desktop"
    result = bitwing("hil", navigating("quad"), *options)
    assert (result.status, "would not come home" in result.err) == (2, True)


@pytest.mark.parametrize("name", ["quad", "flying-wing"])
def test_the_board_agrees(bitwing, name):
    operation = "quad_tick" if name == "quad" else "aeroplane_tick"
    options = navigating(name), "--operation", operation, "--cases", 1500, "--json"
    result = bitwing("verify", *options)
    assert (result.status, result.json["proved"][operation]) == (0, True)


def test_a_board_that_is_one_bit_out_in_its_position_does_not(bitwing):
    name = navigating("quad")
    place = baked(name).tick.signals["east_m"].place
    boot = f"""
        import {TICK_MODULE} as module
        tick = module.tick
        def one_bit_out(block):
            tick(block)
            block[{place}] |= 1
        module.tick = one_bit_out
    """
    with installed_port(airframe=name, files={"boot.py": boot}) as port:
        options = "--board", port, "--operation", "quad_tick", "--cases", 200, "--json"
        result = bitwing("verify", name, *options)
    assert (result.status, "east_m" in str(result.json["examples"])) == (1, True)
