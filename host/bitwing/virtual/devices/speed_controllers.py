"""Speed controllers that take PWM or DShot."""

from bitwing.virtual.devices.loads import VALID_PULSE_NS, Actuator

STOPPED_US = 1000
# These two differ from make to make.
SIGNAL_TIMEOUT_NS = 100_000_000
ARMING_NS = 300_000_000


def throttle_of(pulse_us: float) -> float:
    """From 0 to 1, for a speed controller's `pulse_us`."""
    return (pulse_us - STOPPED_US) / 1000


class SpeedController(Actuator):
    """It arms after a stream of zero throttle. With no signal it stops, and must arm again.

    `frames` counts the pulses or frames that it took, and `bad_frames` those that it could not.
    """

    def __init__(self) -> None:
        super().__init__(STOPPED_US)
        self.is_armed = self.has_signal = False
        self.frames = self.bad_frames = 0
        self._heard_ns = 0
        self._zero_since_ns: int | None = None

    @property
    def throttle(self) -> float:
        """From 0 to 1."""
        return throttle_of(self.pulse_us)

    def brown_out(self) -> None:
        """It starts again, as at power-up."""
        self._stop(self._now_ns)

    def advance(self, now_ns: int) -> None:
        super().advance(now_ns)
        self._check_signal(now_ns)

    def _check_signal(self, now_ns: int) -> None:
        if self.has_signal and now_ns - self._heard_ns > SIGNAL_TIMEOUT_NS:
            self._stop(self._heard_ns + SIGNAL_TIMEOUT_NS)

    def _stop(self, at_ns: int) -> None:
        self.is_armed = self.has_signal = False
        self._zero_since_ns = None
        self._set(at_ns, STOPPED_US)

    def _command(self, at_ns: int, throttle: float, is_zero: bool) -> None:
        self._check_signal(at_ns)
        self.frames += 1
        self.has_signal, self._heard_ns = True, at_ns
        if not is_zero:
            self._zero_since_ns = None
        elif self._zero_since_ns is None:
            self._zero_since_ns = at_ns
        elif at_ns - self._zero_since_ns >= ARMING_NS:
            self.is_armed = True
        self._set(at_ns, STOPPED_US + 1000 * throttle * self.is_armed)


class PwmController(SpeedController):
    """Its throttle runs from `low_us` to `high_us`.

    If its first pulse after power-up is high, it takes that and the low one after as its range.
    """

    _HIGH_US, _LOW_US = 1700, 1300
    # A throttle below this counts as zero, for arming.
    _DEAD_BAND = 0.02

    def __init__(self, low_us: float = 1000, high_us: float = 2000) -> None:
        super().__init__()
        self.low_us, self.high_us = low_us, high_us
        self._is_new, self._is_calibrating = True, False

    def brown_out(self) -> None:
        super().brown_out()
        self._is_new, self._is_calibrating = True, False

    def _pulse(self, rise_ns: int, fall_ns: int) -> None:
        if fall_ns - rise_ns not in VALID_PULSE_NS:
            self.bad_frames += 1
            return
        width_us = (fall_ns - rise_ns) / 1000
        if width_us > self._HIGH_US and (self._is_new or self._is_calibrating):
            self._is_calibrating, self.high_us = True, width_us
        elif width_us < self._LOW_US and self._is_calibrating:
            self._is_calibrating, self.low_us = False, width_us
        self._is_new = False
        throttle = min(max((width_us - self.low_us) / (self.high_us - self.low_us), 0), 1)
        self._command(fall_ns, throttle, throttle < self._DEAD_BAND)


class DshotController(SpeedController):
    """`rate_kbit_s` is 150, 300 or 600. `value` is the last good frame's, from 0 to 2,047."""

    _BITS, _LEAST_THROTTLE, _STEPS = 16, 48, 1999
    # Each is a share of a bit's time.
    _ZERO_HIGH, _ONE_HIGH, _TOLERANCE = 0.375, 0.75, 0.1
    _LEAST_IDLE_NS = 2000

    def __init__(self, rate_kbit_s: int) -> None:
        super().__init__()
        self.value = 0
        self._bit_ns = 1e6 / rate_kbit_s
        self._last_rise_ns = -SIGNAL_TIMEOUT_NS
        self._word = self._bits = 0
        self._is_spoiled = False

    def _pulse(self, rise_ns: int, fall_ns: int) -> None:
        bit_ns, since_ns = self._bit_ns, rise_ns - self._last_rise_ns
        self._last_rise_ns = rise_ns
        if since_ns >= bit_ns + self._LEAST_IDLE_NS:
            if 0 < self._bits < self._BITS:
                self._spoil()
            self._word = self._bits = 0
            self._is_spoiled = False
        elif abs(since_ns / bit_ns - 1) > self._TOLERANCE or self._bits >= self._BITS:
            self._spoil()
        high = (fall_ns - rise_ns) / bit_ns
        is_one = abs(high - self._ONE_HIGH) <= self._TOLERANCE
        if not is_one and abs(high - self._ZERO_HIGH) > self._TOLERANCE:
            self._spoil()
        self._word = self._word << 1 & 0xFFFF | is_one
        self._bits += 1
        if self._bits == self._BITS and not self._is_spoiled:
            self._decode(fall_ns)

    def _spoil(self) -> None:
        self.bad_frames += not self._is_spoiled
        self._is_spoiled = True

    def _decode(self, at_ns: int) -> None:
        word = self._word
        if (word ^ word >> 4 ^ word >> 8 ^ word >> 12) & 15:
            self._spoil()
            return
        self.value = word >> 5
        throttle = max(self.value - self._LEAST_THROTTLE, 0) / self._STEPS
        self._command(at_ns, throttle, self.value == 0)
