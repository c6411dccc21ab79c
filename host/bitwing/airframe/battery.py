"""The table of an airframe file that describes its battery."""

from functools import cached_property
from typing import Annotated, Self

from pydantic import model_validator

from bitwing.airframe.drives import HeatedSection
from bitwing.airframe.fields import within
from bitwing.models.battery import Battery, battery
from bitwing.models.curves import blend
from bitwing_core.exact.fix128 import ONE, ZERO, Fix128

# Guesses for a LiPo in good health: a cell of 1 Ah, each cell's tabs, and the leads.
_CELL_OHM_AH = Fix128("0.006")
_TAB_OHM = Fix128("0.001")
_LEAD_OHM = Fix128("0.002")
# A cell that is full below the first is no LiPo, and is taken as empty at the second.
_LEAST_FULL_LIPO_V = 4
_OTHER_EMPTY_V = Fix128("3.4")


def usual_resistance_ohm(cells: Fix128, capacity_ah: Fix128) -> Fix128:
    """Of a whole LiPo pack and its wiring."""
    return cells * (_CELL_OHM_AH / capacity_ah + _TAB_OHM) + _LEAD_OHM


class BatterySection(HeatedSection):
    """`[battery]`: a pack of `cells` in series. Its resistance includes its wiring's."""

    cells: Annotated[Fix128, within("1", "24")]
    capacity_ah: Annotated[Fix128, within("0.01", "1000")]
    resistance_ohm: Annotated[Fix128, within("0", "10")] = ZERO
    # The greatest current over the capacity in Ah. Only `show` uses it.
    c_rating: Annotated[Fix128 | None, within("0.1", "1000")] = None
    full_cell_v: Annotated[Fix128, within("1", "5")] = Fix128("4.2")
    # A LiPo's voltage at rest falls about evenly to this, with 5% left, and then collapses.
    empty_cell_v: Annotated[Fix128, within("0.5", "5")] = Fix128("3.6")
    # At rest. Below the first a multirotor warns, and below the second it lands.
    low_cell_v: Annotated[Fix128 | None, within("0", "5")] = None
    land_cell_v: Annotated[Fix128 | None, within("0", "5")] = None

    @property
    def reserves(self) -> tuple[Fix128, Fix128]:
        """Those two, as parts of the full voltage. They default to 30% and 12% of the charge.

        The warning never comes later than the landing.
        """
        empty = self.empty_cell_v / self.full_cell_v
        # A supply whose voltage hardly falls is not always low.
        low = min(blend(empty, ONE, Fix128("0.3")), Fix128("0.95"))
        land = min(blend(empty, ONE, Fix128("0.12")), Fix128("0.92"))
        if self.land_cell_v is not None:
            land = self.land_cell_v / self.full_cell_v
        if self.low_cell_v is not None:
            low = self.low_cell_v / self.full_cell_v
        return max(low, land), land

    @cached_property
    def model(self) -> Battery:
        full, empty = self.cells * self.full_cell_v, self.cells * self.empty_cell_v
        return battery(self.capacity_ah, full, empty, self.resistance_ohm)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.full_cell_v < _LEAST_FULL_LIPO_V:
            self.supply(empty_cell_v=_OTHER_EMPTY_V)
        if self.cells != self.cells.floor() or self.empty_cell_v > self.full_cell_v:
            raise ValueError("needs a whole number of cells, and empty_cell_v at most full_cell_v")
        stated = [each for each in (self.land_cell_v, self.low_cell_v) if each is not None]
        if stated != sorted(stated) or self.reserves[0] >= 1:
            raise ValueError("needs land_cell_v at most low_cell_v, and that below full_cell_v")
        self.supply(resistance_ohm=usual_resistance_ohm(self.cells, self.capacity_ah))
        return self
