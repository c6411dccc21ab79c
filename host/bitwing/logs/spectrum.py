"""The power spectrum of a signal of any length, by Welch's method, in constant memory."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from bitwing.output import Floats

# Below this, an aircraft is manoeuvring and not vibrating.
LOWEST_VIBRATION_HZ = 15
_SHORTEST_SEGMENT, _LONGEST_SEGMENT = 32, 4096
# A peak is so many times the floor. The second is for the scatter of one segment's noise.
_PEAK_RATIO = 3
_SCATTER_RATIO = 24
# The floor is the lowest valley to a peak's left, as a mean of so many lines, or the median.
_SMOOTHED_LINES = 8
# A peak's skirts end at this share of its height.
_SKIRT_SHARE = 0.01


class Peak(NamedTuple):
    """`width_hz` is at half power. `rms` is of all axes together, in the signal's unit."""

    hz: float
    width_hz: float
    rms: float


class Spectrum:
    """Averages Hann windows of about a second, which overlap by half. Each loses its mean.

    `segments` counts them. Until there is one, `density` has no columns.
    """

    def __init__(self, rate_hz: float) -> None:
        length = 2 ** round(math.log2(min(max(rate_hz, _SHORTEST_SEGMENT), _LONGEST_SEGMENT)))
        self.frequencies_hz: Floats = np.arange(length // 2 + 1) * (rate_hz / length)
        self.segments = 0
        self._rate_hz = rate_hz
        self._window = np.hanning(length + 1)[:-1]
        self._power: Floats = np.zeros((0, len(self.frequencies_hz)))
        # The ticks that the next segment begins with, for each axis.
        self._waiting: list[Floats] = []

    def add(self, axes: Sequence[Floats]) -> None:
        """Takes the ticks that follow the last, as an array for each axis."""
        hop = len(self._window) // 2
        if self._waiting:
            axes = list(map(np.concatenate, zip(self._waiting, axes, strict=True)))
        count = max(len(axes[0]) // hop - 1, 0)
        self._waiting = [np.array(each[count * hop :]) for each in axes]
        if count:
            power = np.array([self._power_of(each, count) for each in axes])
            self._power = self._power + power if self.segments else power
            self.segments += count

    def _power_of(self, values: Floats, count: int) -> Floats:
        """Summed over its first so many segments."""
        hop = len(self._window) // 2
        halves = values[: (count + 1) * hop].reshape(-1, hop)
        sums = halves.sum(axis=1, keepdims=True)
        means = (sums[:-1] + sums[1:]) / len(self._window)
        segments = np.empty((count, len(self._window)))
        np.subtract(halves[:-1], means, out=segments[:, :hop])
        np.subtract(halves[1:], means, out=segments[:, hop:])
        segments *= self._window
        parts = np.fft.rfft(segments).view(float)
        squares = np.einsum("sl,sl->l", parts, parts)
        power: Floats = squares[::2] + squares[1::2]
        return power

    def restart(self) -> None:
        """The next ticks do not follow the last. The average goes on."""
        self._waiting = []

    @property
    def density(self) -> Floats:
        """One-sided, in the unit squared per Hz, with a column for each axis."""
        scale = max(self.segments, 1) * self._rate_hz * (self._window**2).sum()
        density: Floats = self._power.T / scale
        density[1:-1] *= 2
        return density

    def peak(self, lowest_hz: float = LOWEST_VIBRATION_HZ) -> Peak | None:
        """The highest that stands clear of the noise, and of the slope that manoeuvres make."""
        band = self.frequencies_hz >= lowest_hz
        if not self.segments or not band.any():
            return None
        hz = self.frequencies_hz[band]
        density = self.density[band].sum(axis=1)
        padded = np.pad(density, (_SMOOTHED_LINES - 1, 0), mode="edge")
        smoothed = sliding_window_view(padded, _SMOOTHED_LINES).mean(axis=1)
        floor = np.maximum(np.median(density), np.minimum.accumulate(smoothed))
        stands_out = density > floor * (_PEAK_RATIO + _SCATTER_RATIO / self.segments)
        if not stands_out.any():
            return None
        top = int((density * stands_out).argmax())
        excess = density - floor[top]
        crest = _around(top, excess >= excess[top] / 2)
        whole = _around(top, excess >= excess[top] * _SKIRT_SHARE)
        step_hz = float(self.frequencies_hz[1])
        return Peak(
            hz=float(np.average(hz[crest], weights=excess[crest])),
            width_hz=len(hz[crest]) * step_hz,
            rms=math.sqrt(excess[whole].sum() * step_hz),
        )


def _around(place: int, holds: NDArray[np.bool_]) -> slice:
    """The unbroken run about this place in which it holds."""
    breaks = np.flatnonzero(~holds)
    start = breaks[breaks < place].max(initial=-1) + 1
    return slice(int(start), int(breaks[breaks > place].min(initial=len(holds))))
