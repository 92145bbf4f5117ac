"""The arguments with which SciPy's spectral functions cut a signal into windows."""

import warnings
from typing import Any

import numpy as np

from gpusig._call import Array, Call, dtype_of
from gpusig._library import Handle, choose, lib, unsupported
from gpusig.signal._arguments import TRENDS, taps_of, window_spec

SCALINGS = {"density": lib.GSIG_SCALING_DENSITY, "spectrum": lib.GSIG_SCALING_SPECTRUM}
_DETRENDS = {False: lib.GSIG_DETREND_NONE, None: lib.GSIG_DETREND_NONE, **TRENDS}


def count(argument: str, value: Any) -> int | None:
    """A size, or None for the default. The library would read a negative size as its default too."""
    if value is not None and int(value) < 1:
        raise ValueError(f"{argument} must be a positive integer, not {value}")
    return None if value is None else int(value)


def samples_of(call: Call, x: Array) -> Handle:
    """The signal in floating point. In SciPy's spectra, integers of up to 16 bits give single precision."""
    return floating(call, call.array(x))


def floating(call: Call, array: Handle) -> Handle:
    dtype = dtype_of(array)
    return array if dtype.kind in "fc" else call.astype(array, np.promote_types(dtype, np.float32))


def detrend_of(detrend: object) -> int:
    if callable(detrend):
        unsupported("detrending by a function")
    return int(choose("detrend", detrend, _DETRENDS))


def window_fields(window: Any, size: int | None) -> dict[str, Any]:
    """The params' fields for a named window, or a window of `size` values; of any number if `size` is None."""
    if (spec := window_spec(window)) is not None:
        return {"window": spec}
    values = taps_of(window, "window")
    if size not in (None, values.size):
        raise ValueError(f"the window has {values.size} values, where {size} are needed")
    return {"window_values": values}


def hop_of(nperseg: int, noverlap: Any) -> int:
    if int(noverlap) >= nperseg:
        raise ValueError(f"noverlap must be less than nperseg, but they are {noverlap} and {nperseg}")
    return nperseg - int(noverlap)


def segment_fields(
    length: int, window: Any, nperseg: Any, noverlap: Any, nfft: Any, *, overlap_divisor: int = 2, stacklevel: int = 3
) -> dict[str, Any]:
    """The params' fields for a signal of `length` samples. A longer named window shrinks to fit, with a warning."""
    size = count("nperseg", nperseg)
    fields = window_fields(window, size)
    if "window_values" in fields:
        size = fields["window_values"].size
        if size > length:
            raise ValueError(f"the window has {size} values, and the signal only {length} samples")
    elif (size := size or 256) > length:
        warnings.warn(f"nperseg is {size}, but the signal is shorter: using {length}", stacklevel=stacklevel)
        size = length
    hop = hop_of(size, size // overlap_divisor if noverlap is None else noverlap)
    return {**fields, "nperseg": size, "hop": hop, "nfft": count("nfft", nfft)}


def empty_results(call: Call, shape: tuple[int, ...], number: int) -> tuple[Array, ...]:
    """With no samples, SciPy gives the signal's shape to the spectrum and to its axes alike."""
    return tuple(call.host_result(np.empty(shape)) for _ in range(number))
