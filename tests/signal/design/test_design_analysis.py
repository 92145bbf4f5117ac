"""Responses and initial states against SciPy, and against exact arithmetic where SciPy loses digits."""

from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import binding
import design_binding as design

FREQS = np.random.default_rng(0).uniform(-1500, 1500, 200)


@pytest.mark.parametrize(("n_b", "n_a"), [(1, 1), (1, 2), (5, 1), (3, 8), (9, 9), (1000, 3)])
def test_polynomials_equal_scipy(n_b, n_a):
    rng = np.random.default_rng(1)
    b, a = rng.normal(size=n_b), rng.normal(size=n_a)
    assert_allclose(design.freqz(b, a, FREQS, 1000), signal.freqz(b, a, FREQS, fs=1000)[1], rtol=1e-10)
    expected = signal.group_delay((b, a), FREQS, fs=1000)[1]
    assert_allclose(design.group_delay(b, a, FREQS, 1000), expected, rtol=1e-9, atol=1e-10)
    if n_a > 1:
        assert_allclose(design.lfilter_zi(b, a), signal.lfilter_zi(b, a), rtol=0, atol=1e-11)


@pytest.mark.parametrize("order", [1, 2, 7, 12])
@pytest.mark.parametrize("band", ["lowpass", "highpass"])
def test_sections_equal_scipy(order, band):
    sos = signal.ellip(order, 1, 60, 0.2, band, output="sos")
    assert_allclose(design.sosfreqz(sos, FREQS, 1000), signal.sosfreqz(sos, FREQS, fs=1000)[1], rtol=1e-10)
    assert_allclose(design.sosfilt_zi(sos), signal.sosfilt_zi(sos), rtol=0, atol=1e-13)
    assert_array_equal(design.sosfilt_zi(4 * sos), design.sosfilt_zi(sos))


def test_ill_conditioned_filter_at_zero():
    b, a = (np.array([*map(Fraction, c)]) for c in signal.butter(8, 0.01))
    gain, lags = b.sum() / a.sum(), np.arange(9).astype(object)
    assert_allclose(design.freqz(b, a, [0]), float(gain), rtol=1e-14)
    assert_allclose(design.group_delay(b, a, [0]), float(b @ lags / b.sum() - a @ lags / a.sum()), rtol=1e-14)
    assert_allclose(design.lfilter_zi(b, a), np.cumsum((b - gain * a)[:0:-1])[::-1].astype(float), rtol=1e-13)


def test_on_a_zero():
    assert_array_equal(design.freqz([1, 1], [1], [1, -1, 3]), 0)
    assert_array_equal(design.group_delay([1, 1], [1], [0, 1]), [0.5, 0])


def test_empty_results():
    design.call("freqz", *design.counted([1]), *design.counted([1]), None, 0, 2.0, None)
    design.call("lfilter_zi", *design.counted([1]), *design.counted([2]), None)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: design.freqz([1], [1, -1], [0.5, 0]), "infinite at freqs[1], 0"),
        (lambda: design.freqz([1], [1], [np.nan]), "freqs[0] must be finite"),
        (lambda: design.sosfreqz([1, 0, 0, 1, 0, 0], [0], 0), "rate must be"),
        (lambda: design.group_delay([1], [0], [0]), "a[0] must not be 0"),
        (lambda: design.lfilter_zi([1], [1, -1]), "pole at 1"),
        (lambda: design.sosfilt_zi([1, 0, 0, 1, -1, 0]), "section 0 has a pole at 1"),
        (lambda: design.sosfilt_zi([]), "n_sections must be at least 1"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(binding.Error) as failure:
        attempt()
    assert failure.value.status == "invalid"
    assert message in str(failure.value)
