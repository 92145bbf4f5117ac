"""Filter design, conversions, responses and windows against SciPy, over their arguments."""

import inspect

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from comparing import assert_close, compare
from gpusig import signal
from reference import tolerance

BOUND = tolerance("float64")
RATES = st.sampled_from([None, 2, 1000.0, 48000])
SEEDS = st.integers(0, 999).map(np.random.default_rng)
LEVELS = {"butter": (), "bessel": (), "cheby1": (0.5,), "cheby2": (50,), "ellip": (0.5, 50)}
ORDERS = {"butter": "buttord", "cheby1": "cheb1ord", "cheby2": "cheb2ord", "ellip": "ellipord"}
WINDOWS = {
    **dict.fromkeys(("barthann", "bartlett", "blackman", "blackmanharris", "bohman", "boxcar", "cosine"), ()),
    **dict.fromkeys(("flattop", "hamming", "hann", "lanczos", "nuttall", "parzen", "triang"), ()),
    "chebwin": (80,),
    "dpss": (0.9,),
    "exponential": (None, 3.5),
    "gaussian": (4.5,),
    "general_cosine": ([1, 1.9, 0.4],),
    "general_gaussian": (1.5, 7),
    "general_hamming": (0.7,),
    "kaiser": (8.6,),
    "kaiser_bessel_derived": (5,),
    "taylor": (6, 40, False),
    "tukey": (0.3,),
}
TAPERS = st.sampled_from(["hamming", "hamming_symmetric", ("kaiser", 6), 4.5, "none"])
POINTS = st.sampled_from([None, 0, 1, 33, np.array(7), 0.4, [3], [[0.1, -2], [9, 0.3]], []])
FILTERS = st.builds(scipy.signal.cheby1, st.integers(1, 6), st.just(1), st.floats(0.2, 0.8), output=st.just("zpk"))


def edges(count, fs=None):
    """Rising, and clear of each other, of 0 and of Nyquist."""
    steps = st.lists(st.integers(1, 9), min_size=count, max_size=count, unique=True)
    return steps.map(lambda chosen: (np.sort(chosen) + 0.013) / 10 * (fs or 2) / 2)


def assert_same_zpk(actual, expected):
    """Whatever the order of the roots."""
    for ours, theirs in zip(actual[:2], expected[:2]):
        assert_close(np.poly(ours).real, np.poly(theirs).real, BOUND, 0)
    assert_close(actual[2], expected[2], BOUND, 0)


@given(
    st.sampled_from(list(LEVELS)),
    st.integers(1, 6),
    st.sampled_from(["low", "HP", "band", "stop", "x"]),
    RATES,
    st.data(),
)
def test_classical_designs(name, order, btype, fs, data):
    arguments = (order, *LEVELS[name], data.draw(edges(1 + (btype in ("band", "stop")), fs)).squeeze(), btype)
    keywords = {"fs": fs} | (
        {"norm": data.draw(st.sampled_from(["phase", "delay", "mag"]))} if name == "bessel" else {}
    )
    compare(name, *arguments, **keywords, output="sos")
    if compare(name, *arguments, **keywords):
        assert_same_zpk(*(getattr(m, name)(*arguments, **keywords, output="zpk") for m in (signal, scipy.signal)))


@given(
    st.sampled_from(["butterworth", "Cauer", "chebyshevi", "cheby2", "bessel_mag", "x"]),
    st.sampled_from([None, -1, 2]),
    st.sampled_from([None, -1, 40]),
    edges(2),
)
def test_iirfilter(ftype, rp, rs, band):
    compare("iirfilter", 3, band, rp, rs, ftype=ftype)


@given(
    st.sampled_from(list(ORDERS)),
    st.sampled_from([(0, 1), (1, 0), ([1, 2], [0, 3])]),
    st.floats(0.1, 3),
    st.floats(10, 50),
    RATES,
    st.data(),
)
def test_orders(ftype, places, gpass, gstop, fs, data):
    freqs = data.draw(edges(4, fs))
    arguments = (freqs[places[0]], freqs[places[1]], gpass, gstop)
    compare(ORDERS[ftype], *arguments, fs=fs)
    compare("iirdesign", *arguments, ftype=ftype, output="sos", fs=fs)


@given(st.sampled_from(list(ORDERS)), edges(4))
def test_a_band_stop_meets_its_specification_at_no_higher_an_order(ftype, freqs):
    arguments = (freqs[[0, 3]], freqs[[1, 2]], 1, 40)
    assert getattr(signal, ORDERS[ftype])(*arguments)[0] <= getattr(scipy.signal, ORDERS[ftype])(*arguments)[0]
    gains = abs(scipy.signal.sosfreqz(signal.iirdesign(*arguments, ftype=ftype, output="sos"), freqs, fs=2)[1])
    assert min(gains[[0, 3]]) >= 10 ** (-1 / 20) - BOUND and max(gains[[1, 2]]) <= 0.01 + BOUND


@given(st.sampled_from([50, 60.0, 125, 600]), st.floats(2, 100), st.sampled_from(["notch", "Peak", "x"]), st.booleans())
def test_notches(w0, q, ftype, pass_zero):
    compare("iirnotch", w0, q, 1000)
    compare("iirpeak", w0, q, 1000)
    compare("iircomb", w0, q, ftype, 1000, pass_zero=pass_zero)


@given(
    st.integers(3, 80),
    st.integers(0, 4),
    TAPERS,
    st.sampled_from([True, False, "lowpass", "highpass", "bandpass", "bandstop"]),
    st.booleans(),
    RATES,
    st.data(),
)
def test_firwin(numtaps, count, window, pass_zero, scale, fs, data):
    width = data.draw(st.sampled_from([None, None, 0.05 * (fs or 2)]))
    compare(
        "firwin",
        numtaps,
        data.draw(edges(count, fs)),
        width=width,
        window=window,
        pass_zero=pass_zero,
        scale=scale,
        fs=fs,
    )


@given(
    st.integers(3, 80),
    edges(2),
    st.lists(st.sampled_from([0, 0, 1.5]), min_size=4, max_size=4),
    st.sampled_from([None, -1, 50, 200]),
    st.none() | TAPERS,
    st.booleans(),
)
def test_firwin2(numtaps, inner, gain, nfreqs, window, antisymmetric):
    compare(
        "firwin2",
        numtaps,
        [0, *inner * 50, 50],
        gain,
        nfreqs=nfreqs,
        window=window,
        antisymmetric=antisymmetric,
        fs=100,
    )


@given(
    st.integers(5, 30),
    st.floats(0.1, 0.3),
    st.sampled_from([None, [1, 5], [1]]),
    st.sampled_from(["bandpass", "hilbert", "differentiator", "x"]),
    st.integers(12, 20),
    st.sampled_from([None, 1000]),
)
def test_optimal_designs(numtaps, edge, weight, kind, density, fs):
    bands = np.array([0.02, edge, edge + 0.05, 0.48])
    compare("firls", numtaps, bands.reshape(2, 2) * (fs or 2), [1, 0.8, 0, 0], weight=weight, fs=fs)
    compare("remez", numtaps, bands * (fs or 1), [1, 0], weight=weight, type=kind, grid_density=density, fs=fs)


@given(st.floats(-150, 150), st.floats(0.001, 0.5), st.integers(1, 1000))
def test_kaiser_formulas(ripple, width, numtaps):
    compare("kaiserord", ripple, width)
    compare("kaiser_beta", ripple)
    compare("kaiser_atten", numtaps, width)


@given(SEEDS, st.integers(1, 8), st.integers(1, 8), st.integers(0, 1))
def test_conversions(rng, n_b, n_a, leading):
    b, a = rng.normal(size=n_b), np.r_[[0] * leading, rng.normal(size=n_a)]
    zpk, sos = scipy.signal.tf2zpk(b, a), compare("tf2sos", b, a)
    assert_same_zpk(signal.tf2zpk(b, a), zpk)
    assert [x.dtype for x in signal.tf2zpk(b, a)] == [x.dtype for x in zpk]
    assert_same_zpk(signal.sos2zpk(sos), scipy.signal.sos2zpk(sos))
    compare("zpk2tf", *zpk)
    compare("zpk2sos", *zpk)
    compare("sos2tf", sos)


@given(FILTERS, POINTS, st.booleans(), st.sampled_from([2 * np.pi, 100, None]), st.booleans())
def test_responses(zpk, points, whole, fs, include_nyquist):
    b, a = scipy.signal.zpk2tf(*zpk)
    compare("freqz", b, a, points, whole, fs=fs, include_nyquist=include_nyquist, relative_to=1)
    compare("freqz_sos", scipy.signal.zpk2sos(*zpk), points, whole, fs, relative_to=1)
    compare("sosfreqz", scipy.signal.zpk2sos(*zpk), worN=points, relative_to=1)
    compare("group_delay", ([1, 0.5, 0.2], a), points, whole, fs)


@given(SEEDS, st.sampled_from([(), (1,), (2, 1), (2, 5), (3, 1, 1)]), st.sampled_from([(), (2, 1), (5,), (4,)]))
def test_freqz_broadcasts(rng, b_shape, a_shape):
    compare("freqz", rng.normal(size=(4, *b_shape)), rng.normal(size=(3, *a_shape)), 5)


def test_freqz_plots():
    seen = []
    w, h = signal.freqz([1, 2], plot=lambda *pair: seen.extend(pair))
    assert seen[0] is w and seen[1] is h


@given(FILTERS)
def test_initial_states(zpk):
    b, a = scipy.signal.zpk2tf(*zpk)
    compare("lfilter_zi", b, 2 * a)
    # SciPy 1.17 drops a's leading zeros, as here; 1.18 refuses them.
    assert_close(signal.lfilter_zi(b, [0, 2]), scipy.signal.lfilter_zi(b, [2]), BOUND, 0)
    compare("sosfilt_zi", scipy.signal.zpk2sos(*zpk))


def test_single_precision_is_kept():
    sos = np.float32([[1, 2, 3, 1, 0.5, 0.25]])
    b, a = sos.reshape(2, 3)
    results = signal.sosfilt_zi(sos), signal.lfilter_zi(b, a), *signal.sos2tf(sos), *signal.freqz(b, a)
    assert [x.dtype for x in results] == [np.float32] * 5 + [np.complex64]


@pytest.mark.parametrize("library", ["cupy", "torch", "jax.numpy"])
def test_results_go_to_the_library_of_the_coefficients(library):
    xp = pytest.importorskip(library)
    sos = xp.asarray(np.float32([[1, 2, 3, 1, 0.5, 0.25]]))
    zi, window = signal.sosfilt_zi(sos), signal.windows.hann(3, xp=xp)
    assert type(zi) is type(window) is type(sos) and zi.dtype == sos.dtype
    assert_allclose(zi.tolist(), scipy.signal.sosfilt_zi(sos.tolist()), rtol=1e-6)


@pytest.mark.parametrize("name", WINDOWS)
def test_windows(name):
    ours, theirs = getattr(signal.windows, name), getattr(scipy.signal.windows, name)
    for length in (2, 16, 33):
        for sym in (True, False):
            compare("get_window", (name, *WINDOWS[name]), length, sym)
            if name != "kaiser_bessel_derived" or (sym and length % 2 == 0):
                assert_close(ours(length, *WINDOWS[name], sym=sym), theirs(length, *WINDOWS[name], sym=sym), BOUND, 1)
    assert ours(0, *WINDOWS[name]).shape == (0,)


@pytest.mark.parametrize("name", scipy.signal.windows.__all__)
def test_window_signatures(name):
    ours, theirs = (inspect.signature(getattr(m.windows, name)).parameters.values() for m in (signal, scipy.signal))
    assert [(p.name, p.kind, p.default) for p in ours] == [(p.name, p.kind, p.default) for p in theirs]


@pytest.mark.parametrize(
    "window",
    [
        "hann_periodic",
        ("tukey_symmetric", 0.2),
        5,
        np.array(5.0),
        "kaiser",
        ("hann", 1),
        (1, 2),
        [1, 2],
        None,
        "hann\0",
    ],
)
def test_ways_to_name_a_window(window):
    compare("get_window", window, 12)
    compare("get_window", window, 12, False)


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: signal.butter(4, 1, analog=True),
        lambda: signal.butter(65, 0.5),
        lambda: signal.buttord(1, 2, 1, 40, analog=True),
        lambda: signal.zpk2sos([], [0.5], 1, "minimal"),
        lambda: signal.tf2sos([1], [1, 1], analog=True),
        lambda: signal.tf2zpk([[1, 2], [3, 4]], [1, 1]),
        lambda: signal.freqz([1, 1j]),
        lambda: signal.firwin(9, 0.5, window="hann_periodic"),
        lambda: signal.firwin2(9, [0, 1], [1, 0], window="hann_periodic"),
        lambda: signal.remez(9, [0, 0.1, 0.2, 0.5], [1, 0], maxiter=2),
        lambda: signal.windows.dpss(64, 3, Kmax=4),
    ],
)
def test_unsupported(attempt):
    with pytest.raises(NotImplementedError):
        attempt()
