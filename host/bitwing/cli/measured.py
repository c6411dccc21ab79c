"""The commands that read measured data."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from bitwing.cli.common import AsJson, Plot, finish
from bitwing.errors import InputError
from bitwing.units import number
from bitwing_core.exact.fix128 import Fix128

if TYPE_CHECKING:
    from bitwing.measured.report import Report

Inches = Annotated[str | None, typer.Option(metavar="IN", help="The propeller's diameter.")]
Millimetres = Annotated[str | None, typer.Option(metavar="MM", help="Or in millimetres.")]
Reynolds = Annotated[
    str | None,
    typer.Option("--reynolds", "--re", metavar="RE", help="Choose among several polars."),
]


class AngleUnit(StrEnum):
    deg = "deg"
    rad = "rad"


def _positive(option: str, text: str | None, high: int) -> Fix128 | None:
    value = None if text is None else number(option, text, 0, high)
    if value is not None and value < Fix128("0.01"):
        raise InputError(f"{option} is {text}; it must be 0.01 or more")
    return value


def _diameter_m(inches: str | None, millimetres: str | None) -> Fix128 | None:
    if inches and millimetres:
        raise InputError("give --diameter-in or --diameter-mm, not both")
    if size := _positive("--diameter-in", inches, 400):
        return size * 254 / 10_000
    size = _positive("--diameter-mm", millimetres, 10_000)
    return size and size / 1000


def _deliver(report: "Report", picture: Path | None, as_json: bool) -> None:
    from bitwing.output import check_plot_path, plot

    check_plot_path(picture)
    if picture:
        plot(picture, report.title, "", None, report.panels)
    facts = report.facts | {"notes": report.notes, "toml": "\n".join(report.toml)}
    finish(as_json, facts, report.text())


def polar(
    files: Annotated[
        list[Path], typer.Argument(help="XFOIL, XFLR5, airfoiltools, AeroDyn or a plain table.")
    ],
    aspect_ratio: Annotated[str, typer.Option(metavar="AR", help="Of the wing.")] = "8",
    oswald_efficiency: Annotated[str, typer.Option(metavar="E", help="Of the wing.")] = "0.9",
    reynolds: Reynolds = None,
    angle_unit: Annotated[
        AngleUnit | None, typer.Option(help="For a table that does not say.")
    ] = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Turn an aerofoil's polar into a wing's, over the full circle."""
    from bitwing.measured.polar_report import polar_report

    span = _positive("--aspect-ratio", aspect_ratio, 100)
    efficiency = _positive("--oswald-efficiency", oswald_efficiency, 1)
    assert span
    assert efficiency
    chosen = _positive("--reynolds", reynolds, 10**10)
    _deliver(polar_report(files, chosen, span, efficiency, angle_unit), plot, as_json)


def prop(
    files: Annotated[
        list[Path],
        typer.Argument(help="A size such as 5x4.3x3, or UIUC or APC files of one propeller."),
    ],
    diameter_in: Inches = None,
    diameter_mm: Millimetres = None,
    rpm: Annotated[
        str | None, typer.Option(metavar="N", help="Give the still-air coefficients at this speed.")
    ] = None,
    blades: Annotated[
        int | None,
        typer.Option(min=1, max=200, help="How many. Default: the geometry file's, or else 2."),
    ] = None,
    polar: Annotated[
        list[Path] | None, typer.Option(help="The blades' aerofoil, for a geometry file.")
    ] = None,
    reynolds: Reynolds = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Read a propeller's thrust and torque, or work them out from its geometry or its size."""
    from bitwing.readers.propeller_sizes import looks_like_size

    # Unquoted, `5 x 4.3` comes as three words.
    size = " ".join(map(str, files))
    if looks_like_size(size) and not any(map(os.path.isfile, files)):
        from bitwing.measured.size_report import size_report

        if diameter_in or diameter_mm or rpm or polar or reynolds:
            raise InputError(f"{size} is a size and not a file; it takes only --blades and --plot")
        _deliver(size_report(size, blades), plot, as_json)
        return

    from bitwing.measured.prop_report import BladeOptions, prop_report

    diameter = _diameter_m(diameter_in, diameter_mm)
    speed = _positive("--rpm", rpm, 300_000)
    options = BladeOptions(blades, polar or [], _positive("--reynolds", reynolds, 10**10))
    _deliver(prop_report(files, diameter, speed, options), plot, as_json)


def stand(
    file: Annotated[Path, typer.Argument(help="A CSV log with units in its headings.")],
    diameter_in: Inches = None,
    diameter_mm: Millimetres = None,
    density_kg_m3: Annotated[
        str, typer.Option(metavar="RHO", help="Of the air at the stand.")
    ] = "1.225",
    rotors: Annotated[
        int | None, typer.Option(min=1, max=16, help="How many share the measured thrust.")
    ] = None,
    powertrain: Annotated[
        str | None, typer.Option(metavar="LABEL", help="Which to fit, such as B or 2, of several.")
    ] = None,
    pulse_min_us: Annotated[int, typer.Option(min=0, help="The pulse of no throttle.")] = 1000,
    pulse_max_us: Annotated[int, typer.Option(min=1, help="The pulse of full throttle.")] = 2000,
    voltage_v: Annotated[
        str | None, typer.Option(metavar="V", help="The supply, if the log lacks it.")
    ] = None,
    plot: Plot = None,
    as_json: AsJson = False,
) -> None:
    """Fit a thrust stand's log against speed, against throttle and voltage, and its power."""
    from bitwing.measured.stand_report import stand_report
    from bitwing.readers.stands import read_stand

    if pulse_min_us >= pulse_max_us:
        raise InputError("--pulse-max-us must be above --pulse-min-us")
    diameter = _diameter_m(diameter_in, diameter_mm)
    density = _positive("--density-kg-m3", density_kg_m3, 2)
    assert density
    supply = _positive("--voltage-v", voltage_v, 1000)
    log = read_stand(file, rotors, (pulse_min_us, pulse_max_us), supply, powertrain)
    size = float(diameter) if diameter else None
    report = stand_report(file.name, log, size, float(density))
    if report.facts["drive"]:
        report.toml.append(f"stand.pulse_min_us = {pulse_min_us}")
        report.toml.append(f"stand.pulse_max_us = {pulse_max_us}")
    _deliver(report, plot, as_json)


COMMANDS = polar, prop, stand
