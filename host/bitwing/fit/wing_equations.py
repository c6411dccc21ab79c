"""What must hold in each second of a wing's flight: of its lean, its energy and its trim."""

import numpy as np

from bitwing.fit.estimator import Equation, Solution, Unknown, Values, linear, solve
from bitwing.fit.glides import Seconds, Wing
from bitwing.fit.samples import Rows, Samples
from bitwing.output import Floats
from bitwing_core.control.imu import GRAVITY_M_S2

_MOST_SECONDS = 1500
# The energy is balanced over so many seconds, in which a gust's gain and loss mostly cancel.
_ENERGY_SECONDS = 7
_LEAST_LOAD_G = 0.5
_MOST_LOAD_G = 2.5
_LEAST_WINDOWS = 3
_LEAST_ERROR_RAD = 0.001
_LEAST_ERROR_M_S = 0.01
_LEAST_ERROR_DEMAND = 0.003
# Neighbouring windows err alike.
_INDEPENDENT = 0.5
_CENTRE_DOUBT_CHORDS = 0.2
# In a steeper turn, the demand of roll is far from linear in the rates.
_GENTLE_TURN_G = 0.18
# A circle alone would pass its own demand off as the trim.
_STRAIGHT_TURN_G = 0.05
_LEAST_STRAIGHT_SECONDS = 5
_BALANCED = "damping_ratio", "per_thrust_g", "per_rad_s2"
# The doubt of the air's mean rise: in general, and where nothing in the flight shows it to move.
_MOVING_AIR_M_S = 0.1
_STILL_AIR_M_S = 0.025


class WingFit:
    """With no pitot, the mass is the file's, and only glides show the lift."""

    def __init__(self, samples: Samples, wing: Wing, has_pitot: bool) -> None:
        self._samples = samples
        self._wing = wing
        self.has_pitot = has_pitot
        self._unknowns = {
            "mass_ratio": Unknown(1, 0.5 if self.has_pitot else 0.1, 0.1, 10),
            "drag_ratio": Unknown(1, 1, 0, 10),
            "induced_ratio": Unknown(1, 0.2, 0, 5),
            # Of the IMU on the aircraft.
            "pitch_rad": Unknown(0, 0.015),
            # The air's mean. It is told from the drag only by glides at several speeds.
            "rising_m_s": Unknown(0, _MOVING_AIR_M_S),
            # The centre of mass's shift, and the elevator's demand that is neutral.
            "forward_m": Unknown(0, _CENTRE_DOUBT_CHORDS * wing.expected.chord_m),
            "trim": Unknown(0, 1),
            # What else the elevator balances.
            "damping_ratio": Unknown(1, 0.3),
            "per_thrust_g": Unknown(wing.expected.elevator_per_thrust_g, 0.5),
            "per_rad_s2": Unknown(0, 0.1),
        }
        self.usual = {name: each.usual for name, each in self._unknowns.items()}
        self.glides = self._seconds(1, "is_gliding")
        self._long_glides = self._seconds(_ENERGY_SECONDS, "is_gliding", "has_barometer")
        self._any = self._seconds(1)
        self._flown = self._any if self.has_pitot else self.glides
        if self.glides:
            wing.usual_lift = float(np.sqrt((self.glides.lifts(self.usual) ** 2).mean()))

    def _seconds(self, count: int, *flags: str) -> Seconds | None:
        """Runs of so many seconds of ordinary flight, in which these flags hold."""
        samples = self._samples
        length = self._samples.count(1)
        # A run begins with the second that ended the one before.
        starts = samples.starts(count * length, max(count - 1, 1) * length)
        starts = starts[:: len(starts) * count // _MOST_SECONDS + 1]
        rows: Rows = starts[:, None] + np.arange(count * length)
        load_g = -samples["force_g", rows][..., 2]
        suits = (load_g > _LEAST_LOAD_G) & (load_g < _MOST_LOAD_G)
        if self.has_pitot:
            flags = *flags, "has_pitot"
        for flag in ("is_clean", *flags):
            suits &= samples[flag, rows] > 0.5
        rows = rows[suits.all(axis=1)]
        if count > 1:
            rows = rows.reshape(-1, count, length)
        if len(rows) < _LEAST_WINDOWS:
            return None
        return Seconds(self._wing, samples, rows, self.has_pitot)

    def lengthwise(self) -> Solution:
        """Its polar and its trim in pitch."""
        equations = []
        if self.glides and self.has_pitot:
            equations.append(Equation(self._lean_errors, _INDEPENDENT, _LEAST_ERROR_RAD))
        if self._long_glides:
            equations.append(Equation(self._energy_errors, _INDEPENDENT, _LEAST_ERROR_M_S))
        if self._flown:
            equations.append(Equation(self._elevator_errors, _INDEPENDENT, _LEAST_ERROR_DEMAND))
        solution = solve(self._unknowns, equations)
        if not self._long_glides:
            return solution
        rising_m_s = self._energy_errors(solution.values) + solution.values["rising_m_s"]
        doubt_m_s = np.clip(np.sqrt((rising_m_s**2).mean()), _STILL_AIR_M_S, _MOVING_AIR_M_S)
        return solve(self._unknowns | {"rising_m_s": Unknown(0, doubt_m_s)}, equations)

    def pitch_trim(self, held: Values) -> Solution:
        """The `trim` that suits the flight best, with the file's centre and these values."""
        free = {key: self._unknowns[key] for key in ("trim", *_BALANCED)}
        equation = Equation(
            lambda values: self._elevator_errors({**self.usual, **held, **values}),
            _INDEPENDENT,
            _LEAST_ERROR_DEMAND,
        )
        return solve(free, [equation] if self._flown else [])

    def _lean_errors(self, values: Values) -> Floats:
        assert self.glides
        return (self._wing.lean(self.glides.lifts(values), values) - self.glides.lean)[:, None]

    def _energy_errors(self, values: Values) -> Floats:
        """How fast the air must have risen in each run, in m/s, above its mean."""
        runs = self._long_glides
        assert runs
        speed_m_s = runs.speeds(values) * self._wing.expected.reference_m_s
        drag_g = self._wing.drag_g(runs.lifts(values), values) * runs.pressures(values)
        spent_m_s = np.trapezoid(drag_g / values["mass_ratio"] * speed_m_s) / (_ENERGY_SECONDS - 1)
        energy_m = runs["height_m"] + speed_m_s**2 / (2 * GRAVITY_M_S2)
        span_s = (_ENERGY_SECONDS - 1) * self._samples.count(1) * self._samples.step_s
        rising: Floats = (energy_m[:, -1] - energy_m[:, 0]) / span_s + spent_m_s
        return rising[:, None] - values["rising_m_s"]

    def _elevator_errors(self, values: Values) -> Floats:
        expected = self._wing.expected
        flown = self._flown
        assert flown
        lifts = flown.lifts(values)
        pressures = flown.pressures(values)
        turning = flown["rate_rad_s"][:, 1] / flown.speeds(values)
        needed = (
            self._wing.elevator(lifts)
            + values["trim"]
            + values["forward_m"] * expected.elevator_per_m * lifts
            + values["damping_ratio"] * expected.elevator_per_rad_s * turning
            + values["per_thrust_g"] * flown["thrust_g"] / pressures
            + values["per_rad_s2"] * flown["turning_rad_s2"][:, 1] / pressures
        )
        errors: Floats = (needed - flown["demand"][:, 1])[:, None]
        return errors

    def roll_trim(self) -> Solution:
        """`trim` is the demand of roll that holds it straight, with any rudder as it was."""
        flown = self._any
        unknowns = {"trim": Unknown(0, 1)}
        if not flown:
            return solve(unknowns, [])
        speeds = flown["estimated_speed"]
        turn_g = (
            flown["rate_rad_s"][:, 2] * speeds * self._wing.expected.reference_m_s / GRAVITY_M_S2
        )
        is_gentle = abs(turn_g) < _GENTLE_TURN_G
        if (abs(turn_g) < _STRAIGHT_TURN_G).sum() < _LEAST_STRAIGHT_SECONDS:
            return solve(unknowns, [])
        terms = {
            "rolling": flown["rate_rad_s"][:, 0] / speeds,
            "yawing": flown["rate_rad_s"][:, 2] / speeds,
            "per_rad_s2": flown["turning_rad_s2"][:, 0] / speeds**2,
        }
        unknowns |= dict.fromkeys(terms, Unknown(0, 5))
        demand = flown["demand"][:, 0]
        if not self._wing.expected.has_ailerons:
            demand = demand + flown["demand"][:, 2]
        terms["trim"] = np.ones(len(demand))
        errors = linear({key: each[is_gentle] for key, each in terms.items()}, demand[is_gentle])
        return solve(unknowns, [Equation(errors, _INDEPENDENT, _LEAST_ERROR_DEMAND)])
