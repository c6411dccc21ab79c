"""The desktop's benchmark rows, each beside the fastest peer."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from importlib import import_module
from importlib.util import find_spec

from bitwing.airframe.reader import load_airframe
from bitwing.bench.report import Measurement, chosen_names
from bitwing.console import messages
from bitwing.simulation.vehicle import trimmed_simulation

DESKTOP = "desktop"
REPEATS = 5
STEPS = 20_000


def _microseconds(work: Callable[[], object], count: int) -> float:
    """The best of several runs, after one that warms up."""
    times = []
    for _ in range(REPEATS + 1):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times[1:]) / count * 1e6


def _jsbsim(aircraft: str, knots: int) -> float | None:
    if find_spec("jsbsim") is None:
        messages.print("JSBSim is the baseline here. To get it: pip install '.[bench]'")
        return None
    jsbsim = import_module("jsbsim")
    jsbsim.set_logger(jsbsim.FGLogger())  # The default one prints to standard output.
    peer = jsbsim.FGFDMExec(None)
    peer.set_debug_level(0)
    peer.load_model(aircraft)
    peer.set_dt(0.001)
    peer["ic/h-sl-ft"], peer["ic/vc-kts"] = 30_000, knots
    peer.run_ic()
    step = peer.run

    def run() -> None:
        for _ in range(STEPS):
            step()

    return _microseconds(run, STEPS)


def _simulate(airframe: str, aircraft: str, knots: int) -> tuple[float, float | None]:
    simulation = trimmed_simulation(load_airframe(airframe), engine="numba")
    return _microseconds(lambda: simulation.run(STEPS // 1000), STEPS), _jsbsim(aircraft, knots)


ROWS: dict[str, Callable[[], tuple[float, float | None]]] = {
    "simulate_quad": partial(_simulate, "quad", "F450", 0),
    "simulate_glider": partial(_simulate, "glider", "SGS", 50),
}


def measure(names: Sequence[str]) -> list[Measurement]:
    return [
        Measurement(name, DESKTOP, *ROWS[name](), "microseconds")
        for name in chosen_names(names, ROWS)
    ]
