"""Flies one scenario with many seeds, on every core."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from os import cpu_count
from typing import NamedTuple

from bitwing.hil.flight import Flight
from bitwing.hil.judge import Verdict, has_passed
from bitwing.hil.scenario import Scenario
from bitwing.vehicles.flyable import Aircraft
from bitwing_core.exact.errors import ModelError
from bitwing_core.refusals import refusal_names

MAX_RUNS = 100_000


class Run(NamedTuple):
    """`faults` are why it failed, and are empty if it passed."""

    seed: int
    verdicts: list[Verdict]
    faults: list[str]


def run_of(flight: Flight, seed: int) -> Run:
    """For a flight that is over."""
    verdicts = flight.judge.verdicts()
    faults = list(dict.fromkeys(each["signal"] for each in verdicts if each["passed"] is False))
    if not faults and not has_passed(verdicts):
        faults.append("too short to judge")
    if faults and flight.refusals:
        faults.insert(0, f"it would not arm ({', '.join(refusal_names(flight.refusals))})")
    return Run(seed, verdicts, faults)


def fly_runs(aircraft: Aircraft, scenario: Scenario, ticks: int, seeds: range) -> Iterator[Run]:
    """In the seeds' order. A true aircraft that cannot be simulated is a run that fails."""

    def fly(seed: int) -> Run:
        try:
            flight = Flight(aircraft, scenario, seed)
            for _ in flight.fly(ticks, runs=len(seeds)):
                pass
        except ModelError as error:
            return Run(seed, [], [str(error)])
        return run_of(flight, seed)

    # The first compiles what the others need, on the thread that Ctrl-C reaches.
    yield fly(seeds[0])
    pool = ThreadPoolExecutor(cpu_count())
    try:
        yield from pool.map(fly, seeds[1:])
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
