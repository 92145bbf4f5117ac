"""Peaks and extrema against SciPy, over their arguments."""

import operator

import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from comparing import REAL, compare, signals
from gpusig import signal as ours

LINES = signals(REAL, ndim=(1, 1)).map(lambda signal: signal[0])
MODES = st.sampled_from(["clip", "wrap"])
WLEN = st.none() | st.integers(2, 40) | st.floats(1.1, 40)
COMPARATORS = [np.greater, np.greater_equal, np.less, np.less_equal, np.equal, np.not_equal, operator.gt, operator.le]


@given(st.sampled_from(["argrelmax", "argrelmin"]), signals(REAL), st.integers(0, 5), MODES)
def test_argrel(backend, name, signal, order, mode):
    compare(name, *signal, order, mode)


@given(signals(REAL), st.sampled_from(COMPARATORS), st.integers(1, 3), MODES)
def test_argrelextrema(backend, signal, comparator, order, mode):
    compare("argrelextrema", signal[0].round(), comparator, signal[1], order, mode)


def conditions(length):
    ramp = np.linspace(0, 1, length)
    low = st.sampled_from([0, 0.3, np.float32(0.7), ramp, (2 * ramp).astype("int16")])
    return st.none() | low | st.tuples(st.none() | low, st.sampled_from([None, 3, 200.5, 2 + ramp]))


@given(LINES, st.booleans(), WLEN, st.floats(0, 1.5), st.data())
def test_find_peaks(backend, x, stepped, wlen, rel_height, data):
    names = ("height", "threshold", "prominence", "width", "plateau_size")
    limits = {name: data.draw(conditions(len(x))) for name in data.draw(st.sets(st.sampled_from(names)))}
    if stepped:
        x = x.round()
    elif x.dtype.kind == "f":  # between equal peaks, SciPy's choice is not defined
        limits["distance"] = data.draw(st.none() | st.floats(0.5, 20))
    found = compare("find_peaks", x, wlen=wlen, rel_height=rel_height, **limits)
    assert found is None or found[0].dtype == np.int64


@given(LINES, st.lists(st.integers(-1, 40), max_size=4), WLEN, st.floats(-0.1, 1.5))
def test_measures(backend, x, others, wlen, rel_height):
    maxima = scipy.signal.find_peaks(x)[0]
    for peaks in (maxima, others):
        compare("peak_prominences", x, peaks, wlen)
        compare("peak_widths", x, peaks, rel_height, wlen=wlen)
    compare("peak_widths", x, maxima, rel_height, scipy.signal.peak_prominences(x, maxima))


@pytest.mark.parametrize(
    ("error", "call"),
    [
        (NotImplementedError, lambda x: ours.argrelextrema(x, lambda a, b: a > b + 1)),
        (NotImplementedError, lambda x: ours.argrelmax(x + 1j)),
        (ValueError, lambda x: ours.argrelmax(x, order=1.5)),
        (ValueError, lambda x: ours.find_peaks(x, height=x[1:])),
        (ValueError, lambda x: ours.find_peaks([x, x])),
        (TypeError, lambda x: ours.peak_prominences(x, [1.0])),
        (TypeError, lambda x: ours.peak_widths(x, [1], prominence_data=(x, x))),
    ],
)
def test_refusals(error, call):
    with pytest.raises(error):
        call(np.arange(9.0) % 2)


@pytest.mark.parametrize("comparator", [np.greater, np.less_equal])
def test_extrema_of_integers_that_a_double_cannot_tell_apart(backend, comparator):
    x = 2**60 + np.random.default_rng(0).integers(0, 5, 200)
    np.testing.assert_array_equal(ours.argrelextrema(x, comparator), scipy.signal.argrelextrema(x, comparator))
