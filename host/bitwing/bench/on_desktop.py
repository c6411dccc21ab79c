"""The desktop's benchmark rows, each beside the fastest peer."""

import io
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib import import_module
from importlib.util import find_spec
from multiprocessing import get_context

import numpy as np

from bitwing import batch
from bitwing.airframe.reader import load_airframe
from bitwing.bench import numpy_wing
from bitwing.bench.report import Measurement, chosen_names
from bitwing.bench.rows import CASES, rows
from bitwing.console import messages
from bitwing.hil.flight import Flight
from bitwing.hil.scenario import load_scenario
from bitwing.logs.replay import Log
from bitwing.logs.writer import LogWriter
from bitwing.profiles import DESKTOP
from bitwing.simulation.vehicle import trimmed_simulation
from bitwing.vehicles.flyable import bake_aircraft
from bitwing_core import flight

REPEATS = 5
STEPS = 20_000
SAMPLES = 1_000_000
FEW_SAMPLES = 10_000
FLIGHT_TICKS = 2500
FLIGHTS = 200

# Our time, the peer's, and our error.
Figures = tuple[float, float | None, float | None]


def _microseconds(work: Callable[[], object], count: int, runs: int = REPEATS) -> float:
    """The best of several runs, after one that warms up."""
    times = []
    for _ in range(runs + 1):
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
    peer["ic/h-sl-ft"] = 30_000
    peer["ic/vc-kts"] = knots
    peer.run_ic()
    step = peer.run

    def run() -> None:
        for _ in range(STEPS):
            step()

    return _microseconds(run, STEPS)


def _simulate(airframe: str, aircraft: str, knots: int) -> Figures:
    simulation = trimmed_simulation(load_airframe(airframe), engine="numba")
    ours = _microseconds(lambda: simulation.run(STEPS // 1000), STEPS)
    return ours, _jsbsim(aircraft, knots), None


def _batch_wing(samples: int) -> Figures:
    row = next(row for row in rows() if row.name == "wing_load")
    chooser = np.random.default_rng(0)
    floats = np.array([chooser.uniform(low, high, samples) for low, high in row.ranges])
    scales = [float(quantity.words_per_unit) for quantity in row.operation.inputs]
    words = [
        np.rint(values * scale).astype(np.int32)
        for values, scale in zip(floats, scales, strict=True)
    ]
    block = row.airframe["wing"].block
    runs = REPEATS * max(SAMPLES // samples // 10, 1)
    ours = partial(batch.run, flight.wing_load, block, 0, *words[1:])
    peer = partial(numpy_wing.wing_load, row.constants, floats[1:7], *floats[7:])
    return (
        _microseconds(ours, samples, runs),
        _microseconds(peer, samples, runs),
        row.error(map(tuple, np.transpose(words)[:CASES].tolist())),
    )


def _on_one_core(measure: Callable[[], Figures]) -> Figures:
    """In a new process, since NumPy's BLAS counts the cores once, as it loads."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(measure).result()
    finally:
        os.sched_setaffinity(0, cores)


def _replay() -> Figures:
    """Against the goal of two million ticks a second: no peer replays exactly."""
    aircraft = bake_aircraft(load_airframe("quad"))
    flown = Flight(aircraft, load_scenario("hover"), 0)
    file = io.BytesIO()
    writer = LogWriter(file, aircraft)
    for stretch in flown.fly(FLIGHT_TICKS):
        writer.add(stretch.blocks)
    writer.close()
    log = Log(io.BytesIO(file.getvalue() * FLIGHTS), "the benchmark's log")
    return _microseconds(log.replay, FLIGHT_TICKS * FLIGHTS), 0.5, None


_PINNED_ROWS = {"batch_wing_one_core": partial(_on_one_core, partial(_batch_wing, SAMPLES))}
ROWS: dict[str, Callable[[], Figures]] = {
    "batch_wing": partial(_batch_wing, SAMPLES),
    **(_PINNED_ROWS if hasattr(os, "sched_setaffinity") else {}),
    # So few samples take one core.
    "batch_wing_10000": partial(_batch_wing, FEW_SAMPLES),
    "replay": _replay,
    "simulate_quad": partial(_simulate, "quad", "F450", 0),
    "simulate_glider": partial(_simulate, "glider", "SGS", 50),
}


def measure(names: Sequence[str]) -> list[Measurement]:
    """These rows, or all of them if none is named, in microseconds."""
    figures = {name: ROWS[name]() for name in chosen_names(names, ROWS)}
    return [
        Measurement(name, DESKTOP, ours, baseline, "microseconds", error=error)
        for name, (ours, baseline, error) in figures.items()
    ]
