"""The streaming spectrum, against SciPy's and against tones of known size."""

import numpy as np
import pytest
from scipy import signal

from bitwing.logs.spectrum import Spectrum


def noise(ticks, seed=0, axes=3):
    return np.random.default_rng(seed).normal(size=(ticks, axes))


def spectrum_of(rows, rate_hz, piece=100):
    spectrum = Spectrum(rate_hz)
    for first in range(0, len(rows), piece):
        spectrum.add(rows[first : first + piece].T)
    return spectrum


@pytest.mark.parametrize("piece", [1, 127, 5000])
def test_it_is_welchs_density_however_the_ticks_come(piece):
    rows = 5 + noise(3000)
    spectrum = spectrum_of(rows, 250, piece)
    hz, density = signal.welch(rows, 250, nperseg=256, axis=0)
    assert spectrum.frequencies_hz == pytest.approx(hz)
    assert spectrum.density == pytest.approx(density)


@pytest.mark.parametrize(("rate_hz", "tone_hz"), [(250, 61.3), (1000, 187.0), (2000, 940.5)])
def test_a_tone_has_its_frequency_and_size_beside_a_larger_manoeuvre(rate_hz, tone_hz):
    time_s = np.arange(20 * rate_hz) / rate_hz
    rows = 0.1 * noise(len(time_s)) + 30 * np.sin(2 * np.pi * 2 * time_s)[:, None]
    rows[:, 1] += 0.8 * np.sin(2 * np.pi * tone_hz * time_s)
    peak = spectrum_of(rows, rate_hz).peak()
    assert peak.hz == pytest.approx(tone_hz, abs=0.5)
    assert peak.rms == pytest.approx(0.8 / np.sqrt(2), rel=0.02)
    assert peak.width_hz < 2.5


def test_a_band_of_noise_has_its_width():
    band = signal.butter(6, [100, 140], "bandpass", fs=1000, output="sos")
    rows = signal.sosfilt(band, noise(200_000), axis=0)
    peak = spectrum_of(rows + 0.01 * noise(len(rows), 1), 1000, 10_000).peak()
    assert peak.hz == pytest.approx(120, abs=2)
    assert peak.width_hz == pytest.approx(40, abs=4)
    assert peak.rms == pytest.approx(np.sqrt(rows.var(axis=0).sum()), rel=0.03)


@pytest.mark.parametrize("ticks", [0, 100, 1024, 3000, 60_000])
def test_noise_and_a_falling_slope_have_no_peak(ticks):
    for seed in range(10):
        assert spectrum_of(noise(ticks, seed), 1000, 10_000).peak() is None
        assert spectrum_of(noise(ticks, seed).cumsum(axis=0), 1000, 10_000).peak() is None
    assert spectrum_of(np.ones((ticks, 3)), 1000, 10_000).peak() is None


def test_no_segment_spans_a_gap():
    spectrum = Spectrum(250)
    for level in 0, 100, -50:
        spectrum.add([np.full(300, level)])
        spectrum.restart()
    assert spectrum.segments == 3
    assert not spectrum.density.any()
