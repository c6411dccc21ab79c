"""The same as main.py, with only the drivers that use `machine`. They suit an ESP32 too.

They are slower, and wait for the I2C bus. On an ESP32, change the pins, and use `Watchdog()`.
"""

import machine
from machine import ADC, I2C, PWM, UART, Pin

from bitwing_board.drivers.mpu6050 import MPU6050
from bitwing_board.drivers.pins import BatteryDivider, PicoWatchdog, PulseOutputs
from bitwing_board.drivers.sbus import SBUS
from bitwing_board.loop import FlightLoop

LOG_BAUD = 230_400

# The speed controllers, in the order of the airframe file's mounts.
motors = PulseOutputs([PWM(Pin(number), freq=400, duty_ns=0) for number in (10, 11, 12, 13)])
imu = MPU6050(I2C(1, sda=Pin(2), scl=Pin(3), freq=400_000, timeout=2000))
radio = SBUS(UART(1, 100_000, bits=8, parity=0, stop=2, tx=Pin(4), rx=Pin(5), invert=UART.INV_RX))
battery = BatteryDivider(ADC(Pin(26)))
logger = UART(0, LOG_BAUD, tx=Pin(0), rx=Pin(1), txbuf=512, timeout=0, timeout_char=0)

loop = FlightLoop([imu, radio, battery], motors, PicoWatchdog(machine), logger, LOG_BAUD)
loop.run()
