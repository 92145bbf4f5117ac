"""Analytic signals and envelopes against SciPy, over their arguments."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from comparing import REAL, compare, signals
from gpusig import signal as ours

POINTS = st.integers(-1, 70)
BINS = st.none() | st.integers(-12, 12).filter(bool)  # SciPy mistakes a band with an end at 0


@given(signals(most=100), st.none() | POINTS)
def test_hilbert(backend, signal, n):
    compare("hilbert", signal[0], n, signal[1], relative_to=signal[0])


@given(
    signals(REAL, most=30),
    st.none() | POINTS | st.tuples(POINTS, POINTS),
    st.sampled_from([(-2, -1), (1, 0), (0, -1), (0, 2), (1, 1), (0,)]),
)
def test_hilbert2(backend, signal, n, axes):
    compare("hilbert2", signal[0], n, axes, relative_to=signal[0])


@given(
    signals(least=25, most=60),
    st.tuples(BINS, BINS),
    st.none() | POINTS,
    st.booleans(),
    st.sampled_from(["lowpass", "all", None]),
)
def test_envelope(backend, signal, band, n_out, squared, residual):
    x, axis = signal
    compare("envelope", x, band, n_out=n_out, squared=squared, residual=residual, axis=axis, relative_to=x)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int16"])
def test_types(backend, dtype):
    x, real = np.arange(12, dtype=dtype).reshape(3, 4), np.dtype("float64" if dtype == "int16" else dtype)
    assert ours.hilbert(x).dtype == ours.hilbert2(x).dtype == np.result_type(real, "complex64")
    assert ours.envelope(x).dtype == real
