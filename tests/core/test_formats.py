"""Frames and baked images."""

import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bitwing.airframe.bake import bake, image_of
from bitwing.airframe.reader import load_airframe
from bitwing_core import wire
from bitwing_core.baked import DamagedImage, read_image


@given(
    st.integers(0, 255),
    st.lists(st.sampled_from(b"\x1b[JCD\n\x03\x04\r\0")).map(bytes) | st.binary(),
)
def test_a_frame_carries_any_bytes_and_no_control_key(sequence, payload):
    line = wire.encode(wire.RUN, sequence, payload)
    assert not set(line[:-1]) & {3, 4, 10}
    assert wire.decode(line) == (wire.RUN, sequence, payload)


def test_any_flipped_bit_or_lost_byte_never_gives_another_frame():
    line = wire.encode(wire.RUN, 4, bytes(range(40)))
    for at in range(len(line) - 1):
        assert wire.decode(line[:at] + line[at + 1 :]) in (None, wire.decode(line))
        for bit in range(8):
            assert wire.decode(line[:at] + bytes([line[at] ^ 1 << bit]) + line[at + 1 :]) is None


def test_an_image_reads_back_and_damage_is_noticed():
    baked = bake(load_airframe("quad"))
    image = image_of(baked)
    assert read_image(io.BytesIO(image))["main"].block == baked["main"].block
    for at in range(len(image)):
        for damaged in (image[:at], image[:at] + bytes([image[at] ^ 1]) + image[at + 1 :]):
            with pytest.raises(DamagedImage):
                read_image(io.BytesIO(damaged))
