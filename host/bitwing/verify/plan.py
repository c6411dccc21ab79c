"""Decides which operations run, on which cases."""

import itertools
import random
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from bitwing.airframe.bake import bake
from bitwing.airframe.reader import load_airframe
from bitwing.errors import InputError
from bitwing.verify.cases import edge_cases, random_cases
from bitwing.verify.catalogue import general_operations, part_operations
from bitwing.verify.loads import airframe_operations
from bitwing.verify.operation import Case, ExactOperation, Operation
from bitwing_core.baked import BakedAirframe

# An exact case takes the board about this many times as long as a flight case.
EXACT_COST = 20
TIERS = ("flight", "exact")


class Subject(NamedTuple):
    """An operation, with its airframe and the name or path by which the user knows that."""

    label: str
    airframe: BakedAirframe
    operation: Operation


class Job(NamedTuple):
    subject: Subject
    cases: Iterable[Case]
    size: int


def _tier(operation: Operation) -> str:
    return TIERS[isinstance(operation, ExactOperation)]


def subjects(
    labels: Sequence[str], names: Sequence[str] = (), part: str | None = None
) -> list[Subject]:
    """Each airframe's operations, kept to those with one of `names`, or in a tier of that name."""
    found: list[Subject] = []
    for label in labels:
        described = load_airframe(label)
        airframe = bake(described)
        operations = [] if found else list(general_operations())
        for each in airframe.parts:
            operations += [*part_operations(each), *airframe_operations(described, each)]
        found += [Subject(label, airframe, operation) for operation in operations]
    return select(found, names, part)


def select(found: list[Subject], names: Sequence[str], part: str | None) -> list[Subject]:
    """Those that `--operation` and `--part` name."""
    if part is not None:
        parts = dict.fromkeys(s.operation.part.name for s in found if s.operation.part)
        if part not in parts:
            raise InputError(f"there is no part {part!r}; choose from {', '.join(parts)}")
        found = [s for s in found if s.operation.part and s.operation.part.name == part]
    known = dict.fromkeys(key for s in found for key in (_tier(s.operation), s.operation.name))
    for name in names:
        if name not in known:
            raise InputError(f"there is no operation {name!r} here; choose from {', '.join(known)}")
    return [s for s in found if not names or {s.operation.name, _tier(s.operation)} & set(names)]


def seeded_jobs(chosen: list[Subject], total: int, seed: int) -> list[Job]:
    """Every edge, then random cases until there are `total`."""
    edges = [edge_cases(subject.operation) for subject in chosen]
    weights = [
        (1 if _tier(subject.operation) == "exact" else EXACT_COST)
        * bool(subject.operation.inputs or subject.operation.is_sequence)
        for subject in chosen
    ]
    spare = max(total - sum(map(len, edges)), 0)
    marks = [spare * share // max(sum(weights), 1) for share in itertools.accumulate([0, *weights])]
    jobs = []
    for subject, fixed, (start, end) in zip(chosen, edges, itertools.pairwise(marks), strict=True):
        operation = subject.operation
        part = operation.part.name if operation.part else ""
        chooser = random.Random(f"{seed} {subject.airframe.name} {part} {operation.name}")
        cases = itertools.chain(fixed, random_cases(operation, end - start, chooser))
        jobs.append(Job(subject, cases, len(fixed) + end - start))
    return jobs


def sampled_jobs(chosen: list[Subject], each: int) -> list[Job]:
    """A quick check: about this many cases an operation, edges and random ones mixed."""
    jobs = []
    for subject in chosen:
        chooser, edges = random.Random(0), edge_cases(subject.operation)
        in_order = subject.operation.is_sequence
        cases = edges if in_order else chooser.sample(edges, min(len(edges), each // 2))
        cases += random_cases(subject.operation, each // 2, chooser)
        jobs.append(Job(subject, cases, len(cases)))
    return jobs
