"""Analytic signals, smoothing filters and 2-D convolution through ctypes, and what old SciPy lacks of them."""

import functools
from ctypes import byref, c_bool, c_double, c_int, c_int64, c_void_p

import numpy as np
from scipy import signal

from array_binding import make, make_two
from binding import AUTO, Array, Op, call, struct

OPEN_END = -(1 << 63)
AXIS, LENGTH, LIST, NOISE = (c_int, -1), (c_int64, AUTO), (c_void_p, None), (c_double, AUTO)
BOUNDARIES = ("fill", "edge", "even", "odd", "symm", "wrap")
SAVGOL_MODES = ("interp", "mirror", "nearest", "constant", "wrap")
SavgolStruct = struct(
    "Savgol",
    window_length=(c_int64, 5),
    polyorder=(c_int64, 2),
    deriv=(c_int64, 0),
    delta=(c_double, 1),
    mode=("constant", "nearest", "mirror", "odd", "symmetric", "wrap", "interp"),
    cval=(c_double, 0),
    axis=AXIS,
)
Savgol = functools.partial(SavgolStruct, mode="interp")
Convolve2d = struct("Convolve2d", mode=("full", "same", "valid"), boundary=BOUNDARIES, fillvalue=(c_double * 2, (0, 0)))
PARAMS = {
    "hilbert": struct("Hilbert", n=LENGTH, axis=AXIS),
    "hilbert2": struct("Hilbert2", n=(c_int64 * 2, (AUTO, AUTO)), axes=(c_int * 2, (-2, -1))),
    "envelope": struct(
        "Envelope",
        bp_in=(c_int64 * 2, (1, OPEN_END)),
        n_out=LENGTH,
        squared=(c_bool, False),
        residual=("lowpass", "all"),
        axis=AXIS,
    ),
    "array_detrend": struct("Detrend", type=(c_int, 2), bp=LIST, n_bp=(c_int64, 0), axis=AXIS),
    "medfilt": struct("Medfilt", kernel_size=(c_int64, 3), axis=AXIS),
    "medfilt_nd": struct("MedfiltNd", kernel_size=LIST),
    "wiener": struct("Wiener", size=(c_int64, 3), noise=NOISE, axis=AXIS),
    "wiener_nd": struct("WienerNd", size=LIST, noise=NOISE),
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
    code = ("none", "constant", "linear").index(kind)
    return smooth("array_detrend", x, type=code, bp=list(bp), n_bp=len(bp), axis=axis)


def savgol_coeffs(window_length, pos=AUTO, **fields):
    taps = np.full(max(window_length, 0), np.nan)
    call("savgol_coeffs", byref(Savgol(window_length=window_length, **fields)), c_double(pos), taps.ctypes)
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
