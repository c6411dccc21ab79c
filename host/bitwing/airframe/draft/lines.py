"""Lines of TOML with their remarks. Only numbers and our own words reach them."""

from collections.abc import Sequence
from decimal import Context, Decimal

from bitwing_core.exact.fix128 import Fix128

GUESS = "a guess"
_REMARK_COLUMN = 47
_FOUR_DIGITS = Context(prec=4)


def figure(value: Fix128 | Sequence[Fix128]) -> str:
    """A number or a list of them, to four digits."""
    if not isinstance(value, Fix128):
        return f"[{', '.join(map(figure, value))}]"
    rounded = _FOUR_DIGITS.plus(Decimal(str(value))).normalize()
    return f"{rounded:e}" if rounded.adjusted() < -4 else f"{rounded:f}"


def remarked(text: str, remark: str) -> str:
    """A line with a comment after it."""
    return f"{text:<{_REMARK_COLUMN}} # {remark}"


def guessed(key: str, value: Fix128 | Sequence[Fix128], basis: str = "") -> str:
    """A key whose value is marked as a guess, with what it rests on or means."""
    return remarked(f"{key} = {figure(value)}", f"{GUESS}: {basis}" if basis else GUESS)


def supplied(key: str, value: Fix128, basis: str) -> str:
    """A key that is left out, with the guess that bitwing makes for it."""
    return guessed(f"# {key}", value, f"from {basis}")
