"""Writes docs/api.md from the docstrings. It parses the source, since board code needs a board."""

import ast
from collections.abc import Iterator
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "api.md"
_FOLDERS = {"bitwing": "host", "bitwing_core": "shared", "bitwing_board": "firmware"}
Definition = ast.FunctionDef | ast.ClassDef

# Under each heading: modules and their public names. With no names, it is all of `__all__`.
PUBLIC = {
    "Commands and tests": {
        "bitwing.commands": "",
        "bitwing.deploy.testing": "BoardUnderTest",
    },
    "Airframes": {
        "bitwing.airframe.reader": "load_airframe",
        "bitwing.airframe.bake": "bake",
        "bitwing_core.baked": "BakedAirframe Part",
        "bitwing.vehicles.flyable": "bake_aircraft",
    },
    "Writing kernels and ticks": {
        "bitwing.kernels": "",
        "bitwing.batch": "",
    },
    "On the board": {
        "bitwing_board": "",
        "bitwing_core.flight": "",
        "bitwing_core.flight.heat": "winding_temperature",
        "bitwing_core.scales": "Scale",
        "bitwing_board.own": "Interface",
        "bitwing_board.exact": "exact_model",
        "bitwing_board.loop": "FlightLoop",
        "bitwing_board.protocols": "Sensor SlowSensor Outputs Watchdog Reporter LogPort Device",
    },
    "The exact tier": {
        "bitwing": "",
    },
    "The simulator": {
        "bitwing.simulation.simulation": "Simulation",
        "bitwing.simulation.vehicle": "trimmed_simulation",
        "bitwing.simulation.glide": "Glider",
        "bitwing.simulation.cruise": "steady_thrust",
        "bitwing.models.protocol": "Load",
        "bitwing.physics.vector": "Vector vector scale ORIGIN",
        "bitwing.physics.mass": "mass_part mass_properties",
        "bitwing.physics.body": "RigidBody",
        "bitwing.physics.atmosphere": "Atmosphere",
        "bitwing.physics.humid": "humid_air",
        "bitwing.physics.medium": "SEA_LEVEL_AIR",
        "bitwing.physics.wind": "wind FlowField",
    },
    "Blades, a ball and heat": {
        "bitwing.models.blades": "single_station many_stations",
        "bitwing.models.blade_polar": "function_polar",
        "bitwing.models.lumped": "fit_lumped",
        "bitwing.simulation.operating_point": "WindTunnel",
        "bitwing.models.ball": "ball",
        "bitwing.simulation.shot": "Range launch",
        "bitwing.heat.network": "HeatPart HeatLink Conditions",
        "bitwing.heat.stepping": "HeatSimulation",
    },
    "The virtual Pico": {
        "bitwing.deploy.wired_pico": "Parts wired_pico",
        "bitwing.virtual.pico.chip": "powered_pico",
        "bitwing.virtual.pico.harness": "Harness",
        "bitwing.virtual.pico.port": "served",
    },
}
# The modules of `bitwing_board.drivers`. Their methods are those of `bitwing_board.protocols`.
DRIVERS = {
    "icm42688": "ICM42688",
    "mpu6050": "MPU6050",
    "bmp280": "BMP280",
    "dps310": "DPS310",
    "ms4525do": "MS4525DO",
    "qmc5883l": "QMC5883L",
    "ublox": "UBlox",
    "crsf": "CRSF",
    "sbus": "SBUS",
    "ibus": "IBus",
    "pins": "PulseOutputs BatteryDivider PicoWatchdog",
    "dshot": "DShot",
    "wing_outputs": "ServosAndDShot",
    "watchdog": "Watchdog",
    "beeper": "Beeper",
    "wing_beeper": "WingBeeper",
    "telemetry": "Telemetry",
    "wing_telemetry": "WingTelemetry",
    "spi": "SpiDevice",
    "pico_spi": "PicoSpiDevice",
    "pico_i2c": "PicoI2c",
    "pico_uart": "PicoListener PicoLog",
    "pico_port": "PicoPort",
}
_INTRODUCTION = """\
# Python API

`make docs` writes this page from the docstrings. Each module links to its source, which has the
types and the rest of each docstring. A name's ending is its unit, and other quantities are in SI.
Axes are forward, right and down in a body, and north, east and down in the world.

A [flight kernel](kernels.md) takes and gives words: its summary names the scale of each.
A tick's [records](signals.md) and [stages](own-tick.md#the-stages) have pages of their own.
"""


class NoSummaryError(Exception):
    """A public name has no docstring that starts with a sentence on a line of its own."""


class _Found(NamedTuple):
    """A function or a class, and the module that defines it."""

    module: str
    node: Definition


def _path(module: str) -> Path:
    folder = ROOT.joinpath(_FOLDERS[module.partition(".")[0]], *module.split("."))
    return folder / "__init__.py" if folder.is_dir() else folder.with_suffix(".py")


@cache
def _statements(module: str) -> list[ast.stmt]:
    return ast.parse(_path(module).read_text()).body


def names_of(module: str, listed: str) -> list[str]:
    """Its public names: those that are listed, or else those of its `__all__`."""
    if listed:
        return listed.split()
    for statement in _statements(module):
        match statement:
            case ast.Assign([ast.Name("__all__")], names):
                return list(ast.literal_eval(names))
    raise LookupError(f"{module} has no __all__")


def _find(module: str, name: str) -> _Found | None:
    """Follows imports to a function or a class of ours. Anything else is None."""
    imported, _, inner = name.partition(".")
    for statement in _statements(module):
        if isinstance(statement, Definition) and statement.name == name:
            return _Found(module, statement)
        if isinstance(statement, ast.ImportFrom) and str(statement.module).startswith("bitwing"):
            for alias in statement.names:
                if (alias.asname or alias.name) != imported:
                    continue
                if inner:
                    return _find(f"{statement.module}.{alias.name}", inner)
                return _find(str(statement.module), alias.name)
    return None


def _members(found: _Found) -> dict[str, ast.FunctionDef]:
    """A class's methods, with those that it inherits from a class of ours."""
    if isinstance(found.node, ast.FunctionDef):
        return {}
    members: dict[str, ast.FunctionDef] = {}
    for base in found.node.bases:
        if parent := _find(found.module, ast.unparse(base)):
            members |= _members(parent)
    methods = [each for each in found.node.body if isinstance(each, ast.FunctionDef)]
    return members | {each.name: each for each in methods}


def _parameters(function: ast.FunctionDef) -> str:
    """Without `self` and the annotations."""
    parameters = deepcopy(function.args)
    for each in ast.walk(parameters):
        if isinstance(each, ast.arg):
            each.annotation = None
    return ast.unparse(parameters).removeprefix("self").removeprefix(", ")


def _field(field: ast.AnnAssign) -> str:
    name = ast.unparse(field.target)
    return f"{name}={ast.unparse(field.value)}" if field.value else name


def _call(name: str, found: _Found) -> str:
    """How it is called, or only its name if it is not called."""
    node = found.node
    if isinstance(node, ast.FunctionDef):
        is_property = any(ast.unparse(each).endswith("property") for each in node.decorator_list)
        return name if is_property else f"{name}({_parameters(node)})"
    if constructor := _members(found).get("__init__"):
        return f"{name}({_parameters(constructor)})"
    if "NamedTuple" in map(ast.unparse, node.bases):
        fields = [_field(each) for each in node.body if isinstance(each, ast.AnnAssign)]
        return f"{name}({', '.join(fields)})"
    return name


def _row(name: str, found: _Found) -> str:
    summary = (ast.get_docstring(found.node) or "").partition("\n")[0]
    if not summary.endswith("."):
        raise NoSummaryError(f"{found.module}: {name} needs a summary line")
    summary = summary.replace("|", r"\|")
    return f"| `{_call(name, found)}` | {summary} |"


def _rows(name: str, found: _Found) -> Iterator[str]:
    yield _row(name, found)
    for member, method in _members(found).items():
        if not member.startswith("_"):
            yield _row(f"{name}.{member}", _Found(found.module, method))


def _link(module: str, text: str) -> str:
    return f"[`{text}`](../{_path(module).relative_to(ROOT).as_posix()})"


def _module_lines(module: str, listed: str) -> Iterator[str]:
    named = {name: _find(module, name) for name in names_of(module, listed)}
    yield from (f"### {_link(module, module)}", "")
    if rows := [row for name, found in named.items() if found for row in _rows(name, found)]:
        yield from ("| Name | Summary |", "|---|---|", *rows, "")
    if others := [f"`{name}`" for name, found in named.items() if not found]:
        yield from (f"Values: {', '.join(others)}.", "")


def _driver_lines() -> Iterator[str]:
    yield from ("## Drivers", "")
    yield "These are in `bitwing_board.drivers`. [The flight loop](flight-loop.md#drivers) says how"
    yield "they fit together. For a file with a `[board]`, `flash` writes `bitwing_board.wiring`,"
    yield "whose `flight_loop(more_sensors=None)` gives a `FlightLoop` with them in place."
    yield from ("", "| Module | Name | Summary |", "|---|---|---|")
    for short, listed in DRIVERS.items():
        module = f"bitwing_board.drivers.{short}"
        for name in listed.split():
            found = _find(module, name)
            assert found, f"{module} has no {name}"
            yield f"| {_link(module, short)} {_row(name, found)}"
    yield ""


def page() -> str:
    """Its text. Raises `NoSummaryError` for a public name that lacks a summary line."""
    lines = [_INTRODUCTION]
    for heading, modules in PUBLIC.items():
        lines += [f"## {heading}", ""]
        for module, listed in modules.items():
            lines += _module_lines(module, listed)
    return "\n".join([*lines, *_driver_lines()])


if __name__ == "__main__":
    PAGE.write_text(page())
