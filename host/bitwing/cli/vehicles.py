"""The commands that work on an airframe, with no board."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from bitwing.cli.common import BUNDLED_NAMES, AirframeArgument, AsJson, Plot, Seed, finish
from bitwing.units import number
from bitwing.userfiles import note_outputs

MAX_SECONDS = 1_000_000

Warmer = Annotated[str, typer.Option(metavar="K", help="How much warmer than standard the air is.")]


class EngineChoice(StrEnum):
    auto = "auto"
    python = "python"
    numba = "numba"


def _text(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text)


def new(
    file: Annotated[Path, typer.Argument(help="The airframe file to write.")],
    like: Annotated[
        str | None, _text("NAME", f"{BUNDLED_NAMES}. Default: quad. With --span-mm, its layout.")
    ] = None,
    propeller: Annotated[str | None, _text("SIZE", "Such as 5x4.3x3.")] = None,
    motor: Annotated[str | None, _text("LABEL", 'Such as "2207 1750Kv".')] = None,
    battery: Annotated[str | None, _text("LABEL", 'Such as "4S 1500mAh 100C".')] = None,
    mass_g: Annotated[str | None, _text("G", "Ready to fly, with the battery.")] = None,
    frame_mm: Annotated[str | None, _text("MM", "From a motor to the opposite one.")] = None,
    rotors: Annotated[int | None, _text("N", "On the frame: 4, 6 or 8. Default: 4.")] = None,
    span_mm: Annotated[str | None, _text("MM", "Of a wing, from tip to tip.")] = None,
    wing_area_dm2: Annotated[str | None, _text("DM2", "Default: a guess from the mass.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a commented airframe file: from your parts, or as a copy of a bundled one."""
    parts = propeller, motor, battery, mass_g, frame_mm, rotors, span_mm, wing_area_dm2
    if all(part is None for part in parts):
        from bitwing.airframe.template import new_airframe

        finish(as_json, *new_airframe(file, "quad" if like is None else like))
    else:
        from bitwing.vehicles.from_parts import Order, new_from_parts

        finish(as_json, *new_from_parts(file, Order(like, *parts)))


def show(
    airframe: AirframeArgument,
    altitude_m: Annotated[
        str, typer.Option("--altitude-m", "--altitude", metavar="M", help="Above sea level.")
    ] = "0",
    temperature_offset_k: Warmer = "0",
    as_json: AsJson = False,
) -> None:
    """Print how an airframe hovers or flies."""
    from bitwing.vehicles import show as command

    altitude = number("--altitude-m", altitude_m, -5000, 86000)
    warmer = number("--temperature-offset-k", temperature_offset_k, -100, 100)
    finish(as_json, *command.show(airframe, altitude, warmer))


def simulate(
    airframe: AirframeArgument,
    seconds: Annotated[
        str | None, typer.Option(metavar="S", help="Default: 10, or until a ball lands.")
    ] = None,
    height_m: Annotated[
        str | None, typer.Option(metavar="M", help="Starting height. Default: 500 for aircraft.")
    ] = None,
    rate_hz: Annotated[
        int | None,
        typer.Option(min=1, max=100_000, help="Steps a second. Default: 1000 for aircraft."),
    ] = None,
    wind_m_s: Annotated[str, typer.Option(metavar="M/S", help="Steady wind from the north.")] = "0",
    gust_m_s: Annotated[
        str, typer.Option(metavar="M/S", help="Root mean square of the gusts.")
    ] = "0",
    temperature_offset_k: Warmer = "0",
    seed: Seed = 0,
    csv: Annotated[Path | None, typer.Option(help="Write the flight to this file.")] = None,
    sample_hz: Annotated[
        int, typer.Option(min=1, help="Rows a second, for --csv and --plot.")
    ] = 100,
    plot: Plot = None,
    engine: Annotated[
        EngineChoice, typer.Option(help="Both engines give the same bits.")
    ] = EngineChoice.auto,
    as_json: AsJson = False,
) -> None:
    """Fly an airframe from a trimmed hover or glide, or run a file's wheels, ball or heat."""
    from bitwing.airframe.reader import load_airframe
    from bitwing.output import check_plot_path
    from bitwing.physics.vector import vector
    from bitwing.simulation import scenes

    check_plot_path(plot)
    note_outputs(csv, plot)
    loaded = load_airframe(airframe)
    request = scenes.Request(
        None if seconds is None else number("--seconds", seconds, 0, MAX_SECONDS),
        None if height_m is None else number("--height-m", height_m, 0, 86000),
        rate_hz,
        vector((-number("--wind-m-s", wind_m_s, -100, 100), 0, 0)),
        number("--gust-m-s", gust_m_s, 0, 100),
        number("--temperature-offset-k", temperature_offset_k, -100, 100),
        seed,
        sample_hz,
        csv,
        plot,
        engine.value,
    )
    facts, lines = scenes.simulate(loaded, request)
    finish(as_json, facts, "\n".join(lines))


COMMANDS = new, show, simulate
