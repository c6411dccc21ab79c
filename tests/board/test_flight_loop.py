"""examples/portable_main.py and its drivers, on real MicroPython with fake peripherals."""

import textwrap
import time
from contextlib import contextmanager

import pytest
import serial

from bitwing.deploy.package import compile_module
from bitwing.link.board import open_board
from bitwing.link.files import file_hash, hashes, read_file
from bitwing.link.repl import BoardException
from support import ROOT, installed_port

MAIN = (ROOT / "examples" / "portable_main.py").read_text()
SET_UP = MAIN.replace("loop.run()", "")
FAKES = {"machine.py": (ROOT / "tests" / "board" / "fake_machine.py").read_text()}

# Calibration takes a second of stillness, on the board's own clock.
PILOT = """
import machine
from bitwing_core.control import layout as at
CALIBRATED, _ = loop.signal('calibrated')
def wait_until_calibrated():
    while not loop.block[CALIBRATED]:
        loop.step()
def steps(count, **channels):
    for name, value in channels.items():
        machine.sticks[{"throttle": 2, "arm": 4}[name]] = value
    for _ in range(count):
        loop.step()
def take_off():
    wait_until_calibrated()
    steps(20, arm=1811)
    steps(20, throttle=992)
"""


@contextmanager
def flying(files=None):
    with installed_port(files=files) as port, open_board(port) as board:
        fake = compile_module("machine", FAKES["machine.py"], board.architecture)
        board.repl.import_from_ram("machine", fake)
        board.repl.run(SET_UP + PILOT, 10)
        yield port, board, lambda code, patience=20: board.repl.run(textwrap.dedent(code), patience)


def test_it_boots_disarmed_arms_flies_and_saves_a_log_that_replays(bitwing, tmp_path):
    with flying() as (port, board, run):
        before, during, after, watchdog, files = run(
            """
            import os
            machine.streamed = open("uart.bin", "wb")
            wait_until_calibrated()
            steps(10, throttle=992)
            before = machine.highest[0], machine.WDT.enabled
            steps(20, throttle=172)
            take_off()
            steps(300)
            during = sorted(machine.duties.values()), machine.WDT.enabled, "logs" in os.listdir()
            steps(800, arm=172)
            machine.streamed.close()
            result = before, during, set(machine.duties.values()), machine.WDT.enabled, os.listdir("logs")
        """.replace("set(machine.duties.values())", "list(set(machine.duties.values()))")
        )
        (tmp_path / "uart.bwlog").write_bytes(read_file(board.repl, "uart.bin"))
        board.repl.transport.close()
        assert before == (1_000_000, False)
        assert 1_300_000 < during[0][0] <= during[0][3] < 1_550_000
        assert (during[1:], after, watchdog, files) == (
            (True, False),
            [1_000_000],
            False,
            ["flight-0001.bwlog"],
        )
        listed = bitwing("logs", "--board", port, "--download", tmp_path, "--json").json["logs"]
        assert bitwing("logs", "--board", port, "--delete").status == 2
        assert bitwing("logs", "--board", port, "--delete", "flight-0001.bwlog").status == 0
        assert bitwing("logs", "--board", port, "--json").json["logs"] == []
    assert (tmp_path / "uart.bwlog").read_bytes() == (tmp_path / "flight-0001.bwlog").read_bytes()
    replayed = bitwing("replay", listed[0]["saved_to"], "--json").json
    assert (replayed["mismatches"], replayed["gaps"], replayed["passed"]) == (0, 0, True)
    assert 330 < replayed["ticks"] < 350


@pytest.mark.parametrize("ticks", [6500, pytest.param(100_000, marks=pytest.mark.soak)])
def test_the_armed_loop_runs_with_the_heap_locked_and_a_wrapped_ring_replays(
    bitwing, tmp_path, ticks
):
    with flying() as (_port, board, run):
        mode, feeds = run(
            f"""
            import micropython
            take_off()
            def locked():
                micropython.heap_lock()
                try:
                    for _ in range({ticks}):
                        loop.step()
                finally:
                    micropython.heap_unlock()
            locked()
            result = loop.block[at.MODE], machine.WDT.feeds
            loop.run(1)
        """,
            600,
        )
        assert (mode, feeds > ticks) == (1, True)
        (tmp_path / "log").write_bytes(read_file(board.repl, "logs/flight-0001.bwlog"))
    replayed = bitwing("replay", tmp_path / "log", "--json").json
    assert (replayed["mismatches"], replayed["gaps"], replayed["gap_list"][0][0]) == (0, 1, None)
    assert replayed["ticks"] > 3000


def test_an_exception_stops_the_motors_and_a_hang_starves_the_watchdog():
    with flying() as (_, _, run):
        run("""
            take_off()
            def script(reads):
                global hung
                hung = machine.WDT.enabled, machine.WDT.feeds - feeds, min(machine.duties.values())
                raise ZeroDivisionError
            machine.script, feeds = script, machine.WDT.feeds
        """)
        with pytest.raises(BoardException, match="ZeroDivisionError"):
            run("loop.run()")
        hung, duties = run("result = hung, list(machine.duties.values())")
    # While the sensor had control, the watchdog was running and nothing fed it.
    assert hung[:2] == (True, 0)
    assert hung[2] > 1_300_000
    assert duties == [1_000_000] * 4


@pytest.mark.parametrize(
    ("fault", "mode"),
    [
        ("machine.I2C.last.broken = True", 0),
        ("machine.I2C.last.writeto_mem(0x68, 0x6B, b'\\x80')", 1),
        ("machine.radio_flags[0] = 8", 2),
        ("pass", 1),
    ],
)
def test_a_failed_imu_or_radio_is_reported_and_an_imu_that_resets_is_set_up_again(fault, mode):
    with flying() as (_, _, run):
        code = f"take_off()\n{fault}\nimport time\nfor _ in range(70):\n time.sleep_ms(10)\n loop.step()"
        assert run(code + "\nresult = loop.block[at.MODE]") == mode


def test_a_script_reads_the_ticks_fields_by_name_in_si():
    with flying() as (_, _, run):
        down, throttle, mode = run("""
            take_off()
            found = map(loop.signal, ("down_z", "throttle_stick", "mode"))
            result = [scale.si(loop.block[place]) for place, scale in found]
        """)
        with pytest.raises(BoardException, match="KeyError: sideways"):
            run("loop.signal('sideways')")
    assert (down, throttle, mode) == pytest.approx((1, 0.5, 1), abs=0.01)


def test_a_script_is_told_why_it_will_not_arm():
    with flying() as (_, _, run):
        reasons = run("""
            wait_until_calibrated()
            result = [loop.refusals()]
            steps(20, throttle=992)
            steps(20, arm=1811)
            result.append(loop.refusals())
        """)
    assert reasons == [[], ["switch_left_on", "throttle_high"]]


def test_the_drivers_decode_counts_and_channels():
    with flying() as (_, _, run):
        words = run("""
            wait_until_calibrated()
            machine.I2C.last.counts[:] = [-32768, 300, -1, 0, 32767, -256, 255]
            machine.sticks[:5] = [0, 2047, 1365, 682, 15]
            steps(20)
            result = list(loop.block[at.GYRO : at.BATTERY + 1])
        """)
    assert words == [32767, -256, 255, -32768, 300, -1, 0, 2047, 682, 1365, 15, 0, 28_900]


def test_it_keeps_its_rate_counts_overruns_and_checks_the_baud_rate():
    with flying() as (_, _, run):
        elapsed_us, overruns = run("""
            import time
            machine.script = lambda reads: time.sleep_ms(10) if reads % 20 == 0 else None
            start = time.ticks_us()
            loop.run(100)
            result = time.ticks_diff(time.ticks_us(), start), loop.overruns
        """)
        assert elapsed_us >= 100 * 4000
        assert overruns >= 5
        with pytest.raises(BoardException, match=r"needs at least 1\d{5} baud, not 115200"):
            run(
                "del loop\nimport bitwing_board.recorder as r\nr.current = None\nFlightLoop([], motors, None, logger, 115200)"
            )


def test_no_command_interrupts_an_armed_board(bitwing):
    pilot = """
def script(reads):
    block = loop.block
    if block[CALIBRATED] and machine.sticks[4] == 172:
        machine.sticks[4] = 1811
        print("arming")
machine.script = script
loop.run()
"""
    with installed_port(files=FAKES | {"main.py": SET_UP + PILOT + pilot}) as port:
        with serial.Serial(port, timeout=20) as line:
            line.write(b"\x04")
            assert line.read_until(b"arming").endswith(b"arming")
            time.sleep(0.3)
        for command in (["verify"], ["flash", "quad"], ["bench"], ["logs"], ["hil", "quad"]):
            result = bitwing(*command, "--board", port)
            assert (result.status, "is armed" in result.err) == (3, True)


def test_a_full_flash_loses_no_log_and_the_ring_is_guarded_until_it_is_downloaded(
    bitwing, tmp_path
):
    older = {"logs/flight-0007.bwlog": "older"}
    with flying(older) as (port, board, run):
        run(
            """
            file = open("mine.bin", "wb")
            try:
                while True:
                    for _ in range(8):
                        file.write(bytes(512))
                    file.flush()
            except OSError:
                pass
            """,
            60,
        )
        run(
            "take_off()\nsteps(600)\nsteps(800, arm=172)\nsteps(10, throttle=172)\nsteps(100, arm=1811)\nloop.run(1)"
        )
        assert hashes(board.repl, ["logs"]) == {"logs/flight-0007.bwlog": file_hash(b"older")}
        board.repl.transport.close()
        refused = bitwing("flash", "quad", "--board", port)
        assert (refused.status, "not saved" in refused.err) == (3, True)
        listed = bitwing(
            "logs", "ring.bwlog", "--board", port, "--download", tmp_path, "--json"
        ).json["logs"]
        assert (
            bitwing("verify", "quad", "--board", port, "--operation", "sqrt", "--cases", 1).status
            == 0
        )
    replayed = bitwing("replay", listed[0]["saved_to"], "--json").json
    assert (listed[0]["in_ram"], replayed["mismatches"]) == (True, 0)
    assert replayed["ticks"] > 80


def test_a_ring_that_fills_a_fragmented_heap_starts_and_can_be_saved():
    with flying() as (_port, _board, run):
        pages, saved = run(
            """
            import gc
            from bitwing_board import recorder, tick
            loop.recorder.ring.pages.clear()
            gc.collect()
            between_holes = [bytearray(2000) for _ in range(34)][::2]
            loop.block[at.RING_KIB] = 4096
            full = recorder.Recorder(tick, loop.block)
            full.ring.open()
            full.ring.close()
            result = len(full.ring.pages), full.save()
            """
        )
    assert (pages > 10, saved) == (True, "logs/flight-0001.bwlog")


@pytest.mark.parametrize(("airframe", "kib"), [("quad", 65), ("glider", 65)])
def test_all_but_the_ring_fits_in_the_ram_that_the_manual_gives(airframe, kib):
    with installed_port(airframe=airframe) as port, open_board(port) as board:
        used = board.repl.run(
            """
import gc
gc.collect()
before = gc.mem_alloc()
from bitwing_board.drivers import mpu6050, pins, sbus
from bitwing_board.loop import FlightLoop
class Outputs:
    count, write = 4, None
loop = FlightLoop([], Outputs, None, Outputs, 230400)
loop.recorder.ring.pages.clear()
loop.recorder.ring._current = None
gc.collect()
result = gc.mem_alloc() - before
""",
            10,
        )
    assert 20_000 < used <= kib * 1024
