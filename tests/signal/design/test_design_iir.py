"""IIR design against SciPy, and against the defining formulas where SciPy loses digits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal

import binding
import design_binding as design
from design_binding import BANDS, FAMILIES, assert_same_roots

ESTIMATORS = {"butter": signal.buttord, "cheby1": signal.cheb1ord, "cheby2": signal.cheb2ord, "ellip": signal.ellipord}


def reference(order, freq, output, family="butter", band="lowpass", ripple=1, attenuation=60, rate=2):
    return signal.iirfilter(order, freq, ripple, attenuation, band, ftype=family, output=output, fs=rate)


def random_designs(family, band, count, max_order, lowest):
    rng = np.random.default_rng([FAMILIES.index(family), BANDS.index(band)])
    for _ in range(count):
        rate = 10 ** rng.uniform(0, 9)
        edges = np.sort(np.exp(rng.uniform(np.log(lowest), np.log(0.49), 2))) * rate
        levels = {"ripple": 10 ** rng.uniform(-2, 0.5), "attenuation": rng.uniform(40, 150)}
        freq = edges if band.startswith("band") else rng.choice(edges)
        order = rng.integers(1, max_order + 1)
        if (family, band, order) != ("cheby2", "bandstop", 1):  # which has a test of its own
            yield order, freq, {"family": family, "band": band, "rate": rate, **levels}


def decibels(sos, freqs, rate=2):
    return 20 * np.log10(np.abs(signal.sosfreqz(sos, np.atleast_1d(freqs), fs=rate)[1]))


@pytest.mark.parametrize("band", BANDS)
@pytest.mark.parametrize("family", FAMILIES)
class TestEqualsScipy:
    def test_sections(self, family, band):
        for order, freq, params in random_designs(family, band, 40, 16, 1e-4):
            expected = reference(order, freq, "sos", **params)
            assert_allclose(design.iirfilter(order, freq, **params), expected, rtol=1e-10, atol=1e-12)

    def test_zeros_and_poles(self, family, band):
        for order, freq, params in random_designs(family, band, 40, 16 if family == "ellip" else 40, 1e-5):
            zeros, poles, gain = design.iirfilter_zpk(order, freq, **params)
            expected = reference(order, freq, "zpk", **params)
            assert_same_roots(zeros, expected[0], 1e-12)
            assert_same_roots(poles, expected[1], 1e-12)
            assert_allclose(gain, expected[2], rtol=1e-10)

    def test_polynomials(self, family, band):
        for order, freq, params in random_designs(family, band, 20, 4, 0.05):
            for ours, theirs in zip(design.iirfilter_tf(order, freq, **params), reference(order, freq, "ba", **params)):
                assert_allclose(ours, theirs, rtol=0, atol=1e-12 * np.abs(theirs).max())


@pytest.mark.parametrize(
    ("order", "freq", "band"),
    [
        (8, 20, "highpass"),
        (4, [0.5, 40], "bandpass"),
        (8, 0.1, "highpass"),
        (9, 0.1, "lowpass"),
        (64, 100, "lowpass"),
        (8, 23999.9, "lowpass"),
    ],
)
def test_extreme_butterworth(order, freq, band):
    params = {"band": band, "rate": 48000}
    assert_allclose(design.iirfilter(order, freq, **params), reference(order, freq, "sos", **params), rtol=1e-12)


def test_band_whose_poles_are_far_apart():
    """SciPy finds the smaller pole by a subtraction that loses five digits."""
    edges = np.array([0.001, 0.2])
    low, high = np.tan(np.pi / 2 * edges)
    width, centre = (high - low) * np.sqrt(1e12 - 1), low * high
    a = np.array([1 + width + centre, 2 * (centre - 1), 1 - width + centre])
    sos = design.iirfilter(1, edges, family="cheby2", band="bandstop", attenuation=120)
    assert_allclose(sos[0, 3:], a / a[0], rtol=0, atol=1e-15)


def test_a_gain_whose_factors_would_overflow():
    """SciPy raises OverflowError here."""
    sos = design.iirfilter(64, 0.99999)
    assert_allclose(decibels(sos, [0, 0.99999]), [0, -10 * np.log10(2)], atol=1e-3)


@pytest.mark.parametrize("norm", ["phase", "delay", "mag"])
def test_every_bessel(norm):
    for order in range(1, 65):
        expected = signal.bessel(order, 0.2, norm=norm, output="sos")
        assert_allclose(design.iirfilter(order, 0.2, family="bessel", norm=norm), expected, rtol=1e-11, atol=1e-13)


@pytest.mark.parametrize(("order", "ripple", "attenuation"), [(24, 1, 60), (40, 0.1, 150), (64, 1e-6, 300)])
def test_high_order_elliptic_ripples_as_asked(order, ripple, attenuation):
    sos = design.iirfilter(order, 0.3, family="ellip", ripple=ripple, attenuation=attenuation)
    passband = decibels(sos, 0.3 - np.geomspace(1e-12, 0.3, 20000))
    assert_allclose([passband.min(), passband.max()], [-ripple, 0], atol=1e-4 * ripple)
    assert_allclose(decibels(sos, np.linspace(0.31, 1, 20000)).max(), -attenuation, atol=1e-4)


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:scipy")
@pytest.mark.parametrize("band", BANDS)
@pytest.mark.parametrize("family", ESTIMATORS)
def test_order_estimates(family, band):
    rng = np.random.default_rng(1)
    for _ in range(50):
        a, b, c, d = np.sort(rng.uniform(100, 23900, 4))
        passes, stops = dict(zip(BANDS, [(a, c), (d, b), ([b, c], [a, d]), ([a, d], [b, c])]))[band]
        ripple, attenuation = 10 ** rng.uniform(-2, 0.5), rng.uniform(10, 150)
        params = {"family": family, "band": band, "rate": 48000, "ripple": ripple, "attenuation": attenuation}
        order, freq = design.iirord(passes, stops, **params)
        expected_order, expected_freq = ESTIMATORS[family](passes, stops, ripple, attenuation, fs=48000)
        # For a band-stop, SciPy searches to within 1e-5 for an edge that has a closed form, and may miss it.
        searched = band == "bandstop"
        assert order <= expected_order if searched else order == expected_order
        if order == expected_order:
            assert_allclose(freq, expected_freq, rtol=1e-12, atol=1 if searched else 0)
        if order <= 64:
            sos = design.iirfilter(order, freq, **params)
            assert_allclose(decibels(sos, passes, 48000).min(), -ripple, atol=1e-7)
            assert decibels(sos, stops, 48000).max() <= -attenuation + 1e-7


@pytest.mark.parametrize("name", ["iirnotch", "iirpeak"])
def test_resonators(name):
    rng = np.random.default_rng(2)
    for freq, q in zip(np.geomspace(0.1, 23999, 100), 10 ** rng.uniform(0, 4, 100)):
        expected = getattr(signal, name)(freq, q, 48000)
        assert_allclose(getattr(design, name)(freq, q, 48000), expected, rtol=0, atol=2e-15)


@pytest.mark.parametrize("pass_zero", [False, True])
@pytest.mark.parametrize("kind", ["notch", "peak"])
def test_combs(kind, pass_zero):
    for delay, q in [(3, 1.5), (20, 30), (49, 2), (960, 1000)]:
        ours = design.iircomb(delay + 1, freq=48000 / delay, q=q, rate=48000, peak=kind == "peak", pass_zero=pass_zero)
        assert_allclose(ours, signal.iircomb(48000 / delay, q, kind, 48000, pass_zero=pass_zero), rtol=0, atol=1e-15)


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (
            lambda: design.iirfilter(4, 30000, rate=48000),
            "freq is 30000, and must be below the Nyquist frequency, 24000",
        ),
        (lambda: design.iirfilter(4, [0.1, 1], band="bandpass"), "freq2 is 1, and must be below"),
        (lambda: design.iirfilter(4, [0.3, 0.2], band="bandstop"), "freq2, 0.2, must be above freq, 0.3"),
        (lambda: design.iirfilter(4, 0), "freq must be finite and above 0"),
        (lambda: design.iirfilter(4, 0.1, rate=np.inf), "rate must be finite"),
        (lambda: design.iirfilter(0, 0.1), "order must be at least 1, not 0"),
        (lambda: design.iirfilter(65, 0.1), "order must be at most 64, not 65"),
        (lambda: design.iirfilter(4, 0.1, family=9), "9 is not a gsig_iir_family"),
        (lambda: design.iirfilter(4, 0.1, band=-1), "-1 is not a gsig_band"),
        (lambda: design.iirfilter(4, 0.1, family="bessel", norm=3), "3 is not a gsig_bessel_norm"),
        (lambda: design.iirfilter(4, 0.1, family="cheby1", ripple=0), "ripple must be above 0"),
        (lambda: design.iirfilter(4, 0.1, family="cheby2", attenuation=np.nan), "attenuation must be above 0"),
        (lambda: design.iirfilter(4, 0.1, family="ellip", attenuation=1), "must be more than ripple"),
        (lambda: design.iirfilter(4, 1e-12), "unit circle"),
        (lambda: design.iirfilter_zpk(4, 1e-20), "unit circle"),
        (lambda: design.iirfilter_tf(12, 0.001), "use sections"),
        (lambda: design.iirfilter(64, 0.1, rate=48000), "the gain underflows"),
        (lambda: design.iirord(0.3, 0.2), "stop[0], 0.2, must be above pass[0], 0.3"),
        (lambda: design.iirord([0.2, 0.5], [0.1, 0.4], band="bandpass"), "stop[1], 0.4, must be above pass[1], 0.5"),
        (lambda: design.iirord(0.3, 1.5), "stop[0] is 1.5"),
        (lambda: design.iirord(0.3, 0.3 + 1e-16), "too close"),
        (lambda: design.iirord(0.2, 0.3, family="bessel"), "family must be"),
        (lambda: design.iirnotch(60, 30, 100), "freq is 60, and must be below the Nyquist frequency, 50"),
        (lambda: design.iirnotch(0.5, 0), "q must be"),
        (lambda: design.iirpeak(0.5, 0.4), "freq / q is 1.25"),
        (lambda: design.iirnotch(0.5, 1e20), "unit circle"),
        (lambda: design.iircomb(8, freq=0.3), "must divide rate"),
        (lambda: design.iircomb(8, freq=0.25), "n must be rate / freq + 1, which is 9, not 8"),
        (lambda: design.iircomb(9, freq=0.25, q=1), "q must be"),
        (lambda: design.iircomb(9, freq=0.25, q=1e20), "unit circle"),
    ],
)
def test_refusals(attempt, message):
    with pytest.raises(binding.Error) as failure:
        attempt()
    assert failure.value.status == "invalid"
    assert message in str(failure.value)
