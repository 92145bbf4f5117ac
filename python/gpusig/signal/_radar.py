"""Radar, with cuSignal's names and signatures. Echoes are (..., pulses, samples), and single precision stays single."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from gpusig._call import Array, Call, dtype_of, shape_of
from gpusig._library import Handle, check, choose, ffi, lib, struct, unsupported
from gpusig.signal._arguments import axis_of, window_spec

__all__ = ["ambgfun", "ca_cfar", "cfar_alpha", "mvdr", "pulse_compression", "pulse_doppler"]

_CUTS = {"2d": lib.GSIG_CUT_NONE, "delay": lib.GSIG_CUT_DELAY, "doppler": lib.GSIG_CUT_DOPPLER}


def _beside(call: Call, samples: Handle, other: Array) -> Handle:
    """Converts `other` to an array in the precision of `samples`."""
    array, real = call.array(other), np.finfo(dtype_of(samples)).dtype
    return call.astype(array, np.promote_types(real, np.complex64) if dtype_of(array).kind == "c" else real)


def _windowed(call: Call, samples: Handle, window: Any, axis: int) -> tuple[Handle, str | None]:
    """The samples times a window of values; or for a named window, the samples and the name for the library."""
    if callable(window):
        unsupported("a function as the window")
    spec = window_spec(window)
    if spec is not None or window is None:
        return samples, spec
    values, length = _beside(call, samples, window), shape_of(samples)[axis_of(samples, axis)]
    if shape_of(values) != (length,):
        raise ValueError(f"the window is {shape_of(values)}, for a length of {length}")
    column = call.run(lib.gsig_array_reshape, values, -axis, [length, 1])
    return call.run(lib.gsig_multiply, lib.gsig_of(samples), lib.gsig_of(column), ffi.NULL), None


def _pulse_params(nfft: int | None, **fields: object) -> Handle:
    if nfft is not None and operator.index(nfft) < 1:
        raise ValueError(f"nfft must be positive, not {nfft}")
    return struct("pulse_params", nfft=nfft, **fields)


def pulse_compression(
    x: Array, template: Array, normalize: bool = False, window: Any = None, nfft: int | None = None
) -> Array:
    """The circular correlation of each echo with the pulse that was sent, which `window` tapers."""
    with Call(x, template, window) as call:
        echoes = call.signal(x)
        pulse, spec = _windowed(call, _beside(call, echoes, template), window, -1)
        params = _pulse_params(nfft, window=spec, normalize=bool(normalize))
        return call.result(call.run(lib.gsig_pulse_compression, echoes, pulse, params))


def pulse_doppler(x: Array, window: Any = None, nfft: int | None = None) -> Array:
    """The FFT across the pulses: a range-Doppler map, with Doppler in the order of numpy.fft.fftfreq()."""
    with Call(x, window) as call:
        echoes, spec = _windowed(call, call.signal(x), window, -2)
        return call.result(call.run(lib.gsig_pulse_doppler, echoes, _pulse_params(nfft, window=spec)))


def cfar_alpha(pfa: float, N: int) -> float:
    """What the mean power of `N` cells of noise is multiplied by, for that probability of a false alarm."""
    alpha = ffi.new("double *")
    check(lib.gsig_cfar_alpha(pfa, operator.index(N), alpha))
    return float(alpha[0])


def ca_cfar(
    array: Array, guard_cells: int | Sequence[int], reference_cells: int | Sequence[int], pfa: float = 1e-3
) -> tuple[Array, Array]:
    """Thresholds and detections for powers, from the cells on each side along the last axis, or for pairs the last two.
    Where the cells do not fit, the threshold is 0 and nothing is detected; cuSignal detects everything there."""
    guard, reference = (np.atleast_1d(cells).tolist() for cells in (guard_cells, reference_cells))
    if len(guard) != len(reference) or len(guard) not in (1, 2):
        raise TypeError("guard_cells and reference_cells must be two numbers or two pairs")
    params = struct("cfar_params", guard=[0, *guard][-2:], reference=[0, *reference][-2:], pfa=float(pfa))
    with Call(array) as call:
        threshold, detections = call.run_many(2, lib.gsig_ca_cfar, call.signal(array), params)
        return call.result(threshold), call.result(detections)


def ambgfun(
    x: Array,
    fs: float,
    prf: float,
    y: Array | None = None,
    cut: str = "2d",
    cutValue: float = 0,
) -> Array:
    """The ambiguity function as (delays, Doppler shifts), or its row at the nearest sample to a delay, or its column at
    a shift. As in cuSignal, the result does not depend on `prf`: for a train of pulses, `x` is the whole train."""
    kind = choose("cut", cut.lower(), _CUTS)
    with Call(x, y) as call:
        pulse = call.signal(x)
        second = None if y is None else _beside(call, pulse, y)
        params = struct("ambgfun_params", y=second, rate=float(fs), cut=kind, value=float(cutValue))
        return call.result(call.run(lib.gsig_ambgfun, pulse, params))


def mvdr(x: Array, sv: Array, calc_cov: bool = True) -> Array:
    """Minimum-variance beamformer weights for a steering vector, or each column of `sv`. `x` is (sensors, samples), or
    without `calc_cov` their covariance, which is an error if it is singular. It waits for the device."""
    with Call(x, sv) as call:
        samples = call.signal(x)
        params = struct("mvdr_params", is_covariance=not calc_cov)
        return call.result(call.run(lib.gsig_mvdr, samples, call.signal(sv), params))
