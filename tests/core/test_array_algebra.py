"""Matrix products and FFTs against NumPy in double precision."""

from ctypes import byref, c_size_t

import numpy as np
import pytest

from array_binding import (
    INEXACT_DTYPES,
    NORMS,
    Fft2Params,
    FftParams,
    MatmulParams,
    assert_same,
    make,
    pool,
    random_axis,
    random_shape,
    sample,
)
from binding import AUTO, Context, Error, call
from reference import relative_rms

PLAIN = byref(MatmulParams())


def wide(x):
    return x.astype(np.result_type(x.dtype, np.float64))


@pytest.mark.parametrize("name", ["matmul", "dot"])
@pytest.mark.parametrize("dtype", INEXACT_DTYPES)
def test_products(context, name, dtype):
    rng = np.random.default_rng(INEXACT_DTYPES.index(dtype))
    for _ in range(80):
        m, k, n = rng.choice([0, 1, 2, 7, 33], 3, p=[0.04, 0.24, 0.24, 0.24, 0.24]).tolist()
        batch = rng.integers(1, 4, 2)
        batches = [tuple(np.where(rng.random(2) < 0.3, 1, batch)[rng.integers(3) :].tolist()) for _ in range(2)]
        shapes = [(k,) if rng.random() < 0.15 else (*rest, *sides) for rest, sides in zip(batches, [(m, k), (k, n)])]
        a, on_a = sample(rng, context, shapes[0], dtype)
        b, on_b = sample(rng, context, shapes[1], rng.choice([dtype, np.finfo(dtype).dtype.name, "int8"]))
        assert_same(make(name, on_a, on_b, PLAIN), np.asarray(getattr(np, name)(wide(a), wide(b))).astype(dtype), 32, k)


def test_tf32_only_when_asked_for(context):
    a, on_device = sample(np.random.default_rng(0), context, (512, 512), "float32")
    plain, fast = (
        relative_rms(make("matmul", on_device, on_device, byref(MatmulParams(tf32=tf32))).numpy(), wide(a) @ wide(a))
        for tf32 in (False, True)
    )
    assert plain < 1e-6 and fast < 1e-3


@pytest.mark.parametrize("name", ["fft", "ifft", "rfft", "irfft"])
@pytest.mark.parametrize("dtype", [*INEXACT_DTYPES, "int16", "int64"])
def test_transforms(context, name, dtype):
    if name == "rfft" and "complex" in dtype:
        with pytest.raises(Error, match="takes real numbers"):
            make(name, context.array(np.ones(4, dtype)), byref(FftParams()))
        return
    rng = np.random.default_rng(3)
    precision = np.finfo(np.result_type(dtype, np.float32)).dtype
    result = precision if name == "irfft" else np.result_type(precision, np.complex64)

    def check(actual, expected):
        assert_same(actual, expected.astype(result), 16, abs(expected).max(initial=0))

    for shape in [random_shape(rng, 1, 3) for _ in range(8)] + [(3, 64), (48, 32)]:
        x, on_device = sample(rng, context, shape, dtype)
        axis, norm = random_axis(rng, shape, whole=False), str(rng.choice(NORMS))
        n = int(rng.choice([1, 2, 15, 32])) if shape[axis] < 2 or rng.random() < 0.4 else None
        if x.size or shape[axis]:
            params = FftParams(n=n or AUTO, axis=axis, norm=norm)
            check(make(name, on_device, byref(params)), getattr(np.fft, name)(wide(x), n, axis, norm))
        if x.ndim > 1 and x.size:
            axes = tuple(rng.permutation(x.ndim)[:2].tolist())
            s = (6, 5) if shape[axes[1]] < 2 or rng.random() < 0.4 else None
            params = Fft2Params(s=s or (AUTO, AUTO), axes=axes, norm=norm)
            check(make(f"{name}2", on_device, byref(params)), getattr(np.fft, f"{name}2")(wide(x), s, axes, norm))
        assert_same(on_device, x)


@pytest.mark.parametrize("name", ["fft", "ifft"])
@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_the_columns_of_a_matrix(context, name, dtype):
    x = np.random.default_rng(5).normal(size=(60, 37, 2)).view("complex128")[..., 0].astype(dtype)
    expected, on_device = getattr(np.fft, name)(wide(x), axis=0).astype(dtype), context.array(x)
    assert_same(make(name, on_device, byref(FftParams(axis=0))), expected, 16, abs(expected).max())
    assert_same(make(name, on_device.transpose(), byref(FftParams())), expected.T, 16, abs(expected).max())
    assert_same(on_device, x)


def test_shifts(context):
    rng = np.random.default_rng(4)
    for name in ("fftshift", "ifftshift") * 15:
        x, on_device = sample(rng, context, random_shape(rng, 1), "complex64")
        axis = random_axis(rng, x.shape)
        assert_same(make(name, on_device, axis), getattr(np.fft, name)(x, axis))


def test_plans_for_many_lengths_stay_under_their_limit(device):
    context, limit = Context(device), 8 << 20
    call("fft_set_cache_limit", context, c_size_t(limit))
    ones = context.array(np.ones(1100, "complex64"))
    for n in range(100, 1100, 1 if device == "cpu" else 50):  # cuFFT takes 40 ms a plan
        spectrum = make("fft", ones[:n], byref(FftParams()))
        assert 0 < pool(context).plans <= limit
    assert_same(spectrum, np.fft.fft(np.ones(n)).astype("complex64"), 8, n)


def test_bad_arguments_are_named(context):
    x, stack = context.array(np.ones((2, 3), "float32")), context.array(np.ones((4, 3, 3), "float32"))
    integers = context.array(np.ones(2, "int32"))
    faults = {
        r"cannot multiply \(2, 3\) by \(2, 3\)": lambda: make("matmul", x, x, PLAIN),
        r"cannot broadcast \(4, 3, 3\) with \(2, 3, 3\)": lambda: make("matmul", stack, stack[:2], PLAIN),
        "would give float64": lambda: make("dot", x, context.array(np.ones(3)), PLAIN),
        "does not take int32": lambda: make("dot", integers, integers, PLAIN),
        "no transform of 0 points": lambda: make("irfft", x[:, :1], byref(FftParams())),
        "no axis -2": lambda: make("fft2", integers, byref(Fft2Params())),
    }
    for words, fault in faults.items():
        with pytest.raises(Error, match=words):
            fault()


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("n", [3, 15, 16, 22, 255, 256, 262, 1000, 1001, 4099, 8198, 30011, 59049, 60022])
def test_rows_take_nothing_from_their_neighbours(context, dtype, n):
    x = np.random.default_rng(n).normal(size=(5, n))
    for name, rows in (("rfft", x.astype(dtype)), ("irfft", np.fft.rfft(x).astype(np.result_type(dtype, "F")))):
        rows[1], rows[2, 1], rows[3] = 1e-12 * rows[1], np.nan, 0
        actual = make(name, context.array(rows), byref(FftParams(n=n))).numpy()
        expected = getattr(np.fft, name)(wide(rows), n)
        assert not actual[3].any()
        assert max(relative_rms(actual[i], expected[i]) for i in (0, 1, 4)) < 16 * np.finfo(dtype).eps
