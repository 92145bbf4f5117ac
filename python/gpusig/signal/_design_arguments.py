"""The arguments and results of filter design, all of which runs on the host."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusig._call import Array, Call, doubles
from gpusig._dlpack import is_foreign
from gpusig._library import Handle, check, ffi, pointer
from gpusig.signal._arguments import all_single

Doubles = NDArray[np.float64]


def rate_of(fs: Any, default: float | None = None) -> float:
    """The sample rate as a float. `fs` may be None only if there is a default."""
    rate = default if fs is None else fs
    if rate is None or np.ndim(rate):
        raise ValueError(f"fs must be a single number, not {fs!r}")
    return float(rate)


def vector(values: Array, argument: str, *, allow_complex: bool = False) -> NDArray[Any]:
    array = np.atleast_1d(doubles(values, argument, allow_complex=allow_complex))
    if array.ndim > 1:
        raise ValueError(f"{argument} must have one axis, not {array.ndim}")
    return array


def denominator(a: Array) -> Doubles:
    """The coefficients of `a` without leading zeros, unless all are zero."""
    array = vector(a, "a")
    return array[np.argmax(array != 0) :] if array.size else array


def sections(sos: Array) -> Doubles:
    array = np.atleast_2d(doubles(sos, "sos"))
    if array.shape[1:] != (6,):
        raise ValueError(f"sos must have the shape (n_sections, 6), not {array.shape}")
    return array


def counted(array: NDArray[Any]) -> tuple[Handle, int]:
    return pointer(array), len(array)


def written_sections(most: int, function: Callable[..., int], *arguments: object) -> Doubles:
    """The sections that a function gives in its last two arguments."""
    sos, count = np.empty((max(most, 1), 6)), ffi.new("int64_t *")
    check(function(*arguments, pointer(sos), count))
    return sos[: count[0]]


def real_if_exact(roots: NDArray[Any]) -> NDArray[Any]:
    return roots if roots.imag.any() else roots.real.copy()


def in_namespace(values: Doubles, xp: Any, device: Any) -> Array:
    """Applies the `xp` and `device` arguments of SciPy's functions that take no array."""
    if device is None or (xp in (None, np) and device == "cpu"):
        return values if xp is None else xp.asarray(values)
    if xp is None:
        raise ValueError(f"device is {device!r}, so xp must name the library that has it")
    return xp.asarray(values, device=device)


def in_kind_of(values: NDArray[Any], *given: Array) -> Array:
    """Moves `values` to the library and the device of the arguments that are not NumPy's, if there are any."""
    if not any(map(is_foreign, given)):
        return values
    with Call(*given) as call:
        return call.host_result(values)


def like(values: NDArray[Any], *given: Array) -> Array:
    """As in_kind_of(), and in single precision if all the arguments are."""
    if all_single(*given):
        values = values.astype(np.complex64 if values.dtype.kind == "c" else np.float32)
    return in_kind_of(values, *given)
