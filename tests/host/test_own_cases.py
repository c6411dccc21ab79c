import pytest

from bitwing.errors import InputError
from bitwing.verify.own_cases import jobs_from_file
from bitwing.verify.plan import subjects

# 1.25 kg/m^3 in Q28, and 100 rev/s in the quad's Q21.
EXPECTED = [(5 << 26, 100 << 21)]


def cases(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "cases.csv"
    path.write_bytes(text.encode(encoding))
    (job,) = jobs_from_file(subjects(["quad"], ["thrust"]), path)
    return job.cases


@pytest.mark.parametrize(
    "text",
    [
        "density_kg_m3,speed_rev_per_s\n1.25,100\n",
        "density_kg_m3,speed_rev_per_s\n0x14000000,0xC800000\n",
        "\ufeffSpeed (RPM);Density [kg/m³]\r\n6000;1,25\r\n;\r\n",
        'Bench, day 2\n\ndensity_kg_m3,speed_rpm,note\n\n1.25,"6,000",calm\n',
        "density_kg_m3\tspeed_rpm\n1,25\t6.000\n",
        "  density_kg_m3   speed_rpm\n  1.25   6e3\n# the end\n",
    ],
)
def test_files_as_people_save_them_give_the_same_cases(tmp_path, text):
    assert cases(tmp_path, text) == EXPECTED


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_give_the_same_cases(tmp_path, encoding):
    assert cases(tmp_path, "Density (kg/m³),Speed (rpm)\n1.25,6000 rpm", encoding) == EXPECTED


def test_a_row_that_is_no_case_is_reported(tmp_path, capsys):
    assert cases(tmp_path, "1,50\ndensity_kg_m3,speed_rpm\n1.25,6000\n#1,60\n") == EXPECTED
    said = capsys.readouterr().err
    assert "Line 1 is left out" in said
    assert "Line 4 is left out" in said


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("1,2\n", "no row of headings"),
        ("density_kg_m3,speed_rpm\n", "no cases"),
        ("density_kg_m3;speed_rpm\n1,225;6000\n", "line 2: the comma in 1,225 may mark"),
        ("density_kg_m3,speed_rpm\n1,2,6000\n", "line 2: more cells"),
        ("density_kg_m3,speed_rpm\n1,fast\n", "line 2: speed_rpm is 'fast'"),
        ("density_kg_m3,speed_rpm\n\n,10\n", "line 3: density_kg_m3 is missing"),
        ("density_kg_m3,sped_rpm\n1,10\n", "is it speed_rpm"),
        ("density_kg_m3,speed_rpm\n99,10\n", "does not fit"),
        ("density_kg_m3,speed_rpm\nnan,10\n", "finite"),
        ("density_kg_m3,speed_rpm\n1,10\n#N/A,10\n", "line 3: density_kg_m3 is '#N/A'"),
        ("density_kg_m3,speed_rpm\n1,10%\n", "line 2: speed_rpm is '10%'"),
    ],
)
def test_a_file_that_cannot_be_read_says_why(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        cases(tmp_path, text)
