"""A Pico's main.py, wired by hand, for a quadcopter with no `[board]`. It has not flown.

bitwing flash my-quad.toml --board /dev/ttyACM0
mpremote connect /dev/ttyACM0 cp examples/main.py :main.py
"""

from machine import ADC, PWM, UART, Pin

from bitwing_board.drivers.mpu6050 import MPU6050
from bitwing_board.drivers.pico_i2c import PicoI2c
from bitwing_board.drivers.pico_uart import PicoListener, PicoLog
from bitwing_board.drivers.pins import BatteryDivider, PulseOutputs
from bitwing_board.drivers.sbus import SBUS
from bitwing_board.drivers.watchdog import Watchdog
from bitwing_board.loop import FlightLoop

LOG_BAUD = 230_400

UART(0, LOG_BAUD, tx=Pin(0), rx=Pin(1))
UART(1, 100_000, bits=8, parity=0, stop=2, tx=Pin(4), rx=Pin(5), invert=UART.INV_RX)
sensors = [MPU6050(PicoI2c(1, sda=2, scl=3)), SBUS(PicoListener(1)), BatteryDivider(ADC(Pin(26)))]
# The speed controllers, in the order of the airframe file's mounts.
motors = PulseOutputs([PWM(Pin(number), freq=400, duty_ns=0) for number in (10, 11, 12, 13)])

loop = FlightLoop(sensors, motors, Watchdog(), PicoLog(0), LOG_BAUD)
loop.run()
