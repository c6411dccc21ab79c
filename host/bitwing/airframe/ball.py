"""The table that describes a ball and its launch."""

from functools import cached_property
from typing import Annotated, Self

from pydantic import model_validator

from bitwing.airframe.fields import Section, each_within, within
from bitwing.models import ball
from bitwing.units import PI
from bitwing_core.exact.fix128 import ZERO, Fix128

Spin = Annotated[Fix128, within("-5000", "5000")]


class BallTableSection(Section):
    reynolds: Annotated[tuple[Fix128, ...], each_within("0", "1e9", None)]
    drag_coefficient: Annotated[tuple[Fix128, ...], each_within("0", "10", None)]
    lift_slope: Annotated[tuple[Fix128, ...], each_within("-10", "10", None)]


class LaunchSection(Section):
    speed_m_s: Annotated[Fix128, within("0", "300")]
    elevation_rad: Annotated[Fix128, within(-PI / 2, PI / 2)]
    direction_rad: Annotated[Fix128, within(-PI, PI)] = ZERO
    backspin_rad_s: Spin = ZERO
    sidespin_rad_s: Spin = ZERO
    height_m: Annotated[Fix128, within("0", "10000")] = ZERO


class BallSection(Section):
    """A golf ball, unless it says otherwise."""

    launch: LaunchSection
    mass_kg: Annotated[Fix128, within("0.0001", "1000")] = Fix128(ball.GOLF_MASS_KG)
    diameter_m: Annotated[Fix128, within("0.001", "10")] = Fix128(ball.GOLF_DIAMETER_M)
    spin_decay: Annotated[Fix128, within("0", "0.001")] = Fix128(ball.GOLF_SPIN_DECAY)
    drag_coefficient: Annotated[Fix128 | None, within("0", "10")] = None
    table: BallTableSection | None = None

    @cached_property
    def model(self) -> ball.Ball:
        law = None if self.drag_coefficient is None else ball.constant_drag(self.drag_coefficient)
        if self.table and law:
            raise ValueError("has both a drag_coefficient and a table; keep one")
        if table := self.table:
            law = ball.ball_table(table.reynolds, table.drag_coefficient, table.lift_slope)
        return ball.ball(self.mass_kg, self.diameter_m, law, self.spin_decay)

    @model_validator(mode="after")
    def _check(self) -> Self:
        self.model  # noqa: B018
        return self
