"""Analytic signals, smoothing filters and 2-D convolution through ctypes, and what old SciPy lacks of them."""

from ctypes import byref, c_void_p

import numpy as np
from scipy import signal

from array_binding import make, make_two
from binding import AUTO, Array, Op, call, constant, struct
from headers import renaming

OPEN_END = constant("OPEN_END")
BOUNDARIES = ("fill", "edge", "even", "odd", "symm", "wrap")
SAVGOL_MODES = ("interp", "mirror", "nearest", "constant", "wrap")
Savgol = renaming(struct("savgol_params"), "mode", constant="zero", nearest="edge", mirror="even", interp="none")
Convolve2d = renaming(struct("convolve2d_params"), "boundary", fill="zero", symm="symmetric")
PARAMS = {
    **{
        name: struct(f"{name}_params")
        for name in ("hilbert", "hilbert2", "envelope", "medfilt", "medfilt_nd", "wiener", "wiener_nd")
    },
    "array_detrend": struct("detrend_params"),
    **dict.fromkeys(("savgol", "savgol_filter"), Savgol),
    **dict.fromkeys(("convolve2d", "correlate2d"), Convolve2d),
}


def smooth(name, *arrays, **fields):
    """gsig_NAME(*arrays, params, &y). A list stands for a pointer to its integers."""
    lists = {key: np.array(value, "int64") for key, value in fields.items() if isinstance(value, list)}
    fields |= {key: value.ctypes.data for key, value in lists.items()}
    return (make_two if name == "envelope" else make)(name, *arrays, byref(PARAMS[name](**fields)))


def envelope_alone(x):
    made = c_void_p()
    call("envelope", x, None, byref(made), None)
    view = Array(x.context, "array_contiguous", made)
    call("array_destroy", made)
    return view


def detrend(x, kind="linear", bp=(), axis=-1):
    return smooth("array_detrend", x, type=kind, bp=list(bp), n_bp=len(bp), axis=axis)


def savgol_coeffs(window_length, pos=AUTO, **fields):
    taps = np.full(max(window_length, 0), np.nan)
    call("savgol_coeffs", byref(Savgol(window_length=window_length, **fields)), pos, taps.ctypes)
    return taps


class Smoother(Op):
    """The operator that gsig_NAME_create() makes."""

    def __init__(self, context, name, input_format, **fields):
        self.create(context, f"{name}_create", input_format, byref(PARAMS[name](**fields)))


def hilbert2_formula(x, n=None, axes=(-2, -1)):
    for length, axis in zip(n or (None, None), axes, strict=True):
        spectrum = np.moveaxis(np.fft.fft(x, length, axis), axis, -1)
        x = np.moveaxis(np.fft.ifft(spectrum * (1 + np.sign(np.fft.fftfreq(spectrum.shape[-1])))), -1, axis)
    return x


def envelope_formula(x, bp_in=(1, OPEN_END), n_out=None, squared=False, residual="lowpass"):
    """The envelope and the residual, along the last axis."""
    n, is_real = x.shape[-1], np.isrealobj(x)
    low, high = (
        end if given == OPEN_END else given for given, end in zip(bp_in, (-(n // 2), (n + 1) // 2), strict=True)
    )
    spectrum = np.fft.fft(x, norm="forward")
    band = spectrum.copy()
    if is_real:
        band[..., 1 : (n + 1) // 2] *= 2
        band[..., n // 2 + 1 :] = 0
    level = abs(np.fft.ifft(band[..., np.arange(low, high)], n_out or n, norm="forward"))
    spectrum[..., np.arange(low, high if residual == "all" else (n + 1) // 2)] = 0
    rest = np.fft.irfft(spectrum, n, norm="forward") if is_real else np.fft.ifft(spectrum, norm="forward")
    return level ** (1 + squared), signal.resample(rest, n_out or n, axis=-1)
