"""A flight's signals while it was aloft, smoothed alike and thinned to about 100 Hz."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.signal import butter, sosfilt

from bitwing.errors import InputError
from bitwing.logs.stretch import Catalogue, Mask, Stretch
from bitwing.logs.summary.vibration import TIMED_TICKS, FlightSpectrum
from bitwing.output import Floats
from bitwing_core.control.outputs import ARMED, FAILSAFE

RATES = "roll_rate_rad_s", "pitch_rate_rad_s", "yaw_rate_rad_s"
FORCES = tuple(f"specific_force_{axis}_g" for axis in "xyz")
THINNESS = "root_of_density_ratio_inverse"
MOST_HOURS = 2
_THINNED_HZ = 100
_CUTOFF_HZ = 10
_FILTER_ORDER = 4
_LEAST_PERIOD_US, _MOST_PERIOD_US = 250, 12_500
# A tick that comes so many periods after the last, or an IMU so old, breaks the flight.
_LATE_PERIODS = 2.5
_STALE_US = 25_000
# So long after a lift-off or a break, and before a landing, it may be touching the ground.
_SETTLING_S = 0.5
_LANDING_S = 2
_OWN_SIGNALS = "time_us", "mode", "aloft", "imu_age_us", *RATES

Signals = Mapping[str, Floats | Mask]
# From the log's signals to those that are kept. Each of these has a row for each tick.
Derive = Callable[[Stretch], Signals]
Rows = NDArray[np.intp]


class Samples:
    """`samples[name, rows]` is a signal. `turning_rad_s2` is the gyro's rate of change."""

    def __init__(self, signals: Mapping[str, NDArray[np.float32]], step_s: float) -> None:
        self._signals = signals
        self.step_s = step_s
        self._is_usable = signals["usable"] > 0
        settling = self.count(_SETTLING_S)
        landing = self.count(_LANDING_S)
        for row in np.flatnonzero(signals["usable"] <= 0):
            has_landed = signals["usable"][row] < 0
            first = max(row - landing, 0) if has_landed else row
            self._is_usable[first : row + settling] = False

    def __getitem__(self, key: tuple[str, Rows]) -> Floats:
        return self._signals[key[0]][key[1]].astype(float)

    @property
    def seconds(self) -> float:
        """How much flight there is to fit."""
        return int(self._is_usable.sum()) * self.step_s

    @property
    def names(self) -> list[str]:
        """Of its signals."""
        return list(self._signals)

    def mostly(self, flag: str) -> bool:
        """Whether a signal that is one or zero was one for most of the flight."""
        return bool(self._signals[flag][self._is_usable].mean() > 0.5)

    def count(self, seconds: float) -> int:
        """The samples in this time."""
        return max(round(seconds / self.step_s), 1)

    def starts(self, length: int, hop: int) -> Rows:
        """The first row of each unbroken window of so many samples, `hop` samples apart."""
        usable = np.concatenate([[0], np.cumsum(self._is_usable)])
        starts = np.flatnonzero(usable[length:] - usable[:-length] == length)
        return starts[(starts - starts[:1]) % hop == 0] if len(starts) else starts


class Sampler:
    """Reads a log's flights, one after another. `gyro` has its spectrum at the log's own rate."""

    def __init__(self, known: Catalogue, name: str, needs: Sequence[str], derive: Derive) -> None:
        if missing := [each for each in (*_OWN_SIGNALS, *needs) if each not in known]:
            raise InputError(f"{name} cannot be fitted: its tick has no signal {missing[0]}")
        self._name = name
        self._derive = derive
        self._ticks = self._rows = 0
        self._kept: dict[str, list[NDArray[np.float32]]] = {}
        self._filters: dict[str, Floats] = {}
        self._last_rates: Floats | None = None
        self.period_s = 0.0
        self.gyro = FlightSpectrum(RATES)

    def add(self, ticks: Stretch) -> None:
        """Those before the first that are enough to show the loop's rate are left out."""
        if not self.period_s and len(ticks.steps_us) > TIMED_TICKS:
            self._start(float(np.median(ticks.steps_us[1:])))
        if not self.period_s or self.is_full:
            return
        mode = ticks.words("mode")
        is_aloft = (ticks.words("aloft") > 0) & ((mode == ARMED) | (mode == FAILSAFE))
        is_usable = is_aloft & (ticks.steps_us < _LATE_PERIODS * self.period_s * 1e6)
        is_usable &= ticks.words("imu_age_us") < _STALE_US
        is_usable[0] &= ticks.follows
        self.gyro.add(ticks, is_usable)
        rates = ticks.columns(RATES)
        before = rates[:1] if self._last_rates is None else self._last_rates
        self._last_rates = rates[-1:]
        turning = {"turning_rad_s2": np.diff(rates, axis=0, prepend=before) / self.period_s}
        self._keep({**self._derive(ticks), **turning}, np.where(is_aloft, is_usable, -1))

    def finish(self, is_closed: bool) -> None:
        """The next flight's samples will follow these."""

    @property
    def is_full(self) -> bool:
        """Whether it has as much flight as it keeps."""
        return self._rows > MOST_HOURS * 3600 * _THINNED_HZ

    def samples(self) -> Samples | None:
        """All that it has read, which it gives away. None if there were hardly any ticks."""
        if not self._kept:
            return None
        signals = {name: np.concatenate(self._kept.pop(name)) for name in list(self._kept)}
        return Samples(signals, self.period_s * self._thinning)

    def _start(self, period_us: float) -> None:
        if not _LEAST_PERIOD_US <= period_us <= _MOST_PERIOD_US:
            raise InputError(f"{self._name} cannot be fitted: its ticks are {period_us:g} us apart")
        self.period_s = period_us / 1e6
        self._thinning = max(round(1 / self.period_s / _THINNED_HZ), 1)
        self._sections = butter(_FILTER_ORDER, _CUTOFF_HZ, fs=1 / self.period_s, output="sos")

    def _keep(self, signals: Signals, usable: NDArray[np.int64]) -> None:
        """`usable` is 1, or 0 at a break, or -1 on the ground. A run of those keeps one row."""
        is_due = (self._ticks + np.arange(len(usable))) % self._thinning == 0
        kept = np.flatnonzero(np.where(usable > 0, is_due, np.diff(usable, prepend=1) != 0))
        self._ticks += len(usable)
        self._rows += len(kept)
        self._kept.setdefault("usable", []).append(usable[kept].astype(np.float32))
        for name, values in signals.items():
            state = self._filters.get(name, np.zeros((len(self._sections), 2, *values.shape[1:])))
            smooth, self._filters[name] = sosfilt(self._sections, values, axis=0, zi=state)
            self._kept.setdefault(name, []).append(smooth[kept].astype(np.float32))
