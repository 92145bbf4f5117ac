"""Peaks and local extrema. Each of these waits for the device, for a count or to check positions."""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gpusig._call import Array, Call, dtype_of, shape_of
from gpusig._library import Handle, check, choose, ffi, lib, struct, unsupported
from gpusig.signal._arguments import axis_of, operand_of
from gpusig.signal._ranks import needs_ranks, ranked
from gpusig.signal._segments import samples_of

__all__ = ["argrelextrema", "argrelmax", "argrelmin", "find_peaks", "peak_prominences", "peak_widths"]

Condition = float | Array | Sequence[float | Array | None] | None  # the least, or the least and the most

_MODES = {"clip": lib.GSIG_TAKE_CLIP, "wrap": lib.GSIG_TAKE_WRAP}
_COMPARATORS = {
    ("greater", "gt"): lib.GSIG_GREATER,
    ("less", "lt"): lib.GSIG_LESS,
    ("greater_equal", "ge"): lib.GSIG_GREATER_EQUAL,
    ("less_equal", "le"): lib.GSIG_LESS_EQUAL,
    ("equal", "eq"): lib.GSIG_EQUAL,
    ("not_equal", "ne"): lib.GSIG_NOT_EQUAL,
}
_PROPERTIES = [name for name, _ in ffi.typeof("gsig_peak_properties").fields if name != "struct_size"]
_PROMINENCES = ("prominences", "left_bases", "right_bases")
_WIDTHS = ("widths", "width_heights", "left_ips", "right_ips")


def _comparison(comparator: object) -> int:
    for library in ("numpy", "operator", "cupy", "torch", "jax.numpy"):
        offered = getattr(sys.modules.get(library), "__dict__", {})
        for names, code in _COMPARATORS.items():
            if any(name in offered and offered[name] is comparator for name in names):
                return int(code)
    return unsupported("a comparator other than the six of an array library or of `operator`, such as numpy.greater")


def _extrema(data: Array, comparison: int, axis: int, order: int, mode: str) -> tuple[Array, ...]:
    if order != int(order):
        raise ValueError(f"order must be a whole number, not {order}")
    with Call(data) as call:
        values = call.array(data)
        if dtype_of(values).kind == "c":
            unsupported("the extrema of complex numbers")
        if needs_ranks(call, values):
            values, _ = ranked(call, values)
        params = struct(
            "argrel_params", order=int(order), axis=axis_of(values, axis), mode=choose("mode", mode, _MODES)
        )
        places = call.run(lib.gsig_argrelextrema, values, comparison, params)
        return tuple(call.result(call.run(lib.gsig_array_index, places, 0, row)) for row in range(shape_of(places)[0]))


def argrelextrema(
    data: Array, comparator: Callable[[Any, Any], Any], axis: int = 0, order: int = 1, mode: str = "clip"
) -> tuple[Array, ...]:
    """Where `comparator` holds against `order` neighbours on each side. `comparator` is one of the six comparisons of
    NumPy, CuPy, PyTorch, JAX or `operator`."""
    return _extrema(data, _comparison(comparator), axis, order, mode)


def argrelmax(data: Array, axis: int = 0, order: int = 1, mode: str = "clip") -> tuple[Array, ...]:
    """Where an element is above `order` neighbours on each side: an array of indices for each axis."""
    return _extrema(data, lib.GSIG_GREATER, axis, order, mode)


def argrelmin(data: Array, axis: int = 0, order: int = 1, mode: str = "clip") -> tuple[Array, ...]:
    """Where an element is below `order` neighbours on each side: an array of indices for each axis."""
    return _extrema(data, lib.GSIG_LESS, axis, order, mode)


def _limits(condition: Any) -> Sequence[Any]:
    """As in SciPy, anything of length two is a pair, even an array."""
    is_sized = isinstance(condition, Sequence) or bool(getattr(condition, "ndim", 0))
    return tuple(condition) if is_sized and len(condition) == 2 else (condition, None)


def _range(call: Call, limits: Sequence[Any]) -> dict[str, object]:
    ends = {
        end: operand_of(call, float(limit) if getattr(limit, "shape", None) == () else limit)
        for end, limit in zip(("min", "max"), limits)
        if limit is not None
    }
    return {"measure": True, **ends}


def find_peaks(
    x: Array,
    height: Condition = None,
    threshold: Condition = None,
    distance: float | None = None,
    prominence: Condition = None,
    width: Condition = None,
    wlen: float | None = None,
    rel_height: float = 0.5,
    plateau_size: Condition = None,
) -> tuple[Array, dict[str, Array]]:
    """The local maxima that meet every condition, and what the conditions measured. Of two equal peaks within
    `distance` the later stays, where SciPy's choice depends on how NumPy sorts."""
    given = {
        "plateau_size": plateau_size,
        "height": height,
        "threshold": threshold,
        "prominence": prominence,
        "width": width,
    }
    limits = {name: _limits(condition) for name, condition in given.items() if condition is not None}
    with Call(x, *(limit for pair in limits.values() for limit in pair)) as call:
        samples, found = _line(call, x), struct("peak_properties")
        ranges = {name: _range(call, pair) for name, pair in limits.items()}
        params = struct("find_peaks_params", distance=distance, wlen=wlen, rel_height=float(rel_height), **ranges)
        peaks = call.run(lambda place: lib.gsig_find_peaks(samples, params, place, found))
        measured = {name: call.result(array) for name in _PROPERTIES if (array := getattr(found, name))}
        return call.result(peaks), measured


def _line(call: Call, x: Array) -> Handle:
    samples = samples_of(call, x)  # whose precision holds integers exactly
    if lib.gsig_array_ndim(samples) != 1:
        raise ValueError(f"x must be a 1-D array, and is {shape_of(samples)}")
    return samples


def _positions(call: Call, given: Array, argument: str) -> Handle:
    positions = call.array(given)
    if not lib.gsig_array_size(positions):
        return call.run(lib.gsig_array_zeros, call.context, lib.GSIG_INT64, 1, [0])
    if dtype_of(positions).kind not in "biu":
        raise TypeError(f"{argument} must be integers, not {dtype_of(positions)}")
    return call.astype(positions, np.int64)


def peak_prominences(x: Array, peaks: Array, wlen: float | None = None) -> tuple[Array, ...]:
    """Each peak's prominence, and its left and right bases. A prominence of 0 brings no warning."""
    with Call(x, peaks) as call:
        samples, positions, found = _line(call, x), _positions(call, peaks, "peaks"), struct("peak_properties")
        check(lib.gsig_peak_prominences(samples, positions, math.inf if wlen is None else wlen, found))
        return tuple(call.result(getattr(found, name)) for name in _PROMINENCES)


def peak_widths(
    x: Array,
    peaks: Array,
    rel_height: float = 0.5,
    prominence_data: Sequence[Array] | None = None,
    wlen: float | None = None,
) -> tuple[Array, ...]:
    """Each peak's width, the height at which it is measured, and its two ends. A width of 0 brings no warning."""
    with Call(x, peaks, *(() if prominence_data is None else prominence_data)) as call:
        samples, positions, known = _line(call, x), _positions(call, peaks, "peaks"), None
        if prominence_data is not None:
            if len(prominence_data) != len(_PROMINENCES) or any(part is None for part in prominence_data):
                raise TypeError("prominence_data must be the three arrays that peak_prominences() gives")
            prominences, *bases = prominence_data
            known = struct("peak_properties", prominences=call.signal(prominences))
            known.left_bases, known.right_bases = (_positions(call, side, "the bases") for side in bases)
        params = struct("peak_widths_params", rel_height=float(rel_height), wlen=wlen, prominence_data=known)
        found = struct("peak_properties")
        check(lib.gsig_peak_widths(samples, positions, params, found))
        return tuple(call.result(getattr(found, name)) for name in _WIDTHS)
