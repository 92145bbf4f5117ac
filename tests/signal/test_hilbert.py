"""hilbert, hilbert2 and envelope, against SciPy and their formulas."""

import inspect

import numpy as np
import pytest
from scipy import signal

from binding import AUTO, Error
from reference import assert_filtered, in_double, noise, relative_rms
from smoothing_binding import OPEN_END, envelope_alone, envelope_formula, hilbert2_formula, smooth
from transform_binding import check

REAL = ("float32", "float64", "int16")
BANDS = [(1, OPEN_END), (4, 11), (-5, 7), (-9, -2), (OPEN_END, OPEN_END), (OPEN_END, 3)]
ENVELOPE_OPTIONS = [{}, {"squared": True, "residual": "all"}, {"n_out": 6, "residual": "all"}, {"n_out": 77}]


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize(
    ("shape", "axis"), [((1,), 0), ((2,), 0), ((1009,), -1), ((4100,), 0), ((300, 6), 1), ((2, 30, 3), 1)]
)
def test_hilbert(context, dtype, shape, axis):
    x = noise(shape, dtype)
    for n in (None, 16, 45):
        actual = smooth("hilbert", context.array(x), n=n or AUTO, axis=axis)
        check(actual, signal.hilbert(in_double(x), n, axis), x)


def test_hilbert_of_views(context):
    x = noise(201, "float32")
    for part in (slice(1, None), slice(None, None, -1), slice(1, None, 2)):
        check(smooth("hilbert", context.array(x)[part]), signal.hilbert(in_double(x[part])), x)


def test_hilbert_of_many_long_rows(context):
    x = noise((35, 1 << 17), "float32")
    check(smooth("hilbert", context.array(x))[::17], signal.hilbert(in_double(x[::17])), x)


def test_a_nan_stays_in_its_channel(context):
    x = noise((3, 64), "float32")
    x[1, 5] = np.nan
    assert np.isnan(smooth("hilbert", context.array(x)).numpy()).sum(1).tolist() == [0, 64, 0]


@pytest.mark.parametrize("dtype", REAL)
@pytest.mark.parametrize(
    ("shape", "axes"), [((1, 1), (0, 1)), ((32, 21), (-2, -1)), ((2, 9, 10), (1, 2)), ((7, 3, 12), (2, 0))]
)
def test_hilbert2(context, dtype, shape, axes):
    x = noise(shape, dtype)
    for n in (None, (6, 25)):
        expected = hilbert2_formula(in_double(x), n, axes)
        check(smooth("hilbert2", context.array(x), n=n or (AUTO, AUTO), axes=axes), expected, x)
        if "axes" in inspect.signature(signal.hilbert2).parameters:
            assert relative_rms(expected, signal.hilbert2(in_double(x), n, axes=axes)) < 1e-12


@pytest.mark.parametrize("dtype", [*REAL, "complex64", "complex128"])
@pytest.mark.parametrize("n", [40, 41])
def test_envelope(context, dtype, n):
    x = noise((n, 3), dtype)
    for band in [*BANDS, (0, 5), (-5, 0)]:
        for options in ENVELOPE_OPTIONS:
            level, rest = smooth("envelope", context.array(x), bp_in=band, axis=0, **options)
            expected = envelope_formula(in_double(x).T, band, **options)
            assert_filtered(level.numpy(), expected[0].T, x.real)
            assert_filtered(rest.numpy(), expected[1].T, x)
    check(envelope_alone(context.array(x.T)), envelope_formula(in_double(x).T)[0], x)


@pytest.mark.skipif(not hasattr(signal, "envelope"), reason="new in SciPy 1.15")
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
@pytest.mark.parametrize("n", [40, 41])
def test_the_envelope_formula_is_scipys(dtype, n):
    x = noise(n, dtype)
    for band in BANDS:
        for options in ENVELOPE_OPTIONS:
            expected = signal.envelope(x, tuple(None if end == OPEN_END else end for end in band), **options)
            np.testing.assert_allclose(envelope_formula(x, band, **options), expected, atol=1e-12)


def test_empty_and_one_sample(context):
    for shape in ((0, 8), (3, 0)):
        for name in ("hilbert", "hilbert2"):
            result = smooth(name, context.empty(shape, "float32"))
            assert (result.shape, result.dtype) == (shape, "complex64")
    assert smooth("hilbert", context.empty((0,), "float64"), n=4).numpy().tolist() == [0] * 4
    assert envelope_alone(context.empty((0, 8), "float32")).shape == (0, 8)
    level, rest = smooth("envelope", context.array([-2.0]), bp_in=(0, 1))
    assert (level.numpy(), rest.numpy()) == (2, 0)


@pytest.mark.parametrize(
    ("name", "shape", "dtype", "fields", "message"),
    [
        ("hilbert", 8, "complex64", {}, "hilbert.*complex"),
        ("hilbert", 8, "float32", {"n": 0}, "n is 0"),
        ("hilbert", 8, "float32", {"axis": 1}, "axis"),
        ("hilbert2", 8, "float32", {}, "axes"),
        ("hilbert2", (8, 8), "float32", {"axes": (1, -1)}, "axes 1 and -1"),
        ("hilbert2", (8, 8), "float32", {"n": (4, -2)}, "n is -2"),
        ("envelope", 8, "float32", {"bp_in": (3, 3)}, "bp_in"),
        ("envelope", 8, "float32", {"bp_in": (1, 5)}, "bp_in"),
        ("envelope", 0, "float32", {}, "bp_in"),
        ("envelope", 8, "float32", {"n_out": 0}, "n_out"),
        ("envelope", 8, "float32", {"residual": 2}, "residual"),
    ],
)
def test_bad_input(context, name, shape, dtype, fields, message):
    with pytest.raises(Error, match=message) as raised:
        smooth(name, context.array(noise(shape, dtype)), **fields)
    assert raised.value.status == "invalid"
