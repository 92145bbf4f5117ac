"""Estimates of power and cross spectra."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpusig._call import Array, Call, dtype_of, shape_of
from gpusig._library import choose, lib, struct, unsupported
from gpusig.signal._arguments import axis_of
from gpusig.signal._segments import (
    SCALINGS,
    count,
    detrend_of,
    empty_results,
    floating,
    samples_of,
    segment_fields,
    window_fields,
)

__all__ = ["coherence", "csd", "periodogram", "welch"]

_FULL_SCALE = 32768  # what the library divides int16 samples by
_AVERAGES = {"mean": lib.GSIG_AVERAGE_MEAN, "median": lib.GSIG_AVERAGE_MEDIAN}


def periodogram(
    x: Array,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: str | bool | None = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> tuple[Array, ...]:
    """The frequencies and the power spectrum of a whole signal. `detrend` cannot be a function."""
    with Call(x) as call:
        samples = samples_of(call, x)
        shape = shape_of(samples)
        if 0 in shape:
            return empty_results(call, shape, 2)
        axis, nfft = axis_of(samples, axis), count("nfft", nfft)
        params = struct(
            "periodogram_params",
            **window_fields("boxcar" if window is None else window, min(shape[axis], nfft or shape[axis])),
            nfft=nfft,
            detrend=detrend_of(detrend),
            scaling=choose("scaling", scaling, SCALINGS),
            onesided=bool(return_onesided),
            axis=axis,
        )
        power, freqs = call.run_many(2, lib.gsig_periodogram, samples, float(fs), params)
        return call.result(freqs), call.result(power)


def _empty_shape(shapes: list[tuple[int, ...]], axis: int) -> tuple[int, ...]:
    if len(shapes) == 1:
        return shapes[0]
    others = [list(shape) for shape in shapes]
    length = min([shape.pop(axis) for shape in others])
    outer = np.broadcast_shapes(*others)
    place = axis % (len(outer) + 1)
    return (*outer[:place], length, *outer[place:])


def _estimate(
    function: Callable[..., int],
    signals: tuple[Array, ...],
    fs: float,
    segments: tuple[Any, ...],
    detrend: object,
    axis: int,
    onesided: bool = True,
    scaling: str = "density",
    average: str = "mean",
) -> tuple[Array, ...]:
    with Call(*signals) as call:
        arrays = [call.array(x) for x in signals]
        as_pcm = all(dtype_of(array) == np.int16 for array in arrays)  # which saves a pass to convert them
        arrays = arrays if as_pcm else [floating(call, array) for array in arrays]
        shapes = [shape_of(array) for array in arrays]
        if any(0 in shape for shape in shapes):
            return empty_results(call, _empty_shape(shapes, axis), 2)
        lengths = {shape[axis_of(array, axis)] for array, shape in zip(arrays, shapes)}
        if len(lengths) > 1 and function is lib.gsig_coherence:
            unsupported("the coherence of signals of different lengths")
        params = struct(
            "welch_params",
            **segment_fields(max(lengths), *segments, stacklevel=4),
            detrend=detrend_of(detrend),
            scaling=choose("scaling", scaling, SCALINGS),
            average=choose("average", average, _AVERAGES),
            onesided=bool(onesided),
            axis=axis,
        )
        spectrum, freqs = call.run_many(2, function, *arrays, float(fs), params)
        if as_pcm and function is not lib.gsig_coherence:
            call.run(lib.gsig_multiply, lib.gsig_of(spectrum), lib.gsig_float(_FULL_SCALE**2), spectrum)
        return call.result(freqs), call.result(spectrum)


def welch(
    x: Array,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool | None = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Array, ...]:
    """The frequencies and the average power spectrum of overlapping windows. `detrend` cannot be a function."""
    segments = window, nperseg, noverlap, nfft
    return _estimate(lib.gsig_welch, (x,), fs, segments, detrend, axis, return_onesided, scaling, average)


def csd(
    x: Array,
    y: Array,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool | None = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Array, ...]:
    """The frequencies and the average of conj(X) Y, which is real if `y` is `x`. `detrend` cannot be a function."""
    function, signals = (lib.gsig_welch, (x,)) if y is x else (lib.gsig_csd, (x, y))
    segments = window, nperseg, noverlap, nfft
    return _estimate(function, signals, fs, segments, detrend, axis, return_onesided, scaling, average)


def coherence(
    x: Array,
    y: Array,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool | None = "constant",
    axis: int = -1,
) -> tuple[Array, ...]:
    """The frequencies and |Pxy|^2 / (Pxx Pyy), of two signals of one length. `detrend` cannot be a function."""
    return _estimate(lib.gsig_coherence, (x, y), fs, (window, nperseg, noverlap, nfft), detrend, axis)
