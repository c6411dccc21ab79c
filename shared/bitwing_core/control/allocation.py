"""From a multirotor's demands to its rotors' thrusts, and from those to pulses.

Thrust is in Q14 of a reference thrust, and voltage in Q14 of the full battery's.
"""

from bitwing_core.control import layout as at
from bitwing_core.control.arithmetic import clamp, follow, share_of_step, triple
from bitwing_core.fixed.roots import root
from bitwing_core.fixed.words import STATUS, Words, mul_high, outside, view

FULL = 1 << 14
(
    MIN_PULSE,
    PULSE_SPAN,
    BATTERY_GAIN,
    IDLE_VOLTS,
    SPEED_VOLTS,
    THRUST_VOLTS,
    IDLE_THRUST,
    TOP_SPEED,
    POWER_GAIN,
    ROTORS,
) = range(at.VEHICLE, at.VEHICLE + 10)
# Each rotor's share of the collective, roll, pitch and yaw demands, and the inverse of the last.
ROTOR_WORDS, PER_YAW = 5, 4
ALLOCATION_END = ROTORS + at.MAX_OUTPUTS * ROTOR_WORDS

# A reading outside this range is a broken sensor or the wrong battery.
LOW_SUPPLY, HIGH_SUPPLY = FULL * 55 // 100, FULL * 115 // 100
_MAX_REACH = FULL * 12 // 10


def read_battery(block: Words) -> None:
    """With no sensor, or a reading that cannot be true, SUPPLY stays as it was."""
    if block[BATTERY_GAIN]:
        supply = mul_high(block[at.BATTERY] << 12, block[BATTERY_GAIN])
        if outside(supply, LOW_SUPPLY, HIGH_SUPPLY):
            block[STATUS] |= at.BAD_BATTERY
        else:
            follow(block, at.SUPPLY, supply << 8, share_of_step(block, 20))


def _volts(block: Words, thrust: int, thrust_root: int) -> int:
    """Thinner air needs more speed for a thrust, and so more voltage."""
    speed = thrust_root * block[at.THINNESS] >> 14
    return (
        block[IDLE_VOLTS]
        + (speed * block[SPEED_VOLTS] >> 14)
        + (thrust * block[THRUST_VOLTS] >> 14)
    )


def most_thrust(block: Words) -> int:
    """What a rotor can give on this battery, in this air. REACH steps towards its root."""
    reach = block[at.REACH]
    spare = (block[at.SUPPLY] >> 8) - _volts(block, reach * reach >> 14, reach)
    spare = min(spare, block[TOP_SPEED] - (reach * block[at.THINNESS] >> 14))
    block[at.REACH] = reach = clamp(reach + (spare >> 2), FULL // 3, _MAX_REACH)
    return reach * reach >> 14


def allocate(block: Words, count: int) -> tuple[int, ...]:
    """When the rotors cannot do it all, yaw gives way first, then the collective, and tilt last."""
    roll, pitch, yaw = triple(block, at.DEMAND)
    rotors, least, most = view(block, ROTORS), block[IDLE_THRUST], most_thrust(block)
    thrusts: tuple[int, ...] = ()
    for row in range(0, count * ROTOR_WORDS, ROTOR_WORDS):
        thrusts = (
            *thrusts,
            block[at.COLLECTIVE] * rotors[row] + roll * rotors[row + 1] + pitch * rotors[row + 2]
            >> 14,
        )
    low = high = thrusts[0]
    for thrust in thrusts[1:]:
        low, high = min(low, thrust), max(high, thrust)

    squeeze = FULL
    if high - low > most - least:
        block[STATUS] |= at.TILT_SATURATED
        squeeze, floor = ((most - least) << 14) // (high - low), least
    else:
        floor = clamp(low, least, most - (high - low))

    fitted: tuple[int, ...] = ()
    allowed = abs(yaw)
    for n in range(count):
        thrust = ((thrusts[n] - low) * squeeze >> 14) + floor
        share = rotors[n * ROTOR_WORDS + 3]
        if share:
            room = thrust - least if (share ^ yaw) < 0 else most - thrust
            allowed = min(allowed, room * rotors[n * ROTOR_WORDS + PER_YAW] >> 10)
        fitted = (*fitted, thrust)
    if allowed < abs(yaw):
        block[STATUS] |= at.YAW_SATURATED
    yaw = -allowed if yaw < 0 else allowed

    thrusts = ()
    for n in range(count):
        thrusts = (*thrusts, max(fitted[n] + (yaw * rotors[n * ROTOR_WORDS + 3] >> 14), 0))
    return thrusts


def drive_rotors(block: Words, thrusts: tuple[int, ...]) -> None:
    """Sets PULSES, and HOVER_POWER to the ideal power of these thrusts."""
    span = block[PULSE_SPAN]
    per_volt, power = (span << 18) // (block[at.SUPPLY] >> 8), 0
    for n in range(len(thrusts)):
        thrust_root = root(thrusts[n] << 14) >> 15
        power += thrusts[n] * thrust_root >> 14
        volts = clamp(_volts(block, thrusts[n], thrust_root), 0, block[at.SUPPLY] >> 8)
        block[at.PULSES + n] = block[MIN_PULSE] + (volts * per_volt + (1 << 17) >> 18)
    block[at.HOVER_POWER] = mul_high((power >> 2) * (block[at.THINNESS] >> 1), block[POWER_GAIN])


def stop_rotors(block: Words, count: int) -> None:
    for n in range(count):
        block[at.PULSES + n] = block[MIN_PULSE]
    block[at.HOVER_POWER] = 0
