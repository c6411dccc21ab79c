"""No command loses a file."""

import os
import resource
import shutil
import subprocess
import sys

import pytest

from bitwing.airframe.reader import BUNDLED_FOLDER
from bitwing.deploy.package import write_package
from bitwing.errors import InputError
from bitwing.userfiles import replacing
from support import ROOT

POLAR = "alpha_deg,cl,cd\n" + "".join(f"{n},{0.1 * n + 0.2:.2f},0.02\n" for n in range(-6, 13))
SIMULATE = "simulate my.toml --seconds 0.05"
HIL = "hil my.toml --seconds 0.2"


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with inputs of each kind."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(BUNDLED_FOLDER / "quad.toml", "my.toml")
    shutil.copy(ROOT / "host/bitwing/hil/scenarios/hover.toml", "scenario.toml")
    shutil.copy(ROOT / "examples/own_tick.py", "law.py")
    for name, version in (("flight.bwlog", 1), ("other.bwlog", 2), ("uart.bin", 2)):
        shutil.copyfile(ROOT / f"tests/stored/quad-version-{version}.bwlog", name)
    os.symlink("my.toml", "link.csv")
    os.link("my.toml", "hard.csv")
    (tmp_path / "polar.svg").write_text(POLAR)
    (tmp_path / "polar.csv").write_text(POLAR)
    (tmp_path / "wing.toml").write_text(
        'format = 1\nname = "w"\n[mass.body]\nmass_kg = 1\n'
        '[surface.wing]\narea_m2 = 1\naspect_ratio = 8\noswald_efficiency = 0.9\npolar.files = ["polar.csv"]'
    )
    (tmp_path / "imported_gains.py").write_text("GAIN = 3\n")
    (tmp_path / "importer.py").write_text(
        (tmp_path / "law.py").read_text() + "import imported_gains\n"
    )
    monkeypatch.delitem(sys.modules, "imported_gains", raising=False)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (f"{SIMULATE} --csv my.toml", "replace the input my.toml"),
        (f"{SIMULATE} --csv link.csv", "replace the input my.toml"),
        (f"{SIMULATE} --csv hard.csv", "replace the input my.toml"),
        (f"{SIMULATE} --csv a.png --plot ./a.png", "two outputs"),
        (f"{SIMULATE} --csv flight.bwlog", "replace a flight log"),
        ("simulate wing.toml --seconds 0.05 --csv polar.csv", "replace the input polar.csv"),
        (f"{HIL} --log my.toml --overwrite", "replace the input my.toml"),
        (f"{HIL} --scenario scenario.toml --log scenario.toml --overwrite", "replace the input"),
        (f"{HIL} --kernel law.py --log law.py --overwrite", "replace the input law.py"),
        (f"{HIL} --log a.png --plot a.png", "two outputs"),
        (f"{HIL} --log flight.bwlog", "add --overwrite"),
        (f"{HIL} --log uart.bin", "add --overwrite"),
        ("replay uart.bin --csv uart.bin", "replace the input uart.bin"),
        ("replay uart.bin --ulog my.toml --airframe my.toml", "replace the input my.toml"),
        (
            "replay uart.bin --csv imported_gains.py --kernel importer.py --airframe quad",
            "replace the input",
        ),
        ("replay uart.bin --csv out --ulog out", "two outputs"),
        ("replay --csv flight.bwlog other.bwlog", "replace a flight log"),
        ("polar polar.svg --plot polar.svg", "replace the input polar.svg"),
        ("new my.toml", "exists"),
    ],
)
def test_an_output_that_would_lose_a_file_is_refused(bitwing, folder, command, cause):
    before = contents(folder)
    result = bitwing(*command.split())
    assert (result.status, cause in result.err) == (2, True), result.err
    assert contents(folder) == before


def test_a_log_is_replaced_when_asked_and_a_result_always(bitwing, folder):
    (folder / "out.csv").write_text("old")
    (folder / "out.csv").chmod(0o600)
    assert bitwing(*HIL.split(), "--log", "flight.bwlog", "--overwrite").status == 0
    options = "--csv", "out.csv", "--ulog", os.devnull
    assert bitwing("replay", "flight.bwlog", *options, "--json").json["ticks"] == 50
    assert (folder / "out.csv").read_text().count("\n") == 51
    assert (folder / "out.csv").stat().st_mode & 0o777 == 0o600


def test_a_read_only_file_is_not_replaced(bitwing, folder, monkeypatch):
    (folder / "polar.csv").chmod(0o444)
    if os.geteuid() == 0:
        # Root may write anything, so it is given the answer that the file's owner would get.
        monkeypatch.setattr(
            os, "access", lambda path, mode: os.stat(path).st_mode >> 6 & mode == mode
        )
    result = bitwing("replay", "flight.bwlog", "--csv", "polar.csv")
    assert (result.status, "it is read-only" in result.err) == (2, True)
    assert (folder / "polar.csv").read_text() == POLAR


def test_an_interrupted_write_leaves_the_old_file_and_no_other(folder):
    def write():
        with replacing(folder / "my.toml") as file:
            file.write(b"half")
            raise KeyboardInterrupt

    before = contents(folder)
    with pytest.raises(KeyboardInterrupt):
        write()
    assert contents(folder) == before


def test_a_package_that_cannot_be_written_whole_leaves_the_old_one(tmp_path):
    write_package(tmp_path, {"a.mpy": b"old"})
    before = contents(tmp_path)
    with pytest.raises(InputError, match="cannot write"):
        write_package(tmp_path, {"a.mpy": b"new", "a.mpy/b.mpy": b"", "c.mpy": b"new"})
    assert contents(tmp_path) == before


def on_a_full_disk(command, **streams):
    """No file can grow beyond 500 bytes."""
    return subprocess.run(
        [sys.executable, "-B", "-m", "bitwing", *command.split()],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, 500)),
        stderr=subprocess.PIPE,
        text=True,
        **streams,
    )


@pytest.mark.parametrize(
    "command",
    [
        f"{SIMULATE} --engine python --csv polar.csv",
        "replay flight.bwlog --ulog polar.csv",
        "replay flight.bwlog --plot polar.svg",
        "new fresh.toml",
    ],
)
def test_a_full_disk_is_one_line_and_leaves_the_files_as_they_were(folder, command):
    before = contents(folder)
    result = on_a_full_disk(command, stdout=subprocess.PIPE)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert result.stderr.splitlines()[-1].startswith("bitwing: cannot write ")
    assert contents(folder) == before


@pytest.mark.parametrize("command", ["--help", "show glider --json", "replay flight.bwlog --json"])
def test_standard_output_on_a_full_disk_is_one_line(folder, command):
    with open("printed.txt", "w") as file:
        file.write("x" * 500)
        file.flush()
        result = on_a_full_disk(command, stdout=file)
    assert (result.returncode, "Traceback" in result.stderr) == (2, False)
    assert result.stderr.splitlines()[-1].startswith("bitwing: cannot write the output: ")
