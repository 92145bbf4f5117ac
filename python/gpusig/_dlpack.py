"""DLPack capsules, to and from the library's arrays."""

import ctypes
import functools
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gpusig._devices import NO_STREAM, Context
from gpusig._library import Handle, check, dtype_of, ffi, lib, made_by, shape_of, strides_of

CUDA, CUDA_MANAGED = 2, 13  # DLPack's types of device
INT, UINT, FLOAT, BFLOAT = 0, 1, 2, 4  # and its kinds of number
FRESH, USED = b"dltensor", b"used_dltensor"


def _api(name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    return ctypes.PYFUNCTYPE(result, *arguments)((f"PyCapsule_{name}", ctypes.pythonapi))


_pointer = _api("GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
_set_name = _api("SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)


def is_foreign(x: object) -> bool:
    return not isinstance(x, np.ndarray) and hasattr(x, "__dlpack__")


def _tensor_in(capsule: object) -> Handle:
    return ffi.cast("struct DLManagedTensor *", _pointer(capsule, FRESH))


def take(context: Context, capsule: object) -> Handle:
    """An array over the capsule's memory. Half precision is copied to single, and uint64 to double. Unless the context
    is on the producer's stream, freeing the array waits for the context."""
    tensor = _tensor_in(capsule)
    dtype = tensor.dl_tensor.dtype
    widen = _WIDENERS.get((dtype.code, dtype.bits))
    if widen:
        dtype.code = UINT if dtype.bits == 16 else INT
    array = made_by(lib.gsig_array_from_dlpack, context.handle, tensor, ffi.cast("void *", context.stream))
    _set_name(capsule, USED)
    return widen(array) if widen else array


@functools.cache
def _values_of_bits(kind: int) -> NDArray[np.float32]:
    bits = np.arange(1 << 16, dtype=np.uint32)
    return (bits << 16).view(np.float32) if kind == BFLOAT else bits.astype(np.uint16).view(np.float16).astype("f")


def _from_half(kind: int, bits: Handle) -> Handle:
    values, context = _values_of_bits(kind), lib.gsig_array_context(bits)
    table = made_by(lib.gsig_array_from_host, context, lib.GSIG_FLOAT32, 1, values.shape, ffi.from_buffer(values))
    return made_by(lib.gsig_take, table, bits, 0, lib.GSIG_TAKE_CLIP)


def _from_uint64(signed: Handle) -> Handle:
    values = lib.gsig_of(made_by(lib.gsig_array_astype, signed, lib.GSIG_FLOAT64))
    wrapped = made_by(lib.gsig_less, values, lib.gsig_int(0), ffi.NULL)
    unwrapped = made_by(lib.gsig_add, values, lib.gsig_float(2.0**64), ffi.NULL)
    return made_by(lib.gsig_where, wrapped, lib.gsig_of(unwrapped), values, ffi.NULL)


# For the types that the library lacks, by DLPack's kind and size: what converts their bits, read as integers.
_WIDENERS: dict[tuple[int, int], Callable[[Handle], Handle]] = {
    (FLOAT, 16): functools.partial(_from_half, FLOAT),
    (BFLOAT, 16): functools.partial(_from_half, BFLOAT),
    (UINT, 64): _from_uint64,
}


class DeviceArray:
    """A finished result on a GPU, for any library's from_dlpack(). Its memory is reused only when the GPU has done all
    the work that was queued before the last user let go."""

    def __init__(self, array: Handle) -> None:
        made = ffi.new("struct DLManagedTensor **")
        check(lib.gsig_array_to_dlpack(array, ffi.cast("void *", NO_STREAM), made))
        self._tensor = ffi.gc(made[0], lib.delete_tensor)
        self.shape, self.dtype = shape_of(array), dtype_of(array)
        self._layout = {
            "version": 3,
            "data": (int(ffi.cast("uintptr_t", lib.gsig_array_data(array))), False),
            "typestr": self.dtype.str,
            "shape": self.shape,
            "strides": tuple(stride * self.dtype.itemsize for stride in strides_of(array)),
        }

    def __repr__(self) -> str:
        return f"<{self.dtype} {self.shape} on gpu:{self.__dlpack_device__()[1]}>"

    def __dlpack_device__(self) -> tuple[int, int]:
        device = self._tensor.dl_tensor.device
        return device.device_type, device.device_id

    def __dlpack__(self, **_: object) -> object:
        """NumPy makes the capsule, whose deleter keeps the tensor alive. It never reads the memory."""
        capsule = np.asarray(SimpleNamespace(__array_interface__=self._layout, owner=self._tensor)).__dlpack__()
        _tensor_in(capsule).dl_tensor.device = self._tensor.dl_tensor.device
        return capsule

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        from gpusig._call import fetch

        if copy is False:
            raise ValueError("an array on a GPU reaches NumPy only as a copy")
        return np.asarray(fetch(self), dtype)
