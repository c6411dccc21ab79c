"""What `bitwing stand` prints and plots."""

import numpy as np

from bitwing.errors import InputError
from bitwing.measured.report import Report, floats, rms
from bitwing.measured.stand_fit import DriveFit, fit_drive, fit_expo, running, square_law
from bitwing.output import PLOT_POINTS, Floats, Panel
from bitwing.readers.stands import SCALE, StandLog


def stand_report(title: str, log: StandLog, diameter_m: float | None, density: float) -> Report:
    most = max(log.thrust) / SCALE
    facts = dict.fromkeys(("thrust_expo", "thrust_n_per_rpm2", "thrust_coefficient", "drive"))
    facts |= {"rows": len(log.thrust), "rotors": log.rotors, "max_thrust_n": most}
    summary = [
        f"{len(log.thrust):,} readings, greatest thrust {most:.4g} N ({most / 0.00980665:.4g} gf)"
    ]
    report = Report(title, facts, summary, list(log.notes), [], [])
    _against_speed(report, log, diameter_m, density)
    try:
        expo = fit_expo(log)
        facts.update(thrust_expo=expo.expo, expo_throttle_min=expo.low, expo_throttle_max=expo.high)
        summary.append(
            f"ArduPilot: MOT_THST_EXPO {expo.expo:.2f}, fitted over throttles of "
            f"{expo.low:.2f} to {expo.high:.2f} of the highest voltage"
        )
        _against_throttle(report, log, fit_drive(log), density)
    except InputError as error:
        report.notes.append(f"No fit against throttle. {error}.")
    if not report.panels:
        thrust = floats(log.thrust) / SCALE
        points = _points(floats(range(len(thrust))), thrust)
        report.panels.append(Panel("thrust, N", {"data": points}, "reading"))
    return report


def _points(x: Floats, y: Floats) -> tuple[Floats, Floats, str]:
    stride = len(x) // PLOT_POINTS + 1
    return x[::stride], y[::stride], "o"


def _residuals(
    report: Report, key: str, x_label: str, x: Floats, thrust: Floats, fitted: Floats
) -> str:
    errors, order = thrust - fitted, np.argsort(x)
    typical, worst = rms(errors), float(np.abs(errors).max())
    report.facts.update({f"{key}_residual_rms_n": typical, f"{key}_residual_max_n": worst})
    lines = {"data": _points(x, thrust), "fit": (*_points(x[order], fitted[order])[:2], "-")}
    report.panels.append(Panel("thrust, N", lines, x_label))
    report.panels.append(Panel("residual, N", {"residual": _points(x, errors)}, x_label))
    share = typical / thrust.max()
    return f"  residual {typical:.2g} N RMS ({share:.1%} of the greatest), {worst:.2g} N at worst"


def _against_speed(report: Report, log: StandLog, diameter_m: float | None, density: float) -> None:
    factor = square_law(log, list(log.thrust))
    if factor is None:
        report.notes.append("The log has no speed, so there is no fit against rpm.")
        return
    thrust, speed = floats(running(log, log.speed)) / SCALE
    report.facts["thrust_n_per_rpm2"] = float(factor / 3600)
    report.summary.append(f"thrust = {float(factor / 3600):.4g} N x rpm^2")
    fitted = float(factor) * speed**2
    report.summary.append(_residuals(report, "rpm", "speed, rpm", 60 * speed, thrust, fitted))
    if diameter_m is None:
        report.notes.append("Give --diameter-in or --diameter-mm for the rotor's coefficients.")
        return
    found = {"thrust_coefficient": float(factor) / (density * diameter_m**4)}
    if torque := square_law(log, log.torque):
        found["torque_coefficient"] = float(torque) / (density * diameter_m**5)
    report.facts.update(found)
    report.toml.extend(["# In a rotor's table:", f"diameter_mm = {diameter_m * 1000:.6g}"])
    report.toml.extend(f"{key} = {value:.5g}" for key, value in found.items())


def _against_throttle(report: Report, log: StandLog, fit: DriveFit, density: float) -> None:
    saved = {key: float(f"{value:.6g}") for key, value in fit._asdict().items()}
    idle, a, b = saved.values()
    thrust, throttle, voltage = floats(running(log, log.throttle, log.voltage)) / SCALE
    volts = throttle * voltage
    spare = np.maximum(volts - idle, 1e-12)
    fitted = (2 * spare / (a + np.sqrt(a * a + 4 * b * spare))) ** 2
    report.facts["drive"] = saved
    report.summary.append(f"throttle x volts = {idle:.4g} + {a:.4g} sqrt(N) + {b:.4g} N")
    label = "throttle times voltage, V"
    report.summary.append(_residuals(report, "throttle", label, volts, thrust, fitted))
    report.toml.extend(["# In a rotor's table:"] * (not report.toml))
    report.toml.extend(
        f"stand.{k} = {v:g}" for k, v in (saved | {"density_kg_m3": density}).items()
    )
