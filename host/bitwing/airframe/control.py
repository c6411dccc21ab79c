"""The tables of an airframe file that set up the control tick."""

from typing import Annotated

from bitwing.airframe.fields import Section, within
from bitwing_core.exact.fix128 import Fix128


class ControlSection(Section):
    rate_hz: Annotated[Fix128, within("50", "2000")] = Fix128(250)
