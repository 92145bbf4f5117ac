"""The commonest calls from Python, each beside the same call of the C library on arguments that are ready."""

import dataclasses
import functools

import numpy as np
import scipy.signal

from gpusig import _devices, _dlpack
from gpusig._library import CODES, check, ffi, lib, pointer, struct
from shapes import filters, spectra
from shapes.job import Must, scipy_job

MOST_SECONDS = 50e-6
SOS, BA, TAPS = scipy.signal.butter(8, 0.2, output="sos"), scipy.signal.butter(4, 0.2), 31


@functools.cache
def context(device):
    return _devices.create(device)


def wrapped(x):
    """A C array over the memory of `x`, in a context that has its own pool."""
    on_gpu = _dlpack.is_foreign(x)
    layout = {"shape": np.array(x.shape), "strides": np.array(x.strides) // x.itemsize, "ndim": x.ndim}
    data = ffi.cast("void *", x.data.ptr if on_gpu else x.ctypes.data)
    params, array = struct("wrap_params", data=data, dtype=CODES[x.dtype], **layout), ffi.new("gsig_array **")
    check(lib.gsig_array_wrap(context(f"gpu:{x.device.id}" if on_gpu else "cpu"), params, array))
    return ffi.gc(array[0], lambda array, _=x: lib.gsig_array_destroy(array))


def in_c(function, arguments, optional_results, axis, x):
    result = ffi.new("gsig_array **")
    ready = (wrapped(x), *arguments(axis, x), result, *[ffi.NULL] * optional_results)

    def run():
        check(function(*ready))
        lib.gsig_array_destroy(result[0])
        if isinstance(x, np.ndarray):  # the timer waits only for a GPU
            check(lib.gsig_context_sync(context("cpu")))

    return {"C": run}


def of_spectra(name, **fields):
    return lambda axis, _: (1.0, struct(f"{name}_params", nperseg=1024, hop=256, axis=axis, **fields))


def of_mel(axis, _):
    return spectra.RATE, struct("mel_params", nfft=1024, hop=256, n_mels=80, axis=axis)


def of_sosfilt(axis, _):
    return (struct("sosfilt_params", sos=pointer(SOS), n_sections=len(SOS), axis=axis),)


def of_lfilter(axis, _):
    return (struct("lfilter_params", b=BA[0], a=BA[1], n_b=len(BA[0]), n_a=len(BA[1]), axis=axis),)


def of_convolve(axis, x):
    return wrapped(x.real.ravel()[:TAPS].copy()), struct("convolve_params", axis=axis)


def of_resample_poly(axis, _):
    return (struct("resample_poly_params", up=2, down=3, axis=axis),)


def resample_poly():
    def call(signal, axis, x):
        return signal.resample_poly(x, 2, 3, axis=axis)

    return scipy_job("resample_poly 2/3", 600, None, call, period=3)


# For each function: its job, its arguments in C, and how many optional results follow the first.
CALLS = {
    "spectrogram": (lambda: spectra.estimate("spectrogram", 1024, 256), of_spectra("spectrogram"), 0),
    "stft": (lambda: spectra.estimate("stft", 1024, 256), of_spectra("stft"), 2),
    "welch": (lambda: spectra.estimate("welch", 1024, 256), of_spectra("welch", detrend=lib.GSIG_DETREND_NONE), 1),
    "melspectrogram": (lambda: spectra.mel("melspectrogram", 1024, 80), of_mel, 0),
    "sosfilt": (lambda: filters.sosfilt(8), of_sosfilt, 0),
    "lfilter": (lambda: filters.polynomial_filter("lfilter", 4, 0.2, "lowpass"), of_lfilter, 0),
    "convolve": (lambda: filters.fir(TAPS), of_convolve, 0),
    "resample_poly": (resample_poly, of_resample_poly, 0),
}


def overhead(name):
    """Not for int16, which Python reads as plain numbers and C as PCM."""
    make, arguments, optional_results = CALLS[name]
    job = make()
    return dataclasses.replace(
        job,
        must=Must("0.05 ms over C", lambda row: row.seconds / (row.beside["C"] + MOST_SECONDS)),
        dtypes=tuple(dtype for dtype in job.dtypes if dtype != "int16"),
        beside=functools.partial(in_c, getattr(lib, f"gsig_{name}"), arguments, optional_results),
    )
