"""A wiring for a Pico or a Pico 2, and the settings that go with it."""

from bitwing.airframe.draft.lines import GUESS, remarked
from bitwing.readers.labels import BatteryLabel

# No two share a PWM output, and none is a sensor's or shares a slice with the beeper's.
_OUTPUT_PINS = 10, 11, 12, 13, 6, 7, 8, 9
_SENSORS = (
    'imu = { part = "icm42688", sck = 18, mosi = 19, miso = 16, cs = 17 }',
    'barometer = { part = "dps310", sda = 20, scl = 21 }',
    'receiver = { part = "crsf", rx = 5, tx = 4 }',
)
# Each divider keeps a full battery of up to so many cells below the pin's 3.3 V.
_DIVIDERS = {8: 11, 15: 21, 24: 34}


def board_tables(servos: int, motors: int, battery: BatteryLabel | None) -> list[str]:
    """With servos it is a wing's. The loop is as fast as these parts allow a multirotor's to be."""
    rate_hz = 250 if servos else 1000 if motors == 4 else 500
    modes = "cruise, angle and manual" if servos else "angle, height and rate"
    lines = [
        "[control]",
        f"rate_hz = {rate_hz}",
        "",
        "[control.radio]",
        remarked("mode = { channel = 6 }", f"{GUESS}: a switch for {modes}"),
        "",
        remarked("[board]", f"{GUESS}: wire it so, or put your parts and GP numbers"),
        *_SENSORS,
    ]
    pins = list(_OUTPUT_PINS[: servos + motors])
    if servos:
        pitot = 'pitot = { part = "ms4525do", sda = 20, scl = 21 }'
        lines.append(remarked(pitot, "optional; the variometer is rougher without"))
        lines.append(remarked(f"servos = {{ pins = {pins[:servos]} }}", "as above, right first"))
    if motors:
        # An aeroplane's speed controller seldom knows DShot, and needs a slice apart from servos.
        part, pins = ("pwm", [_OUTPUT_PINS[-1]]) if servos else ("dshot300", pins)
        lines.append(f'motors = {{ part = "{part}", pins = {pins} }}')
    if battery:
        divider = min(ratio for cells, ratio in _DIVIDERS.items() if battery.cells <= cells)
        lines.append(f"battery = {{ pin = 26, divider = {divider} }}")
    return [
        *lines,
        "beeper = { pin = 15, tone_hz = 2700 }" if servos else "beeper = { pin = 15 }",
        "log = { tx = 0, baud = 921600 }",
    ]
