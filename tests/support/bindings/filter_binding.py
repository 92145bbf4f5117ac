"""Filters, resamplers and chains through ctypes, with SciPy's argument names."""

from ctypes import byref, c_bool, c_char_p, c_double, c_int, c_int64, c_void_p

import numpy as np

from binding import AUTO, DTYPES, Array, Format, Op, call, struct

POINTER = (c_void_p, None)
COUNT = (c_int64, 0)
AXIS = (c_int, -1)
PADS = ("zero", "edge", "even", "odd")
MODES = ("full", "same", "valid", "causal")
METHODS = ("auto", "direct", "fft")

PARAMS = {
    "sosfilt": struct("Sosfilt", sos=POINTER, n_sections=COUNT, axis=AXIS, zi=POINTER, zf=POINTER),
    "lfilter": struct("Lfilter", b=POINTER, a=POINTER, n_b=COUNT, n_a=COUNT, axis=AXIS, zi=POINTER, zf=POINTER),
    "filtfilt": struct("Filtfilt", axis=AXIS, padtype=(c_int, PADS.index("odd")), padlen=(c_int64, AUTO)),
    "fir": struct(
        "Fir",
        taps=POINTER,
        n_taps=COUNT,
        tap_channels=(c_int, 1),
        complex_taps=(c_bool, False),
        mode=(c_int, MODES.index("causal")),
        method=METHODS,
        partition=(c_int64, AUTO),
    ),
    "convolve": struct("Convolve", mode=MODES, method=METHODS, axis=AXIS),
    "upfirdn": struct("Upfirdn", taps=POINTER, n_taps=COUNT, up=(c_int64, 1), down=(c_int64, 1), axis=AXIS),
    "resample_poly": struct(
        "ResamplePoly",
        up=(c_int64, 1),
        down=(c_int64, 1),
        window=(c_char_p, "kaiser(5)"),
        taps=POINTER,
        n_taps=COUNT,
        padtype=PADS,
        axis=AXIS,
    ),
    "resample_rate": struct("ResampleRate", rate=(c_double, 0), quality=("high", "scipy"), axis=AXIS),
    "decimate": struct(
        "Decimate",
        factor=(c_int64, 1),
        order=(c_int64, AUTO),
        fir=(c_bool, False),
        zero_phase=(c_bool, True),
        axis=AXIS,
    ),
    "resample": struct("Resample", num=COUNT, window=(c_char_p, None), axis=AXIS),
    "chain": struct(
        "Chain",
        text=(c_char_p, None),
        dtype=(c_int, AUTO),
        wide=(c_bool, False),
        zero_phase=(c_bool, False),
        memory_limit=(c_int64, 96 << 20),
    ),
}
LENGTHS = {"sos": "n_sections", "taps": "n_taps", "b": "n_b", "a": "n_a"}


def doubles(values):
    return np.ascontiguousarray(values, np.result_type(np.asarray(values), np.float64))


def params(name, **fields):
    """The params struct of gsig_NAME. An array stands for its pointer and its length, and lives as long."""
    kept = {key: doubles(value) for key, value in fields.items() if key in (*LENGTHS, "zi", "zf")}
    lengths = {LENGTHS[key]: len(value) for key, value in kept.items() if key in LENGTHS}
    made = PARAMS[name](**lengths | fields | {key: value.ctypes.data for key, value in kept.items()})
    made.kept = kept
    return byref(made)


def apply(name, x, **fields):
    """gsig_NAME(x, params, &y)"""
    return Array(x.context, name, x, params(name, **fields))


def convolve(name, x, h, **fields):
    return Array(x.context, name, x, h, params("convolve", **fields))


def filtfilt(name, x, *coefficients, padtype="odd", **fields):
    pairs = [part for values in map(doubles, coefficients) for part in (values.ctypes, c_int64(len(values)))]
    return Array(x.context, name, x, *pairs, params("filtfilt", padtype=PADS.index(padtype), **fields))


def resample_rate(x, old_rate, **fields):
    return Array(x.context, "resample_rate", x, c_double(old_rate), params("resample_rate", **fields))


def chain_apply(x, rate, text, axis=-1, **fields):
    return Array(x.context, "chain_apply", x, c_double(rate), axis, params("chain", text=text, **fields))


def format_of(x, layout, rate=1):
    """For blocks cut from the two-dimensional `x`."""
    return Format(dtype=x.dtype.name, layout=layout, channels=x.shape[layout == "interleaved"], rate=rate)


class Filter(Op):
    """The operator that gsig_NAME_create() makes."""

    def __init__(self, context, name, input_format, **fields):
        self.create(context, f"{name}_create", input_format, params(name, **fields))

    def response(self, hz):
        hz = doubles(hz)
        gain, delay = np.empty(len(hz), complex), np.empty(len(hz))
        call("op_response", self, hz.ctypes, c_int64(len(hz)), gain.ctypes, delay.ctypes)
        return gain, delay


class Chain(Filter):
    def __init__(self, context, text, input_format, dtype=None, **fields):
        super().__init__(
            context, "chain", input_format, text=text, dtype=DTYPES.index(dtype) if dtype else AUTO, **fields
        )

    def describe(self):
        return call("chain_describe", self).decode()

    def clipped(self):
        count = c_int64()
        call("chain_clipped", self, byref(count))
        return count.value
