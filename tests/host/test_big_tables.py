"""Every reader of tables keeps to little memory, and refuses a line that is no row."""

import subprocess
import sys
import tracemalloc

import pytest

from bitwing.errors import InputError
from bitwing.readers import stand_columns, stands
from bitwing.verify import own_cases
from bitwing.verify.plan import subjects

STAND = "Thrust (N),RPM\n", "1,100\n4,200\n9,300\n"
CASES = "density_kg_m3,speed_rpm\n", "1,60\n2,60\n"


def filled(folder, headings, rows, size):
    path = folder / "big.csv"
    path.write_text(headings + rows * (size // len(rows)))
    return path


def bytes_for_each_byte(folder, table, read):
    """How the peak of memory grows with the file."""
    peaks = []
    for size in (100, 50_000, 150_000):
        path = filled(folder, *table, size)
        tracemalloc.start()
        read(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return (peaks[2] - peaks[1]) / 100_000


def test_a_stand_log_takes_little_more_memory_than_its_text(tmp_path, monkeypatch):
    monkeypatch.setattr(stand_columns, "MAX_FITTED_ROWS", 500)
    # The file is read into a buffer of the limit's size, which would hide the growth.
    monkeypatch.setattr(stands, "MAX_MEGABYTES", 1)
    assert bytes_for_each_byte(tmp_path, STAND, stands.read_stand) < 5


def test_cases_take_little_more_memory_than_their_text(tmp_path, monkeypatch):
    monkeypatch.setattr(own_cases, "MAX_MEGABYTES", 1)
    chosen = subjects(["quad"], ["thrust"])
    assert bytes_for_each_byte(tmp_path, CASES, lambda p: own_cases.jobs_from_file(chosen, p)) < 5


def test_a_long_log_is_sampled_from_end_to_end(bitwing, tmp_path, monkeypatch):
    monkeypatch.setattr(stand_columns, "MAX_FITTED_ROWS", 500)
    ramp = "".join(f"{(rpm / 3000) ** 2},{rpm}\n" for rpm in range(1, 9001))
    found = bitwing("stand", filled(tmp_path, STAND[0], ramp, len(ramp)), "--json").json
    assert found["rows"] == 9000
    assert found["thrust_n_per_rpm2"] == pytest.approx(1 / 3000**2)
    assert found["max_thrust_n"] == pytest.approx(9, rel=0.02)
    assert "Of 9,000 rows, 500 drawn from the whole log are fitted." in found["notes"]


def test_many_cases_are_all_run_in_order_at_every_pass(tmp_path):
    path = filled(tmp_path, *CASES, 30_000)
    (job,) = own_cases.jobs_from_file(subjects(["quad"], ["thrust"]), path)
    assert job.size == 6000 > own_cases.MAX_HELD_CASES
    # Densities in Q28, and 1 rev/s in the quad's Q21.
    assert list(job.cases) == list(job.cases) == [(1 << 28, 1 << 21), (2 << 28, 1 << 21)] * 3000


@pytest.mark.parametrize("command", ["stand", "polar", "prop"])
def test_an_endless_line_is_refused(bitwing, tmp_path, command):
    result = bitwing(command, filled(tmp_path, STAND[0], "1,", 4 * 10**6))
    assert result.status == 2
    assert "line 2: longer than the limit" in result.err


def test_an_endless_line_of_cases_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 2: longer than the limit"):
        own_cases.jobs_from_file(subjects(["quad"]), filled(tmp_path, CASES[0], "1,", 4 * 10**6))


@pytest.mark.parametrize("command", ["polar", "prop"])
@pytest.mark.parametrize("row", ["1,1,1\n", "\n"])
def test_too_many_lines_are_refused(bitwing, tmp_path, command, row):
    assert "limit of 20,000 lines" in bitwing(command, filled(tmp_path, "", row, 10**6)).err


# A child's peak starts at the size of its parent, so a small process stands between.
PEAK_KIB = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.mark.soak
@pytest.mark.skipif(sys.platform != "linux", reason="the unit of peak memory is Linux's")
def test_the_largest_stand_log_takes_under_500_mb(tmp_path):
    path = filled(tmp_path, *STAND, 49 * 10**6)
    command = [sys.executable, "-c", PEAK_KIB, sys.executable, "-m", "bitwing", "stand", path]
    assert 50e6 < int(subprocess.check_output(command)) * 1024 < 500e6
