"""The headings, cells and encodings of thrust stand logs."""

import pytest

from bitwing.readers.stand_headings import heading_of

STEPS = [(1200, 3000, 0.1), (1400, 6000, 0.4), (1600, 9000, 0.9), (1800, 12000, 1.6)]
COEFFICIENT = 0.980665 / (1.225 * 50**2 * 0.254**4)
# Throttle times 16 V is 3.2 V at 0.1 kgf, and goes as the root of thrust.
VOLTS_PER_ROOT_N = 3.2 / 0.980665**0.5
HEADINGS = "ESC signal (µs),Rotation speed (rpm),Thrust (kgf),Voltage (V)"


def log_text(headings=HEADINGS, row="{us},{rpm},{kgf},16"):
    rows = (
        row.format(us=us, percent=(us - 1000) // 10, rpm=rpm, kgf=kgf) for us, rpm, kgf in STEPS
    )
    return "\n".join([headings, *rows]) + "\n"


@pytest.fixture
def stand(bitwing, tmp_path):
    def run(text, *options, encoding="utf-8"):
        (tmp_path / "log.csv").write_bytes(text.encode(encoding))
        return bitwing("stand", tmp_path / "log.csv", "--json", *options)

    return run


def assert_read(result):
    assert result.json["rows"] == 4
    assert result.json["thrust_coefficient"] == pytest.approx(COEFFICIENT)
    assert result.json["drive"]["volts_per_root_n"] == pytest.approx(VOLTS_PER_ROOT_N, rel=1e-5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-32"])
def test_each_encoding_is_read(stand, encoding):
    assert_read(stand(log_text().replace("\n", "\r\n"), "--diameter-in", 10, encoding=encoding))


@pytest.mark.parametrize(
    "text",
    [
        log_text('"PWM throttle signal (µs)","Rotation speed (rpm)","Thrust (kgf)","Voltage (V)"'),
        log_text("us pulse,rpm of motor,[kgf] thrust,V battery"),
        log_text("throttleUs,motorRPM,thrust_kgf,Voltage/V"),
        log_text("Throttle,RPM,Thrust (kgf),Volts", "{percent}%,{rpm},{kgf},16"),
        log_text("Throttle (%),RPM,Thrust (kgf),U (V)", "{percent} %,{rpm},{kgf},16"),
        log_text("Throttle (0-1),RPM,Thrust (kgf),U (V)", "{percent}%,{rpm},{kgf},16"),
        log_text("Throttle,Speed,Thrust,Voltage", "{us} us,{rpm} rpm,{kgf} kgf,16V"),
        log_text("Throttle,Speed,Thrust,Voltage\n%,rpm,kgf,V", "{percent},{rpm},{kgf},16"),
        log_text("Pulse (us)  RPM  Thrust (kgf)  Voltage (V)", "{us}  {rpm}  {kgf}  16"),
        log_text(f"Time,{HEADINGS}", "#DIV/0!,{us},{rpm},{kgf},16"),
        log_text(f"Target speed (rpm),Thrust (g/W),{HEADINGS}", "1,2,{us},{rpm},{kgf},16"),
        log_text(f"ESC current (A),{HEADINGS}", "{kgf},{us},{rpm},{kgf},16"),
        log_text(row="{us},{rpm},\u2013{kgf},16"),
        "Thrust, torque and speed\n\n" + log_text() + "End of test\n",
    ],
    ids=range(14),
)
def test_headings_and_cells_as_people_write_them(stand, text):
    assert_read(stand(text, "--diameter-in", 10))


@pytest.mark.parametrize(
    "title",
    [
        "Overall Efficiency (gf/W)",
        "Thrust g/W",
        "Thrust (N/s)",
        "Thrust x1000 (N)",
        "Force Fx (N)",
        "AccZ (g)",
        "t (s)",
        "Air speed (m/s)",
        "Electrical RPM",
        "eRPM",
        "RPM (x1000)",
        "KV rpm/V",
        "Cell voltage (V)",
        "Motor Efficiency (%)",
        "Servo 1 (µs)",
    ],
)
def test_a_heading_of_something_else_is_not_fitted(title):
    heading = heading_of(title)
    assert heading is None or heading.unit is None


COAXIAL = "ESC A (µs),ESC B (µs),Thrust A (N),Thrust B (N),Voltage A (V),Speed A (RPM),RPM B\n"


@pytest.mark.parametrize(
    ("rows", "options", "label", "thrust_n"),
    [
        ("1200,1000,1,0,16,3000,0\n1400,1000,4,0,16,6000,0", [], "A", 1),
        ("1000,1200,0.01,2,16,0,3000\n1000,1400,0.02,8,16,0,6000", [], "B", 2),
        ("1200,1200,1,2,16,3000,3000\n1400,1400,4,8,16,6000,6000", [], "A", 1),
        ("1200,1200,1,2,16,3000,3000\n1400,1400,4,8,16,6000,6000", ["--powertrain", "b"], "B", 2),
    ],
)
def test_a_coaxial_stand_fits_one_powertrain_and_names_it(stand, rows, options, label, thrust_n):
    found = stand(COAXIAL + rows, *options).json
    assert found["thrust_n_per_rpm2"] == pytest.approx(thrust_n / 3000**2)
    assert f"Of powertrains A, B, this is {label}" in found["notes"][0]


@pytest.mark.parametrize(
    ("text", "options", "note"),
    [
        ("1100,1000,0.01,16\n" + log_text(), [], "Line 1 is left out: no headings"),
        (log_text() + "#1900,13500,2,16\n", [], "Line 6 is left out: # marks a comment"),
        (log_text() + "1900,13500,#N/A,16\n", [], "Line 6 is left out: no thrust"),
        (log_text() + "1900,,2.025,16\n", [], "Line 6 is left out: at rest"),
        (log_text(), ["--voltage-v", 12], "'Voltage (V)' is used, and not --voltage-v"),
        ("Diameter: 9 in\n" + log_text(), ["--diameter-in", 10], "a diameter of 228.6 mm"),
        (log_text(f"{HEADINGS},Airspeed (m/s)", "{us},{rpm},{kgf},16,9"), [], "'Airspeed (m/s)'"),
        (log_text(f"{HEADINGS},Motor torque", "{us},{rpm},{kgf},16,9"), [], "'Motor torque' is"),
    ],
    ids=range(8),
)
def test_what_is_not_used_is_reported(stand, text, options, note):
    assert note in "\n".join(stand(text, *options).json["notes"])


def test_a_diameter_above_the_headings_is_used(stand):
    assert_read(stand("Propeller diameter (mm),254\n" + log_text()))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (log_text(row="{us},{rpm},{kgf} N,16"), "line 2: thrust_kgf is '0.1 N'"),
        (log_text(row="{us},{rpm},{percent}%,16"), "line 2: thrust_kgf is '20%'"),
        (log_text() + log_text("Pulse (us),RPM,Thrust (N),Voltage (V)"), "line 6: other headings"),
        (log_text(f"{HEADINGS},Note", '{us},{rpm},{kgf},16,"a'), "line 2: a quotation mark"),
        ("Pulse (us),Thrust (N)\n" + "".join(f"{n}00,{n}\n" for n in range(10, 24)), "past full"),
    ],
    ids=range(5),
)
def test_what_would_be_misread_is_refused(stand, text, message):
    result = stand(text)
    assert result.status == 2
    assert message in result.err
