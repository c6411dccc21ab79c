"""The link under the faults of real lines and real boards."""

import os
import shlex
import subprocess
import sys
import threading
import time
import tty
from contextlib import suppress

import pytest
import serial

from bitwing.link import transport
from bitwing.link.board import open_board
from bitwing.link.frames import FrameLink
from bitwing.link.session import Selection, Session
from bitwing.profiles import profile
from bitwing.virtual.board import powered, virtual_board
from bitwing.virtual.line import Line, through
from bitwing_core import wire
from support import installed_port

ECHO = """
from bitwing_board.requests import Requests
Requests.handle = lambda self, kind, payload: payload
"""


@pytest.mark.slow
def test_flash_and_verify_get_through_a_noisy_line(bitwing):
    line = Line(error_rate=1e-4, seed=1)
    with virtual_board(profile("virtual:m0")) as board_port, through(line, board_port) as port:
        assert bitwing("flash", "quad", "--board", port).status == 0
        result = bitwing("verify", "quad", "--board", port, "--cases", 8000, "--json")
    assert (result.status, result.json["cases"], result.json["mismatches"]) == (0, 8000, 0)
    assert result.json["resends"] > 0
    assert line.errors > 30


def test_every_byte_value_and_every_length_cross_a_small_buffer_at_the_first_try():
    payloads = [bytes((start + n) % 256 for n in range(start % 240)) for start in range(512)]
    payloads += [bytes([value]) * 112 for value in range(256)]
    with installed_port(receive_bytes=256) as port, open_board(port) as board:
        board.repl.run(ECHO)
        board.repl.transport.start("import bitwing_board.server as s; s.serve()")
        link = FrameLink(board.repl.transport)
        assert link.ask(wire.RUN) == b""
        before = link.resends
        assert list(link.exchange((wire.RUN, payload) for payload in payloads)) == payloads
    assert link.resends == before


def test_boot_noise_and_a_chatty_main_do_not_get_in_the_way(bitwing):
    boot = "import sys, time\nsys.stdout.buffer.write(bytes(range(256)) + b'>>> \\x04>')\n"
    boot += "time.sleep_ms(100)"
    with installed_port(
        files={"boot.py": boot, "main.py": "while True: print('>' * 50)"}, receive_bytes=256
    ) as port:
        with open_board(port) as board:
            board.repl.transport.start("import machine; machine.reset()")
        assert (
            bitwing(
                "verify", "quad", "--board", port, "--operation", "thrust", "--cases", 500
            ).status
            == 0
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    "boot", ["time.sleep(3)", "for _ in range(300): print('.'); time.sleep(0.01)"]
)
def test_a_slow_boot_is_left_to_finish(boot):
    files = {"boot.py": f"import time\n{boot}\nbooted = True"}
    with installed_port(files=files) as port, open_board(port) as board:
        assert board.repl.run("result = booted")


@pytest.mark.slow
@pytest.mark.parametrize("wait", ["print('ROM banner'); time.sleep(0.01)", "time.sleep(0.01)"])
def test_a_board_that_is_deaf_while_it_starts_is_waited_for(wait):
    boot = f"import micropython, time\nmicropython.kbd_intr(-1)\nfor _ in range(300): {wait}"
    with installed_port(files={"boot.py": boot}) as port:
        with open_board(port, reset=False) as board:
            board.repl.transport.start("import machine; machine.reset()")
            time.sleep(0.5)
        with open_board(port, reset=False) as board:
            assert board.repl.run("result = _") == 299


def test_a_boot_that_never_ends_is_named(bitwing, monkeypatch):
    monkeypatch.setattr(transport, "BOOT_S", 0.5)
    with installed_port(files={"boot.py": "while True: pass"}) as port:
        result = bitwing("verify", "quad", "--board", port)
    assert (result.status, "boot.py on" in result.err) == (3, True)


@pytest.mark.slow
@pytest.mark.parametrize("pause_s", [0.01, 0])
def test_a_port_that_chatters_and_ignores_ctrl_c_is_status_3_and_quoted(bitwing, pause_s):
    far, near = os.openpty()
    tty.setraw(near)
    os.set_blocking(far, False)
    stop, outlasted = threading.Event(), threading.Event()

    def chatter():
        deadline = time.monotonic() + 30
        while not stop.wait(pause_s) and time.monotonic() < deadline:
            with suppress(BlockingIOError):
                os.write(far, b"$GPGGA,123519,4807.038,N\r\n")
        outlasted.set()

    (thread := threading.Thread(target=chatter)).start()
    result = bitwing("logs", "--board", os.ttyname(near))
    assert not outlasted.is_set()
    stop.set()
    thread.join()
    os.close(far)
    os.close(near)
    assert (result.status, "$GPGGA,123519" in result.err) == (3, True)


def test_the_port_is_not_reprogrammed_once_it_is_open(monkeypatch):
    with installed_port() as port, open_board(port) as board:
        changes = []
        monkeypatch.setattr(serial.Serial, "_reconfigure_port", lambda *_: changes.append(1))
        board.repl.interrupt(soft_reset=True)
        assert len(Session(board.repl).table_checksums()) == 0
    assert changes == []


def test_logs_says_that_it_stopped_main_and_its_command_restarts_it(bitwing):
    main = "import time\nwhile True: print('running'); time.sleep(0.05)"
    with installed_port(files={"main.py": main}) as port:
        result = bitwing("logs", "--board", port)
        assert (result.status, "stopped main.py" in result.err) == (0, True)
        command = shlex.split(result.err.partition("or run: ")[2])
        subprocess.run([sys.executable, "-m", *command], check=True)
        with serial.Serial(port, timeout=10) as line:
            assert line.read_until(b"running").endswith(b"running")


@pytest.mark.parametrize("mishap", ["machine.reset()", "raise KeyboardInterrupt"])
def test_verify_carries_on_after_the_board_resets(bitwing, mishap):
    boot = f"""
        import machine, os, bitwing_core.flight as flight
        if "done" not in os.listdir():
            import bitwing_board.requests as r
            run, calls = r.Requests._run, []
            def run_until_mishap(self, payload):
                calls.append(0)
                if len(calls) == 20:
                    open("done", "w").close()
                    {mishap}
                return run(self, payload)
            r.Requests._run = run_until_mishap
    """
    with installed_port(files={"boot.py": boot}) as port:
        result = bitwing(
            "verify", "quad", "--board", port, "--operation", "thrust", "--cases", 900, "--json"
        )
    assert (result.status, result.json["cases"], result.json["restarts"]) == (0, 900, 1)


def test_after_a_host_is_killed_mid_frame_ctrl_c_and_the_next_run_both_work(bitwing):
    die = """
import os, sys
from bitwing.link.board import open_board
from bitwing.link.session import Session
with open_board(sys.argv[1]) as board:
    Session(board.repl).table_checksums()
    board.repl.transport.write(b"R\\x01half a fr")
    os._exit(9)
"""
    with installed_port() as port:
        for recover in ("ctrl-c", "verify"):
            assert subprocess.run([sys.executable, "-c", die, port]).returncode == 9
            if recover == "verify":
                assert (
                    bitwing(
                        "verify",
                        "quad",
                        "--board",
                        port,
                        "--case",
                        "value=4",
                        "--operation",
                        "sqrt",
                    ).status
                    == 0
                )
            with serial.Serial(port, timeout=10) as line:
                line.write(b"\x03")
                time.sleep(0.2)
                line.write(b"\x02print(6 * 7)\r")
                assert line.read_until(b"42\r\n>>> ").endswith(b"42\r\n>>> ")


@pytest.mark.slow
def test_a_missing_busy_or_silent_port_is_status_3_with_the_cause(bitwing):
    board_end, host_end = os.openpty()
    silent = os.ttyname(host_end)
    with serial.Serial(silent, exclusive=True):
        busy = bitwing("verify", "quad", "--board", silent)
    results = {"busy": busy, "is silent": bitwing("flash", "quad", "--board", silent)}
    results["No such file"] = bitwing("verify", "quad", "--board", "/dev/no-such-port")
    os.close(board_end)
    os.close(host_end)
    for cause, result in results.items():
        assert (result.status, cause in result.err) == (3, True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("signal", "causes"), [(9, ["lost"]), (19, ["is silent", "stopped taking"])]
)
def test_a_board_that_vanishes_or_hangs_mid_run_is_status_3(bitwing, tmp_path, signal, causes):
    with installed_port(flash=tmp_path / "flash"):
        pass
    with powered(profile("virtual:m0"), tmp_path / "flash") as (port, emulator):
        threading.Timer(2.5, emulator.send_signal, [signal]).start()
        result = bitwing("verify", "quad", "--board", port, "--cases", 10**7)
    assert result.status == 3
    assert any(cause in result.err for cause in causes)


def test_two_hundred_runs_leak_no_board_memory():
    report_memory = """
        import gc, struct, bitwing_board.requests as r
        handle = r.Requests.handle
        def handle_or_report(self, kind, payload):
            if kind != 0x43: return handle(self, kind, payload)
            gc.collect()
            return struct.pack("<I", gc.mem_alloc())
        r.Requests.handle = handle_or_report
    """
    with installed_port(files={"boot.py": report_memory}) as port, open_board(port) as board:
        session, used = Session(board.repl), []
        for _ in range(200):
            for selection, case in (
                (("bitwing_core.flight", "sqrt", "", 1, 0), 4),
                (("", "sqrt", "", 0, 0), 16),
            ):
                session.select(Selection(*selection))
                assert len(list(session.run([bytes(case)] * 5))) == 5
            used += session.table_checksums()
    assert max(used[100:]) <= max(used[5:100])


@pytest.mark.soak
def test_two_hundred_whole_commands_leak_no_memory_or_flash(bitwing):
    free = "import gc, os\ngc.collect()\nresult = gc.mem_free(), os.statvfs('/')"
    with installed_port() as port:
        figures = set()
        for _ in range(200):
            assert bitwing("flash", "quad", "--board", port).status == 0
            with open_board(port) as board:
                figures.add(board.repl.run(free))
    assert len(figures) == 1
