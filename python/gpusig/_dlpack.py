"""Other libraries' arrays: whose they are, on which stream, and their DLPack capsules."""

import contextlib
import ctypes
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np

from gpusig._devices import NO_STREAM, Context, gpu_count
from gpusig._library import Handle, check, ffi, lib

CUDA, CUDA_MANAGED = 2, 13  # DLPack's types of device
PER_THREAD = 2  # cudaStreamPerThread, on which no context can work
FRESH, USED = b"dltensor", b"used_dltensor"


def _api(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result, *arguments)((f"PyCapsule_{name}", ctypes.pythonapi))


_new = _api("New", ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p)
_pointer = _api("GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
_is_valid = _api("IsValid", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)
_set_name = _api("SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)


UNGUARDED = contextlib.nullcontext()


class Origin(NamedTuple):
    """The library and the device of a caller's array, to which results return."""

    module: Any
    gpu: int | None
    stream: int = NO_STREAM  # the library's current one, if it says
    owner: object = None  # of that
    guard: AbstractContextManager[Any] = UNGUARDED  # restores the library's current device, if there are several


def is_foreign(x: object) -> bool:
    return not isinstance(x, np.ndarray) and hasattr(x, "__dlpack__")


def _of_cupy(cupy: Any, device: Any) -> Origin:
    stream = cupy.cuda.get_current_stream(device.id)
    guard = device if gpu_count() > 1 else UNGUARDED
    return Origin(cupy, device.id, NO_STREAM if stream.ptr == PER_THREAD else stream.ptr, stream, guard)


def _of_torch(torch: Any, index: int) -> Origin:
    guard = torch.cuda.device(index) if gpu_count() > 1 else UNGUARDED
    return Origin(torch, index, torch.cuda.current_stream(index).cuda_stream, None, guard)


def origin_of(x: Any) -> Origin:
    cupy, torch = sys.modules.get("cupy"), sys.modules.get("torch")
    if cupy and isinstance(x, cupy.ndarray):
        return _of_cupy(cupy, x.device)
    if torch and isinstance(x, torch.Tensor):
        return _of_torch(torch, x.get_device()) if x.is_cuda else Origin(torch, None)
    kind, index = x.__dlpack_device__()
    module = x.__array_namespace__() if hasattr(x, "__array_namespace__") else np
    return Origin(module, index if kind in (CUDA, CUDA_MANAGED) else None)


def renewed(origin: Origin) -> Origin:
    """The same library and device, with the stream that is current now."""
    if origin.gpu is None:
        return origin
    if origin.module.__name__ == "cupy":
        return _of_cupy(origin.module, origin.module.cuda.Device(origin.gpu))
    return _of_torch(origin.module, origin.gpu) if origin.module.__name__ == "torch" else origin


def take(context: Context, x: Any) -> Handle:
    """An array over the memory of `x`. On its library's own stream nothing waits. On another, that stream waits for
    the library, and the array's end for that stream."""
    shared = context.stream != NO_STREAM
    capsule = x.__dlpack__(
        stream=NO_STREAM if shared else int(ffi.cast("intptr_t", lib.gsig_context_stream(context.handle)))
    )
    tensor, array = ffi.cast("struct DLManagedTensor *", _pointer(capsule, FRESH)), ffi.new("gsig_array **")
    check(lib.gsig_array_from_dlpack(context.handle, tensor, ffi.cast("void *", context.stream), array))
    _set_name(capsule, USED)
    return array[0]


class _Offer:
    """What a library's from_dlpack() takes."""

    def __init__(self, context: Context, array: Handle, gpu: int | None) -> None:
        self.context, self.array, self.gpu = context, array, gpu
        self.capsules: list[object] = []

    def __dlpack_device__(self) -> tuple[int, int | None]:
        return CUDA, self.gpu

    def __dlpack__(self, **_: object) -> object:
        """The consumer is on the context's stream, or else this waits: its stream may not outlive the result."""
        tensor = ffi.new("struct DLManagedTensor **")
        check(lib.gsig_array_to_dlpack(self.array, ffi.cast("void *", self.context.stream), tensor))
        self.capsules.append(_new(int(ffi.cast("uintptr_t", tensor[0])), FRESH, None))
        return self.capsules[-1]


def give(context: Context, array: Handle, origin: Origin) -> Any:
    """The origin's kind of array, over the same memory."""
    offer = _Offer(context, array, origin.gpu)
    try:
        return origin.module.from_dlpack(offer)
    finally:
        for capsule in offer.capsules:
            if _is_valid(capsule, FRESH):
                lib.delete_tensor(ffi.cast("struct DLManagedTensor *", _pointer(capsule, FRESH)))
