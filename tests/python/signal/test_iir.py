"""Recursive filters against SciPy, over their arguments."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import gpusig.signal
from comparing import ANY, assert_close, compare, signals
from reference import tolerance

SECTIONS = st.builds(scipy.signal.butter, st.integers(1, 8), st.floats(0.05, 0.9), output=st.just("sos"))
TAPS = st.integers(2, 40).map(lambda count: np.random.default_rng(count).normal(size=count) / count)
POLYNOMIALS = st.builds(scipy.signal.butter, st.integers(1, 5), st.floats(0.15, 0.8)) | st.tuples(
    TAPS, st.sampled_from([1, [2.0], [2, -1], [1, 0, 0.25, 0.1]])
)
PADTYPES, PADLENS = st.sampled_from(["odd", "even", "constant", None]), st.none() | st.integers(-2, 40)
STATES = st.sampled_from([None, 1, 1j])
SOS, (B, A), X = scipy.signal.butter(2, 0.3, output="sos"), scipy.signal.butter(2, 0.3), np.cos(np.arange(50.0))


def state(kind, x, axis, order, *first):
    shape = list(x.shape)
    shape[axis] = order
    return kind and kind * np.random.default_rng(0).normal(size=(*first, *shape))


@given(SECTIONS, signals(), STATES)
def test_sosfilt(backend, sos, signal, kind):
    compare("sosfilt", sos, *signal, state(kind, *signal, 2, len(sos)), relative_to=signal[0])


@given(POLYNOMIALS, signals(), STATES, st.booleans())
def test_lfilter(backend, system, signal, kind, shared):
    x, axis = signal
    channels = np.empty([1] * x.ndim) if shared else x
    compare("lfilter", *system, x, axis, state(kind, channels, axis, max(map(np.size, system)) - 1), relative_to=x)


@given(TAPS, signals())
def test_lfilter_with_complex_taps(backend, taps, signal):
    compare("lfilter", taps * np.exp(1j * np.arange(taps.size)), 1, *signal, relative_to=signal[0])


@given(SECTIONS, signals(), PADTYPES, PADLENS)
def test_sosfiltfilt(backend, sos, signal, padtype, padlen):
    compare("sosfiltfilt", sos, *signal, padtype, padlen, relative_to=signal[0])


@given(POLYNOMIALS, signals(), PADTYPES, PADLENS)
def test_filtfilt(backend, system, signal, padtype, padlen):
    compare("filtfilt", *system, *signal, padtype, padlen, relative_to=signal[0])


def test_cusignal_names(backend):
    x, zi, bound = X.reshape(25, 2), np.ones((2, 2)), tolerance("float64")
    assert_close(gpusig.signal.firfilter(B, x, 0, zi), scipy.signal.lfilter(B, 1, x, 0, zi), bound, 0)
    assert_close(gpusig.signal.firfilter2(B, x, 0, "even", 4), scipy.signal.filtfilt(B, 1, x, 0, "even", 4), bound, 0)


def test_single_precision_blocks_join_through_a_narrow_filter(backend):
    sos = scipy.signal.butter(4, 20, "highpass", fs=48000, output="sos")
    x = np.random.default_rng(0).normal(1, size=20000).astype("float32")
    zi, blocks = np.zeros((2, 2), "float32"), []
    for block in np.split(x, 40):
        y, zi = gpusig.signal.sosfilt(sos, block, zi=zi)
        blocks.append(y)
    assert (y.dtype, zi.dtype) == ("float32", "float64")
    assert_close(np.concatenate(blocks), scipy.signal.sosfilt(sos, x), tolerance("float32"), 0)


@pytest.mark.parametrize("dtype", ANY)
def test_result_types(backend, dtype):
    x, expected = X.astype(dtype), "float64" if dtype == "int16" else dtype
    for name, system in {"sosfilt": [SOS], "sosfiltfilt": [SOS], "lfilter": [B, A], "filtfilt": [B, A]}.items():
        assert getattr(gpusig.signal, name)(*system, x).dtype == expected
    _, zf = gpusig.signal.sosfilt(SOS.astype("float32"), x, zi=np.zeros((1, 2), "float32"))
    assert zf.dtype == expected


@pytest.mark.parametrize(
    "call",
    [
        ("sosfilt", SOS[0], X),
        ("sosfilt", SOS[:, :5], X),
        ("sosfilt", SOS[None], X),
        ("sosfilt", 2 * SOS, X),
        ("sosfilt", SOS, 1.0),
        ("sosfilt", SOS, X, 1),
        ("sosfilt", SOS, X, -1, np.zeros(2)),
        ("sosfiltfilt", np.tile(SOS, 2), X),
        ("sosfiltfilt", SOS, X, -1, "wrap"),
        ("lfilter", 3.0, 2, X),
        ("lfilter", [], A, X),
        ("lfilter", B, [A], X),
        ("lfilter", B, [0, 1], X),
        ("lfilter", B, A, X[:0]),
        ("lfilter", B, A, X, -1, np.zeros(1)),
        ("lfilter", B, A, X, -1, np.zeros((1, 2))),
        ("lfilter", B, A, X.reshape(5, 10), -1, np.zeros((2, 2))),
        ("filtfilt", B, A, X, -1, "odd", None, "neither"),
    ],
)
def test_odd_arguments_go_as_in_scipy(backend, call):
    compare(*call)


@pytest.mark.parametrize(
    ("error", "match", "name", "arguments"),
    [
        (NotImplementedError, "complex sos", "sosfilt", (SOS + 0j, X)),
        (NotImplementedError, "complex b", "lfilter", (B * 1j, A, X)),
        (NotImplementedError, "complex b", "firfilter", (B * 1j, X, -1, [0, 0])),
        (NotImplementedError, "gust", "filtfilt", (B, A, X, -1, "odd", None, "gust")),
        (NotImplementedError, "irlen", "filtfilt", (B, A, X, -1, "odd", None, "pad", 9)),
        (ValueError, "unstable", "lfilter", (1, [1, -2], X)),
    ],
)
def test_refusals(error, match, name, arguments):
    with pytest.raises(error, match=match):
        getattr(gpusig.signal, name)(*arguments)


def test_integers_do_not_overflow_in_the_padding(backend):
    x, sos = np.arange(200, dtype=np.uint8), scipy.signal.butter(2, 0.2, output="sos")
    assert_close(gpusig.signal.sosfiltfilt(sos, x), scipy.signal.sosfiltfilt(sos, x * 1.0), tolerance("float64"), 0)
