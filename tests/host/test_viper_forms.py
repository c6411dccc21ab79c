"""Each shortcut of the viper back end is taken where it may be, and changes no result on a board."""

import pytest

from bitwing.compiler.lower import lower
from bitwing.compiler.own import load_kernels
from bitwing.compiler.viper import viper_function
from bitwing.deploy.install import board_with_code
from bitwing.verify.own_kernels import own_subjects
from bitwing.verify.plan import sampled_jobs
from bitwing.verify.run import run_jobs
from support import BOARDS

SMALL = "Annotated[int, Between(-3, 3)]"
LARGE = "Annotated[int, Between(-(2**29), 2**29)]"
# The body of each kernel, and what its viper must hold.
FORMS = {
    "both": (["if a > 0 and not (b == 1 or c < 0): return 5", "return a"], " and "),
    "either": (["if not a or b != c and c > -2: return 5", "return a"], " or "),
    "constant_sides": (["if (2 if a > b else 0): return 5", "return a"], "if (not "),
    "guarded": (["if b != 0 and x // b > 3: return 5", "return a"], "//"),
    # So long a condition is cut into statements, and the cut falls at the division.
    # That must stay behind its test, though an Arm core divides by zero without a fault.
    "guarded_and_long": (
        [
            "t = b != 0 and x // b > 3",
            *(f"t = t or a == {3 + n}" for n in range(147)),
            "if t: return 5",
            "return a",
        ],
        "    if v2:\n        v0 = ptr32(int((v4 // v2) > 3))",
    ),
    "flag_and_value": (["t = a or b", "if t: w[2] = 1", "return t"], "if "),
    "flags_in_a_word": (["t = (a != b) | (c < 0)", "if t: w[2] = 1", "return t"], "!="),
    "flags_only_tested": (["if (a != b) | (c < 0): return 5", "return a"], "(v2 ^ v1)"),
    "flag_in_a_flag": (["if a and (b > 0 and c > 0) | (b < c): return 5", "return a"], "(1 if "),
    "opposites": (["return (not a < b) + 2 * (not b >= c)"], "int(v2 <= v1)"),
    "shifts": (["return ((x >> 9) | (w[2] >> 9)) >> 25"], ">> 31"),
    "scaled": (["return (a * 5 << 3) + (b << 2) * -7 + (c * 999 << 12)"], "* 40"),
    "sum": (["return 7 - (a * b - c) - (x >> 9) + -(b * c) - 9 + (a << 3)"], "- 2"),
    "taken_away": (["return a - x * 1 // 4 * 3 >> 4"], "* (-3)"),
    "from_a_constant": (["return a - (x >> 3) + 11 - b"], "(11 - "),
    "all_negative": (["return -(x >> 3) - a"], "(-"),
    "wrapping_sum": (["return (x * 3 - (x >> 1) * 5) + (x * 3 - (x >> 2) * 11)"], "* 11) + "),
    "before_a_store": (["t = w[2] >> 2", "w[2] = x", "w[3] = a", "return t ^ t >> 1"], "v0[2]"),
    "before_a_branchs_store": (
        ["t = w[2] >> 2", "if a: w[b & 1 | 2] = x", "if c: w[4] = t ^ t >> 1", "return a"],
        "v0[2]",
    ),
    "into_a_branch": (["t = x >> 9", "if a: w[2] = t ^ t >> 1", "return a"], "    v0[2] = ((v"),
    "used_after_it": (["t = x >> 9", "if a: w[2] = t ^ t >> 1", "return t"], ">> 9"),
    "chained": (["t = (x >> 20) + a", "return t * t"], " := "),
    "no_free_register": (
        ["t = x + c", "w[2] = ((b * b >> 1) * b >> 1) * (t >> 20 ^ t & 255)", "return a"],
        "v0[2]",
    ),
    "spills": (["return (a * b >> 1) * (b * c >> 1) - (a + c) * (x >> 20)"], "* v"),
}


def source_of(name):
    lines = [f"def {name}(w: Words, a: {SMALL}, b: {SMALL}, c: {SMALL}, x: {LARGE}) -> int:"]
    return "\n    ".join(["@kernel\n" + lines[0], *FORMS[name][0]]) + "\n"


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    path = tmp_path_factory.mktemp("forms") / "forms.py"
    heading = "from typing import Annotated\nfrom bitwing.kernels import *\n"
    path.write_text(heading + "".join(map(source_of, FORMS)))
    return load_kernels(path)


@pytest.mark.parametrize("name", FORMS)
def test_the_short_form_is_written(module, name):
    assert FORMS[name][1] in viper_function(lower(getattr(module, name)), name)


@pytest.mark.parametrize("name", BOARDS)
def test_a_board_gives_what_cpython_does(module, name):
    jobs = sampled_jobs(own_subjects(["quad"], [module]), 400)
    with board_with_code(name, [module]) as board:
        assert run_jobs(board, jobs).mismatches == 0
