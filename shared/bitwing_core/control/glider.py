"""A glider's tick. The sticks set bank and airspeed; centred, they hold the best glide."""

from bitwing_core.control import layout as at
from bitwing_core.control.air_data import (
    AIR_DATA_END,
    REFERENCE_LIFT,
    Air,
    estimate_angle_of_attack,
    flight_rate,
    own_acceleration,
    read_airspeed,
    update_variometer,
)
from bitwing_core.control.arithmetic import clamp, integrate, times, triple
from bitwing_core.control.attitude import estimate_attitude, tilt_factor
from bitwing_core.control.layout import ONE
from bitwing_core.control.sensors import sense
from bitwing_core.control.supervisor import supervise
from bitwing_core.fixed.words import STATUS, Words, kernel, view

MAX_SERVOS = 6
(
    MAX_BANK_SINE,
    G_OVER_SPEED,
    LEAST_SPEED,
    TRIM_PITCH,
    PITCH_PER_SPEED,
    PROTECTED_LIFT,
    PROTECTED_LOAD,
    TRIM_ELEVATOR,
    ELEVATOR_PER_LIFT,
    LIFT_GAIN,
    LIFT_INTEGRAL_GAIN,
    PITCH_RATE_GAIN,
    AILERON_PER_RATE,
    ROLL_RATE_GAIN,
    YAW_RATE_GAIN,
    SERVOS,
) = range(AIR_DATA_END, AIR_DATA_END + 16)
# Each servo's share of the roll, pitch and yaw demands, its centre pulse and its travel.
SERVO_WORDS, CENTRE, TRAVEL = 5, 3, 4
GLIDER_WORDS = SERVOS + MAX_SERVOS * SERVO_WORDS

# The third integral belongs to the airspeed hold: the rudder needs none.
SPEED_INTEGRAL = at.INTEGRAL + 2
FAILSAFE_ROLL = ONE * 4 // 10
_MAX_INTEGRAL = 1 << 24


def _gained(error: int, gain: int, per_pressure: int) -> int:
    """Controls bite harder at speed, so their gains fall with the dynamic pressure."""
    return times(clamp(times(error, gain), -8 * ONE, 8 * ONE), per_pressure)


def hold_bank(block: Words, air: Air, roll: int) -> int:
    sine = times(roll, block[MAX_BANK_SINE])
    square = times(sine, sine)
    cosine = ONE - (square >> 1) - (times(square, square) * 3 >> 4)
    _, right, down = triple(block, at.DOWN, 16)
    wanted = clamp((sine * down - cosine * right) >> 11, -ONE, ONE)
    error = wanted - flight_rate(block, 0)
    steady = times(times(wanted, block[AILERON_PER_RATE]), air.per_speed)
    aileron = (
        steady
        + _gained(error, block[ROLL_RATE_GAIN], air.per_pressure)
        + (block[at.INTEGRAL] >> 14)
    )
    if abs(aileron) < ONE:
        integrate(
            block,
            at.INTEGRAL,
            clamp(times(error, block[AILERON_PER_RATE]), -ONE, ONE),
            _MAX_INTEGRAL,
        )
    return aileron


def hold_airspeed(block: Words, air: Air, pitch: int) -> int:
    """Returns the sine of the pitch that leads to the speed that the stick asks for."""
    least = times(block[LEAST_SPEED], (ONE + tilt_factor(block)) >> 1)
    wanted = ONE + (pitch >> 1)
    if block[STATUS] & at.NO_AIRSPEED:
        return block[TRIM_PITCH] - (pitch >> 3)
    if wanted < least:
        wanted = least
    lead = times(clamp(air.indicated - wanted, -ONE // 4, ONE // 4), block[PITCH_PER_SPEED])
    if abs(air.indicated - wanted) < ONE // 8:
        integrate(block, SPEED_INTEGRAL, lead >> 3, _MAX_INTEGRAL)
    return clamp(block[TRIM_PITCH] + lead + (block[SPEED_INTEGRAL] >> 14), -ONE // 2, ONE // 4)


def hold_pitch(block: Words, air: Air, pitch_sine: int) -> int:
    """Asks the wing for the lift that turns the nose there, but never for enough to stall it."""
    forward, _, down = triple(block, at.DOWN, 16)
    error = pitch_sine + forward
    load = clamp(tilt_factor(block) + times(error + (error >> 1), air.lag), 0, 3 * ONE)
    most = times(air.pressure, block[PROTECTED_LOAD])
    if load > most:
        block[STATUS] |= at.STALL_PROTECTED
        load = most
    lift = min(times(times(load, air.per_pressure), block[REFERENCE_LIFT]), block[PROTECTED_LIFT])
    missing = clamp(lift - (block[at.LIFT] >> 10), -ONE, ONE)
    rate = clamp(times(times(load - down, air.per_speed), block[G_OVER_SPEED]), -ONE, ONE)
    elevator = (
        block[TRIM_ELEVATOR]
        + times(lift - block[REFERENCE_LIFT], block[ELEVATOR_PER_LIFT])
        + _gained(missing, block[LIFT_GAIN], air.per_pressure)
        + _gained(rate - flight_rate(block, 1), block[PITCH_RATE_GAIN], air.per_pressure)
        + (block[at.INTEGRAL + 1] >> 14)
    )
    # A stalled wing also lacks lift, and there more elevator is the wrong answer.
    if abs(elevator) < ONE and air.lag and (missing < 0 or not block[STATUS] & at.STALL_PROTECTED):
        integrate(block, at.INTEGRAL + 1, times(missing, block[LIFT_INTEGRAL_GAIN]), _MAX_INTEGRAL)
    return elevator


def coordinate_turn(block: Words, air: Air, yaw: int) -> int:
    turn = times(times(block[at.DOWN + 1] >> 16, air.per_speed), block[G_OVER_SPEED])
    error = clamp(turn - flight_rate(block, 2), -ONE, ONE)
    return yaw + _gained(error, block[YAW_RATE_GAIN], air.per_pressure)


def mix_servos(block: Words) -> None:
    """Conventional, elevon and V-tail layouts differ only in their shares."""
    roll, pitch, yaw = triple(block, at.DEMAND)
    for n in range(MAX_SERVOS):
        if n == block[at.OUTPUT_COUNT]:
            break
        servo = view(block, SERVOS + n * SERVO_WORDS)
        deflection = clamp(roll * servo[0] + pitch * servo[1] + yaw * servo[2], -1 << 14, 1 << 14)
        block[at.PULSES + n] = servo[CENTRE] + (deflection * servo[TRAVEL] + (1 << 13) >> 14)


def fly_surfaces(block: Words, air: Air) -> None:
    """Disarmed, or with no IMU, the surfaces follow the sticks. With no radio, it circles."""
    mode = supervise(block, True, at.MANUAL)
    roll, pitch, yaw = triple(block, at.STICKS)
    if block[at.RADIO_AGE] > block[at.RADIO_TIMEOUT]:
        roll, pitch, yaw = FAILSAFE_ROLL if mode == at.FAILSAFE else 0, 0, 0
    if mode == at.ARMED or mode == at.FAILSAFE:
        elevator = hold_pitch(block, air, hold_airspeed(block, air, pitch))
        demands = hold_bank(block, air, roll), elevator, coordinate_turn(block, air, yaw)
    else:
        demands = roll, block[TRIM_ELEVATOR] - pitch, yaw
    for axis in range(3):
        block[at.DEMAND + axis] = clamp(demands[axis], -ONE, ONE) << 2
    # In the hand or on the ground, nothing answers the controls, and the integrals would wind up.
    if air.lag == 0 or mode == at.DISARMED:
        for axis in range(3):
            block[at.INTEGRAL + axis] = 0
    mix_servos(block)


@kernel
def glider_tick(block: Words) -> None:
    sense(block)
    air = read_airspeed(block)
    estimate_attitude(block, own_acceleration(block, air))
    estimate_angle_of_attack(block, air)
    update_variometer(block)
    fly_surfaces(block, air)
