"""Small matrices of exact fractions, for constants that are derived once."""

from fractions import Fraction

Rows = list[list[Fraction]]


def _without(rows: Rows, row: int, column: int) -> Rows:
    return [line[:column] + line[column + 1 :] for at, line in enumerate(rows) if at != row]


def determinant(rows: Rows) -> Fraction:
    """Exactly, by cofactors, which suits only a small matrix."""
    if not rows:
        return Fraction(1)
    return sum((entry * _cofactor(rows, 0, at) for at, entry in enumerate(rows[0])), Fraction(0))


def _cofactor(rows: Rows, row: int, column: int) -> Fraction:
    minor = determinant(_without(rows, row, column))
    return -minor if (row + column) % 2 else minor


def inverse(rows: Rows) -> Rows:
    """Exactly. Raises `ZeroDivisionError` for a singular matrix."""
    whole = determinant(rows)
    span = range(len(rows))
    return [[_cofactor(rows, column, row) / whole for column in span] for row in span]


def transposed(rows: Rows) -> Rows:
    """Its columns, as rows."""
    return [list(column) for column in zip(*rows, strict=True)]


def product(left: Rows, right: Rows) -> Rows:
    """The matrix product, exactly."""
    columns = transposed(right)
    return [
        [sum((a * b for a, b in zip(row, column, strict=True)), Fraction(0)) for column in columns]
        for row in left
    ]
