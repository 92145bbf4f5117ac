"""Waveforms. float32 times give a result in single precision, whose phase is still computed in double."""

import operator
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from gpusig._call import CODES, Array, Call
from gpusig._library import check, choose, ffi, lib, struct, unsupported
from gpusig.signal._arguments import operand_of

__all__ = ["chirp", "gausspulse", "sawtooth", "square", "unit_impulse"]

_METHODS = {
    **dict.fromkeys(("linear", "lin", "li"), lib.GSIG_CHIRP_LINEAR),
    **dict.fromkeys(("quadratic", "quad", "q"), lib.GSIG_CHIRP_QUADRATIC),
    **dict.fromkeys(("logarithmic", "log", "lo"), lib.GSIG_CHIRP_LOGARITHMIC),
    **dict.fromkeys(("hyperbolic", "hyp"), lib.GSIG_CHIRP_HYPERBOLIC),
}


def chirp(
    t: Array,
    f0: float,
    t1: float,
    f1: float,
    method: str = "linear",
    phi: float = 0,
    vertex_zero: bool = True,
    *,
    complex: bool = False,
) -> Array:
    """A cosine whose frequency goes from `f0` at time 0 to `f1` at `t1`. `phi` is one number, in degrees."""
    if not isinstance(phi, int | float) and np.ndim(phi):
        unsupported("an array as phi")
    params = struct(
        "chirp_params",
        f0=float(f0),
        t1=float(t1),
        f1=float(f1),
        method=choose("method", method, _METHODS),
        phi=float(phi),
        vertex_zero=bool(vertex_zero),
        is_complex=bool(complex),
    )
    with Call(t) as call:
        return call.result(call.run(lib.gsig_chirp, call.array(t), params))


def _periodic(function: Callable[..., int], t: Array, fraction: float | Array) -> Array:
    with Call(t, fraction) as call:
        return call.result(call.run(function, call.array(t), operand_of(call, fraction)))


def sawtooth(t: Array, width: float | Array = 1) -> Array:
    """A ramp between -1 and 1 with a period of 2 pi, which rises for `width` of it."""
    return _periodic(lib.gsig_sawtooth, t, width)


def square(t: Array, duty: float | Array = 0.5) -> Array:
    """A wave with a period of 2 pi, which is 1 for `duty` of it and then -1."""
    return _periodic(lib.gsig_square_wave, t, duty)


def gausspulse(
    t: Array | str,
    fc: float = 1000,
    bw: float = 0.5,
    bwr: float = -6,
    tpr: float = -60,
    retquad: bool = False,
    retenv: bool = False,
) -> Array:
    """A cosine under a Gaussian envelope, then the sine and the envelope if they are asked for. With "cutoff" as `t`,
    the time at which the envelope has fallen to `tpr` decibels."""
    params = struct("gausspulse_params", fc=float(fc), bw=float(bw), bwr=float(bwr), tpr=float(tpr))
    if isinstance(t, str):
        time = ffi.new("double *")
        check(choose("a string as t", t, {"cutoff": lib.gsig_gausspulse_cutoff})(params, time))
        return time[0]
    with Call(t) as call:
        waves = ffi.new("gsig_array *[3]")
        places = (waves + index if wanted else ffi.NULL for index, wanted in enumerate((True, retquad, retenv)))
        check(lib.gsig_gausspulse(call.array(t), params, *places))
        results = tuple(call.result(wave) for wave in waves if wave)
        return results if retquad or retenv else results[0]


def unit_impulse(
    shape: int | Sequence[int], idx: int | tuple[int, ...] | str | None = None, dtype: DTypeLike = float
) -> Array:
    """A NumPy array of zeros with a 1 at `idx`, which names one element or is "mid"."""
    lengths = [operator.index(length) for length in np.atleast_1d(shape)]
    if min(lengths, default=0) < 0:
        raise ValueError(f"the shape {shape} has a negative length")
    if isinstance(idx, str):
        if idx != "mid":
            raise IndexError(f"the only string that idx can be is 'mid', not {idx!r}")
        idx = tuple(length // 2 for length in lengths)
    place = idx if isinstance(idx, tuple) else (0 if idx is None else idx,) * len(lengths)
    if len(place) < len(lengths) or not all(isinstance(index, int | np.integer) for index in place):
        unsupported("an idx that names several elements")
    if len(place) > len(lengths) or any(index not in range(-n, n) for index, n in zip(place, lengths)):
        raise IndexError(f"there is no element {place} in a shape of {tuple(lengths)}")
    if np.dtype(dtype) not in CODES:
        unsupported(f"arrays of {np.dtype(dtype)}")
    with Call() as call:
        code = CODES[np.dtype(dtype)]
        return call.result(call.run(lib.gsig_unit_impulse, call.context, code, len(lengths), lengths, place))
