"""`bitwing fit`."""

from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from bitwing.console import progress
from bitwing.errors import InputError
from bitwing.logs.flown import Flown
from bitwing.logs.replay import Log, Ticks
from bitwing.report import Report
from bitwing.userfiles import AnyPath, one_command, open_input
from bitwing.vehicles.expected import Expected, ExpectedMultirotor, ExpectedWing


@one_command()
def fit(log: AnyPath, *, airframe: AnyPath | None = None) -> Report:
    """Finds how the aircraft of a log differs from the file that it flew with, or from `airframe`.

    The facts are in SI units. One that the flight did not show is None.
    """
    from bitwing.fit.fitter import Fitter  # SciPy is slow to load.

    name = str(log)
    with open_input(Path(log)) as file:
        opened = Log(file, name)
        fitter = Fitter(opened.flown, name, _expected(opened.flown, name, airframe))

        def read(ticks: Ticks) -> None:
            """A logger adds to one file. A flight with other settings starts the fit anew."""
            nonlocal fitter
            if _identity(ticks.flown) != _identity(fitter.flown):
                fitter = Fitter(ticks.flown, name, _expected(ticks.flown, name, airframe))
            fitter.add(ticks)

        with progress(f"Reading {log}", opened.size) as advance:
            replayed = opened.replay(advance=advance, reader=read)
    if replayed.mismatches:
        raise InputError(f"{log} does not replay, and so cannot be fitted; see `bitwing replay`")
    remarks = []
    if replayed.gaps or replayed.damaged_bytes:
        gaps = "1 gap" if replayed.gaps == 1 else f"{replayed.gaps:,} gaps"
        remarks.append(f"The log has {gaps} and {replayed.damaged_bytes:,} damaged bytes.")
    if fitter.flown is not opened.flown:
        remarks.append("Only the flights since its airframe last changed were used.")
    return fitter.report(remarks)


def _identity(flown: Flown) -> tuple[object, ...]:
    return flown.expected, flown.settings, flown.columns


def _expected(flown: Flown, name: str, airframe: AnyPath | None) -> Expected:
    if flown.version == 1:
        raise InputError(f"{name} is of version 1, which holds too little to fit; log a new flight")
    if airframe is None:
        return _logged(flown, name)
    # Imported here, since a log needs none of the compiler.
    from bitwing.airframe.reader import load_airframe
    from bitwing.vehicles.flyable import bake_aircraft

    vehicle = bake_aircraft(load_airframe(str(airframe))).vehicle
    if (vehicle.kind, vehicle.output_count) != (flown.vehicle, flown.outputs):
        raise InputError(f"{airframe} is not the kind of aircraft that flew {name}")
    expected = vehicle.expected()
    # A wing's demands count from the trims that it flew with, whatever this file's are.
    roll = pitch = 0.0
    with suppress(InputError):
        flew = _logged(flown, name).fitted
        roll, pitch = flew.roll_trim, flew.pitch_trim
    return expected._replace(fitted=expected.fitted._replace(roll_trim=roll, pitch_trim=pitch))


def _logged(flown: Flown, name: str) -> Expected:
    if flown.expected is None:
        raise InputError(f"{name} does not say what its file expected; give that with --airframe")
    try:
        if flown.vehicle == "multirotor":
            return TypeAdapter(ExpectedMultirotor).validate_python(flown.expected)
        return TypeAdapter(ExpectedWing).validate_python(flown.expected)
    except ValidationError:
        raise InputError(
            f"{name} has a heading that a fit cannot use; give its airframe's file with --airframe"
        ) from None
