"""Reductions, running sums, sorts and histograms against NumPy."""

from ctypes import c_double, c_int64, c_void_p

import numpy as np
import pytest

from array_binding import REAL_DTYPES, assert_same, make, make_two, random_axis, random_shape, sample
from binding import ARRAY_DTYPES, Error, vector

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

LONG = ((70_001,), (3, 40_000), (20_000, 2), (600, 130), (2, 9000, 5), (5000, 1, 3))  # rows that are cut into parts


def cases(context, dtype, special=False):
    rng = np.random.default_rng(ARRAY_DTYPES.index(dtype))
    for shape in [random_shape(rng) for _ in range(25)] + list(LONG):
        axes = [random_axis(rng, shape)] + [int(np.argmax(shape))] * (shape in LONG) if shape else [None]
        x, on_device = sample(rng, context, shape, dtype, special and rng.random() < 0.6)
        yield from ((x, on_device, axis) for axis in axes)


def widened(x):
    return x.astype(np.result_type(x.dtype, np.float64))


@pytest.mark.parametrize("dtype", ARRAY_DTYPES)
def test_sums(context, dtype):
    integers = np.dtype(dtype).kind in "biu"
    inexact = np.dtype("float64" if integers else dtype)
    real = np.finfo(inexact).dtype
    for x, on_device, axis in cases(context, dtype):
        length = x.size if axis is None else x.shape[axis]
        exact = x.astype("int64" if integers else np.result_type(dtype, np.longdouble))
        for name in ("sum", "cumsum"):
            expected = getattr(np, name)(exact, axis).astype("int64" if integers else dtype)
            assert_same(make(name, on_device, axis), expected, 64 if real == "float64" else 4, length**0.5)
        assert_same(make("mean", on_device, axis), widened(x).mean(axis).astype(inexact), 16, 1)
        for name, ddof in (("var", 0.0), ("std", 1.0)):
            expected = getattr(np, name)(exact.astype(np.result_type(exact, np.longdouble)), axis, ddof=ddof)
            assert_same(make(name, on_device, axis, ddof), expected.astype(real), 256 if real == "float64" else 8, 1)
        for order in (2.0, 1.0, 0.0, 3.0, np.inf, -np.inf)[: 6 if length else 4]:
            rows = exact.astype(np.result_type(exact, np.longdouble))
            expected = np.linalg.norm(rows.ravel() if axis is None else rows, order, axis)
            assert_same(
                make("norm", on_device, axis, order), np.asarray(expected).astype(real), 256 if real == "float64" else 8
            )


@pytest.mark.parametrize("dtype", ARRAY_DTYPES)
def test_extremes_and_truth(context, dtype):
    for x, on_device, axis in cases(context, dtype, special=True):
        for name in ("any", "all"):
            assert_same(make(name, on_device, axis), getattr(np, name)(x, axis))
        for name in ("min", "max", "argmin", "argmax"):
            if "complex" in dtype or not (x.size if axis is None else x.shape[axis]):
                with pytest.raises(Error, match=r"takes real numbers|axis is empty"):
                    make(name, on_device, axis)
            else:
                assert_same(make(name, on_device, axis), getattr(np, name)(x, axis))


def test_sums_keep_small_parts_and_repeat(context):
    x = (1e4 + np.random.default_rng(0).standard_normal(1 << 20)).astype("float32")
    on_device = context.array(x)
    assert_same(make("var", on_device, 0, 0.0), widened(x).var().astype("float32"), 8)
    assert_same(make("cumsum", on_device, 0), widened(x).cumsum().astype("float32"), 2)
    assert len({make(name, on_device, 0).numpy().tobytes() for name in ("sum", "cumsum") * 3}) == 2
    wrapping = np.full(40_000, 2**62 + 1)
    assert_same(make("sum", context.array(wrapping), 0), wrapping.sum())


@pytest.mark.parametrize("dtype", REAL_DTYPES)
def test_sorts(context, dtype):
    for x, on_device, axis in cases(context, dtype, special=True):
        assert_same(make("sort", on_device, axis), np.sort(x, axis, "stable"))
        assert_same(make("argsort", on_device, axis), np.argsort(x, axis, "stable"))


def test_a_sort_after_a_failed_allocation(context):
    """CUDA keeps the failure as its last error, which must not shrink the scratch that the next sort asks for."""
    x = np.random.default_rng(0).random(3_000_000, "float32")
    on_device = context.array(x)
    with pytest.raises(Error, match="memory"):
        context.empty((1 << 58,), "float32")
    assert_same(make("sort", on_device, 0), np.sort(x))


def histogram(x, bins, limits=None):
    return make_two("histogram", x, c_int64(bins), vector(c_double, limits) if limits else c_void_p())


@pytest.mark.parametrize("dtype", [name for name in REAL_DTYPES if name != "bool"])
def test_histograms(context, dtype):
    rng = np.random.default_rng(5)
    for x, on_device, _ in cases(context, dtype):
        bins, limits = int(rng.choice([1, 7, 18, 256, 20_000])), [None, (-2, 2), (0.5, 9)][rng.integers(3)]
        counts, edges = histogram(on_device, bins, limits)
        edge_type = "float32" if dtype == "float32" else "float64"
        expected = np.histogram_bin_edges(widened(x), bins, limits)
        assert_same(edges, expected.astype(edge_type), 4, abs(expected).max())
        assert_same(counts, np.histogram(widened(x), widened(edges.numpy()))[0])
        uneven = np.sort(rng.integers(-8, 8, 6) / 2)
        assert_same(make("histogram_between", on_device, context.array(uneven)), np.histogram(x, uneven)[0])


def test_bad_arguments_are_named(context):
    x = context.array(np.array([[1, np.nan, 3]]))
    assert histogram(x, 2, (1, 3))[0].numpy().tolist() == [1, 1]
    faults = {
        r"\(1, 3\) has no axis 2": lambda: make("sum", x, 2),
        "takes real numbers, not complex128": lambda: make("sort", context.array(np.ones(2, complex)), 0),
        "must be finite": lambda: histogram(x, 4),
        "bins is 0": lambda: histogram(x, 0, (0, 1)),
        "2 is followed by 1": lambda: make("histogram_between", x, context.array(np.array([2, 1]))),
    }
    for words, fault in faults.items():
        with pytest.raises(Error, match=words):
            fault()
