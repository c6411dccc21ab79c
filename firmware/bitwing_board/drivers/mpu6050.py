"""The InvenSense MPU-6050, from its register map (RM-MPU-6000A-00, revision 4.2)."""

from time import sleep_ms  # type: ignore[attr-defined]
from typing import TYPE_CHECKING, Any

from bitwing_core.control.layout import ACCEL, FRESH, FRESH_IMU, GYRO

if TYPE_CHECKING:
    from array import array

_ACCEL_XOUT_H, _PWR_MGMT_1, _WHO_AM_I = 0x3B, 0x6B, 0x75
_SETTINGS = (
    (_PWR_MGMT_1, 0x01),  # Awake, and clocked by the x gyro.
    (0x19, 0x00),  # SMPLRT_DIV: 1,000 samples a second.
    (0x1A, 0x02),  # CONFIG: the 98 Hz filter.
    (0x1B, 0x18),  # GYRO_CONFIG: 2,000 degrees a second, at 16.4 counts each.
    (0x1C, 0x18),  # ACCEL_CONFIG: 16 g, at 2,048 counts each.
)


class MPU6050:
    def __init__(self, i2c: Any, address: int = 0x68) -> None:
        self._i2c, self._address = i2c, address
        self._data, self._before = bytearray(14), bytearray(14)
        if i2c.readfrom_mem(address, _WHO_AM_I, 1) != b"\x68":
            raise OSError(f"the device at {address:#x} is not an MPU-6050")
        i2c.writeto_mem(address, _PWR_MGMT_1, b"\x80")
        sleep_ms(100)
        for register, value in _SETTINGS:
            i2c.writeto_mem(address, register, bytes((value,)))
            if i2c.readfrom_mem(address, register, 1)[0] != value:
                raise OSError(f"the MPU-6050 did not take its setting for register {register:#x}")

    def read(self, block: "array[int]") -> None:
        data = self._before
        try:
            self._i2c.readfrom_mem_into(self._address, _ACCEL_XOUT_H, data)
        except OSError:
            return
        self._before, self._data = self._data, data
        # A working chip's noise never repeats a sample. One that has reset sleeps, and does.
        if data == self._before or not any(data):
            return
        for axis in range(3):
            at = 2 * axis
            block[ACCEL + axis] = ((data[at] << 8 | data[at + 1]) ^ 0x8000) - 0x8000
            block[GYRO + axis] = ((data[at + 8] << 8 | data[at + 9]) ^ 0x8000) - 0x8000
        block[FRESH] |= FRESH_IMU
