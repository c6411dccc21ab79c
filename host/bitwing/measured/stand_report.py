"""What `bitwing stand` prints and plots."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from bitwing.errors import InputError
from bitwing.measured.report import Report, floats, rms
from bitwing.output import PLOT_POINTS, Floats, Panel
from bitwing.readers.fitting.judge import PoorFit, is_stuck
from bitwing.readers.fitting.stand_fit import (
    DriveFit,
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
from bitwing.readers.fitting.stand_power import PowerFit, fit_power
from bitwing.readers.fitting.stand_speed import SquareLaw, square_law, values_at
from bitwing.readers.stand_columns import SCALE
from bitwing.readers.stands import StandLog
from bitwing.readers.stated import diameter_notes
from bitwing_core.exact.fix128 import Fix128

_N_PER_GF = 0.00980665
_USUAL_THRUST_COEFFICIENTS = (0.02, 0.5)
_ROTOR_TABLE = "# In a rotor's table:"


def stand_report(title: str, log: StandLog, diameter_m: float | None, density: float) -> Report:
    """Every fit that the log has columns for, in air of this density in kg/m^3. Raises PoorFit."""
    stand = zeroed(log)
    if stand.by_speed.fault:
        raise stand.by_speed.fault
    facts = dict.fromkeys(("thrust_expo", "thrust_n_per_rpm2", "thrust_coefficient", "drive"))
    facts |= dict.fromkeys(("power", "max_current_a", "max_power_w"))
    report = Report(title, facts, [], list(stand.notes), [], [])
    if diameter_m:
        report.notes.extend(diameter_notes(log.diameter_m, diameter_m))
    elif log.diameter_m:
        diameter_m = float(log.diameter_m)
    fitted_rows = _against_speed(report, stand, diameter_m, density)
    fitted_rows += _against_throttle(report, stand, density)
    _against_thrust(report, stand, density)
    readings = [thrust for thrust in stand.thrust if thrust is not None]
    most = max(values_at(stand.thrust, fitted_rows) or readings) / SCALE
    report.facts.update(rows=log.readings, rotors=stand.by_speed.rotors, max_thrust_n=most)
    channels = log.thrust, log.torque, stand.by_speed.speed, log.throttle, log.voltage, log.current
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
    report: Report,
    key: str,
    x_label: str,
    x: Floats,
    measured: Floats,
    fitted: Floats,
    quantity: tuple[str, str] = ("thrust", "N"),
) -> None:
    name, unit = quantity
    errors = measured - fitted
    typical = rms(errors)
    worst = float(np.abs(errors).max())
    report.facts[f"{key}_residual_rms_{unit.lower()}"] = typical
    report.facts[f"{key}_residual_max_{unit.lower()}"] = worst
    order = np.argsort(x)
    lines = {"data": _points(x, measured), "fit": _points(x[order], fitted[order], "-")}
    report.panels.append(Panel(f"{name}, {unit}", lines, x_label))
    report.panels.append(Panel(f"residual, {unit}", {"residual": _points(x, errors)}, x_label))
    share = typical / measured.max()
    report.summary.append(
        f"  residual {typical:.2g} {unit} RMS ({share:.1%} of the greatest), "
        f"{worst:.2g} {unit} at worst"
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
        report.notes.append(f"No fit against throttle: {_cause(stand.log, error)}.")
    return rows


def _cause(log: StandLog, error: InputError) -> str:
    return str(error).removeprefix(f"{log.place}: ")


def _paste(report: Report, table: str, fit: dict[str, float], density: float) -> None:
    if not report.toml:
        report.toml.append(_ROTOR_TABLE)
    lines = (fit | {"density_kg_m3": density}).items()
    report.toml.extend(f"{table}.{key} = {value:g}" for key, value in lines)


def _saved(fit: DriveFit | PowerFit) -> dict[str, float]:
    return {key: float(f"{value:.6g}") for key, value in fit._asdict().items()}


def _against_thrust(report: Report, stand: Stand, density: float) -> None:
    """Adds the fit of power. The other fits do not need it, so a poor one is only a note."""
    if not stand.log.current.values:
        return
    try:
        draw = fit_power(stand)
    except InputError as error:
        report.notes.append(f"No fit of power: {_cause(stand.log, error)}.")
        return
    saved = _saved(draw.fit)
    thrust = _in_si(draw.thrusts)
    watts = _in_si(draw.watts)
    most_a = max(draw.amps) / SCALE
    report.facts.update(power=saved, max_current_a=most_a, max_power_w=watts.max())
    report.summary.append(f"greatest current {most_a:.3g} A, greatest power {watts.max():.4g} W")
    curve = "watts = {:.4g} + {:.4g} N + {:.4g} N^1.5 + {:.4g} N^2"
    report.summary.append(curve.format(*saved.values()))
    fitted = floats(draw.fit.power_w(Fix128(each) / SCALE) for each in draw.thrusts)
    _add_residuals(report, "power", "thrust, N", thrust, watts, fitted, ("power", "W"))
    report.notes.extend(draw.notes)
    _paste(report, "power", saved, density)


def _add_drive(report: Report, log: StandLog, sweep: Sweep, density: float) -> None:
    drive = drive_of(log, sweep)
    saved = _saved(drive)
    idle, a, b = saved.values()
    report.facts["drive"] = saved
    report.summary.append(f"throttle x volts = {idle:.4g} + {a:.4g} sqrt(N) + {b:.4g} N")
    volts = list(compress(sweep.volts, sweep.kept))
    thrust = _in_si(list(compress(sweep.thrusts, sweep.kept)))
    fitted = _in_si(thrusts_at(drive, volts))
    _add_residuals(report, "throttle", "throttle times voltage, V", _in_si(volts), thrust, fitted)
    _paste(report, "stand", saved, density)
