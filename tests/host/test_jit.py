"""Numba's `Fix128` against CPython's, and the disk cache."""

import random
import subprocess
import sys

import pytest

from bitwing import Fix128, atan2
from bitwing.jit import runner
from bitwing.physics.arrays import FixArray
from bitwing.physics.noise import random_normal, random_word


def calculate(which, a, b, index):
    if which < 5:
        return (
            a + b
            if which == 0
            else a - b
            if which == 1
            else a * b
            if which == 2
            else a / b
            if which == 3
            else -abs(a)
        )
    if which < 9:
        return (
            a.sqrt()
            if which == 5
            else a.sin_cos()[0]
            if which == 6
            else a.sin_cos()[1]
            if which == 7
            else atan2(a, b)
        )
    if which < 14:
        return (
            a.exp()
            if which == 9
            else a.log()
            if which == 10
            else a**b
            if which == 11
            else a.asin()
            if which == 12
            else a.acos()
        )
    if which == 14:
        return max(a.floor(), b >> 3) + int(a) + (a < b)
    if which == 15:
        return a * 0.37 + Fix128("0.1")
    return random_normal(index, -index) + random_word(-index, index)


def outcome(function, *arguments):
    try:
        return function(*arguments).raw
    except (ArithmeticError, ValueError) as error:
        return type(error)


def test_every_operation_gives_the_same_bits_and_the_same_errors():
    compiled, _ = runner(calculate, "numba")((0, Fix128(), Fix128(), 0), False)
    chooser = random.Random(1)
    edges = [
        0,
        1,
        -1,
        1 << 64,
        -1 << 64,
        3 << 64,
        (1 << 64) - 1,
        1 << 96,
        (1 << 127) - 1,
        -1 << 127,
    ]
    pairs = [(a, b) for a in edges for b in edges]
    for _ in range(2500):
        a, b = (chooser.randrange(-1 << 127, 1 << 127) >> chooser.randrange(128) for _ in range(2))
        # Exact quotients and perfect squares are where a float's estimate lands on the edge.
        pairs += [(a, b), ((a >> 64) * (b >> 70), b >> 70), ((a >> 65) ** 2 - b % 2, b)]
    for a, b in pairs:
        arguments = Fix128.from_raw(a), Fix128.from_raw(b), a >> 66
        for which in range(17):
            assert outcome(compiled, which, *arguments) == outcome(calculate, which, *arguments), (
                which,
                a,
                b,
            )


def poke(numbers, index):
    numbers[index] = numbers.part(1, 2)[1] + 1


def test_compiled_code_shares_an_array_and_checks_its_bounds():
    numbers = FixArray([1, 2, 3])
    compiled, _ = runner(poke, "numba")((numbers, 0), False)
    compiled(numbers, 0)
    assert list(numbers) == [4, 2, 3]
    for index in (-1, 3):
        with pytest.raises(IndexError):
            compiled(numbers, index)


USER_MODEL = """
from typing import NamedTuple
import law
from bitwing import Fix128
from bitwing.jit import runner

class Spring(NamedTuple):
    stiffness: Fix128
    def force(self, x):
        return law.stretch(x) * self.stiffness

def evaluate(model, x):
    return model.force(x)

def main():
    arguments = Spring(Fix128(2)), Fix128(5)
    print(runner(evaluate, "numba")(arguments, False)[0](*arguments))
"""


def test_the_disk_cache_serves_again_and_sees_an_edit_in_a_users_other_file(tmp_path, monkeypatch):
    monkeypatch.setenv("BITWING_CACHE", str(tmp_path / "cache"))
    (tmp_path / "model.py").write_text(USER_MODEL)

    def run(law):
        (tmp_path / "law.py").write_text(law)
        command = [sys.executable, "-B", "-c", "import model; model.main()"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        return done.stdout.strip(), "Compiling" in done.stderr

    assert run("K = 3\ndef stretch(x): return x * K") == ("30", True)
    assert run("K = 3  # a comment\ndef stretch(x): return x * K") == ("30", False)
    assert run("K = 4\ndef stretch(x): return x * K") == ("40", True)
    assert run("K = 4\ndef stretch(x): return x + K") == ("18", True)
    (tmp_path / "law.py").rename(tmp_path / "moved.py")
    assert run("from moved import stretch") == ("18", True)
