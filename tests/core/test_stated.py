"""Establishes the ranges that the prover takes on trust, for every input that a helper takes.

A helper of one argument is run on all of them. One of several goes to an SMT solver.
The slow ones are left to `make soak`, and established.txt records the programs that passed.
"""

import importlib
import pkgutil
import random
from dataclasses import replace
from itertools import product

import pytest
import z3

import bitwing_core
import establishing as rules
from bitwing.compiler.encoding import digest_of, encoded, established
from bitwing.compiler.expand import expanded
from bitwing.compiler.frame import helper_program
from bitwing_core.fixed import roots
from bitwing_core.fixed.trigonometry import angle_and_length, sine_cosine
from bitwing_core.fixed.words import SMALL_MAX, Between, Stated
from bitwing_core.flight import polar
from establishing import POWERS, NotEstablished, Relaxed, exhausted
from support import ROOT, module_from

SLOW = (sine_cosine, angle_and_length)


def stated_helpers():
    found = pkgutil.walk_packages(bitwing_core.__path__, "bitwing_core.")
    modules = [importlib.import_module(each.name) for each in found]
    values = [value for module in modules for value in vars(module).values()]
    values += [
        member for each in values if isinstance(each, type) for member in vars(each).values()
    ]
    marked = (each for each in values if isinstance(getattr(each, "stated", None), Stated))
    return list(dict.fromkeys(marked))


# A lookup states no results. The prover goes through it for each table, and trusts nothing.
TRUSTED = [helper for helper in stated_helpers() if helper.stated.gives]


def establish(program):
    if len(program.parameters) == 1:
        return exhausted(program)
    return Relaxed(program, by_exhaustion=[helper_program(roots.root)])


def test_the_scan_finds_the_helpers():
    assert {roots.normalise, roots.norm, *SLOW} <= set(TRUSTED)
    assert polar._look_up in stated_helpers()


@pytest.mark.slow
@pytest.mark.parametrize(
    "helper",
    [
        pytest.param(each, id=each.__name__, marks=[pytest.mark.soak] * (each in SLOW))
        for each in TRUSTED
    ],
)
def test_a_helper_keeps_to_its_stated_ranges(helper):
    found, takes = establish(helper_program(helper)), helper.stated.takes
    if len(takes) == 1:
        assert sum(piece.takes.high + 1 - piece.takes.low for piece in found) == (
            takes[0].high + 1 - takes[0].low
        )
        return
    chooser = random.Random(helper.__name__)
    within = [[chooser.randint(*ends) >> bits for ends in takes] for bits in range(30)]
    for arguments in [*product(*((*ends, 0, -1) for ends in takes)), *within]:
        results = helper(*arguments)
        assert found.admits(arguments, results if isinstance(results, tuple) else [results])


@pytest.mark.parametrize("helper", TRUSTED, ids=lambda helper: helper.__name__)
def test_a_helper_is_recorded_as_established(helper):
    digest = digest_of(encoded(expanded(helper_program(helper))))
    assert digest in established(), (
        f"{helper.__name__} is new, or its program or its stated ranges have changed. Run\n"
        f"  .venv/bin/pytest tests/core/test_stated.py -m '' -k 'keeps_to and {helper.__name__}'\n"
        "If that passes, add this line to host/bitwing/compiler/established.txt, and remove none:\n"
        f"  {digest} {helper.__name__}"
    )


# The facts that the solver is given.


def is_valid(fact):
    return z3.Solver().check(z3.Not(fact)) == z3.unsat


def test_the_facts_about_arithmetic_hold_for_all_integers():
    a, b, mark, quotient = z3.Ints("a b mark quotient")
    assert is_valid(rules.of_comparison(a, b))
    assert all(is_valid(rules.of_product(a, b, a * b, power)) for power in POWERS)
    assert all(is_valid(rules.of_right_shift(a, bits, a / (1 << bits))) for bits in range(32))
    rounded_down = rules.inside(a - quotient * b, 0, b - 1)
    assert is_valid(z3.Implies(rounded_down, rules.of_quotient(a, b, quotient, mark)))


def test_the_facts_about_bits_hold():
    """In 64 bits, so that no fact wraps."""
    a, b = (z3.SignExt(32, each) for each in z3.BitVecs("a b", 32))
    assert is_valid(rules.of_or(a, b, a | b))
    assert is_valid(rules.of_exclusive_or(a, b, a ^ b))


# Both methods can fail.


def restated(helper, takes=None, gives=None):
    stated = Stated(takes or helper.stated.takes, gives or helper.stated.gives)
    return replace(helper_program(helper), stated=stated)


def broken(tmp_path, helper, old, new):
    source = (ROOT / "shared" / f"{helper.__module__.replace('.', '/')}.py").read_text()
    assert source.count(old) == 1
    module = module_from(tmp_path, source.replace(old, new))
    if helper is roots.norm:
        module.root = roots.root  # It has been exhausted already.
    return helper_program(getattr(module, helper.__name__))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("program", "message"),
    [
        (restated(roots.normalise, gives=(Between(1 << 28, SMALL_MAX), Between(0, 27))), "states"),
        (restated(roots.root, gives=(Between(1, SMALL_MAX),)), "states"),
        (restated(roots.normalise, takes=(Between(0, SMALL_MAX),)), "states"),
        (restated(roots.norm, gives=(Between(0, roots.norm(*[1 << 29] * 3) - 1),)), "outside"),
        (restated(roots.norm, takes=(Between(0, 1 << 30),) * 3), "norm may"),
        (restated(angle_and_length, takes=(Between(0, 3 << 29),) * 2), "at fault"),
    ],
)
def test_a_false_range_is_rejected(program, message):
    with pytest.raises(NotEstablished, match=message):
        establish(program)


@pytest.mark.parametrize(
    ("helper", "old", "new", "message"),
    [
        (
            roots.inverse_root,
            "normal << 1",
            "normal << 3",
            r"inverse_root\(268435456\) is at fault",
        ),
        (
            roots.root,
            "if value == 0:",
            "if value % (value - 12_345_678) == 0:",
            r"\(12345678\) is at",
        ),
        (roots.norm, "abs(x) | abs(y) | abs(z)", "abs(x) | abs(y)", "at fault in `<<`"),
        (roots.norm, "(half << 1)", "(half << 2)", "at fault in `<<`"),
        (angle_and_length, "(y ^ (y >> 31)))\n", "0)\n", "at fault in `<<`"),
    ],
)
def test_a_broken_helper_is_rejected(tmp_path, helper, old, new, message):
    with pytest.raises(NotEstablished, match=message):
        establish(broken(tmp_path, helper, old, new))
