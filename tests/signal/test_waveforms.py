"""Waveforms against SciPy."""

import numpy as np
import pytest
from scipy import signal

import waveform_binding as ours
from array_binding import assert_same, scatter
from binding import ARRAY_DTYPES, Error
from transform_binding import check

both_precisions = pytest.mark.parametrize("dtype", ["float32", "float64"])


def times(context, dtype, start, stop):
    """In a random layout, and in double precision for SciPy."""
    t = np.linspace(start, stop, 3 * 1001).reshape(3, -1).astype(dtype)
    return scatter(np.random.default_rng(0), context, t), t.astype(float)


@both_precisions
@pytest.mark.parametrize("method", ours.METHODS)
@pytest.mark.parametrize(("f0", "f1"), [(20, 900), (900, 20), (-50, -3), (300, 300)])
def test_chirp(context, dtype, method, f0, f1):
    t, exact = times(context, dtype, -1, 3.3)
    for vertex_zero in (True, False):
        real, imag = (signal.chirp(exact, f0, 3, f1, method, phi, vertex_zero) for phi in (25, -65))
        check(ours.chirp(t, f0, 3, f1, method, phi=25, vertex_zero=vertex_zero), real, t)
        check(ours.chirp(t, f0, 3, f1, method, phi=25, vertex_zero=vertex_zero, is_complex=True), real + 1j * imag, t)


def test_a_long_chirp_keeps_its_phase_in_single_precision(context):
    t, exact = times(context, "float32", 0, 3600)
    check(ours.chirp(t, 20, 3600, 20_000), signal.chirp(exact, 20, 3600, 20_000), t)


@both_precisions
@pytest.mark.parametrize("name", ["sawtooth", "square"])
def test_periodic(context, dtype, name):
    t, exact = times(context, dtype, -1000, 1000)
    for fraction in (0, 0.25, 0.5, 1):
        check(getattr(ours, name)(t, fraction), getattr(signal, name)(exact, fraction), t)
    fractions = np.random.default_rng(1).random((2, 1, 1001))
    whole = np.broadcast_arrays(exact, fractions)
    check(getattr(ours, name)(t, context.array(fractions)), getattr(signal, name)(*whole), t)
    assert all(np.isnan(getattr(ours, name)(t, fraction).numpy()).all() for fraction in (-0.1, 1.1))


@pytest.mark.filterwarnings("ignore:invalid value")
def test_edges_fall_on_the_same_samples(context):
    t = np.r_[np.pi * np.arange(-3000, 3000), 2 * np.pi * 5 * np.arange(5000) / 500, 1e18, -1e300, np.nan, np.inf]
    assert_same(ours.square(context.array(t)), signal.square(t))
    assert_same(ours.sawtooth(context.array(t)), signal.sawtooth(t), ulps=4, level=1)
    assert ours.sawtooth(context.array(-1e-20)).numpy() == 1


@both_precisions
@pytest.mark.parametrize("options", [{}, {"fc": 700, "bw": 0.1, "bwr": -3}])
def test_gausspulse(context, dtype, options):
    t, exact = times(context, dtype, -0.01, 0.02)
    check(ours.gausspulse(t, **options), signal.gausspulse(exact, **options), t)
    for parts in ({"retquad": True}, {"retenv": True}, {"retquad": True, "retenv": True}):
        expected = signal.gausspulse(exact, **options, **parts)
        for actual, values in zip(ours.gausspulse(t, **options, **parts), expected, strict=True):
            check(actual, values, t)
    cutoff = signal.gausspulse("cutoff", tpr=-40, **options)
    assert ours.gausspulse_cutoff(tpr=-40, **options) == pytest.approx(cutoff, rel=1e-12)


@pytest.mark.parametrize("t", [np.zeros((2, 0)), np.array([0.001]), np.array(0.001), np.arange(4, dtype="int16")])
def test_few_and_whole_times(context, t):
    for name, args in (("chirp", (0.1, 2, 0.3)), ("sawtooth", ()), ("square", ()), ("gausspulse", ())):
        expected = getattr(signal, name)(t.astype(float), *args)
        assert_same(getattr(ours, name)(context.array(t), *args), expected, ulps=16, level=1)


@pytest.mark.parametrize("dtype", ARRAY_DTYPES)
def test_unit_impulse(context, dtype):
    for shape, idx in (((1,), None), ((3, 4), None), ((9,), (4,)), ((3, 4, 5), (2, -1, 0))):
        assert_same(ours.unit_impulse(context, shape, idx, dtype), signal.unit_impulse(shape, idx, dtype))


def test_bad_arguments_are_named(context):
    t = context.array(np.ones(4))
    faults = {
        "no method 4": lambda: ours.chirp(t, 1, 1, 2, 4),
        "t1 must be": lambda: ours.chirp(t, 1, 0, 2),
        "f0, f1 and phi must be finite": lambda: ours.chirp(t, np.nan, 1, 2),
        "neither can be 0": lambda: ours.chirp(t, 0, 1, 2, "hyperbolic"),
        "cannot change sign": lambda: ours.chirp(t, -1, 1, 2, "logarithmic"),
        "t must be real": lambda: ours.sawtooth(context.array(np.ones(4, complex))),
        "duty is complex": lambda: ours.square(t, 1j),
        r"width \(3\) does not broadcast with t \(4\)": lambda: ours.sawtooth(t, t[1:]),
        "fc must be": lambda: ours.gausspulse(t, fc=-1),
        "bw must be": lambda: ours.gausspulse(t, bw=0),
        "bwr must be": lambda: ours.gausspulse(t, bwr=0),
        "tpr must be": lambda: ours.gausspulse_cutoff(tpr=0),
        r"idx 4 is outside axis 1 of \(3, 4\)": lambda: ours.unit_impulse(context, (3, 4), (0, 4)),
        r"idx 0 is outside axis 0 of \(0\)": lambda: ours.unit_impulse(context, (0,)),
    }
    for words, fault in faults.items():
        with pytest.raises(Error, match=words):
            fault()
