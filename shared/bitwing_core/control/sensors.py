"""From raw counts to rates, specific force, sticks and air."""

from bitwing_core.control import layout as at
from bitwing_core.control.arithmetic import Triple, clamp, follow, share_of_step, triple
from bitwing_core.control.layout import ONE
from bitwing_core.fixed.words import STATUS, Words, mul_high, view

MAX_STEP_US = 125_000
MAX_AGE_US = 1 << 29
STILL_US = 1_000_000
# Still means no rate further than this from its mean, and no mean beyond a cheap gyro's bias.
_STILL_RATE = round(0.05 * 2**22)
_MAX_BIAS = round(0.4 * 2**22)
_PER_SEA_LEVEL_PRESSURE = (1 << 35) // (16 * 101325)
_PER_SEA_LEVEL_TEMPERATURE = (1 << 28) // 28815


def _size(word: int) -> int:
    return word ^ (word >> 31)


def _drop(block: Words, first: int, count: int, fresh: int) -> None:
    for n in range(count):
        block[first + n] = 0
    block[at.FRESH] &= ~fresh


def screen_inputs(block: Words) -> None:
    """A reading too long for its field counts as missing, so the log holds what the tick saw."""
    block[at.TIME] &= at.TIME_MASK
    block[at.FRESH] &= 15
    motion = channels = 0
    for n in range(6):
        motion |= _size(block[at.GYRO + n])
    for n in range(5):
        channels |= block[at.CHANNELS + n]
    if motion >> 15:
        _drop(block, at.GYRO, 6, at.FRESH_IMU)
    if channels >> 12:
        _drop(block, at.CHANNELS, 5, at.FRESH_RADIO)
    if block[at.BATTERY] >> 16:
        block[at.BATTERY] = 0
    if _size(block[at.PITOT]) >> 15:
        _drop(block, at.PITOT, 1, at.FRESH_PITOT)
    if block[at.PRESSURE] >> 21 | _size(block[at.TEMPERATURE]) >> 15:
        _drop(block, at.PRESSURE, 2, 0)


def measure_step(block: Words) -> None:
    """Starts a tick: clears its flags, and finds the time since the last one."""
    block[STATUS] = 0
    step = (block[at.TIME] - block[at.LAST_TIME]) & at.TIME_MASK
    if not block[at.PROGRESS] & at.CLOCK_STARTED:
        block[at.PROGRESS] |= at.CLOCK_STARTED
        step = block[at.PERIOD]
    if step > block[at.PERIOD] << 2:
        block[STATUS] = at.LONG_GAP
        step = min(step, MAX_STEP_US)
    block[at.STEP], block[at.LAST_TIME] = step, block[at.TIME]


def age(block: Words, field: int, fresh: int) -> int:
    """Keeps the time since an input was last fresh, and returns whether it is now."""
    is_fresh = block[at.FRESH] & fresh
    block[field] = 0 if is_fresh else min(block[field] + block[at.STEP], MAX_AGE_US)
    return is_fresh


def reject_spikes(block: Words) -> None:
    """A jump is believed only when the next sample repeats it. Clean samples are not delayed."""
    believed = block[at.SUSPECT] if block[at.PROGRESS] & at.LEVELLED else -1
    suspect = 0
    for n in range(6):
        jump = block[(at.GYRO_SENSOR if n < 3 else at.ACCEL_SENSOR) + at.SENSOR_JUMP]
        if _size(block[at.GYRO + n] - block[at.HELD + n]) > jump and not believed & (1 << n):
            suspect |= 1 << n
        else:
            block[at.HELD + n] = block[at.GYRO + n]
    block[at.SUSPECT] = suspect
    if suspect:
        block[STATUS] |= at.SPIKE


def _calibrated(sensor: Words, counts: Triple) -> Triple:
    x, y, z = counts[0] - sensor[0], counts[1] - sensor[1], counts[2] - sensor[2]
    rows: tuple[int, ...] = ()
    for row in range(at.SENSOR_MATRIX, at.SENSOR_MATRIX + 9, 3):
        rows = (
            *rows,
            (x * sensor[row] + y * sensor[row + 1] + z * sensor[row + 2])
            >> sensor[at.SENSOR_SHIFT],
        )
    return rows[0], rows[1], rows[2]


def _learn_bias(block: Words, rate: Triple) -> None:
    share, restless, steady = share_of_step(block, 4), 0, 0
    for axis in range(3):
        restless |= _size(follow(block, at.MEAN_RATE + axis, rate[axis] << 6, share)) > _STILL_RATE
        steady |= _size(block[at.MEAN_RATE + axis]) > _MAX_BIAS
    block[at.STILL_TIME] = (
        0 if restless | steady else min(block[at.STILL_TIME] + block[at.STEP], STILL_US)
    )
    if block[at.STILL_TIME] == STILL_US:
        # The first estimate is the mean. From there it drifts slowly, which averages the noise.
        slow = share >> 2 if block[at.PROGRESS] & at.CALIBRATED else 1 << 15
        block[at.PROGRESS] |= at.CALIBRATED
        for axis in range(3):
            block[at.BIAS + axis] += ((block[at.MEAN_RATE + axis] >> 6) - block[at.BIAS + axis]) * (
                slow >> 2
            ) + 4096 >> 13


def read_imu(block: Words) -> None:
    """Sets RATE and FORCE in body axes. While disarmed and still, it learns the gyro's bias."""
    if age(block, at.IMU_AGE, at.FRESH_IMU):
        reject_spikes(block)
        rate = _calibrated(view(block, at.GYRO_SENSOR), triple(block, at.HELD))
        force = _calibrated(view(block, at.ACCEL_SENSOR), triple(block, at.HELD + 3))
        if block[at.MODE] == at.DISARMED:
            _learn_bias(block, rate)
        else:
            block[at.STILL_TIME] = 0
        for axis in range(3):
            block[at.RATE + axis] = rate[axis] - block[at.BIAS + axis]
            block[at.FORCE + axis] = clamp(force[axis], -8 * ONE, 8 * ONE)


def stick(block: Words, channel: int) -> int:
    """From -1 to 1."""
    offset = 2 * block[at.CHANNELS + channel] - block[at.CHANNEL_CENTRE]
    return clamp(offset * block[at.CHANNEL_GAIN] >> 12, -ONE, ONE)


def read_sticks(block: Words) -> None:
    """Right, forward and right are positive. The throttle runs from 0 to 1."""
    if age(block, at.RADIO_AGE, at.FRESH_RADIO):
        for axis in range(3):
            block[at.STICKS + axis] = stick(block, axis)
        block[at.STICKS + 3] = (stick(block, 3) + ONE) >> 1


def read_air(block: Words) -> None:
    """Keeps THINNESS at sqrt(1.225 / density), by one step a tick towards p THINNESS^2 = T.

    With no barometer, PRESSURE is zero and THINNESS stays as it was baked.
    """
    if block[at.PRESSURE]:
        pressure = mul_high(block[at.PRESSURE] << 9, _PER_SEA_LEVEL_PRESSURE << 2)
        temperature = (block[at.TEMPERATURE] + 27315) * _PER_SEA_LEVEL_TEMPERATURE >> 14
        thinness = block[at.THINNESS]
        error = temperature - (pressure * (thinness * thinness >> 15) >> 13)
        block[at.THINNESS] = clamp(thinness + (error + 2 >> 2), 14800, 33100)


def sense(block: Words) -> None:
    """The stages that every tick starts with."""
    screen_inputs(block)
    measure_step(block)
    read_imu(block)
    read_sticks(block)
    read_air(block)
