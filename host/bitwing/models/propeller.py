"""Thrust and torque coefficients that vary with the advance ratio J = V / (n D) and with speed.

They are kept on an even grid, which the flight tier reads just as this does.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from bitwing.models.curves import blend, bracket, check_points, interpolate
from bitwing.physics.arrays import FixArray
from bitwing_core.exact.errors import InvalidTable
from bitwing_core.exact.fix128 import ZERO, Fix128
from bitwing_core.flight.propeller import ADVANCE_CELLS

if TYPE_CHECKING:
    from bitwing.physics.vector import Numbers
    from bitwing_core.exact.fix128 import Number

MAX_ROWS = 8
COLUMNS = ADVANCE_CELLS + 1


class Sweep(NamedTuple):
    """Coefficients against advance ratio, at one speed."""

    advance_ratio: "Numbers"
    thrust_coefficient: "Numbers"
    torque_coefficient: "Numbers"
    rev_per_s: "Number" = 0


class PropellerTable(NamedTuple):
    """Rows of COLUMNS values, from J = 0 to `max_advance_ratio`; or one value, for a constant."""

    thrust: FixArray
    torque: FixArray
    max_advance_ratio: Fix128
    low_rev_per_s: Fix128
    rows_per_rev_per_s: Fix128

    def coefficients_at(
        self, inflow_diameters_per_s: Fix128, rev_per_s: Fix128
    ) -> tuple[Fix128, Fix128]:
        """Beyond the grid, the nearest edge holds."""
        if len(self.thrust) == 1:
            return self.thrust[0], self.torque[0]
        reach = self.max_advance_ratio * rev_per_s
        across = Fix128(ADVANCE_CELLS)
        if inflow_diameters_per_s <= ZERO:
            across = ZERO
        elif inflow_diameters_per_s < reach:
            across = inflow_diameters_per_s * ADVANCE_CELLS / reach
        last_row = len(self.thrust) // COLUMNS - 1
        down = min(
            max((rev_per_s - self.low_rev_per_s) * self.rows_per_rev_per_s, ZERO), Fix128(last_row)
        )
        return _bilinear(self.thrust, across, down), _bilinear(self.torque, across, down)

    def scaled_to(self, thrust: Fix128, torque: Fix128, rev_per_s: Fix128) -> "PropellerTable":
        """The same curves, with these coefficients in still air at this speed."""
        own_thrust, own_torque = self.coefficients_at(ZERO, rev_per_s)
        return self._replace(
            thrust=_scaled(self.thrust, own_thrust, thrust),
            torque=_scaled(self.torque, own_torque, torque),
        )

    def with_finer_rows(self, factor: int) -> "PropellerTable":
        """The same coefficients, with `factor` times as many steps in speed."""
        if factor == 1:
            return self
        last_row = len(self.thrust) // COLUMNS - 1
        places = [
            (Fix128(column), Fix128(row) / factor)
            for row in range(last_row * factor + 1)
            for column in range(COLUMNS)
        ]
        return self._replace(
            thrust=FixArray(_bilinear(self.thrust, *place) for place in places),
            torque=FixArray(_bilinear(self.torque, *place) for place in places),
            rows_per_rev_per_s=self.rows_per_rev_per_s * factor,
        )


def _scaled(grid: FixArray, own: Fix128, wanted: Fix128) -> FixArray:
    """No factor brings zero or less to what is wanted, so such a curve is shifted instead."""
    if own == wanted:
        return grid
    if own <= 0:
        return FixArray(value + wanted - own for value in grid)
    return FixArray(value * wanted / own for value in grid)


def _bilinear(grid: FixArray, across: Fix128, down: Fix128) -> Fix128:
    column, row = min(int(across), ADVANCE_CELLS - 1), int(down)
    at = row * COLUMNS + column
    value = blend(grid[at], grid[at + 1], across - column)
    if down == row:
        return value
    return blend(
        value, blend(grid[at + COLUMNS], grid[at + COLUMNS + 1], across - column), down - row
    )


def constant_table(thrust_coefficient: Fix128, torque_coefficient: Fix128) -> PropellerTable:
    """For a propeller whose coefficients change with neither advance ratio nor speed."""
    return PropellerTable(
        FixArray([thrust_coefficient]), FixArray([torque_coefficient]), ZERO, ZERO, ZERO
    )


def propeller_table(sweeps: Sequence[Sweep]) -> PropellerTable:
    """Resample sweeps, in order of speed, onto the grid."""
    speeds = [Fix128(sweep.rev_per_s) for sweep in sweeps]
    check_points(speeds)
    columns = [[[Fix128(value) for value in column] for column in sweep[:3]] for sweep in sweeps]
    for knots, thrust, torque in columns:
        check_points(knots, thrust, torque)
    reach = max(knots[-1] for knots, _, _ in columns)
    if reach <= ZERO:
        raise InvalidTable("a propeller's table needs an advance ratio above zero")
    gaps = MAX_ROWS - 1 if len(sweeps) > 2 else len(sweeps) - 1
    span = speeds[-1] - speeds[0]
    rows = [
        bracket(FixArray(speeds), speeds[0] + span * row / max(gaps, 1)) for row in range(gaps + 1)
    ]
    grids = []
    for which in (1, 2):
        curves = [(FixArray(sweep[0]), FixArray(sweep[which])) for sweep in columns]
        even = [
            [interpolate(*curve, reach * at / ADVANCE_CELLS) for at in range(COLUMNS)]
            for curve in curves
        ]
        grids.append(
            FixArray(
                blend(even[low][at], even[high][at], share)
                for low, high, share in rows
                for at in range(COLUMNS)
            )
        )
    return PropellerTable(grids[0], grids[1], reach, speeds[0], gaps / span if gaps else ZERO)
