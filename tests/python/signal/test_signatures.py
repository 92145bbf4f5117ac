"""Each function takes what its namesake in SciPy does."""

import inspect

import pytest
import scipy.signal

import gpusig.signal
from scipy_suite import shared_names


def parameters(function):
    """SciPy marks the absence of a deprecated argument with a bare object."""
    listed = inspect.signature(function).parameters.values()
    return [(p.name, p.kind, "absent" if type(p.default) is object else repr(p.default)) for p in listed]


@pytest.mark.parametrize("name", shared_names(gpusig.signal, scipy.signal))
def test_signature(name):
    expected = parameters(getattr(scipy.signal, name))
    if name == "sawtooth":  # its width is 1 in SciPy 1.17, and 1.0 in 1.18
        expected = [(key, kind, "1" if default == "1.0" else default) for key, kind, default in expected]
    assert parameters(getattr(gpusig.signal, name)) == expected
