"""The notation's functions against closed forms, and its examples against what they are for."""

import math
import os
import random
import subprocess
import sys

import mpmath
import numpy as np
import pytest

from bitwing import batch
from bitwing.compiler.own import load_kernels
from bitwing.kernels import INPUT_LIMITED, STORE_LIMITED
from bitwing_core.fixed.roots import ROUGH_ROOT_ERROR, rough_root
from random_reals import ARCTANGENT, SINE
from real_support import Forms, loaded
from support import ROOT

EXAMPLES = [ROOT / "examples" / name for name in ("height_filter.py", "notch.py")]
ANGLE_RAD = ARCTANGENT * math.pi


def law(folder, expression, x, y="-1, 1", result="float"):
    parameters = f"x: Annotated[float, Real({x})], y: Annotated[float, Real({y})]"
    source = f"@kernel\ndef law({parameters}) -> {result}:\n    return {expression}\n"
    return loaded(folder, source).law


def stepped(ends, step):
    return f"Annotated[float, Real({ends}, step={step})]"


# Each bound is a few steps of the result, and what the helper itself may be off.
FUNCTIONS = [
    ("sqrt(x)", "0, 100", "0, 1", "0, 10", 1e-6, lambda x, y: mpmath.sqrt(x), 3e-6),
    ("sqrt(x)", "0, 1e-8", "0, 1", "0, 1e-4", 1e-11, lambda x, y: mpmath.sqrt(x), 3e-11),
    ("sqrt(x)", "0, 100", "0, 1", "0, 10", 0.01, lambda x, y: mpmath.sqrt(x), 0.02),
    ("x / y", "-1, 1", "1e-3, 1e3", "-1e3, 1e3", 1e-3, lambda x, y: x / y, 3e-3),
    ("x / y", "-5, 5", "-40, -0.5", "-10, 10", 1e-5, lambda x, y: x / y, 3e-5),
    ("length(x, y)", "-9, 9", "-9, 9", "0, 13", 1e-5, mpmath.hypot, 3e-5),
    ("sin_cos(x)[0]", "-4, 4", "0, 1", "-1, 1", 1e-7, lambda x, y: mpmath.sin(x), SINE),
    ("sin_cos(x)[1]", "-1e5, 1e5", "0, 1", "-1, 1", 1e-3, lambda x, y: mpmath.cos(x), 3e-3),
    ("atan2(x, y)", "-9, 9", "-9, 9", "-4, 4", 1e-6, mpmath.atan2, ANGLE_RAD),
    ("math.tan(x)", "-1, 1", "0, 1", "-2, 2", 1e-6, lambda x, y: mpmath.tan(x), 6 * SINE),
    ("math.asin(x)", "-1, 1", "0, 1", "-2, 2", 1e-6, lambda x, y: mpmath.asin(x), ANGLE_RAD),
    ("math.acos(x)", "-1, 1", "0, 1", "0, 4", 1e-6, lambda x, y: mpmath.acos(x), ANGLE_RAD),
    ("math.atan(x)", "-50, 50", "0, 1", "-2, 2", 1e-6, lambda x, y: mpmath.atan(x), ANGLE_RAD),
    ("x ** -1.5", "1, 9", "0, 1", "0, 1", 1e-5, lambda x, y: x**-1.5, 5e-5),
]


@pytest.mark.parametrize(("expression", "x", "y", "ends", "step", "exact", "bound"), FUNCTIONS)
def test_a_function_is_accurate(tmp_path, expression, x, y, ends, step, exact, bound):
    forms, chooser = Forms(law(tmp_path, expression, x, y, stepped(ends, step))), random.Random(0)
    for _ in range(1000):
        words = forms.next_words(chooser)
        expected = exact(*map(mpmath.mpf, forms.values(words)))
        assert abs(forms.on_words(words)["returned"] - expected) <= bound, words


def test_rough_root_keeps_its_bound_on_every_normalised_input():
    # It reads only the top 15 bits, so each run of 2^15 inputs is judged by its two ends.
    for top in range(1 << 13, 1 << 15):
        first, last = top << 15, (top + 1 << 15) - 1
        found = rough_root(first)
        assert found == rough_root(last)
        assert math.sqrt(last) - ROUGH_ROOT_ERROR <= found <= math.sqrt(first) + ROUGH_ROOT_ERROR
    assert all(abs(rough_root(n) - math.sqrt(n)) <= ROUGH_ROOT_ERROR for n in range(5000))


def test_atan2_has_the_axes_the_quadrants_and_the_origin(tmp_path):
    y, x = np.meshgrid([-1.0, 0.0, 1.0], [-1.0, 0.0, 1.0])
    found = batch.run(law(tmp_path, "atan2(x, y)", "-2, 2", "-2, 2"), y, x).returned
    assert found == pytest.approx(np.arctan2(y, x), abs=ANGLE_RAD)
    assert found[1, 1] == 0


@pytest.mark.parametrize(
    "expression",
    [
        *("x % 3", "x % -3", "x % 0.75", "x // 5", "x // -3", "x % y", "x // y", "x % -y"),
        *("round(x)", "round(x * 2)", "int(x)", "math.floor(x)", "math.ceil(x)", "math.trunc(x)"),
        *("int(x / 5)", "math.floor(x / 3)", "math.ceil(x / 7)", "int(x / y)", "int(-x / 5)"),
        *("(x + 180) % 360 - 180", "divmod(x, 7)[0]", "math.copysign(y, x)", "round(x) % 7"),
    ],
)
def test_whole_parts_are_pythons_even_at_ties_and_multiples(tmp_path, expression):
    kernel = law(tmp_path, expression, "-720, 720, step=0.25", "1, 8, step=0.25")
    forms = Forms(kernel)
    for words in ([x, 4 + x % 29] for x in range(-2880, 2881)):
        assert forms.on_floats(words) == forms.on_baseline(words) == forms.on_words(words), words


def test_a_remainder_by_a_constant_that_no_word_holds(tmp_path):
    forms = Forms(law(tmp_path, "x % math.tau", "-1000, 1000", result=stepped("0, 7", 1e-5)))
    chooser = random.Random(0)
    for words in (forms.next_words(chooser) for _ in range(1000)):
        off = forms.on_words(words)["returned"] - forms.on_floats(words)["returned"]
        assert abs(math.remainder(off, math.tau)) < 3e-5


def test_a_remainder_by_a_divisor_of_wide_range(tmp_path):
    forms, chooser = Forms(law(tmp_path, "x % y", "-1e4, 1e4", "1, 2")), random.Random(0)
    for words in (forms.next_words(chooser) for _ in range(1000)):
        off = forms.on_words(words)["returned"] - forms.on_floats(words)["returned"]
        assert abs(math.remainder(off, forms.values(words)[1])) < 1e4 * 2**-21


@pytest.mark.parametrize("constant", [1e-9, 1e20, -3e-7, 0.0])
def test_a_constant_result_keeps_its_digits(tmp_path, constant):
    found = Forms(law(tmp_path, repr(constant), "0, 1")).on_words([0, 0])["returned"]
    assert found == pytest.approx(constant, rel=2**-22, abs=0)


def test_an_int_that_a_test_has_shown_to_be_zero_fits_any_scale(tmp_path):
    source = """
        @kernel
        def law(n: Annotated[int, Between(0, 7)], x: Annotated[float, Real(0, 1e-6)]) -> float:
            return 0.0 if n != 0 else n + x
    """
    forms = Forms(loaded(tmp_path, source).law)
    assert forms.on_words([0, 1000]) == forms.on_floats([0, 1000])


STEP = 2.0**-16
INTEGRATOR = f"""
    class Sum(State):
        total: {stepped("-100, 100", STEP)} = 3.3

    @kernel
    def law(state: Sum, rate: Ten) -> None:
        state.total += rate * 0.004
"""


def test_an_integrator_does_not_drift_at_zero(tmp_path):
    total = batch.run(loaded(tmp_path, INTEGRATOR).law, np.zeros(100_000)).state["total"]
    assert set(total) == {round(3.3 / STEP) * STEP}


def test_an_integrator_of_noise_is_biased_by_under_half_a_step_a_call(tmp_path):
    noise = np.random.default_rng(0).uniform(-5, 5, 100_000)
    total = batch.run(loaded(tmp_path, INTEGRATOR).law, noise).state["total"]
    errors = np.diff(total) - noise[1:] * 0.004
    assert abs(errors.mean()) <= STEP / 2
    assert abs(errors).max() <= 2 * STEP


def test_an_input_or_a_store_beyond_its_range_saturates_and_sets_its_flag(tmp_path):
    module = loaded(tmp_path, INTEGRATOR)
    found = batch.run(module.law, module.Sum(total=99.9), [10, 1e9, 10, -math.inf, 0])
    assert found.status.tolist() == [0, INPUT_LIMITED, STORE_LIMITED, INPUT_LIMITED, 0]
    expected = [99.94, 99.98, 100, 99.96, 99.96]
    assert found.state["total"] == pytest.approx(expected, abs=4 * STEP)


def test_a_result_beyond_its_range_saturates_and_sets_the_flag(tmp_path):
    found = batch.run(law(tmp_path, "x * 4", "-9, 9", result="Ten"), [-3, 2.5, 3], 0)
    assert found.returned.tolist() == [-10, 10, 10]
    assert found.status.tolist() == [STORE_LIMITED, 0, STORE_LIMITED]


def test_the_notch_removes_120_hz_and_passes_20_hz():
    phase = math.tau * np.arange(2000) / 1000
    rates = 30 * np.sin(120 * phase), 30 * np.sin(20 * phase), 5.0
    found = batch.run(load_kernels(EXAMPLES[1]).notch, rates).returned
    assert abs(found.x[1000:]).max() < 0.005
    assert found.y[1000:].std() * math.sqrt(2) == pytest.approx(30, rel=0.005)
    assert found.z[1000:] == pytest.approx(5, abs=0.005)


def test_the_height_filter_follows_a_steady_climb():
    height_m = 2 * 0.004 * np.arange(10_000)
    found = batch.run(load_kernels(EXAMPLES[0]).follow, 0, height_m)
    assert found.returned[-1] == pytest.approx(2, abs=0.01)
    assert found.state["height_m"][-1] == pytest.approx(height_m[-1], abs=0.02)


def test_the_examples_are_short_and_pass_mypy():
    assert all(len(path.read_text().splitlines()) < 25 for path in EXAMPLES)
    command = [sys.executable, "-m", "mypy", "--strict", *EXAMPLES]
    # Mypy cannot follow an editable install.
    environment = os.environ | {"MYPYPATH": os.pathsep.join(["host", "shared"])}
    result = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
