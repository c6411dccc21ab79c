"""Propeller performance: UIUC's static tests and sweeps, and APC's PER3 files in both layouts."""

import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.models.sweeps import Curve, Sample
from bitwing.notes import tell
from bitwing.readers.blocks import Block, by_pattern, headed_blocks, read_lines
from bitwing.readers.stated import (
    blade_count,
    diameter_in_name,
    diameter_in_text,
    name_notes,
    one_diameter,
)
from bitwing.units import INCH, MILE_PER_HOUR, PI
from bitwing_core.exact.fix128 import Fix128

_ROLES = by_pattern(
    {
        "j": r"j|adv(ance)?_ratio(_j)?",
        "rpm": r"(speed_)?rpm",
        "ct": r"c_?t|thrust_coef\w*",
        "cp": r"c_?p|power_coef\w*",
        "cq": r"c_?q|torque_coef\w*",
        "v": r"v(_m_s|_mph)?",
    }
)
_APC_SPEED = re.compile(r"PROP RPM\s*=\s*(\d{1,6})", re.IGNORECASE)
_STATED_SPEED = re.compile(r"\bRPM[ \t\"]*[=:,;\t][ \t\"]*(\d{3,6})\b|\b(\d{3,6}) ?rpm\b", re.I)
_LAYOUTS = [(first, "ct", last) for first in ("j", "rpm") for last in ("cp", "cq")]
_NEARLY_STILL = Fix128("0.25")


class PropellerData(NamedTuple):
    """`sweeps` holds each run's speed and samples by advance ratio; `static` is by speed.

    `blades` is their count, if it is stated.
    """

    diameter_m: Fix128
    sweeps: list[tuple[Fix128, Curve]]
    static: Curve
    notes: list[str]
    blades: int | None = None
    is_computed: bool = False

    @property
    def reaches_still_air(self) -> bool:
        return bool(self.static) or any(curve[0].at < _NEARLY_STILL for _, curve in self.sweeps)


def read_propeller(
    paths: Sequence[Path], diameter_m: Fix128 | None = None, quiet: bool = False
) -> PropellerData:
    """Every table in one propeller's files. Unless `quiet`, the notes go to standard error."""
    runs: dict[tuple[Path, Fraction], Curve] = {}
    static: Curve = []
    notes: list[str] = []
    diameters = {}
    counts = {}
    is_computed = False
    for path in paths:
        lines = [re.sub(r"(?<=\d)-?NaN", " NaN", line) for line in read_lines(path)]
        text = "\n".join(lines)
        is_apc = bool(_APC_SPEED.search(text))
        is_computed |= is_apc
        blocks, file_notes = headed_blocks(str(path), lines, _ROLES, _LAYOUTS, ragged=is_apc)
        if not blocks:
            raise InputError(
                f"{path}, line 1: no table of a propeller's performance; it needs the headings "
                "J, CT and CP for a sweep, or RPM, CT and CP for a static test"
            )
        named = _apc_diameter(lines, blocks[-1]) if is_apc else diameter_in_name(path)
        stated = diameter_in_text(text)
        diameters[path] = stated or named
        file_notes += name_notes(stated, named)
        notes += [f"{path.name}: {note}" if len(paths) > 1 else note for note in file_notes]
        if count := blade_count(path, text):
            counts[count] = path
        for block in blocks:
            thrusts, torques = block.numbers("ct", -2, 2), _torques(block)
            if "j" not in block.columns:
                notes += _airspeed_notes(block)
                speeds = [rpm / 60 for rpm in block.numbers("rpm", 1, 300_000)]
                static += map(_sample, speeds, thrusts, torques)
                continue
            samples = map(_sample, block.numbers("j", 0, 10), thrusts, torques)
            for rpm, sample in zip(_speeds_rpm(path, block, len(paths) == 1), samples, strict=True):
                runs.setdefault((path, rpm), []).append(sample)
    if len(counts) > 1:
        first, second, *_ = counts.values()
        raise InputError(f"{first} and {second} differ in their blades' count; give one propeller")
    sweeps = [(Fix128(rpm / 60), sorted(curve)) for (_, rpm), curve in runs.items()]
    diameter, disagreements = one_diameter(diameters, diameter_m)
    notes += disagreements
    if not quiet:
        tell(paths[0], notes)
    blades = next(iter(counts), None)
    return PropellerData(diameter, sorted(sweeps), sorted(static), notes, blades, is_computed)


def _airspeed_notes(block: Block) -> list[str]:
    """For a table with no advance ratio. A bare V may be volts, so only one with a unit is sure."""
    if "v" not in block.columns or not any(block.numbers("v", -2000, 2000)):
        return []
    if block.heading("v") == "v":
        return ["The table is taken as a static test; if V is its airspeed, add a column J."]
    raise InputError(
        f"{block.place}: a table with an airspeed is not a static test; "
        "add the advance ratio as a column J"
    )


def _sample(at: Fraction, thrust: Fraction, torque: Fraction) -> Sample:
    return Sample(Fix128(at), Fix128(thrust), Fix128(torque))


def _torques(block: Block) -> list[Fraction]:
    if "cp" in block.columns:
        return [power / (2 * PI) for power in block.numbers("cp", -6, 6)]
    return block.numbers("cq", -1, 1)


def _speeds_rpm(path: Path, block: Block, is_alone: bool) -> list[Fraction]:
    """For each row. A file that `is_alone` may do without."""
    if "rpm" in block.columns:
        return block.numbers("rpm", 1, 300_000)
    found = (
        _APC_SPEED.search(block.above)
        or _STATED_SPEED.search(block.above)
        or re.search(r"_(\d{3,6})(?:rpm)?$", path.stem.lower())
    )
    if not found and not is_alone:
        raise InputError(
            f"{block.place}: this sweep's speed is unknown; end the file's name with it, as in "
            "_5000.txt, or add a column named RPM"
        )
    return [Fraction(found[found.lastindex or 1] if found else 0)] * len(block.rows)


def _apc_diameter(lines: list[str], block: Block) -> Fraction | None:
    """APC's names may leave out the decimal point, so V / (n J) places it."""
    speed = _APC_SPEED.search(block.above)
    if not speed or not {"v", "j"} <= block.columns.keys():
        return None
    ratio = block.numbers("j", 0, 10)[-1]
    if not ratio * int(speed[1]):
        return None
    implied = block.numbers("v", 0, 2000)[-1] * MILE_PER_HOUR * 60 / int(speed[1]) / ratio
    name = re.search(r"(\d{1,4}(?:\.\d{1,3})?)x\d", " ".join(lines[:5]), re.IGNORECASE)
    named = [Fraction(name[1]) * INCH / 10**places for places in range(3)] if name else []
    return next((size for size in named if abs(size - implied) < implied / 30), implied)
