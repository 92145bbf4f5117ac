"""DLPack with NumPy and CuPy, and another library's streams."""

import sys

import numpy as np
import pytest

from array_binding import Exported, assert_same, dims, from_dlpack, make, pool, sample, ufunc
from binding import ARRAY_DTYPES, Context, Error, call

SLOW_FILL = """extern "C" __global__ void fill(float *to, const float *from, float plus) {
    for (long long start = clock64(); clock64() - start < 100000000;) {}
    to[threadIdx.x] = from[threadIdx.x] + plus;
}"""


@pytest.fixture
def cupy(context):
    if context.device != "gpu":
        pytest.skip("streams need a GPU")
    return pytest.importorskip("cupy")


@pytest.mark.parametrize("dtype", [name for name in ARRAY_DTYPES if name != "bool" or np.__version__ >= "1.25"])
def test_numpy_shares_memory(dtype):
    context = Context("cpu")
    x, ours = sample(np.random.default_rng(2), context, (4, 5, 6), dtype)
    theirs = np.from_dlpack(Exported(ours))
    assert theirs.ctypes.data == ours.data
    del ours
    assert pool(context).used and np.array_equal(theirs, x)
    del theirs
    assert not pool(context).used

    view = x[::-1, 1:, ::2].T
    before = sys.getrefcount(view)
    ours = from_dlpack(context, view)
    assert ours.data == view.ctypes.data
    assert_same(ours, view)
    del ours
    assert sys.getrefcount(view) == before


def test_what_cannot_be_shared(context):
    with pytest.raises(
        Error, match="DLPack device 0 of type 1" if context.device == "gpu" else "code 2 with 1 x 16 bits"
    ):
        from_dlpack(context, np.ones(3, "float16"))
    with pytest.raises(Error, match="must be gpu"):
        Context("cpu", stream=1)


def slow_fill(cupy, to, source, plus):
    cupy.RawKernel(SLOW_FILL, "fill")((1,), (256,), (to, source, np.float32(plus)))


@pytest.mark.parametrize("kind", ["non_blocking", "null"])
def test_cupy_to_gpusig_in_stream_order(context, cupy, kind):
    ufunc("add", context.array(np.ones(256, "float32")), 1)  # loading a kernel would wait for the device
    with cupy.cuda.Stream(**{kind: True}) as stream:
        x = cupy.zeros(256, "float32")
        slow_fill(cupy, x, x, 5)
        ours = from_dlpack(context, x, stream.ptr)
        assert ours.data == x.data.ptr and not stream.done
        assert_same(ufunc("add", ours, 1), np.full(256, 6, "float32"))


def test_gpusig_to_cupy_in_stream_order(context, cupy):
    ours = context.array(np.zeros(256, "float32"))
    ufunc("add", ours, 0, out=ours)
    with cupy.cuda.ExternalStream(call("context_stream", context)):
        alias = cupy.from_dlpack(Exported(ours))
        result = cupy.empty_like(alias)
        slow_fill(cupy, alias, alias, 5)
    with cupy.cuda.Stream(non_blocking=True):
        theirs, address = cupy.from_dlpack(Exported(ours)), ours.data
        slow_fill(cupy, result, theirs, 1)
        del ours, theirs, alias
        reused = make("array_zeros", context, 0, *dims((256,)))
        assert reused.data == address
        assert result.get().tolist() == [6] * 256


def test_a_context_on_a_cupy_stream(cupy):
    with cupy.cuda.Stream(non_blocking=True) as stream:
        context = Context("gpu", stream=stream.ptr)
        assert call("context_stream", context) == stream.ptr
        x = cupy.zeros(256, "float32")
        slow_fill(cupy, x, x, 3)
        ours = from_dlpack(context, x, stream.ptr)
        ufunc("square", ours, out=ours)
        del ours
        assert x.get().tolist() == [9] * 256
        call("context_destroy", context)
        stream.synchronize()
