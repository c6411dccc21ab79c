"""The summary of a log, on flights whose faults are known."""

import json
import math
from functools import cache

import numpy as np
import pytest

from bitwing.hil.loop import HELD_TICKS
from bitwing.logs import replay
from bitwing.logs.review import MOST_FLIGHTS
from bitwing.logs.summary.text import summary_text
from bitwing_core.control import layout as at
from bitwing_core.control.modes import AIRBORNE
from bitwing_core.control.recording import CHECKPOINT, EXTENT, FLAGS, OPENS
from flight_logs import (
    OWN_TICK,
    fed,
    joined,
    logged,
    recorded,
    rows_of,
    signals_of,
    summary_of,
    taken_apart,
)
from flights import HOLD, Flown, at_s, baked
from navigating import navigating
from support import STORED

# A radio's frame comes every 14 ms, so the tick sees an event up to that much early or late.
FRAME_S = 0.02
QUIET = {"count": 0, "total_s": 0, "longest": []}
FIRST_TICK = CHECKPOINT - 1


def only(data):
    (flight,) = summary_of(data)["flights"]
    return flight


def flying(*arguments, **settings):
    return only(logged(Flown(*arguments, **settings)))


def story(flight, *kinds):
    """Each event of these kinds, or of any, in a few words."""
    return [
        " ".join([each["mode"] or each["event"], *each["causes"]])
        for each in flight["timeline"]
        if each["event"] in kinds or not kinds
    ]


def when(flight, event):
    return next(each["time_s"] for each in flight["timeline"] if each["event"] == event)


def near(seconds, within=FRAME_S):
    return pytest.approx(seconds, abs=within)


def dropped(flight):
    """The start and the length of each dropout that is listed."""
    return {
        sensor: [(each["from_s"], each["seconds"]) for each in found["longest"]]
        for sensor, found in flight["dropouts"].items()
        if found["count"]
    }


@cache
def hover():
    return Flown("quad", 6)


def refed(change):
    """The log of a quiet hover's inputs, once `change` has altered the rows from time zero on."""
    blocks = hover().blocks.astype(np.int64)
    change(blocks[HELD_TICKS:])
    rows = blocks[:, at.INPUTS : at.CONSTANTS].tolist()
    return fed(baked("quad"), [dict(enumerate(row, at.INPUTS)) for row in rows])[0]


@pytest.mark.parametrize(
    ("name", "mode", "sensors"),
    [
        ("quad", "angle", "imu radio barometer battery"),
        ("flying-wing", "cruise", "imu radio barometer battery pitot"),
        (navigating("quad"), "angle", "imu radio barometer battery gps compass"),
    ],
    ids=["quad", "wing", "navigating"],
)
def test_a_clean_flight_raises_no_alarm(name, mode, sensors):
    """It passes the clock's wrap, and has the simulator's wild counts."""
    flight = flying(name, 20, at_s(5, roll=0.2), at_s(8, roll=0), gust_m_s=0.3)
    assert story(flight) == ["armed switch", mode, "airborne", "recording_stopped"]
    assert (flight["seconds"], flight["rate_hz"]) == (19.996, 250)
    assert (flight["failsafes"], flight["absent"], flight["refusals"]) == ({}, [], None)
    assert flight["dropouts"] == dict.fromkeys(sensors.split(), QUIET)
    assert (flight["saturation"]["share"], flight["late_ticks"]["count"]) == (0, 0)
    assert flight["battery"]["warned_s"] is None
    for found in flight["vibration"].values():
        assert (found["peak_hz"], found["clipped_ticks"]) == (None, 0)


def test_a_lost_radio_lands_it_at_the_scenarios_times(bitwing, tmp_path):
    (tmp_path / "log").write_bytes(recorded("quad", "radio-loss", 11_000)[0])
    (flight,) = bitwing("replay", tmp_path / "log", "--json").json["summary"]["flights"]
    assert story(flight) == [
        *("armed switch", "angle", "height switch", "airborne"),
        *("failsafe radio_lost", "land radio_lost", "landed", "disarmed landed"),
    ]
    assert flight["timeline"][2]["time_s"] == near(0.5)
    assert when(flight, "failsafe") == near(10 + 0.5)
    assert dropped(flight) == {"radio": [(near(10), near(flight["seconds"] - 10))]}
    text = bitwing("replay", tmp_path / "log").out
    assert "10.49 s  failsafe: radio lost\n" in text
    assert "Dropouts     radio: once, for 33.91 s from 9.99 s\n" in text


def test_a_crash_is_when_it_met_the_ground_and_clips():
    flown = Flown("quad", 5, at_s(1, mode="rate", roll=1), at_s(1.4, roll=0), height_m=30)
    flight, struck_s = only(logged(flown)), flown.first_s(flown["contacts"] > 0)
    assert story(flight)[-3:] == ["rate switch", "crashed", "disarmed crash"]
    assert when(flight, "crashed") == near(struck_s, 0.05)
    assert flight["vibration"]["accel"]["first_clipped_s"] == near(struck_s, 0.05)


def test_a_flat_battery_warns_and_lands():
    flown = Flown("quad", 330, HOLD, height_m=5, charge=0.305)
    flight = only(logged(flown))
    assert story(flight)[-5:] == [
        *("battery_low", "failsafe battery_spent", "land battery_spent"),
        *("landed", "disarmed landed"),
    ]
    battery = flight["battery"]
    assert battery["warned_s"] == near(flown.first_s(flown["battery_low"] > 0), 1e-6)
    # The simulator's own reading, at the default 1805 counts a volt.
    volts = flown.blocks[HELD_TICKS:, at.BATTERY] / 1805
    assert battery["start_v"] == pytest.approx(
        flown.blocks[HELD_TICKS - 1, at.BATTERY] / 1805, abs=0.05
    )
    assert battery["end_v"] == pytest.approx(volts[-50:].mean(), abs=0.03)
    smooth = np.convolve(volts, np.ones(25) / 25, "valid")
    assert battery["least_v"] == pytest.approx(smooth.min(), abs=0.03)
    assert volts[round(battery["least_s"] * 250)] < battery["least_v"] + 0.1


@pytest.mark.parametrize(
    ("events", "settings", "cause", "seconds", "failsafes"),
    [
        ([at_s(1, arm=False)], {}, "switch", 1, {}),
        ([at_s(1, imu=False)], {}, "imu_lost", 1.2, {"imu_lost": 1}),
        ([at_s(1, imu="frozen")], {}, "imu_lost", 1.2, {"imu_lost": 1}),
        ([at_s(1, radio=False)], {"start": "ground"}, "radio_lost", 1.5, {"radio_lost": 1}),
    ],
)
def test_it_says_why_it_disarmed(events, settings, cause, seconds, failsafes):
    flight = flying("quad", 2, *events, **settings)
    assert (story(flight)[-1], when(flight, "disarmed")) == (f"disarmed {cause}", near(seconds))
    assert flight["failsafes"] == failsafes


def test_it_says_why_it_never_armed():
    summary = summary_of(logged(Flown("quad", 1, start="ground", charge=0.05)))
    (flight,) = summary["flights"]
    assert (flight["armed"], flight["saturation"]) == (False, None)
    assert story(flight) == ["refused low_battery"]
    assert "It never armed: switch_left_on, low_battery" in summary_text(summary)


def test_a_lost_gps_ends_a_return_and_no_passing_mode_is_listed():
    events = at_s(0.5, mode="position", pitch=1), at_s(10, radio=False), at_s(12, gps=False)
    flight = flying(navigating("quad"), 20, *events, height_m=20)
    modes = ["angle", "position switch", "return radio_lost", "land gps_lost"]
    assert story(flight, "mode") == modes
    # Fixes come ten times a second, and it flies on for 5 s with none.
    assert flight["timeline"][-2]["time_s"] == near(12 + 5, 0.15)
    assert dropped(flight)["gps"] == [(near(12, 0.11), near(8, 0.11))]


def test_a_return_names_the_sticks_home_and_a_short_battery():
    away = at_s(0, mode="position", pitch=1), at_s(4, pitch=0, mode="return")
    nudge = at_s(6, roll=0.5), at_s(7, roll=0)
    flight = flying(navigating("quad"), 45, *away, *nudge, height_m=20)
    assert story(flight, "mode")[2:] == [
        *("return switch", "position sticks", "return", "land home_reached")
    ]
    short = flying(navigating("quad"), 60, away[0], height_m=20, charge=0.25)
    assert story(short, "failsafe") == ["failsafe battery_reserve"]


def test_a_wing_names_its_pitot_its_imu_and_a_motor_that_waits():
    events = at_s(2, pitot="blocked"), at_s(4, imu=False), at_s(5, imu=True)
    flight = flying("flying-wing", 12, *events, at_s(6, radio=False), at_s(10, radio=True))
    assert story(flight)[3:-1] == [
        *("pitot_fault", "failsafe imu_lost", "manual imu_lost"),
        *("failsafe_over imu_back", "cruise imu_back", "failsafe radio_lost", "circle radio_lost"),
        *("failsafe_over radio_back", "motor_held", "cruise radio_back"),
    ]
    # The tick doubts a pitot for half a second.
    assert when(flight, "pitot_fault") == near(2.5)
    assert dropped(flight) == {
        "imu": [(near(4), near(1))],
        "radio": [(near(6), near(4))],
        "pitot": [(near(2.5), near(9.5))],
    }


def test_a_throw_is_a_launch():
    flight = flying("flying-wing", 10, at_s(1, throttle=1), start="hand")
    assert story(flight, "mode") == ["cruise", "launch thrown", "cruise launch_over"]
    assert when(flight, "airborne") == near(2.2, 0.2)


@pytest.mark.parametrize("stretch_ticks", [1, replay.STRETCH_TICKS])
def test_dropouts_are_counted_and_the_longest_listed(monkeypatch, stretch_ticks):
    monkeypatch.setattr(replay, "STRETCH_TICKS", stretch_ticks)
    starts = range(1, 8)
    events = [at_s(n + on * n * 0.05 + on * 0.1, radio=on) for n in starts for on in (False, True)]
    events += [at_s(2, barometer="frozen", battery=False), at_s(3, barometer=True, battery=True)]
    flight = flying("quad", 9, *events)
    assert flight["dropouts"]["radio"]["count"] == len(starts)
    assert flight["dropouts"]["radio"]["total_s"] == near(0.7 + 0.05 * sum(starts), 0.15)
    assert dropped(flight) == {
        "radio": [(near(n), near(0.1 + n * 0.05, 0.03)) for n in (7, 6, 5, 4, 3)],
        "barometer": [(near(2, 0.03), near(1, 0.03))],
        "battery": [(near(2), near(1))],
    }


def test_columns_copied_page_by_page_give_the_same_signals_and_summary(monkeypatch):
    heading, pages = taken_apart(logged(hover()))
    data, names = joined(heading, [*pages[:5], *pages[6:]]), ("pulse_1_us", "roll_deg")
    whole = signals_of(data, *names), only(data)
    monkeypatch.setattr(replay, "LONG_BYTES", 0)
    monkeypatch.setattr(replay, "STRETCH_TICKS", 200)
    assert np.array_equal(signals_of(data, *names), whole[0])
    assert only(data) == whole[1]


def test_a_sensor_that_is_not_fitted_is_absent_and_has_no_dropout():
    rows = hover().blocks[:400, at.INPUTS : at.CONSTANTS].tolist()
    inputs = [dict(enumerate(row, at.INPUTS)) | {at.PRESSURE: 0} for row in rows]
    flight = only(fed(baked("quad"), inputs)[0])
    assert (flight["absent"], dropped(flight)) == (["barometer"], {})


def test_the_output_that_saturates_is_the_motor_that_failed():
    flown = Flown("quad", 4, HOLD, at_s(2, motor_fails=3))
    found = only(logged(flown))["saturation"]
    flying = flown["phase"] == AIRBORNE
    assert found["tilt_share"] == near(flown.flag(at.TILT_SATURATED)[flying].mean(), 1e-6)
    assert 0 < found["tilt_share"] <= found["share"] < 2 / 4
    assert next(each["output"] for each in found["outputs"] if each["limit"] == "most") == 3


def test_full_throttle_saturates_every_rotor_for_as_long_as_it_lasts():
    found = flying("quad", 4, at_s(1, throttle=1), at_s(2, throttle=0.5))["saturation"]
    assert found["share"] == pytest.approx(1 / 4, abs=0.02)
    assert {each["output"] for each in found["outputs"] if each["limit"] == "most"} == {1, 2, 3, 4}


def test_a_servo_saturates_under_the_laws_and_not_in_manual():
    rows = rows_of(STORED / "aeroplane-version-2.csv.xz")
    flying = [row for row in rows if int(row["phase"]) == AIRBORNE]
    at_end = [row for row in flying if (row["pulse_1_us"], row["by_hand"]) == ("2000", "0")]
    found = only((STORED / "aeroplane-version-2.bwlog").read_bytes())["saturation"]
    share = near(len(at_end) / len(flying), 1e-6)
    assert found["outputs"] == [{"output": 1, "limit": "most", "share": share}]
    by_hand = Flown("flying-wing", 1, at_s(0, mode="manual"), at_s(0.1, roll=1, pitch=1))
    assert {by_hand.tick(f"pulse_{n}_us")[-1] for n in (1, 2)} & {1000, 2000}
    assert only(logged(by_hand))["saturation"]["share"] == 0


@pytest.mark.parametrize("vibration_g", [0.2, 0.9])
def test_the_vibration_is_the_scenarios(vibration_g):
    found = flying("quad", 20, truth={"vibration_g": vibration_g})["vibration"]
    assert found["accel"]["rms_g"] == pytest.approx([vibration_g] * 3, rel=0.1)
    # The simulator's gyro reads 0.1 rad/s for each g.
    assert found["gyro"]["rms_deg_s"] == pytest.approx(
        [math.degrees(vibration_g / 10)] * 3, rel=0.1
    )


@pytest.mark.parametrize("step_us", [4000, 4400])
def test_a_tone_has_its_frequency_and_size_even_if_the_loop_runs_slow(step_us):
    def shake(rows):
        rows[:, at.TIME] = rows[0, at.TIME] + step_us * np.arange(len(rows))
        time_s = np.arange(len(rows)) * step_us / 1e6
        rows[:, at.GYRO + 1] += np.rint(16.4 * 20 * np.sin(2 * np.pi * 93 * time_s)).astype(int)
        rows[:, at.ACCEL + 2] += np.rint(2048 * 0.5 * np.sin(2 * np.pi * 41 * time_s)).astype(int)

    found = only(refed(shake))["vibration"]
    assert (found["gyro"]["peak_hz"], found["accel"]["peak_hz"]) == (near(93, 0.5), near(41, 0.5))
    assert found["gyro"]["peak_rms_deg_s"] == pytest.approx(20 / 2**0.5, rel=0.02)
    assert found["accel"]["rms_g"] == pytest.approx([0, 0, 0.5 / 2**0.5], abs=0.01)


def test_late_ticks_are_counted_and_a_stall_is_no_dropout():
    def delay(rows):
        rows[100:, at.TIME] += 500
        rows[250:, at.TIME] += 1500
        rows[500:, at.TIME] += 30_000

    flight = only(refed(delay))
    late = flight["late_ticks"]
    assert (late["count"], late["longest_step_us"], late["longest_step_s"]) == (2, 34_000, 2.032)
    assert dropped(flight) == {}


def test_a_busy_flight_lists_few_events_and_keeps_the_failsafe_among_them():
    flips = [at_s(n / 5, mode=("angle", "height")[n % 2]) for n in range(1, 101)]
    summary = summary_of(
        logged(Flown("quad", 21, *flips, at_s(10.01, radio=False), at_s(10.61, radio=True)))
    )
    (flight,) = summary["flights"]
    assert story(flight, "failsafe") == ["failsafe radio_lost"]
    assert flight["events_left_out"] > 80
    assert len(summary_text(summary).splitlines()) < 30


def from_a_board(data):
    """A board's log opens once it has armed. So this one begins with the second page."""
    start, pages = taken_apart(data)
    pages[1][FLAGS] = OPENS
    return start, pages[1:]


def test_a_boards_times_count_from_arming_and_a_wrapped_rings_from_its_first_tick():
    start, pages = from_a_board(logged(Flown("quad", 4, at_s(3, radio=False))))
    for kept, zero, first in (pages, "arming", "armed"), (pages[3:], "first_tick", "log_begins"):
        flight = only(joined(start, kept))
        began_s = (kept[0][FIRST_TICK] - HELD_TICKS) / 250
        assert (flight["time_zero"], flight["timeline"][0]["event"]) == (zero, first)
        assert (flight["timeline"][0]["time_s"], when(flight, "failsafe")) == (
            0,
            near(3.5 - began_s),
        )


def test_a_gap_keeps_the_time_and_is_no_dropout_and_no_late_tick():
    start, pages = taken_apart(logged(Flown("quad", 8, at_s(2, roll=1), at_s(7, arm=False))))
    flight = only(joined(start, pages[:4] + pages[8:]))
    assert when(flight, "gap") == near((pages[4][FIRST_TICK] - 1 - HELD_TICKS) / 250, 1e-6)
    assert when(flight, "disarmed") == near(7)
    assert (dropped(flight), flight["late_ticks"]["count"]) == ({}, 0)
    assert story(only(joined(start, pages[:4])))[-1] == "log_ends"


def test_a_change_across_a_gap_is_no_vibration():
    def push(rows):
        rows[700:, at.ACCEL] += 2048

    start, pages = taken_apart(refed(push))
    kept = [page for page in pages if not 500 < page[FIRST_TICK] <= 700 + HELD_TICKS]
    # The simulator's noise is 0.005 g.
    assert max(only(joined(start, kept))["vibration"]["accel"]["rms_g"]) < 0.006


def test_a_gap_of_over_the_clocks_span_keeps_the_time():
    start, pages = taken_apart(logged(hover()))
    for page in pages[5:]:
        page[FIRST_TICK] += round(2**30 / 4000)
    assert signals_of(joined(start, pages))[0, -1] == pytest.approx(5.996 + 2**30 / 1e6)


def test_each_flight_of_a_file_has_its_own_summary_whatever_its_tick(bitwing, tmp_path):
    logs = [recorded()[0], recorded(kernel=OWN_TICK)[0], recorded("glider", "stall")[0]]
    summary = summary_of(b"".join(logs))
    assert [each | {"flight": 1} for each in summary["flights"]] == list(map(only, logs))
    (tmp_path / "log").write_bytes(logs[0] * (MOST_FLIGHTS + 1) + logs[2])
    assert (
        "For one of the other 2 flights, use --flight." in bitwing("replay", tmp_path / "log").out
    )
    last = bitwing("replay", tmp_path / "log", "--flight", MOST_FLIGHTS + 2)
    assert "Flight 12 of 12, glider: 1.1 s" in last.out
    for number, message in (0, "the first flight is 1"), (13, "holds only 12"):
        result = bitwing("replay", tmp_path / "log", "--flight", number)
        assert (result.status, message in result.err) == (2, True)


@pytest.mark.parametrize("path", sorted(STORED.glob("*.bwlog")), ids=lambda path: path.stem)
def test_every_stored_log_has_a_summary_with_no_late_tick(path):
    summary = json.loads(json.dumps(summary_of(path.read_bytes()), allow_nan=False))
    (flight,) = summary["flights"]
    assert flight["seconds"] == pytest.approx((flight["ticks"] - HELD_TICKS - 1) / 250)
    assert (flight["late_ticks"]["count"], "None" in summary_text(summary)) == (0, False)
    assert flight["armed"] is (None if path.stem == "own-tick-version-1" else True)


@pytest.mark.parametrize("name", ["quad", "glider"])
def test_a_log_of_version_1_tells_the_story_that_version_2_does_of_the_same_flight(name):
    old, new = (only((STORED / f"{name}-version-{n}.bwlog").read_bytes()) for n in (1, 2))
    assert (old["timeline"], old["dropouts"]) == (new["timeline"], new["dropouts"])
    assert {"failsafe radio_lost", "disarmed switch"} < set(story(old))


@pytest.mark.parametrize("ticks", [1, 2, HELD_TICKS, HELD_TICKS + 1, HELD_TICKS + 3])
def test_a_few_ticks_give_what_they_can(ticks):
    summary = summary_of(recorded(ticks=ticks)[0])
    (flight,) = summary["flights"]
    assert flight["seconds"] == max(ticks - HELD_TICKS - 1, 0) / 250
    assert (flight["absent"], dropped(flight)) == ([], {})
    assert "too little flight to measure" in summary_text(summary)


def test_a_log_with_no_whole_page_says_so_and_draws_nothing(bitwing, tmp_path):
    start, pages = taken_apart(recorded()[0])
    (tmp_path / "log").write_bytes(joined(start, pages[:1])[: -pages[0][EXTENT] // 256])
    result = bitwing("replay", tmp_path / "log", "--plot", tmp_path / "a.png")
    assert (result.status, "nothing to summarise" in result.out) == (1, True)
    assert ("too short to plot" in result.out, (tmp_path / "a.png").exists()) == (True, False)


def test_a_tick_with_none_of_the_usual_signals_still_shows_its_inputs_dropouts(tmp_path):
    (path := tmp_path / "bare.py").write_text(
        "from bitwing_core.control.clock import keep_time\ntick = [keep_time]\n"
    )
    flight = only(recorded("quad", "chop", 1000, path)[0])
    assert list(dropped(flight)) == ["radio"]
    assert (flight["armed"], flight["battery"]) == (False, None)
    assert flight["vibration"] == {"accel": None, "gyro": None}
