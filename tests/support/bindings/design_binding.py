"""The design functions through ctypes, with SciPy's shapes. Outputs start as NaN, and end at a guard."""

from ctypes import byref, c_double, c_int64, c_void_p
from functools import partial
from numbers import Real

import numpy as np
from scipy.optimize import linear_sum_assignment

import binding
from binding import enum, struct

FAMILIES = enum("iir_family")
BANDS = enum("band")

IirfilterParams = struct("iirfilter_params")
FirwinParams = struct("firwin_params")
IircombParams = struct("iircomb_params")
Firwin2Params = struct("firwin2_params")
FirlsParams = struct("firls_params")
RemezParams = struct("remez_params")


class Output:
    """Room for `n` values and no more."""

    def __init__(self, n, dtype=float):
        self.room = np.full(max(n, 0) + 4, np.nan, dtype)
        self.values = self.room[:-4]
        self._as_parameter_ = c_void_p(self.room.ctypes.data)


def to_c(value):
    if isinstance(value, np.ndarray):
        return value.ctypes
    return value if value is None or isinstance(value, Output | Real) else byref(value)


def call(name, *args):
    """Arrays, structs and ctypes numbers go by pointer."""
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


def iirfilter_zpk(order, freq, **params):
    params, n_poles = iir_params(order, freq, **params)
    zeros, poles, n, gain = Output(n_poles, complex), Output(n_poles, complex), c_int64(), c_double()
    call("iirfilter_zpk", params, zeros, poles, n, gain)
    assert n.value == n_poles
    return zeros.values, poles.values, gain.value


def iirfilter_tf(order, freq, **params):
    params, n_poles = iir_params(order, freq, **params)
    b, a, n = Output(n_poles + 1), Output(n_poles + 1), c_int64()
    call("iirfilter_tf", params, b, a, n)
    assert n.value == n_poles + 1
    return b.values, a.values


def iirord(passes, stops, **params):
    params, passes = IirfilterParams(**params), doubles(passes)
    call("iirord", params, passes, doubles(stops))
    return params.order, np.squeeze([params.freq, params.freq2][: len(passes)])


def resonator(name, freq, q, rate=2):
    section = Output(6)
    call(name, freq, q, rate, section)
    return section.values.reshape(2, 3)


iirnotch = partial(resonator, "iirnotch")
iirpeak = partial(resonator, "iirpeak")


def iircomb(n, **params):
    b, a = Output(n), Output(n)
    call("iircomb", IircombParams(**params), n, b, a)
    return b.values, a.values


def fir(name, params_type, n_taps, arrays, **params):
    arrays = {key: doubles(values) for key, values in arrays.items() if values is not None}
    taps = Output(n_taps)
    call(name, params_type(**{key: values.ctypes.data for key, values in arrays.items()}, **params), n_taps, taps)
    return taps.values


def firwin(n_taps, cutoffs, **params):
    return fir("firwin", FirwinParams, n_taps, {"cutoffs": cutoffs}, n_cutoffs=np.size(cutoffs), **params)


def firwin2(n_taps, freqs, gains, **params):
    return fir("firwin2", Firwin2Params, n_taps, {"freqs": freqs, "gains": gains}, n_points=len(freqs), **params)


def optimal_fir(name, params_type, n_taps, edges, gains, weights=None, **params):
    arrays = {"edges": edges, "gains": gains, "weights": weights}
    return fir(name, params_type, n_taps, arrays, n_bands=len(edges) // 2, **params)


firls = partial(optimal_fir, "firls", FirlsParams)
remez = partial(optimal_fir, "remez", RemezParams)


def kaiser_beta(attenuation):
    beta = c_double()
    call("kaiser_beta", attenuation, beta)
    return beta.value


def kaiser_atten(n_taps, width):
    attenuation = c_double()
    call("kaiser_atten", n_taps, width, attenuation)
    return attenuation.value


def kaiserord(attenuation, width):
    n_taps, beta = c_int64(), c_double()
    call("kaiserord", attenuation, width, n_taps, beta)
    return n_taps.value, beta.value


def roots(c):
    found = Output(len(c) - 1, complex)
    call("roots", *counted(c), found)
    return found.values


def zpk2tf(zeros, poles, gain):
    b, a = Output(len(zeros) + 1), Output(len(poles) + 1)
    call("zpk2tf", *counted(zeros, complex), *counted(poles, complex), gain, b, a)
    return b.values, a.values


def zpk2sos(zeros, poles, gain):
    sos, n = Output((max(len(zeros), len(poles), 1) + 1) // 2 * 6), c_int64()
    call("zpk2sos", *counted(zeros, complex), *counted(poles, complex), gain, sos, n)
    return sos.values.reshape(n.value, 6)


def to_zpk(name, args, max_zeros, n_poles):
    zeros, n_zeros, poles, gain = Output(max_zeros, complex), c_int64(), Output(n_poles, complex), c_double()
    call(name, *args, zeros, n_zeros, poles, gain)
    return zeros.values[: n_zeros.value], poles.values, gain.value


def tf2zpk(b, a):
    return to_zpk("tf2zpk", (*counted(b), *counted(a)), len(b) - 1, len(a) - 1)


def sos2zpk(sos):
    return to_zpk("sos2zpk", sections(sos), np.size(sos) // 3, np.size(sos) // 3)


def tf2sos(b, a):
    sos, n = Output(max(len(b), len(a), 2) // 2 * 6), c_int64()
    call("tf2sos", *counted(b), *counted(a), sos, n)
    return sos.values.reshape(n.value, 6)


def sos2tf(sos):
    b, a = Output(np.size(sos) // 3 + 1), Output(np.size(sos) // 3 + 1)
    call("sos2tf", *sections(sos), b, a)
    return b.values, a.values


def at_freqs(name, args, freqs, rate, dtype):
    result = Output(len(freqs), dtype)
    call(name, *args, *counted(freqs), rate, result)
    return result.values


def freqz(b, a, freqs, rate=2):
    return at_freqs("freqz", (*counted(b), *counted(a)), freqs, rate, complex)


def sosfreqz(sos, freqs, rate=2):
    return at_freqs("sosfreqz", sections(sos), freqs, rate, complex)


def group_delay(b, a, freqs, rate=2):
    return at_freqs("group_delay", (*counted(b), *counted(a)), freqs, rate, float)


def sosfilt_zi(sos):
    zi = Output(np.size(sos) // 3)
    call("sosfilt_zi", *sections(sos), zi)
    return zi.values.reshape(-1, 2)


def lfilter_zi(b, a):
    zi = Output(max(len(b), len(a)) - 1)
    call("lfilter_zi", *counted(b), *counted(a), zi)
    return zi.values


def assert_same_roots(ours, theirs, tolerance):
    """In any order. The tolerance is relative outside the unit circle."""
    assert len(ours) == len(theirs)
    errors = np.abs(np.subtract.outer(ours, theirs)) / np.maximum(np.abs(theirs), 1)
    assert errors[linear_sum_assignment(errors)].max(initial=0) <= tolerance
