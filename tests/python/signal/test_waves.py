"""Waveforms against SciPy, over their arguments."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from comparing import REAL, compare, signals
from gpusig import signal as ours

TIMES = signals(("float32", "float64"), most=50).map(lambda signal: signal[0]) | st.sampled_from([0.3, np.arange(3)])
HERTZ = st.integers(-2, 20).map(lambda halves: halves / 2)
METHODS = ["linear", "li", "quadratic", "q", "logarithmic", "log", "hyperbolic", "hyp", "cubic"]


@given(
    TIMES, HERTZ, st.floats(5, 9), HERTZ, st.sampled_from(METHODS), st.floats(-360, 360), st.booleans(), st.booleans()
)
def test_chirp(backend, t, f0, t1, f1, method, phi, vertex_zero, is_complex):
    compare("chirp", t, f0, t1, f1, method, phi, vertex_zero, complex=is_complex, relative_to=1)


@given(st.sampled_from(["sawtooth", "square"]), signals(REAL), st.sampled_from([-0.1, 0, 0.3, 1, 2, None]))
def test_periodic(backend, name, signal, fraction):
    t = signal[0]
    compare(name, t, np.linspace(-0.1, 1.1, t.shape[-1]) if fraction is None else fraction)


@given(
    TIMES | st.just("cutoff"),
    st.floats(0.1, 2),
    st.floats(0.1, 1),
    st.integers(-20, 0),
    st.integers(-80, 0),
    st.booleans(),
    st.booleans(),
)
def test_gausspulse(backend, t, fc, bw, bwr, tpr, retquad, retenv):
    compare("gausspulse", t, fc, bw, bwr, tpr, retquad, retenv, relative_to=1)


@given(
    st.integers(-1, 9) | st.tuples(st.integers(0, 5), st.integers(1, 5)),
    st.sampled_from([None, "mid", "end", (1, -2), (0, 0, 0)]) | st.integers(-4, 4),
    st.sampled_from([float, "float32", "int8", complex]),
)
def test_unit_impulse(backend, shape, idx, dtype):
    y = compare("unit_impulse", shape, idx, dtype)
    assert y is None or y.dtype == dtype


def test_single_precision_stays_single(backend):
    t = np.arange(4, dtype="float32")
    assert {y.dtype for y in (ours.chirp(t, 1, 1, 2), ours.sawtooth(t), ours.square(t), ours.gausspulse(t))} == {
        t.dtype
    }


def test_refusals():
    for idx in ([1, 2], (1,), (slice(2), 0)):
        with pytest.raises(NotImplementedError):
            ours.unit_impulse((3, 3), idx)
    with pytest.raises(NotImplementedError):
        ours.chirp([0, 1], 1, 1, 2, phi=[0, 90])
