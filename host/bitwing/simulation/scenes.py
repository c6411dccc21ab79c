"""What `bitwing simulate` does with each kind of file: a body or wheels, a ball, or heat alone."""

import itertools
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bitwing.airframe.notes import file_notes
from bitwing.airframe.schema import Airframe
from bitwing.console import progress, table_text
from bitwing.errors import InputError
from bitwing.heat.network import NODES, Conditions
from bitwing.heat.stepping import HeatSimulation
from bitwing.jit import Engine
from bitwing.models.shaft import Readout, Shaft
from bitwing.output import Envelope, csv_writer, plot
from bitwing.physics.atmosphere import HIGHEST_M, ZERO_CELSIUS_K, Atmosphere
from bitwing.physics.medium import VACUUM, Environment
from bitwing.physics.vector import ORIGIN, Vector, length, subtract
from bitwing.physics.wind import wind
from bitwing.simulation.heat_report import LISTED_PARTS, carried_heat, temperatures
from bitwing.simulation.shot import Range, launch
from bitwing.simulation.simulation import Simulation
from bitwing.simulation.track import as_floats, fly, temperature_panel
from bitwing.simulation.vehicle import naming_divergence, shaft_key, trimmed_simulation
from bitwing_core.exact.errors import NoConvergence, NoSteadyState
from bitwing_core.exact.fix128 import ZERO, Fix128

Outcome = tuple[dict[str, Any], list[str]]
_USUAL_SECONDS = 10
_USUAL_HEIGHT_M = 500


class Request(NamedTuple):
    """The command's options. None leaves the choice to the scene."""

    seconds: Fix128 | None
    height_m: Fix128 | None
    rate_hz: int | None
    wind_m_s: Vector
    gust_m_s: Fix128
    warmer_k: Fix128
    seed: int
    sample_hz: int
    csv: Path | None
    picture: Path | None
    engine: Engine

    @property
    def duration_s(self) -> Fix128:
        return Fix128(_USUAL_SECONDS) if self.seconds is None else self.seconds

    def every(self, rate_hz: Fix128) -> int:
        return max(int(rate_hz) // self.sample_hz, 1)

    def air(self, airframe: Airframe) -> Environment:
        """The file's air, over the file's ground, with the options' wind and warmth."""
        if airframe.air:
            section = airframe.air.model_copy(update={"altitude_m": airframe.ground_altitude_m})
            return section.model(self.wind_m_s, self.gust_m_s, self.warmer_k, self.seed)
        flow = wind(self.wind_m_s, gust_m_s=self.gust_m_s, seed=self.seed)
        return Atmosphere(airframe.ground_altitude_m, self.warmer_k, flow)


def simulate(airframe: Airframe, request: Request) -> Outcome:
    """The facts, and the lines that tell them."""
    if airframe.ball:
        facts, lines = _shot(airframe, request)
    elif airframe.heat and not (airframe.mass or airframe.wheel):
        facts, lines = _heat_alone(airframe, request)
    else:
        facts, lines = _machine(airframe, request)
    notes = file_notes(airframe)
    if airframe.rotor and not airframe.is_multirotor:
        notes.insert(0, f"{airframe.name} flew with the motor off: no throttle is opened here.")
    facts["notes"] = notes
    return facts, [*lines, *notes, f"State hash: {facts['state_hash']}"]


def _run(simulation: Simulation, steps: int, name: str, request: Request) -> dict[str, Any]:
    simulation.prepare(steps)
    with progress(f"Simulating {steps:,} steps", steps) as advance, naming_divergence(name):
        every = request.every(simulation.rate_hz)
        fly(simulation, steps, every, name, request.csv, request.picture, advance)
    simulation.check_step()
    position, velocity = map(_plain, simulation.motion[:2])
    return {
        "steps": steps,
        "state_hash": simulation.state_hash,
        "position_m": position,
        "velocity_m_s": velocity,
    }


def _plain(value: Any) -> Any:
    if isinstance(value, Fix128):
        return float(value)
    return [_plain(item) for item in value] if isinstance(value, list | tuple) else value


def _named(values: Any) -> dict[str, Any]:
    return {key: _plain(value) for key, value in values._asdict().items()}


def _machine(airframe: Airframe, request: Request) -> Outcome:
    flies = bool(airframe.rotor or airframe.surface)
    height = Fix128(_USUAL_HEIGHT_M if flies or not (airframe.wheel or airframe.plate) else 0)
    if airframe.hull or not airframe.mass:
        height = airframe.water.level_m if airframe.hull else ZERO
    elif request.height_m is not None:
        height = request.height_m
    rate_hz = request.rate_hz or (200 if (airframe.wheel or airframe.plate) and not flies else 1000)
    simulation = trimmed_simulation(
        airframe, height, request.air(airframe), rate_hz, request.engine
    )
    facts = _run(simulation, simulation.steps_in(request.duration_s), airframe.name, request)

    north, east, down = facts["position_m"]
    place = "afloat" if airframe.hull else "on the ground" if down >= 0 else f"{-down:.3f} m up"
    moved = f"{north:z.3f} m north and {east:z.3f} m east of its start"
    where = f", {airframe.name} is {place}, {moved}." if airframe.mass else ":"
    lines = [f"After {facts['steps']:,} steps{where}"]
    for name, readout in _readouts(airframe, simulation).items():
        facts.setdefault("wheels", {})[name] = _named(readout)
        lines.append(f"{name}: {_told(readout)}")
    return facts, lines + carried_heat(facts, simulation)


def _readouts(airframe: Airframe, simulation: Simulation) -> dict[str, Readout]:
    found: dict[str, Readout] = {}
    for key, model in simulation.models.items():
        if isinstance(model, Shaft):
            names = [name for name in airframe.wheel if shaft_key(airframe, name) == key]
            found.update(zip(names, simulation.ask(key, "readouts"), strict=True))
    return found


def _told(wheel: Readout) -> str:
    told = [
        f"{wheel.speed_rad_s:.4g} rad/s",
        f"torque {wheel.torque_nm:.4g} N m",
        f"power {wheel.power_w:.4g} W",
        f"force {length(wheel.force_n):.4g} N",
    ]
    if wheel.tip_speed_ratio is not None:
        told += [
            f"tip-speed ratio {wheel.tip_speed_ratio:.3g}",
            f"Cp {wheel.power_coefficient:.3g}",
        ]
    if wheel.fill_kg:
        told.append(f"water {sum(wheel.fill_kg, ZERO):.4g} kg")
    return ", ".join(told)


def _shot(airframe: Airframe, request: Request) -> Outcome:
    assert airframe.ball
    raised = {} if request.height_m is None else {"height_m": request.height_m}
    start = launch(**dict(airframe.ball.launch) | raised)
    field = Range(
        airframe.ball.model, request.air(airframe), request.rate_hz or 100, request.engine
    )
    landing = field.shot(start)
    steps = field.simulation.steps
    allowed = steps if request.seconds is None else field.simulation.steps_in(request.seconds)
    field.place(start)
    facts = _run(field.simulation, min(steps, allowed), airframe.name, request)
    if allowed < steps:
        north, _, down = facts["position_m"]
        return facts, [
            f"{airframe.name} is still in the air, {north:.2f} m on and {-down:.2f} m up."
        ]
    return facts | _named(landing), [
        f"{airframe.name} carries {landing.carry_m:.2f} m ({landing.carry_m / 0.9144:.1f} yd) in "
        f"{landing.time_s:.2f} s, and lands {landing.right_m:z.2f} m right of the line.",
        f"Apex {landing.apex_m:.2f} m; landing at {landing.speed_m_s:.2f} m/s and "
        f"{np.degrees(float(landing.descent_rad)):.1f} degrees.",
    ]


def _conditions(airframe: Airframe, request: Request) -> Conditions:
    """Above the standard atmosphere there is a vacuum."""
    assert airframe.heat
    heat = airframe.heat
    ground_m = airframe.ground_altitude_m
    altitude = ground_m if heat.altitude_m is None else heat.altitude_m
    air = VACUUM
    flow = ORIGIN
    if altitude <= HIGHEST_M:
        air, flow = request.air(airframe).medium_at(Vector(ZERO, ZERO, ground_m - altitude), ZERO)
    return Conditions(air, subtract(heat.velocity_m_s, flow), altitude, heat.sky)


def _heat_alone(airframe: Airframe, request: Request) -> Outcome:
    heat = airframe.heat
    assert heat
    if any(part.source for part in heat.part.values()):
        raise InputError(
            f"{airframe.name}: a heat part has a source, which needs a flying airframe"
        )
    conditions = _conditions(airframe, request)
    rate_hz = request.rate_hz or 10
    simulation = HeatSimulation(
        heat.parts, heat.links, conditions, rate_hz, heat.order, request.engine
    )
    steps = simulation.steps_in(request.duration_s)
    _step_heat(simulation, steps, airframe.name, request)
    kelvin = {name: simulation.temperatures[name] for name in simulation.temperatures.index}
    facts: dict[str, Any] = {"steps": steps, "state_hash": simulation.state_hash, "steady": None}
    notes = temperatures(facts, kelvin, simulation.overheats())
    steady = {}
    try:
        steady = simulation.steady_state()
        facts["steady"] = {name: float(value) for name, value in steady.items()}
    except (NoSteadyState, NoConvergence) as error:
        notes.append(f"No steady state: {error}.")
    hottest = sorted(heat.part, key=lambda name: -kelvin[f"{name}.core_k"])[:LISTED_PARTS]
    rows = [
        [
            name,
            *(
                f"{table[f'{name}.{node}_k'] - ZERO_CELSIUS_K:.1f}"
                for table in (kelvin, steady)
                if table
                for node in NODES
            ),
        ]
        for name in hottest
    ]
    headings = [
        f"deg C after {request.duration_s} s",
        *NODES,
        *(f"steady {n}" for n in NODES if steady),
    ]
    return facts, [table_text(headings, rows), *notes]


def _step_heat(simulation: HeatSimulation, steps: int, title: str, request: Request) -> None:
    names = list(simulation.temperatures.index)
    kept = Envelope()
    recording = request.csv or request.picture
    stride = request.every(simulation.rate_hz) if recording else max(100_000 // len(names), 1)
    simulation.step(0, steps)
    with (
        progress(f"Simulating {steps:,} steps", steps) as advance,
        csv_writer(request.csv, ["time_s", *names]) as write,
    ):
        for count in itertools.chain(
            [0], (min(stride, steps - at) for at in range(0, steps, stride))
        ):
            simulation.step(count, steps)
            advance(count)
            time_s = simulation.steps / float(simulation.rate_hz)
            row = np.hstack([[[time_s]], as_floats(simulation.temperatures.numbers, len(names))])
            write(row)
            if request.picture:
                kept.add(row)
    if request.picture:
        panels = [temperature_panel(names, kept.rows[:, 1:])]
        plot(request.picture, title, "time, s", kept.rows[:, 0], panels)
