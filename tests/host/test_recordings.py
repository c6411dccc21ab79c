"""`replay` on a table of recorded sensors."""

import lzma
import math

import numpy as np
import pytest

from bitwing.logs import recorded
from bitwing.readers.recordings import held, read_recording
from flights import baked
from navigating import navigating
from support import STORED, reference_file

BROAD = [
    "02_undisturbed_slow_rotation_B",
    "07_undisturbed_fast_rotation_B",
    "16_undisturbed_fast_translation_B",
    "21_undisturbed_fast_combined",
    "27_disturbed_phone_vibration_B",
    "30_disturbed_stationary_magnet_C",
]
HEADINGS = "time_s,gyro_x_rad_s,gyro_y_rad_s,gyro_z_rad_s,accel_x_m_s2,accel_y_m_s2,accel_z_m_s2"


def columns(path, names):
    with open(path, encoding="utf-8") as file:
        headings = file.readline().strip().split(",")
        places = [headings.index(name) for name in names]
        return np.loadtxt(
            file, delimiter=",", usecols=places, converters=lambda cell: cell or "nan", ndmin=2
        )


@pytest.fixture
def replay(bitwing, tmp_path):
    def run(text, airframe="quad"):
        (tmp_path / "in.csv").write_text(text)
        return bitwing(
            "replay",
            tmp_path / "in.csv",
            "--airframe",
            airframe,
            "--csv",
            tmp_path / "out.csv",
            "--json",
        )

    return run


@pytest.fixture
def error_deg(replay, tmp_path):
    def run(name, airframe="quad"):
        result = replay(
            lzma.decompress(reference_file(f"recordings/{name}.csv.xz").read_bytes()).decode(),
            airframe,
        )
        reference = columns(tmp_path / "in.csv", [f"reference_down_{axis}" for axis in "xyz"])
        down = columns(tmp_path / "out.csv", [f"down_{axis}" for axis in "xyz"])
        assert result.json["ticks"] == len(down) == len(reference)
        angles = np.arctan2(
            np.linalg.norm(np.cross(down, reference), axis=1), (down * reference).sum(axis=1)
        )
        rms_deg = math.degrees(math.sqrt(np.nanmean(angles**2)))
        assert result.json["tilt_error_deg"] == pytest.approx(rms_deg, abs=1e-3)
        return rms_deg

    return run


def test_the_tilt_is_within_nine_tenths_of_a_degree_on_broad(error_deg):
    assert np.mean([error_deg(f"broad_{name}") for name in BROAD]) <= 0.9


@pytest.mark.parametrize(("name", "vqf_deg"), [("quad106", 7.8), ("quad122a", 2.9)])
def test_it_beats_vqf_on_a_real_flight(error_deg, name, vqf_deg):
    assert error_deg(name) < vqf_deg


@pytest.mark.parametrize("name", ["quad106", "quad122a"])
def test_with_navigation_it_follows_a_real_flight_and_trusts_its_sensors(error_deg, tmp_path, name):
    assert error_deg(name, navigating("quad")) <= 2.2
    reference, airborne = columns(tmp_path / "in.csv", ["reference_heading_deg", "airborne"]).T
    names = ["heading_deg", "compass_fault", "gps_is_refuted", "unaided_us"]
    heading, *doubts = columns(tmp_path / "out.csv", names)[airborne > 0].T
    # The file has no declination, and quad122a's compass is up to 30 degrees out.
    assert np.sqrt(np.nanmean(((heading - reference[airborne > 0] + 180) % 360 - 180) ** 2)) < 15
    assert [each.max() <= most for each, most in zip(doubts, (0, 0, 2e6), strict=True)] == [
        True
    ] * 3


@pytest.mark.parametrize("name", ["quad106", "quad122a"])
def test_outages_of_30_s_in_a_real_flight_drift_a_median_of_at_most_35_m(tmp_path, name):
    text = lzma.decompress(reference_file(f"recordings/{name}.csv.xz").read_bytes())
    (path := tmp_path / "in.csv").write_bytes(text)
    whole, aircraft = read_recording(path), baked(navigating("quad"))
    tick, time_s = recorded._estimator(aircraft), whole.time_s
    flown_s = time_s[whole.airborne > 0]
    latitude, longitude = (np.radians(held(each, np.nan)) for each in whole.fix.T[:2])
    gps_m = 6_371_000 * (latitude + 1j * longitude * np.cos(np.nanmean(latitude)))
    drifts_m = []
    for from_s in np.arange(flown_s[0] + 20, flown_s[-1] - 30, 15):
        is_out = (time_s > from_s) & (time_s < from_s + 30)
        recording = whole._replace(fix=np.where(is_out[:, None], np.nan, whole.fix))
        words, _ = recorded._words(recording, aircraft, tick)
        blocks = np.vstack([each.copy() for _, each in recorded._run(aircraft, tick, words)])
        north, east = (tick.signals[each] for each in ("north_m", "east_m"))
        ours_m = (blocks[:, north.place] + 1j * blocks[:, east.place]) / north.words_per_unit
        first, *_, last = (ours_m - gps_m)[is_out]
        drifts_m.append(abs(last - first))
    print(
        f"{name}: {len(drifts_m)} outages, {np.median(drifts_m):.1f} m, at most {max(drifts_m):.1f}"
    )
    assert np.median(drifts_m) <= 35


def rolling_rows():
    """At rest for 2 s, and then rolling right at 0.5 rad/s for 1 s."""
    for tick in range(301):
        angle = 0.5 * max(tick - 200, 0) / 100
        yield (
            tick / 100,
            0.5 * (tick > 200),
            0,
            0,
            0,
            -9.80665 * math.sin(angle),
            -9.80665 * math.cos(angle),
        )


def table(headings=HEADINGS, scales=(1,) * 7, separator=","):
    rows = (
        separator.join(f"{a * b:.7f}" for a, b in zip(row, scales, strict=True))
        for row in rolling_rows()
    )
    return "\n".join([headings.replace(",", separator), *rows]) + "\n"


@pytest.mark.parametrize(
    "text",
    [
        table(),
        "Bench test, 3 January\n\n"
        + table(HEADINGS.upper(), separator=";").replace(".", ",")
        + "\n;;;;;;\n",
        table(
            "Time (ms),Gyro X (deg/s),Gyro Y (deg/s),Gyro Z (deg/s),Accel X (g),Accel Y (g),Accel Z (g)",
            (1000, *[180 / math.pi] * 3, *[1 / 9.80665] * 3),
            "\t",
        ),
    ],
    ids=["clean", "from a spreadsheet", "in other units"],
)
def test_a_known_roll_comes_out_however_it_is_saved(replay, tmp_path, text):
    assert replay(text).json["ticks"] == 301
    roll_deg = columns(tmp_path / "out.csv", ["roll_deg"])[:, 0]
    assert roll_deg[[200, 250, 300]] == pytest.approx(np.degrees([0, 0.25, 0.5]), abs=0.1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table().replace("gyro_y_rad_s", "gyro_y"), "gyro_y_rad_s or gyro_y_deg_s"),
        (table().replace("accel_x_m_s2", "time_ms"), "two columns for time"),
        (table().replace("\n0.0500000", "\n0.0300000"), "line 7: this row goes back in time"),
        (table().replace("\n0.0500000", "\n"), "line 7: this row has no time"),
        (table().replace("\n0.0500000,0.0000000", "\n0.05,1e99"), "line 7: gyro_x_rad_s"),
        (HEADINGS + "\n", "no rows"),
        (HEADINGS + "\n0,0,0,0,0,0,\n", "no row with every axis"),
        ("", "is empty"),
    ],
    ids=range(8),
)
def test_a_bad_table_is_refused_with_its_cause(replay, tmp_path, text, message):
    result = replay(text)
    assert (result.status, message in result.err) == (2, True), result.err
    assert not (tmp_path / "out.csv").exists()


def test_it_needs_an_airframe_and_says_when_the_imu_would_clip(bitwing, replay, tmp_path):
    assert "beyond the range" in replay(table(scales=(1, 100, 1, 1, 1, 1, 1))).json["notes"][0]
    result = bitwing("replay", tmp_path / "in.csv")
    assert (result.status, "--airframe" in result.err) == (2, True)


@pytest.mark.parametrize("preamble", [b"", b"12<"])
def test_a_log_that_a_serial_logger_named_as_text_is_no_table(bitwing, tmp_path, preamble):
    path = tmp_path / "LOG00001.TXT"
    path.write_bytes(preamble + (STORED / "quad-version-2.bwlog").read_bytes())
    facts = bitwing("replay", path, "--json").json
    assert (facts["ticks"], facts["mismatches"]) == (900, 0)
