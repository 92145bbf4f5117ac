"""FIR design against SciPy, and against the conditions for an optimum where SciPy fails."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

import binding
import design_binding as design

WINDOWS = {"hamming": "hamming", "boxcar": "boxcar", "kaiser(8.6)": ("kaiser", 8.6), "chebwin(80)": ("chebwin", 80)}


def random_edges(rng, n_bands, gap):
    """From 0 to 1, with bands of unequal widths."""
    middles = (np.arange(1, n_bands) + rng.uniform(-0.25, 0.25, n_bands - 1)) / n_bands
    return np.r_[0, np.c_[middles - gap / 2, middles + gap / 2].ravel(), 1]


def lowpass_error(taps, pass_edge, stop_edge):
    gain = np.abs(np.fft.rfft(taps, 1 << 18))
    freqs = np.linspace(0, 1, len(gain))
    return np.abs(gain[freqs <= pass_edge] - 1), gain[freqs >= stop_edge]


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("pass_zero", [False, True])
@pytest.mark.parametrize("scale", [False, True])
def test_firwin(window, pass_zero, scale):
    rng = np.random.default_rng(1)
    for n in (1, 2, 3, 4, *rng.integers(5, 400, 20)):
        cutoffs = np.sort(rng.uniform(0, 24000, rng.integers(1, 6)))
        n_taps = n | (pass_zero != len(cutoffs) % 2)
        params = {"pass_zero": pass_zero, "scale": scale}
        expected = signal.firwin(n_taps, cutoffs, window=WINDOWS[window], fs=48000, **params)
        assert_allclose(design.firwin(n_taps, cutoffs, window=window, rate=48000, **params), expected, atol=1e-12)


@pytest.mark.parametrize(("n_taps", "width"), [(1, 100), (11, 100), (100, 900), (1001, 500)])
def test_firwin_by_width(n_taps, width):
    expected = signal.firwin(n_taps, 3000, width=width, fs=48000)
    assert_allclose(design.firwin(n_taps, 3000, width=width, rate=48000), expected, rtol=0, atol=1e-15)


def test_firwin_of_a_million_taps():
    expected = signal.firwin(1_000_001, 0.1, window=("kaiser", 12), fs=48000)
    assert_allclose(design.firwin(1_000_001, 0.1, window="kaiser(12)", rate=48000), expected, rtol=0, atol=1e-18)


def test_kaiser_formulas():
    for attenuation in (-65, 8, 20, 21, 21.5, 50, 50.5, 120, 300):
        assert design.kaiser_beta(attenuation) == pytest.approx(signal.kaiser_beta(attenuation), rel=1e-15)
        for width in np.geomspace(1e-7, 1, 9):
            assert design.kaiserord(attenuation, width) == pytest.approx(
                signal.kaiserord(attenuation, width), rel=1e-15
            )
    assert design.kaiser_atten(211, 0.0375) == pytest.approx(signal.kaiser_atten(211, 0.0375), rel=1e-15)


@pytest.mark.parametrize("antisymmetric", [False, True])
@pytest.mark.parametrize("window", WINDOWS)
def test_firwin2(window, antisymmetric):
    rng = np.random.default_rng(2)
    for n_taps in (1, 2, 3, 4, 64, 65, *rng.integers(5, 400, 20)):
        inner = rng.uniform(0, 500, rng.integers(0, 30))
        freqs = np.sort([0, *inner, *inner[:2], 250, 250, 500.0])  # with steps, one of them on the grid
        gains = rng.uniform(-1, 2, len(freqs))
        gains[0] *= not antisymmetric
        gains[-1] *= n_taps % 2 != antisymmetric
        for n_grid in (None, n_taps + 1 + rng.integers(1000) * 2):
            expected = signal.firwin2(
                n_taps, freqs, gains, nfreqs=n_grid, window=WINDOWS[window], antisymmetric=antisymmetric, fs=1000
            )
            params = {"n_grid": n_grid or binding.AUTO, "window": window, "antisymmetric": antisymmetric, "rate": 1000}
            assert_allclose(design.firwin2(n_taps, freqs, gains, **params), expected, rtol=0, atol=1e-12)


def test_long_firwin2():
    freqs, gains = np.linspace(0, 1, 4097), np.random.default_rng(3).uniform(0, 1, 4097)
    expected = signal.firwin2(100_001, freqs, gains)
    # Rounding in SciPy's phase grows with the length, and shows as an antisymmetric part.
    assert_allclose(design.firwin2(100_001, freqs, gains), (expected + expected[::-1]) / 2, rtol=0, atol=1e-13)


def test_firls():
    rng = np.random.default_rng(4)
    for n_taps in (1, 3, 1001, *(rng.integers(5, 300, 40) | 1)):
        n_bands = rng.integers(1, 5)
        edges = 500 * random_edges(rng, n_bands, min(rng.uniform(0, 5) / n_taps, 0.1))
        gains, weights = rng.uniform(0, 1, 2 * n_bands), rng.uniform(0.1, 10, n_bands) if n_bands > 2 else None
        expected = signal.firls(n_taps, edges, gains, weight=weights, fs=1000)
        assert_allclose(design.firls(n_taps, edges, gains, weights, rate=1000), expected, rtol=0, atol=1e-10)


def test_firls_with_a_singular_system():
    """Many sets of taps fit to rounding, and the choice must not blow up between the bands."""
    taps = design.firls(1001, [0, 0.2, 0.3, 1], [1, 1, 0, 0])
    assert max(map(np.max, lowpass_error(taps, 0.2, 0.3))) < 1e-6
    assert np.abs(np.fft.rfft(taps, 1 << 14)).max() < 1.01


@pytest.mark.parametrize("odd", [0, 1])
@pytest.mark.parametrize("kind", ["bandpass", "differentiator", "hilbert"])
def test_remez(kind, odd):
    rng = np.random.default_rng(5)
    for n_taps in 2 * rng.integers(4, 60 if kind == "differentiator" else 100, 30) + odd:
        n_bands, gap = rng.integers(2, 5), min(rng.uniform(2, 8) / n_taps, 0.08)
        edges = random_edges(rng, n_bands, gap)
        gains, weights = np.arange(1, n_bands + 1) % 2, rng.uniform(0.5, 10, n_bands)
        edges[0] += gap * (kind == "hilbert")
        edges[-1] -= gap * gains[-1] * (odd != (kind == "bandpass"))
        params = {"type": kind, "grid_density": int(rng.choice([16, 25]))}
        expected = signal.remez(n_taps, 500 * edges, gains, weight=weights, fs=1000, maxiter=100, **params)
        taps = design.remez(n_taps, 500 * edges, gains, weights, rate=1000, **params)
        assert_allclose(taps, expected, rtol=0, atol=1e-9)
        assert_array_equal(taps, taps[::-1] if kind == "bandpass" else -taps[::-1])


@pytest.mark.parametrize(("n_taps", "gap"), [(281, 0.1), (1001, 0.02), (2000, 0.005)])
def test_hard_remez_is_equiripple(n_taps, gap):
    """By the alternation theorem, a peak of equal error for each free coefficient marks the optimum."""
    errors = lowpass_error(design.remez(n_taps, [0, 0.2, 0.2 + gap, 1], [1, 0]), 0.2, 0.2 + gap)
    peaks = np.concatenate([band[signal.find_peaks(np.r_[0, band, 0], width=3)[0] - 1] for band in errors])
    assert np.sum(np.isclose(peaks, np.median(peaks), rtol=0.2, atol=0)) >= n_taps // 2 - 2
    assert peaks.max() < 1.25 * np.median(peaks)


@pytest.mark.parametrize("n_taps", [196, 197])
def test_long_differentiator_is_as_good_as_scipys(n_taps):
    """SciPy's taps are off by 1e-8 here, which the weight 1 / f magnifies."""
    edges, freqs = [0, 0.6, 0.63, 1], np.linspace(0.001, 0.6, 20000)
    ours = design.remez(n_taps, edges, [1, 0], type="differentiator")
    theirs = signal.remez(n_taps, edges, [1, 0], type="differentiator", fs=2)
    errors = [np.abs(np.abs(signal.freqz(taps, 1, freqs, fs=2)[1]) / (freqs / 2) - 1).max() for taps in (ours, theirs)]
    assert errors[0] <= errors[1] * (1 + 1e-6)


def test_remez_with_an_exact_answer():
    assert_allclose(design.remez(11, [0, 1], [2]), 2 * signal.unit_impulse(11, "mid"), atol=1e-14)
    assert_array_equal(design.remez(10, [0, 1], [0]), 0)


def test_a_periodic_window_is_refused():
    with pytest.raises(binding.Error, match="need a symmetric window"):
        design.firwin(11, 0.2, window="hann_periodic")


LOWPASS = [0, 0.2, 0.3, 1]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: design.firwin(0, 0.1), "n_taps must be at least 1"),
        (lambda: design.firwin(10, 0.1, pass_zero=False), "n_taps must be odd to pass the Nyquist frequency, not 10"),
        (lambda: design.firwin(11, 600, rate=1000), "cutoff is 600, and must be below the Nyquist frequency, 500"),
        (lambda: design.firwin(11, [0.2, 0.2]), "cutoffs must rise"),
        (lambda: design.firwin(11, 0.2, window="hanm"), "did you mean 'hann'"),
        (lambda: design.firwin(11, 0.2, width=0), "width must be"),
        (lambda: design.firwin(100001, 0.2, width=0.5), "too wide"),
        (lambda: design.firwin(2, 0.2, window="hann"), "no gain to scale"),
        (lambda: design.kaiserord(5, 0.1), "attenuation must be at least 8"),
        (lambda: design.kaiserord(60, 1e-300), "would take"),
        (lambda: design.firwin2(11, [0, 0.5], [1, 0]), "freqs must run from 0 to the Nyquist frequency, 1"),
        (lambda: design.firwin2(11, [0, 0.5, 0.5, 0.5, 1], [1] * 5), "0.5 too often"),
        (lambda: design.firwin2(11, [0, 1], [1, np.nan]), "gains[1] must be finite"),
        (lambda: design.firwin2(11, [0, 1], [1, 0], n_grid=11), "n_grid must be at least 12"),
        (lambda: design.firwin2(10, [0, 1], [1, 1]), "n_taps must be odd"),
        (lambda: design.firwin2(11, [0, 1], [0, 1], antisymmetric=True), "n_taps must be even"),
        (lambda: design.firwin2(10, [0, 1], [1, 1], antisymmetric=True), "no gain at frequency 0"),
        (lambda: design.firls(10, LOWPASS, [1, 1, 0, 0]), "n_taps must be odd"),
        (lambda: design.firls(11, [0, 0.3, 0.2, 1], [1, 1, 0, 0]), "edges must rise"),
        (lambda: design.firls(11, [0, 0, 0.2, 1], [1, 1, 0, 0]), "no width"),
        (lambda: design.firls(11, LOWPASS, [1, 1, 0, 0], [1, -1]), "weights[1]"),
        (lambda: design.firls(11, LOWPASS, [1, 1, 0, 0], [0, 0]), "nothing to fit"),
        (lambda: design.firls(11, LOWPASS, None), "gains is NULL"),
        (lambda: design.remez(1, LOWPASS, [1, 0]), "n_taps must be at least 2"),
        (lambda: design.remez(9000, LOWPASS, [1, 0]), "n_taps must be at most 8192"),
        (lambda: design.remez(10, LOWPASS, [0, 1]), "n_taps must be odd"),
        (
            lambda: design.remez(11, LOWPASS, [1, 0], rate=1),
            "edges[3] is 1, and must be from 0 to the Nyquist frequency, 0.5",
        ),
        (lambda: design.remez(11, LOWPASS, [1, 0], type=3), "3 is not a gsig_remez_type"),
        (lambda: design.remez(101, [0.1, 0.101], [1]), "raise grid_density"),
        (lambda: design.remez(1001, LOWPASS, [1, 0]), "does not converge"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(binding.Error) as failure:
        attempt()
    assert failure.value.status == "invalid"
    assert message in str(failure.value)
