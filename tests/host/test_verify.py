import shlex
import subprocess
import sys

import pytest

from bitwing.compiler.modules import viper_module
from bitwing.deploy.package import compile_module
from bitwing.profiles import profile
from bitwing.virtual.board import virtual_board
from bitwing_core import flight
from bitwing_core.flight.polar import BASE, LIFT_CURVE, SEGMENTS, SLOPE
from support import BOARDS, installed_port

TICKS = "quad_tick", "glider_tick", "aeroplane_tick"
KERNELS = {name for name in flight.__all__ if name.islower()}

FLIP_A_BIT = """
import bitwing_core.baked as baked
read = baked.read_image
def read_and_flip(stream):
    airframe = read(stream)
    airframe["wing"].block[{word}] ^= 1 << {bit}
    return airframe
baked.read_image = read_and_flip
"""


def altered_kernels():
    source = viper_module(flight)
    assert source.count("41722") >= 1
    return compile_module("flight", source.replace("41722", "41723"), "armv6m")


@pytest.mark.slow
@pytest.mark.parametrize("board", BOARDS)
def test_every_operation_agrees(bitwing, board):
    result = bitwing("verify", "--board", board, "--cases", 20_000, "--seed", 7, "--json")
    assert (result.status, result.json["cases"], result.json["mismatches"]) == (0, 20_000, 0)
    assert set(result.json["worst_errors"]) == KERNELS | {"winding_temperature", *TICKS}
    assert max(result.json["worst_errors"][name] for name in TICKS) < 10  # Of a pulse, in us.
    assert result.json["proved"] == dict.fromkeys(TICKS, True)
    assert {
        "quad_tick",
        "glider_tick",
        "exact_sin_cos",
        "exact_hover_power",
        "exact_coefficients",
    } < set(result.json["operations"])


@pytest.mark.soak
@pytest.mark.parametrize("board", BOARDS)
def test_a_million_cases_agree(bitwing, board):
    result = bitwing("verify", "--board", board, "--cases", 1_000_000, "--json")
    assert (result.status, result.json["cases"], result.json["mismatches"]) == (0, 1_000_000, 0)


def test_without_a_board_it_says_which_it_uses(bitwing):
    result = bitwing("verify", "quad", "--operation", "thrust", "--cases", 200)
    assert result.status == 0
    assert "using virtual:m0" in result.err
    assert result.out.splitlines()[1].split()[:3] == ["thrust", "200", "0"]


def test_one_flipped_bit_in_a_table_fails_and_can_be_repeated(bitwing):
    with installed_port(
        files={"boot.py": FLIP_A_BIT.format(word=SEGMENTS + LIFT_CURVE + BASE, bit=0)}
    ) as port:
        result = bitwing(
            "verify",
            "glider",
            "--board",
            port,
            "--operation",
            "coefficients",
            "--cases",
            1,
            "--json",
        )
        assert result.status == 1
        example = result.json["examples"][0]
        assert example["board"] != example["desktop"]
        again = bitwing(*shlex.split(example["repeat"])[1:])
    assert again.status == 1
    assert all(example[key] in again.out for key in ("inputs", "board", "desktop"))


def test_a_flipped_bit_that_no_case_meets_still_fails(bitwing):
    with installed_port(
        files={"boot.py": FLIP_A_BIT.format(word=SEGMENTS + LIFT_CURVE + SLOPE, bit=0)}
    ) as port:
        result = bitwing("verify", "glider", "--board", port, "--operation", "sqrt", "--cases", 1)
    assert result.status == 1
    assert "table changed in the board's RAM: glider, part wing" in result.out


def test_an_altered_kernel_file_fails_the_handshake(bitwing):
    with installed_port(files={"/lib/bitwing_core/flight.mpy": altered_kernels()}) as port:
        result = bitwing("verify", "quad", "--board", port)
    assert result.status == 1
    assert "flight.mpy" in result.err
    assert "bitwing flash" in result.err


def test_an_altered_kernel_that_gets_past_the_handshake_mismatches(bitwing):
    boot = "import altered, bitwing_core.flight as flight\nflight.atan2 = altered.atan2"
    with installed_port(files={"altered.mpy": altered_kernels(), "boot.py": boot}) as port:
        result = bitwing(
            "verify", "quad", "--board", port, "--operation", "flight", "--cases", 1, "--json"
        )
    assert result.status == 1
    assert {example["operation"] for example in result.json["examples"]} == {"atan2"}


@pytest.mark.parametrize(
    ("boot", "message"),
    [
        ("import bitwing_core.wire as wire\nwire.PROTOCOL = 9", "protocol 9"),
        (
            "import bitwing_core.flight as f\nf.sqrt = lambda _, x: int(x**0.5)",
            "sqrt uses the heap",
        ),
    ],
)
def test_another_protocol_or_heap_use_fails(bitwing, boot, message):
    with installed_port(files={"boot.py": boot}) as port:
        result = bitwing("verify", "quad", "--board", port, "--operation", "sqrt")
    assert result.status == 1
    assert message in result.err


def test_a_damaged_frame_is_a_link_fault_and_never_a_mismatch(bitwing):
    boot = """
        import bitwing_core.wire as wire
        encode = wire.encode
        def damage(kind, sequence, payload):
            line = encode(kind, sequence, payload)
            return line[:5] + bytes([line[5] ^ 64]) + line[6:] if kind == wire.RUN else line
        wire.encode = damage
    """
    with installed_port(files={"boot.py": boot}) as port:
        result = bitwing("verify", "quad", "--board", port, "--case", "value=2")
    assert result.status == 3
    assert "link fault" in result.err


def test_nothing_is_installed_on_a_board_that_is_not_ours(bitwing, tmp_path):
    flash = tmp_path / "flash.bin"
    with virtual_board(profile("virtual:m0"), flash) as port:
        result = bitwing("verify", "--board", port)
    assert result.status == 1
    assert "not installed" in result.err
    assert b"bitwing" not in flash.read_bytes()


def test_a_users_own_cases_run(bitwing, tmp_path):
    cases = tmp_path / "cases.csv"
    cases.write_text("operation,density_kg_m3,speed_rpm,angle_deg\nthrust,1.2,6000,\n,,,30\n")
    result = bitwing("verify", "quad", "--inputs", cases, "--json")
    assert result.json["operations"] == {"sin_cos": 1, "exact_sin_cos": 1, "thrust": 1}


@pytest.mark.parametrize(
    "arguments",
    [
        ["nowhere.toml"],
        ["--board", "virtual:z80"],
        ["--operation", "lift"],
        ["--part", "keel"],
        ["--case", "speed_rpm=1"],
    ],
)
def test_bad_usage_is_status_2(bitwing, arguments):
    result = bitwing("verify", *arguments)
    assert result.status == 2
    assert str(arguments[-1]) in result.err or "density_kg_m3 is missing" in result.err


def test_help_imports_nothing_heavy():
    code = "import sys, bitwing.cli; bitwing.cli.main(['--help']); print('', *sys.modules)"
    loaded = (
        subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()[-1].split()
    )
    assert not {"pydantic", "numpy", "numba", "unicorn", "mpremote", "rich"} & set(loaded)
