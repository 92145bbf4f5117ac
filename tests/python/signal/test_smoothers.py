"""Median, Wiener and Savitzky-Golay filters and detrend against SciPy, over their arguments."""

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from comparing import REAL, compare, signals
from gpusig import signal as ours

ODD = st.sampled_from([1, 3, 5, 9])


def boxes(x, sizes):
    return st.none() | sizes | st.tuples(*[sizes] * x.ndim)


@given(signals((*REAL, "int32", "int64", "complex64"), most=40), st.data())
def test_medfilt(backend, signal, data):
    x = signal[0]
    y = compare("medfilt", x, data.draw(boxes(x, ODD | st.just(4))))
    assert y is None or y.dtype == x.dtype


@given(signals(REAL, most=40, ndim=(2, 2)), ODD | st.tuples(ODD, ODD))
def test_medfilt2d(backend, signal, size):
    assert compare("medfilt2d", signal[0], size).dtype == signal[0].dtype


@pytest.mark.parametrize("dtype", ["uint8", "int8", "uint16", "int16", "uint32", "int32"])
def test_medians_of_integers_are_exact(backend, dtype):
    info = np.iinfo(dtype)
    x = np.random.default_rng(0).integers(info.min, info.max, (9, 11), dtype, endpoint=True)
    assert np.array_equal(ours.medfilt(x), scipy.signal.medfilt(x))


@given(signals(("float32", "float64"), least=4, most=40), st.none() | st.floats(0.01, 3), st.data())
def test_wiener(backend, signal, noise, data):
    x = signal[0]
    compare("wiener", x, data.draw(boxes(x, st.integers(2, 6))), noise, relative_to=x)


@given(
    st.integers(0, 15),
    st.integers(0, 4),
    st.integers(0, 3),
    st.floats(0.5, 2),
    st.none() | st.integers(-2, 20).map(lambda halves: halves / 2),
    st.sampled_from(["conv", "dot"]),
)
def test_savgol_coeffs(length, order, deriv, delta, pos, use):
    compare("savgol_coeffs", length, order, deriv, delta, pos, use)


@given(
    signals(REAL, most=80),
    st.integers(1, 21),
    st.integers(0, 4),
    st.integers(0, 2),
    st.floats(0.5, 2),
    st.sampled_from(["interp", "mirror", "nearest", "constant", "wrap"]),
    st.floats(-2, 2),
)
def test_savgol_filter(backend, signal, length, order, deriv, delta, mode, cval):
    x, axis = signal
    compare("savgol_filter", x, length, order, deriv, delta, axis, mode, cval, relative_to=x)


@given(
    signals(),
    st.sampled_from(["linear", "l", "constant", "c"]),
    st.integers(0, 50) | st.lists(st.integers(0, 50), min_size=1),
)
def test_detrend(backend, signal, kind, bp):
    compare("detrend", *signal, kind, bp, relative_to=signal[0])


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (ValueError, lambda x: ours.medfilt(x, (3, 3))),
        (ValueError, lambda x: ours.medfilt(x, -1)),
        (TypeError, lambda x: ours.medfilt(x, 3.5)),
        (ValueError, ours.medfilt2d),
        (ValueError, lambda x: ours.wiener(x, noise=-1)),
        (ValueError, lambda x: ours.detrend(x, bp=-1)),
        (TypeError, lambda x: ours.detrend(x, bp=[2.5])),
        (NotImplementedError, lambda x: ours.wiener(x, noise=x)),
        (NotImplementedError, lambda x: ours.wiener(x + 1j)),
        (NotImplementedError, lambda x: ours.wiener(x, 1 << 20)),
        (NotImplementedError, lambda x: ours.savgol_filter(x, 41, 33)),
        (NotImplementedError, lambda x: ours.savgol_filter(x, 5, 2, mode="constant", cval=np.nan)),
    ],
)
def test_refusals(error, call):
    with pytest.raises(error):
        call(np.ones(50))


def test_medfilt_keeps_every_bit_of_an_int64(backend):
    x = np.random.default_rng(0).integers(-3, 4, (6, 40)) + np.array([[-(2**62)], [2**60], [2**60]] * 2)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(1, 1), (2, 2)]), (3, 5))
    np.testing.assert_array_equal(ours.medfilt(x, (3, 5)), np.sort(windows.reshape(6, 40, 15))[..., 7])
