"""Propeller performance: UIUC's static tests and sweeps, and APC's PER3 files in both layouts."""

import re
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.models.sweeps import Curve, Sample
from bitwing.readers.blocks import Block, by_pattern, headed_blocks, read_lines
from bitwing.units import INCH, MILE_PER_HOUR, PI
from bitwing_core.exact.fix128 import Fix128

_ROLES = by_pattern(
    {
        "j": r"j|adv(ance)?_ratio(_j)?",
        "rpm": r"(speed_)?rpm",
        "ct": r"c_?t|thrust_coef\w*",
        "cp": r"c_?p|power_coef\w*",
        "cq": r"c_?q|torque_coef\w*",
        "v": r"v",
    }
)
_APC_SPEED = re.compile(r"PROP RPM\s*=\s*(\d{1,6})", re.IGNORECASE)
# UIUC names propellers of up to 30 inches in inches, and small ones of 40 mm or more in mm.
_MOST_INCHES, _LEAST_MILLIMETRES = 30, 40
_NEARLY_STILL = Fix128("0.25")


class PropellerData(NamedTuple):
    """`sweeps` holds each run's speed and samples by advance ratio; `static` is by speed."""

    diameter_m: Fix128
    sweeps: list[tuple[Fix128, Curve]]
    static: Curve
    notes: list[str]

    @property
    def reaches_still_air(self) -> bool:
        return bool(self.static) or any(curve[0].at < _NEARLY_STILL for _, curve in self.sweeps)


def diameter_in_name(path: Path) -> Fraction | None:
    """As in apce_10x7_geom.txt, pl_57x20_geom.txt and cfnq_45p1_geom.txt."""
    found = re.search(r"(?:^|[_ -])(\d{1,3}(?:\.\d{1,3})?)(x|p(?=\d_))\d", path.name.lower())
    if not found:
        return None
    size = Fraction(found[1])
    if size > _MOST_INCHES and path.name.lower().startswith("ancf"):
        # Aeronaut's names leave out the decimal point.
        return size / 10 * INCH
    if size >= _LEAST_MILLIMETRES:
        return size / 1000
    return size * INCH if 0 < size <= _MOST_INCHES and found[2] == "x" else None


def one_diameter(found: dict[Path, Fraction | None], given: Fix128 | None) -> Fix128:
    sizes = {size: path for path, size in found.items() if size}
    if len(sizes) > 1:
        first, second, *_ = sizes.values()
        raise InputError(f"{first} and {second} are of different diameters; give one propeller")
    if not given and not sizes:
        raise InputError(
            f"{next(iter(found))}: its name gives no diameter; give --diameter-in or "
            "--diameter-mm (diameter_in or diameter_mm in an airframe file)"
        )
    return given or Fix128(next(iter(sizes)))


def read_propeller(paths: Sequence[Path], diameter_m: Fix128 | None = None) -> PropellerData:
    runs: dict[tuple[Path, Fraction], Curve] = {}
    static: Curve = []
    notes, diameters = [], {}
    for path in paths:
        lines = [re.sub(r"(?<=\d)-?NaN", " NaN", line) for line in read_lines(path)]
        is_apc = any(map(_APC_SPEED.search, lines))
        blocks = _tables(path, lines, is_apc)
        diameters[path] = _apc_diameter(lines, blocks[-1]) if is_apc else diameter_in_name(path)
        for block in blocks:
            thrusts, torques = block.numbers("ct", -2, 2), _torques(block)
            if "j" not in block.columns:
                speeds = [rpm / 60 for rpm in block.numbers("rpm", 1, 300_000)]
                static += map(_sample, speeds, thrusts, torques)
                continue
            samples = map(_sample, block.numbers("j", 0, 10), thrusts, torques)
            for rpm, sample in zip(_speeds_rpm(path, block, len(paths)), samples, strict=True):
                runs.setdefault((path, rpm), []).append(sample)
        if skipped := sum(block.skipped for block in blocks):
            notes.append(f"{skipped} rows of {path.name} have no values, and are left out.")
        if is_apc:
            notes.append("APC's figures are computed, not measured.")
    sweeps = [(Fix128(rpm / 60), sorted(curve)) for (_, rpm), curve in runs.items()]
    return PropellerData(one_diameter(diameters, diameter_m), sorted(sweeps), sorted(static), notes)


def _sample(at: Fraction, thrust: Fraction, torque: Fraction) -> Sample:
    return Sample(Fix128(at), Fix128(thrust), Fix128(torque))


def _tables(path: Path, lines: list[str], is_apc: bool) -> list[Block]:
    for first in ("j", "rpm"):
        for last in ("cp", "cq"):
            if blocks := headed_blocks(str(path), lines, _ROLES, (first, "ct", last), is_apc):
                return blocks
    raise InputError(
        f"{path}, line 1: no table of a propeller's performance; it needs the headings "
        "J, CT and CP for a sweep, or RPM, CT and CP for a static test"
    )


def _torques(block: Block) -> list[Fraction]:
    if "cp" in block.columns:
        return [power / (2 * PI) for power in block.numbers("cp", -6, 6)]
    return block.numbers("cq", -1, 1)


def _speeds_rpm(path: Path, block: Block, files: int) -> list[Fraction]:
    if "rpm" in block.columns:
        return block.numbers("rpm", 1, 300_000)
    found = _APC_SPEED.search(block.above) or re.search(r"_(\d{3,6})(?:rpm)?$", path.stem.lower())
    if not found and files > 1:
        raise InputError(
            f"{block.place}: this sweep's speed is unknown; end the file's name with it, as in "
            "_5000.txt, or add a column named RPM"
        )
    return [Fraction(found[1] if found else 0)] * len(block.table.rows)


def _apc_diameter(lines: list[str], block: Block) -> Fraction | None:
    """APC's names may leave out the decimal point, so V / (n J) places it."""
    speed, ratio = _APC_SPEED.search(block.above), block.numbers("j", 0, 10)[-1]
    if "v" not in block.columns or not speed or not ratio * int(speed[1]):
        return None
    implied = block.numbers("v", 0, 2000)[-1] * MILE_PER_HOUR * 60 / int(speed[1]) / ratio
    name = re.search(r"(\d{1,4}(?:\.\d{1,3})?)x\d", " ".join(lines[:5]), re.IGNORECASE)
    named = [Fraction(name[1]) * INCH / 10**places for places in range(3)] if name else []
    return next((size for size in named if abs(size - implied) < implied / 30), implied)
