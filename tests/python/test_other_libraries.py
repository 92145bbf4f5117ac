"""Arrays of CuPy, PyTorch, JAX and bare DLPack: whose memory a result is in, and views and types that need care."""

import ctypes
import gc
import sys
import types

import numpy as np
import pytest
import scipy.signal

import gpusig
from comparing import assert_close
from gpusig import Chain, _origins, signal
from reference import noise

SOS = scipy.signal.butter(4, 0.2, output="sos")
SAME = np.array([[1.0, 0, 0, 1, 0, 0]])
X = noise((3, 5000), "float32")
WAYS = {
    "function": lambda x: signal.sosfilt(SAME, x),
    "apply": lambda x: Chain("copy", 1).apply(x),
    "process": lambda x: Chain("copy", 1).process(x),
}
BUSY = 400_000_000  # cycles of a GPU's clock
LATE_COPY = f"""extern "C" __global__ void late(float *to, const float *from) {{
    for (long long start = clock64(); clock64() - start < {BUSY};) {{}}
    to[threadIdx.x] = from[threadIdx.x];
}}"""


class Bare:
    """DLPack and nothing else."""

    def __init__(self, values):
        self.__dlpack__, self.__dlpack_device__ = values.__dlpack__, values.__dlpack_device__


def library(name, device, monkeypatch):
    if device != "gpu":
        pytest.skip("these arrays need a GPU")
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return pytest.importorskip(name)


@pytest.fixture
def cupy(device, monkeypatch):
    return library("cupy", device, monkeypatch)


@pytest.fixture
def torch(device, monkeypatch):
    return library("torch", device, monkeypatch)


@pytest.fixture
def jax(device, monkeypatch):
    return library("jax", device, monkeypatch)


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_record_stream_protects_a_result(torch, way):
    ones, sevens, other = torch.ones(4096, device="cuda"), torch.full((4096,), 7.0, device="cuda"), torch.cuda.Stream()
    chain, seen = Chain("copy", 1), way(sevens).clone()  # a first launch waits for the device
    chain.process(sevens)
    y = way(ones)
    other.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(other):
        torch.cuda._sleep(BUSY)
        seen.copy_(y)
    y.record_stream(other)
    del y
    later = [signal.sosfilt(SAME, sevens), chain.process(sevens)]
    assert not other.query()
    torch.cuda.synchronize()
    assert seen.unique().tolist() == [1] and torch.cat(later).unique().tolist() == [7]


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_results_are_in_torchs_memory(torch, way):
    x = torch.from_numpy(X).cuda()
    gc.collect()
    before = torch.cuda.memory_allocated()
    y = way(x)
    assert X.nbytes <= torch.cuda.memory_allocated() - before < 2 * X.nbytes and torch.equal(x, y)
    del y
    assert torch.cuda.memory_allocated() == before


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_results_come_from_cupys_allocator(cupy, way):
    x, pool = cupy.asarray(X), cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        y = way(x)
        assert X.nbytes <= pool.used_bytes() < 2 * X.nbytes and np.array_equal(y.get(), X)
        del y
        assert not pool.used_bytes()
        pool.free_all_blocks()
        pool.set_limit(size=1024)
        with pytest.raises(MemoryError, match="float32"):
            way(x)


def test_a_result_is_not_reused_while_jax_reads_it(jax):
    @jax.jit
    def late(y, matrix):
        for _ in range(30):
            matrix = matrix @ matrix
        return y + matrix[0, 0]

    ones, sevens, zeros = jax.numpy.ones(256), jax.numpy.full(256, 7.0), jax.numpy.zeros((8192, 8192))
    late(signal.sosfilt(SAME, sevens), zeros).block_until_ready()
    seen = late(signal.sosfilt(SAME, ones), zeros)
    assert not seen.is_ready()
    assert signal.sosfilt(SAME, sevens).tolist() == [7] * 256 and seen.tolist() == [1] * 256


def test_a_result_with_no_library_is_not_reused_under_its_reader(cupy):
    ones, sevens, seen = (cupy.full(256, value, "float32") for value in (1, 7, 0))
    late, y = cupy.RawKernel(LATE_COPY, "late"), signal.sosfilt(SAME, Bare(ones))
    with cupy.cuda.Stream(non_blocking=True) as other:
        late((1,), (256,), (seen, cupy.from_dlpack(y)))
    del y
    signal.sosfilt(SAME, Bare(sevens))
    other.synchronize()
    assert seen.get().tolist() == [1] * 256


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_bare_dlpack_on_a_gpu(cupy, way):
    y = way(Bare(cupy.asarray(X)))
    assert (y.shape, y.dtype, y.__dlpack_device__()) == (X.shape, X.dtype, (2, 0))
    for values in (cupy.from_dlpack(y).get(), np.asarray(y), np.asarray(way(y))):
        np.testing.assert_array_equal(values, X)


def test_a_package_with_from_dlpack_gets_its_own_kind(cupy, monkeypatch):
    kind = type("Array", (Bare,), {"__module__": "arrays.core"})
    monkeypatch.setitem(sys.modules, "arrays", types.SimpleNamespace(from_dlpack=kind))
    y = signal.sosfilt(Bare(cupy.asarray(SOS)), kind(cupy.asarray(X)))
    assert isinstance(y, kind)
    assert_close(cupy.from_dlpack(y).get(), scipy.signal.sosfilt(SOS, X), 1e-5, 0)


def test_bare_dlpack_on_the_host(backend):
    assert_close(signal.sosfilt(Bare(SOS), Bare(X)), scipy.signal.sosfilt(SOS, X), 1e-5, 0)


@pytest.mark.parametrize("dtype", ["int16", "float32", "complex128"])
def test_reversed_cupy_views(cupy, dtype):
    x = (100 * X).astype(dtype)
    for view in (np.s_[:, ::-1], np.s_[::-1, ::-3]):
        y = signal.sosfilt(SOS, cupy.asarray(x)[view])
        assert_close(y.get(), scipy.signal.sosfilt(SOS, x[view]), 1e-5, 0)
    np.testing.assert_array_equal(WAYS["process"](cupy.asarray(X)[:, ::-1]).get(), X[:, ::-1])


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_lazily_negated_and_conjugated_tensors(device, way):
    torch = pytest.importorskip("torch")
    z = torch.tensor([1 + 2j, 3 - 4j], device="cuda" if device == "gpu" else "cpu").conj()
    assert z.is_conj() and z.imag.is_neg()
    assert way(z).tolist() == [1 - 2j, 3 + 4j]
    assert way(z.imag).tolist() == [-2, 4]
    assert signal.lfilter(z.imag, 1, [1.0, 0]).tolist() == pytest.approx([-2, 4])


WIDE = {"float16": ([-1.5, 65504, 2**-24], "float32"), "uint64": ([1, 2**63, 2**64 - 1], "float64")}


@pytest.mark.parametrize("dtype", WIDE)
@pytest.mark.parametrize("kind", ["cupy", "torch", "bare"])
def test_types_that_the_library_lacks(cupy, torch, kind, dtype):
    values, wider = WIDE[dtype]
    x = np.array(values, dtype)
    given = {"cupy": cupy.asarray(x), "torch": torch.from_numpy(x).cuda(), "bare": Bare(cupy.asarray(x))}[kind]
    y = cupy.from_dlpack(WAYS["apply"](given)).get()
    assert y.dtype == wider and y.tolist() == x.astype(wider).tolist()


@pytest.mark.parametrize("name", ["torch", "jax"])
def test_bfloat16(device, name, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    module, values = pytest.importorskip(name), [-1.5, 2.0**100, 3]
    if name == "torch":
        x = module.tensor(values, dtype=module.bfloat16, device="cuda" if device == "gpu" else "cpu")
    else:
        x = module.device_put(module.numpy.asarray(values, "bfloat16"), module.devices(device)[0])
    y = WAYS["apply"](x)
    assert isinstance(y, type(x)) and str(y.dtype).endswith("float32") and y.tolist() == values


@pytest.mark.parametrize("kind", ["numpy", "cupy", "torch", "jax"])
def test_the_threads_cuda_context_stays(backend, cupy, torch, jax, kind):
    put = {"numpy": np.asarray, "cupy": cupy.asarray, "torch": lambda x: torch.tensor(x).cuda(), "jax": jax.device_put}
    x, sos, driver = put[kind](X), put[kind](SOS), ctypes.CDLL("libcuda.so.1")
    own, current, results = ctypes.c_void_p(), ctypes.c_void_p(), []
    torch.cuda.synchronize()
    assert not driver.cuCtxCreate_v2(ctypes.byref(own), 0, 0)
    try:
        for way in (*WAYS.values(), lambda x: signal.sosfilt(sos, x), lambda _: gpusig.free_memory()):
            results.append(way(x))
            assert not driver.cuCtxGetCurrent(ctypes.byref(current)) and current.value == own.value
    finally:
        driver.cuCtxDestroy_v2(own)
    assert [y.tolist() for y in results[:3]] == [X.tolist()] * 3


class Lender(_origins._Lender):
    """NumPy as a library that lends its allocator, so that the CPU backend can stand in for a GPU."""

    stream = 0
    blocks = None  # all are kept, since NumPy knows nothing of a stream's order

    def take(self, x, context):
        values = np.from_dlpack(x)
        if (code := gpusig._library.CODES.get(values.dtype)) is None:
            return gpusig._dlpack.take(context, x.__dlpack__())
        return self.wrap(
            values, context, values.ctypes.data, code, [step // values.itemsize for step in values.strides]
        )

    def allocate(self, size):
        room = np.empty(size + 256, np.uint8)
        block = room[-room.ctypes.data % 256 :]
        self.blocks.append(block)
        return block.ctypes.data, block

    def adopt(self, array, context):
        y = super().adopt(array, context)
        gpusig._library.lib.gsig_context_sync(context.handle)
        return y

    def view(self, block, offset, dtype, shape, strides):
        return np.ndarray(shape, dtype, block, offset, [stride * dtype.itemsize for stride in strides])


@pytest.fixture
def lent(monkeypatch):
    create = gpusig._devices.create
    monkeypatch.setattr(gpusig._devices, "create", lambda _, **fields: create("cpu", **fields | {"stream": None}))
    monkeypatch.setattr(gpusig._devices, "_idle", [])
    monkeypatch.setattr(gpusig._call, "origin_of", lambda _: Lender(np, 0))
    monkeypatch.setattr(gpusig._call, "_on_gpu", lambda x: isinstance(x, Bare))
    monkeypatch.setattr(Lender, "blocks", [])


@pytest.mark.usefixtures("lent")
def test_results_lie_in_a_lenders_blocks():
    for name in ("spectrogram", "hilbert", "argrelmax"):
        assert_close(getattr(signal, name)(Bare(X)), getattr(scipy.signal, name)(X.astype(float)), 1e-5, 0)
    np.testing.assert_array_equal(signal.sosfilt(SAME, Bare(X[::-1, ::3])), X[::-1, ::3])
    assert Lender.blocks and not gpusig._library.lib.gsig_pool_get_stats(gpusig._devices._idle[0].handle).used
    for dtype, (values, wider) in WIDE.items():
        x = np.array(values, dtype)
        assert WAYS["apply"](Bare(x)).tolist() == x.astype(wider).tolist()


@pytest.mark.usefixtures("lent")
@pytest.mark.parametrize("failure", [KeyboardInterrupt, MemoryError, RuntimeError])
def test_an_allocators_exception_reaches_the_caller(monkeypatch, failure):
    def fail(*_):
        raise failure

    with monkeypatch.context() as patch:
        patch.setattr(Lender, "allocate", fail)
        with pytest.raises(failure):
            signal.sosfilt(SAME, Bare(X))
    np.testing.assert_array_equal(signal.sosfilt(SAME, Bare(X)), X)
