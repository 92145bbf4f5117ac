"""The radio functions through ctypes, and their defining formulas in NumPy."""

from ctypes import byref
from fractions import Fraction

import numpy as np
from scipy import signal

from array_binding import make
from binding import Op, struct
from filter_binding import doubles

FreqShift = struct("freq_shift_params")
FmDemod = struct("fm_demod_params")
AmDemod = struct("am_demod_params")
Deemphasis = struct("deemphasis_params")
ChannelizePoly = struct("channelize_poly_params")


def freq_shift(x, freq, rate, **fields):
    return make("freq_shift", x, rate, byref(FreqShift(freq=freq, **fields)))


def fm_demod(x, rate=1, **fields):
    return make("fm_demod", x, rate, byref(FmDemod(**fields)))


def am_demod(x, **fields):
    return make("am_demod", x, byref(AmDemod(**fields)))


def deemphasis(x, rate, **fields):
    return make("deemphasis", x, rate, byref(Deemphasis(**fields)))


def bank(taps, channels, **fields):
    """The params, which keep the taps alive."""
    if taps is not None:
        taps = doubles(taps)
        fields |= {"taps": taps.ctypes.data, "n_taps": len(taps), "complex_taps": np.iscomplexobj(taps)}
    params = ChannelizePoly(channels=channels, **fields)
    params.kept = taps
    return byref(params)


def channelize_poly(x, taps, channels, **fields):
    return make("channelize_poly", x, bank(taps, channels, **fields))


class Channelizer(Op):
    def __init__(self, context, input_format, taps, channels, **fields):
        self.create(context, "channelize_poly_create", input_format, bank(taps, channels, **fields))


def shift_formula(x, freq, rate, first=0):
    """For samples from `first` on. The phase is worked out in whole numbers."""
    step, turn = (Fraction(freq) / Fraction(rate)).as_integer_ratio()
    return x * np.exp(-2j * np.pi * np.array([(first + n) * step % turn / turn for n in range(x.shape[-1])]))


def fm_formula(x):
    return np.diff(np.unwrap(np.angle(x)))


def deemphasis_filter(rate, microseconds=75):
    """(b, a), from the gains at 0 Hz and at a quarter of the rate."""
    time = microseconds * 1e-6
    pole = np.exp(-1 / (time * rate))
    total, squares = 1 - pole, abs((1 + 1j * pole) / (1 + 0.5j * np.pi * rate * time)) ** 2
    return sorted(np.roots([1, -total, (total**2 - squares) / 2]), reverse=True), [1, -pole]


def channels_formula(x, taps, channels, decimate=None, only=None):
    """Each channel by itself: shifted to 0 Hz, filtered and decimated. Gives (..., channels, frames)."""
    decimate, n = decimate or channels, np.arange(x.shape[-1])
    k = np.arange(channels) if only is None else np.array(only)
    shifted = x[..., None, :] * np.exp(-2j * np.pi * np.arange(channels) / channels)[np.outer(k, n + 1) % channels]
    return signal.fftconvolve(shifted, np.reshape(taps, (1,) * x.ndim + (-1,)), axes=-1)[
        ..., decimate - 1 : len(n) : decimate
    ]


def default_taps(channels, taps_per_channel=16, window=("kaiser", 8)):
    return signal.firwin(channels * taps_per_channel, 1 / channels, window=window)
