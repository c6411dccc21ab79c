"""`bitwing check`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from rich.live import Live
from rich.text import Text

from bitwing.airframe.reader import load_airframe
from bitwing.check.bench import Bench, Reading, Timing, installed_setup, joined
from bitwing.check.compass import calibrate_compass
from bitwing.check.findings import Findings
from bitwing.check.hands import Hands, Person, confirm_propellers_off
from bitwing.check.imu import calibrate_imu
from bitwing.check.live import is_gps_heard, live_text, reasons_of, refusals_of, sensed
from bitwing.check.motors import calibrate_speed_controllers, check_motors
from bitwing.check.sticks import calibrate_sticks
from bitwing.console import messages
from bitwing.deploy.install import ensure_code
from bitwing.deploy.setup import Setup, setup_of
from bitwing.errors import CheckError, InputError
from bitwing.link.board import Board, open_board
from bitwing.profiles import VIRTUAL_PREFIX
from bitwing.report import Report
from bitwing.userfiles import AnyPath, one_command
from bitwing_core.control import layout as at

MAX_SECONDS = 3600
_BATTERY_SHARE = 0.03
_PITOT_PA = 5
# Time for its driver to try each baud twice.
_GPS_S = 5


@one_command()
def check(
    board: str,
    *,
    airframe: AnyPath | None = None,
    truth: AnyPath | None = None,
    seconds: float = 1,
    quick: bool = False,
    motors: bool = False,
    escs: bool = False,
) -> Report:
    """The bench test before a first flight. It watches the sensors for `seconds`, and then guides.

    `motors` and `escs` turn the motors, once "propellers off" has been typed on standard input.
    """
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(
            f"--seconds is {seconds:g}; it must be above 0 and at most {MAX_SECONDS:,}"
        )
    is_virtual = board.startswith(VIRTUAL_PREFIX)
    if truth and not is_virtual:
        raise InputError("--truth is for virtual:pico; a real aircraft is its own truth")
    is_guided = not quick and (is_virtual or sys.stdin.isatty())
    found = Findings()
    unchecked = []
    with _opened(board, airframe, truth) as (opened, setup, hands):
        _check_options(setup, motors, escs)
        if motors or escs:
            confirm_propellers_off()
        bench = Bench(opened, setup)
        if escs:
            calibrate_speed_controllers(bench, hands)
        if setup.has_gps:
            _wait_for_gps(bench)
        reading = _watch(bench, seconds)
        if "no_gps" in refusals_of(reading, setup):
            unchecked.append("GPS fix")
        found.reasons += [*reasons_of(reading, setup), *_timing_reasons(bench.timing, setup)]
        if is_guided:
            unchecked += _guide(bench, hands, reading, found)
        else:
            unchecked += ["mounting", "scales", "sticks"]
            if reading.compass.any():
                unchecked.append("compass")
        if motors:
            check_motors(bench, hands, found)
        elif setup.motors:
            unchecked.append("motors")
        bench.close()
    return _report(setup, reading, bench.timing, found, unchecked)


@contextmanager
def _opened(
    board: str, airframe: AnyPath | None, truth: AnyPath | None
) -> Iterator[tuple[Board, Setup, Hands]]:
    if board.startswith(VIRTUAL_PREFIX):
        from bitwing.check.virtual import on_virtual_bench  # Needs POSIX.

        with on_virtual_bench(board, airframe, truth) as (opened, hands):
            yield opened, installed_setup(opened), hands
        return
    given = airframe and setup_of(load_airframe(str(airframe)))
    with open_board(board, reset=False) as opened:
        ensure_code(opened)
        setup = installed_setup(opened)
        if given and given != setup:
            raise CheckError(
                f"{board} was not flashed with {airframe} as it is now; flash it again"
            )
        yield opened, setup, Person()


def _check_options(setup: Setup, motors: bool, escs: bool) -> None:
    if (motors or escs) and not setup.motors:
        raise InputError(f"{setup.name} has no motors")
    if escs and setup.motor_part not in ("", "pwm"):
        raise InputError(f"--escs is for pwm; {setup.motor_part} has no range to calibrate")


def _wait_for_gps(bench: Bench) -> None:
    """Until it is heard, or its driver has had its chance. No fix is waited for."""
    for reading in bench.readings(_GPS_S):
        if is_gps_heard(reading):
            return


def _watch(bench: Bench, seconds: float) -> Reading:
    """Shows it live, on a terminal. It gives the last half second."""
    recent: list[Reading] = []
    with Live(console=messages, transient=True) as view:
        for reading in bench.readings(seconds):
            recent.append(reading)
            while sum(each.seconds for each in recent[1:]) > 0.5:
                del recent[0]
            if messages.is_terminal:
                view.update(Text(live_text(joined(recent[-3:]), bench.setup)))
    return joined(recent)


def _timing_reasons(timing: Timing, setup: Setup) -> list[str]:
    if not timing.overruns:
        return []
    return [
        f"{timing.overruns:,} of {timing.passes:,} passes were late at {setup.rate_hz:g} Hz, and "
        f"the worst took {timing.worst_pass_us:,} us; lower [control] rate_hz"
    ]


def _guide(bench: Bench, hands: Hands, reading: Reading, found: Findings) -> list[str]:
    """Each step whose sensor works. It returns what was left unchecked."""
    setup = bench.setup
    unchecked = []
    gyro = None
    if reading.has(at.FRESH_IMU):
        gyro = calibrate_imu(bench, hands, found)
    else:
        unchecked.append("mounting")
    if gyro and reading.compass.any():
        calibrate_compass(bench, hands, gyro, found)
    elif reading.compass.any() or setup.compass_part_counts_per_ut:
        unchecked.append("compass")
    if reading.has(at.FRESH_RADIO):
        calibrate_sticks(bench, hands, found)
    else:
        unchecked.append("sticks")
    if given := setup.battery_counts_per_v:
        volts = hands.battery_v()
        if volts and (per_v := bench.reading(0.2).mean[at.BATTERY] / volts) >= 1:
            is_wrong = abs(per_v / given - 1) > _BATTERY_SHARE
            found.measured("battery_counts_per_v", round(per_v), f"{given:.0f}", is_wrong)
        else:
            unchecked.append("battery")
    if reading.has(at.FRESH_PITOT):
        zero = bench.reading(0.5).mean[at.PITOT]
        is_wrong = abs(zero - setup.pitot_zero_counts) > _PITOT_PA * setup.pitot_counts_per_pa
        found.measured("pitot_zero_counts", round(zero), f"{setup.pitot_zero_counts:g}", is_wrong)
    return unchecked


def _report(
    setup: Setup, reading: Reading, timing: Timing, found: Findings, unchecked: list[str]
) -> Report:
    facts = {
        "ready": not found.reasons,
        "reasons": found.reasons,
        "refusals": refusals_of(reading, setup),
        "unchecked": unchecked,
        "toml": found.toml,
        "sensors": sensed(reading, setup),
        "rate_hz": setup.rate_hz,
        **timing._asdict(),
    }
    parts = [
        f"{live_text(reading, setup)}\nAt {setup.rate_hz:g} Hz, a pass takes "
        f"{timing.median_pass_us:,} us, and at worst {timing.worst_pass_us:,}."
    ]
    if found.toml:
        parts.append(f"Put these keys in the airframe file, and flash it again:\n\n{found.toml}")
    verdict = (
        ["NOT READY:", *(f"  {each}" for each in found.reasons)] if found.reasons else ["Ready."]
    )
    if unchecked:
        verdict.append(f"Not checked: {', '.join(unchecked)}.")
    return Report(facts, "\n\n".join([*parts, "\n".join(verdict)]), not found.reasons)
