"""Calling the C library: its statuses as exceptions, and its params structs. Each call releases the GIL."""

import errno
import functools
import os
from collections.abc import Callable, Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np
from _gpusig.native import ffi, lib
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "DeviceError",
    "Handle",
    "c_string",
    "check",
    "choose",
    "doubles",
    "ffi",
    "lib",
    "pointer",
    "refuse_masked",
    "struct",
    "text",
    "unsupported",
]

Handle = Any  # a cffi pointer
T = TypeVar("T")
_NUMBERS = (int, float)


class DeviceError(RuntimeError):
    """The GPU that was asked for is not there, or it failed."""


DeviceError.__module__ = "gpusig"


def _os_error(message: str) -> OSError:
    """FileNotFoundError or its like, if the first line ends with what strerror() said."""
    cause = message.partition("\n")[0].rpartition(": ")[2]
    code = next((code for code in errno.errorcode if os.strerror(code) == cause), None)
    return OSError(code, message) if code else OSError(message)


_EXCEPTIONS: dict[int, Callable[[str], Exception]] = {
    lib.GSIG_ERROR_INVALID: ValueError,
    lib.GSIG_ERROR_IO: _os_error,
    lib.GSIG_ERROR_DATA: ValueError,
    lib.GSIG_ERROR_UNSUPPORTED: NotImplementedError,
    lib.GSIG_ERROR_MEMORY: MemoryError,
    lib.GSIG_ERROR_NO_DEVICE: DeviceError,
    lib.GSIG_ERROR_DEVICE: DeviceError,
}


def text(string: Handle) -> str:
    return os.fsdecode(ffi.string(string))


def c_string(value: str | os.PathLike[str], argument: str) -> Handle:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{argument} has a NUL in it")
    return ffi.new("char[]", encoded)


def check(status: int) -> None:
    if status:
        raise _EXCEPTIONS.get(status, RuntimeError)(text(lib.gsig_last_error()))


def unsupported(what: str) -> NoReturn:
    raise NotImplementedError(f"gpusig does not support {what}")


def refuse_masked(values: object) -> None:
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        unsupported("masked values")


def choose(argument: str, value: object, choices: Mapping[Any, T]) -> T:
    try:
        return choices[value]
    except (KeyError, TypeError):
        raise ValueError(f"{argument} must be one of {', '.join(map(repr, choices))}, not {value!r}") from None


def doubles(values: ArrayLike | None, argument: str, *, allow_complex: bool = False) -> NDArray[Any]:
    """Coefficients and the like, from any library and device, as contiguous float64 or complex128 on the host."""
    if values is None:
        raise TypeError(f"{argument} must be numbers, not None")
    refuse_masked(values)
    for method in ("get", "cpu"):  # CuPy's and PyTorch's
        if hasattr(values, "__dlpack__") and hasattr(values, method):
            values = getattr(values, method)()
    array = np.asarray(values)
    if array.dtype.kind == "c" and not allow_complex:
        unsupported(f"a complex {argument}")
    return np.asarray(array, np.complex128 if array.dtype.kind == "c" else np.float64, order="C")


def pointer(array: NDArray[Any]) -> Handle:
    """To a contiguous array's int64s, or else its doubles. It keeps the array alive."""
    return ffi.from_buffer("int64_t[]" if array.dtype == np.int64 else "double[]", array)


@functools.cache
def _defaults(name: str) -> Handle:
    return ffi.new(f"gsig_{name} *", getattr(lib, f"gsig_{name}_defaults")())


def struct(name: str, /, **fields: object) -> Handle:
    """A new gsig_NAME with the library's defaults, in which None leaves a field. It keeps its text and arrays alive."""
    defaults = _defaults(name)
    made = ffi.new(ffi.typeof(defaults), defaults[0])
    kept = []
    for key, given in fields.items():
        if given is None:
            continue
        value = given
        if not isinstance(given, _NUMBERS):
            kept.append(value := _field(key, given))
        try:
            setattr(made, key, value)
        except TypeError:
            raise TypeError(f"{key} cannot be {given!r}") from None
    return ffi.gc(made, lambda _: kept) if kept else made


def _field(key: str, value: object) -> object:
    """cffi would cut a NumPy float to fit an integer field, where it refuses Python's."""
    if isinstance(value, str | os.PathLike):
        return c_string(value, key)
    if isinstance(value, np.ndarray) and value.ndim:
        return pointer(value)
    return value.item() if isinstance(value, np.ndarray | np.generic) else value
