"""A tick with the functions that record it, as a module for the board or for the desktop."""

from functools import cached_property, lru_cache

from bitwing.compiler.lower import lower
from bitwing.compiler.plain import plain
from bitwing.compiler.real.tick import Tick
from bitwing.compiler.viper import viper_function, viper_loop
from bitwing_core.control import recording
from bitwing_core.control.screening import TIMER_READINGS, readings
from bitwing_core.fixed.words import Words


class TickModule:
    """It has the same names as the board's module, so a `Ring` takes either."""

    def __init__(self, tick: Tick) -> None:
        self._tick = tick
        kept = tuple(slot.place for slot in tick.state)
        sensors = tuple(map(readings, tick.sensors))
        self._form = form = recording.page_form(tick.seal, kept, TIMER_READINGS, sensors)
        self._begin_page = lower(recording.begin_page, form=form)
        self._keep = lower(recording.keep, form=form)
        self._record = lower(recording.record, form=form)
        self.begin_page, self.record = plain(self._begin_page), plain(self._record)
        self._keep_one = plain(self._keep)
        self.ARRAY_WORDS = form.array_words
        self.PAGE_WORDS = form.page_words
        # What a page holds if every sensor changes in every tick.
        self.LEAST_TICKS = (form.page_words - recording.CHECKPOINT - len(kept)) // form.record_words

    def checkpoint(self, block: Words, page: Words) -> None:
        """Adds the state to a page that has just been begun."""
        for n in range(len(self._form.kept)):
            self._keep_one(block, page, n)

    @cached_property
    def source(self) -> str:
        """For the board."""
        form = self._form
        constants = {
            "SEAL": form.seal,
            "PAGE_WORDS": form.page_words,
            "ARRAY_WORDS": form.array_words,
            "LEAST_TICKS": self.LEAST_TICKS,
            # The names of the state's words and, plus 128, their fraction bits, in little RAM.
            "NAMES": " ".join(slot.name for slot in self._tick.state),
            "BITS": bytes(min(max(slot.format.bits + 128, 0), 255) for slot in self._tick.state),
        }
        parts = [
            "\n".join(f"{name} = {value!r}" for name, value in constants.items()),
            self._tick.listing + viper_function(self._tick.program, "tick"),
            viper_function(self._begin_page, "begin_page"),
            viper_loop(self._keep, "checkpoint", len(form.kept)),
            viper_function(self._record, "record"),
        ]
        return "\n\n\n".join(parts) + "\n"


tick_module = lru_cache(maxsize=16)(TickModule)
