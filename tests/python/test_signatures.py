"""Each function takes what its namesake in SciPy does."""

import inspect

import pytest
import scipy.signal

import gpusig.signal
from scipy_suite import shared_names


def default(value):
    """SciPy marks the absence of a deprecated argument with a bare object, and its releases differ over 1 and 1.0."""
    return "absent" if type(value) is object else repr(value).removesuffix(".0")


def parameters(function):
    return [(p.name, p.kind, default(p.default)) for p in inspect.signature(function).parameters.values()]


@pytest.mark.parametrize("name", shared_names(gpusig.signal, scipy.signal))
def test_signature(name):
    assert parameters(getattr(gpusig.signal, name)) == parameters(getattr(scipy.signal, name))
