"""A measured aerofoil's pitching moment."""

from collections.abc import Sequence

from bitwing.models.camber import Moment
from bitwing.models.curves import blend
from bitwing.models.table_polar import DEGREE, SectionData, nearest_sections
from bitwing_core.exact.fix128 import ZERO, Fix128

# Nearer to the stall than this share of the greatest lift, separation bends the curve.
_ATTACHED_SHARE = Fix128("0.85")
_LEAST_ANGLE_RAD = DEGREE * -20
# Over a narrower range of lift, a slope would be mostly noise.
_LEAST_LIFT_RANGE = Fix128("0.2")


def table_moment(sections: Sequence[SectionData], reynolds: Fix128 | None) -> Moment | None:
    """At this Reynolds number. None unless each table that is used has moments."""
    low, high, share = nearest_sections(sections, reynolds)
    if not (sections[low].moments and sections[high].moments):
        return None
    return Moment(*map(blend, _line(sections[low]), _line(sections[high]), (share, share)))


def _line(section: SectionData) -> Moment:
    """By least squares, over the upright, attached flow in which a wing flies."""
    peak = section.peak()
    measured = list(zip(section.points, section.moments, strict=True))
    attached = [
        (point.lift, moment)
        for point, moment in measured
        if _LEAST_ANGLE_RAD <= point.angle_rad <= peak.angle_rad
        and ZERO <= point.lift <= peak.lift * _ATTACHED_SHARE
    ]
    if not attached:
        return Moment(min(measured, key=lambda pair: abs(pair[0].angle_rad))[1])
    lifts, moments = zip(*attached, strict=True)
    mean_lift, mean_moment = (sum(column, ZERO) / len(attached) for column in (lifts, moments))
    if max(lifts) - min(lifts) < _LEAST_LIFT_RANGE:
        return Moment(mean_moment)
    covariance = sum(((lift - mean_lift) * moment for lift, moment in attached), ZERO)
    slope = covariance / sum(((lift - mean_lift) ** 2 for lift in lifts), ZERO)
    return Moment(mean_moment - slope * mean_lift, slope)
