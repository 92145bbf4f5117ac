"""scipy.signal's Fourier estimates through ctypes, and what SciPy gives for the same arguments."""

import warnings
from ctypes import byref, c_bool, c_char_p, c_double, c_int, c_int64, c_void_p

import numpy as np
from scipy import signal

from binding import AUTO, Array, call, struct
from reference import in_double

LENGTH, YES, AXIS, VALUES = (c_int64, AUTO), (c_bool, True), (c_int, -1), (c_void_p, None)
DETRENDS, SCALINGS = ("none", "constant", "linear"), ("density", "spectrum", "fullscale")
SMOOTH_SIZES = [n for n in range(16, 16385) if (2 * 3 * 5 * 7) ** 14 % n == 0]  # with no other prime factor
WINDOWS = {"window": (c_char_p, "hann"), "window_values": VALUES, "nperseg": LENGTH, "hop": LENGTH, "nfft": LENGTH}

Welch = struct(
    "Welch",
    **WINDOWS,
    detrend=DETRENDS,
    scaling=SCALINGS,
    average=("mean", "median"),
    onesided=YES,
    axis=AXIS,
    windows=LENGTH,
)
Stft = struct(
    "Stft",
    **WINDOWS,
    detrend=DETRENDS,
    scaling=SCALINGS,
    boundary=("zeros", "constant", "even", "odd", "symmetric", "wrap", "none"),
    padded=YES,
    onesided=YES,
    axis=AXIS,
)
Istft = struct("Istft", **WINDOWS, scaling=SCALINGS, onesided=YES, boundary=YES, time_axis=AXIS, freq_axis=(c_int, -2))
Periodogram = struct(
    "Periodogram",
    window=(c_char_p, "boxcar"),
    window_values=VALUES,
    nfft=LENGTH,
    detrend=DETRENDS,
    scaling=SCALINGS,
    onesided=YES,
    axis=AXIS,
)
Spectrogram = struct(
    "Spectrogram",
    window=(c_char_p, "hann"),
    nperseg=LENGTH,
    hop=LENGTH,
    nfft=LENGTH,
    detrend=DETRENDS,
    scaling=SCALINGS,
    units=("power", "db"),
    axis=AXIS,
    window_values=VALUES,
    mode=("psd", "complex", "magnitude", "angle", "phase"),
    onesided=YES,
)

# The params, their defaults where those are not the struct's above, and how many axes come back.
FUNCTIONS = {
    **dict.fromkeys(("welch", "csd", "coherence"), (Welch, {"nperseg": 256, "detrend": "constant"}, 1)),
    "stft": (Stft, {"nperseg": 256, "scaling": "spectrum"}, 2),
    "istft": (Istft, {"scaling": "spectrum"}, 1),
    "periodogram": (Periodogram, {"detrend": "constant"}, 1),
    "spectrogram": (Spectrogram, {}, 2),
}


def params(name, **fields):
    """`window` may be an array, which must outlive the result."""
    kind, defaults, _ = FUNCTIONS[name]
    if isinstance(fields.get("window"), np.ndarray):
        fields["window_values"] = fields.pop("window").ctypes.data
    return kind(**defaults | fields)


def estimate(name, *arrays, rate=1, axes=False, **fields):
    """The result; or with `axes`, those and then the result, as SciPy orders them."""
    context, made = arrays[0].context, [c_void_p() for _ in range(1 + FUNCTIONS[name][2])]
    places = [byref(handle) if axes or handle is made[0] else None for handle in made]
    function = "spectrogram_with_axes" if name == "spectrogram" else name
    call(function, *arrays, c_double(rate), byref(params(name, **fields)), *places)
    views = [Array(context, "array_moveaxis", handle, 0, 0) for handle in made if handle]
    for handle in made:
        call("array_destroy", handle)
    return (*views[1:], views[0]) if axes else views[0]


def scipy_estimate(name, *arrays, rate=1, **fields):
    """In double. A `hop` needs an `nperseg`."""
    if "hop" in fields:
        fields["noverlap"] = fields["nperseg"] - fields.pop("hop")
    if "onesided" in fields:
        fields["input_onesided" if name == "istft" else "return_onesided"] = fields.pop("onesided")
    for key, nothing in (("detrend", False), ("boundary", None)):
        if fields.get(key) == "none":
            fields[key] = nothing
    if name.endswith("stft") and fields.get("scaling") == "density":
        fields["scaling"] = "psd"
    if name == "spectrogram":
        fields = {"window": "hann", "detrend": False} | fields
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return getattr(signal, name)(*map(in_double, arrays), rate, **fields)
