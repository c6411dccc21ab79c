"""What the notation refuses, and that it names the line, the range and the remedy."""

import pytest

from bitwing.compiler.source import KernelError
from real_support import HEAD, loaded

START = """\
import numpy as np
ROW, SHARED, GAINS = np.ones(3), [1.0, 2.0], {"p": 1}
class Memory(State):
    level: Ten
    count: Annotated[int, Between(0, 9)]
    where: Annotated[Vector, Real(-1, 1)]
@kernel
def inner(state: Memory) -> None:
    state.count = 1
def twice(items):
    return sum(items) + sum(items)  # twice
def same(items):
    return items
@kernel
def law(state: Memory, x: Ten, y: Ten, n: Annotated[int, Between(-3, 3)]) -> float:
"""
NOT_IN_PLACE = "can change in place; make the whole anew"
# The line at fault is the one marked with #, or else the last.
BODIES = {
    "return x / y": "this divisor may be -10 to 10, and so zero; keep it away from zero",
    "return x % y": "this divisor may be -10 to 10",
    "return x / y if abs(y) > 0 else 0": "this divisor may be -10 to 10",
    "return x // 1e-9": "-10 to 10 may hold 1e-09 to 1e-09 too many times to count; clamp it",
    "return sqrt(x)": "sqrt may be given -10 to 10, and so a negative; write sqrt(max(x, 0))",
    "return math.tan(x)": "tan may be given -10 to 10, and so a right angle; clamp it",
    "return math.asin(x)": "may be -10 to 10; write clamp(x, -1, 1)",
    "return math.sin(x * 1e7)": "turns, too many to keep a fraction; clamp it",
    "return round(x * 1e9)": "may be -1e+10 to 1e+10, too large for an int; clamp it",
    "return n * 10**9": "may be -3e+09 to 3e+09, beyond 32 bits; narrow it",
    "return 1 << n": "this shift may be by -3 to 3; clamp it",
    "return x >> 1": "`>>` is for ints",
    "return x * math.nan": "nan is no number that a word could hold",
    "return clamp(x, 1, 0)": "clamp takes its low end first",
    "return coarse(x, y)": "must be a constant above zero",
    "return 2**x": "put any other in a Table",
    "return math.exp(x)": "exp takes only constants; put its values in a Table",
    "return np.sin(x)": "cannot call NumPy's sin here; use `math`",
    "return round(x, 1)": "write round(x * 10) / 10",
    "return max(x, y, key=abs)": "max takes no `key` here; compare with `if`",
    "return sorted([x, y])[0]": "use min and max",
    "return lookup([0, 1], x)": "as in lookup(Table(xs, ys), x)",
    "return lookup(Table([0, 1], [x, y]), x)": "a Table's points must be constants",
    "return (1, 2, 3)[n]": "this index may be -3 to 3, and there are 3 items; clamp it to 0 to 2",
    "return (1, 2, 3)[x]": "this index is a real number, -10 to 10; make it an int",
    "return GAINS['q']": "a dict's key must be a constant that it has",
    "return (ROW * x)[0]": "not ndarray; work on its items",
    "return ROW @ state.where": "write [dot(row, vector) for row in matrix]",
    "return (state.where * state.where).x": "for two, use dot or cross",
    "return (x > 0) is True": "`is` does not compare numbers; write `==`",
    "return x, y": "expected a number, not tuple",
    "return None": "annotate what it returns",
    "return sum(k for k in range(3) if k < x)": "write `a if test else 0`",
    "print(x)": "cannot call print; do that outside",
    "inner(x)": "`state` of inner must be a Memory",
    "state.levl = x": "Memory has no field `levl`, only level, count, where; declare it",
    "return state.levl": "Memory has no field `levl`",
    "state.count = x": "`count` is an int, and this is a real number; use round()",
    "state.level = x + 30": "it is 20 to 40, and that -10 to 10; widen the range",
    "state.where = x": "this does not suit `where`: it is a tuple of 3",
    "state.where.x = 1": "make a Vector or a tuple anew",
    "state.where[0] = 1": NOT_IN_PLACE,
    "SHARED[0] = x": NOT_IN_PLACE,
    "SHARED.append(x)": NOT_IN_PLACE,
    "a = SHARED\na[0] = x": NOT_IN_PLACE,
    "a = [x, y]\nb = a\na[0] = 1": NOT_IN_PLACE,
    "a = [x, y]\nb = same(a)\na[0] = 1": NOT_IN_PLACE,
    "a = b = [x, y]\na[0] = 1": NOT_IN_PLACE,
    "a = [x, y]\nb = [a]\na.append(1)": NOT_IN_PLACE,
    "a = [x, y]\nfor each in a:\n  a[1] = each": NOT_IN_PLACE,
    "a = [x, y]\nb = a\na += [1]": "this may change a shared list; write `a = a + ...`",
    "a = [x, y]\na[n % 2] = 1": "an item is set at a constant index",
    "a = [x, y]\na[2] = 1": "index out of range",
    "a, b = state.where": "there are 3 values for 2 names",
    "a = (each for each in (x, y))": "runs only once; put it in a list",
    "a = zip((x, y), (y, x))": "runs only once",
    "while x > 1:  #\n  x -= 1": "use `for` over a fixed range",
    "for k in range(n):  #\n  x += 1": "it needs constants",
    "for k in range(3):  #\n  return x": "leave a loop with `break`",
    "if x > 0:\n  z = 1\nreturn z": "`z` is not set on every path",
    "assert x > 0": "declare the range, or clamp the value",
    "raise ValueError": "return a bool",
    "match n:  #\n  case 1:\n    pass": "write `if` and `elif`",
    "global SHARED": "keep what changes in a State",
    "f = lambda a: a": "define it with `def`",
    "return (z := x)": "give it a line of its own",
    "return n in {1, 2}": "write a tuple",
    "return 10**10**10": "too large for any word",
    "return 1 << 10**12": "too large for any word",
    "return math.factorial(10**8)": "too large for any word",
    "return len((x,) * 10**10)": "at most 4,096 items",
    "return sum(range(10**30))": "at most 4,096 items",
    "return max(range(10**12))": "at most 4,096 items",
    "t = 3\nfor k in range(99):\n  t = t * t": "no number that a word could hold",
    "for k in range(99):\n  x = x * x": "may be 0 to 1e+64, which no word could hold; clamp",
    "t = (x,)\nfor k in range(99):\n  t = t + t": "at most 4,096 items",
    "t = (x,)\nfor k in range(99):\n  t = (t, t)": "at most 4,096 items",
    "return sum(x * a * b for a in range(250) for b in range(250))": "10,000 operations; shorten",
}


def refusal(folder, source):
    with pytest.raises(KernelError) as caught:
        loaded(folder, source)
    return str(caught.value)


@pytest.mark.parametrize("body", BODIES)
def test_a_refusal_names_the_line_and_the_remedy(tmp_path, body):
    lines = body.split("\n")
    at = next((n for n, line in enumerate(lines, 1) if line.endswith("#")), len(lines))
    message = refusal(tmp_path, START + "".join(f" {line}\n" for line in lines))
    assert f"law.py:{(HEAD + START).count(chr(10)) + at}: " in message
    assert BODIES[body] in message


def test_a_generator_cannot_be_used_twice_by_a_helper(tmp_path):
    message = refusal(tmp_path, START + " return twice(each for each in (x, y))\n")
    assert "law.py:15: a generator or a zip runs only once" in message


def taking(parameters, returns="float"):
    return f"@kernel\ndef law({parameters}) -> {returns}:\n return 1\n"


def state_of(*lines, decorator=""):
    head = f"import dataclasses\n{decorator}\nclass Memory(State):\n"
    return head + "".join(f" {line}\n" for line in lines) + taking("state: Memory")


DECLARATIONS = {
    taking("x: float"): "`x` of law: give it a range, as in Annotated[float, Real(-10, 10)]",
    taking("x: Ten, n: int"): "`n` of law: give it a range, as in Annotated[int, Between(0, 100)]",
    taking("x: Ten = 1"): "`x` must be a plain parameter, with no default",
    taking("x: Ten, block: Words"): "keeps a State, and takes no Words",
    taking("x: Ten, state: 'Later'"): "'Later' is not defined; define it above the kernel",
    taking("x: Annotated[float, Real(1, 0)]"): "needs a finite low end below its high end",
    taking("x: Annotated[float, Real('0', 1)]"): "Real takes numbers",
    taking("x: Annotated[float, Real(0, 1, step=0)]"): "must be above zero",
    taking("x: Annotated[float, Real(0, 1e6, step=1e-6)]"): "narrow the range, or make the step",
    taking("x: Annotated[tuple[float, ...], Real(0, 1)]"): "give it a length",
    taking("x: Annotated[tuple[float, ...], Real(0, 1), Size(25)]"): "takes up to 24 numbers",
    taking("x: Ten", "list[float]"): "a Vector or a tuple[...] of them, not list",
    taking("x: Ten", "Vector"): "it must return a tuple of 3",
    state_of("a: Annotated[float, Real(1, 2)]"): "it would start at 0; give it a default from 1",
    state_of("a: Ten = dataclasses.field(default=1)"): "its default must be a plain number",
    state_of("a: Ten", decorator="@dataclasses.dataclass"): "Memory() must give the state",
    state_of("a: Ten", "def __init__(self, a): pass"): "Memory() must give the state",
    "CURVE = Table([0, 0], [1, 2])\n": "xs that rise",
}


@pytest.mark.parametrize("source", DECLARATIONS, ids=DECLARATIONS.values())
def test_a_bad_declaration_is_explained(tmp_path, source):
    message = refusal(tmp_path, source)
    assert message.partition("law.py:")[2][0].isdigit()
    assert DECLARATIONS[source] in message
