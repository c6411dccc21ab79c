"""Kernels as a Python programmer would write them, each against the same source on floats."""

import random

import pytest

from bitwing import batch
from bitwing.compiler.own import own_kernels
from real_support import HEAD, Forms, loaded

WHOLE = {
    "a PID": """
        class Gains(NamedTuple):
            p: float = 2.0
            i: float = 0.5
            d: float = 0.01

        GAINS, DT = Gains(), 0.002

        class Pid(State):
            integral: Ten
            last: Annotated[float, Real(-20, 20)]

        @kernel
        def pid(state: Pid, wanted: Ten, measured: Ten, reset: bool) -> Ten:
            error = wanted - measured
            slope = (error - state.last) / DT
            out = GAINS.p * error + GAINS.i * state.integral + GAINS.d * slope
            if reset:
                state.integral = 0
            elif abs(out) < 10 or out * error < 0:
                state.integral += error * DT
            state.last = error
            return clamp(out, -10, 10)
    """,
    "a complementary filter": """
        class Tilt(State):
            roll_rad: Annotated[float, Real(-math.pi, math.pi)]

        @kernel
        def tilt(state: Tilt, rate: Ten, force: Annotated[Vector, Real(-20, 20)]) -> float:
            seen = math.atan2(force.y, force.z)
            state.roll_rad = 0.98 * (state.roll_rad + rate * 0.004) + 0.02 * seen
            return math.degrees(state.roll_rad)
    """,
    "a Kalman step": """
        class Estimate(State):
            x: Ten
            variance: Annotated[float, Real(0, 4)] = 1

        @kernel
        def kalman(state: Estimate, z: Ten, noise: Annotated[float, Real(0.1, 2)]) -> Ten:
            predicted = state.variance + 0.01
            gain = predicted / (predicted + noise)
            state.x += gain * (z - state.x)
            state.variance = (1 - gain) * predicted
            return state.x
    """,
    "a quaternion integrator": """
        class Quaternion(NamedTuple):
            w: float
            x: float
            y: float
            z: float

            def times(self, other):
                w, *v = self
                u = Vector(*other[1:])
                rest = w * u + other[0] * Vector(*v) + cross(v, u)
                return Quaternion(w * other[0] - dot(v, u), *rest)

        class Attitude(State):
            q: Annotated[Quaternion, Real(-1, 1)] = Quaternion(1, 0, 0, 0)

        @kernel
        def turn(state: Attitude, rate: Annotated[Vector, Real(-35, 35)]) -> None:
            q = state.q.times((1, *(rate * 0.002)))
            size = max(math.hypot(*q), 0.5)
            state.q = Quaternion(*(each / size for each in q))
    """,
    "a biquad": """
        K = math.tan(math.pi * 30 / 1000)
        A0 = 1 + math.sqrt(2) * K + K**2
        B = [K**2 / A0, 2 * K**2 / A0, K**2 / A0]
        A = [2 * (K**2 - 1) / A0, (1 - math.sqrt(2) * K + K**2) / A0]

        class Past(State):
            xs: Annotated[tuple[float, float], Real(-10, 10)]
            ys: Annotated[tuple[float, float], Real(-20, 20)]

        @kernel
        def low_pass(past: Past, x: Ten) -> float:
            y = dot(B, [x, *past.xs]) - sum(a * old for a, old in zip(A, past.ys))
            past.xs, past.ys = (x, past.xs[0]), (y, past.ys[0])
            return y
    """,
    "a battery curve": """
        import numpy as np
        CURVE = Table(np.array([3.0, 3.5, 3.7, 3.8, 4.2]), np.linspace(0, 100, 5))

        @kernel
        def charge(
            volts: Annotated[float, Real(0, 26)], cells: Annotated[int, Between(1, 6)]
        ) -> tuple[Annotated[float, Real(0, 100, step=1e-4)], bool]:
            return lookup(CURVE, volts / cells), cells > 4
    """,
    "an angle wrap": """
        @kernel
        def wrapped(angle_deg: Annotated[float, Real(-720, 720, step=0.5)]) -> float:
            return (angle_deg + 180) % 360 - 180
    """,
    "a moving average": """
        class Window(State):
            recent: Annotated[tuple[float, ...], Real(-10, 10), Size(8)]
            at: Annotated[int, Between(0, 7)]

        @kernel
        def shifted(state: Window, x: Ten) -> float:
            state.recent = (x, *state.recent[:-1])
            return sum(state.recent) / len(state.recent)

        @kernel
        def ring(state: Window, x: Ten) -> float:
            oldest = state.recent[state.at]
            state.recent = [x if n == state.at else old for n, old in enumerate(state.recent)]
            state.at = (state.at + 1) % 8
            return oldest
    """,
    "a state machine": """
        from enum import IntEnum

        class Phase(IntEnum):
            IDLE = 0
            CLIMB = 1
            COAST = 2

        class Flight(State):
            phase: Annotated[int, Between(0, 2)] = Phase.IDLE
            ticks: Annotated[int, Between(0, 1000)]

        @kernel
        def advance(state: Flight, push: Ten) -> int:
            state.ticks += 1
            if state.phase == Phase.IDLE and push > 3:
                state.phase, state.ticks = Phase.CLIMB, 0
            elif state.phase == Phase.CLIMB and not -1 < push < 5:
                state.phase = Phase.COAST
            elif state.phase in (Phase.CLIMB, Phase.COAST) and state.ticks > 4:
                state.phase = Phase.IDLE
            return state.phase
    """,
    "methods, properties and dataclasses": """
        from dataclasses import dataclass
        from typing import ClassVar

        @dataclass(frozen=True)
        class Tuning:
            gain: float = 0.25

            def of(self, x):
                return self.gain * x

        TUNING = Tuning()

        @dataclass
        class Level(State):
            MOST: ClassVar[float] = 3.0
            value: Ten = 1.0

            @property
            def doubled(self):
                return 2 * self.value

            @doubled.setter
            def doubled(self, value):
                self.value = value / 2

            @classmethod
            def held(cls, x):
                return clamp(x, low=-cls.MOST, high=cls.MOST)

            def move(self, by, *, share=1):
                self.doubled += self.held(by) * share

        @kernel
        def law(level: Level, x: Ten) -> float:
            level.move(TUNING.of(x), share=0.5)
            return level.doubled
    """,
    "a kernel that calls kernels": """
        class Sum(State):
            total: Ten

        @kernel
        def add(state: Sum, x: Annotated[float, Real(-1, 1)]) -> float:
            state.total += x
            return state.total

        @kernel
        def both(first: Sum, second: Sum, x: Ten) -> float:
            return add(first, x) - add(x=-x / 2, state=second)
    """,
    "only bools": """
        @kernel
        def differ(a: bool, b: bool) -> bool:
            return a != b
    """,
}


def check(kernel):
    forms, chooser = Forms(kernel), random.Random(0)
    for _ in range(150):
        words = forms.next_words(chooser)
        floats, baseline = forms.on_floats(words), forms.on_baseline(words)
        found = forms.on_words(words)
        for slot in forms.slots:
            # None of these has a gain that would make more than 64 steps of its roundings.
            bound = 64 * 2.0**-slot.format.bits if slot.format.kind is float else 0
            assert abs(found[slot.name] - floats[slot.name]) <= bound, (slot.name, words)
        if not forms.compiled.state:
            assert baseline == pytest.approx(floats, abs=1e-9)


@pytest.mark.parametrize("future", ["", "from __future__ import annotations\n"])
@pytest.mark.parametrize("name", WHOLE)
def test_a_newcomers_kernel_works(tmp_path, name, future):
    for kernel in own_kernels(loaded(tmp_path, WHOLE[name], future + HEAD)).values():
        check(kernel)


CONSTANTS = """\
import numpy as np
ROW, MATRIX = np.array([1, 2, 3.5]), np.array([[1.0, 2], [3, 4]])
GAINS = {"p": 0.5}
@kernel
def law(x: Ten, y: Ten, n: Annotated[int, Between(-30, 30)]) -> float:
"""


@pytest.mark.parametrize(
    "body",
    [
        "return x * np.sqrt(2) + np.float64(0.5) * y + np.pi + np.int64(3)",
        "return dot(ROW, (x, y, 1)) + ROW[n % 3] + length(ROW) + MATRIX[1, 0] * GAINS['p']",
        "return (x > 0) - (x < 0) + (x and y) + (n or 2)",
        "return n % -3 + n // 3 + int(n / 5) + float(n) // 5",
        "return (x, y, 3.5)[n % 3] + [x, y][x > y] + ((1, 2), (3, 4))[n % 2][0] + (x, y)[-1]",
        "return x / y if abs(y) > 0.5 else 0",
        "if abs(y) <= 0.5:\n  return 0\nreturn x / y",
        "return pow(x, 2) + math.fabs(y) + math.dist((x, y), (1, 2)) + math.prod((x, y))",
        "return sum([Vector(x, y, 0), Vector(1, 2, 3)]).y + Vector(x, y, 0)._replace(x=n).x",
        "return (1, *Vector(x, y, 0))[2] + (2 * (x, y))[3]",
        "best = math.inf\nfor each in (x, y):\n  best = min(best, each)\nreturn best",
        "return clamp(x, -math.inf, 1)",
        "a = [0.0] * 3\na[0] = x\na[-1] += y\nreturn a[0] - a[2]",
        "a = []\nfor k in range(3):\n  a.append(x * k)\na += [y]\nreturn sum(a)",
        "a = ()\nb = a\na += (x,)\nreturn a[0] + len(b)",
        "a = [x, y]\nif n > 0:\n  a[0] = 1\nreturn a[0]",
        "first, *rest = x, y, 1\n[a, b] = rest\nz: float\nz = a + b\nreturn first * z",
        "t = 0\nfor k in range(4):\n  if k < x:\n    continue\n  t += y\nreturn t",
        "return 1 if x is None else y",
    ],
)
def test_a_habit_means_what_it_does_on_floats(tmp_path, body):
    check(loaded(tmp_path, CONSTANTS + "".join(f" {line}\n" for line in body.split("\n"))).law)


def test_two_kernels_of_one_state_share_a_block(tmp_path):
    module = loaded(tmp_path, WHOLE["a moving average"])
    shifted, ring = Forms(module.shifted), Forms(module.ring)
    ring.block = shifted.block
    shifted.on_words([shifted.compiled.inputs[0].format.word(4)])
    assert ring.on_words([0])["returned"] == 4


def test_a_state_may_set_its_own_start(tmp_path):
    source = """
        class Level(State):
            value: Ten

            def __init__(self):
                self.value = 3

        @kernel
        def law(level: Level, x: Ten) -> None:
            level.value += x
    """
    kernel = loaded(tmp_path, source).law
    assert batch.run(kernel, 1).state["value"] == 4
    check(kernel)
