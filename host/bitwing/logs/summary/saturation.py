"""The share of a flight in which the controls asked for more than the outputs could give."""

from collections import Counter
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from bitwing.logs.derived import is_steered
from bitwing.logs.stretch import Mask, Stretch, count_of
from bitwing.output import Floats
from bitwing_core.control.battery import LOW_RATIO
from bitwing_core.control.multirotor.setpoint import IDLE_THRUST
from bitwing_core.control.outputs import (
    PULSE_NAMES,
    STALL_PROTECTED,
    TILT_SATURATED,
    YAW_SATURATED,
)

# For each output, where it is at its least and where at its most.
Limits = list[tuple[Mask, Mask]]
_FLAGS = {"tilt": TILT_SATURATED, "yaw": YAW_SATURATED, "stall_protection": STALL_PROTECTED}
# A rotor's pulse is worked out more coarsely on the board than it is here.
_NEAR_US = 3


def _rotor_pulse_us(root_of_thrust: Floats | float, ticks: Stretch) -> Floats:
    """As `drive_rotors` has it."""
    drive = partial(ticks.flown.setting, "DriveSettings")
    speed = root_of_thrust * ticks["root_of_density_ratio_inverse"]
    volts = speed * drive("volts_per_speed") + root_of_thrust**2 * drive("volts_per_thrust")
    duty = (volts + drive("idle_volts")) / ticks["battery_ratio"].clip(LOW_RATIO)
    span_us = drive("max_pulse_us") - drive("min_pulse_us")
    pulse_us: Floats = duty.clip(0, 1) * span_us + drive("min_pulse_us")
    return pulse_us


def _rotor_limits(ticks: Stretch) -> Limits:
    """A rotor at idle is short of nothing, unless the mixer says so."""
    most_us = _rotor_pulse_us(ticks["root_of_thrust_reach"], ticks) - _NEAR_US
    is_short = ticks.has_status(TILT_SATURATED | YAW_SATURATED)
    pulses_us = [ticks[name] for name in PULSE_NAMES[: ticks.flown.outputs]]
    if not is_short.any():
        return [(is_short, each >= most_us) for each in pulses_us]
    least_us = _rotor_pulse_us(IDLE_THRUST**0.5, ticks) + _NEAR_US
    return [((each <= least_us) & is_short, each >= most_us) for each in pulses_us]


def _wing_limits(ticks: Stretch) -> Limits:
    """Only what the laws ask for counts: not full stick in manual, nor full throttle by hand."""
    servos = partial(ticks.flown.setting, "Servos")
    servos("servos", 0, "centre_us")
    steered = is_steered(ticks)
    limits = []
    for n, name in enumerate(PULSE_NAMES[: ticks.flown.outputs]):
        try:
            centre_us, travel_us = (servos("servos", n, key) for key in ("centre_us", "travel_us"))
        except KeyError:
            is_full = (ticks[name] >= servos("max_pulse_us")) & ticks.flag("holds_height")
            limits.append((np.zeros_like(is_full), is_full))
        else:
            off_us = ticks[name] - centre_us
            is_at_end = steered & (abs(off_us) >= abs(travel_us))
            limits.append((is_at_end & (off_us < 0), is_at_end & (off_us > 0)))
    return limits


def output_limits(ticks: Stretch) -> Limits | None:
    """None if the log cannot tell."""
    try:
        return (_rotor_limits if ticks.flown.vehicle == "multirotor" else _wing_limits)(ticks)
    except KeyError:
        return None


def is_saturated(ticks: Stretch, limits: Limits | None) -> Mask:
    """Where it is in the air, and either the mixer or any of these limits binds."""
    binds = [ticks.has_status(TILT_SATURATED | YAW_SATURATED), *chain.from_iterable(limits or ())]
    saturated: Mask = np.any(binds, axis=0) & ticks.is_flying
    return saturated


class Saturation:
    """Each share is of the ticks in the air."""

    def __init__(self) -> None:
        self._flying = self._saturated = 0
        self._flags: Counter[str] = Counter()
        self._outputs: Counter[tuple[int, str]] = Counter()
        self._knows_outputs = False

    def add(self, ticks: Stretch) -> None:
        """Counts those that are in the air."""
        flying = ticks.is_flying
        if "status" not in ticks.catalogue or not flying.any():
            return
        self._flying += count_of(flying)
        for name, bit in _FLAGS.items():
            self._flags[name] += count_of(ticks.has_status(bit) & flying)
        limits = output_limits(ticks)
        self._knows_outputs = limits is not None
        for output, ends in enumerate(limits or (), 1):
            for end, is_there in zip(("least", "most"), ends, strict=True):
                self._outputs[output, end] += count_of(is_there & flying)
        self._saturated += count_of(is_saturated(ticks, limits))

    def facts(self) -> dict[str, Any] | None:
        """None if it never flew. The outputs that met a limit are listed, the worst first."""
        if not self._flying:
            return None
        outputs = [
            {"output": output, "limit": end, "share": count / self._flying}
            for (output, end), count in (+self._outputs).most_common()
        ]
        return {
            "share": self._saturated / self._flying,
            **{f"{name}_share": self._flags[name] / self._flying for name in _FLAGS},
            "outputs": outputs if self._knows_outputs else None,
        }
