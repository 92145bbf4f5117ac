"""The design of filters with linear phase."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from gpusig._call import Array, doubles
from gpusig._library import Handle, check, choose, ffi, lib, pointer, struct, unsupported
from gpusig.signal._arguments import named_window
from gpusig.signal._design_arguments import Doubles, rate_of, vector

__all__ = ["firls", "firwin", "firwin2", "kaiser_atten", "kaiser_beta", "kaiserord", "remez"]

_PASSES_ZERO = {True: True, False: False, "lowpass": True, "highpass": False, "bandpass": False, "bandstop": True}
_REMEZ_TYPES = {
    "bandpass": lib.GSIG_REMEZ_BANDPASS,
    "differentiator": lib.GSIG_REMEZ_DIFFERENTIATOR,
    "hilbert": lib.GSIG_REMEZ_HILBERT,
}


def _taps(function: Callable[..., int], params: Handle, numtaps: int) -> Doubles:
    if numtaps < 1 or int(numtaps) != numtaps:
        raise ValueError(f"numtaps must be a whole number above 0, not {numtaps}")
    taps = np.empty(int(numtaps))
    check(function(params, len(taps), pointer(taps)))
    return taps


def firwin(
    numtaps: int,
    cutoff: Array,
    *,
    width: float | None = None,
    window: Any = "hamming",
    pass_zero: bool | str = True,
    scale: bool = True,
    fs: float | None = None,
) -> Doubles:
    """An FIR filter with alternating passbands and stopbands, by the window method."""
    cutoffs, passes_zero = vector(cutoff, "cutoff"), choose("pass_zero", pass_zero, _PASSES_ZERO)
    if isinstance(pass_zero, str) and pass_zero.startswith("band") != (len(cutoffs) > 1):
        raise ValueError(f"cutoff has {len(cutoffs)} edges, which makes no {pass_zero} filter")
    if width is not None and width <= 0:
        raise ValueError(f"width must be above 0, not {width}")
    params = struct(
        "firwin_params",
        cutoffs=cutoffs,
        n_cutoffs=len(cutoffs),
        rate=rate_of(fs, 2),
        window=named_window(window) if width is None else None,
        width=width,
        pass_zero=passes_zero,
        scale=bool(scale),
    )
    return _taps(lib.gsig_firwin, params, numtaps)


def firwin2(
    numtaps: int,
    freq: Array,
    gain: Array,
    *,
    nfreqs: int | None = None,
    window: Any = "hamming",
    antisymmetric: bool = False,
    fs: float | None = None,
) -> Doubles:
    """An FIR filter with any gain curve, by the window method."""
    freqs, gains = vector(freq, "freq"), vector(gain, "gain")
    if len(freqs) != len(gains):
        raise ValueError(f"freq and gain must be of one length, not {len(freqs)} and {len(gains)}")
    if nfreqs is not None and operator.index(nfreqs) <= numtaps:
        raise ValueError(f"nfreqs must be above numtaps, {numtaps}, not {nfreqs}")
    params = struct(
        "firwin2_params",
        freqs=freqs,
        gains=gains,
        n_points=len(freqs),
        rate=rate_of(fs, 2),
        n_grid=nfreqs,
        window="boxcar" if window is None else named_window(window),
        antisymmetric=bool(antisymmetric),
    )
    return _taps(lib.gsig_firwin2, params, numtaps)


def _bands(bands: Array, desired: Array, weight: Array, gains_each: int) -> dict[str, Any]:
    """The fields that the params of firls and remez share."""
    edges, gains = doubles(bands, "bands").ravel(), doubles(desired, "desired").ravel()
    weights = None if weight is None else doubles(weight, "weight").ravel()
    n_bands, unpaired = divmod(len(edges), 2)
    if unpaired:
        raise ValueError(f"bands must be pairs of edges, not {len(edges)} of them")
    if len(gains) != gains_each * n_bands:
        raise ValueError(f"desired must have {gains_each * n_bands} values for {n_bands} bands, not {len(gains)}")
    if weights is not None and len(weights) != n_bands:
        raise ValueError(f"weight must have a value for each of {n_bands} bands, not {len(weights)}")
    return {"edges": edges, "gains": gains, "weights": weights, "n_bands": n_bands}


def firls(numtaps: int, bands: Array, desired: Array, *, weight: Array = None, fs: float | None = None) -> Doubles:
    """The FIR filter with the least squared error over the bands, with up to 8191 taps."""
    fields = _bands(bands, desired, weight, gains_each=2)
    if (fields["gains"] < 0).any():
        raise ValueError("desired must not be negative")
    return _taps(lib.gsig_firls, struct("firls_params", rate=rate_of(fs, 2), **fields), numtaps)


def remez(
    numtaps: int,
    bands: Array,
    desired: Array,
    *,
    weight: Array = None,
    type: str = "bandpass",
    maxiter: int = 25,
    grid_density: int = 16,
    fs: float | None = None,
) -> Doubles:
    """The FIR filter with the least peak error, of up to 8192 taps. It reaches the optimum or raises ValueError, so a
    larger `maxiter` changes nothing, and a smaller `maxiter` is not supported."""
    if operator.index(maxiter) < 25:
        unsupported("stopping remez early with a maxiter below 25")
    params = struct(
        "remez_params",
        rate=rate_of(fs, 1),
        grid_density=operator.index(grid_density),
        type=choose("type", type, _REMEZ_TYPES),
        **_bands(bands, desired, weight, gains_each=1),
    )
    return _taps(lib.gsig_remez, params, operator.index(numtaps))


def kaiserord(ripple: float, width: float) -> tuple[int, float]:
    """The length and beta of a Kaiser window for `ripple` decibels and a transition `width`, where Nyquist is 1."""
    numtaps, beta = ffi.new("int64_t *"), ffi.new("double *")
    check(lib.gsig_kaiserord(ripple, width, numtaps, beta))
    return numtaps[0], beta[0]


def kaiser_beta(a: float) -> float:
    """The beta of a Kaiser window for an attenuation of `a` decibels."""
    beta = ffi.new("double *")
    check(lib.gsig_kaiser_beta(a, beta))
    return float(beta[0])


def kaiser_atten(numtaps: int, width: float) -> float:
    """The decibels of attenuation that a Kaiser window gives over a transition `width`, where Nyquist is 1."""
    attenuation = ffi.new("double *")
    check(lib.gsig_kaiser_atten(operator.index(numtaps), width, attenuation))
    return float(attenuation[0])
