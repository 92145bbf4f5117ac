"""One call on arrays: it finds the device, brings the arguments there, and gives results in the caller's kind."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from gpusig import _devices, _dlpack
from gpusig._library import (
    CODES,
    DTYPES,
    WIDER,
    Handle,
    check,
    dtype_of,
    ffi,
    lib,
    made_by,
    refuse_masked,
    shape_of,
    struct,
    to_numpy,
    unsupported,
)
from gpusig._origins import NUMPY, Origin, origin_of

__all__ = ["CODES", "DTYPES", "Array", "Call", "doubles", "dtype_of", "on_host", "shape_of", "to_numpy"]

Array = Any  # a NumPy array, anything that NumPy converts, or a CuPy, PyTorch or JAX array

KEPT_BYTES = 256 << 20  # memory that a context keeps for later calls on host arrays


def on_host(x: Array) -> NDArray[Any]:
    """A host array as NumPy's, in a type that the library has. Half precision becomes single, and uint64 double."""
    refuse_masked(x)
    host = origin_of(x).to_numpy(x) if _dlpack.is_foreign(x) else np.asarray(x)
    if host.dtype in CODES:
        return host
    name = WIDER.get(host.dtype.name, host.dtype.name)
    if name not in map(str, DTYPES):
        unsupported(f"arrays of {host.dtype}")
    return host.astype(name)


def fetch(x: Array) -> NDArray[Any]:
    """As on_host(), for an array on any device."""
    if not _on_gpu(x):
        return on_host(x)
    with Call(x) as call:
        return to_numpy(call.array(x))


def doubles(values: ArrayLike | None, argument: str, *, allow_complex: bool = False) -> NDArray[Any]:
    """Coefficients and the like, from any library and device, as contiguous float64 or complex128 on the host."""
    if values is None:
        raise TypeError(f"{argument} must be numbers, not None")
    refuse_masked(values)
    array = fetch(values) if _dlpack.is_foreign(values) else np.asarray(values)
    if array.dtype.kind == "c" and not allow_complex:
        unsupported(f"a complex {argument}")
    return np.asarray(array, np.complex128 if array.dtype.kind == "c" else np.float64, order="C")


class Call:
    """A `with` block around the C calls for some `arrays`, ignoring any None. It runs on the GPU and
    the stream of the first GPU array, or else where set_device() says. Arrays made in the block are freed at its end.
    Meanwhile that GPU is current, for the caller's library.
    An `origin` stands for the arrays of a call that has none."""

    def __init__(self, *arrays: Array, origin: Origin | None = None, needs_gpu: bool = False) -> None:
        self._on_gpu: dict[int, Array] = {}  # those of the arrays that are on the GPU, by id()
        for x in arrays:
            if _dlpack.is_foreign(x):
                its = origin_of(x)
                if its.gpu is None:
                    origin = origin or its
                    continue
                self._on_gpu[id(x)] = x
                if not origin or origin.gpu is None:
                    origin = its
                elif (its.module, its.gpu) != (origin.module, origin.gpu):
                    raise ValueError("the arrays are on different GPUs, or of different libraries")
        self.origin = origin or NUMPY
        if self.origin.gpu is None:
            self.device = _devices.device_for(sum(getattr(x, "nbytes", 0) for x in arrays), needs_gpu)
        else:
            self.device = f"gpu:{self.origin.gpu}"

    def __enter__(self) -> "Call":
        self._context = _devices.borrow(self.device, self.origin.stream, self.origin.owner)
        self._context.blocks.allocate = getattr(self.origin, "allocate", None)
        self.context: Handle = self._context.handle
        self._scope = lib.gsig_scope_begin(self.context)
        self._callers = lib.gsig_context_enter(self.context)
        return self

    def __exit__(self, *_: object) -> None:
        lib.gsig_scope_end(self._scope, ffi.NULL, 0)
        if self.origin.gpu is None and lib.gsig_pool_get_stats(self.context).idle > KEPT_BYTES:
            lib.gsig_pool_trim(self.context)
        failure = self._context.blocks.end()
        lib.gsig_context_leave(self.context, self._callers)
        _devices.give_back(self._context)
        if failure:
            raise failure

    run = staticmethod(made_by)

    def run_many(self, count: int, function: Callable[..., int], *arguments: object) -> list[Handle]:
        """The arrays that a function gives in its last `count` arguments."""
        results = ffi.new("gsig_array *[]", count)
        check(function(*arguments, *(results + index for index in range(count))))
        return list(results)

    def array(self, x: Array, dtype: DTypeLike | None = None) -> Handle:
        """Puts one of the call's arrays, or any host array, on the call's device, with no copy if it is there."""
        if id(x) in self._on_gpu or (self.origin.gpu is not None and _on_gpu(x)):
            array = self.origin.take(x, self._context)
        else:
            array = self._from_host(on_host(x))
        return array if dtype is None else self.astype(array, dtype)

    def signal(self, x: Array) -> Handle:
        """As array(), in floating point. Integers become float64 as in SciPy, where the library would read PCM."""
        array = self.array(x)
        return array if dtype_of(array).kind in "fc" else self.astype(array, np.float64)

    def astype(self, array: Handle, dtype: DTypeLike) -> Handle:
        if np.dtype(dtype) not in CODES:
            unsupported(f"arrays of {np.dtype(dtype)}")
        return array if dtype_of(array) == dtype else self.run(lib.gsig_array_astype, array, CODES[np.dtype(dtype)])

    def _from_host(self, x: NDArray[Any]) -> Handle:
        if self.device != "cpu" or x.ctypes.data % x.itemsize or any(stride % x.itemsize for stride in x.strides):
            dense = ffi.from_buffer(np.asarray(x, order="C"))
            return self.run(lib.gsig_array_from_host, self.context, CODES[x.dtype], x.ndim, x.shape, dense)
        self._context.blocks.lent.append(x)
        shape, strides = (ffi.new("int64_t[]", v) for v in (x.shape, [stride // x.itemsize for stride in x.strides]))
        data = ffi.cast("void *", x.ctypes.data)
        params = struct("wrap_params", data=data, dtype=CODES[x.dtype], ndim=x.ndim, shape=shape, strides=strides)
        return self.run(lib.gsig_array_wrap, self.context, params)

    @contextlib.contextmanager
    def downloading(self, array: Handle) -> Iterator[NDArray[Any]]:
        """Gives a NumPy array, which holds a copy of the dense `array` once the block has ended. The end waits for that
        copy, but not for the work that was queued within the block."""
        host = np.empty(shape_of(array), dtype_of(array))
        pinned, event = ffi.new("void **"), ffi.new("gsig_event **")
        check(lib.gsig_event_create(self.context, event))
        try:
            check(lib.gsig_host_alloc(self.context, host.nbytes, pinned))
            check(lib.gsig_array_download(array, pinned[0]))
            check(lib.gsig_event_record(event[0]))
            yield host
            check(lib.gsig_event_sync(event[0]))
            ffi.memmove(host, pinned[0], host.nbytes)
        except BaseException:
            lib.gsig_context_sync(self.context)  # the copy may still be queued
            raise
        finally:
            lib.gsig_host_free(self.context, pinned[0])
            lib.gsig_event_destroy(event[0])

    def result(self, array: Handle) -> Array:
        """Converts a result to the caller's kind of array; for NumPy, to a scalar if it has no axes."""
        if self.origin.gpu is None:
            host = to_numpy(array)
            return host[()] if self.origin.module is np and not host.ndim else self._adopt(host)
        return self.origin.adopt(array, self._context)

    def host_result(self, values: NDArray[Any]) -> Array:
        """As result(), for values that were computed on the host."""
        return self._adopt(values) if self.origin.gpu is None else self.result(self.array(values))

    def _adopt(self, host: NDArray[Any]) -> Array:
        return host if self.origin.module is np else self.origin.module.asarray(host)


def _on_gpu(x: Array) -> bool:
    if not _dlpack.is_foreign(x):
        return False
    return bool(getattr(x, "is_cuda", False)) or x.__dlpack_device__()[0] in (_dlpack.CUDA, _dlpack.CUDA_MANAGED)
