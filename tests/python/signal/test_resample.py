"""Changes of rate against SciPy, over their arguments."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import gpusig.signal
from comparing import ANY, REAL, compare, signals

FACTORS = st.integers(1, 12)
TAPS = st.integers(1, 60).map(lambda count: np.random.default_rng(count).normal(size=count) / count)
WINDOWS = st.sampled_from([("kaiser", 5.0), "hann", ("tukey", 0.3), 7.5])
EXTENSIONS = st.sampled_from(["constant", "edge", "reflect", "symmetric", "wrap"])
X = np.cos(np.arange(50.0))


@given(TAPS, signals(least=2), FACTORS, FACTORS, EXTENSIONS, st.sampled_from([0, 1.5]))
def test_upfirdn(backend, h, signal, up, down, mode, cval):
    x, axis = signal
    compare("upfirdn", h, x, up, down, axis, mode, cval, relative_to=x)


@given(signals(least=2), FACTORS, FACTORS, WINDOWS | TAPS, EXTENSIONS | st.just("mean"))
def test_resample_poly(backend, signal, up, down, window, padtype):
    x, axis = signal
    compare("resample_poly", x, up, down, axis, window, padtype, relative_to=x)


@given(signals(REAL), FACTORS, FACTORS, st.sampled_from([("minimum", None), ("maximum", None), ("constant", -2)]))
def test_resample_poly_about_a_level(backend, signal, up, down, padding):
    x, axis = signal
    compare("resample_poly", x, up, down, axis, "hamming", *padding, relative_to=x)


@given(signals(least=3), st.integers(1, 400), st.booleans(), st.none() | WINDOWS, st.sampled_from(["time", "freq"]))
def test_resample(backend, signal, num, timed, window, domain):
    x, axis = signal
    x = x * 1.0 if domain == "freq" else x  # SciPy keeps a spectrum's type, even an integer one
    x = x + 0j if domain == "freq" and x.dtype.kind != "c" else x
    compare(
        "resample", x, num, 3 + np.arange(x.shape[axis]) / 7 if timed else None, axis, window, domain, relative_to=x
    )


@given(signals(), FACTORS, st.none() | st.integers(1, 9), st.sampled_from(["iir", "fir"]), st.booleans())
def test_decimate(backend, signal, q, n, ftype, zero_phase):
    x, axis = signal
    compare("decimate", x, q, n, ftype, axis, zero_phase, relative_to=x)


@pytest.mark.parametrize("dtype", ANY)
def test_result_types(backend, dtype):
    x, expected = X.astype(dtype), "float64" if dtype == "int16" else dtype
    assert gpusig.signal.upfirdn([1.0, 2], x, 2, 3, cval=1).dtype == expected
    assert gpusig.signal.resample_poly(x, 2, 3, padtype="mean").dtype == expected
    assert gpusig.signal.resample_poly(x, 2, 2).dtype == dtype
    assert gpusig.signal.resample(x, 20).dtype == expected
    assert gpusig.signal.decimate(x, 2).dtype == expected


@pytest.mark.parametrize(
    "call",
    [
        ("upfirdn", [], X),
        ("upfirdn", [[1]], X),
        ("upfirdn", [1], X, 0),
        ("upfirdn", [1], X, 1, 1, 1),
        ("upfirdn", [1, 2], X, 2.0, 1, 0, "Edge"),
        ("upfirdn", [1, 2], X, 1, 1, 0, "mean"),
        ("upfirdn", [1, 2], X, 1, 1, 0, "constant", 1j),
        ("upfirdn", [1, 2], X * 1j, 1, 1, 0, "constant", 1j),
        ("resample_poly", X, 1.5, 1),
        ("resample_poly", X[:0], 2, 1),
        ("resample_poly", X, 2, 1, 0, [[1.0]]),
        ("resample_poly", X, 2, 1, 0, "none"),
        ("resample_poly", X, 2, 1, 0, "hann", "edge", 1),
        ("resample", X, -1),
        ("resample", X, 2.5),
        ("resample", X, 9, None, 0, None, "space"),
        ("decimate", X, 2.0),
        ("decimate", X, 2, -1),
        ("decimate", X, 2, None, "cic"),
    ],
)
def test_odd_arguments_go_as_in_scipy(backend, call):
    compare(*call)


@pytest.mark.parametrize(
    ("match", "name", "arguments"),
    [
        ("complex h", "upfirdn", ([1j], X)),
        ("smooth", "upfirdn", ([1], X, 1, 1, 0, "smooth")),
        ("median", "resample_poly", (X, 2, 1, 0, "hann", "median")),
        ("complex", "resample_poly", (X * 1j, 2, 1, 0, "hann", "maximum")),
        ("window", "resample", (X, 9, None, 0, X)),
        ("window", "resample", (X, 9, None, 0, np.cos)),
        ("dlti", "decimate", (X, 2, None, scipy.signal.dlti([1], [1, 0.5]))),
    ],
)
def test_refusals(match, name, arguments):
    with pytest.raises(NotImplementedError, match=match):
        getattr(gpusig.signal, name)(*arguments)
