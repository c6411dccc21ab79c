"""What to tell the owner of an aircraft that is unstable or cannot trim."""

from typing import NamedTuple

from bitwing_core.exact.fix128 import Fix128

_ADVISED_MARGIN = Fix128("0.1")
# No move of the centre of mass is advised that leaves less.
_LEAST_MARGIN = Fix128("0.05")


class Balance(NamedTuple):
    """Each message is a clause that names the fault and then its remedy."""

    static_margin: Fix128
    chord_m: Fix128

    def unstable_in_pitch(self) -> str:
        forward_m = (_ADVISED_MARGIN - self.static_margin) * self.chord_m
        return (
            f"it is unstable in pitch, with a static margin of {self.static_margin * 100:.1f}% of "
            f"the chord; move the centre of mass {_millimetres(forward_m)} forward for a margin "
            f"of {_ADVISED_MARGIN * 100:.0f}%"
        )

    def unstable_in_yaw(self) -> str:
        return (
            "it is unstable in yaw; give it a larger fin, or one further behind the centre of mass"
        )

    def cannot_trim(self, forward_m: Fix128, has_elevator: bool) -> str:
        """`forward_m` is the move of the centre of mass that would balance it."""
        way = "up" if forward_m > 0 else "down"
        against = "even with full elevator" if has_elevator else "and it has no elevator"
        remedies = []
        if self.static_margin + forward_m / self.chord_m >= _LEAST_MARGIN:
            direction = "forward" if forward_m > 0 else "back"
            remedies.append(f"move the centre of mass {_millimetres(forward_m)} {direction}")
        remedies.append(f"{'raise' if forward_m > 0 else 'lower'} the tail's incidence_deg")
        remedies.append("on a flying wing state its moment_coefficient and control_chord_share")
        return f"it cannot trim, as the nose goes {way} {against}; {', or '.join(remedies)}"


def _millimetres(length_m: Fix128) -> str:
    return f"{max(abs(length_m) * 1000, Fix128(1)):.0f} mm"
