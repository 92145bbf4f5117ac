"""A spectrum for each window of a signal, and the way back."""

import warnings
from typing import Any

from gpusig._call import Array, Call, dtype_of, shape_of
from gpusig._library import Handle, choose, lib, struct
from gpusig.signal._arguments import axis_of
from gpusig.signal._segments import (
    SCALINGS,
    count,
    detrend_of,
    empty_results,
    hop_of,
    samples_of,
    segment_fields,
    window_fields,
)

__all__ = ["istft", "spectrogram", "stft"]

_MODES = {
    "psd": lib.GSIG_SPECTROGRAM_PSD,
    "complex": lib.GSIG_SPECTROGRAM_COMPLEX,
    "magnitude": lib.GSIG_SPECTROGRAM_MAGNITUDE,
    "angle": lib.GSIG_SPECTROGRAM_ANGLE,
    "phase": lib.GSIG_SPECTROGRAM_PHASE,
}
_BOUNDARIES = {
    "even": lib.GSIG_PAD_EVEN,
    "odd": lib.GSIG_PAD_ODD,
    "constant": lib.GSIG_PAD_EDGE,
    "zeros": lib.GSIG_PAD_ZERO,
    None: lib.GSIG_PAD_NONE,
}
_STFT_SCALINGS = {"spectrum": lib.GSIG_SCALING_SPECTRUM, "psd": lib.GSIG_SCALING_DENSITY}


def _onesided(samples: Handle, wanted: bool) -> bool:
    if wanted and dtype_of(samples).kind == "c":
        warnings.warn("the signal is complex, so its spectra are two-sided despite return_onesided", stacklevel=3)
    return bool(wanted)


def spectrogram(
    x: Array,
    fs: float = 1.0,
    window: Any = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool | None = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
) -> tuple[Array, ...]:
    """The frequencies, the times, and the spectrum of each whole window. `detrend` cannot be a function."""
    code = choose("mode", mode, _MODES)
    with Call(x) as call:
        samples = samples_of(call, x)
        shape, axis = shape_of(samples), axis_of(samples, axis)
        if 0 in shape:
            return empty_results(call, shape, 3)
        params = struct(
            "spectrogram_params",
            **segment_fields(shape[axis], window, nperseg, noverlap, nfft, overlap_divisor=8),
            detrend=detrend_of(detrend),
            scaling=choose("scaling", scaling, SCALINGS),
            onesided=_onesided(samples, return_onesided),
            axis=axis,
            mode=code,
        )
        spectra, freqs, times = call.run_many(3, lib.gsig_spectrogram_with_axes, samples, float(fs), params)
        return call.result(freqs), call.result(times), call.result(spectra)


def stft(
    x: Array,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: str | bool | None = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
) -> tuple[Array, ...]:
    """The frequencies, the times, and the short-time Fourier transform. `detrend` cannot be a function."""
    scale, extension = choose("scaling", scaling, _STFT_SCALINGS), choose("boundary", boundary, _BOUNDARIES)
    with Call(x) as call:
        samples = samples_of(call, x)
        shape = shape_of(samples)
        if 0 in shape:
            return empty_results(call, shape, 3)
        axis = axis_of(samples, axis)
        params = struct(
            "stft_params",
            **segment_fields(shape[axis], window, nperseg, noverlap, nfft),
            detrend=detrend_of(detrend),
            scaling=scale,
            boundary=extension,
            padded=bool(padded),
            onesided=_onesided(samples, return_onesided),
            axis=axis,
        )
        spectra, freqs, times = call.run_many(3, lib.gsig_stft, samples, float(fs), params)
        return call.result(freqs), call.result(times), call.result(spectra)


def istft(
    Zxx: Array,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
) -> tuple[Array, Array]:
    """The times and the signal whose transform is nearest to `Zxx`. Unlike in SciPy, the times are those of the time
    axis wherever it lies, and nothing warns of samples that the windows leave uncovered."""
    with Call(Zxx) as call:
        spectra = call.signal(Zxx)
        freq_axis = axis_of(spectra, freq_axis)
        bins = shape_of(spectra)[freq_axis]
        size = count("nperseg", nperseg) or (2 * (bins - 1) if input_onesided else bins)
        params = struct(
            "istft_params",
            **window_fields(window, size),
            nperseg=size,
            hop=hop_of(size, size // 2 if noverlap is None else noverlap),
            nfft=count("nfft", nfft),
            scaling=choose("scaling", scaling, _STFT_SCALINGS),
            onesided=bool(input_onesided),
            boundary=bool(boundary),
            time_axis=axis_of(spectra, time_axis),
            freq_axis=freq_axis,
        )
        samples, times = call.run_many(2, lib.gsig_istft, spectra, float(fs), params)
        return call.result(times), call.result(samples)
