"""Users' own kernels, from their file to the board."""

import random
import re
import subprocess
import sys
from array import array
from contextlib import suppress

import pytest

from bitwing import batch
from bitwing.compiler.checked import KernelFault, checked
from bitwing.compiler.lanes import vector_loop
from bitwing.compiler.own import load_kernels, own_kernels
from bitwing.compiler.viper import viper_function
from bitwing.link.board import open_board
from bitwing.link.install import ensure_code
from bitwing.package import compile_module, own_files
from bitwing.verify.own_kernels import own_subjects
from bitwing.verify.plan import Job, sampled_jobs
from bitwing.verify.run import run_jobs
from support import BOARDS, ROOT, installed_port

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


class RandomKernels:
    """Arithmetic, branches, loops, helpers, views and stores that alias."""

    def __init__(self, seed):
        self.chooser = random.Random(seed)

    def expression(self, depth, helpers):
        pick, number = self.chooser.choice, self.chooser.randrange
        if depth == 0:
            constant = pick(
                [0, 1, -1, 2, 255, 256, -(2**30), 2**30, 2**31 - 1, number(-9999, 9999)]
            )
            return pick(
                [
                    "a",
                    "b",
                    "c",
                    "a",
                    "b",
                    "c",
                    f"({constant})",
                    f"w[{number(2, 40)}]",
                    "w[(b & 7) + 2]",
                ]
            )
        x, y, z = (self.expression(pick([depth - 1, depth - 1, 0]), helpers) for _ in range(3))
        forms = [
            f"({x} {pick('&|^')} {y})",
            f"(({x} >> 1) {pick('+-')} ({y} >> 2))",
            f"(({x} >> 17) * ({y} & 65535))",
            f"(({x} >> 9) * {pick([3, 4, -8])} >> {number(4)} >> 2)",
            f"(({x} >> 8) << ({y} & 7))",
            f"({pick('-~')}({x} >> 1))",
            f"(({x} >> 2) {pick(['//', '%'])} {pick(['8', '-7', f'({y} >> 20 | 1)'])})",
            f"({x} {pick(['<', '<=', '>', '>=', '==', '!='])} {pick([y, '0'])})",
            f"({x} if {pick(['', 'not '])}{y} < {z} else {y})",
            f"({x} < {y} <= {z})",
            f"({x} {pick(['and', 'or'])} {y})",
            f"{pick(['min', 'max', 'mul_high'])}({x}, {y})",
            f"abs({x} >> 1)",
            f"limit(w, {x}, -5000, {y} & 65535, 4)",
            f"outside({x}, -2000000000, 2000000000)",
        ]
        return pick(forms + [f"{name}(w, {x}, {y}, {z})" for name in helpers] * 2)

    def block(self, depth, helpers, leave):
        lines = []
        for _ in range(self.chooser.randrange(1, 5)):
            value, name = self.expression(2, helpers), self.chooser.choice("abc")
            simple = [[f"{name} = {value}"], [f"{name} ^= {value}"], [f"a, b = b, {value}"]]
            simple += [
                [f"w[{self.chooser.randrange(2, 40)}] {self.chooser.choice(['=', '^='])} {value}"]
            ]
            simple += [[f"view(w, (a & 3) + 2)[1] = {value}"], [f"if {value} & 4: {leave}"]]
            kind = self.chooser.randrange(4) if depth else 3
            if kind == 0:
                then, otherwise = (self.block(depth - 1, helpers, leave) for _ in range(2))
                lines += [f"if {value} > {name}:", *then, "else:", *otherwise]
            elif kind == 1:
                lines += ["for i in range(3):", *self.block(0, helpers, "break"), f" {name} ^= i"]
            else:
                lines += self.chooser.choice(simple)
        return [f" {line}" for line in lines]

    def source(self, count):
        word = "Annotated[int, Between(-(2**31), 2**31 - 1)]"
        lines = [HEAD]
        for n in range(count):
            lines += [f"def helper_{n}(w, a, b, c):", *self.block(1, [], "return c"), " return a"]
            lines += [
                "@kernel",
                f"def law_{n}(w: Annotated[Words, Size(40)], "
                f"a: {word}, b: {word}, c: {word}) -> int:",
            ]
            lines += [*self.block(2, [f"helper_{n}"], "return b >> 2"), " return (a ^ b ^ c) >> 2"]
        return "\n".join(lines)


def agree(name, seed, tmp_path):
    (tmp_path / "laws.py").write_text(RandomKernels(seed).source(12))
    module, jobs = load_kernels(tmp_path / "laws.py"), []

    # A pyboard's flash has room for only so much.
    room = 20_000
    for kernel_name, kernel in own_kernels(module).items():
        size = len(compile_module("k", viper_function(kernel, kernel_name), "armv6m"))
        if size <= room:
            room -= size
        else:
            delattr(module, kernel_name)

    def runs(operation, case):
        try:
            return operation.answer(case)
        except KernelFault:
            return False

    for subject, cases, _ in sampled_jobs(own_subjects(["quad"], [module]), 60):
        cases = [case for case in cases if runs(subject.operation, case)]
        jobs.append(Job(subject, cases, len(cases)))
    assert sum(job.size for job in jobs) > 200
    with open_board(name) as board:
        ensure_code(board, own_files(board.architecture, [module]))
        assert run_jobs(board, jobs).mismatches == 0


@pytest.mark.parametrize("name", BOARDS)
@pytest.mark.parametrize(
    "seed", [1, 2, 3, *(pytest.param(seed, marks=pytest.mark.soak) for seed in range(4, 60))]
)
def test_random_kernels_agree_with_cpython(name, seed, tmp_path):
    agree(name, seed, tmp_path)


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.soak) for n in range(1, 9))]
)
def test_random_kernels_give_the_same_words_in_vector_lanes(seed, tmp_path):
    # Lanes are for kernels that write only in the header, and look up only beyond it.
    source = RandomKernels(seed).source(8).replace("(b & 7) + 2", "(b & 7) + 12")
    source = source.replace("view(w, (a & 3) + 2)[1] =", "w[3] = view(w, (a & 3) + 12)[1] ^")
    source = re.sub(r"w\[(\d+)\] (\^?=) ", lambda at: f"w[{int(at[1]) % 8 + 2}] {at[2]} ", source)
    (tmp_path / "laws.py").write_text(source)
    chooser, compared = random.Random(seed), 0
    block = array("i", [0] * 10 + [chooser.randrange(-(2**31), 2**31) for _ in range(30)])
    for kernel in own_kernels(load_kernels(tmp_path / "laws.py")).values():
        assert vector_loop(kernel, (False,) * 3)
        cases, expected, call = [], [], checked(kernel)
        for _ in range(40):
            case = [chooser.randrange(-(2**31), 2**31) >> chooser.randrange(32) for _ in "abc"]
            with suppress(KernelFault):
                expected.append([call(copy := block[:], *case), *copy[1:10]])
                cases.append(case)
        if cases:
            assert batch.run(kernel, block, *zip(*cases, strict=True)).block.T.tolist() == expected
        compared += len(cases)
    assert compared > 100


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
