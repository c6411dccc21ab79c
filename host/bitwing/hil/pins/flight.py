"""Flies a scenario through the pins: boots the board, runs it a tick at a time, and lands."""

from array import array
from collections.abc import Sequence
from pathlib import Path
from types import ModuleType
from typing import BinaryIO

from bitwing.airframe.wiring import wired
from bitwing.deploy.heading import described, packed
from bitwing.deploy.wired_pico import Parts, wired_pico
from bitwing.deploy.wiring import MAIN, check_wiring
from bitwing.deploy.wiring_faults import count_faults
from bitwing.errors import BoardError, InputError
from bitwing.hil.flight import Flight
from bitwing.hil.loop import HELD_STEP_US, HELD_TICKS
from bitwing.hil.pilot import disarming_counts
from bitwing.hil.pins.board_block import BoardBlock
from bitwing.hil.pins.debrief import Debrief
from bitwing.hil.pins.faults import WireFaults
from bitwing.hil.pins.readout import console_text, has_stopped, read_out
from bitwing.hil.pins.rigging import Rigging
from bitwing.hil.record import record
from bitwing.hil.scenario import Scenario
from bitwing.profiles import VIRTUAL_PICO
from bitwing.vehicles.flyable import Aircraft
from bitwing.vehicles.vehicle import Vehicle
from bitwing.virtual.pico.chip import Pico
from bitwing_core.control import layout as at

# These are by the board's clock.
_STEP_S = 0.05
_BOOT_S, _GPS_S, _DISARM_S, _DRAIN_S = 10, 5, 2, 2.5
# A log's line that has been quiet for this long has nothing more to send.
_QUIET_S = 0.15


def with_wired_truth(scenario: Scenario, aircraft: Aircraft) -> Scenario:
    """If its true airframe has no `[board]`, that is wired as the aircraft's file says."""
    if scenario.truth.airframe is None:
        return scenario
    airframe = wired(scenario.truth.airframe, like=aircraft.vehicle.airframe)
    truth = scenario.truth.model_copy(update={"airframe": airframe})
    return scenario.model_copy(update={"truth": truth})


def fly_pins(
    flight: Flight,
    scenario: Scenario,
    ticks: int,
    modules: Sequence[ModuleType],
    main: Path | None,
    log: BinaryIO | None,
    picture: Path | None,
) -> Debrief:
    """The parts are the true aircraft's. `log` is given the one that the board recorded."""
    true = flight.world.vehicle
    parts = Parts(true.airframe, flight.world.loop.imu.seed)
    for fault in count_faults(parts.wiring, true):
        raise InputError(f"{true.airframe.name}: {fault}")
    _check_switch(scenario, flight.aircraft.vehicle)
    faults = WireFaults(scenario, flight.aircraft.vehicle, parts)
    if not main:
        check_wiring(flight.aircraft)
    with wired_pico(flight.aircraft, parts, modules, _read(main) if main else MAIN) as pico:
        board = _FlownBoard(flight, pico, parts, faults)
        record(flight, flight.fly(ticks, board.tick), ticks, VIRTUAL_PICO, None, picture)
        board.disarm()
        readout = read_out(pico, board.drained_log())
    if log:
        log.write(_with_time_zero(readout.log, flight.aircraft, board.zero_us))
    return Debrief(readout, faults.most_restarts)


def _with_time_zero(log: bytes, aircraft: Aircraft, zero_us: int | None) -> bytes:
    """The board knows nothing of the scenario, so its headings are told when that began."""
    description = described(aircraft)
    return log.replace(packed(description), packed(description | {"zero_us": zero_us}))


def _check_switch(scenario: Scenario, vehicle: Vehicle) -> None:
    """With no channel for it, the mode stays in its low position."""
    control = vehicle.airframe.control
    asked = {event.mode for event in scenario.event if "mode" in event.model_fields_set}
    others = sorted(asked - {control.switch(vehicle.modes)[0]})
    if others and not control.radio.mode.channel:
        raise InputError(
            f"the scenario asks for {others[0]} mode, and through the pins that needs a switch; "
            "add mode = { channel = 6 } to [control.radio]"
        )


def _read(main: Path) -> bytes:
    try:
        return main.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {main}: {error.strerror}") from None


class _FlownBoard:
    def __init__(self, flight: Flight, pico: Pico, parts: Parts, faults: WireFaults) -> None:
        self._world, self._pico, self._faults = flight.world, pico, faults
        self._streamed = parts.logger.data if parts.logger else bytearray()
        self._rigging = Rigging(flight.world.vehicle.airframe, parts)
        self._block = BoardBlock(pico, flight.aircraft.new_block())
        self._parts, self._ticks = parts, 0
        # The board's clock at the scenario's time zero.
        self.zero_us: int | None = None

    def tick(self, block: "array[int]") -> None:
        """Leaves the block with the pulses off the pins, and the rest of the board's own state."""
        self._rigging.sense(block, self._world.loop.orders)
        if not self._ticks:
            self._boot()
            if self._parts.gps and self._parts.gps.is_present:
                self._wait_for_gps()
                self._rigging.sense(block, self._world.loop.orders)
        self._faults.apply(self._ticks, self._pico)
        self._pico.run((HELD_STEP_US if self._ticks < HELD_TICKS else block[at.PERIOD]) / 1e6)
        theirs = self._block.latest()
        pulses_us = self._rigging.pulses_us()
        if self._ticks == HELD_TICKS:
            self.zero_us = theirs[at.TIME]
        self._ticks += 1
        block[: at.INPUTS] = theirs[: at.INPUTS]
        block[at.STATE :] = theirs[at.STATE :]
        block[at.PULSES : at.PULSES + len(pulses_us)] = array("i", pulses_us)

    def _boot(self) -> None:
        pico = self._pico
        while not self._block.is_ticking:
            if has_stopped(pico) or pico.now_s > _BOOT_S:
                raise BoardError(
                    f"main.py did not start the flight loop on {VIRTUAL_PICO}. "
                    f"In {pico.now_s:.1f} s, it printed:\n{console_text(pico) or '(nothing)'}"
                )
            self._block.latest()
            pico.run(_STEP_S)

    def _wait_for_gps(self) -> None:
        """The IMU is off meanwhile, so that the tick calibrates when it would with no GPS."""
        if imu := self._parts.imu:
            imu.is_present = False
        until_s = self._pico.now_s + _GPS_S
        while not self._block.latest()[at.SATELLITES] and self._pico.now_s < until_s:
            self._pico.run(_STEP_S)

    def disarm(self) -> None:
        """The pilot's switch goes off, over a sound link."""
        self._faults.mend_radio()
        self._rigging.transmit(disarming_counts(self._world.vehicle), has_signal=True)
        until_s = self._pico.now_s + _DISARM_S
        while self._block.latest()[at.MODE] != at.DISARMED and self._pico.now_s < until_s:
            self._pico.run(_STEP_S)

    def drained_log(self) -> bytes:
        """All that the serial logger has, once its line is quiet."""
        heard, until_s = -1, self._pico.now_s + _DRAIN_S
        while heard < len(self._streamed) and self._pico.now_s < until_s:
            heard = len(self._streamed)
            self._pico.run(_QUIET_S)
        return bytes(self._streamed)
