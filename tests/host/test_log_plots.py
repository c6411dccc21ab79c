"""A log's plots, and the setpoints that are worked out for them."""

import subprocess
import sys
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest

from bitwing.hil.loop import HELD_TICKS
from bitwing.logs import picture
from bitwing.output import PLOT_POINTS, Envelope
from bitwing_core.control.multirotor.laws import Filters, Gains, control_tilt
from bitwing_core.fixed.vector import Vector
from flight_logs import OWN_TICK, joined, logged, recorded, signals_of, taken_apart
from flights import HOLD, Flown, at_s, baked
from support import STORED

AXES = "roll", "pitch", "yaw"


@cache
def stepped():
    events = at_s(1, roll=0.5), at_s(3, roll=0, pitch=0.4, yaw=0.5), at_s(5, pitch=0, yaw=0)
    events += at_s(6, mode="rate", roll=0.8), at_s(6.6, mode="angle", roll=0), at_s(9, radio=False)
    return Flown("quad", 20, *events, truth={"vibration_g": 0.5})


@pytest.fixture
def drawn(bitwing, tmp_path, monkeypatch):
    """Plots a log of these bytes, and gives the figure's axes by their labels or titles."""
    figures = []
    monkeypatch.setattr(picture, "save", lambda figure, path: figures.append(figure))

    def draw(data, *options):
        (tmp_path / "log").write_bytes(data)
        result = bitwing("replay", tmp_path / "log", "--plot", tmp_path / "a.png", *options)
        assert result.status < 2, result.err
        return {
            axes.get_title().partition("'")[0] or axes.get_ylabel().replace("\n", " "): axes
            for axes in figures.pop().axes
        }

    return draw


def lines(axes):
    return {line.get_label(): line.get_xydata().T for line in axes.lines}


def held(time_s, values, from_s, until_s):
    return values[(time_s >= from_s) & (time_s <= until_s)]


@pytest.mark.parametrize("piece", [7, 1000, 100_003])
def test_thinning_keeps_every_spike_in_its_place_and_stays_small(piece):
    rows = np.zeros((100_003, 3))
    rows[:, 0] = np.arange(len(rows))
    spikes = {0: 3, 777: -9, 31_337: 5, 31_338: -4, 100_002: 8}
    rows[list(spikes), 1] = list(spikes.values())
    rows[:, 2] = np.nan
    rows[50_001, 2] = 1
    envelope = Envelope()
    for first in range(0, len(rows), piece):
        envelope.add(rows[first : first + piece])
    time, spiky, sparse = envelope.rows.T
    assert PLOT_POINTS / 2 <= len(time) <= PLOT_POINTS + 2
    assert (np.diff(time) > 0).all()
    assert spiky[spiky != 0].tolist() == list(spikes.values())
    assert time[spiky != 0] == pytest.approx(list(spikes), abs=64)
    assert set(sparse[~np.isnan(sparse)]) == {1}


def test_the_times_are_hils_and_the_tilts_setpoint_is_the_sticks():
    names = "roll_setpoint_deg", "pitch_setpoint_deg", "roll_rate_setpoint_deg_s"
    time_s, roll, pitch, rate = signals_of(logged(stepped()), *names)
    assert time_s[HELD_TICKS:] == pytest.approx(stepped().time_s[HELD_TICKS:])
    # Full stick is 30 degrees, or 360 degrees a second, and forward is nose down.
    assert held(time_s, roll, 1.02, 2.98) == pytest.approx(15, abs=0.1)
    assert held(time_s, pitch, 3.02, 4.98) == pytest.approx(-12, abs=0.1)
    assert held(time_s, rate, 6.02, 6.58) == pytest.approx(0.8 * 360, abs=1)
    assert np.isnan(held(time_s, roll, 6.02, 6.58)).all()


def test_the_rates_setpoints_are_those_of_the_ticks_own_stage():
    flown, gains = stepped(), baked("quad").vehicle.setting(Gains)
    ours = signals_of(logged(flown), *(f"{axis}_rate_setpoint_deg_s" for axis in AXES))
    scalars = "flight_mode", *(f"wanted_{axis}_rate_rad_s" for axis in AXES)
    vectors = [
        np.column_stack([flown.tick(f"{name}_{axis}") for axis in "xyz"])
        for name in ("wanted_down", "down")
    ]
    rows = np.column_stack([flown.tick(name) for name in scalars])
    assert vectors[1][:, 2].min() < 0
    for n in range(0, len(rows), 5):
        setpoint = SimpleNamespace(
            wanted_down=Vector(*vectors[0][n]), **dict(zip(scalars, rows[n], strict=True))
        )
        wanted = control_tilt(setpoint, SimpleNamespace(down=Vector(*vectors[1][n])), gains)
        assert ours[1:, HELD_TICKS + n] == pytest.approx(np.degrees(wanted.rates_rad_s), abs=0.2)


def test_a_height_is_a_setpoint_only_while_it_is_held():
    flown = Flown(
        "quad", 9, HOLD, at_s(1, throttle=1), at_s(3, throttle=0.5), at_s(8, mode="angle")
    )
    names = "height_setpoint_m", "climb_setpoint_m_s", "height_m"
    time_s, wanted, climb, height = signals_of(logged(flown), *names)
    assert held(time_s, climb, 1.02, 2.98) == pytest.approx(2.5, abs=0.02)
    assert held(time_s, wanted - height, 7, 7.98) == pytest.approx(0, abs=0.3)
    assert np.isnan([*held(time_s, wanted, 1.02, 2.98), *held(time_s, climb, 8.02, 9)]).all()


def test_a_wing_settles_on_each_setpoint():
    events = at_s(1, roll=0.6, pitch=0.4), at_s(25, mode="manual")
    flown = Flown("glider", 26, *events)
    names = "roll_setpoint_deg", "pitch_setpoint_deg", "airspeed_setpoint_m_s"
    time_s, *setpoints = signals_of(logged(flown), *names)
    truths = ("roll_deg", 1.5), ("pitch_deg", 1), ("airspeed_m_s", 0.3)
    for setpoint, (name, within) in zip(setpoints, truths, strict=True):
        assert held(time_s, setpoint, 22, 24.9).mean() == pytest.approx(
            flown[name, 22, 24.9].mean(), abs=within
        )
        assert np.isnan(held(time_s, setpoint, 25.02, 26)).all()
    assert held(time_s, setpoints[0], 2, 24) == pytest.approx(np.degrees(np.arcsin(0.3)), abs=0.1)


@pytest.mark.parametrize(
    ("name", "setpoints"),
    [
        ("quad", ["roll_setpoint_deg", "pitch_setpoint_deg", "yaw_rate_setpoint_deg_s"]),
        ("glider", ["roll_setpoint_deg", "airspeed_setpoint_m_s"]),
    ],
)
def test_version_1_gains_the_setpoints_that_version_2_recorded_of_the_same_flight(name, setpoints):
    logs = [(STORED / f"{name}-version-{n}.bwlog").read_bytes() for n in (1, 2)]
    old, new = (signals_of(data, *setpoints) for data in logs)
    assert np.nanstd(new[1:], axis=1).min() > 3
    assert old == pytest.approx(new, abs=0.5, nan_ok=True)


def test_a_multirotors_plot_has_setpoints_modes_and_the_filters_own_response(drawn):
    panels = drawn(logged(stepped()))
    assert list(lines(panels["roll rate, degrees/s"])) == ["gyro", "filtered", "setpoint"]
    assert {"pitch, degrees", "height, m", "climb, m/s", "pulses, us", "battery, V"} < set(panels)
    time_s, roll = lines(panels["roll, degrees"])["setpoint"]
    assert (time_s[0], time_s[(roll > 1).argmax()]) == pytest.approx((0, 1), abs=0.03)
    modes = panels["modes"]
    labels = [each.get_text() for each in modes.get_yticklabels()]
    (bar,) = modes.collections[labels.index("failsafe: radio lost")].get_paths()
    assert bar.get_extents().intervalx == pytest.approx([9.5, 20], abs=0.03)
    assert {"angle", "rate", "land", "dropout: radio"} < set(labels)

    spectra = lines(panels["yaw rate"])
    (hz, before), after = spectra["gyro"], spectra["filtered"][1]
    share = baked("quad").vehicle.setting(Filters).gyro
    lag = abs(share / (1 - (1 - share) * np.exp(-2j * np.pi * hz / 250)))
    assert after / before == pytest.approx(lag, rel=0.05)


def test_a_wings_plot_has_its_own_panels(drawn):
    panels = drawn(logged(Flown("flying-wing", 3)))
    for label in "bank, degrees", "pitch, degrees", "airspeed, m/s", "height, m":
        assert list(lines(panels[label])) == ["estimate", "setpoint"]
    assert list(lines(panels["gyro, degrees/s"])) == list(AXES)


def test_named_signals_keep_their_spikes_and_share_panels_by_unit(drawn):
    options = "--signals", "gyro_*,roll_deg+roll_setpoint_deg+height_m"
    panels = drawn(logged(stepped()), *options)
    assert list(panels) == ["modes", "counts", "degrees", "m"]
    assert list(lines(panels["degrees"])) == ["roll_deg", "roll_setpoint_deg"]
    for name, (_, counts) in lines(panels["counts"]).items():
        whole = signals_of(logged(stepped()), name)[1, HELD_TICKS:]
        assert len(counts) < len(whole)
        assert (abs(counts) > 30_000).sum() == (abs(whole) > 30_000).sum() > 0


def test_a_window_shows_every_tick_in_it_and_no_line_crosses_a_gap(drawn):
    start, pages = taken_apart(logged(stepped()))
    options = "--signals", "roll_deg", "--from-s", 1, "--until-s", 5
    time_s, _ = lines(drawn(joined(start, pages), *options)["degrees"])["roll_deg"]
    assert time_s == pytest.approx(np.linspace(1, 5, 1001))
    time_s, _ = lines(drawn(joined(start, pages[:5] + pages[6:]), *options)["degrees"])["roll_deg"]
    assert np.nanmax(np.diff(time_s)) == pytest.approx(0.004)


def test_the_longest_flight_is_drawn_unless_one_is_chosen(drawn):
    data = recorded(ticks=100)[0] + recorded("glider", "stall")[0] + recorded(ticks=100)[0]
    assert "bank, degrees" in drawn(data)
    assert "roll, degrees" in drawn(data, "--flight", 3)


def test_a_change_is_drawn_beside_what_flew(drawn):
    assert "changed pulses, us" in drawn(recorded()[0], "--kernel", OWN_TICK)


@pytest.mark.parametrize("name", ["own-tick-version-1", "hexa-version-1", "navigating-version-2"])
def test_a_stored_log_draws(drawn, name):
    panels = drawn((STORED / f"{name}.bwlog").read_bytes())
    assert ("gyro, counts" if name.startswith("own") else "roll rate, degrees/s") in panels


def test_every_listed_signal_can_be_read_and_each_exported_one_is_listed(bitwing, tmp_path):
    log = STORED / "navigating-version-2.bwlog"
    names = bitwing("replay", log, "--list-signals").out.split()
    assert signals_of(log.read_bytes(), *names).shape == (1 + len(names), 900)
    bitwing("replay", log, "--csv", tmp_path / "a.csv")
    exported = (tmp_path / "a.csv").read_text().partition("\n")[0].split(",")
    assert set(exported) - set(names) == {"time_s", "tick"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--plot a.png --signals rol_deg", "no signal 'rol_deg'; the nearest are roll_deg,"),
        ("--plot a.png --signals gyro", "the nearest are gyro_x_counts,"),
        ("--plot a.png --signals zzzz*", "'zzzz*'; --list-signals lists them all"),
        ("--plot a.png --signals *", "has room for 16"),
        ("--plot a.png --from-s 50", "the flight lasts 1.10 s"),
        ("--plot a.png --from-s 2 --until-s 1", "must be a later time"),
        ("--plot a.png --from-s nan", "must be a later time"),
        ("--signals roll_deg", "add --plot FILE"),
        ("--list-signals", "only lists"),
    ],
)
def test_a_plot_that_cannot_be_drawn_says_why_and_writes_nothing(
    bitwing, tmp_path, monkeypatch, options, message
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "log").write_bytes(recorded()[0])
    result = bitwing("replay", "log", "--csv", "a.csv", *options.split())
    assert (result.status, message in result.err) == (2, True), result.err
    assert [path.name for path in tmp_path.iterdir()] == ["log"]


def test_a_table_of_sensors_takes_none_of_a_logs_options(bitwing):
    result = bitwing("replay", "sensors.csv", "--airframe", "quad", "--flight", 1)
    assert (result.status, "are for a log" in result.err) == (2, True)


def test_a_summary_loads_neither_scipy_nor_matplotlib():
    program = (
        "import sys; from bitwing.logs.command import replay; replay(sys.argv[1]);"
        "print({'numpy', 'scipy', 'matplotlib'} & set(sys.modules))"
    )
    command = sys.executable, "-c", program, STORED / "quad-version-2.bwlog"
    assert subprocess.run(command, capture_output=True, text=True).stdout == "{'numpy'}\n"
