"""The steps that turn motors. The caller must have had it confirmed that the propellers are off."""

from bitwing.check.bench import Bench
from bitwing.check.findings import Findings
from bitwing.check.hands import Hands
from bitwing.errors import InputError
from bitwing_core.control.layout import BATTERY

# Above where a speed controller with its maker's range starts.
_TEST_THROTTLE = 0.2
_SPIN_S = 1.0
_STORING_S = 3.0
_NO_BATTERY_V = 2.0


def check_motors(bench: Bench, hands: Hands, found: Findings) -> None:
    """Turns each in turn, and asks which it was and which way it went."""
    setup = bench.setup
    least = setup.min_pulse_us
    motors = setup.motors
    slow = round(least + _TEST_THROTTLE * (setup.max_pulse_us - least))
    outputs = {}
    for output, meant in enumerate(motors):
        hands.watch_motors()
        bench.reading(_SPIN_S, [slow if n == output else least for n in range(len(motors))])
        seen = hands.turned(motors)
        if seen is None:
            found.reasons.append(f"output {output + 1}, for the {meant.place}, turned no motor")
            continue
        number, spin = seen
        outputs[number] = output
        motor = motors[number]
        if number != output:
            found.reasons.append(
                f"output {output + 1} turns the {motor.place}, not the {meant.place}"
            )
        if spin != motor.spin:
            found.reasons.append(f"the {motor.place} turns {spin}; swap two of its three wires")
    if setup.motor_pins and len(outputs) == len(motors):
        pins = [setup.motor_pins[outputs[number]] for number in range(len(motors))]
        if pins != setup.motor_pins:
            found.keys["board.motors"]["pins"] = str(pins)


def calibrate_speed_controllers(bench: Bench, hands: Hands) -> None:
    """They learn their range from the longest pulse as they start, and then the shortest."""
    setup = bench.setup
    hands.connect_battery(False)
    counts = bench.reading(0.1).latest[BATTERY]
    if setup.battery_counts_per_v and counts > _NO_BATTERY_V * setup.battery_counts_per_v:
        raise InputError("the battery is still connected, and the motors would run at full speed")
    bench.during(lambda: hands.connect_battery(True), [setup.max_pulse_us] * len(setup.motors))
    bench.reading(_STORING_S)
