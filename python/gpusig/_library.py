"""Calling the C library: its statuses as exceptions, and its params structs. Each call releases the GIL."""

import contextlib
import functools
import os
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NoReturn, TypeVar

import numpy as np
from _gpusig.native import ffi, lib
from numpy.typing import NDArray

__all__ = ["ffi", "lib"]

Handle = Any  # a cffi pointer
T = TypeVar("T")
_NUMBERS = (int, float)


class DeviceError(RuntimeError):
    """The GPU that was asked for is not there, or it failed."""


DeviceError.__module__ = "gpusig"


def _os_error(message: str) -> OSError:
    """OSError() chooses FileNotFoundError, FileExistsError and the like by the errno."""
    code = lib.gsig_last_errno()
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


def _spelling(param: str, name: str, *, quoted: bool = False) -> dict[str, object]:
    """A `name` that does not end in = takes no value."""
    assign = c_string("", "assign") if name.endswith("=") else ffi.NULL
    return {"param": c_string(param, "param"), "name": c_string(name, "name"), "assign": assign, "quoted": quoted}


_TEXT_KEYWORDS = (
    "by",
    "columns",
    "decimal",
    "delimiter",
    "format",
    "missing",
    "sample_type",
    "time_column",
    "time_unit",
)
_OTHER_KEYWORDS = ("part", "rate", "raw_channels", "skip_rows", "time_axis", "track")
_KEYWORDS = [
    *(_spelling(name, f"{name}=", quoted=True) for name in _TEXT_KEYWORDS),
    *(_spelling(name, f"{name}=") for name in _OTHER_KEYWORDS),
    _spelling("block_frames", "block="),
    _spelling("container", "type=", quoted=True),
    _spelling("device", "device=", quoted=True),
    _spelling("iq", "iq=True"),
    _spelling("nan", "nan=", quoted=True),
    _spelling("out_dir", "out_dir=", quoted=True),
    _spelling("overwrite", "overwrite=True"),
    _spelling("range_low", "range=", quoted=True),
    _spelling("recursive", "recursive=True"),
    _spelling("report", "report=", quoted=True),
    _spelling("resume", "resume=True"),
    _spelling("uneven", "regrid=True"),
    _spelling("zero_phase", "zero_phase=True"),
]
_SPELLINGS = ffi.new("gsig_spelling[]", [*_KEYWORDS, {}])  # points to the strings that _KEYWORDS keeps alive


@contextlib.contextmanager
def naming_keywords() -> Iterator[None]:
    """Meanwhile, the library's messages on this thread name the keywords of the functions on files."""
    previous = lib.gsig_use_spellings(_SPELLINGS)
    try:
        yield
    finally:
        lib.gsig_use_spellings(previous)


DTYPES = [np.dtype(text(lib.gsig_dtype_name(code))) for code in range(lib.GSIG_UINT32 + 1)]
CODES = {dtype: code for code, dtype in enumerate(DTYPES)}
WIDER = {"float16": "float32", "bfloat16": "float32", "complex32": "complex64", "uint64": "float64"}  # for other types


def made_by(function: Callable[..., int], *arguments: object) -> Handle:
    """The array that a function gives in its last argument."""
    result = ffi.new("gsig_array **")
    check(function(*arguments, result))
    return result[0]


def shape_of(array: Handle) -> tuple[int, ...]:
    return tuple(ffi.unpack(lib.gsig_array_shape(array), lib.gsig_array_ndim(array)))


def strides_of(array: Handle) -> list[int]:
    """An array's strides, in elements."""
    return list(ffi.unpack(lib.gsig_array_strides(array), lib.gsig_array_ndim(array)))


def dtype_of(array: Handle) -> np.dtype[Any]:
    return DTYPES[int(lib.gsig_array_dtype(array))]


def to_numpy(array: Handle) -> NDArray[Any]:
    """Copies an array to the host, and waits for the copy."""
    host = np.empty(shape_of(array), dtype_of(array))
    check(lib.gsig_array_to_host(array, ffi.from_buffer(host)))
    return host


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


def pointer(array: NDArray[Any]) -> Handle:
    """A pointer to a contiguous array of int64 or double. The pointer keeps the array alive."""
    return ffi.from_buffer("int64_t[]" if array.dtype == np.int64 else "double[]", array)


@functools.cache
def _defaults(name: str) -> tuple[Handle, Handle]:
    """The arguments of ffi.new() for a gsig_NAME with its defaults."""
    return ffi.typeof(f"gsig_{name} *"), getattr(lib, f"gsig_{name}_defaults")()


def struct(name: str, /, **fields: object) -> Handle:
    """A new gsig_NAME. A field that is absent or None keeps its default. The struct keeps its text and arrays alive."""
    made = ffi.new(*_defaults(name))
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


_shared_string = functools.lru_cache(c_string)  # the library never writes to a field's text


def _field(key: str, value: object) -> object:
    """cffi would cut a NumPy float to fit an integer field, where it refuses Python's."""
    if isinstance(value, str):
        return _shared_string(value, key)
    if isinstance(value, np.ndarray) and value.ndim:
        return pointer(value)
    if isinstance(value, os.PathLike):
        return c_string(value, key)
    return value.item() if isinstance(value, np.ndarray | np.generic) else value
