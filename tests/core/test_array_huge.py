"""More than 2^31 elements, on a GPU with the memory for it."""

from ctypes import c_int64

import numpy as np
import pytest

from array_binding import assert_same, code, dims, make, operand, ufunc
from binding import Error, call

ROWS, COLUMNS = 46_400, 46_500
COUNT = ROWS * COLUMNS


def test_huge(context):
    if context.device != "gpu":
        pytest.skip("too slow for the CPU")
    try:
        context.empty((3 * COUNT,), "int64")
    except Error as error:
        pytest.skip(str(error))
    call("pool_trim", context)
    tail = np.arange(COUNT - 1000, COUNT)

    x = make("array_arange", context, code("int64"), 0.0, float(COUNT), 1.0)
    assert make("sum", x, None).numpy() == COUNT * (COUNT - 1) // 2
    assert make("argmax", x, 0).numpy() == COUNT - 1
    assert_same(make("cumsum", x, 0)[-1000:], tail * (tail + 1) // 2)
    small = make("array_astype", x, code("uint8"))
    del x
    call("pool_trim", context)

    assert_same(make("take", small, context.array(tail), 0, 0), tail.astype("uint8"))
    counts = np.bincount(np.arange(COUNT % 256), minlength=256) + COUNT // 256
    assert_same(make("histogram_between", small, context.array(np.arange(257.0))), counts)
    ordered = make("sort", small, 0)
    assert_same(ordered[COUNT - counts[-1] - 1 :][:2], np.array([254, 255], "uint8"))

    square = make("array_reshape", small, *dims((ROWS, COLUMNS)))
    last_column = (np.arange(ROWS) * COLUMNS + COLUMNS - 1).astype("uint8")
    turned = make("array_contiguous", square.transpose())
    assert_same(make("array_index", turned, 0, c_int64(-1)), last_column)
    assert make("sum", square, 0)[-1:].numpy() == last_column.sum()

    floats = make("array_full", context, code("float32"), *dims((COUNT,)), operand(1.5))
    assert make("min", ufunc("multiply", floats, 2, out=floats), 0).numpy() == 3
    del floats, small, ordered, square, turned
    call("pool_trim", context)
