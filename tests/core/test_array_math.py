"""Elementwise functions and conversions against NumPy, over random shapes, layouts and types."""

import zlib
from ctypes import c_double

import numpy as np
import pytest

from array_binding import assert_same, code, dims, make, operand, random_shape, sample, ufunc
from binding import ARRAY_DTYPES, Error, call
from filter_binding import apply

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

UNARY = """negative square sign abs conj angle sqrt exp log log2 log10 sin cos tan sinh cosh tanh logical_not isnan
    isinf isfinite"""
REAL_UNARY = "floor ceil trunc rint expm1 log1p arcsin arccos arctan arcsinh arccosh arctanh"
BINARY = "add subtract multiply divide power equal not_equal logical_and logical_or logical_xor"
REAL_BINARY = "floor_divide remainder maximum minimum arctan2 hypot less less_equal greater greater_equal"
NUMBERS = (0, 2, -3, 0.1, -2.0, 1.5 - 2j)


def seeded(name):
    return np.random.default_rng(zlib.crc32(name.encode()))


def result_type(*inputs):
    """NumPy 2's rule for Python's numbers, in any version."""
    arrays = np.result_type(bool, *(x.dtype for x in inputs if isinstance(x, np.ndarray)))
    rank = {"b": 0, "u": 1, "i": 1, "f": 2, "c": 3}
    numbers = np.result_type(bool, *(type(x) for x in inputs if not isinstance(x, np.ndarray)))
    if rank[numbers.kind] <= rank[arrays.kind]:
        return arrays
    return np.dtype("complex64") if arrays == np.float32 else numbers


def complex_sign(z):
    """As from NumPy 2 on."""
    return z / np.where(z == 0, 1, abs(z))


def with_numpy(name, *inputs):
    """Inexact results are worked out in double and rounded once."""
    function, common = getattr(np, name), result_type(*inputs)
    truth = function(*[np.ones(1, "int8")] * len(inputs)).dtype == bool
    if common.kind == "u" and any(isinstance(x, int) and x < 0 for x in inputs):
        if name not in ("divide", "arctan2", "hypot") and not truth:
            raise OverflowError
        inputs = [
            np.array(x, np.int64 if truth or name == "divide" else np.result_type(common, np.float32)) for x in inputs
        ]
    inputs = [x if isinstance(x, np.ndarray) else np.array(x).astype(common) for x in inputs]
    dtype = function(*(np.ones(1, x.dtype) for x in inputs)).dtype
    if name in ("floor", "ceil", "trunc") and common.kind in "biu":
        return inputs[0]
    if dtype.kind not in "fc":
        return function(*(np.atleast_1d(x) for x in inputs)).reshape(np.broadcast(*inputs).shape)
    if name == "sign" and common.kind == "c":
        function = complex_sign
    dtype = np.result_type(common, np.float32) if name == "angle" and common.kind == "b" else dtype
    return np.asarray(function(*(x.astype(np.result_type(x, np.float64)) for x in inputs))).astype(
        np.result_type(dtype, np.float32)
    )


def check(name, real_only, pairs):
    hosts, devices = zip(*pairs)
    dtypes = [x.dtype for x in hosts if isinstance(x, np.ndarray)]
    try:
        expected = with_numpy(name, *hosts)
        widened = expected.dtype in ("float64", "complex128") and any(t in ("float32", "complex64") for t in dtypes)
        refusal = "does not take" if real_only and result_type(*hosts).kind == "c" else "astype" if widened else None
    except (TypeError, OverflowError):
        refusal = "does not take|does not fit"
    except ValueError:
        return  # an integer to a negative power
    if refusal:
        with pytest.raises(Error, match=refusal):
            ufunc(name, *devices)
        return
    exact = name in ("add", "subtract", "maximum", "minimum") or (
        name in ("multiply", "divide", "sqrt") and expected.dtype.kind == "f"
    )
    assert_same(
        ufunc(name, *devices), expected, 0 if exact else 64 if name == "power" else 8, level=expected.dtype.kind == "c"
    )


@pytest.mark.parametrize("name", f"{UNARY} {REAL_UNARY}".split())
def test_one_operand(context, name):
    rng = seeded(name)
    for dtype in ARRAY_DTYPES * 2:
        special = rng.random() < 0.5 and "complex" not in dtype
        check(name, name in REAL_UNARY.split(), [sample(rng, context, random_shape(rng), dtype, special)])


def narrowed(rng, shape):
    """A shape that broadcasts to this one."""
    return tuple(1 if rng.random() < 0.2 else length for length in shape[rng.choice([0, 0, 0, 1, 2]) :])


@pytest.mark.parametrize("name", f"{BINARY} {REAL_BINARY}".split())
def test_two_operands(context, name):
    rng = seeded(name)
    for first in ARRAY_DTYPES:
        for second in (*ARRAY_DTYPES, *NUMBERS):
            shape = random_shape(rng, most=3)
            special = rng.random() < 0.5 and "complex" not in f"{first}{second}" and not isinstance(second, complex)
            special &= name not in ("power", "floor_divide") or first == second == "int64"
            pairs = [
                sample(rng, context, narrowed(rng, shape), x, special) if isinstance(x, str) else (x, x)
                for x in (first, second)
            ]
            if (
                name == "power"
                and result_type(pairs[0][0], pairs[1][0]).kind == "c"
                and not all(np.all(x) for x, _ in pairs)
            ):
                continue  # NumPy's versions differ on the powers of a complex zero
            check(name, name in REAL_BINARY.split(), pairs[:: rng.choice([1, -1])])


@pytest.mark.parametrize("dtype", ARRAY_DTYPES)
def test_where_and_clip(context, dtype):
    rng = seeded(dtype)
    for other in ARRAY_DTYPES:
        shape = random_shape(rng)
        (a, on_a), (b, on_b), (x, on_x) = (sample(rng, context, narrowed(rng, shape), dtype, True) for _ in range(3))
        condition, on_condition = sample(rng, context, narrowed(rng, shape), other, True)
        assert_same(ufunc("where", on_condition, on_a, on_b), np.where(condition, a, b))
        if "complex" not in dtype:
            assert_same(ufunc("clip", on_x, on_a, on_b), np.minimum(np.maximum(x, a), b))
    assert_same(ufunc("where", on_condition, 1, 0.5), np.where(condition, 1, 0.5))


@pytest.mark.parametrize("source", ARRAY_DTYPES)
def test_astype(context, source):
    rng = seeded(source)
    for target in ARRAY_DTYPES:
        to_integer = "int" in target and np.dtype(source).kind in "fc"
        x, on_device = sample(rng, context, random_shape(rng), source, not to_integer)
        if "complex" in source and "complex" not in target and target != "bool":
            with pytest.raises(Error, match="gsig_array_real"):
                make("array_astype", on_device, code(target))
        else:
            assert_same(
                make("array_astype", on_device, code(target)), (x.astype("int64") if to_integer else x).astype(target)
            )


def test_what_no_integer_holds(context):
    x = context.array(np.array([np.nan, np.inf, -1e30, -2.9]))
    assert make("array_astype", x, code("int64")).numpy().tolist() == [0, 2**63 - 1, -(2**63), -2]


@pytest.mark.parametrize("length", [4096, 4099])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_an_output_may_overlap_the_inputs(context, dtype, length):
    x = np.arange(length, dtype=dtype)
    on_device = context.array(x)
    ufunc("add", on_device[:-1], on_device[1:], out=on_device[1:])
    x[1:] = x[:-1] + x[1:]
    assert ufunc("multiply", on_device, 0.5, out=on_device).data == on_device.data
    ufunc("subtract", on_device[::-1], on_device, out=on_device)
    x = x[::-1] / 2 - x / 2
    on_device.copy_from(on_device[::-1])
    call("array_assign", on_device[::3], operand(7))
    x[::-1][::3] = 7
    assert_same(on_device, x[::-1])


def test_numbers_outside_the_arrays_type(context):
    small, single = np.array([0, 7, 255], "uint8"), np.array([-0.0, 0.0, 1.0], "float32")
    assert_same(ufunc("clip", context.array(small), -1, 300), small)
    assert_same(ufunc("logical_and", context.array(single), 1e-60), single != 0)
    assert np.signbit(ufunc("floor_divide", context.array(single), 2).numpy()).tolist() == [True, False, False]
    with pytest.raises(Error, match="past 2\\^53"):
        make("array_arange", context, code("int64"), *map(c_double, (2**60, 2**60 + 1024, 1)))


def test_bad_arguments_are_named(context):
    a, b = context.array(np.ones((2, 3), "float32")), context.array(np.ones(4, "float32"))
    wide, small = context.array(np.ones(3)), context.array(np.ones(3, "uint8"))
    repeated = make("array_broadcast_to", a[:1], *dims((2, 3)))
    huge = make("array_broadcast_to", b[:1], *dims((2**40, 1)))
    faults = {
        r"cannot broadcast \(2, 3\) with \(4\)": lambda: ufunc("add", a, b),
        r"float32 \(2, 3\) with float64 \(3\) would give float64": lambda: ufunc("multiply", a, wide),
        r"result is float32 \(2, 3\), and the output float32 \(4\)": lambda: ufunc("sqrt", a, out=b),
        r"result is bool \(3\), and the output float64": lambda: ufunc("less", wide, 1, out=wide),
        "share memory": lambda: ufunc("sqrt", a, out=repeated),
        "256 does not fit uint8": lambda: ufunc("add", small, 256),
        "nan does not fit uint8": lambda: call("array_assign", small, operand(np.nan)),
        "no negative powers": lambda: ufunc("power", context.array(np.ones(1, "int32")), -1),
        "no array": lambda: call("add", operand(1), operand(2), None, None),
        r"\(1099511627776, 1099511627776\) is negative or too large": lambda: ufunc("add", huge, huge.transpose()),
        r"17592186044416 bytes were asked for, for float32 \(1099511627776, 4\)": lambda: ufunc("add", huge, b),
        "not uint8": lambda: apply("resample", small, num=2),
    }
    for words, fault in faults.items():
        with pytest.raises(Error, match=words):
            fault()
    assert_same(ufunc("add", a, a), np.full((2, 3), 2, "float32"))
