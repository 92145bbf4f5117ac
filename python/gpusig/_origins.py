"""The library and the device of a caller's array: how the array is read, and how results return to that library."""

import functools
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusig import _dlpack
from gpusig._devices import NO_STREAM, Context
from gpusig._library import CODES, WIDER, Handle, dtype_of, ffi, lib, made_by, shape_of, strides_of, unsupported

LEGACY_STREAM, PER_THREAD_STREAM = 0, 2  # CUDA's special stream handles


class Origin:
    """Any library with DLPack. It names no stream, so a call works on a stream of gpusig's, and waits."""

    stream = NO_STREAM  # the library's current cudaStream_t
    owner: object = None  # the Python object that owns the stream

    def __init__(self, module: Any, gpu: int | None) -> None:
        self.module, self.gpu = module, gpu

    def renewed(self) -> "Origin":
        """The same library and device, with the stream that is current now."""
        return type(self)(self.module, self.gpu)

    def to_numpy(self, x: Any) -> NDArray[Any]:
        """Converts an array in host memory to NumPy."""
        return np.asarray(x) if str(getattr(x, "dtype", "")) == "bfloat16" else np.from_dlpack(x)

    def take(self, x: Any, context: Context) -> Handle:
        """An array over the memory of `x`, which is on the GPU, for the context's stream to read during this call."""
        stream = int(ffi.cast("intptr_t", lib.gsig_context_stream(context.handle)))
        return _dlpack.take(context, x.__dlpack__(stream=stream))

    def adopt(self, array: Handle, context: Context) -> Any:
        """Converts a GPU result to this library's array. Such a library cannot lend memory to write in, and a copy
        by JAX triples the cost of a small call, so the result stays in the context's pool."""
        del context
        lent = _dlpack.DeviceArray(made_by(lib.gsig_array_contiguous, array))
        return self.module.from_dlpack(lent) if hasattr(self.module, "from_dlpack") else lent


class _Lender(Origin):
    """A library that lends a call its stream and its allocator. Results lie in that library's memory from the start."""

    def allocate(self, size: int) -> tuple[int, Any]:
        """The address of that many bytes, and the object that owns them. Raises MemoryError."""
        raise NotImplementedError

    def view(self, block: Any, offset: int, dtype: np.dtype[Any], shape: tuple[int, ...], strides: list[int]) -> Any:
        """An array over a block from allocate(). `offset` is in bytes, and `strides` in elements."""
        raise NotImplementedError

    def wrap(self, x: Any, context: Context, address: int, code: int | None, strides: Sequence[int]) -> Handle:
        """take(), for an array's address, type and strides. It costs less than DLPack does."""
        if code is None:
            unsupported(f"arrays of {x.dtype}")
        context.blocks.lent.append(x)
        return made_by(lib.wrap_on_stream, context.handle, self.stream, address, code, x.ndim, x.shape, strides)

    def adopt(self, array: Handle, context: Context) -> Any:
        strides, place = strides_of(array), context.blocks.find(lib.gsig_array_data(array))
        if not place or min(strides, default=1) < 1:  # it is a view of an argument, or PyTorch cannot hold it
            array = made_by(lib.gsig_array_astype, array, lib.gsig_array_dtype(array))
            strides, place = strides_of(array), context.blocks.find(lib.gsig_array_data(array))
        assert place
        return self.view(*place, dtype_of(array), shape_of(array), strides)


class _CuPy(_Lender):
    def __init__(self, module: Any, gpu: int) -> None:
        self.module, self.gpu = module, gpu
        self.owner = stream = module.cuda.get_current_stream(gpu)
        # A context may change threads, so it takes the legacy stream, which CUDA orders with each thread's own.
        self.stream = LEGACY_STREAM if stream.ptr == PER_THREAD_STREAM else stream.ptr

    def take(self, x: Any, context: Context) -> Handle:
        if x.dtype not in CODES and x.dtype.name in WIDER:
            x = x.astype(WIDER[x.dtype.name])
        size = x.itemsize
        return self.wrap(x, context, x.data.ptr, CODES.get(x.dtype), [stride // size for stride in x.strides])

    def allocate(self, size: int) -> tuple[int, Any]:
        block = self.module.cuda.alloc(size)
        return block.ptr, block

    def view(self, block: Any, offset: int, dtype: np.dtype[Any], shape: tuple[int, ...], strides: list[int]) -> Any:
        in_bytes = tuple(stride * dtype.itemsize for stride in strides)
        return self.module.ndarray(shape, dtype, block + offset if offset else block, in_bytes)


@functools.cache
def _wider_in_torch(torch: Any, dtype: Any) -> Any:
    wider = WIDER.get(str(dtype).removeprefix("torch."))
    return wider and getattr(torch, wider)


@functools.cache
def _code_in_torch(dtype: Any) -> int | None:
    return {f"torch.{ours}": code for ours, code in CODES.items()}.get(str(dtype))


@functools.cache
def _in_torch(torch: Any, dtype: np.dtype[Any]) -> Any:
    return getattr(torch, dtype.name)


class _Torch(_Lender):
    def __init__(self, module: Any, gpu: int | None) -> None:
        self.module, self.gpu = module, gpu
        if gpu is not None:
            self.stream = module.cuda.current_stream(gpu).cuda_stream

    def _resolved(self, x: Any) -> Any:
        """The tensor with its values stored, in a type that the library has. A view may only be marked as negated or
        conjugated, which its memory does not show."""
        if x.requires_grad:
            raise BufferError("gpusig is not differentiable, so a tensor cannot require a gradient; use its detach()")
        if wider := _wider_in_torch(self.module, x.dtype):
            x = x.to(wider)
        return x.resolve_conj().resolve_neg() if x.is_conj() or x.is_neg() else x

    def to_numpy(self, x: Any) -> NDArray[Any]:
        return np.from_dlpack(self._resolved(x))

    def take(self, x: Any, context: Context) -> Handle:
        x = self._resolved(x)
        return self.wrap(x, context, x.data_ptr(), _code_in_torch(x.dtype), x.stride())

    def allocate(self, size: int) -> tuple[int, Any]:
        try:
            block = self.module.empty(size, dtype=self.module.uint8, device=self.gpu)
        except self.module.cuda.OutOfMemoryError:
            raise MemoryError from None
        return block.data_ptr(), block

    def view(self, block: Any, offset: int, dtype: np.dtype[Any], shape: tuple[int, ...], strides: list[int]) -> Any:
        return block.view(_in_torch(self.module, dtype)).as_strided(shape, strides, offset // dtype.itemsize)


NUMPY = Origin(np, None)


def origin_of(x: Any) -> Origin:
    """The Origin of an array that has DLPack and is not NumPy's."""
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if cupy and isinstance(x, cupy.ndarray):
        return _CuPy(cupy, x.device.id)
    if torch and isinstance(x, torch.Tensor):
        return _Torch(torch, x.get_device() if x.is_cuda else None)
    kind, index = x.__dlpack_device__()
    gpu = index if kind in (_dlpack.CUDA, _dlpack.CUDA_MANAGED) else None
    if hasattr(x, "__array_namespace__"):
        return Origin(x.__array_namespace__(), gpu)
    if gpu is None:
        return NUMPY
    package = sys.modules.get(type(x).__module__.partition(".")[0])
    return Origin(package if hasattr(package, "from_dlpack") else None, gpu)
