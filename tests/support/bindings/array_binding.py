"""The array functions through ctypes, and random arrays to try them on."""

import ctypes as c
from ctypes import POINTER, byref, c_int, c_int64, c_void_p

import numpy as np

from binding import ARRAY_DTYPES, Array, call, constant, enum, struct, vector

ALL_AXES = constant("ALL_AXES")
REAL_DTYPES = tuple(name for name in ARRAY_DTYPES if "complex" not in name)
INEXACT_DTYPES = ARRAY_DTYPES[:4]
NORMS = enum("fft_norm")

FftParams = struct("fft_params")
Fft2Params = struct("fft2_params")
MatmulParams = struct("matmul_params")
Operand = struct("operand")


def code(dtype):
    return ARRAY_DTYPES.index(np.dtype(dtype).name)


def operand(x):
    if isinstance(x, Array):
        return Operand(array=x._as_parameter_.value)
    if isinstance(x, int):
        return Operand(kind=code("int64"), integer=x)
    return Operand(kind=code(type(x)), real=x.real, imag=x.imag)


def dims(shape):
    return len(shape), vector(c_int64, shape)


def make(name, first, *args):
    """The array that gsig_NAME(first, *args, &result) makes. None goes as GSIG_ALL_AXES."""
    args = [ALL_AXES if x is None else x for x in args]
    return Array(getattr(first, "context", first), name, first, *args)


def make_two(name, first, *args):
    """The same for a function with two results."""
    earlier = c_void_p()
    later = make(name, first, *args, byref(earlier))
    view = Array(first.context, "array_contiguous", earlier)
    call("array_destroy", earlier)
    return view, later


def ufunc(name, *inputs, out=None):
    context = next(x.context for x in (*inputs, out) if isinstance(x, Array))
    plain = len(inputs) != 2  # the first can only be an array
    return Array(context, name, *inputs[:plain], *map(operand, inputs[plain:]), out)


def join(name, arrays, axis):
    return Array(arrays[0].context, name, vector(c_void_p, [x._as_parameter_ for x in arrays]), len(arrays), axis)


def draw(context, kind, state, dtype, shape):
    return make(f"random_{kind}", context, state, code(dtype), *dims(shape))


def generator(seed):
    return c.pointer(struct("random")(seed=seed))


def pool(context):
    return call("pool_get_stats", context).contents


def from_dlpack(context, x, stream=None):
    """The producer is asked for no ordering, which is left to gpusig."""
    capsule = x.__dlpack__(stream=None if stream is None else -1)
    pointer = c.PYFUNCTYPE(c_void_p, c.py_object, c.c_char_p)(("PyCapsule_GetPointer", c.pythonapi))
    array = Array(context, "array_from_dlpack", context, c_void_p(pointer(capsule, b"dltensor")), c_void_p(stream))
    c.pythonapi.PyCapsule_SetName(c.py_object(capsule), b"used_dltensor")
    return array


class Exported:
    """What another library's from_dlpack() takes."""

    def __init__(self, array):
        self.array = array

    def __dlpack_device__(self):
        return (2 if self.array.context.device == "gpu" else 1, 0)

    def __dlpack__(self, stream=None, **_):
        tensor = c_void_p()
        call("array_to_dlpack", self.array, c_void_p(stream), byref(tensor))
        new = c.PYFUNCTYPE(c.py_object, c_void_p, c.c_char_p, POINTER(c_int))(("PyCapsule_New", c.pythonapi))
        return new(tensor, b"dltensor", None)


def random_shape(rng, least=0, most=4):
    """Mostly small, with empty axes, axes of 1, and one that may be long."""
    shape = rng.choice([0, 1, 2, 3, 5, 9], rng.integers(least, most + 1), p=[0.04, 0.16, 0.2, 0.2, 0.2, 0.2])
    if len(shape) and rng.random() < 0.5:
        shape[rng.integers(len(shape))] = rng.integers(10, 700)
    return tuple(shape.tolist())


def random_axis(rng, shape, whole=True):
    return None if not shape or (whole and rng.random() < 0.25) else int(rng.integers(-len(shape), len(shape)))


def random_values(rng, shape, dtype, special=False):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < rng.choice([0.02, 0.5, 0.98]))
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        low, high = (info.min, info.max) if special else (max(info.min, -9), 9)
        return np.asarray(rng.integers(low, high, shape, dtype, endpoint=True))
    x = np.array(rng.standard_normal(shape) + (1j * rng.standard_normal(shape) if dtype.kind == "c" else 0), dtype)
    if special:
        odd = [0, -0.0, 1, -1, 2] + [np.nan, np.inf, -np.inf, np.finfo(dtype).tiny / 4] * (dtype.kind == "f")
        x = np.where(rng.random(shape) < 0.2, rng.choice(odd, shape).astype(dtype), x)
    return x


def scatter(rng, context, x):
    """`x` on the device, in a random layout: axes in any order, with any steps, inside a larger array."""
    if rng.random() < 0.3 or not x.ndim:
        return context.array(x)
    order, steps = rng.permutation(x.ndim), rng.choice([1, 1, 1, -1, 2, -3], x.ndim)
    starts = rng.integers(0, 2, x.ndim)
    whole = np.ones(np.array(x.shape)[order] * abs(steps) + starts, x.dtype)
    window = tuple(slice(start, None) for start in starts.tolist())
    picks = tuple(slice(None, None, step) for step in steps.tolist())
    whole[window][picks] = x.transpose(order)
    return context.array(whole)[window][picks].transpose(*np.argsort(order).tolist())


def sample(rng, context, shape, dtype, special=False):
    x = random_values(rng, shape, dtype, special)
    return x, scatter(rng, context, x)


def assert_same(actual, expected, ulps=0, level=0.0):
    """The type, the shape, and the values to within `ulps` roundings of the larger of each value and `level`."""
    actual, expected = actual.numpy(), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind not in "fc" or not ulps:
        np.testing.assert_array_equal(actual, expected)
        return
    info = np.finfo(expected.dtype)
    np.testing.assert_allclose(
        actual, expected, ulps * info.eps, ulps * float(info.eps * level + info.smallest_subnormal)
    )
