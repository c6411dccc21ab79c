"""Made-up airframe files, as tables that a test can edit and save."""

import copy
import json
import math
import tomllib
from decimal import Decimal

from bitwing.airframe.reader import BUNDLED_FOLDER
from bitwing.units import spellings


def bundled(name):
    return tomllib.loads((BUNDLED_FOLDER / f"{name}.toml").read_text(), parse_float=Decimal)


def edited(table, changes):
    """A copy. A change's key is a dotted path, or a tuple of steps; None removes what is there.

    A key given in SI units takes the place of the same key in any other unit.
    """
    table = copy.deepcopy(table)
    for path, value in changes.items():
        *steps, key = path.split(".") if isinstance(path, str) else path
        parent = table
        for step in steps:
            parent = parent[step] if isinstance(step, int) else parent.setdefault(step, {})
        for spelling in spellings(key):
            if value is None or spelling != key:
                parent.pop(spelling, None)
        if value is not None:
            parent[key] = copy.deepcopy(value)
    return table


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    if isinstance(value, Decimal):
        return str(value)
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def saved(folder, table, changes=None):
    path = folder / "airframe.toml"
    lines = (f"{key} = {_toml(value)}\n" for key, value in edited(table, changes or {}).items())
    path.write_text("".join(lines), encoding="utf-8")
    return str(path)


def ring_of_mounts(count):
    angles = [2 * math.pi * (n + 0.5) / count for n in range(count)]
    return [
        {
            "position_mm": [round(300 * math.cos(angle)), round(300 * math.sin(angle)), 0],
            "spin": "cw" if n % 2 else "ccw",
        }
        for n, angle in enumerate(angles)
    ]


QUAD = bundled("quad")
GLIDER = bundled("glider")
HEXA = edited(QUAD, {"rotor.main.mounts": ring_of_mounts(6), "mass.body.mass_kg": 3})
OCTO = edited(QUAD, {"rotor.main.mounts": ring_of_mounts(8), "mass.body.mass_kg": 4})
PUSHER = edited(
    QUAD["rotor"]["main"],
    {"mounts": [{"position_m": [-0.3, 0, 0], "spin": "cw", "thrust_axis": [1, 0, 0]}]},
)
MOTOR_GLIDER = edited(GLIDER, {"rotor.pusher": PUSHER, "battery": QUAD["battery"]})
NO_TICK = edited(MOTOR_GLIDER, {"rotor.pusher.motor": None})
# The bundled quad's motor needs 0.055 + 2.59 sqrt(T) + 0.174 T volts, and this about a tenth more.
STAND = {"idle_v": 0.4, "volts_per_root_n": 2.8, "volts_per_n": 0.17}
