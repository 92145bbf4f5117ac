"""Creation, views and rearranging against NumPy."""

from ctypes import c_int64

import numpy as np
import pytest
from scipy import stats

from array_binding import (
    assert_same,
    code,
    dims,
    draw,
    generator,
    join,
    make,
    operand,
    random_axis,
    random_shape,
    sample,
)
from binding import ARRAY_DTYPES, Error, call

PADS = ({"mode": "constant"}, {"mode": "edge"}, {"mode": "reflect"}, {"mode": "reflect", "reflect_type": "odd"})
PADS += ({"mode": "symmetric"}, {"mode": "wrap"})


def cases(context, dtype, least=1):
    rng = np.random.default_rng(ARRAY_DTYPES.index(dtype))
    for _ in range(30):
        shape = random_shape(rng, least)
        yield rng, *sample(rng, context, shape, dtype), random_axis(rng, shape, whole=False)


@pytest.mark.parametrize("dtype", ARRAY_DTYPES)
def test_creation(context, dtype):
    for shape in ((), (0, 2), (3, 1001)):
        assert_same(make("array_zeros", context, code(dtype), *dims(shape)), np.zeros(shape, dtype))
        assert_same(
            make("array_full", context, code(dtype), *dims(shape), operand(2.5)), np.full(shape, 2.5).astype(dtype)
        )
    integers = np.dtype(dtype).kind in "biu"
    for ramp in [(0.0, 100.0, 1.0), (90.0, 0.5, -7.0), (3.0, 3.0, 1.0)] * (dtype != "bool") + [(-1.0, 500.0, 0.3)] * (
        not integers
    ):
        assert_same(make("array_arange", context, code(dtype), *ramp), np.arange(*ramp).astype(dtype), 2, 1)
    for num, endpoint in [(0, True), (1, True), (1000, True), (7, False)] * (not integers):
        spaced = make("array_linspace", context, code(dtype), -0.3, 0.9, c_int64(num), endpoint)
        assert_same(spaced, np.linspace(-0.3, 0.9, num, endpoint).astype(dtype), 2, 1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_random_numbers(context, dtype):
    state, expected = generator(2**63 + 5), np.random.Generator(np.random.Philox(key=2**63 + 5))
    for shape in ((16, 100), (0,), (100_003,)):
        assert_same(draw(context, "uniform", state, dtype, shape), expected.random(shape, dtype))

    normal = draw(context, "normal", generator(7), dtype, (200_001,))
    u = np.random.Generator(np.random.Philox(key=7)).random(200_002, dtype).astype(float)
    pairs = np.sqrt(-2 * np.log1p(-u[::2])) * np.exp(2j * np.pi * u[1::2])
    assert_same(normal, pairs.view(float)[:-1].astype(dtype), 32, 1)
    assert stats.kstest(normal.numpy(), "norm").pvalue > 0.01


@pytest.mark.parametrize("dtype", ["float32", "complex64", "complex128", "uint8"])
def test_views_share_memory(context, dtype):
    for rng, x, on_device, axis in cases(context, dtype):
        to, window = random_axis(rng, x.shape, whole=False), int(rng.integers(min(x.shape[axis], 9) + 1))
        used = call("pool_get_stats", context).contents.used
        views = [
            (make("array_moveaxis", on_device, axis, to), np.moveaxis(x, axis, to)),
            (make("array_expand_dims", on_device, axis), np.expand_dims(x, axis)),
            (make("array_flip", on_device, axis), np.flip(x, axis)),
            (make("array_broadcast_to", on_device, *dims((2, *x.shape))), np.broadcast_to(x, (2, *x.shape))),
            (
                make("array_sliding_window_view", on_device, axis, c_int64(window)),
                np.lib.stride_tricks.sliding_window_view(x, window, axis),
            ),
            (make("array_real", on_device), x.real),
        ]
        if x.shape[axis]:
            views.append((make("array_index", on_device, axis, c_int64(-1)), x.take(-1, axis)))
        if "complex" in dtype:
            views.append((make("array_imag", on_device), x.imag))
        assert call("pool_get_stats", context).contents.used == used
        for view, expected in views:
            assert_same(view, expected)


def test_reshape_copies_only_when_numpy_does(context):
    rng = np.random.default_rng(0)
    x = np.arange(4 * 6 * 8, dtype="int32").reshape(4, 6, 8)
    for _ in range(300):
        picks = tuple(slice(None, None, int(step)) for step in rng.choice([1, 1, 1, 2, -1], 3))
        order = rng.permutation(3).tolist() if rng.random() < 0.4 else [0, 1, 2]
        source, on_device, shape = x[picks].transpose(order), context.array(x)[picks].transpose(*order), []
        for length in rng.choice([1, 2, 3, 4, 6, 12], 3).tolist():
            shape += [length] * bool(source.size % (np.prod(shape, dtype=int) * length) == 0)
        shape.insert(rng.integers(len(shape) + 1), -1)
        result = make("array_reshape", on_device, *dims(shape))
        assert_same(result, source.reshape(shape))
        assert (result.data == on_device.data) == np.shares_memory(source.reshape(shape), x)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "complex64", "complex128"])
def test_large_transposes(context, dtype):
    rng = np.random.default_rng(1)
    for shape in ((33, 65), (3, 70, 40), (40, 3, 100), (9, 2, 8, 31)) * 4:
        x, on_device = sample(rng, context, shape, dtype, True)
        order = rng.permutation(len(shape)).tolist()
        assert_same(on_device.transpose(*order), x.transpose(order))


@pytest.mark.parametrize("dtype", ARRAY_DTYPES)
def test_joining(context, dtype):
    for rng, x, on_device, axis in cases(context, dtype):
        y, other = sample(rng, context, np.delete(x, np.s_[::2], axis).shape, dtype)
        assert_same(join("concatenate", [on_device, other, on_device], axis), np.concatenate([x, y, x], axis))
        y, other = sample(rng, context, x.shape, dtype)
        assert_same(join("stack", [on_device, other], axis), np.stack([x, y], axis))


@pytest.mark.parametrize("dtype", ["float32", "complex128", "int8"])
def test_padding(context, dtype):
    for rng, x, on_device, axis in cases(context, dtype):
        length, widths = x.shape[axis], np.zeros((x.ndim, 2), int)
        for mode, options in enumerate(PADS[: len(PADS) if length else 1]):
            # Past one reflection, NumPy's versions differ.
            widths[axis] = rng.integers(0, length if "reflect_type" in options else 20, 2)
            whole = np.where(widths, widths.max(), 0)
            kept = np.arange(whole[axis, 0] - widths[axis, 0], whole[axis, 0] + length + widths[axis, 1])
            expected = np.pad(x, whole, **options).take(kept, axis)
            assert_same(make("array_pad", on_device, axis, *map(c_int64, widths[axis]), mode), expected)
        padded = make("array_pad_constant", on_device, axis, *map(c_int64, widths[axis]), operand(-3))
        assert_same(padded, np.pad(x, widths, constant_values=-3))


@pytest.mark.parametrize("dtype", ["float64", "complex128", "bool"])
def test_take(context, dtype):
    for rng, x, on_device, _ in cases(context, dtype, least=0):
        axis = random_axis(rng, x.shape)
        length = x.size if axis is None else x.shape[axis]
        for mode, name in enumerate(("raise", "wrap", "clip") if length else ()):
            reach = length * (3 if mode else 1)
            indices = rng.integers(-reach, reach, rng.integers(0, 5, rng.integers(3)), "int32")
            assert_same(make("take", on_device, context.array(indices), axis, mode), x.take(indices, axis, mode=name))


def test_bad_arguments_are_named(context):
    x, y = context.array(np.ones((2, 3), "float32")), context.array(np.ones((2, 3)))
    faults = {
        r"cannot reshape \(2, 3\) to \(4, -1\)": lambda: make("array_reshape", x, *dims((4, -1))),
        "negative or too large": lambda: make("array_reshape", x, *dims((-1, -1))),
        r"cannot broadcast \(2, 3\) to \(3\)": lambda: make("array_broadcast_to", x, *dims((3,))),
        "cannot gain an axis 3": lambda: make("array_expand_dims", x, 3),
        r"float32 \(2, 3\) and float64 \(2, 3\)": lambda: join("concatenate", [x, y], 0),
        r"\(2, 3\) and float32 \(3, 2\) along axis 1": lambda: join("concatenate", [x, x.transpose()], 1),
        r"index -3 is outside axis 0 of \(2, 3\)": lambda: make("take", x, context.array(np.array([1, -3])), 0, 0),
        "index 0 is outside": lambda: make("take", x[:0], context.array(np.array([0])), 0, 1),
        "with float64": lambda: make("take", x, y, 0, 0),
        "too short": lambda: make("array_pad", x[:0], 0, c_int64(1), c_int64(0), 1),
        "cannot add": lambda: make("array_pad", x, 0, c_int64(2**63 - 1), c_int64(2**63 - 1), 0),
        "steps of 0": lambda: make("array_arange", context, 0, 0.0, 1.0, 0.0),
        "299 does not fit uint8": lambda: make("array_arange", context, code("uint8"), 0.0, 300.0, 1.0),
        "not int32": lambda: draw(context, "uniform", generator(0), "int32", (1,)),
    }
    for words, fault in faults.items():
        with pytest.raises(Error, match=words):
            fault()
