"""Changing the sample rate. Taps are real, and the output has the signal's precision."""

import math
import operator
from typing import Any

import numpy as np

from gpusig._call import Array, Call, doubles, dtype_of, shape_of
from gpusig._dlpack import is_foreign
from gpusig._library import Handle, choose, ffi, lib, struct, unsupported
from gpusig.signal._arguments import axis_of, taps_of, window_spec

__all__ = ["decimate", "resample", "resample_poly", "upfirdn"]

_EXTENSIONS = {
    "constant": lib.GSIG_PAD_ZERO,
    "edge": lib.GSIG_PAD_EDGE,
    "reflect": lib.GSIG_PAD_EVEN,
    "symmetric": lib.GSIG_PAD_SYMMETRIC,
    "wrap": lib.GSIG_PAD_WRAP,
}
_LACKING = ("antireflect", "antisymmetric", "line", "smooth")
_LEVELS = {"mean": lib.gsig_mean, "minimum": lib.gsig_min, "maximum": lib.gsig_max}
_HALF_CROSSINGS = 10  # of the filter that resample_poly designs


def _factors(up: int, down: int) -> tuple[int, int]:
    if up != int(up) or down != int(down) or not (0 < up < 2**31 and 0 < down < 2**31):
        raise ValueError(f"up and down must be whole numbers from 1 to 2**31 - 1, not {up} and {down}")
    return int(up), int(down)


def _extension(argument: str, name: str) -> int:
    if name in _LACKING:
        unsupported(f"{argument}={name!r}")
    return int(choose(argument, name, _EXTENSIONS))


def _extend(
    call: Call, x: Handle, axis: int, reach: int, up: int, down: int, pad: int, cval: Any
) -> tuple[Handle, int]:
    """Pads at least `reach` frames at each end. Also returns the number of outputs that the front padding adds."""
    period = down // math.gcd(up, down)
    before = -(-reach // period) * period
    if pad != lib.GSIG_PAD_ZERO:
        return call.run(lib.gsig_array_pad, x, axis, before, reach, pad), before * up // down
    value = complex(cval)
    if value.imag and dtype_of(x).kind != "c":
        raise TypeError("cval is complex, and x is real")
    fill = lib.gsig_complex(value.real, value.imag) if value.imag else lib.gsig_float(value.real)
    return call.run(lib.gsig_array_pad_constant, x, axis, before, reach, fill), before * up // down


def _stretch(call: Call, y: Handle, axis: int, first: int, count: int) -> Handle:
    return call.run(lib.gsig_array_contiguous, call.run(lib.gsig_array_slice, y, axis, first, count, 1))


def upfirdn(
    h: Array, x: Array, up: int = 1, down: int = 1, axis: int = -1, mode: str = "constant", cval: complex = 0
) -> Array:
    """Upsamples, filters and downsamples. `mode` is "constant", "edge", "reflect", "symmetric" or "wrap".
    An empty signal gives an empty result, where SciPy gives a few zeros."""
    taps, pad = taps_of(h, "h"), _extension("mode", mode.lower())
    up, down = _factors(up, down)
    with Call(x) as call:
        samples = call.signal(x)
        axis = axis_of(samples, axis)
        params = struct("upfirdn_params", taps=taps, n_taps=taps.size, up=up, down=down, axis=axis)
        if pad == lib.GSIG_PAD_ZERO and cval == 0:
            return call.result(call.run(lib.gsig_upfirdn, samples, params))
        count = max(((shape_of(samples)[axis] - 1) * up + taps.size - 1) // down + 1, 0)
        samples, first = _extend(call, samples, axis, taps.size // up + 1, up, down, pad, cval)
        return call.result(_stretch(call, call.run(lib.gsig_upfirdn, samples, params), axis, first, count))


def _about_level(call: Call, x: Handle, name: str, params: Handle) -> Handle:
    """Subtracts a signal's mean, minimum or maximum, resamples it, and adds that level back."""
    if name != "mean" and dtype_of(x).kind == "c":
        unsupported(f"padtype={name!r} for a complex signal")
    level = lib.gsig_of(call.run(lib.gsig_array_expand_dims, call.run(_LEVELS[name], x, params.axis), params.axis))
    y = call.run(lib.gsig_resample_poly, call.run(lib.gsig_subtract, lib.gsig_of(x), level, ffi.NULL), params)
    return call.run(lib.gsig_add, lib.gsig_of(y), level, y)


def resample_poly(
    x: Array,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: complex | None = None,
) -> Array:
    """Resamples by a ratio. `padtype` is one of upfirdn()'s modes, "mean", "minimum" or "maximum"."""
    up, down = _factors(up, down)
    if cval is not None and padtype != "constant":
        raise ValueError(f"cval is for padtype='constant', not {padtype!r}")
    if padtype == "median":
        unsupported("padtype='median'")
    pad = lib.GSIG_PAD_ZERO if padtype in _LEVELS else _extension("padtype", padtype)
    spec = window_spec(window)
    taps = taps_of(window, "window") if spec is None else None
    with Call(x) as call:
        if up == down:
            copied = call.array(x)
            return call.result(call.run(lib.gsig_array_astype, copied, lib.gsig_array_dtype(copied)))
        samples = call.signal(x)
        axis = axis_of(samples, axis)
        n_taps = None if taps is None else taps.size
        params = struct("resample_poly_params", up=up, down=down, window=spec, taps=taps, n_taps=n_taps, axis=axis)
        if padtype in _LEVELS:
            return call.result(_about_level(call, samples, padtype, params))
        if pad in (lib.GSIG_PAD_ZERO, lib.GSIG_PAD_EDGE, lib.GSIG_PAD_EVEN) and not cval:
            params.padtype = pad
            return call.result(call.run(lib.gsig_resample_poly, samples, params))

        count = -(-shape_of(samples)[axis] * up // down)
        reach = (n_taps * math.gcd(up, down) if n_taps else _HALF_CROSSINGS * max(up, down)) // up + 1
        samples, first = _extend(call, samples, axis, reach, up, down, pad, cval)
        return call.result(_stretch(call, call.run(lib.gsig_resample_poly, samples, params), axis, first, count))


def resample(
    x: Array, num: int, t: Array | None = None, axis: int = 0, window: Any = None, domain: str = "time"
) -> Array:
    """Resamples a periodic signal through its spectrum. A `window` is a name, never an array or a function."""
    is_spectrum = choose("domain", domain, {"time": False, "freq": True})
    spec, num = window_spec(window), operator.index(num)
    if spec is None and window is not None:
        unsupported("a window that is an array or a function")
    with Call(x) as call:
        samples = call.signal(x)
        axis = axis_of(samples, axis)
        if is_spectrum:
            samples = call.run(lib.gsig_ifft, samples, struct("fft_params", axis=axis))
        y = call.result(
            call.run(lib.gsig_resample, samples, struct("resample_params", num=num, window=spec, axis=axis))
        )
        if t is None:
            return y
        start = doubles(t[:2], "t") if is_foreign(t) else t
        step = (start[1] - start[0]) * (shape_of(samples)[axis] / num)
        return y, call.host_result(start[0] + step * np.arange(num))


def decimate(
    x: Array, q: int, n: int | None = None, ftype: str = "iir", axis: int = -1, zero_phase: bool = True
) -> Array:
    """Keeps one frame in `q` after a low-pass filter. `ftype` is "iir" or "fir": a dlti is not supported."""
    factor, order = operator.index(q), None if n is None else operator.index(n)
    if order is not None and order < 1:
        raise ValueError(f"n must be at least 1, not {order}")
    if hasattr(ftype, "to_zpk"):
        unsupported("an ftype that is a dlti")
    fir = choose("ftype", ftype, {"iir": False, "fir": True})
    with Call(x) as call:
        samples = call.signal(x)
        axis = axis_of(samples, axis)
        params = struct("decimate_params", factor=factor, order=order, fir=fir, zero_phase=bool(zero_phase), axis=axis)
        return call.result(call.run(lib.gsig_decimate, samples, params))
