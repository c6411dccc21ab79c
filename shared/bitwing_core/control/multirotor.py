"""A multirotor's tick. The sticks set tilt, yaw rate and thrust; half throttle holds its weight."""

from bitwing_core.control import layout as at
from bitwing_core.control.allocation import (
    ALLOCATION_END,
    FULL,
    allocate,
    drive_rotors,
    read_battery,
    stop_rotors,
)
from bitwing_core.control.arithmetic import (
    Triple,
    clamp,
    cross,
    follow,
    integrate,
    share_of_step,
    times,
    triple,
)
from bitwing_core.control.attitude import estimate_attitude, tilt_factor
from bitwing_core.control.layout import ONE
from bitwing_core.control.sensors import sense
from bitwing_core.control.supervisor import LOW_THROTTLE, supervise
from bitwing_core.fixed.roots import root
from bitwing_core.fixed.words import STATUS, Words, kernel

# RATE_GAINS has three words and DAMPING_GAINS two, in Q14. So is WEIGHT, as a collective.
MAX_TILT_SINE, MAX_YAW_RATE, ANGLE_GAIN, INTEGRAL_GAIN, WEIGHT, FAILSAFE_TIME, RATE_GAINS = range(
    ALLOCATION_END, ALLOCATION_END + 7
)
DAMPING_GAINS = RATE_GAINS + 3
MULTIROTOR_WORDS = DAMPING_GAINS + 2

RATE_FILTER_RAD_S = 100
# 95% of the weight. With no height sensor, less sinks too fast, and more may never come down.
FAILSAFE_THROTTLE = ONE * 475 // 1000
_MAX_RATE_ERROR = 4 * ONE - 1
_MAX_INTEGRAL = 1 << 24
_ARMING_TILT = round(0.9 * 2**28)


def wanted_rates(block: Words, roll: int, pitch: int, yaw: int) -> Triple:
    """The rates that turn DOWN to where these sticks ask, with the yaw about the vertical."""
    forward, right = times(pitch, block[MAX_TILT_SINE]), times(roll, block[MAX_TILT_SINE])
    upright = root(max(ONE * ONE - forward * forward - right * right, 0)) >> 15
    down = triple(block, at.DOWN, 16)
    error, turn = cross((forward, right, upright), down), times(yaw, block[MAX_YAW_RATE])
    gain = block[ANGLE_GAIN]
    return (
        (error[0] >> 12) * gain + down[0] * turn >> 12,
        (error[1] >> 12) * gain + down[1] * turn >> 12,
        (error[2] >> 12) * gain + down[2] * turn >> 12,
    )


def control_rates(block: Words, wanted: Triple) -> Triple:
    """Sets DEMAND. Returns its proportional part, which the integrals follow."""
    share = share_of_step(block, RATE_FILTER_RAD_S)
    pushes: tuple[int, ...] = ()
    for axis in range(3):
        error = clamp(
            wanted[axis] - (block[at.RATE + axis] >> 4), -_MAX_RATE_ERROR, _MAX_RATE_ERROR
        )
        demand = push = error * block[RATE_GAINS + axis] >> 12
        # Damping on the measured acceleration halves the motors' lag. Yaw has no lag to halve.
        if axis < 2:
            change = follow(block, at.SLOW_RATE + axis, block[at.RATE + axis], share) >> 4
            demand -= clamp(change, -ONE, ONE) * block[DAMPING_GAINS + axis] >> 12
        block[at.DEMAND + axis] = clamp(demand + (block[at.INTEGRAL + axis] >> 12), -FULL, FULL)
        pushes = (*pushes, clamp(push, -FULL // 4, FULL // 4))
    return pushes[0], pushes[1], pushes[2]


def update_integrals(block: Words, pushes: Triple) -> None:
    """While the rotors cannot meet a demand, its integral may shrink but not grow."""
    for axis in range(3):
        saturated = block[STATUS] & (at.TILT_SATURATED if axis < 2 else at.YAW_SATURATED)
        if not saturated or (pushes[axis] ^ block[at.INTEGRAL + axis]) < 0:
            integrate(
                block,
                at.INTEGRAL + axis,
                pushes[axis] * block[INTEGRAL_GAIN] + (1 << 13) >> 14,
                _MAX_INTEGRAL,
            )


def fly_rotors(block: Words, count: int) -> None:
    """Everything after the sensors: the supervisor, the control laws and the outputs."""
    may_arm = block[at.DOWN + 2] > _ARMING_TILT and not block[STATUS] & at.BAD_BATTERY
    mode = supervise(block, may_arm, at.DISARMED)
    roll, pitch, yaw = triple(block, at.STICKS)
    throttle = block[at.STICKS + 3]
    if mode == at.FAILSAFE:
        # Level out and sink, with no more thrust than the pilot left, and after a time, stop.
        roll, pitch, yaw, throttle = 0, 0, 0, min(throttle, FAILSAFE_THROTTLE)
        if throttle < LOW_THROTTLE or block[at.RADIO_AGE] > block[FAILSAFE_TIME]:
            block[at.MODE] = mode = at.DISARMED
    block[at.COLLECTIVE] = times(times(throttle, tilt_factor(block)), block[WEIGHT]) << 1
    pushes = control_rates(block, wanted_rates(block, roll, pitch, yaw))
    if mode == at.DISARMED or throttle < LOW_THROTTLE:
        # On the ground, a demand that cannot be met would wind up and tip the aircraft over.
        block[at.COLLECTIVE], pushes = 0, (0, 0, 0)
        for axis in range(3):
            block[at.DEMAND + axis] = block[at.INTEGRAL + axis] = 0
    thrusts = allocate(block, count)
    update_integrals(block, pushes)
    if mode == at.DISARMED:
        stop_rotors(block, count)
    else:
        drive_rotors(block, thrusts)


def multirotor_tick(block: Words, count: int) -> None:
    sense(block)
    read_battery(block)
    estimate_attitude(block)
    fly_rotors(block, count)


@kernel
def quad_tick(block: Words) -> None:
    multirotor_tick(block, 4)


@kernel
def hexa_tick(block: Words) -> None:
    multirotor_tick(block, 6)


@kernel
def octo_tick(block: Words) -> None:
    multirotor_tick(block, 8)
