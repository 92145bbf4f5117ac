"""Hypothesis strategies for signals, and the comparison of a call with SciPy's."""

import warnings

import numpy as np
import pytest
import scipy.signal
from hypothesis import strategies as st

import gpusig.signal
from reference import tolerance

REAL = ("float32", "float64", "int16")
ANY = (*REAL, "complex64", "complex128")


@st.composite
def signals(draw, dtypes=ANY, least=1, most=300, ndim=(1, 3)):
    """Noise with gaps in its memory and its axes in any order, and the axis along which it is long."""
    shape = draw(st.lists(st.integers(1, 3), min_size=ndim[0], max_size=ndim[1]))
    axis = draw(st.integers(-len(shape), len(shape) - 1))
    shape[axis] = draw(st.integers(least, most))
    dtype, rng = np.dtype(draw(st.sampled_from(dtypes))), np.random.default_rng(draw(st.integers(0, 99)))
    values = rng.normal(size=shape) + (1j * rng.normal(size=shape) if dtype.kind == "c" else 0)
    step, order = draw(st.sampled_from([1, 1, 2, -1])), draw(st.sampled_from("CF"))
    x = np.empty((*shape[:-1], shape[-1] * abs(step)), dtype, order)[..., ::step]
    x[...] = values * (100 if dtype.kind == "i" else 1)
    return x, axis


def widened(value):
    is_single = isinstance(value, np.ndarray) and value.dtype in ("float32", "complex64")
    return value.astype(np.result_type(value, float)) if is_single else value


def assert_close(actual, expected, bound, scale):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        actual, expected = [actual[key] for key in expected], list(expected.values())
    if isinstance(expected, tuple | list):
        assert len(actual) == len(expected)
        for ours, theirs in zip(actual, expected):
            assert_close(ours, theirs, bound, scale)
        return
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert actual.shape == expected.shape and np.iscomplexobj(actual) == np.iscomplexobj(expected)
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(np.isfinite(actual), finite)
    actual, expected = actual[finite] * 1.0, expected[finite] * 1.0
    if expected.size:
        size = max(np.sqrt(np.mean(abs(expected) ** 2)), scale)
        assert np.sqrt(np.mean(abs(actual - expected) ** 2)) <= bound * size


def compare(name, /, *args, relative_to=0, **keywords):
    """The call gives what SciPy's gives in double precision, or raises the same type. The error is relative to the
    result, or to the RMS of `relative_to` if that is larger. Returns our result."""
    given = [value for value in (*args, *keywords.values()) if isinstance(value, np.ndarray)]
    bound = tolerance("float32" if any(widened(value) is not value for value in given) else "float64")
    before = [value.copy() for value in given]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            expected = getattr(scipy.signal, name)(*map(widened, args), **{k: widened(v) for k, v in keywords.items()})
        except Exception as error:
            with pytest.raises(type(error)):
                getattr(gpusig.signal, name)(*args, **keywords)
            return None
        actual = getattr(gpusig.signal, name)(*args, **keywords)
    assert_close(actual, expected, bound, np.sqrt(np.mean(abs(np.asarray(relative_to) * 1.0) ** 2)))
    for value, copy in zip(given, before):
        np.testing.assert_array_equal(value, copy)
    return actual
