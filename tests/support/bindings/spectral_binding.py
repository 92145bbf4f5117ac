"""scipy.signal's Fourier estimates through ctypes, and what SciPy gives for the same arguments."""

import warnings
from ctypes import byref, c_void_p

import numpy as np
from scipy import signal

from binding import Array, call, enum, struct
from headers import renaming
from reference import in_double

DETRENDS, SCALINGS = enum("detrend"), enum("scaling")
SMOOTH_SIZES = [n for n in range(16, 16385) if (2 * 3 * 5 * 7) ** 14 % n == 0]  # with no other prime factor

# The params, and how many axes come back.
FUNCTIONS = {
    **dict.fromkeys(("welch", "csd", "coherence"), (struct("welch_params"), 1)),
    "stft": (renaming(struct("stft_params"), "boundary", zeros="zero", constant="edge"), 2),
    "istft": (struct("istft_params"), 1),
    "periodogram": (struct("periodogram_params"), 1),
    "spectrogram": (struct("spectrogram_params"), 2),
}


def params(name, **fields):
    """`window` may be an array, which must outlive the result."""
    if isinstance(fields.get("window"), np.ndarray):
        fields["window_values"] = fields.pop("window").ctypes.data
    return FUNCTIONS[name][0](**fields)


def estimate(name, *arrays, rate=1, axes=False, **fields):
    """The result; or with `axes`, those and then the result, as SciPy orders them."""
    context, made = arrays[0].context, [c_void_p() for _ in range(1 + FUNCTIONS[name][1])]
    places = [byref(handle) if axes or handle is made[0] else None for handle in made]
    function = "spectrogram_with_axes" if name == "spectrogram" else name
    call(function, *arrays, rate, byref(params(name, **fields)), *places)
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
