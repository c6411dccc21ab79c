"""Takes a flight's ticks, and fits the aircraft to them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from bitwing.errors import InputError
from bitwing.fit.estimator import Estimate
from bitwing.fit.findings import DEVIATIONS, Finding
from bitwing.fit.glides import Wing
from bitwing.fit.multirotor import fit_multirotor
from bitwing.fit.report import report_of
from bitwing.fit.rotors import Rotors
from bitwing.fit.samples import MOST_HOURS, Sampler
from bitwing.fit.wing import fit_wing
from bitwing.logs.flights import Flights
from bitwing.logs.flown import Flown
from bitwing.logs.spectrum import Peak
from bitwing.logs.stretch import Catalogue
from bitwing.report import Report
from bitwing.vehicles.expected import Expected, ExpectedMultirotor

LEAST_SECONDS = 3


class Fitter:
    """`add` is a reader for `Log.replay`. `name` is the log's, for messages."""

    def __init__(self, flown: Flown, name: str, expected: Expected) -> None:
        self.flown = flown
        self._name = name
        with self._refusing_nonsense():
            self._model = (
                Rotors(expected) if isinstance(expected, ExpectedMultirotor) else Wing(expected)
            )
        known = Catalogue(flown, (), ())
        self._sampler = Sampler(known, name, self._model.needs, self._model.derive)
        self.add = Flights(lambda _: known, lambda *_: self._sampler).add

    def report(self, remarks: Sequence[str] = ()) -> Report:
        """`remarks` say what the log lacks, or what was left out of it."""
        sampler = self._sampler
        samples = sampler.samples()
        if samples is None or samples.seconds < LEAST_SECONDS:
            seconds = samples.seconds if samples else 0
            raise InputError(
                f"{self._name} is too short to fit: it shows {seconds:.1f} s of flight after a "
                f"lift-off or a move, and a fit needs {LEAST_SECONDS}. {' '.join(remarks)}".rstrip()
            )
        with self._refusing_nonsense():
            if isinstance(self._model, Rotors):
                outcome = fit_multirotor(samples, self._model, sampler.period_s)
            else:
                outcome = fit_wing(samples, self._model)
        if self.flown.vehicle != "glider":
            spectrum = sampler.gyro.spectrum
            outcome.findings.append(_vibration(spectrum.peak() if spectrum else None))
        outcome.notes.extend(remarks)
        if sampler.is_full:
            outcome.notes.append(f"Only the first {MOST_HOURS} hours of flight were used.")
        return report_of(self.flown, samples.seconds, outcome)

    @contextmanager
    def _refusing_nonsense(self) -> Iterator[None]:
        """A log may expect anything. SciPy then refuses it, or the arithmetic fails."""
        try:
            with np.errstate(all="raise", under="ignore"):
                yield
        except (ValueError, ArithmeticError):
            raise InputError(
                f"{self._name} cannot be fitted: the flight is nothing like what its file expects"
            ) from None


def _vibration(peak: Peak | None) -> Finding:
    """Its uncertainty is the peak's half width."""
    estimate = Estimate(peak.hz, peak.width_hz / 2 / DEVIATIONS) if peak else Estimate(0, 1)
    advice = "no tone stands above the gyro's noise"
    label = "vibration's peak"
    return Finding("vibration_peak_hz", label, estimate, estimate.value, advice, unit="Hz")
