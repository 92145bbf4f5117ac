"""The design functions through ctypes, with SciPy's shapes. Outputs start as NaN, and end at a guard."""

from ctypes import byref, c_bool, c_double, c_int64, c_void_p

import numpy as np

import binding
from binding import AUTO, struct

FAMILIES = ("butter", "cheby1", "cheby2", "ellip", "bessel")
BANDS = ("lowpass", "highpass", "bandpass", "bandstop")

IirfilterParams = struct(
    "IirfilterParams",
    family=FAMILIES,
    band=BANDS,
    order=(c_int64, 4),
    freq=(c_double, 0),
    freq2=(c_double, 0),
    rate=(c_double, 2),
    ripple=(c_double, 1),
    attenuation=(c_double, 60),
    norm=("phase", "delay", "mag"),
)
FirwinParams = struct(
    "FirwinParams",
    cutoffs=(c_void_p, None),
    n_cutoffs=(c_int64, 1),
    rate=(c_double, 2),
    window=(binding.c_char_p, "hamming"),
    width=(c_double, AUTO),
    pass_zero=(c_bool, True),
    scale=(c_bool, True),
)


class Output:
    """Room for `n` values and no more."""

    def __init__(self, n, dtype=float):
        self.room = np.full(max(n, 0) + 4, np.nan, dtype)
        self.values = self.room[:-4]
        self._as_parameter_ = c_void_p(self.room.ctypes.data)


def to_c(value):
    if isinstance(value, np.ndarray):
        return value.ctypes
    if isinstance(value, int | np.integer):
        return c_int64(value)
    if isinstance(value, float):
        return c_double(value)
    return value if value is None or isinstance(value, Output) else byref(value)


def call(name, *args):
    """Integers go as int64_t, floats as double, and arrays, structs and ctypes numbers by pointer."""
    try:
        binding.call(name, *map(to_c, args))
    finally:
        assert all(np.isnan(arg.room[-4:]).all() for arg in args if isinstance(arg, Output))


def doubles(values, dtype=float):
    return np.ascontiguousarray(values, dtype)


def counted(values, dtype=float):
    values = doubles(values, dtype)
    return values, len(values)


def sections(sos):
    return counted(np.reshape(sos, (-1, 6)))


def iir_params(order, freq, **params):
    """With the number of poles."""
    edges = dict(zip(("freq", "freq2"), np.atleast_1d(freq)))
    return IirfilterParams(order=order, **edges, **params), min(order, 64) * len(edges)


def iirfilter(order, freq, **params):
    params, n_poles = iir_params(order, freq, **params)
    sos, n = Output((n_poles + 1) // 2 * 6), c_int64()
    call("iirfilter", params, sos, n)
    return sos.values.reshape(n.value, 6)


def iirnotch(freq, q, rate=2):
    section = Output(6)
    call("iirnotch", float(freq), float(q), float(rate), section)
    return section.values.reshape(2, 3)


def firwin(n_taps, cutoffs, **params):
    cutoffs, taps = doubles(cutoffs), Output(n_taps)
    call("firwin", FirwinParams(cutoffs=cutoffs.ctypes.data, n_cutoffs=len(cutoffs), **params), n_taps, taps)
    return taps.values


def kaiserord(attenuation, width):
    n_taps, beta = c_int64(), c_double()
    call("kaiserord", float(attenuation), float(width), n_taps, beta)
    return n_taps.value, beta.value


def roots(c):
    found = Output(len(c) - 1, complex)
    call("roots", *counted(c), found)
    return found.values


def sosfilt_zi(sos):
    zi = Output(np.size(sos) // 3)
    call("sosfilt_zi", *sections(sos), zi)
    return zi.values.reshape(-1, 2)


def lfilter_zi(b, a):
    zi = Output(max(len(b), len(a)) - 1)
    call("lfilter_zi", *counted(b), *counted(a), zi)
    return zi.values
