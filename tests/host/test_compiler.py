import re

import pytest

from bitwing.compiler.checked import KernelFault, checked
from bitwing.compiler.modules import viper_module
from bitwing.compiler.source import KernelError
from bitwing.deploy.package import ARCHITECTURES, code_files
from bitwing_core.baked import new_block
from support import module_from

HEAD = """\
from bitwing_core.fixed.words import Words, kernel, mul_high
def again(x): return again(x)
@kernel
def law(block: Words, a: int, b: int) -> int:
"""


def law(tmp_path, *lines):
    return module_from(tmp_path, HEAD + "".join(f"    {line}\n" for line in lines))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("a = a / 2", "no integer form"),
        ("a = a**2", "no integer form"),
        ("a = a * 0.5", "not float"),
        ("a = a + (1 << 31)", "does not fit"),
        ("a = a << 32", "shift by 32"),
        ("a = a // 0", "division by zero"),
        ("a = block[-1]", "negative index"),
        ("a = block + 1", "array of words"),
        ("a = (1, 2)[b]", "must be a constant"),
        ("a = [a, b]", "cannot use"),
        ("a = round(b)", "cannot call round"),
        ("a = mul_high(b)", "missing a required argument"),
        ("a = b.real", "cannot use `.real`"),
        ("a = max(b)", "two or more ints"),
        ("a = b(a)", "not a function"),
        ("a = c", "`c` is not set"),
        ("while a: a -= 1", "cannot be interrupted"),
        ("for i in range(b): a += i", "needs constants"),
        ("for i in range(9999): a += i", "at most 256"),
        ("for i in range(3): return a", "use `break`|with `break`"),
    ],
)
def test_what_viper_would_get_wrong_is_refused_with_file_and_line(tmp_path, line, message):
    with pytest.raises(KernelError, match=rf"own_kernels.py:5: .*({message})"):
        viper_module(law(tmp_path, line, "return a"))


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["if a: c = 1", "return c"], ":6: `c` is not set on every path"),
        (["if a: return 1"], ":4: a kernel returns one int on every path"),
        (["return again(a)"], ":2: helpers are inlined"),
    ],
)
def test_faults_of_structure_are_refused(tmp_path, lines, message):
    with pytest.raises(KernelError, match=message):
        viper_module(law(tmp_path, *lines))


@pytest.mark.parametrize("method", ["__getitem__", "__iter__", "__new__"])
def test_a_named_tuple_that_changes_how_it_is_made_or_read_is_refused(tmp_path, method):
    kind = f"class Odd(namedtuple('Odd', 'x')):\n    def {method}(self, *_): return 1\n"
    module = module_from(
        tmp_path, f"from collections import namedtuple\n{kind}{HEAD}    return Odd(a)[0]"
    )
    with pytest.raises(KernelError, match=r":8: .*no special methods"):
        viper_module(module)


def test_a_field_is_not_taken_from_another_kind_of_tuple(tmp_path):
    kinds = "from collections import namedtuple\nA, B = namedtuple('A', 'x y'), namedtuple('B', 'y x')\n"
    with pytest.raises(KernelError, match=r":7: kernels cannot use `\.x`"):
        viper_module(
            module_from(tmp_path, f"{kinds}{HEAD}    return (A(1, 2) if a else B(1, 2)).x")
        )


def test_a_loop_with_two_ways_past_its_break_grows_in_proportion(tmp_path):
    def lines(turns):
        loop = [
            f"for i in range({turns}):",
            "  if a & 1:",
            "    if a > b: break",
            "  a = a >> 1 ^ i",
        ]
        return viper_module(law(tmp_path, *loop, "return a")).count("\n")

    assert lines(256) < 4.2 * lines(64)


def test_helpers_loops_and_constants_leave_no_trace(tmp_path):
    source = viper_module(
        law(tmp_path, "for i in range(40): a = mul_high(a, b) + (3 * 4 + i)", "return a")
    )
    assert not re.search(r"mul_high|range|3 \* 4", source)
    assert "51" in source
    assert len(set(re.findall(r"v\d+", source))) <= 6


@pytest.mark.parametrize(
    ("line", "a", "b", "message"),
    [
        ("a = a * b >> 16", 1 << 16, 1 << 15, "2147483648 does not fit"),
        ("a += b", 2**31 - 1, 1, "does not fit"),
        ("a = abs(a) >> 9", -(2**31), 0, "does not fit"),
        ("a = a >> b", 1, 32, "shift by 32"),
        ("a = a // b", 5, 0, "by zero"),
        ("a = a // b", -(2**31) + 5, 1000, "viper overflows"),
        ("a = block[a]", -1, 0, "negative"),
        ("block[a] = b", 99, 0, "out of range"),
    ],
)
def test_the_desktop_reports_an_overflow_with_its_line_and_inputs(tmp_path, line, a, b, message):
    with pytest.raises(KernelFault, match=rf"py:5: .*{message}.*a={a}, b={b}"):
        checked(law(tmp_path, line, "return a").law)(new_block(), a, b)


def test_a_result_that_needs_the_heap_is_reported(tmp_path):
    with pytest.raises(KernelFault, match="would use the heap"):
        checked(law(tmp_path, "return a").law)(new_block(), 1 << 30, 0)


@pytest.mark.parametrize(
    ("architecture", "number"), [*zip(ARCHITECTURES, (4, 5, 10, 11), strict=True)]
)
def test_the_kernels_compile_to_native_code_for_every_architecture(architecture, number):
    assert code_files(architecture)["bitwing_core/flight.mpy"][:3] == bytes(
        [ord("M"), 6, number << 2 | 3]
    )
