"""Median, Wiener and Savitzky-Golay filters, and the removal of trends."""

import functools
import math
import operator
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpusig._call import Array, Call, doubles, dtype_of, shape_of
from gpusig._library import Handle, check, choose, lib, pointer, struct, unsupported
from gpusig.signal._arguments import TRENDS, axis_of
from gpusig.signal._design_arguments import in_namespace
from gpusig.signal._ranks import needs_ranks, ranked

__all__ = ["detrend", "medfilt", "medfilt2d", "savgol_coeffs", "savgol_filter", "wiener"]

Sizes = int | Sequence[int] | Array

_MODES = {
    "interp": lib.GSIG_PAD_NONE,
    "mirror": lib.GSIG_PAD_EVEN,
    "nearest": lib.GSIG_PAD_EDGE,
    "constant": lib.GSIG_PAD_ZERO,
    "wrap": lib.GSIG_PAD_WRAP,
}


def _integers(values: Sizes, argument: str) -> list[int]:
    numbers = doubles(values, argument).ravel().tolist()
    if not all(number.is_integer() for number in numbers):
        raise TypeError(f"{argument} must be whole numbers, not {values}")
    return [int(number) for number in numbers]


def _check_window(samples: int) -> None:
    if samples > lib.GSIG_MAX_NEIGHBOURS:
        unsupported(f"a window of more than {lib.GSIG_MAX_NEIGHBOURS} samples")


def _box(samples: Handle, given: Sizes | None, argument: str) -> tuple[int, ...]:
    """A window's size along each axis."""
    ndim = lib.gsig_array_ndim(samples)
    if given is None or isinstance(given, int):
        sizes = [3 if given is None else given] * ndim
    else:
        sizes = _integers(given, argument) * (1 if np.ndim(given) else ndim)
    if len(sizes) != ndim:
        raise ValueError(f"{argument} has {len(sizes)} sizes, for {ndim} axes")
    _check_window(math.prod(sizes))
    return tuple(sizes)


@functools.lru_cache
def _median_params(sizes: tuple[int, ...]) -> Handle:
    return struct("medfilt_nd_params", kernel_size=np.array(sizes, np.int64))


def _median(call: Call, samples: Handle, sizes: tuple[int, ...]) -> Array:
    dtype = dtype_of(samples)
    if dtype.kind not in "iuf":
        raise ValueError(f"{dtype} is not supported by a median filter, which takes integers or real numbers")
    if dtype.kind == "f":
        return call.result(call.run(lib.gsig_medfilt_nd, samples, _median_params(sizes)))
    samples, levels = ranked(call, samples) if needs_ranks(call, samples) else (samples, None)
    exact = call.astype(samples, np.float32 if dtype.itemsize < 4 else np.float64)
    y = call.astype(call.run(lib.gsig_medfilt_nd, exact, _median_params(sizes)), dtype)
    return call.result(y if levels is None else call.run(lib.gsig_take, call.array(levels), y, 0, lib.GSIG_TAKE_WRAP))


def medfilt(volume: Array, kernel_size: Sizes | None = None) -> Array:
    """The median of a window over all axes, with zeros past the ends. A window that holds a NaN gives NaN."""
    with Call(volume) as call:
        samples = call.array(volume)
        shape = shape_of(samples)
        if not shape:
            samples, shape = call.run(lib.gsig_array_expand_dims, samples, 0), (1,)
        sizes = _box(samples, kernel_size, "kernel_size")
        if any(map(operator.gt, sizes, shape)):
            warnings.warn("kernel_size exceeds the volume, so every window takes in zeros", stacklevel=2)
        return _median(call, samples, sizes)


def medfilt2d(input: Array, kernel_size: Sizes = 3) -> Array:
    """The same as medfilt(), for two axes."""
    with Call(input) as call:
        samples = call.array(input)
        if len(shape_of(samples)) != 2:
            raise ValueError(f"input must have two axes, and is {shape_of(samples)}")
        return _median(call, samples, _box(samples, kernel_size, "kernel_size"))


def wiener(im: Array, mysize: Sizes | None = None, noise: float | None = None) -> Array:
    """Moves each real sample toward its window's mean, the more so the less the window varies. Where neither it nor
    the noise varies at all the sample is kept, and SciPy gives NaN."""
    if noise is not None and np.ndim(noise):
        unsupported("an array as noise")
    if noise is not None and noise < 0:
        raise ValueError(f"noise is a power, and cannot be {noise}")
    with Call(im) as call:
        samples = call.signal(im)
        if dtype_of(samples).kind == "c":
            unsupported("complex samples in wiener()")
        size = np.array(_box(samples, mysize, "mysize"), np.int64)
        params = struct("wiener_nd_params", size=size, noise=None if noise is None else float(noise))
        return call.result(call.run(lib.gsig_wiener_nd, samples, params))


def _savgol(window_length: int, polyorder: int, deriv: int, delta: float, **fields: object) -> Handle:
    window_length, polyorder, deriv = map(operator.index, (window_length, polyorder, deriv))
    _check_window(window_length)
    if lib.GSIG_MAX_POLYORDER < polyorder < window_length:
        unsupported(f"a polyorder above {lib.GSIG_MAX_POLYORDER}")
    return struct(
        "savgol_params", window_length=window_length, polyorder=polyorder, deriv=deriv, delta=float(delta), **fields
    )


def savgol_coeffs(
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    pos: float | None = None,
    use: str = "conv",
    *,
    xp: Any = None,
    device: Any = None,
) -> Array:
    """The taps of a Savitzky-Golay filter, which stay exact for long windows and high orders."""
    params = _savgol(window_length, polyorder, deriv, delta)
    step = choose("use", use, {"conv": 1, "dot": -1})
    if pos is not None and pos < 0:
        raise ValueError(f"pos is {pos}, outside a window of {window_length}")
    taps = np.empty(window_length)
    check(lib.gsig_savgol_coeffs(params, lib.GSIG_AUTO if pos is None else pos, pointer(taps)))
    return in_namespace(taps[::step].copy(), xp, device)


def savgol_filter(
    x: Array,
    window_length: int,
    polyorder: int,
    deriv: int = 0,
    delta: float = 1.0,
    axis: int = -1,
    mode: str = "interp",
    cval: float = 0.0,
) -> Array:
    """A polynomial fitted to each window, or its derivative. Complex samples keep their imaginary part, which SciPy
    drops."""
    if not math.isfinite(cval):
        unsupported("a cval that is not finite")
    edges = choose("mode", mode, _MODES)
    with Call(x) as call:
        samples = call.signal(x)
        axis = axis_of(samples, axis)
        params = _savgol(window_length, polyorder, deriv, delta, axis=axis, mode=edges, cval=cval)
        return call.result(call.run(lib.gsig_savgol_filter, samples, params))


def detrend(data: Array, axis: int = -1, type: str = "linear", bp: Sizes = 0, overwrite_data: bool = False) -> Array:
    """The signal less its mean, or less a line for each piece between `bp`. `overwrite_data` only permits work in
    place: the result is always a new array."""
    trend = choose("type", type, TRENDS)
    starts = np.array([bp] if isinstance(bp, int) else _integers(bp, "bp"), np.int64)
    with Call(data) as call:
        samples = call.signal(data)
        params = struct("detrend_params", type=trend, bp=starts, n_bp=len(starts), axis=axis_of(samples, axis))
        return call.result(call.run(lib.gsig_array_detrend, samples, params))
