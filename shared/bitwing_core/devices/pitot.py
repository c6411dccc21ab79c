"""The MS4525DO's sample: two bits of status and 14 of pressure, and then the temperature."""

from bitwing_core.control.layout import FRESH, FRESH_PITOT, PITOT
from bitwing_core.devices.octets import big_16
from bitwing_core.fixed.words import Words, kernel

# The driver's own words are the sample, and whether its counts rise with airspeed.
SAMPLE_BYTES = 4
RISES_AT = 4
PITOT_WORDS = 2
_MIDDLE_COUNTS = 8192


@kernel
def ms4525do_sample(own: Words, block: Words) -> int:
    """Sets PITOT, in counts from the middle of its range. Returns whether the sample is new."""
    counts = big_16(own, 0)
    # Any status but zero is an old sample or a fault, and so is either end of the range.
    if not 0 < counts < 2 * _MIDDLE_COUNTS - 1:
        return False
    block[PITOT] = counts - _MIDDLE_COUNTS if own[RISES_AT >> 2] else _MIDDLE_COUNTS - counts
    block[FRESH] |= FRESH_PITOT
    return True
