import itertools
import json
import re
import shutil
import signal
import subprocess
import sys
from types import SimpleNamespace

import pytest

from airframe_files import GLIDER, NO_TICK, OCTO, saved
from bitwing.airframe.reader import load_airframe
from bitwing.deploy.install import install, library
from bitwing.deploy.package import ARCHITECTURES, TICK_PATH, compile_module, package_files
from bitwing.errors import BoardError
from bitwing.link import ports
from bitwing.link.board import open_board
from bitwing.link.files import file_hash, hashes, write_file
from bitwing.link.repl import BoardException
from bitwing.profiles import candidates, profile
from bitwing.vehicles.flyable import bake_aircraft
from bitwing.virtual.board import virtual_board
from support import installed_port

OWNERS = {
    "main.py": "print('mine')\n",
    "boot.py": "x = 1\n",
    "logs/flight-1.bwlog": "precious" * 200,
}


def owners_files_are_whole(board):
    return hashes(board.repl, OWNERS) == {
        path: file_hash(text.encode()) for path, text in OWNERS.items()
    }


@pytest.fixture
def other(tmp_path):
    """A second glider."""
    return saved(tmp_path, GLIDER, {"name": "other", "mass.body.mass_kg": 10})


def test_flash_needs_a_board(bitwing):
    result = bitwing("flash", "quad")
    assert result.status == 2
    assert "--board" in result.err


def test_flash_copies_only_what_changed_and_keeps_the_owners_files(bitwing, other):
    old = "/lib/bitwing_core/old.mpy"
    with installed_port("virtual:m0", "glider", files=OWNERS | {old: b"M"}) as port:
        first = bitwing("flash", other, "--board", port, "--json").json
        changed = "tick.mpy", "setup.json", "heading.bin", "airframe.bin"
        assert first["written"] == [f"/lib/bitwing_board/{name}" for name in changed]
        assert first["removed"] == [old]
        again = bitwing("flash", other, "--board", port, "--json").json
        assert (again["files_written"], again["mismatches"]) == (0, 0)
        assert again["cases"] > 500
        with open_board(port) as board:
            assert (
                board.repl.run("import bitwing_board\nresult = bitwing_board.load_airframe().name")
                == "other"
            )
            assert owners_files_are_whole(board)


@pytest.mark.slow
@pytest.mark.parametrize(
    "stale", ["/lib/bitwing_core/flight.py", "bitwing_board.py", "bitwing_core/flight.py"]
)
def test_a_source_file_that_shadows_ours_is_caught_and_set_aside(bitwing, stale):
    with installed_port(files={stale: "STALE = 1"}) as port:
        refused = bitwing("verify", "--board", port)
        assert (refused.status, "imported instead" in refused.err) == (1, True)
        assert bitwing("flash", "quad", "--board", port, "--json").json["set_aside"]
        with open_board(port) as board:
            assert file_hash(b"STALE = 1") in hashes(board.repl, ["/"]).values()


def test_a_tick_that_is_not_the_airframes_is_caught_by_verify_and_never_flown(bitwing):
    other = package_files("armv6m", bake_aircraft(load_airframe("micro-quad")))[TICK_PATH]
    with installed_port(files={f"/lib/{TICK_PATH}": other}) as port:
        refused = bitwing("verify", "--board", port)
        assert (refused.status, f"the hash of {TICK_PATH} differs" in refused.err) == (1, True)
        start = "from bitwing_board.loop import FlightLoop\nclass Outputs: count = 4\n"
        with open_board(port) as board, pytest.raises(BoardError, match="not this airframe's"):
            board.repl.run(start + "FlightLoop([], Outputs, None)", 10)


def cut_and_mend(name, cuts, tmp_path, other):
    """Returns what each cut left, stopping at the first that comes too late to matter."""
    before, flash, left = tmp_path / "before.bin", tmp_path / "flash.bin", []
    with installed_port(name, other, files=OWNERS, flash=before):
        architecture = profile(name).architecture
    old, new = (
        package_files(architecture, bake_aircraft(load_airframe(each)))
        for each in (other, "glider")
    )
    if name == "virtual:m4f":
        with virtual_board(profile(name), before) as port, open_board(port) as board:
            held = hashes(board.repl, [library(board)])
        old, new = (
            {path: data for path, data in each.items() if f"/flash/lib/{path}" in held}
            for each in (old, new)
        )
    new = new | {"bitwing_core/scales.mpy": compile_module("scales", "CHANGED = 1", architecture)}
    new["bitwing_board/__init__.mpy"] = compile_module(
        "board", "import bitwing_core.flight", architecture
    )
    for cut in cuts:
        shutil.copy(before, flash)
        try:
            with (
                virtual_board(profile(name), flash, cut_at_write=cut) as port,
                open_board(port) as board,
            ):
                install(board, new)
            return left
        except BoardError:
            pass
        with virtual_board(profile(name), flash) as port, open_board(port) as board:
            home = library(board)
            found = hashes(board.repl, [f"{home}/{path}" for path in old | new])
            whole = [
                {f"{home}/{path}": file_hash(data) for path, data in each.items()}
                for each in (old, new)
            ]
            try:
                board.repl.run("import bitwing_board")
                left.append(("old", "new")[whole.index(found)])
            except BoardException:
                left.append("refuses")
            board.repl.interrupt(soft_reset=True)
            try:
                left_out = [f"{home}/{path}" for path in install(board, new).left_out]
            except BoardError as error:
                # FAT loses for good the space of a file that was being replaced.
                if name != "virtual:m4f" or "reformat" not in str(error):
                    raise
                assert owners_files_are_whole(board)
                with pytest.raises(BoardException, match="partly installed"):
                    board.repl.run("import bitwing_board")
                left.append("lost space")
                continue
            assert not left_out or name == "virtual:m4f"
            board.repl.run("import bitwing_board")
            assert hashes(board.repl, whole[1]) == {
                path: digest for path, digest in whole[1].items() if path not in left_out
            }
            assert owners_files_are_whole(board)
    return left


@pytest.mark.slow
@pytest.mark.parametrize(("name", "stride"), [("virtual:m0", 7), ("virtual:m4f", 17)])
def test_a_power_cut_never_leaves_a_mixed_install_that_runs(name, stride, tmp_path, other):
    assert set(cut_and_mend(name, itertools.count(1, stride), tmp_path, other)) >= {
        "old",
        "refuses",
    }


@pytest.mark.soak
@pytest.mark.parametrize("name", ["virtual:m0", "virtual:m4f"])
def test_nor_does_a_cut_at_any_other_write(name, tmp_path, other):
    assert set(cut_and_mend(name, itertools.count(1), tmp_path, other)) >= {"old", "refuses"}


def test_a_nearly_full_flash_gets_all_but_the_exact_tier(bitwing, tmp_path):
    no_tick = saved(tmp_path, NO_TICK)
    with virtual_board(profile("virtual:m4f")) as port:
        with open_board(port) as board:
            write_file(board.repl, "mine.bin", bytes(20_000))
        flashed = bitwing("flash", no_tick, "--board", port)
        assert (flashed.status, "exact tier is left out" in flashed.out) == (0, True)
        checked = bitwing("verify", "glider", "--board", port, "--cases", 100, "--json")
        assert (checked.status, "only the flight tier" in checked.err) == (0, True)
        assert bitwing("verify", "--board", port, "--operation", "exact").status == 1
        with open_board(port) as board:
            board.repl.run("import os\nos.remove('mine.bin')")
        assert bitwing("flash", no_tick, "--board", port, "--json").json["left_out"] == []


def test_on_a_fuller_flash_the_drivers_give_way_too(bitwing, tmp_path):
    with virtual_board(profile("virtual:m4f")) as port:
        with open_board(port) as board:
            write_file(board.repl, "mine.bin", bytes(6000))
        flashed = bitwing("flash", saved(tmp_path, OCTO), "--board", port)
    assert (flashed.status, "So are bitwing's drivers" in flashed.out) == (0, True)


def test_a_full_flash_says_so_and_loses_nothing(bitwing):
    with virtual_board(profile("virtual:m4f")) as port:
        with open_board(port) as board:
            board.repl.run(
                "with open('big', 'wb') as f:\n for _ in range(80): f.write(bytes(1024))"
            )
        result = bitwing("flash", "quad", "--board", port)
        assert (result.status, "is full" in result.err) == (3, True)
        assert re.search(r"not bitwing's code take 8[01] KiB", result.err), result.err
        with open_board(port) as board:
            assert hashes(board.repl, ["big"]) == {"big": file_hash(bytes(80 * 1024))}


def test_a_tick_that_could_never_fit_is_refused_and_the_old_install_is_kept(bitwing, tmp_path):
    navigating = saved(tmp_path, OCTO, {"control.navigation": True})
    with installed_port("virtual:m4f") as port:
        result = bitwing("flash", navigating, "--board", port)
        assert (result.status, "without navigation" in result.err) == (2, True), result.err
        assert bitwing("flash", "quad", "--board", port, "--json").json["written"] == []


OTHER_FIRMWARE = """
import sys
class Other:
    path, modules, platform = sys.path, sys.modules, "rp2"
    class implementation:
        _mpy, version, _machine = {}
sys.modules["sys"] = Other
"""


@pytest.mark.parametrize(
    ("identity", "messages"),
    [
        (
            (4614, (1, 22, 2), "Raspberry Pi Pico with RP2040"),
            ["1.22.2", "not a supported", "RPI_PICO/", "BOOTSEL"],
        ),
        (
            (774, (1, 23, 0), "ESP32C3 module with ESP32C3"),
            ["cannot load native", "write_flash 0 "],
        ),
        (
            (774, (1, 25, 0), "Espruino Pico with STM32F401CD"),
            ["cannot load native", "micropython.org/download"],
        ),
    ],
)
def test_unusable_firmware_gets_the_vendors_steps(bitwing, identity, messages):
    with installed_port(files={"boot.py": OTHER_FIRMWARE.format(identity)}) as port:
        with open_board(port):
            pass
        result = bitwing("flash", "quad", "--board", port)
    assert result.status == 3
    assert all(message in result.err for message in messages)


def test_the_firmware_tells_boards_apart_that_share_a_usb_number():
    assert len(candidates(usb="2e8a:0005")) == 3
    assert [
        each.architecture
        for each in candidates("Raspberry Pi Pico2 with RP2350-RISCV", "2e8a:0005")
    ] == ["rv32imc"]


def test_boards_names_what_is_attached(bitwing, monkeypatch):
    attached = SimpleNamespace(
        device="/dev/ttyACM9", vid=0xF055, pid=0x9800, serial_number="42", description=""
    )
    monkeypatch.setattr(ports, "comports", lambda: [attached])
    first, *others = bitwing("boards", "--json").json["boards"]
    assert (first["board"], first["description"]) == ("/dev/ttyACM9", "pyboard 1.1")
    assert [each["board"] for each in others] == [
        f"virtual:{name}" for name in ("m0", "m4f", "pico", "rv32")
    ]


def test_build_prints_viper(bitwing):
    assert "@micropython.viper\ndef sin_cos(" in bitwing("build", "--viper").out


def test_a_built_package_installs_with_mip_on_an_emulated_board_that_keeps_it(bitwing, tmp_path):
    packages = bitwing("build", "glider", "--out", tmp_path / "out", "--json").json["packages"]
    assert list(packages) == list(ARCHITECTURES)
    command = [sys.executable, "-m", "bitwing", "emulate", "--flash", tmp_path / "flash", "--json"]
    for first in (True, False):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as emulator:
            try:
                port = json.loads(emulator.stdout.readline())["port"]
                if first:
                    mip = [
                        sys.executable,
                        "-m",
                        "mpremote",
                        "connect",
                        port,
                        "mip",
                        "install",
                        packages["armv6m"],
                    ]
                    subprocess.run(mip, check=True, capture_output=True)
                    assert subprocess.run(command, capture_output=True).returncode == 3
                else:
                    assert (
                        bitwing("flash", "glider", "--board", port, "--json").json["files_written"]
                        == 0
                    )
            finally:
                emulator.send_signal(signal.SIGTERM)
        assert emulator.returncode == 0
