"""What a polar's or a propeller's file states is used or reported, and no row goes unmentioned."""

import math

import pytest

from bitwing import Fix128
from bitwing.airframe.reader import load_airframe
from bitwing.errors import InputError
from bitwing.readers.geometry import read_blade_file, read_geometry
from support import reference_file

ROWS = ["-8,-0.62,0.021", "-4,-0.2,0.012", "0,0.25,0.0095", "4,0.68,0.011"]
ROWS += ["8,1.05,0.016", "12,1.31,0.027", "14.5,1.36,0.045", "17,1.2,0.09"]
POLAR = "\n".join(["alpha_deg,CL,CD", *ROWS]) + "\n"
TYPES = {
    1: "1 1 Reynolds number fixed          Mach number fixed",
    2: "2 2 Reynolds number ~ 1/sqrt(CL)   Mach number ~ 1/sqrt(CL)",
    3: "3 1 Reynolds number ~ 1/CL         Mach number fixed",
}
PE0 = """5x4-3 (made up)

  STATION  CHORD  THICKNESS  TWIST
   (IN)    (IN)   RATIO      (DEG)

   0.5     0.5    0.15       50.0
   1.2     0.6    0.12       28.0
   1.9     0.45   0.10       18.5
   2.5     0.15   0.10       14.0

 RADIUS:  2.50    PROPELLER RADIUS (IN)
 BLADES:  3       NUMBER OF BLADES
"""
UNCOUNTED = PE0.partition(" BLADES")[0]
SWEEP = "J CT CP\n0.1 0.1 0.05\n0.3 0.08 0.045\n0.5 0.05 0.035\n"
STATIC = "RPM CT CP\n3000 0.11 0.05\n5000 0.11 0.05\n"


def xfoil(polar_type=1, millions="0.200", mach="0.150", program="XFOIL  Version 6.99"):
    return (
        f" {program}\n Calculated polar for: made up\n {TYPES[polar_type]}\n"
        f" Mach =   {mach}     Re =     {millions} e 6     Ncrit =   7.000\n\n"
        + POLAR.replace(",", "  ").replace("_deg", "")
    )


@pytest.fixture
def write(tmp_path):
    def run(text, name="mine.txt", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return run


def notes(result):
    return "\n".join(result.json["notes"])


@pytest.mark.parametrize(
    ("minus", "encoding"),
    [("\u2013", "utf-8"), ("\u2013", "cp1252"), ("\u2212", "utf-16"), ("\u2014", "utf-8")],
)
def test_any_dash_is_a_minus_sign(bitwing, write, minus, encoding):
    found = bitwing("polar", write(POLAR.replace("-", minus), encoding=encoding), "--json").json
    assert (found["points"], found["alpha_min_deg"]) == (8, -8)


@pytest.mark.parametrize("place", [0, 4, 8])
@pytest.mark.parametrize("gap", ["", "\n"])
@pytest.mark.parametrize(
    "row",
    [
        "(9),(0.7),0.02",
        "9-,0.7-,0.02",
        "9;0,7;0,02",
        "9 0.7 0.02",
        "9,NaN,NaN",
        "9,#DIV/0!,0.02",
        "9",
        "#9,0.7,0.02",
    ],
)
def test_a_damaged_row_is_named_wherever_it_stands(bitwing, write, place, gap, row):
    lines = ["alpha_deg,CL,CD", *ROWS[:place], f"{gap}{row}{gap}", *ROWS[place:]]
    result = bitwing("polar", write("\n".join(lines)), "--json")
    said = result.err if result.status else notes(result)
    assert f"line {place + 2 + len(gap)}" in said.lower()


def test_rows_above_the_headings_and_empty_tables_are_reported(bitwing, write):
    text = f"-12,-0.8,0.03\nRe = 50000\nalpha_deg,CL,CD\nRe = 100000\n{POLAR}"
    result = bitwing("polar", write(text), "--json")
    assert result.json["reynolds"] == 100_000
    assert "Line 1 is left out" in notes(result)
    assert "The table at line 3 has no rows" in notes(result)


def test_notes_on_every_table_are_given(bitwing, write):
    tables = [f"Re = {n}00k\n{POLAR}" for n in (1, 2, 3)]
    result = bitwing("polar", write(tables[0] + "18,NaN,NaN\n" + "".join(tables[1:])), "--json")
    assert result.json["reynolds"] == 200_000
    assert "Line 11 is left out" in notes(result)


def test_polars_side_by_side_are_refused(bitwing, write):
    text = "\n".join(f"{line},{line}" for line in POLAR.splitlines())
    assert "two columns are headed" in bitwing("polar", write(text)).err


@pytest.mark.parametrize("program", ["XFOIL  Version 6.99", "xflr5 v6.61"])
@pytest.mark.parametrize(("polar_type", "held"), [(2, "Re sqrt(CL)"), (3, "Re CL")])
def test_a_polar_of_varying_reynolds_number_is_named(bitwing, write, program, polar_type, held):
    path = write(xfoil(polar_type, program=program))
    found = bitwing("polar", path, "--json").json
    assert (found["polar_type"], found["reynolds"], found["points"]) == (polar_type, None, 8)
    assert f"of type {polar_type}, with {held} = 200,000" in bitwing("polar", path).out
    blended = bitwing("polar", path, write(xfoil(millions="0.400"), "other.txt"))
    assert blended.status == 2
    assert f"a polar of type {polar_type}" in blended.err


def test_a_polar_of_one_angle_is_named(bitwing, write):
    text = "xflr5 v6.61\nalpha Re CL CD\n4 100000 0.6 0.02\n4 200000 0.65 0.015\n"
    assert "type 4" in bitwing("polar", write(text)).err


def test_an_airframe_says_that_its_polar_is_of_type_2(write, capsys):
    write(xfoil(2))
    surface = "area_m2 = 1\naspect_ratio = 9\noswald_efficiency = 0.9\npolar.files = 'mine.txt'"
    load_airframe(write(f"format = 1\nname = 'x'\n[surface.wing]\n{surface}", "craft.toml"))
    assert capsys.readouterr().err.count("a polar of type 2") == 1


def test_a_polars_conditions_are_reported(bitwing, write):
    path = write(xfoil())
    result = bitwing("polar", path, "--reynolds", 300_000, "--json")
    assert [result.json[key] for key in ("polar_type", "mach", "ncrit")] == [1, 0.15, 7]
    assert "is at Re 200,000, and is used unchanged" in notes(result)
    other = write(xfoil(millions="0.400", mach="0.500"), "other.txt")
    assert "Mach 0.15, Ncrit 7; made up, Mach 0.5" in notes(bitwing("polar", path, other, "--json"))


@pytest.mark.parametrize("written", ["1.5 million", "1.5M", "1 500 000", "1,500,000", "1500k"])
def test_a_reynolds_number_is_read_whole(bitwing, write, written):
    assert bitwing("polar", write(f"Re = {written}\n{POLAR}"), "--json").json["reynolds"] == 1.5e6


def rotor_with(write, blades):
    text = f"format = 1\nname = 'x'\n[rotor.main]\nmax_speed_rpm = 9000\nblades = {{ {blades} }}"
    return load_airframe(write(text, "craft.toml")).rotor["main"]


def test_the_files_count_of_blades_is_used(bitwing, write):
    def thrust(*arguments):
        return bitwing("prop", *arguments, "--json").json["static_thrust_coefficient"]

    three = thrust(write(UNCOUNTED, "plain.PE0"), "--blades", 3)
    assert three > 1.2 * thrust(write(UNCOUNTED, "plain.PE0"))
    assert thrust(write(PE0)) == three
    assert thrust(write(UNCOUNTED, "mine_5x4_3b_geom.txt")) == three
    assert "blades.count = 3" in bitwing("prop", write(PE0)).out
    rotor = rotor_with(write, "geometry_file = 'mine.txt'")
    assert float(rotor.thrust_coefficient) == pytest.approx(three)


def test_a_count_that_disagrees_with_the_file_is_reported(bitwing, write, capsys):
    result = bitwing("prop", write(PE0), "--blades", 4, "--json")
    assert result.json["blades"] == 4
    assert "The file states 3 blades, but your 4 are used" in notes(result)
    rotor_with(write, "count = 2, geometry_file = 'mine.txt'")
    assert capsys.readouterr().err.count("states 3 blades, but your 2 are used") == 1


@pytest.mark.parametrize("blades", ["geometry_file = 'mine.txt'", "area_m2 = 0.001"])
def test_an_airframe_needs_a_count_that_no_file_states(write, blades):
    write(UNCOUNTED)
    with pytest.raises(InputError, match=r"needs (blades\.)?count"):
        rotor_with(write, blades)


@pytest.mark.parametrize(
    "text",
    [
        "STATION CHORD TWIST\n(MM) (MM) (DEG)\n25 10 30\n100 5 10",
        "STATION CHORD THICKNESS TWIST\n(CM) (MM) RATIO (DEG)\n2.5 10 0.1 30\n10 5 0.1 10",
        "Radius (m),Chord (cm),Twist (deg)\n0.025,1,30°\n0.1,0.5,10°",
        "Diameter = 200 mm\nr/R,c/R,beta\n25%,10%,30\n100%,5%,10",
    ],
)
def test_a_blades_units_are_those_of_its_file(write, text):
    diameter, (root, _) = read_geometry(write(text))
    assert float(diameter) == pytest.approx(0.2)
    assert [float(each) for each in root[:3]] == pytest.approx([0.25, 0.1, math.radians(30)])


def test_a_stated_radius_holds_against_the_stations(write):
    blade = read_blade_file(write(PE0.replace("2.50 ", "3.00 ")))
    assert float(blade.geometry.diameter_m) == pytest.approx(6 * 0.0254)
    assert float(blade.geometry.nodes[-1].radius) == pytest.approx(2.5 / 3)
    assert "lacks its tip" in blade.notes[0]
    with pytest.raises(InputError, match=r"states a radius of 50\.8 mm"):
        read_geometry(write(PE0.replace("2.50 ", "2.00 ")))


def test_aerodyns_count_of_nodes_holds(write):
    table = " NumBlNds\nBlSpn BlTwist BlChord BlAFID\n0 10 1 1\n4 5 1 2\n5 0 1 2\n"
    blade = read_blade_file(write("2" + table), Fix128(12))
    assert len(blade.geometry.nodes) == 2
    assert blade.notes == ["Line 5 is left out: NumBlNds is 2."]
    assert "2 aerofoils" in blade.polar_notes(1)[0]
    with pytest.raises(InputError, match="NumBlNds is 4, but 3 rows"):
        read_geometry(write("4" + table), Fix128(12))


@pytest.mark.parametrize("text", [f"{STATIC}\nRPM = 4000\n{SWEEP}", f"4000 rpm\n{SWEEP}{STATIC}"])
def test_a_static_test_and_a_sweep_may_share_a_file(bitwing, write, text):
    found = bitwing("prop", write(f"Diameter: 8 in\n{text}"), "--json").json
    assert (found["points"], found["rpm_min"], found["rpm_max"]) == (5, 3000, 5000)
    assert found["diameter_m"] == pytest.approx(8 * 0.0254)


@pytest.mark.parametrize(
    ("options", "note"),
    [
        (["--diameter-in", 9], "diameter of 254 mm, but your 228.6 mm is used"),
        (["--blades", 2], "the measurements are of 3 blades"),
    ],
)
def test_an_option_that_disagrees_with_measurements_is_reported(bitwing, write, options, note):
    path = write(STATIC, "mine_10x5_3b_static.txt")
    assert note in notes(bitwing("prop", path, *options, "--json"))


def test_files_of_different_propellers_or_a_moving_static_test_are_refused(bitwing, write):
    two, three = (write(STATIC, f"mine_10x5_{n}b_static.txt") for n in (2, 3))
    assert "differ in their blades' count" in bitwing("prop", two, three).err
    moving = write("RPM V(m/s) CT CP\n3000 10 0.05 0.04\n", "mine_10x5.txt")
    assert "not a static test" in bitwing("prop", moving).err


def test_a_diameter_in_the_file_holds_over_its_name(bitwing, write):
    result = bitwing("prop", write(f"Diameter: 9 in\n{STATIC}", "mine_10x5.txt"), "--json")
    assert result.json["diameter_m"] == pytest.approx(9 * 0.0254)
    assert "over its name's 254 mm" in notes(result)


def test_an_airframe_reports_the_rows_that_its_propeller_lacks(write, capsys):
    write(STATIC + "6000 NaN NaN\n", "mine_10x5.txt")
    rotor = "[rotor.main]\nmax_speed_rpm = 9000\npropeller_files = 'mine_10x5.txt'"
    load_airframe(write(f"format = 1\nname = 'x'\n{rotor}", "craft.toml"))
    assert "Line 4 is left out" in capsys.readouterr().err


def test_apcs_own_geometry_reads_with_nothing_left_out():
    blade = read_blade_file(reference_file("props/apc/10x7E-PERF.PE0"))
    assert (blade.blades, blade.notes) == (2, [])
    assert {"aerofoil E63", "inertia 0.000055 kg m^2", "sweep_in"} <= set(blade.unused)
