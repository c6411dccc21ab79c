"""Decides whether the aircraft is armed. It boots disarmed."""

from bitwing_core.control import layout as at
from bitwing_core.control.layout import ONE
from bitwing_core.control.sensors import stick
from bitwing_core.fixed.words import Words

LOW_THROTTLE = ONE // 20
IMU_TIMEOUT_US = 200_000
_READY = at.LEVELLED | at.CALIBRATED | at.SWITCH_WAS_OFF


def supervise(block: Words, may_arm: bool, without_imu: int) -> int:
    """Sets MODE and returns it. `without_imu` is the mode for an armed aircraft whose IMU fails."""
    mode = block[at.MODE]
    imu_lost = block[at.IMU_AGE] > IMU_TIMEOUT_US
    if block[at.FRESH] & at.FRESH_RADIO:
        if stick(block, 4) <= ONE // 2:
            block[at.PROGRESS] |= at.SWITCH_WAS_OFF
            mode = at.DISARMED
        else:
            # Only the moment of switching arms, so a refusal cannot turn into a surprise later.
            ready = block[at.PROGRESS] & _READY == _READY and not imu_lost
            if ready and may_arm and block[at.STICKS + 3] < LOW_THROTTLE:
                mode = at.ARMED
            block[at.PROGRESS] &= ~at.SWITCH_WAS_OFF
    radio_lost = block[at.RADIO_AGE] > block[at.RADIO_TIMEOUT]
    if radio_lost:
        # A receiver that comes back with the switch on must not arm.
        block[at.PROGRESS] &= ~at.SWITCH_WAS_OFF
    if mode != at.DISARMED:
        mode = without_imu if imu_lost else at.FAILSAFE if radio_lost else at.ARMED
    block[at.MODE] = mode
    return mode
