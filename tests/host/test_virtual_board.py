import subprocess
import sys
import time

import pytest
import serial

from bitwing.link.board import open_board
from bitwing.link.files import write_file
from bitwing.profiles import profile
from bitwing.virtual.board import virtual_board
from support import BOARDS


@pytest.mark.parametrize("name", BOARDS)
def test_main_runs_from_flash_after_a_power_cycle_until_ctrl_c(name, tmp_path):
    flash = tmp_path / "flash.bin"
    with virtual_board(profile(name), flash) as port, open_board(port) as board:
        write_file(board.repl, "main.py", b"print('flying', input())\nwhile True: pass\n")
    with virtual_board(profile(name), flash) as port, serial.Serial(port, timeout=10) as line:
        line.write(b"now\r")
        assert line.read_until(b"flying now").endswith(b"flying now")
        line.write(b"\x03")
        assert b"KeyboardInterrupt" in line.read_until(b">>> ")


def test_plain_mpremote_works():
    with virtual_board(profile("virtual:m0")) as port:
        command = [sys.executable, "-m", "mpremote", "connect", port, "eval", "1 << 40"]
        assert subprocess.check_output(command, text=True).strip() == str(1 << 40)


def test_the_clock_runs_in_microseconds():
    with open_board("virtual:m4f") as board:
        started = time.monotonic()
        elapsed = board.repl.run(
            "import time\nt=time.ticks_us()\ntime.sleep_ms(50)\n"
            "result=time.ticks_diff(time.ticks_us(),t)"
        )
        assert 49_000 <= elapsed <= (time.monotonic() - started) * 1e6


def test_a_missing_source_or_tool_says_what_to_do(bitwing, monkeypatch, tmp_path):
    monkeypatch.setenv("BITWING_CACHE", str(tmp_path))
    monkeypatch.setenv("BITWING_MICROPYTHON", str(tmp_path))
    result = bitwing("verify")
    assert result.status == 3
    assert "Download and unpack" in result.err
    monkeypatch.setenv("PATH", str(tmp_path))
    result = bitwing("verify")
    assert result.status == 3
    assert "apt install make" in result.err
