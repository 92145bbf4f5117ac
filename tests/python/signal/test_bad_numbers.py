"""A number that is missing, or is not whole where it must be, raises and never becomes a default."""

import inspect

import numpy as np
import pytest

from gpusig import signal

X = np.cos(np.arange(4096.0))
PULSES = X.reshape(64, 64) + 0j
CALLS = {
    "chirp": {"t": X, "f0": 1.0, "t1": 1.0, "f1": 2.0, "phi": 0.0},
    "gausspulse": {"t": X, "fc": 1.0, "bw": 0.5, "bwr": -6.0, "tpr": -60.0},
    "savgol_filter": {"x": X, "window_length": 7, "polyorder": 2, "deriv": 1, "delta": 1.0, "cval": 0.0},
    "savgol_coeffs": {"window_length": 7, "polyorder": 2, "deriv": 1, "delta": 1.0},
    "find_peaks": {"x": X, "width": 1.0, "rel_height": 0.5},
    "peak_widths": {"x": X, "peaks": [6], "rel_height": 0.5},
    "melspectrogram": {"y": X, "sr": 8e3, "n_fft": 512, "power": 2.0, "n_mels": 20, "fmin": 0.0},
    "mfcc": {"y": X, "n_mfcc": 10, "n_mels": 20, "lifter": 0.0},
    "ca_cfar": {"array": X * X, "guard_cells": 1, "reference_cells": 4, "pfa": 0.1},
    "cfar_alpha": {"pfa": 0.1, "N": 4},
    "ambgfun": {"x": PULSES[0], "fs": 1.0, "prf": None, "cut": "delay", "cutValue": 0.0},
    "pulse_doppler": {"x": PULSES, "nfft": 64},
    "freq_shift": {"x": X, "freq": 1.0, "fs": 8.0},
    "channelize_poly": {"x": X, "h": X[:8], "n_chans": 4},
    "firwin2": {"numtaps": 9, "freq": [0, 1], "gain": [1, 0], "nfreqs": 33},
    "kaiser_atten": {"numtaps": 9, "width": 0.1},
}


@pytest.mark.parametrize("name", CALLS)
def test_a_bad_number_raises(name):
    function, good = getattr(signal, name), CALLS[name]
    function(**good)
    for argument, value in good.items():
        bad = [np.float32(value + 0.5)] if isinstance(value, int) else []
        if isinstance(value, int | float) and inspect.signature(function).parameters[argument].default is not None:
            bad.append(None)
        for each in bad:
            with pytest.raises((TypeError, ValueError)):
                function(**{**good, argument: each})
