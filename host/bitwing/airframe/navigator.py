"""`[control.navigator]`: how an aircraft with `navigation` comes home, circles and soars."""

from typing import Annotated, Self

from pydantic import StrictBool, model_validator

from bitwing.airframe.fields import Section, within
from bitwing_core.exact.fix128 import Fix128

Height = Annotated[Fix128, within("-2000", "5000")]
_LEAST_BAND_M = 30


class NavigatorSection(Section):
    """Heights are above where it armed. What is left out follows from the airframe."""

    arms_without_gps: StrictBool = False
    return_height_m: Annotated[Fix128 | None, within("0", "500")] = None
    return_speed_m_s: Annotated[Fix128, within("2", "20")] = Fix128(6)
    loiter_radius_m: Annotated[Fix128 | None, within("10", "1000")] = None
    floor_m: Height = Fix128(25)
    ceiling_m: Height = Fix128(120)
    range_m: Annotated[Fix128, within("50", "10000")] = Fix128(400)
    least_climb_m_s: Annotated[Fix128, within("0", "5")] = Fix128("0.3")

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.ceiling_m - self.floor_m < _LEAST_BAND_M:
            raise ValueError(f"needs ceiling_m at least {_LEAST_BAND_M} above floor_m")
        return self
