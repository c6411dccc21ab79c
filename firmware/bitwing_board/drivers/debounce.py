"""Keeps one damaged radio frame from working a switch, where frames have no checksum."""

# A step of the throttle beyond this, 4% of its range, waits for the next frame.
_THROTTLE_JUMP_COUNTS = 64
# Two frames whose channels are this close say the same.
_JITTER_COUNTS = 16
_NEVER = -4096


class Debounce:
    """Follows the arm switch and the throttle. `arm` and `throttle` are in the receiver's counts.

    The throttle counts too, since it permits arming, and a low one stops the motors on radio loss.
    """

    def __init__(self) -> None:
        self.arm = self.throttle = self._mode = 0
        self.forget()

    def forget(self) -> None:
        """For a break in the frames. An old "off" followed by a new "on" would arm."""
        self._settled = False
        self._last_arm = self._arm_before_last = self._last_throttle = self._last_mode = _NEVER

    def take(self, arm: int, throttle: int) -> bool:
        """Adds a frame. Returns whether enough have come to trust `arm` and `throttle`."""
        last_arm = self._last_arm
        last_throttle = self._last_throttle
        if self._settled:
            # The switch moves only as far as three frames in a row agree.
            if arm > self.arm:
                self.arm = max(self.arm, min(arm, last_arm, self._arm_before_last))
            elif arm < self.arm:
                self.arm = min(self.arm, max(arm, last_arm, self._arm_before_last))
            if throttle > self.throttle + _THROTTLE_JUMP_COUNTS:
                self.throttle = max(self.throttle, min(throttle, last_throttle))
            elif throttle < self.throttle - _THROTTLE_JUMP_COUNTS:
                self.throttle = min(self.throttle, max(throttle, last_throttle))
            else:
                self.throttle = throttle
        elif abs(arm - last_arm) <= _JITTER_COUNTS:
            self._settled = abs(throttle - last_throttle) <= _THROTTLE_JUMP_COUNTS
            self.arm = arm
            self.throttle = throttle
        self._arm_before_last = last_arm
        self._last_arm = arm
        self._last_throttle = throttle
        return self._settled

    def steady_mode(self, mode: int) -> int:
        """The flight mode's switch, in counts. It moves once two frames in a row agree."""
        if abs(mode - self._last_mode) <= _JITTER_COUNTS:
            self._mode = mode
        self._last_mode = mode
        return self._mode
