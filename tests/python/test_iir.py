"""Recursive filters against SciPy, over their arguments."""

import scipy.signal
from hypothesis import given
from hypothesis import strategies as st

from comparing import compare, signals

SECTIONS = st.builds(scipy.signal.butter, st.integers(1, 8), st.floats(0.05, 0.9), output=st.just("sos"))


@given(SECTIONS, signals(), st.sampled_from(["odd", "even", "constant", None]), st.none() | st.integers(0, 40))
def test_sosfiltfilt(backend, sos, signal, padtype, padlen):
    compare("sosfiltfilt", sos, *signal, padtype, padlen, relative_to=signal[0])
