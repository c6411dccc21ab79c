"""What a wing's pilot hears and reads, off the pins. In this tick, the sticks set each signal."""

from itertools import pairwise

import pytest

from bitwing.airframe.reader import load_airframe
from bitwing.airframe.wiring import wired
from bitwing.deploy.wired_pico import Parts, wired_pico
from bitwing.vehicles.flyable import bake_aircraft
from bitwing.virtual.devices.loads import Beeper
from bitwing_core.control import layout as at
from bitwing_core.control import modes
from pico_stand import LOCKED
from support import module_from

pytestmark = pytest.mark.slow

TICK = """
    from typing import Annotated

    from bitwing.kernels import Real, State
    from bitwing_core.control.inputs import RadioSample
    from bitwing_core.control.outputs import LOW_BATTERY, NO_AIRSPEED, Outputs
    from bitwing_core.fixed.words import Between

    class Told(State):
        variometer_m_s: Annotated[float, Real(-200, 200, step=1e-4)]
        netto_m_s: Annotated[float, Real(-50, 50, step=1e-3)]
        airspeed_m_s: Annotated[float, Real(0, 600, step=1e-3)] = 12.5
        phase: Annotated[int, Between(0, 7)]
        stall_warning: bool
        pitot_fault: Annotated[int, Between(0, 3)]
        flight_mode: Annotated[int, Between(0, 7)]
        roll_rate_rad_s: Annotated[float, Real(-1, 1, step=1e-4)]
        pitch_rate_rad_s: Annotated[float, Real(-1, 1, step=1e-4)]
        yaw_rate_rad_s: Annotated[float, Real(-1, 1, step=1e-4)]

    def tell(told: Told, radio: RadioSample, outputs: Outputs) -> None:
        told.variometer_m_s = (radio.roll_channel - 1000) * 0.01
        told.netto_m_s = told.variometer_m_s + 0.7
        outputs.mode = radio.pitch_channel & 3
        told.phase = radio.pitch_channel >> 2 & 7
        told.flight_mode = radio.pitch_channel >> 5 & 7
        told.stall_warning = radio.yaw_channel & 1 == 1
        told.pitot_fault = radio.yaw_channel >> 1 & 3
        told.yaw_rate_rad_s = -0.1 if told.stall_warning else 0
        if told.pitot_fault:
            outputs.status |= NO_AIRSPEED
        if radio.yaw_channel & 8:
            outputs.status |= LOW_BATTERY

    tick = [tell]
"""
# Beside the board's passive beeper, an active one follows netto, as if there were no pitot.
ACTIVE_PIN = 7
MAIN = LOCKED.replace(
    b"save = ",
    b"from machine import Pin\n"
    b"from bitwing_board.drivers.wing_beeper import WingBeeper\n"
    b"loop.add_reporter(WingBeeper(Pin(7, Pin.OUT), loop, 'netto_m_s', has_pitot=False))\n"
    b"save = ",
    1,
)
TONE_HZ = 2700
NETTO_SOURCE = 100


class Wing:
    def __init__(self, pico, parts):
        self.pico, self.parts = pico, parts
        self.passive, self.active = parts.beeper, parts.active
        self.heard = parts.receiver.telemetry

    def tell(
        self, climb=-0.7, mode=at.ARMED, phase=modes.AIRBORNE, flight_mode=modes.CRUISE, **faults
    ):
        flags = faults.get("stall", 0) | faults.get("pitot", 0) << 1 | faults.get("low", 0) << 3
        channels = self.parts.receiver.channels
        channels[:2] = round(1000 + 100 * climb), mode | phase << 2 | flight_mode << 5
        channels[3] = flags

    def listen(self, seconds):
        """The pitches in Hz and the texts, each time that they change. It forgets older beeps."""
        del self.passive.beeps[:], self.active.beeps[:]
        pitches, texts = [], []
        for _ in range(round(seconds / 0.01)):
            self.pico.run(0.01)
            hz = round(self.passive.tone_hz)
            if self.passive.is_sounding and [hz] != pitches[-1:]:
                pitches.append(hz)
            if [self.heard.mode] != texts[-1:]:
                texts.append(self.heard.mode)
        assert (self.pico.console, self.heard.bad_frames) == (b"", 0)
        return pitches, texts


@pytest.fixture(scope="module")
def powered(tmp_path_factory):
    modules = [module_from(tmp_path_factory.mktemp("tick"), TICK)]
    airframe = wired(load_airframe("glider"))

    class WithTwoBeepers(Parts):
        active = Beeper()

        def harness(self):
            harness = super().harness()
            harness.loads[ACTIVE_PIN] = self.active
            return harness

    parts = WithTwoBeepers(airframe)
    with wired_pico(bake_aircraft(airframe, modules), parts, modules, MAIN) as pico:
        wing = Wing(pico, parts)
        wing.tell()
        while not wing.heard.frames:
            assert pico.now_s < 4, pico.console
            pico.run(0.1)
        pico.run(0.8)
        yield wing


@pytest.fixture
def wing(powered):
    """Airborne in still air, and silent."""
    powered.tell()
    powered.pico.run(0.05)
    return powered


def lengths_s(beeper):
    return [end - start for start, end in beeper.beeps]


def beeps_per_s(beeper):
    """The first may have begun earlier."""
    return [1 / (later[0] - each[0]) for each, later in pairwise(beeper.beeps[1:])]


@pytest.mark.parametrize("climb_m_s", [1, 3])
def test_pitch_and_rate_rise_with_climb_and_the_transmitter_has_both_climbs(wing, climb_m_s):
    wing.tell(climb_m_s)
    wing.pico.run(0.3)
    wing.listen(3.3 / (2 + climb_m_s))
    assert wing.passive.tone_hz == pytest.approx(TONE_HZ * (4 + climb_m_s) / 8, rel=0.002)
    # Each beep and each rest ends on a pass, of which there are 250 a second.
    assert beeps_per_s(wing.passive)[0] == pytest.approx(2 + climb_m_s, rel=0.04)
    assert beeps_per_s(wing.active)[0] == pytest.approx(2.7 + climb_m_s, rel=0.05)
    assert lengths_s(wing.passive)[1] == pytest.approx(0.5 / (2 + climb_m_s), abs=0.006)
    assert wing.heard.climb_m_s == climb_m_s
    assert wing.heard.temperatures == {NETTO_SOURCE: pytest.approx(climb_m_s + 0.7)}
    assert wing.heard.airspeed_m_s == pytest.approx(12.5)


def test_strong_sink_is_a_low_steady_tone(wing):
    wing.tell(-3)
    wing.pico.run(0.3)
    pitches, _ = wing.listen(0.5)
    assert pitches == [TONE_HZ / 4]
    assert lengths_s(wing.passive) == [pytest.approx(0.5, abs=0.005)]
    assert (wing.active.is_sounding, wing.active.beeps) == (True, [])
    assert (wing.heard.climb_m_s, wing.heard.temperatures) == (-3, {NETTO_SOURCE: -2.3})


@pytest.mark.parametrize(
    ("told", "text"),
    [
        ({"climb": -1.5, "flight_mode": modes.LAUNCH}, "LAUNCH"),
        ({"climb": 3, "phase": modes.ON_GROUND, "mode": at.MANUAL}, "MANUAL"),
        ({"climb": -3, "phase": modes.CRASHED}, "!CRASHED"),
    ],
)
def test_it_is_silent_in_the_dead_band_and_on_the_ground(wing, told, text):
    wing.tell(**told)
    wing.pico.run(0.25)
    wing.listen(0.35)
    assert (wing.passive.beeps, wing.active.beeps, wing.active.is_sounding) == ([], [], False)
    assert wing.heard.mode == text


def test_no_climb_is_sounded_or_sent_with_no_barometer(wing):
    wing.parts.barometer.is_present = False
    wing.pico.run(0.3)
    wing.heard.climb_m_s, wing.heard.temperatures = None, {}
    wing.tell(3)
    wing.listen(0.3)
    wing.parts.barometer.is_present = True
    assert (wing.passive.beeps, wing.heard.climb_m_s, wing.heard.temperatures) == ([], None, {})
    wing.pico.run(0.6)
    assert wing.passive.beeps


def test_a_stall_cuts_into_any_note_and_gives_way_only_to_failsafe(wing):
    wing.tell(-3)
    while not wing.passive.is_sounding:
        wing.pico.run(0.01)
    wing.tell(-3, stall=1, low=1)
    wing.pico.run(0.02)
    assert wing.passive.tone_hz == pytest.approx(TONE_HZ, abs=1)
    wing.pico.run(0.03)
    assert wing.heard.mode == "!STALL"
    pitches, _ = wing.listen(0.4)
    assert (pitches.count(TONE_HZ), pitches.count(TONE_HZ * 2 / 3)) in ((5, 5), (5, 6), (6, 5))
    assert beeps_per_s(wing.active)[:2] == pytest.approx([12.5] * 2, rel=0.1)

    wing.tell(stall=1, mode=at.FAILSAFE)
    wing.pico.run(0.06)
    pitches, texts = wing.listen(1.1)
    assert (pitches, texts[-1]) == ([TONE_HZ], "!FAILSAFE")
    assert max(lengths_s(wing.passive)) == pytest.approx(0.5, abs=0.05)
    wing.tell()
    wing.pico.run(1)


def test_a_pitots_fault_is_sounded_once_even_behind_a_stall_and_no_airspeed_is_sent(wing):
    wing.tell(pitot=2, stall=1)
    wing.pico.run(1)
    wing.tell(pitot=2)
    wing.pico.run(0.06)
    wing.heard.airspeed_m_s = None
    _, texts = wing.listen(2.2)
    assert lengths_s(wing.passive) == pytest.approx([0.5, 0.1, 0.1, 0.1], abs=0.025)
    assert (wing.active.beeps, wing.heard.airspeed_m_s) == ([], None)
    assert set(texts) == {"CRUISE", "!BAD PITOT"}
    wing.tell()
    wing.pico.run(0.15)
    wing.tell(pitot=1)
    wing.listen(0.5)
    assert wing.passive.beeps == []


def test_disarmed_in_the_air_it_does_not_stand_still_to_save_its_log(wing):
    def longest_silence_s(seconds):
        heard_at_s = [wing.pico.now_s]
        for _ in range(round(seconds / 0.02)):
            frames = wing.heard.frames
            wing.pico.run(0.02)
            if wing.heard.frames > frames:
                heard_at_s.append(wing.pico.now_s)
        return max(b - a for a, b in pairwise([*heard_at_s, wing.pico.now_s]))

    wing.tell(mode=at.DISARMED)
    assert longest_silence_s(3.5) < 0.1
    # This tick turns while it is told to stall.
    wing.tell(mode=at.DISARMED, stall=1)
    wing.parts.barometer.is_present = False
    assert longest_silence_s(3.5) < 0.2
    wing.tell(mode=at.DISARMED)
    assert longest_silence_s(3.7) > 0.3
