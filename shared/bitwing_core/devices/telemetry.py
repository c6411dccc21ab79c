"""The arithmetic of the frames that go back to a CRSF transmitter."""

from bitwing_core.control.modes import MODE_NAMES
from bitwing_core.devices.crsf import crc_8
from bitwing_core.devices.octets import byte_at
from bitwing_core.devices.signals import SIGNAL_BITS, in_256ths
from bitwing_core.fixed.trigonometry import angle_and_length
from bitwing_core.fixed.words import Words, kernel, repeated

# The places among the driver's own words.
AT, CRC, LENGTH, READING, TELEMETRY_WORDS = range(5)
FRAME_BYTES = 32
# As bytes, they are written out in the driver.
MODE_TEXTS = " ".join(MODE_NAMES).encode()
# Texts that take turns each show for 2^20 us, about a second.
TURN_BITS = 20
_MOST_READING = 0x7FFF
_TURN_IN_UNITS = 62_832
_MOST = 1 << 29


@repeated(FRAME_BYTES)
def frame_crc(frame: Words, own: Words) -> int:
    """Adds to CRC the frame's bytes from AT up to its last, which is for the CRC."""
    at = own[AT] & FRAME_BYTES - 1
    own[CRC] = crc_8(own[CRC], byte_at(frame, at))
    own[AT] = at + 1
    return at < byte_at(frame, 1)


@kernel
def bearing(own: Words, y: int, x: int) -> int:
    """The angle from the x axis to (x, y), in 1e-4 rad. It leaves their length in LENGTH."""
    angle, length = angle_and_length(min(max(y, -_MOST), _MOST), min(max(x, -_MOST), _MOST))
    own[LENGTH] = min(length, _MOST)
    return (angle + (1 << 12) >> 13) * _TURN_IN_UNITS >> 15


@kernel
def take_reading(own: Words, word: int, bits: int, per_unit: int) -> None:
    """Sets READING to a field's value in a frame's steps, up to 255 a unit, within 16 bits."""
    steps = in_256ths(word, bits) * (per_unit & 0xFF) + (1 << SIGNAL_BITS - 1) >> SIGNAL_BITS
    own[READING] = min(max(steps, -_MOST_READING), _MOST_READING)
