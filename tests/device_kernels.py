"""The drivers' kernels, the sizes of their arrays, and bytes as the parts send them."""

import importlib
import pkgutil
import random
import struct
from array import array

import bitwing_core.devices
from bitwing.compiler.source import is_kernel
from bitwing_core.control import layout as at
from bitwing_core.devices import (
    barometers,
    compass,
    crsf,
    dshot,
    framing,
    ibus,
    imu,
    pitot,
    sbus,
    sticks,
    telemetry,
    ubx,
    variometer,
)

# The words in each argument. Zero is for an int.
KERNELS = {
    imu.mpu6050_sample: (imu.IMU_WORDS, at.STATE),
    imu.icm42688_sample: (imu.IMU_WORDS, at.STATE),
    barometers.bmp280_sample: (barometers.BAROMETER_WORDS, at.STATE),
    barometers.dps310_sample: (barometers.BAROMETER_WORDS, at.STATE),
    pitot.ms4525do_sample: (pitot.PITOT_WORDS, at.STATE),
    compass.qmc5883l_sample: (compass.COMPASS_WORDS, at.STATE),
    ubx.has_stalled: (ubx.UBX_WORDS, at.STATE),
    ubx.ubx_frames: (ubx.CHUNK_BYTES // 4, ubx.UBX_WORDS, at.STATE),
    sticks.is_stale: (sticks.STICK_WORDS, at.STATE, 0),
    sbus.sbus_channels: (sbus.FRAME_WORDS, sticks.STICK_WORDS, at.STATE),
    framing.keep_tail: (framing.BUFFER_WORDS, framing.FRAMING_WORDS),
    crsf.fill_crc_table: (crsf.CRSF_WORDS,),
    crsf.crsf_frames: (framing.BUFFER_WORDS, crsf.CRSF_WORDS, at.STATE),
    ibus.ibus_frames: (framing.BUFFER_WORDS, framing.FRAMING_WORDS, at.STATE),
    telemetry.frame_crc: (telemetry.FRAME_BYTES // 4, telemetry.TELEMETRY_WORDS),
    telemetry.bearing: (telemetry.TELEMETRY_WORDS, 0, 0),
    telemetry.take_reading: (telemetry.TELEMETRY_WORDS, 0, 0, 0),
    variometer.variometer_note: (variometer.VARIOMETER_WORDS, 0),
    dshot.dshot_frames: (at.STATE, dshot.DSHOT_WORDS, dshot.MOTORS_A_CALL, 0),
}
# The datasheet's example, and made-up coefficients of the sizes that a DPS310's have.
BOSCH_TRIM = 27504, 26435, -1000, 36477, -10685, 3024, 2855, 140, -7, 15500, -14600, 6000
INFINEON_TRIM = 204, -261, 80469, -54769, -2213, 1296, -10226, 122, -1183


def all_kernels():
    names = (each.name for each in pkgutil.iter_modules(bitwing_core.devices.__path__))
    modules = (importlib.import_module(f"bitwing_core.devices.{name}") for name in names)
    return {value for module in modules for value in vars(module).values() if is_kernel(value)}


def words_of(data, count):
    return array("i", data.ljust(4 * count, b"\0"))


def _barometer_words(sample, trim):
    return words_of(sample.ljust(barometers.TRIM_AT, b"\0") + trim, barometers.BAROMETER_WORDS)


def bmp280_words(trim, raw_temperature, raw_pressure):
    sample = (raw_pressure << 28 | raw_temperature << 4).to_bytes(6, "big")
    return _barometer_words(sample, struct.pack("<HhhH8h", *trim))


def dps310_words(trim, raw_temperature, raw_pressure):
    bits = 0
    for value, width in zip(trim, (12, 12, 20, 20, 16, 16, 16, 16, 16), strict=True):
        bits = bits << width | value % (1 << width)
    raws = (each.to_bytes(3, "big", signed=True) for each in (raw_pressure, raw_temperature))
    return _barometer_words(b"".join(raws), bits.to_bytes(18, "big"))


def eleven_bits(channels):
    return sum(value << 11 * n for n, value in enumerate(channels)).to_bytes(22, "little")


def crsf_frame(payload, kind=0x16, address=0xC8):
    """Its CRC is the remainder of a long division."""
    body = bytes([kind]) + payload
    rest = int.from_bytes(body, "big") << 8
    while rest >> 8:
        rest ^= 0x1D5 << rest.bit_length() - 9
    return bytes([address, len(body) + 1]) + body + bytes([rest])


def ibus_frame(channels):
    body = struct.pack("<BB14H", 0x20, 0x40, *channels)
    return body + struct.pack("<H", 0xFFFF - sum(body))


def ubx_frame(kind, number, payload):
    """Its second sum weighs each byte by how many there are from it on."""
    body = struct.pack("<BBH", kind, number, len(payload)) + payload
    weighted = sum(byte * (len(body) - n) for n, byte in enumerate(body))
    return b"\xb5\x62" + body + bytes([sum(body) % 256, weighted % 256])


def nav_pvt(
    time_ms, lat=0, lon=0, msl_mm=0, accuracy_mm=0, north=0, east=0, fix=3, ok=1, satellites=9
):
    """The fields that it does not name are all 0x55."""
    payload = bytearray(b"\x55" * 92)
    struct.pack_into("<I", payload, 0, time_ms)
    struct.pack_into("<BB", payload, 20, fix, ok)
    struct.pack_into("<Bii", payload, 23, satellites, lon, lat)
    struct.pack_into("<iI", payload, 36, msl_mm, accuracy_mm)
    struct.pack_into("<ii", payload, 48, north, east)
    return ubx_frame(0x01, 0x07, payload)


def _likely_first(kernel, chooser):
    """Bytes that get past the kernel's checks, where random ones would not."""
    channels = [chooser.randrange(1000, 2000) for _ in range(16)]
    raw = chooser.randrange(50_000, 90_000)
    place = [chooser.randrange(-most, most) for most in (9 * 10**8, 18 * 10**8, 10**6)]
    solution = nav_pvt(raw, *place, raw // 3, 70_000 - raw, raw - 80_000)
    return {
        ubx.ubx_frames: b"$" + solution + ubx_frame(0x05, 0x01, b"\x06\x8a"),
        barometers.bmp280_sample: bytes(bmp280_words(BOSCH_TRIM, 450_000 + raw, 5 * raw)),
        barometers.dps310_sample: bytes(dps310_words(INFINEON_TRIM, raw, 40_000 - raw)),
        crsf.crsf_frames: b"\x18" + crsf_frame(eleven_bits(channels)) * 4,
        ibus.ibus_frames: b"\x20" + ibus_frame(channels[:14]) * 3,
        variometer.variometer_note: struct.pack("<ii", chooser.randrange(100, 10_000), 28),
        sbus.sbus_channels: b"\x0f" + eleven_bits(channels),
    }.get(kernel, chooser.randbytes(4))


def cases(kernel, count):
    """Arguments. Half are any words at all, and half are such as a driver gives."""
    chooser = random.Random(kernel.__name__)
    for number in range(count):
        arguments = [
            array("i", chooser.randbytes(4 * size)) if size else chooser.randrange(-(2**30), 2**30)
            for size in KERNELS[kernel]
        ]
        if number % 2:
            arguments[0] = words_of(_likely_first(kernel, chooser), KERNELS[kernel][0])
        if number % 2 and kernel in (crsf.crsf_frames, ibus.ibus_frames):
            own = words_of(b"", crsf.CRSF_WORDS)
            crsf.fill_crc_table(own)
            own[framing.END] = 110
            arguments[1] = own[: KERNELS[kernel][1]]
        if number % 2 and kernel is ubx.ubx_frames:
            arguments[1] = words_of(b"", ubx.UBX_WORDS)
            arguments[1][ubx.END] = 120
        if number % 2 and kernel is ubx.has_stalled:
            arguments[0][ubx.WAIT_US] = arguments[1][at.TIME] = chooser.randrange(60_000)
        yield arguments
