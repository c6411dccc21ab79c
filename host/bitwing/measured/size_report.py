"""What `bitwing prop` prints and plots for a propeller's size."""

import math

from bitwing.errors import InputError
from bitwing.measured.report import Report, floats
from bitwing.models import sized_propeller as sized
from bitwing.output import Panel
from bitwing.readers.propeller_sizes import read_propeller_size
from bitwing.units import INCH

_PRINTED_STRIDE = 4


def size_report(text: str, blades: int | None) -> Report:
    """`blades` serves where the text gives no count."""
    try:
        size = read_propeller_size(text, blades)
    except ValueError as error:
        raise InputError(f"{text!r} {error} (and no file has that name)") from None
    ratios, thrusts, torques = map(floats, sized.estimated_sweep(size)[:3])
    thrust_error, power_error = sized.MEDIAN_ERRORS["propeller"]
    unseen_thrust_error, unseen_power_error = sized.MEDIAN_ERRORS["family"]
    diameter_m = float(size.diameter_m)
    pitch_m = float(size.pitch_m)
    facts = {
        "diameter_m": diameter_m,
        "pitch_m": pitch_m,
        "blades": size.blades,
        "static_thrust_coefficient": thrusts[0],
        "static_torque_coefficient": torques[0],
        "median_thrust_error": thrust_error / 100,
        "median_power_error": power_error / 100,
        "advance_ratio": list(ratios),
        "thrust_coefficient": list(thrusts),
        "torque_coefficient": list(torques),
    }
    rows = list(zip(ratios, thrusts, torques, strict=True))[::_PRINTED_STRIDE]
    summary = [
        f"diameter {diameter_m * 1000:.4g} mm ({diameter_m / INCH:.4g} in), "
        f"pitch {pitch_m / INCH:.3g} in, {size.blades} blades",
        f"still air: thrust coefficient {thrusts[0]:.3g}, torque coefficient {torques[0]:.3g} "
        f"(power coefficient {2 * math.pi * torques[0]:.3g})",
        f"cross-validated median error: {thrust_error}% in thrust and {power_error}% in power; "
        f"{unseen_thrust_error}% and {unseen_power_error}% for an unseen family",
        "advance ratio  thrust coefficient  torque coefficient",
        *("{:13.2f}  {:18.3f}  {:18.4f}".format(*row) for row in rows),
    ]
    notes = sized.size_notes(size)
    if size.blades > 2:
        notes.append(
            "The data have few propellers with more than two blades, and no racing ones. "
            "A 7x5.6x3 is estimated {}% high in thrust and {}% in power.".format(
                *sized.RACING_ERRORS
            )
        )
    panels = [
        Panel(f"{name} coefficient", {"estimate": (ratios, curve, "-")}, "advance ratio")
        for name, curve in (("thrust", thrusts), ("torque", torques))
    ]
    toml = ["# In a rotor's table:", f'propeller = "{size.name}"']
    return Report(f"{size.name}, estimated from its size", facts, summary, notes, toml, panels)
