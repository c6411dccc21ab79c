"""Users' own kernels, from their file to the board."""

import shlex
import subprocess
import sys
import textwrap

import pytest

from bitwing.compiler.own import load_kernels
from bitwing.deploy.install import ensure_code
from bitwing.deploy.package import own_files
from bitwing.link.board import open_board
from support import ROOT, installed_port

EXAMPLE = ROOT / "examples" / "height_hold.py"
HEAD = "from typing import Annotated\nfrom bitwing.kernels import *\n"


def test_a_kernel_is_flashed_verified_called_and_kept(bitwing):
    with installed_port() as port:
        assert bitwing("verify", "--board", port, "--kernel", EXAMPLE).status == 1
        assert bitwing("flash", "quad", "--board", port, "--kernel", EXAMPLE).status == 0
        assert bitwing("flash", "glider", "--board", port).status == 0
        result = bitwing("verify", "--board", port, "--kernel", EXAMPLE, "--cases", 500, "--json")
        assert (result.status, result.json["operations"]) == (0, {"height_hold": 500})
        with open_board(port) as board:
            code = "from bitwing_board import new_block\n"
            code += "from bitwing_board.own.height_hold import height_hold\n"
            assert board.repl.run(code + "result = height_hold(new_block(), 1 << 16, 0)") == 2 << 16


def test_a_kernel_is_benchmarked_against_its_own_baseline(bitwing):
    (row,) = bitwing("bench", "--board", "virtual:m4f", "--kernel", EXAMPLE, "--json").json["rows"]
    assert (row["name"], row["heap_bytes"]) == ("height_hold", 0)
    assert row["baseline_heap_bytes"] > 0


@pytest.mark.parametrize(
    ("source", "status", "message"),
    [
        (
            "def f(b: Words, x: Annotated[int, Between(0, 46341)]) -> int:\n  return x * x >> 8",
            1,
            "law.py:5: 2147488281 does not fit in 32 bits, in f(b=..., x=46341)",
        ),
        ("def f(b: Words, x: int) -> int:\n  return x", 2, "give `x` a range"),
        ("def f(x: Annotated[int, Between(0, 1)]) -> int:\n  return x", 2, "takes a block"),
        ("def f(b: SurfaceWords) -> int:\n  return 1", 2, "no part of the kind"),
        ("def f(b: Words:", 2, "law.py:4: SyntaxError"),
    ],
)
def test_a_faulty_kernel_is_reported_before_it_is_flashed(
    bitwing, tmp_path, source, status, message
):
    (tmp_path / "law.py").write_text(f"{HEAD}@kernel\n{source}\n")
    result = bitwing(
        "flash", "quad", "--board", "/dev/no-such-port", "--kernel", tmp_path / "law.py"
    )
    assert result.status == status
    assert message in result.err


ANY = "Annotated[int, Between(-1000, 1000)]"
STATE = "Annotated[Words, Size(12)]"


def verified(bitwing, tmp_path, source, *options):
    (tmp_path / "law.py").write_text(HEAD + textwrap.dedent(source))
    return bitwing("verify", "--kernel", tmp_path / "law.py", "--cases", 600, "--json", *options)


FAULTY = {
    "a negative index": (
        """\
        @kernel
        def f(block: Words, n: Annotated[int, Between(1, 8)]) -> None:
            block[-n] = 0
        """,
        "law.py:5: index -1 is negative",
    ),
    "an index just past the block": (
        f"""\
        @kernel
        def f(block: {STATE}, n: Annotated[int, Between(2, 12)]) -> None:
            block[n] = 0
        """,
        "law.py:5: array assignment index out of range, in f(block=..., n=12)",
    ),
    "an overflow among a loop's items": (
        f"""\
        @kernel
        def f(block: Words, a: {ANY}) -> None:
            for item in (a * a * a * a, a):
                block[2] = item >> 8
        """,
        "law.py:5: 1000000000000 does not fit",
    ),
    "an overflow in a named tuple's field": (
        f"""\
        from typing import NamedTuple
        class Pair(NamedTuple):
            x: int
            y: int
        @kernel
        def f(block: Words, a: {ANY}) -> int:
            return Pair(a << 22 >> 22, a).x
        """,
        "law.py:9: -4194304000 does not fit",
    ),
    "an overflow in a property": (
        f"""\
        from typing import NamedTuple
        class One(NamedTuple):
            x: int
            @property
            def same(self):
                return self.x << 22 >> 22
        @kernel
        def f(block: Words, a: {ANY}) -> int:
            return One(a).same
        """,
        "law.py:8: -4194304000 does not fit",
    ),
    "an overflow in a helper that is called from a tuple": (
        f"""\
        def stage(x):
            return x << 22 >> 22
        STAGES = (abs, stage)
        @kernel
        def f(block: Words, a: {ANY}) -> int:
            for each in STAGES:
                a = each(a)
            return a
        """,
        "law.py:4: 4194304000 does not fit",
    ),
    "an overflow that needs three calls": (
        f"""\
        @kernel
        def f(block: {STATE}, error: Annotated[int, Between(0, 1 << 24)]) -> int:
            block[10] += error
            if block[10] > 1 << 25:
                return block[10] * block[10] >> 12
            return block[10] >> 8
        """,
        f"law.py:7: {(3 << 24) ** 2} does not fit in 32 bits, in f(block=..., error=16777216)\n  at call 3\n",
    ),
    "an integrator that needs half an hour": (
        """\
        @kernel
        def f(block: Words, error: Annotated[int, Between(-5000, 10)]) -> None:
            block[2] += error
        """,
        f"error=-5000)\n  at call {2**31 // 5000 + 1:,}\n",
    ),
    "a state that only a swinging input drives away": (
        f"""\
        @kernel
        def f(block: {STATE}, a: {ANY}) -> None:
            block[10] += abs(a - block[11]) << 18
            block[11] = a
        """,
        "of a sequence",
    ),
    "an index that grows from call to call": (
        f"""\
        def bump(block):
            block[2] += 1
            return block[2] + 2
        @kernel
        def f(block: Words, a: {ANY}) -> None:
            block[bump(block)] += a
        """,
        "law.py:8: array index out of range, in f(block=..., a=-1000)\n  at call 8\n",
    ),
}


@pytest.mark.parametrize(("source", "message"), FAULTY.values(), ids=FAULTY)
def test_verify_reports_a_fault_with_its_line(bitwing, tmp_path, source, message):
    result = verified(bitwing, tmp_path, source)
    assert (result.status, message in result.err) == (1, True), result.err


SOUND = f"""\
from typing import NamedTuple
State = {STATE}
class Pair(NamedTuple):
    x: int
    y: int
    @property
    def same(self):
        return self.x == self.y
    @property
    def square(self):
        return self.dot(self)
    def dot(self, other):
        return self.x * other.x + self.y * other.y
def bump(block):
    block[2] = block[2] + 1 & 3
    return block[2] + 3
@kernel
def index_with_an_effect(block: Words, a: {ANY}) -> int:
    block[bump(block)] ^= a
    return block[2]
@kernel
def properties(block: Words, a: {ANY}, b: {ANY}) -> int:
    return -1 if Pair(a, b).same else Pair(a, b).square
@kernel
def long_chain(block: Words, a: {ANY}) -> int:
    total = 0
    for i in range(256):
        total = (total + a ^ i) & 0xFFFF
    return total
@kernel
def long_search(block: Words, a: {ANY}) -> int:
    last = 0
    for i in range(256):
        if a < i * 3:
            break
        last = i
    return last
@kernel
def many_items(block: State, a: {ANY}, b: {ANY}) -> int:
    return max(a, b, 0) - min((a, b, +7))
@kernel
def counter(block: State) -> int:
    block[11] += 1
    return block[11]
"""


def test_what_python_allows_gives_pythons_results(bitwing, tmp_path):
    result = verified(bitwing, tmp_path, SOUND, "--cases", 3000)
    assert (result.status, len(result.json["operations"])) == (0, 6), result.err
    with open_board("virtual:m0") as board:
        ensure_code(board, own_files("armv6m", [load_kernels(tmp_path / "law.py")]))
        results = board.repl.run(
            "from bitwing_board import new_block\nfrom bitwing_board.own.law import *\nb = new_block(12)\n"
            "result = [properties(b, 3, 3), properties(b, 3, 4), many_items(b, -5, 9),"
            " long_search(b, 700), long_search(b, 1000), index_with_an_effect(b, 1), b[4]]"
        )
    assert results == [-1, 25, 14, 233, 255, 1, 1]


LATE = f"""\
@kernel
def late(block: {STATE}, a: {ANY}) -> int:
    block[10] = min(block[10] + 1, 5000) if a == 1000 else 0
    return 41722 if block[10] > 100 else 0
"""


def test_a_board_that_differs_only_after_a_long_hold_fails_repeatably(bitwing, tmp_path):
    (tmp_path / "altered.py").write_text(HEAD + LATE.replace("41722", "41723"))
    (tmp_path / "law.py").write_text(HEAD + LATE)
    modules = [load_kernels(tmp_path / f"{name}.py") for name in ("altered", "law")]
    files = {f"/lib/{path}": code for path, code in own_files("armv6m", modules).items()}
    files["boot.py"] = "from bitwing_board.own import altered, law\nlaw.late = altered.late"
    with installed_port(files=files) as port:
        result = verified(bitwing, tmp_path, LATE, "--board", port, "--cases", 20_000)
        again = bitwing(*shlex.split(result.json["examples"][0]["repeat"])[1:], "--json")
    assert (result.status, again.status, again.json["mismatches"]) == (1, 1, 1)
    assert "(41723)" in again.json["examples"][0]["board"]


def test_the_rows_of_a_file_are_one_sequence(bitwing, tmp_path):
    (tmp_path / "cases.csv").write_text("error\n" + "16777216\n" * 3)
    source = FAULTY["an overflow that needs three calls"][0]
    result = verified(bitwing, tmp_path, source, "--inputs", tmp_path / "cases.csv")
    assert (result.status, "at call 3 of" in result.err) == (1, True)


@pytest.mark.slow
def test_a_users_tests_run_unchanged_on_a_virtual_board_and_on_a_port(bitwing):
    def run_tests(*options):
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-q",
            "-p",
            "no:cacheprovider",
            "-c",
            "pytest.ini",
            *options,
        ]
        return subprocess.run(command, cwd=ROOT / "examples", capture_output=True, text=True)

    assert "2 passed" in run_tests().stdout
    with installed_port("virtual:m4f") as port:
        assert "bitwing flash" in run_tests("--board", port).stdout
        assert bitwing("flash", "quad", "--board", port, "--kernel", EXAMPLE).status == 0
        assert "2 passed" in run_tests("--board", port).stdout
