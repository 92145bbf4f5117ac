"""Convolution and correlation against SciPy, over their arguments."""

import itertools

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

import gpusig.signal
from comparing import ANY, compare, signals

MODES = ("full", "same", "valid")
METHODS = ("auto", "direct", "fft")


@st.composite
def pairs(draw, ndim, lengths=(1, 2, 3, 4, 7, 14)):
    """Two arrays of noise with as many axes, each with a type and an order in memory of its own."""
    count, rng = draw(st.integers(*ndim)), np.random.default_rng(draw(st.integers(0, 99)))
    arrays = []
    for _ in range(2):
        shape = [draw(st.sampled_from(lengths)) for _ in range(count)]
        dtype = np.dtype(draw(st.sampled_from(ANY)))
        values = 10 * rng.normal(size=shape) + (10j * rng.normal(size=shape) if dtype.kind == "c" else 0)
        arrays.append(np.asarray(values).astype(dtype, draw(st.sampled_from("CF"))))
    return arrays


@pytest.mark.parametrize("name", ["convolve", "correlate"])
class TestOverEveryAxis:
    @given(signals(ndim=(1, 1)), signals(ndim=(1, 1)), st.sampled_from(MODES), st.sampled_from(METHODS))
    def test_one(self, backend, name, x, h, mode, method):
        compare(name, x[0], h[0], mode, method)

    @given(pairs((0, 4)), st.sampled_from(MODES), st.sampled_from(["auto", "fft"]))
    def test_many(self, backend, name, pair, mode, method):
        compare(name, *pair, mode, method)

    @given(pairs((2, 2)), st.sampled_from(MODES), st.none() | st.integers(0, 2))
    def test_planes_directly(self, backend, name, pair, mode, batch):
        x, h = pair
        if batch is not None:
            x, h = np.stack([x] * (h.size + 1), batch), np.expand_dims(h, batch)
        compare(name, x, h, mode, "direct")


@pytest.mark.parametrize("name", ["fftconvolve", "oaconvolve"])
@given(pairs((1, 3), (1, 3, 3, 3, 8)), st.sampled_from(MODES), st.data())
def test_over_some_axes(backend, name, pair, mode, data):
    axis = st.integers(-pair[0].ndim, pair[0].ndim - 1)
    compare(name, *pair, mode, data.draw(st.none() | axis | st.lists(axis, max_size=2)))


@pytest.mark.parametrize("name", ["convolve2d", "correlate2d"])
@given(pairs((2, 2)), st.sampled_from(MODES), st.sampled_from(["fill", "wrap", "symm"]), st.sampled_from([0, 2.5, [3]]))
def test_planes(backend, name, pair, mode, boundary, fillvalue):
    compare(name, *pair, mode, boundary, fillvalue)


@pytest.mark.parametrize("name", ["convolve", "correlate", "convolve2d", "fftconvolve"])
def test_result_types(backend, name):
    for first, second in itertools.product(("uint8", "int64", *ANY), repeat=2):
        x, h = np.ones((3, 3), first), np.ones((2, 2), second)
        assert getattr(gpusig.signal, name)(x, h).dtype == getattr(scipy.signal, name)(x, h).dtype, (first, second)


@pytest.mark.parametrize(("dtype", "peak"), [("bool", 2), ("uint8", 256), ("int16", 2**15), ("int64", 2**21)])
def test_integers_are_exact_and_wrap_around(backend, dtype, peak):
    x, h = np.split(np.random.default_rng(0).integers(peak, size=5000).astype(dtype), [3500])
    np.testing.assert_array_equal(gpusig.signal.convolve(x, h), np.convolve(x, h))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_the_direct_method_keeps_a_nan_under_its_taps(backend, dtype):
    x = np.ones(2000, dtype)
    x[900] = np.nan
    compare("convolve", x, np.ones(500, dtype), method="direct")
    compare("convolve", x.reshape(40, 50), np.ones((12, 12), dtype), method="direct")


@pytest.mark.parametrize("mode", MODES)
def test_lags_are_those_of_scipys_correlation(mode):
    for m, n in itertools.product(range(1, 8), repeat=2):
        x, h = np.random.default_rng(0).normal(size=m), np.random.default_rng(1).normal(size=n)
        lags = gpusig.signal.correlation_lags(m, n, mode)
        np.testing.assert_allclose(np.correlate(x, h, "full")[lags + n - 1], scipy.signal.correlate(x, h, mode))
        if (mode, m % 2, n % 2) != ("same", 1, 0):
            np.testing.assert_array_equal(lags, scipy.signal.correlation_lags(m, n, mode))


@pytest.mark.parametrize(
    "call",
    [
        ("convolve", [1, 2], [[1]]),
        ("convolve", [1.0, 2], []),
        ("convolve", [1, 2], [1], "causal"),
        ("correlate", [1, 2], [1], "full", "quick"),
        ("fftconvolve", [1, 2], []),
        ("fftconvolve", [1, 2], [1], "full", 1),
        ("fftconvolve", [1, 2], [1], "full", [0.5]),
        ("convolve2d", [1, 2], [1]),
        ("convolve2d", [[1, 2]], [[1], [2]], "valid"),
        ("convolve2d", [[1, 2]], [[1, 2]], "full", "edge"),
        ("convolve2d", [[1, 2]], [[1, 2]], "full", "fill", [1, 2]),
        ("convolve2d", [[1, 2]], [[1, 2]], "full", "fill", 1j),
        ("convolve2d", [[1j, 2]], [[1, 2]], "full", "fill", 1j),
        ("correlation_lags", 3, 2, "causal"),
    ],
)
def test_odd_arguments_go_as_in_scipy(backend, call):
    compare(*call)


@pytest.mark.parametrize(
    ("match", "name", "arguments"),
    [
        ("two axes", "convolve", (np.ones((2, 2, 2)), np.ones((2, 2, 2)), "full", "direct")),
        ("integers", "correlate", ([2**40 + 1, 1], [2**20 + 1, 1])),
        ("integers", "convolve2d", ([[1]], [[2**20 + 1, 1]], "full", "fill", 2**40 + 1)),
    ],
)
def test_refusals(match, name, arguments):
    with pytest.raises(NotImplementedError, match=match):
        getattr(gpusig.signal, name)(*arguments)


@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_the_direct_method_keeps_a_nan_local(backend, name):
    x = np.cos(np.arange(5000.0))
    x[2500] = np.nan
    assert np.isnan(compare(name, x, np.full(200, 0.005), method="direct")).sum() == 200
