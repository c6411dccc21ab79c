"""A propeller estimated from its size alone.

The still-air laws are least-squares fits to 160 static tests of the UIUC Propeller Database.
"""

from fractions import Fraction
from typing import NamedTuple

from bitwing.models.propeller import Sweep
from bitwing.models.protocol import clamp
from bitwing.units import INCH
from bitwing_core.exact.fix128 import ONE, PI, TWO_PI, ZERO, Fix128

# A coefficient's logarithm is the sum of these times `_terms`.
THRUST_LAW = ("-2.087", "0.107", "-0.380", "-0.089", "0.767", "0.281")
POWER_LAW = ("-2.380", "1.731", "0.483", "-0.274", "0.955", "0.367")
# The median errors, in percent of thrust and of power, with each of these left out of the fit.
MEDIAN_ERRORS = {"propeller": (8.0, 9.6), "diameter": (7.9, 9.8), "family": (8.5, 10.0)}
# How high it is, in the same terms, for the one racing propeller at hand, which was not fitted.
RACING_ERRORS = 18, 54
# What the tests span.
DIAMETERS_IN = Fraction("2.2"), Fraction(21)
PITCH_RATIOS = Fraction("0.27"), Fraction("1.25")
BLADE_COUNTS = Fraction(2), Fraction(4)
# A greater diameter with no unit is not taken to be in inches.
MOST_BARE_INCHES = 30
# More than this crowd one another, and are taken to add nothing.
_MOST_USEFUL_BLADES = 6
_BEST_FIGURE_OF_MERIT = Fix128("0.8")
# Camber lets a blade pull until this far past the advance ratio of its pitch.
_ADVANCE_PAST_PITCH = Fix128("0.16")
# Polynomials in the advance ratio over that of no thrust, from the constant up.
_THRUST_SHAPE = ("1", "-0.25", "-0.75")
_LOSS_SHAPE = ("1", "-1.6", "1.2")
# Of power, in still air's over that same range. Measured curves are no steeper, and it must bake.
_STEEPEST_FALL = 3
_STEPS_TO_NO_THRUST, _STEPS_PAST_IT = 16, 3
# Mach 0.8 at sea level.
_FASTEST_TIP_M_S = 272
# Half of what APC gives for its 10x7E, which is heavy, would be 275e-7. Light blades have less.
_TEN_INCH_BLADE_KG_M2 = Fix128("230e-7")
_TEN_INCHES_M = Fix128(10 * INCH)


class PropellerSize(NamedTuple):
    """As a shop gives it. A slow flyer has wide, thin blades. `notes` say what was assumed."""

    diameter_m: Fraction
    pitch_m: Fraction
    blades: int = 2
    is_slow_flyer: bool = False
    notes: tuple[str, ...] = ()

    @property
    def pitch_ratio(self) -> Fraction:
        """Its pitch over its diameter."""
        return self.pitch_m / self.diameter_m

    @property
    def name(self) -> str:
        """Such as 5x4.3x3 or 31x25mmx4, which reads back as the same size."""
        is_in_inches = (self.diameter_m / INCH * 1000).denominator == 1
        inches = "" if self.diameter_m <= MOST_BARE_INCHES * INCH else "in"
        unit, size_m = (inches, INCH) if is_in_inches else ("mm", Fraction(1, 1000))
        diameter, pitch = (f"{float(each / size_m):g}" for each in self[:2])
        return f"{diameter}x{pitch}{unit}x{self.blades}{'SF' if self.is_slow_flyer else ''}"


def _terms(size: PropellerSize) -> tuple[Fix128, ...]:
    """Beyond the tests' diameters, the nearest holds."""
    pitch = Fix128(size.pitch_ratio).log()
    inches = clamp(Fix128(size.diameter_m / INCH), *map(Fix128, DIAMETERS_IN))
    pairs = Fix128(min(size.blades, _MOST_USEFUL_BLADES)) / 2
    slow_flyer = ONE if size.is_slow_flyer else ZERO
    return ONE, pitch, pitch * pitch, (inches / 10).log(), pairs.log(), slow_flyer


def _weighted(factors: tuple[str, ...], terms: tuple[Fix128, ...]) -> Fix128:
    return sum((term * factor for factor, term in zip(factors, terms, strict=True)), ZERO)


def _ideal_power(thrust: Fix128, advance_ratio: Fix128) -> Fix128:
    """Momentum theory's power coefficient for a thrust coefficient."""
    wake = max(advance_ratio * advance_ratio + 8 * thrust / PI, ZERO).sqrt()
    return thrust * (advance_ratio + wake) / 2


def no_thrust_advance_ratio(size: PropellerSize) -> Fix128:
    """Where its thrust has fallen to nothing."""
    return _ADVANCE_PAST_PITCH + size.pitch_ratio


def estimated_sweep(size: PropellerSize) -> Sweep:
    """From still air to past no thrust. Power is the ideal plus a loss, so it is never less."""
    terms = _terms(size)
    still_thrust = _weighted(THRUST_LAW, terms).exp()
    ideal = _ideal_power(still_thrust, ZERO)
    power = max(_weighted(POWER_LAW, terms).exp(), ideal / _BEST_FIGURE_OF_MERIT)
    still_loss = power - ideal
    most_fall = power * _STEEPEST_FALL / _STEPS_TO_NO_THRUST
    ratios, thrusts, torques = [], [], []
    for step in range(_STEPS_TO_NO_THRUST + _STEPS_PAST_IT + 1):
        share = Fix128(step) / _STEPS_TO_NO_THRUST
        powers = ONE, share, share * share
        ratio = share * no_thrust_advance_ratio(size)
        thrust = still_thrust * _weighted(_THRUST_SHAPE, powers)
        loss = still_loss * _weighted(_LOSS_SHAPE, powers)
        power = max(_ideal_power(thrust, ratio) + loss, power - most_fall)
        ratios.append(ratio)
        thrusts.append(thrust)
        torques.append(power / TWO_PI)
    return Sweep(ratios, thrusts, torques)


def fastest_rev_per_s(diameter_m: Fix128) -> Fix128:
    """The speed at which its tips near that of sound."""
    return _FASTEST_TIP_M_S / (PI * diameter_m)


def blades_inertia_kg_m2(diameter_m: Fix128, blades: int) -> Fix128:
    """A guess. Small blades are thicker for their size, so it goes as the fourth power."""
    return _TEN_INCH_BLADE_KG_M2 * blades * (diameter_m / _TEN_INCHES_M) ** 4


def size_notes(size: PropellerSize) -> list[str]:
    """What was assumed in reading the size, and each way in which it lies outside the tests."""
    notes = list(size.notes)
    spans = {
        "diameter, in inches,": (size.diameter_m / INCH, DIAMETERS_IN),
        "pitch over its diameter": (size.pitch_ratio, PITCH_RATIOS),
        "count of blades": (Fraction(size.blades), BLADE_COUNTS),
    }
    for quantity, (value, (low, high)) in spans.items():
        if not low <= value <= high:
            notes.append(
                f"Its {quantity} is {float(value):.3g}, outside the data's {float(low):g} to "
                f"{float(high):g}, so the error may be much greater."
            )
    return notes
