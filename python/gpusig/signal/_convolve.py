"""Convolution and correlation, arranged for the library, which works along one axis or directly over two."""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gpusig._call import Array, Call, doubles, dtype_of, shape_of, to_numpy
from gpusig._library import Handle, choose, ffi, lib, struct, unsupported
from gpusig.signal._arguments import axis_of

__all__ = ["convolve", "convolve2d", "correlate", "correlate2d", "correlation_lags", "fftconvolve", "oaconvolve"]

Shape = tuple[int, ...]

_FULL, _SAME, _VALID = lib.GSIG_MODE_FULL, lib.GSIG_MODE_SAME, lib.GSIG_MODE_VALID
_AUTO, _DIRECT, _FFT = lib.GSIG_METHOD_AUTO, lib.GSIG_METHOD_DIRECT, lib.GSIG_METHOD_FFT
_MODES = {"full": _FULL, "same": _SAME, "valid": _VALID}
_METHODS = {"auto": _AUTO, "direct": _DIRECT, "fft": _FFT}
_BOUNDARIES = {
    **dict.fromkeys(("fill", "pad"), lib.GSIG_PAD_ZERO),
    **dict.fromkeys(("wrap", "circular"), lib.GSIG_PAD_WRAP),
    **dict.fromkeys(("symm", "symmetric"), lib.GSIG_PAD_SYMMETRIC),
}

_MOST_DIRECT = 64  # weights over two axes that "auto" applies without a transform
_MOST_DIRECT_COMPLEX = 16  # likewise, complex weights along one axis
_EXACT_DIRECT = 2.0**53  # under this, float64 holds every integer
_EXACT_FFT = 2.0**46  # and under this, a transform's error stays far below a half


@functools.cache
def _params(mode: int, method: int, axis: int = -1) -> Handle:
    return struct("convolve_params", mode=mode, method=method, axis=axis)


def _reshape(call: Call, x: Handle, shape: Sequence[int]) -> Handle:
    return call.run(lib.gsig_array_reshape, x, len(shape), shape)


def _along(call: Call, x: Handle, h: Handle, axis: int, mode: int, method: int) -> Handle:
    """Convolves along one axis. The other axes are broadcast."""
    x_shape, h_shape = shape_of(x), shape_of(h)
    if math.prod(h_shape) == h_shape[axis]:
        h = _reshape(call, h, [-1])
    else:
        shape = list(map(max, x_shape, h_shape))
        shape[axis] = x_shape[axis]
        x = call.run(lib.gsig_array_broadcast_to, x, len(shape), shape)
        shape[axis] = h_shape[axis]
        h = call.run(lib.gsig_array_broadcast_to, h, len(shape), shape)
    return call.run(lib.gsig_convolve, x, h, _params(mode, method, axis))


def _with_last(call: Call, axes: list[int], run: Callable[[Handle, Handle], Handle], x: Handle, h: Handle) -> Handle:
    """Runs a function with `axes` moved to the end, and moves them back."""
    order = [d for d in range(len(shape_of(x))) if d not in axes] + axes
    y = run(call.run(lib.gsig_array_transpose, x, order), call.run(lib.gsig_array_transpose, h, order))
    return call.run(lib.gsig_array_transpose, y, [order.index(d) for d in range(len(order))])


def _end_to_end(call: Call, count: int, x: Handle, h: Handle) -> Handle:
    """The full convolution over the last `count` axes, flattened: rows padded to the result's length do not mix."""
    full = [m + n - 1 for m, n in zip(shape_of(x), shape_of(h))][-count:]

    def joined(array: Handle) -> Handle:
        shape = shape_of(array)
        for d in range(1 - count, 0):
            array = call.run(lib.gsig_array_pad, array, d, 0, full[d] - shape[d], lib.GSIG_PAD_ZERO)
        return _reshape(call, array, [*shape[:-count], -1])

    y = _along(call, joined(x), joined(h), -1, _FULL, _FFT)
    y = call.run(lib.gsig_array_slice, y, -1, 0, math.prod(full), 1)
    return _reshape(call, y, [*shape_of(y)[:-1], *full])


def _on_planes(call: Call, mode: int, x: Handle, h: Handle) -> Handle:
    """Convolves directly, for an `h` that has all its length in the last two axes."""
    params = struct("convolve2d_params", mode=mode)
    if len(shape_of(x)) == 1:
        rows = [_reshape(call, array, [1, -1]) for array in (x, h)]
        return _reshape(call, call.run(lib.gsig_convolve2d, *rows, params), [-1])
    return call.run(lib.gsig_convolve2d, x, _reshape(call, h, shape_of(h)[-2:]), params)


def _uncropped(call: Call, x: Handle, h: Handle, axes: list[int], mode: int, method: int) -> Handle:
    """The convolution over `axes`, in full or already cut to the mode. Both arrays are longer than 1 along those."""
    if not axes:
        return call.run(lib.gsig_multiply, lib.gsig_of(x), lib.gsig_of(h), ffi.NULL)
    if math.prod(shape_of(h)) > math.prod(shape_of(x)):
        x, h, mode = h, x, _FULL if mode == _SAME else mode
    if len(axes) == 1 and (method != _DIRECT or dtype_of(h).kind != "c"):
        return _along(call, x, h, axes[0], mode, method)

    shape = shape_of(h)
    plane = sorted(range(len(shape)), key=lambda d: shape[d] > 1)[-2:]
    weights = math.prod(shape)
    is_plane = math.prod(shape[d] for d in plane) == weights
    if is_plane and (method == _DIRECT or (method == _AUTO and weights <= _MOST_DIRECT)):
        return _with_last(call, sorted(plane), functools.partial(_on_planes, call, mode), x, h)
    if method == _DIRECT:
        unsupported("the direct method over more than two axes")
    return _with_last(call, axes, functools.partial(_end_to_end, call, len(axes)), x, h)


def _check_valid(first: Sequence[int], second: Sequence[int]) -> None:
    if any(map(operator.lt, first, second)) and any(map(operator.gt, first, second)):
        raise ValueError(f"mode='valid' needs one input to cover the other on every axis; they have {first}, {second}")


def _over(call: Call, x: Handle, h: Handle, axes: Sequence[int], mode: int, method: int) -> Handle:
    """Convolves arrays of one precision, which are not empty, over some axes. The others are broadcast."""
    x_shape, h_shape = shape_of(x), shape_of(h)
    long = [d for d in axes if x_shape[d] > 1 and h_shape[d] > 1]
    if any(d not in long and m != n and 1 not in (m, n) for d, (m, n) in enumerate(zip(x_shape, h_shape))):
        raise ValueError(f"in1 {x_shape} and in2 {h_shape} do not broadcast along the axes that are not convolved")
    if mode == _VALID:
        _check_valid([x_shape[d] for d in long], [h_shape[d] for d in long])

    y = _uncropped(call, x, h, long, mode, method)
    for d, (m, n, made) in enumerate(zip(x_shape, h_shape, shape_of(y))):
        wanted = m if mode == _SAME else abs(m - n) + 1 if mode == _VALID and d in long else made
        if wanted != made:
            y = call.run(lib.gsig_array_slice, y, d, (made - wanted) // 2, wanted, 1)
    return call.run(lib.gsig_array_contiguous, y)


def _shapes(x: Handle, h: Handle) -> tuple[Shape, Shape]:
    x_shape, h_shape = shape_of(x), shape_of(h)
    if len(x_shape) != len(h_shape):
        raise ValueError(f"in1 and in2 must have as many axes as each other; their shapes are {x_shape} and {h_shape}")
    return x_shape, h_shape


def _floating(call: Call, x: Handle, h: Handle) -> tuple[Handle, Handle, np.dtype[Any]]:
    """Returns both arrays in the precision of their convolution, and the result's type. A real array stays real."""
    dtype = np.promote_types(dtype_of(x), dtype_of(h))
    real, whole = ("float32", "complex64") if dtype.char in "fF" else ("float64", "complex128")
    if dtype_of(x) != dtype_of(h) or dtype.kind not in "fc":
        x, h = (call.astype(array, whole if dtype_of(array).kind == "c" else real) for array in (x, h))
    return x, h, dtype


def _rounded(call: Call, y: Handle, dtype: np.dtype[Any]) -> Handle:
    return y if dtype.kind in "fc" else call.astype(call.run(lib.gsig_rint, y, ffi.NULL), dtype)


def _largest_sum(call: Call, x: Handle, h: Handle, dtype: np.dtype[Any], fill: float = 0) -> float:
    """A bound on the sums of products of integers, now in float64. Waits unless their type bounds them low."""
    bound = 2.0 ** (16 * dtype.itemsize) * lib.gsig_array_size(h)
    if bound >= _EXACT_FFT:
        peak, total = (call.run(lib.gsig_norm, _reshape(call, a, [-1]), 0, p) for a, p in ((x, math.inf), (h, 1)))
        bound = max(float(to_numpy(peak)), abs(fill)) * float(to_numpy(total))
    if bound >= _EXACT_DIRECT:
        unsupported("integers whose sums of products may pass 2**53")
    return float(bound)


def _convolve(in1: Array, in2: Array, mode: str, method: str, *, correlate: bool) -> Array:
    part, way = choose("mode", mode, _MODES), choose("method", method, _METHODS)
    with Call(in1, in2) as call:
        x, h, dtype = _floating(call, call.array(in1), call.array(in2))
        x_shape, h_shape = _shapes(x, h)
        if 0 in x_shape or 0 in h_shape:
            raise ValueError("in1 and in2 must not be empty")
        if dtype.kind not in "fc" and way != _FFT:
            pair = (x, h) if math.prod(x_shape) >= math.prod(h_shape) else (h, x)
            way = way if _largest_sum(call, *pair, dtype) < _EXACT_FFT else _DIRECT
        elif (
            dtype.kind == "c" and way == _AUTO and len(x_shape) == 1 and min(*x_shape, *h_shape) <= _MOST_DIRECT_COMPLEX
        ):
            way = _DIRECT

        if len(x_shape) == 1 and x_shape >= h_shape and (way != _DIRECT or dtype_of(h).kind != "c"):
            y = call.run(lib.gsig_correlate if correlate else lib.gsig_convolve, x, h, _params(part, way))
            return call.result(_rounded(call, y, dtype))
        if part == _VALID:
            _check_valid(x_shape, h_shape)
        if correlate:
            h = call.run(lib.gsig_conj, h, ffi.NULL)
            for d in range(len(h_shape)):
                h = call.run(lib.gsig_array_flip, h, d)
        return call.result(_rounded(call, _over(call, x, h, range(len(x_shape)), part, way), dtype))


def convolve(in1: Array, in2: Array, mode: str = "full", method: str = "auto") -> Array:
    """Convolves over every axis, or directly over two at most. Integers are exact, with sums up to 2**53."""
    return _convolve(in1, in2, mode, method, correlate=False)


def correlate(in1: Array, in2: Array, mode: str = "full", method: str = "auto") -> Array:
    """Cross-correlates over every axis, or directly over two at most. Integers are exact, with sums up to 2**53."""
    return _convolve(in1, in2, mode, method, correlate=True)


def _axes_of(x: Handle, axes: Any) -> Sequence[int]:
    if axes is None:
        return range(len(shape_of(x)))
    try:
        listed = [axis_of(x, axis) for axis in (axes if np.iterable(axes) else [axes])]
    except TypeError:
        raise ValueError(f"axes must be an integer or several, not {axes!r}") from None
    if not listed or len(set(listed)) < len(listed):
        raise ValueError(f"axes must name at least one axis, and none twice; it is {axes!r}")
    return sorted(listed)


def fftconvolve(in1: Array, in2: Array, mode: str = "full", axes: int | Sequence[int] | None = None) -> Array:
    """Convolves over `axes` through transforms, in overlapping blocks where that is faster."""
    part = choose("mode", mode, _MODES)
    with Call(in1, in2) as call:
        x, h, dtype = _floating(call, call.signal(in1), call.signal(in2))
        x_shape, h_shape = _shapes(x, h)
        if 0 in x_shape or 0 in h_shape:
            return call.host_result(np.empty(0, dtype))
        if axes is None and len(x_shape) == 1 and x_shape >= h_shape:
            return call.result(call.run(lib.gsig_convolve, x, h, _params(part, _FFT)))
        return call.result(_over(call, x, h, _axes_of(x, axes), part, _FFT))


def oaconvolve(in1: Array, in2: Array, mode: str = "full", axes: int | Sequence[int] | None = None) -> Array:
    """The same as fftconvolve()."""
    return fftconvolve(in1, in2, mode, axes)


def correlation_lags(in1_len: int, in2_len: int, mode: str = "full") -> NDArray[Any]:
    """The lags of correlate(). For "same", an odd in1_len and an even in2_len, 1 below SciPy's."""
    excess, lead = in1_len - in2_len, in2_len // 2
    ranges = {"full": (1 - in2_len, in1_len), "same": (-lead, in1_len - lead)}
    return np.arange(*choose("mode", mode, {**ranges, "valid": (min(excess, 0), max(excess, 0) + 1)}))


def _fill(fillvalue: Array, dtype: np.dtype[Any]) -> complex:
    values = doubles(fillvalue, "fillvalue", allow_complex=True)
    if values.size != 1:
        raise ValueError(f"fillvalue must be one number; it has {values.size}")
    if values.dtype.kind == "c" and dtype.kind != "c":
        raise ValueError("fillvalue is complex, and in1 and in2 are real")
    return complex(values.astype(dtype).item())


def _convolve2d(
    function: Callable[..., int], in1: Array, in2: Array, mode: str, boundary: str, fillvalue: Array
) -> Array:
    part, pad = choose("mode", mode, _MODES), choose("boundary", boundary, _BOUNDARIES)
    with Call(in1, in2) as call:
        x, h, dtype = _floating(call, call.array(in1), call.array(in2))
        x_shape, h_shape = shape_of(x), shape_of(h)
        if len(x_shape) != 2 or len(h_shape) != 2 or 0 in x_shape + h_shape:
            raise ValueError(f"in1 and in2 must have two axes each and not be empty; they are {x_shape} and {h_shape}")
        fill = _fill(fillvalue, dtype) if pad == lib.GSIG_PAD_ZERO else 0j
        if dtype.kind not in "fc":
            _largest_sum(call, x, h, dtype, fill.real)
        params = struct("convolve2d_params", mode=part, boundary=pad, fillvalue=(fill.real, fill.imag))
        return call.result(_rounded(call, call.run(function, x, h, params), dtype))


def convolve2d(in1: Array, in2: Array, mode: str = "full", boundary: str = "fill", fillvalue: Array = 0) -> Array:
    """Convolves two planes directly. Integers are exact, with sums up to 2**53."""
    return _convolve2d(lib.gsig_convolve2d, in1, in2, mode, boundary, fillvalue)


def correlate2d(in1: Array, in2: Array, mode: str = "full", boundary: str = "fill", fillvalue: Array = 0) -> Array:
    """Cross-correlates two planes directly. Integers are exact, with sums up to 2**53."""
    return _convolve2d(lib.gsig_correlate2d, in1, in2, mode, boundary, fillvalue)
