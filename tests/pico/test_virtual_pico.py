"""The emulated chip, as MicroPython's own `machine` and `rp2` modules see it."""

import ast
import struct
import time
from contextlib import contextmanager

import pytest

from bitwing.errors import BoardError, InputError
from bitwing.link.board import open_board
from bitwing.link.files import read_file, write_file
from bitwing.profiles import UF2_VARIABLE, VIRTUAL_PICO, profile
from bitwing.virtual.board import powered, virtual_board
from bitwing.virtual.devices.battery import Divider
from bitwing.virtual.devices.imus import Icm42688, Mpu6050
from bitwing.virtual.devices.loads import Servo
from bitwing.virtual.devices.receivers import Crsf, Sbus
from bitwing.virtual.devices.serial import Logger
from bitwing.virtual.devices.speed_controllers import DshotController
from bitwing.virtual.pico.chip import powered_pico
from bitwing.virtual.pico.firmware import pico_firmware
from bitwing.virtual.pico.harness import Harness, I2cPlace, SpiPlace
from bitwing.virtual.pico.port import served

pytestmark = pytest.mark.slow

PRELUDE = """\
import machine, rp2, time
from machine import *
def timed(job):
    start = time.ticks_us()
    try:
        value = job()
    except OSError as error:
        value = error.errno
    return value, time.ticks_diff(time.ticks_us(), start)
"""
EIO, ETIMEDOUT = 5, 110


def run(pico, code):
    """Steps the chip through this code, and gives what it leaves in `result`."""
    pico.console.clear()
    pico.type(f"\x01{PRELUDE}result = None\n{code}\nprint(result)\x04".encode())
    until_s = pico.now_s + 3
    while not pico.console.endswith(b"\x04>") and pico.now_s < until_s:
        pico.run(0.01)
    printed, error, _ = pico.console.decode().partition("OK")[2].split("\x04")
    assert not error
    return ast.literal_eval(printed)


@contextmanager
def with_an_mpu6050():
    with powered_pico(Harness(i2c={I2cPlace(2, 3, 0x68): Mpu6050()})) as pico:
        run(pico, "bus = I2C(1, sda=Pin(2), scl=Pin(3), freq=100_000)")
        yield pico


def test_it_is_the_rp2_port_and_its_flash_outlasts_the_power(tmp_path):
    with open_board(VIRTUAL_PICO, image=tmp_path / "flash") as board:
        assert (board.machine, board.architecture) == ("Raspberry Pi Pico with RP2040", "armv6m")
        assert board.repl.run("import machine\nresult = machine.freq(), 1.5 * 3") == (125e6, 4.5)
        write_file(board.repl, "kept", bytes(range(256)) * 20)
    with open_board(VIRTUAL_PICO, image=tmp_path / "flash") as board:
        assert read_file(board.repl, "kept") == bytes(range(256)) * 20


def test_it_agrees_with_the_desktop(bitwing):
    facts = bitwing("verify", "quad", "--board", VIRTUAL_PICO, "--cases", 100, "--json").json
    assert (facts["passed"], facts["mismatches"]) == (True, 0)


def test_it_never_outruns_the_wall_clock():
    with open_board(VIRTUAL_PICO) as board:
        started = time.monotonic()
        board.repl.run("import time\ntime.sleep(0.5)")
        assert time.monotonic() - started > 0.49


def test_the_link_waits_by_the_clock_of_a_chip_that_is_slow(monkeypatch):
    with powered_pico() as pico, served(pico) as port, open_board(port) as board:
        step = pico.run
        monkeypatch.setattr(pico, "run", lambda seconds: (time.sleep(10 * seconds), step(seconds)))
        code = "import time\ntries = G.get('tries', 0) + 1\ntime.sleep(0.1)\nresult = tries"
        assert board.repl.run(code, patience_s=0.3) == 1


def test_an_emulator_that_dies_is_reported():
    def talk_to_it_dead():
        with powered(profile(VIRTUAL_PICO), None) as (port, emulator), open_board(port) as board:
            emulator.kill()
            board.repl.run("pass")

    with pytest.raises(BoardError, match="the emulator of virtual:pico stopped"):
        talk_to_it_dead()


def test_the_power_can_fail_in_a_write(tmp_path):
    with (
        pytest.raises(BoardError, match="stopped"),
        virtual_board(profile(VIRTUAL_PICO), tmp_path / "flash", cut_at_write=2) as port,
        open_board(port),
    ):
        pass


def test_i2c_takes_nine_clocks_a_byte_and_only_the_right_address_answers():
    with with_an_mpu6050() as pico:
        (identity, short_us), (_, long_us), (absent, _) = run(
            pico,
            "result = [timed(lambda: bus.readfrom_mem(address, 0x75, count)[0])"
            " for address, count in ((0x68, 1), (0x68, 101), (0x69, 1))]",
        )
    assert (identity, absent) == (0x68, EIO)
    assert long_us - short_us == pytest.approx(100 * 9 * 10, rel=0.1)


def test_a_stuck_bus_is_freed_only_by_nine_clocks_after_the_fault():
    attempt = """\
scl = Pin(3, Pin.OPEN_DRAIN, value=1)
for _ in range({}):
    scl(0)
    scl(1)
sda = Pin(2, Pin.IN)()
bus = I2C(1, sda=Pin(2), scl=Pin(3), timeout=2000)
result = sda, timed(lambda: bus.readfrom_mem(0x68, 0x75, 1)[0])[0]"""
    with with_an_mpu6050() as pico:
        pico.stick_bus(True)
        assert run(pico, attempt.format(20)) == (0, ETIMEDOUT)
        pico.stick_bus(False)
        assert run(pico, attempt.format(8)) == (0, ETIMEDOUT)
        assert run(pico, attempt.format(1)) == (1, 0x68)


def test_spi_is_timed_and_has_its_modes():
    code = """\
cs, result = Pin(17, Pin.OUT, value=1), []
for mode, count in ((0, 2), (0, 102), (1, 2), (2, 2), (3, 2)):
    spi = SPI(0, 1_000_000, polarity=mode >> 1, phase=mode & 1, sck=18, mosi=19, miso=16)
    cs(0)
    result.append(timed(lambda: spi.read(count, 0xF5)[1]))
    cs(1)"""
    with powered_pico(Harness(spi={SpiPlace(18, 19, 16, 17): Icm42688()})) as pico:
        identities, times_us = zip(*run(pico, code), strict=True)
    assert identities == (0x47, 0x47, 0, 0, 0x47)
    assert times_us[1] - times_us[0] == pytest.approx(100 * 8, rel=0.1)


def test_a_receiver_is_heard_only_by_a_uart_that_is_set_for_it():
    code = """\
right, result = dict(baudrate=100_000, parity=0, stop=2, invert=UART.INV_RX, rx=5), []
for wrong in (dict(rx=9), dict(invert=0), dict(baudrate=115_200), dict(parity=None), {}):
    uart = UART(1, tx=4, **dict(right, **wrong))
    time.sleep_ms(30)
    result.append(uart.read())"""
    with powered_pico(Harness(senders={5: Sbus()})) as pico:
        *wrong, right = run(pico, code)
    assert wrong == [None] * 4
    assert Sbus().frame() in right


def test_dma_feeds_and_drains_a_uart_at_its_baud_rate():
    code = """\
UART(0, 100_000, tx=0, rx=1)
out, data = rp2.DMA(), bytes(range(233))
control = out.pack_ctrl(size=0, inc_write=False, treq_sel=20)
out.config(read=data, write=0x40034000, count=len(data), ctrl=control)
def send():
    out.active(1)
    while out.active(): pass
took_us = timed(send)[1]
UART(1, 420_000, tx=4, rx=5)
machine.mem32[0x40038038] = 0
into, heard = rp2.DMA(), bytearray(100)
control = into.pack_ctrl(size=0, inc_read=False, treq_sel=23)
into.config(read=0x40038000, write=heard, count=100, ctrl=control, trigger=True)
time.sleep_ms(30)
result = took_us, bytes(heard)"""
    logger = Logger(100_000)
    with powered_pico(Harness(senders={5: Crsf()}, listeners={0: logger})) as pico:
        took_us, heard = run(pico, code)
    # The FIFO and the shift register take the last 33 bytes at once.
    assert took_us == pytest.approx(200 * 100, rel=0.01)
    assert logger.data == bytes(range(233))
    assert Crsf().frame() * 2 in heard


@pytest.mark.parametrize("rate", [150, 300, 600])
def test_pio_keeps_its_divider_and_delays(rate):
    code = f"""\
@rp2.asm_pio(sideset_init=rp2.PIO.OUT_LOW, autopull=True, pull_thresh=16)
def bits():
    label("next")
    out(x, 1).side(0)[1]
    jmp(not_x, "zero").side(1)[2]
    jmp("next").side(1)[2]
    label("zero")
    nop().side(0)[2]
machine = rp2.StateMachine(0, bits, freq={8000 * rate}, sideset_base=Pin(10))
machine.active(1)
for _ in range(5):
    machine.put(0x82C6, 16)
    time.sleep_ms(1)"""
    motor = DshotController(rate)
    with powered_pico(Harness(loads={10: motor})) as pico:
        run(pico, code)
    assert (motor.value, motor.frames, motor.bad_frames) == (1046, 5, 0)


def test_pwm_runs_through_a_hang_until_the_watchdog_resets_the_chip():
    servo, divider = Servo(), Divider(11)
    divider.voltage_v = 12.1
    with powered_pico(Harness(loads={10: servo}, dividers={27: divider})) as pico:
        code = "PWM(10, freq=400, duty_ns=1234_000)\nresult = ADC(27).read_u16()\nWDT(timeout=200)"
        assert run(pico, code) == pytest.approx(65535 / 3, abs=64)
        pico.hang()
        pico.run(0.18)
        assert (pico.restarts, servo.pulse_us) == (0, pytest.approx(1234, abs=0.1))
        pico.run(0.5)
        assert (pico.restarts, servo.pulses) == (1, pytest.approx(80, abs=2))
        assert run(pico, "result = reset_cause() == WDT_RESET")
        pico.brown_out()
        assert run(pico, "result = reset_cause() == PWRON_RESET")


def uf2_of(firmware, family=0xE48BFF56, address=0x10000000):
    pages = [firmware[at : at + 256] for at in range(0, len(firmware), 256)]
    return b"".join(
        struct.pack(
            "<4sIIIIII", b"UF2\n", 0x9E5D5157, 0x2000, address + 256 * n, 256, n, len(pages)
        )
        + struct.pack("<I476sI", family, page, 0x0AB16F30)
        for n, page in enumerate(pages)
    )


def test_it_runs_the_uf2_that_is_named(tmp_path, monkeypatch):
    built = profile(VIRTUAL_PICO)
    (uf2 := tmp_path / "own.uf2").write_bytes(
        uf2_of(pico_firmware().replace(b"Pi Pico", b"Pi Pica"))
    )
    monkeypatch.setenv(UF2_VARIABLE, str(uf2))
    assert repr(profile(VIRTUAL_PICO)) != repr(built)
    with open_board(VIRTUAL_PICO) as board:
        assert board.machine == "Raspberry Pi Pica with RP2040"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        (b"", "is not a UF2 file"),
        (bytes(512), "is not a UF2 file"),
        (uf2_of(bytes(512))[:512], "is not whole"),
        (uf2_of(bytes(256), family=0xE48BFF59), "is for another chip"),
        (uf2_of(bytes(256), address=0x20000000), "does not fit"),
    ],
    ids=range(6),
)
def test_a_bad_uf2_is_refused(content, message, tmp_path, monkeypatch):
    if content is not None:
        (tmp_path / "bad.uf2").write_bytes(content)
    monkeypatch.setenv(UF2_VARIABLE, str(tmp_path / "bad.uf2"))
    with pytest.raises(InputError, match=message), open_board(VIRTUAL_PICO):
        pass


def test_a_missing_tool_gives_the_command_that_installs_it(tmp_path, monkeypatch):
    monkeypatch.delenv(UF2_VARIABLE, raising=False)
    monkeypatch.setenv("BITWING_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(BoardError, match="apt install nodejs"), open_board(VIRTUAL_PICO):
        pass
    with pytest.raises(BoardError, match=r"apt install .* gcc-arm-none-eabi"):
        pico_firmware()
