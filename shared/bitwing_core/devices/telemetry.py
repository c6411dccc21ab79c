"""The arithmetic of the frames that go back to a CRSF transmitter."""

from bitwing_core.devices.crsf import crc_8
from bitwing_core.devices.octets import byte_at
from bitwing_core.fixed.trigonometry import angle_and_length
from bitwing_core.fixed.words import Words, kernel, repeated

# The places among the driver's own words.
AT, CRC, LENGTH, TELEMETRY_WORDS = range(4)
FRAME_BYTES = 32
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
