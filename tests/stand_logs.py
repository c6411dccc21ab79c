"""Made-up thrust stand logs of a rotor and a motor whose true figures are known."""

import math

DIAMETER_M = 0.254
DENSITY = 1.225
THRUST_COEFFICIENT = 0.1
TORQUE_COEFFICIENT = 0.006
GREATEST_N = 12
TORQUE_PER_THRUST_M = DIAMETER_M * TORQUE_COEFFICIENT / THRUST_COEFFICIENT

PULSE = "ESC signal (us)"
THRUST = "Thrust (N)"
TORQUE = "Torque (N m)"
VOLTAGE = "Voltage (V)"
SPEED = "Motor Electrical Speed (RPM)"
OPTICAL = "Motor Optical Speed (RPM)"


def true_volts(thrust_n):
    return 0.5 + 2 * math.sqrt(thrust_n) + 0.3 * thrust_n


def sweep(chooser, steps=12, repeats=1, idle=0, noise=0.0):
    """Columns by heading. `noise` is a share of the greatest load, and the battery sags."""
    levels = [GREATEST_N * ((n + 2) / (steps + 1)) ** 2 for n in range(steps)]
    thrusts = [0] * idle + [level for level in levels for _ in range(repeats)]
    voltages = [16 - thrust / 6 for thrust in thrusts]
    shares = [t and true_volts(t) / v for t, v in zip(thrusts, voltages, strict=True)]
    unit_n = THRUST_COEFFICIENT * DENSITY * DIAMETER_M**4

    def noisy():
        return [thrust + chooser.gauss(0, noise * GREATEST_N) for thrust in thrusts]

    return {
        PULSE: [1000 + 1000 * share for share in shares],
        THRUST: noisy(),
        TORQUE: [TORQUE_PER_THRUST_M * thrust for thrust in noisy()],
        VOLTAGE: voltages,
        SPEED: [60 * math.sqrt(thrust / unit_n) for thrust in thrusts],
    }


def write_log(folder, columns):
    rows = (",".join(map(str, row)) for row in zip(*columns.values(), strict=True))
    path = folder / "log.csv"
    path.write_text("\n".join([",".join(columns), *rows]), encoding="utf-8")
    return path
