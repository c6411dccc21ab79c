"""Takes a flight's ticks, and fits the aircraft to them."""

from bitwing.errors import InputError
from bitwing.fit.estimator import Estimate
from bitwing.fit.findings import DEVIATIONS, Finding
from bitwing.fit.glides import Wing
from bitwing.fit.multirotor import fit_multirotor
from bitwing.fit.report import report_of
from bitwing.fit.rotors import Rotors
from bitwing.fit.samples import MOST_HOURS, Sampler
from bitwing.fit.wing import fit_wing
from bitwing.logs.flown import Flown
from bitwing.logs.spectrum import Peak
from bitwing.report import Report
from bitwing.vehicles.expected import Expected, ExpectedMultirotor

LEAST_SECONDS = 3


class Fitter:
    """`add` is a replay's `Sink`. `name` is the log's, for messages."""

    def __init__(self, flown: Flown, name: str, expected: Expected) -> None:
        self._flown, self._name = flown, name
        self._model = (
            Rotors(expected) if isinstance(expected, ExpectedMultirotor) else Wing(expected)
        )
        self._sampler = Sampler(flown, name, self._model.needs, self._model.derive)
        self.add = self._sampler.add

    def report(self, damage: str = "") -> Report:
        """`damage` says what the log lacks, if anything."""
        sampler, samples = self._sampler, self._sampler.finish()
        if samples is None or samples.seconds < LEAST_SECONDS:
            raise InputError(
                f"{self._name} is too short to fit: it has {samples.seconds if samples else 0:.1f} "
                f"s of unbroken flight, and a fit needs {LEAST_SECONDS}. {damage}".rstrip()
            )
        if isinstance(self._model, Rotors):
            outcome = fit_multirotor(samples, self._model, sampler.period_s)
        else:
            outcome = fit_wing(samples, self._model)
        if self._flown.vehicle != "glider" and sampler.spectrum:
            outcome.findings.append(_vibration(sampler.spectrum.peak()))
        if damage:
            outcome.notes.append(damage)
        if sampler.is_full:
            outcome.notes.append(f"Only the first {MOST_HOURS} hours of flight were used.")
        return report_of(self._flown, samples.seconds, outcome)


def _vibration(peak: Peak | None) -> Finding:
    """Its uncertainty is the peak's half width."""
    estimate = Estimate(peak.hz, peak.width_hz / 2 / DEVIATIONS) if peak else Estimate(0, 1)
    advice = "no tone stands above the gyro's noise"
    label = "vibration's peak"
    return Finding("vibration_peak_hz", label, estimate, estimate.value, advice, unit="Hz")
