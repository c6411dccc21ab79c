"""How long the passes of the flight loop take."""

from typing import TYPE_CHECKING

import micropython

from bitwing_core.baked import new_block

if TYPE_CHECKING:
    from viper_types import ptr32

# The places in `Passes.words`, after the bins.
_BINS = 250
_BIN_US = 250
_IS_COUNTING = 251
_OVERRUNS = 252
_WORST_US = 253
_WORDS = 254


@micropython.viper
def count_pass(words: "ptr32", spent_us: int, is_late: int) -> None:
    """Adds a pass to the histogram, the overruns and the worst time, while armed."""
    if words[_IS_COUNTING] and spent_us >= 0:
        n = spent_us // words[_BIN_US]
        words[n if n < _BINS else _BINS - 1] += 1
        words[_OVERRUNS] += is_late
        if spent_us > words[_WORST_US]:
            words[_WORST_US] = spent_us


class Passes:
    """`count_pass` adds to its `words` between `start` and `stop`. Only `summary` uses the heap."""

    def __init__(self, period_us: int) -> None:
        self.words = new_block(_WORDS)
        self.words[_BIN_US] = -(-period_us // _BINS)

    def start(self) -> None:
        """Counts passes from now on. The loop calls it on arming."""
        self.words[_IS_COUNTING] = 1

    def stop(self) -> None:
        """Keeps the counts so far, and adds no more."""
        self.words[_IS_COUNTING] = 0

    def summary(self) -> tuple[int, int, int, int]:
        """The passes, the overruns, and the median (rounded up) and the worst in us."""
        words = self.words
        passes = sum(words[:_BINS])
        below = bins = 0
        while 2 * below < passes:
            below += words[bins]
            bins += 1
        return (
            passes,
            words[_OVERRUNS],
            min(bins * words[_BIN_US], words[_WORST_US]),
            words[_WORST_US],
        )
