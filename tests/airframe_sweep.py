"""Values for every key of the airframe schema, and what the desktop does with each file."""

import re
import typing
from contextlib import contextmanager
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import NamedTuple

from pydantic import PlainValidator

from airframe_files import GLIDER, HEXA, OCTO, QUAD, STAND, bundled, edited, saved
from bitwing.airframe.bake import bake, image_of
from bitwing.airframe.fields import Choice, Range, RangeList, Section
from bitwing.airframe.reader import load_airframe
from bitwing.airframe.schema import Airframe
from bitwing.errors import InputError
from bitwing.hil.flight import Flight
from bitwing.hil.loop import HELD_TICKS
from bitwing.hil.scenario import load_scenario
from bitwing.physics.medium import SEA_LEVEL_AIR
from bitwing.simulation.performance import sheet
from bitwing.vehicles.flyable import Aircraft, bake_for_board, parts_of
from bitwing.vehicles.kinds import flight_notes
from bitwing.verify import plan
from bitwing.verify.catalogue import part_operations
from bitwing.verify.loads import airframe_operations
from bitwing.verify.run import Tally
from bitwing.verify.ticks import tick_operation
from bitwing_core.control import layout as at
from bitwing_core.exact.errors import ModelError
from workbench import CHANNELS

POLAR = "alpha_deg CL CD\n-10 -0.8 0.03\n0 0.25 0.01\n10 1.25 0.02\n14 1.4 0.04\n18 1.1 0.15\n"
_BLADES = {"count": 2, "area_m2": 0.002, "pitch_deg": 12}
_POLAR = {"files": "polar.txt"}
_WHEEL = {"axis": [1, 0, 0], "radius_m": 0.05, "inertia_kg_m2": 0.001}
_HEAT_PART = {"heat_capacity_j_k": 100, "area_m2": 0.01, "skin_conductance_w_k": 1}
_BUCKETS = {"count": 4, "capacity_kg": 0.01, "fill_rate_kg_s": 0.001}
_BUCKETS |= {"fill_angle_deg": 30, "fill_width_deg": 30, "pour_angle_deg": 160}
_PARAMETRIC = ("section_lift_slope_per_rad", "zero_lift_angle_rad", "stall_angle_rad")
_PARAMETRIC += ("stall_transition_rad", "zero_lift_drag_coefficient")
_NO_COEFFICIENTS = dict.fromkeys(
    f"rotor.main.{key}" for key in ("sweep", "thrust_coefficient", "torque_coefficient")
)
_OTHER_WIRING = {"pitot": {"part": "ms4525do", "sda": 2, "scl": 3}, "servos": {"pins": [6]}}
_GPS = {
    "barometer": {"part": "dps310", "sda": 20, "scl": 21},
    "gps": {"part": "ublox", "rx": 1, "tx": 28},
    "compass": {"part": "qmc5883l", "sda": 20, "scl": 21},
}
_HIL_TICKS = 5
_SETTINGS = {
    "control.sensors": {},
    "control.gains": {axis: {} for axis in CHANNELS[:3]},
    "control.radio": {channel: {} for channel in CHANNELS},
}

AIRCRAFT = {
    name: edited(table, _SETTINGS)
    for name, table in {"quad": QUAD, "glider": GLIDER, "hexa": HEXA, "octo": OCTO}.items()
}


def _bladed(**blades):
    return edited(QUAD, _NO_COEFFICIENTS | {"rotor.main.blades": _BLADES | blades})


def _wheeled(**wheel):
    return edited(QUAD, {"wheel.fan": _WHEEL | wheel})


# Between them, these hold each table that the plain aircraft lack.
EXTRAS = {
    "stand": edited(AIRCRAFT["quad"], {"rotor.main.stand": STAND}),
    "measured power": edited(QUAD, {"rotor.main.power": {"watts_per_n": 10, "watts_per_n2": 1}}),
    "blades": _bladed(),
    "blade polar": _bladed(polar=_POLAR),
    "blade polars": _bladed(polars=[_POLAR]),
    "wing polar": edited(
        AIRCRAFT["glider"],
        {f"surface.wing.{key}": None for key in _PARAMETRIC} | {"surface.wing.polar": _POLAR},
    ),
    "flaperons and downwash": edited(bundled("dlg"), _SETTINGS),
    "five-inch's wiring": edited(QUAD, {"board": bundled("five-inch")["board"]}),
    "other wiring": edited(QUAD, {"board": _OTHER_WIRING}),
    "navigation": edited(
        QUAD, {"control.navigation": True, "control.navigator": {}, "board": _GPS}
    ),
    "fitted": edited(QUAD, {"fitted": {}}),
    "air": edited(QUAD, {"air": {}, "water": {}}),
    "hull": edited(QUAD, {"hull.drag_area_m2": [0.01, 0.01, 0.01]}),
    "lumped wheel": _wheeled(
        lumped={"thrust_coefficient": 0.8, "power_coefficient": 0.3, "tip_speed_ratio": 4}, shaft={}
    ),
    "bladed wheel": _wheeled(blades=_BLADES),
    "wheel polar": _wheeled(blades=_BLADES | {"polar": _POLAR}),
    "wheel polars": _wheeled(blades=_BLADES | {"polars": [_POLAR]}),
    "paddles": _wheeled(paddles={"count": 4, "area_m2": 0.001, "depth_m": 0.01}),
    "buckets": edited(_wheeled(buckets=_BUCKETS, shaft="axle"), {"shaft.axle": {}}),
    "plate": edited(
        QUAD, {"plate.oar": {"area_m2": 0.001, "normal": [1, 0, 0], "stroke_m_s": [1, 0, 0]}}
    ),
    "heat": edited(
        QUAD,
        {
            "heat.part": {"a": _HEAT_PART, "b": dict(_HEAT_PART)},
            "heat.link": [{"between": ["a", "b"], "conductance_w_k": 1}],
        },
    ),
}


class Key(NamedTuple):
    """`allowed` is a Range, a RangeList, or a list of all its values."""

    path: tuple
    allowed: object
    given: object


def _within(annotation):
    """A type, and all the types and notes inside it."""
    yield annotation
    for argument in typing.get_args(annotation):
        yield from _within(argument)


def _section_in(field):
    kinds = (kind for kind in _within(field.annotation) if isinstance(kind, type))
    return next((kind for kind in kinds if issubclass(kind, Section)), None)


def _allowed(field):
    """None for a name, a file or a table."""
    for note in field.metadata:
        if isinstance(note, PlainValidator) and isinstance(note.func, Range | RangeList):
            return note.func
        if isinstance(note, PlainValidator) and isinstance(note.func, Choice):
            return list(note.func.words)
    if typing.get_origin(field.annotation) is typing.Literal:
        return list(typing.get_args(field.annotation))
    if field.annotation is bool:
        return [False, True]
    ends = [getattr(note, end, None) for note in field.metadata for end in ("ge", "le")]
    return [end for end in ends if end is not None] or None


def schema_keys(section=Airframe, path=()):
    """The dotted name of every key that takes numbers or a choice."""
    for name, field in section.model_fields.items():
        if inner := _section_in(field):
            yield from schema_keys(inner, (*path, name))
        elif _allowed(field):
            yield ".".join((*path, name))


def keys_of(table, section=Airframe, path=(), names=()):
    """Those of the schema's keys whose tables this file has, each by its name in the schema."""
    for name, field in section.model_fields.items():
        given = table.get(name)
        if inner := _section_in(field):
            if isinstance(given, list):
                tables = [((name, n), each) for n, each in enumerate(given)]
            elif typing.get_origin(field.annotation) is dict:
                tables = [((name, n), each) for n, each in (given or {}).items()]
            else:
                tables = [((name,), given)] if isinstance(given, dict) else []
            for steps, each in tables:
                yield from keys_of(each, inner, (*path, *steps), (*names, name))
        elif allowed := _allowed(field):
            yield ".".join((*names, name)), Key((*path, name), allowed, given)


def _decimal(value, span):
    """Rounded towards the middle of the range, so that an end stays within it."""
    rounding = ROUND_CEILING if value < (span.low + span.high) / 2 else ROUND_FLOOR
    return Context(30, rounding).divide(value.numerator, value.denominator)


def _ends(span):
    low = span.low + (span.high - span.low) / 10**6 if span.above else span.low
    return [_decimal(end, span) for end in sorted({low, span.high, max(low, Fraction(0))})]


def _length(key):
    """A column is as long as its table, and a list of servos has the glider's four."""
    return key.allowed.length or len(key.given or range(4))


def end_values(key, each_axis=False):
    """Both ends and zero, or every choice. With `each_axis`, a list's entries also go singly."""
    if isinstance(key.allowed, list):
        return key.allowed
    if isinstance(key.allowed, Range):
        return _ends(key.allowed)
    length = _length(key)
    values = [[end] * length for end in _ends(key.allowed.each)]
    span = key.allowed.each
    usual = (
        key.given or [0 if span.low <= 0 else _decimal((span.low + span.high) / 2, span)] * length
    )
    for n in range(length if each_axis else 0):
        values += [[*usual[:n], end, *usual[n + 1 :]] for end in _ends(key.allowed.each)]
    return values


def _random_number(span, chooser):
    """An end, or anywhere between; or, as most ranges are of many decades, nearer to zero."""
    kind = chooser.random()
    if kind < 0.25:
        return chooser.choice(_ends(span))
    value = span.low + (span.high - span.low) * Fraction(chooser.randrange(1, 10**6), 10**6)
    if kind < 0.6:
        value = min(max(value / 10 ** chooser.randrange(1, 6), span.low), span.high)
    return _decimal(value, span)


def random_value(key, chooser):
    if isinstance(key.allowed, list):
        return chooser.choice(key.allowed)
    if isinstance(key.allowed, Range):
        return _random_number(key.allowed, chooser)
    return [_random_number(key.allowed.each, chooser) for _ in range(_length(key))]


# What a refusal may say if it names no key and no table. Each is a way not to be an aircraft.
_CAUSES = ["cannot hover", "no surface lifts upwards", "drop the angle unit", "it is unstable"]
_KEY_NAMES = {name.rpartition(".")[2] for name in schema_keys()}
_EXPLAINED = re.compile("|".join([r"\[\w+[].]", *_CAUSES, *(k for k in _KEY_NAMES if "_" in k)]))


def walk(table, desktop, folder, chooser, steps, within=""):
    """Changes one random key after another, keeping each change with which it still flies.

    Yields each file's changes and refusals. `within` is the start of the keys' names.
    """
    keys = [key for name, key in keys_of(table) if name.startswith(within)]
    kept = {}
    for _ in range(steps):
        key = chooser.choice(keys)
        changes = kept | {key.path: random_value(key, chooser)}
        refusals = desktop.run(folder, table, changes)
        if not refusals:
            kept = changes
        yield changes, refusals


class Desktop:
    """Does to a file what `flash`, `build`, `show` and `hil` do before or without a board.

    Any fault is raised. What gives the same block as an earlier file is not run again. Without
    `simulate`, it leaves out `show` and `hil`, which take the longest.
    """

    def __init__(self, cases=100, simulate=True):
        self._cases = cases
        self._simulate = simulate
        self._seen = set()
        self.refusals = {}

    def run(self, folder, table, changes):
        """Returns each stage that refused the changed file, with its message."""
        (folder / _POLAR["files"]).write_text(POLAR)
        self.refusals = {}
        try:
            self._run(saved(folder, table, changes))
            for message in self.refusals.values():
                assert _EXPLAINED.search(message), f"no key or cause in: {message}"
        except Exception as error:
            error.add_note(f"With the changes {changes}")
            raise
        return self.refusals

    def _run(self, path):
        with self._stage("load"):
            airframe = load_airframe(path)
            with self._stage("show"):
                flight_notes(airframe)
                if self._simulate:
                    sheet(airframe, SEA_LEVEL_AIR)
            with self._stage("kernels"):
                self._check_kernels(airframe)
                with self._stage("tick"):
                    baked = bake_for_board(airframe)
                    image_of(parts_of(baked))
                    if isinstance(baked, Aircraft):
                        self._check_tick(baked)
                    if isinstance(baked, Aircraft) and self._simulate:
                        with self._stage("hil"):
                            self._fly(baked)

    @contextmanager
    def _stage(self, name):
        try:
            yield
        except (InputError, ModelError) as error:
            self.refusals[name] = str(error)

    def _is_new(self, *facts):
        new = facts not in self._seen
        self._seen.add(facts)
        return new

    def _check_kernels(self, airframe):
        baked = bake(airframe)
        for part in baked.parts:
            if self._is_new(bytes(part.block), *part.bits.values()):
                operations = [*part_operations(part), *airframe_operations(airframe, part)]
                subjects = [plan.Subject("", baked, operation) for operation in operations]
                for job in plan.sampled_jobs(plan.select(subjects, ["flight"], None), self._cases):
                    operation = job.subject.operation
                    worst = max(operation.error(c, operation.answer(c)) or 0 for c in job.cases)
                    assert worst <= operation.bound, f"{operation.name} is {worst:.2g} off"

    def _check_tick(self, aircraft):
        if self._is_new(aircraft.tick.seal, bytes(aircraft.new_block())):
            operation = tick_operation(aircraft)
            (job,) = plan.sampled_jobs([plan.Subject("", aircraft.baked, operation)], self._cases)
            modes, tally = set(), Tally(operation)
            for number, case in enumerate(job.cases):
                tally.add_errors(operation.errors(case, operation.answer(case)), number)
                modes.add(operation.block[at.MODE])
            assert at.ARMED in modes, "the made-up flight never armed"
            assert (bool(tally.errors), tally.too_far) == (True, [])

    def _fly(self, aircraft):
        flight = Flight(aircraft, load_scenario(aircraft.vehicle.default_scenario), 0)
        modes = [
            mode for each in flight.fly(HELD_TICKS + _HIL_TICKS) for mode in each.signals["mode"]
        ]
        # hil starts with the mode switch low.
        is_by_hand = aircraft.vehicle.airframe.control.radio.mode.low == "manual"
        assert modes[HELD_TICKS] == (at.MANUAL if is_by_hand else at.ARMED), "it did not arm in hil"
