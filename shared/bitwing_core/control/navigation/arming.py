"""What an aircraft that navigates needs before it arms."""

from typing import NamedTuple

from bitwing_core import refusals as why
from bitwing_core.control.navigation.gps import OUTAGE_US, Fix, Home
from bitwing_core.control.outputs import DISARMED, Outputs
from bitwing_core.control.supervisor import Events


class ArmingSettings(NamedTuple):
    """Whether it refuses to arm with no fix."""

    needs_gps: bool


def wait_for_home(
    events: Events, home: Home, fix: Fix, outputs: Outputs, settings: ArmingSettings
) -> Events:
    """With no fix it refuses, unless it is in flight. One that arms all the same has no home."""
    if outputs.mode != DISARMED or home.has_left or fix.gps_age_us < OUTAGE_US:
        return events
    # It may have been carried anywhere since its last fix.
    home.has_origin = home.has_home = False
    refusal = why.NO_GPS if settings.needs_gps else 0
    return events._replace(refusals=events.refusals | refusal)
