"""What `bitwing stand` prints and plots."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from bitwing.errors import InputError
from bitwing.measured.report import Report, floats, rms
from bitwing.output import PLOT_POINTS, Floats, Panel
from bitwing.readers.fitting.judge import PoorFit, is_stuck
from bitwing.readers.fitting.stand_fit import (
    Stand,
    Sweep,
    drive_of,
    fit_expo,
    left_out,
    throttle_sweep,
    thrusts_at,
    zero_notes,
    zeroed,
)
from bitwing.readers.fitting.stand_speed import SquareLaw, square_law, values_at
from bitwing.readers.stand_columns import SCALE
from bitwing.readers.stands import StandLog
from bitwing.readers.stated import diameter_notes

_N_PER_GF = 0.00980665
_USUAL_THRUST_COEFFICIENTS = (0.02, 0.5)
_ROTOR_TABLE = "# In a rotor's table:"


def stand_report(title: str, log: StandLog, diameter_m: float | None, density: float) -> Report:
    """Every fit that the log has columns for, in air of this density in kg/m^3. Raises PoorFit."""
    stand = zeroed(log)
    if stand.by_speed.fault:
        raise stand.by_speed.fault
    facts = dict.fromkeys(("thrust_expo", "thrust_n_per_rpm2", "thrust_coefficient", "drive"))
    report = Report(title, facts, [], list(stand.notes), [], [])
    if diameter_m:
        report.notes.extend(diameter_notes(log.diameter_m, diameter_m))
    elif log.diameter_m:
        diameter_m = float(log.diameter_m)
    fitted_rows = _against_speed(report, stand, diameter_m, density)
    fitted_rows += _against_throttle(report, stand, density)
    readings = [thrust for thrust in stand.thrust if thrust is not None]
    most = max(values_at(stand.thrust, fitted_rows) or readings) / SCALE
    report.facts.update(rows=log.readings, rotors=stand.by_speed.rotors, max_thrust_n=most)
    channels = (log.thrust, log.torque, stand.by_speed.speed, log.throttle, log.voltage)
    report.summary[:0] = [
        f"{log.readings:,} readings, greatest thrust {most:.4g} N ({most / _N_PER_GF:.4g} gf)",
        f"columns: {'; '.join(channel.title for channel in channels if channel.values)}",
    ]
    if not report.panels:
        points = _points(floats(range(len(readings))), floats(readings) / SCALE)
        report.panels.append(Panel("thrust, N", {"data": points}, "reading"))
    return report


def _points(x: Floats, y: Floats, style: str = "o") -> tuple[Floats, Floats, str]:
    stride = len(x) // PLOT_POINTS + 1
    return x[::stride], y[::stride], style


def _add_residuals(
    report: Report, key: str, x_label: str, x: Floats, thrust: Floats, fitted: Floats
) -> None:
    errors = thrust - fitted
    typical = rms(errors)
    worst = float(np.abs(errors).max())
    report.facts.update({f"{key}_residual_rms_n": typical, f"{key}_residual_max_n": worst})
    order = np.argsort(x)
    lines = {"data": _points(x, thrust), "fit": _points(x[order], fitted[order], "-")}
    report.panels.append(Panel("thrust, N", lines, x_label))
    report.panels.append(Panel("residual, N", {"residual": _points(x, errors)}, x_label))
    share = typical / thrust.max()
    report.summary.append(
        f"  residual {typical:.2g} N RMS ({share:.1%} of the greatest), {worst:.2g} N at worst"
    )


def _in_si(values: Sequence[int]) -> Floats:
    return floats(values) / SCALE


def _against_speed(
    report: Report, stand: Stand, diameter_m: float | None, density: float
) -> list[int]:
    """Adds the fits against speed, and returns the rows that they use."""
    law = stand.by_speed.law
    if law is None:
        report.notes.append("The log has no speed, so there is no fit against rpm.")
        return []
    factor = float(law.factor / stand.by_speed.rotors)
    report.facts["thrust_n_per_rpm2"] = factor / 3600
    report.summary.append(f"thrust = {factor / 3600:.4g} N x rpm^2")
    speed = _in_si(values_at(stand.by_speed.speed.values, law.used))
    thrust = _in_si(values_at(stand.thrust, law.used))
    _add_residuals(report, "rpm", "speed, rpm", 60 * speed, thrust, factor * speed**2)
    report.notes.extend(
        left_out(stand.log, stand.thrust, law.used, law.glitches, "thrust against speed")
    )
    if diameter_m is None:
        report.notes.append("Give --diameter-in or --diameter-mm for the rotor's coefficients.")
        return list(law.used)
    found = {"thrust_coefficient": factor / (density * diameter_m**4)}
    low, high = _USUAL_THRUST_COEFFICIENTS
    if not low < found["thrust_coefficient"] < high:
        report.notes.append(
            f"Propellers have thrust coefficients of {low} to {high}; "
            "check the diameter, the units and the stand's count of poles."
        )
    if torque := _torque_law(report, stand):
        per_rotor = float(torque.factor / stand.by_speed.rotors)
        found["torque_coefficient"] = per_rotor / (density * diameter_m**5)
    report.facts.update(found)
    report.toml.extend([_ROTOR_TABLE, f"diameter_mm = {diameter_m * 1000:.6g}"])
    report.toml.extend(f"{key} = {value:.5g}" for key, value in found.items())
    return list(law.used)


def _torque_law(report: Report, stand: Stand) -> SquareLaw | None:
    torque = stand.log.torque
    if not torque.values:
        return None
    speeds = stand.by_speed.speed.values
    turning = [q for q, speed in zip(torque.values, speeds, strict=True) if speed and q is not None]
    try:
        law = square_law(stand.log, stand.by_speed.speed, torque)
    except PoorFit:
        if not is_stuck(turning):
            raise
        law = None
    if law is None:
        report.notes.append(f"{torque.title!r} is left out: its sensor seems dead.")
        return None
    # Its sign only tells the propeller's hand.
    report.notes.extend(zero_notes(law.zero._replace(sign=1), "torque", "N m"))
    report.notes.extend(
        left_out(stand.log, torque.values, law.used, law.glitches, "torque against speed")
    )
    return law


def _against_throttle(report: Report, stand: Stand, density: float) -> list[int]:
    """Adds the fits against throttle, and returns the rows that they use."""
    rows: list[int] = []
    try:
        sweep = throttle_sweep(stand)
        expo = fit_expo(stand.log, sweep)
        rows = list(compress(sweep.rows, sweep.kept))
        report.notes.extend(sweep.notes)
        report.facts.update(
            thrust_expo=expo.expo, expo_throttle_min=expo.low, expo_throttle_max=expo.high
        )
        report.summary.append(
            f"ArduPilot: MOT_THST_EXPO {expo.expo:.2f}, fitted over throttles of "
            f"{expo.low:.2f} to {expo.high:.2f} of the highest voltage"
        )
        _add_drive(report, stand.log, sweep, density)
    except PoorFit:
        raise
    except InputError as error:
        lack = str(error).removeprefix(f"{stand.log.place}: ")
        report.notes.append(f"No fit against throttle: {lack}.")
    return rows


def _add_drive(report: Report, log: StandLog, sweep: Sweep, density: float) -> None:
    drive = drive_of(log, sweep)
    saved = {key: float(f"{value:.6g}") for key, value in drive._asdict().items()}
    idle, a, b = saved.values()
    report.facts["drive"] = saved
    report.summary.append(f"throttle x volts = {idle:.4g} + {a:.4g} sqrt(N) + {b:.4g} N")
    volts = list(compress(sweep.volts, sweep.kept))
    thrust = _in_si(list(compress(sweep.thrusts, sweep.kept)))
    fitted = _in_si(thrusts_at(drive, volts))
    _add_residuals(report, "throttle", "throttle times voltage, V", _in_si(volts), thrust, fitted)
    if not report.toml:
        report.toml.append(_ROTOR_TABLE)
    report.toml.extend(
        f"stand.{k} = {v:g}" for k, v in (saved | {"density_kg_m3": density}).items()
    )
