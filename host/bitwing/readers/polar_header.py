"""What the text above a polar's table states: its type, Reynolds and Mach numbers, and aerofoil."""

import re
from typing import NamedTuple

from bitwing.errors import InputError
from bitwing.readers.blocks import Block
from bitwing_core.exact.fix128 import Fix128

# What XFOIL holds constant in each type of polar. Its header calls all three Re.
HELD_CONSTANT = {1: "Re", 2: "Re sqrt(CL)", 3: "Re CL"}
_TYPES = {
    2: re.compile(r"Reynolds number\W{1,9}1 ?/ ?sqrt\(CL\)", re.I),
    3: re.compile(r"Reynolds number\W{1,9}1 ?/ ?CL", re.I),
}
_DECIMAL = r"(\d[\d.,]{0,30}(?: *e *[-+]?\d{1,2})?)"
_IS = r"[\"\s]{0,20}[=:,;|\t ][\"\s]{0,20}"
_IN_MILLIONS = re.compile(
    rf"^[ \t]*{_DECIMAL}\s+(?:Re\b|Reynolds numbers? in millions)", re.I | re.M
)
_REYNOLDS = re.compile(
    rf"\b(?:Re|Reynolds(?: number)?){_IS}(\d{{1,3}}(?: \d{{3}})+\b|{_DECIMAL})"
    r"(k\b| ?M\b| million)?",
    re.I,
)
_MULTIPLES = {"": 1, "k": 1000, "m": 10**6, "million": 10**6}
_SMALL = r"(\d{1,2}(?:[.,]\d{1,9})?)\b"
_MACH = re.compile(rf"\bMach(?: number)?{_IS}{_SMALL}", re.I)
_NCRIT = re.compile(rf"\bNcrit{_IS}{_SMALL}", re.I)
_AEROFOIL = re.compile(r"(?:Calculated polar for:|^\W?Airfoil\W?[,;\t|]|^Title:)(.{1,80})", re.M)
_TRIPPED = re.compile(r"xtrf += +0[.,]|0[.,]\d+ +\(bottom\)")
_REVERSED = re.compile(r"Reverse Camber Direction: *1")


class Conditions(NamedTuple):
    """`held` is the value of HELD_CONSTANT for the polar's type. None is for what is not stated."""

    polar_type: int
    held: int | None
    mach: float | None
    ncrit: float | None
    aerofoil: str | None
    is_tripped: bool

    @property
    def reynolds(self) -> int | None:
        """If it is the same at every point."""
        return self.held if self.polar_type == 1 else None

    def described(self) -> list[str]:
        """All that is stated but the Reynolds number."""
        words = [self.aerofoil] if self.aerofoil else []
        if self.mach is not None:
            words.append(f"Mach {self.mach:g}")
        if self.ncrit is not None:
            words.append(f"Ncrit {self.ncrit:g}")
        if self.is_tripped:
            words.append("forced transition")
        return words


def conditions(block: Block, kind: str) -> Conditions:
    """From the text above a table in this format."""
    mach = _small_number(_MACH, block.above)
    if kind == "CCBlade":
        mach = float(_number(block, "Mach", _filled_lines(block)[2]))
    named = _AEROFOIL.search(block.above)
    return Conditions(
        polar_type=next((n for n, sign in _TYPES.items() if sign.search(block.above)), 1),
        held=_reynolds(block, kind),
        mach=mach,
        ncrit=_small_number(_NCRIT, block.above),
        aerofoil=named[1].strip(' \t,;|"') if named else None,
        is_tripped=bool(_TRIPPED.search(block.above)),
    )


def header_notes(block: Block, stated: Conditions) -> list[str]:
    """Notes on statements that change what the numbers mean."""
    notes = []
    if stated.polar_type != 1:
        notes.append(
            f"This is a polar of type {stated.polar_type}: its Reynolds number varies with lift, "
            f"and {HELD_CONSTANT[stated.polar_type]} is {stated.held or 0:,}."
        )
    if stated.held == 0:
        notes.append("The Reynolds number is 0: an inviscid polar has neither drag nor stall.")
    if _REVERSED.search(block.above):
        notes.append("The file reverses the camber's direction; the table is used as it stands.")
    return notes


def _filled_lines(block: Block) -> list[str]:
    return [line for line in block.above.split("\n") if line.strip()]


def _small_number(pattern: re.Pattern[str], text: str) -> float | None:
    found = pattern.search(text)
    return float(found[1].replace(",", ".")) if found else None


def _number(block: Block, name: str, text: str) -> Fix128:
    try:
        return Fix128(text.strip().replace(",", "."))
    except (ValueError, OverflowError):
        raise InputError(
            f"{block.place}: the {name} number above, {text}, is not a number; write it in digits"
        ) from None


def _reynolds(block: Block, kind: str) -> int | None:
    factor = 1
    if kind == "CCBlade":
        text = _filled_lines(block)[1]
    elif found := _IN_MILLIONS.search(block.above):
        text = found[1]
        factor = 10**6
    elif not kind.startswith("AeroDyn") and (found := _REYNOLDS.search(block.above)):
        text = found[1]
        factor = _MULTIPLES[(found[3] or "").strip().lower()]
    else:
        return None
    digits = "".join(text.split()).rstrip(",.")
    if re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", digits) and factor == 1:
        digits = re.sub("[.,]", "", digits)
    return int(_number(block, "Reynolds", digits) * factor + Fix128("0.5"))
