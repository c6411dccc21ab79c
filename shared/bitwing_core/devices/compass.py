"""The QMC5883L's sample: three little-endian numbers, and then its status."""

from bitwing_core.control.layout import COMPASS
from bitwing_core.devices.octets import byte_at, has_changed, little_16, signed
from bitwing_core.fixed.words import Words, kernel

# The driver's own words are the sample, and then the one before.
SAMPLE_BYTES = 7
_SAMPLE_WORDS = 2
COMPASS_WORDS = 2 * _SAMPLE_WORDS
STATUS_AT = 6
OVERFLOWED = 0x02


@kernel
def qmc5883l_sample(own: Words, block: Words) -> int:
    """Sets COMPASS, in counts, or to zeros if it overflows. Returns whether the sample is new."""
    # A loose wire reads all ones, and so has this bit too.
    has_overflowed = byte_at(own, STATUS_AT) & OVERFLOWED
    # Only the field counts as a change. A working chip's noise seldom repeats a sample.
    own[1] &= 0xFFFF | OVERFLOWED << 16
    if not has_changed(own, _SAMPLE_WORDS, _SAMPLE_WORDS):
        return False
    for axis in range(3):
        block[COMPASS + axis] = 0 if has_overflowed else signed(little_16(own, 2 * axis), 16)
    # A chip that has reset reads zeros.
    return not has_overflowed and own[0] | own[1] != 0
