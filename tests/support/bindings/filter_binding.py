"""Filters, resamplers and chains through ctypes, with SciPy's argument names."""

from ctypes import byref, c_int64

import numpy as np

from binding import AUTO, DTYPES, Array, Format, Op, call, enum, struct

PADS = enum("pad")[:4]
MODES = enum("mode")
METHODS = enum("method")
LENGTHS = {"sos": "n_sections", "taps": "n_taps", "b": "n_b", "a": "n_a"}


def doubles(values):
    return np.ascontiguousarray(values, np.result_type(np.asarray(values), np.float64))


def params(name, **fields):
    """The params struct of gsig_NAME. An array stands for its pointer and its length, and lives as long."""
    kept = {key: doubles(value) for key, value in fields.items() if key in (*LENGTHS, "zi", "zf")}
    lengths = {LENGTHS[key]: len(value) for key, value in kept.items() if key in LENGTHS}
    made = struct(f"{name}_params")(**lengths | fields | {key: value.ctypes.data for key, value in kept.items()})
    made.kept = kept
    return byref(made)


def apply(name, x, **fields):
    """gsig_NAME(x, params, &y)"""
    return Array(x.context, name, x, params(name, **fields))


def convolve(name, x, h, **fields):
    return Array(x.context, name, x, h, params("convolve", **fields))


def filtfilt(name, x, *coefficients, padtype="odd", **fields):
    pairs = [part for values in map(doubles, coefficients) for part in (values.ctypes, len(values))]
    return Array(x.context, name, x, *pairs, params("filtfilt", padtype=padtype, **fields))


def resample_rate(x, old_rate, **fields):
    return Array(x.context, "resample_rate", x, old_rate, params("resample_rate", **fields))


def chain_apply(x, rate, text, axis=-1, **fields):
    return Array(x.context, "chain_apply", x, rate, axis, params("chain", text=text, **fields))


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
        call("op_response", self, hz.ctypes, len(hz), gain.ctypes, delay.ctypes)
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
